"""Classifies destructive commands and statements, and filters the suggestions that add one."""
