"""Grouping of shapes into figures: patterns, series, frames and words."""
