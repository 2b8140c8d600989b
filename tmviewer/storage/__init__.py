"""SQLite connections, record logs, atomic writes and CSV output."""
