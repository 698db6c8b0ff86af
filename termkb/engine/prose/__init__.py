"""Completion, correction and prediction of natural-language text."""
