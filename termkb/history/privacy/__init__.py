"""The rules of the privacy filter: what is a secret, and what may be a misplaced password.

Patterns are strings that `re` compiles at their first use, so an import compiles nothing.
"""
