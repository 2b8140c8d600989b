"""Widgets to import, search, filter by and display particulars."""
