"""The keystroke logs and their SQLite index."""
