"""When a response that the neural model has refined may replace the displayed suggestions."""

import os

#: Within this time of its display, the user cannot have read a suggestion and chosen its key.
REFINEMENT_WINDOW_SECONDS = 0.1
_SSH_VARIABLES = ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY")


def is_refinement_allowed(elapsed_seconds: float) -> bool:
    """Return whether suggestions that were displayed `elapsed_seconds` ago may be replaced.

    This is never true over ssh, since the link can delay the second frame by any time.
    """
    is_remote = any(os.environ.get(name) for name in _SSH_VARIABLES)
    return elapsed_seconds < REFINEMENT_WINDOW_SECONDS and not is_remote


def is_late_result_useful(profile: str) -> bool:
    """Return whether a result that may no longer replace suggestions is still worth a query.

    A background load, such as a package's, may fill an empty display or add a description.
    """
    return profile in ("shell", "python", "sql")
