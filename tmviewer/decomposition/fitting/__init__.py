"""Fitting of primitives to outlines, and measures of fit and regularity."""
