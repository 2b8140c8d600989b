"""Fitting and evaluating the `combined` measure."""
