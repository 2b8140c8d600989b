"""The Correct tab, in which annotators review and edit decompositions."""
