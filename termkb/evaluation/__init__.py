"""Offline evaluation: simulated users, and the metrics computed from their input."""
