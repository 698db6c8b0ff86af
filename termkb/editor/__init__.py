"""`termkb write`: a small prose editor."""
