"""The thumbnail grid used for every list of marks."""
