"""Loads command specs: the shipped database, installed man pages and the user's file."""
