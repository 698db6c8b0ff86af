"""Candidate sources other than the recent history and the bundle."""
