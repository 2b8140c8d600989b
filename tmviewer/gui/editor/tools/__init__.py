"""Mouse tools for the editor canvas, one class per tool."""
