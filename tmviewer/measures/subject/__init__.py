"""The `subject` measure, and the Vienna titles that it shares with `concept`."""
