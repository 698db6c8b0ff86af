"""Imports the history files of other programs."""
