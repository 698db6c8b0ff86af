"""The prediction model for shells and other REPLs."""
