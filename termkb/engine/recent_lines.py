"""Bounds the in-memory part of the history, so that per-key cost is independent of history size.

Older lines are found by prefix through the history's SQLite index.
"""

import copy
from collections.abc import Sequence

from termkb.history.profile_history import HistoryLine, ProfileHistory

_MAX_LINE_COUNT = 2000
#: Counted over distinct lines.
_MAX_CHARACTER_COUNT = 50_000
#: The multiple of either limit at which the window must be reloaded.
_MAX_GROWTH_FACTOR = 1.5
#: Longer lines are truncated to this many characters.
MAX_INDEXED_LINE_LENGTH = 500


class RecentLines:
    """A window of the latest lines of `history`, which tracks its own size."""

    def __init__(self, history: ProfileHistory | None) -> None:
        latest_lines = history.load_recent_lines(_MAX_LINE_COUNT) if history else []
        self._distinct_lines: set[str] = set()
        self._character_count = self._line_count = 0
        for entry in reversed(latest_lines):
            if self._character_count < _MAX_CHARACTER_COUNT:
                self._count_line(entry.line)
        #: The lines in the window at construction, oldest first.
        self.initial_lines = latest_lines[len(latest_lines) - self._line_count :]
        #: Whether the window holds the whole history.
        self.is_complete = (
            self._line_count == len(latest_lines) and self._line_count < _MAX_LINE_COUNT * 0.9
        )

    def copy(self) -> RecentLines:
        other = copy.copy(self)
        other._distinct_lines = self._distinct_lines.copy()
        return other

    def add_lines(self, lines: Sequence[HistoryLine]) -> bool:
        """Count `lines` toward the limits. Return False if the window must now be reloaded."""
        for entry in lines:
            self._count_line(entry.line)
        return (
            self._line_count < _MAX_GROWTH_FACTOR * _MAX_LINE_COUNT
            and self._character_count < _MAX_GROWTH_FACTOR * _MAX_CHARACTER_COUNT
        )

    def _count_line(self, line: str) -> None:
        self._line_count += 1
        if line not in self._distinct_lines:
            self._distinct_lines.add(line)
            self._character_count += min(len(line), MAX_INDEXED_LINE_LENGTH)
