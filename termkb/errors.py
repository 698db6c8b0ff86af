"""The exception type for user-facing errors."""


class TermkbError(Exception):
    """Invalid input or a corrupt file. The message is one line that names the cause."""
