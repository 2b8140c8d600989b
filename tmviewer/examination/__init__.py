"""Applications under examination: their searches, citations and reports."""
