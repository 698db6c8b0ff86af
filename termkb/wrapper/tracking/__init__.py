"""Tracks the prompt and the input line from keys and output."""
