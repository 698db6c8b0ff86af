"""Learns a schema from the statements that are entered, and from what they print."""
