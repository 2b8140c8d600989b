"""Concept search: the setup dialog, the background embedding pass and the text query field."""
