"""The indexed recent history, which a new engine copies instead of reading and indexing it."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from termkb.engine.command.line_features import IndexedHistory
from termkb.engine.neighbors import is_word_token
from termkb.engine.recent_lines import RecentLines
from termkb.engine.related_words import RelatedWords
from termkb.history.profile_history import HistoryLine, ProfileHistory
from termkb.history.storage.entry_feed import FeedPosition


class HistoryWindow(NamedTuple):
    """The recent lines of a profile, with the indexes that are slow to build."""

    recent_lines: RecentLines
    history: IndexedHistory
    related_words: RelatedWords

    @classmethod
    def load(cls, profile_history: ProfileHistory | None) -> HistoryWindow:
        window = cls(RecentLines(profile_history), IndexedHistory(), RelatedWords())
        window.index_lines(window.recent_lines.initial_lines)
        return window

    def copy(self) -> HistoryWindow:
        """Return a window that shares most of its memory. This one must not change later."""
        return HistoryWindow(
            self.recent_lines.copy(), self.history.copy(), self.related_words.copy()
        )

    def index_lines(self, lines: Sequence[HistoryLine]) -> None:
        self.history.add_entries(lines)
        self.history.classify_tokens()  # here, so that the copies share the result
        for tokens in self.history.neighbor_index.lines[len(self.related_words) :]:
            self.related_words.add_line(filter(is_word_token, tokens))


class HistorySnapshot:
    """Holds a window as it was read from disk, so it has no line that is private to an engine."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._snapshot: tuple[HistoryWindow, FeedPosition] | None = None

    def load_window(
        self, profile_history: ProfileHistory
    ) -> tuple[HistoryWindow, list[HistoryLine]]:
        """Return a private window, and the later lines, which it has counted but not indexed."""
        # Panes that start at once take turns, so that they share one window. The timeout keeps a
        # hung engine from blocking the others.
        has_lock = self._lock.acquire(timeout=1)
        try:
            if snapshot := self._snapshot:
                window, new_lines = snapshot[0].copy(), profile_history.resume_from(snapshot[1])
                if new_lines is not None and window.recent_lines.add_lines(new_lines):
                    return window, new_lines
            self._snapshot = None
            window = HistoryWindow.load(profile_history)
            if position := profile_history.get_feed_position():
                self._snapshot = window, position
            return window.copy(), []
        finally:
            if has_lock:
                self._lock.release()
