"""`termkb forget`: deletes text from the logs, the index, open runs and later imports."""
