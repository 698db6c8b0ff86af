"""Paths: directory listings, the project's files, and their ranking."""
