"""The read-only language model, read on demand from one SQLite file."""
