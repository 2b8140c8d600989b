"""Requests, candidate selection, combination, ranking and explanation."""
