"""The tables, columns, keywords and commands that are valid in a SQL client."""
