"""`termkb --edit`: a line editor for programs that have none."""
