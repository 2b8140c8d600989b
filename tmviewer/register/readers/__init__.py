"""Readers of the files in which offices export their registers."""
