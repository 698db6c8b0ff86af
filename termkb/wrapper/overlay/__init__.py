"""Draws suggestions over the wrapped program's screen, and handles their keys."""
