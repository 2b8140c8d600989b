"""The current case in the window: review, notes, the search log, batches and reports."""
