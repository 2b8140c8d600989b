"""Command-line wrappers around the same functions that the GUI calls."""
