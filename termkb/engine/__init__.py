"""Computes ranked suggestions for the text before the cursor. Contains no terminal I/O or SQL."""
