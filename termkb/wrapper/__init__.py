"""`termkb PROGRAM`: runs a program in a pty and draws suggestions over its input line."""
