"""The names that exist in a Python REPL, found without running or importing any code."""
