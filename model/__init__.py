"""The shipped bundle, with its schema, recipe and model card."""
