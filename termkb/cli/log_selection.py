"""Resolves the RUN argument of `termkb log` and `termkb import --undo`."""

from pathlib import Path

from termkb.errors import TermkbError

#: A longer number is matched against the logs' names, which contain dates and times.
_MAX_RUN_NUMBER_DIGITS = 5


def find_log(log_paths: list[Path], selector: str) -> Path:
    """Return the one log that `selector` identifies: a 1-based number, "last" or part of a name."""
    if selector == "last":
        matches = log_paths[-1:]
    elif selector.isdigit() and len(selector) <= _MAX_RUN_NUMBER_DIGITS:
        matches = [path for number, path in enumerate(log_paths, 1) if str(number) == selector]
    else:
        matches = [path for path in log_paths if Path(selector).name in path.name]
    if len(matches) != 1:
        quantity = "more than one" if matches else "no"
        raise TermkbError(f"{quantity} run matches {selector!r}: see `termkb log`")
    return matches[0]
