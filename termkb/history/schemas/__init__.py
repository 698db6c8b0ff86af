"""The table and column names that were learned in SQL clients, kept per database."""
