"""Manual edits to a decomposition. Each edit is a function that returns a new one."""
