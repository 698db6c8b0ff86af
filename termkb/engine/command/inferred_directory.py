"""Follows the `cd` commands of lines that have no directory: remote and imported ones."""

import posixpath
import re

_DIRECTORY_CHANGE = re.compile(r"(?:cd|pushd)(?: +(?P<target>[^;&|]*?))? *(?:[;&]|$)")
#: Bounds the path, whose start is unreliable anyway: a history interleaves several terminals.
_MAX_PATH_LENGTH = 200


class InferredDirectory:
    """Estimates the working directory of each line from the lines before it."""

    def __init__(self) -> None:
        self._path: str | None = None
        self._previous_path: str | None = None

    @property
    def name(self) -> str | None:
        """The directory's base name, or None before the first `cd`."""
        return self._path and posixpath.basename(self._path)

    def follow_line(self, line: str) -> None:
        """Apply the change of directory with which `line` starts, if any."""
        if not (match := _DIRECTORY_CHANGE.match(line)):
            return
        target = match["target"] or "~"
        if target == "-":
            path = self._previous_path
        else:
            base = "/" if target.startswith("~") else self._path or "/~"
            path = posixpath.normpath(posixpath.join(base, target))[-_MAX_PATH_LENGTH:]
        self._path, self._previous_path = path, self._path
