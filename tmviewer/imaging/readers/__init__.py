"""Readers for pages, animations and the files that Pillow does not decode."""
