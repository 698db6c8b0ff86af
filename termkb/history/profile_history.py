"""The history of one profile: the engine's interface to the logs and the index.

The modules that only recording or forgetting needs are imported lazily, after the first suggestion.
"""

import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from termkb.config.settings import Config
from termkb.history.entry import UNPRINTABLE_PATTERN, LogEntry
from termkb.history.line_splitting import (
    MAX_LINE_LENGTH,
    extract_suggestible_lines,
    split_prose_lines,
)
from termkb.history.privacy.privacy_filter import PrivacyFilter
from termkb.history.process_state import ProcessState
from termkb.history.storage.data_store import DataStore
from termkb.history.storage.entry_feed import EntryFeed, FeedPosition
from termkb.history.storage.epoch import lock_log_directory
from termkb.history.storage.index_sync import index_next_batch
from termkb.history.storage.maintenance import MaintenanceThread
from termkb.history.storage.retention import expire_keystroke_data
from termkb.history.storage.sqlite_index import CountTable
from termkb.keystrokes import Impression, Key
from termkb.system.paths import get_data_directory
lazy from termkb.history.deletion.eraser import Eraser, ForgetTarget
lazy from termkb.history.deletion.forget_operation import forget_target
lazy from termkb.history.deletion.tombstones import append_tombstones, create_tombstone
lazy from termkb.history.entered_line import EnteredLine
lazy from termkb.history.entry_builder import EntryBuilder
lazy from termkb.history.schemas.schema_store import SchemaStore
lazy from termkb.history.search import SearchMatch, search_index

_MAX_REJECTED_LINE_COUNT = 200
#: Another run's write locks the index for less than this.
_LOOKUP_LOCK_TIMEOUT_SECONDS = 0.02


class HistoryLine(NamedTuple):
    """One line that may be suggested, with the context in which it was entered."""

    line: str
    time: float = 0.0
    cwd: str | None = None
    exit_code: int | None = None
    #: The words of the line that named existing files.
    files: tuple[str, ...] = ()
    #: The token at the cursor in each suggestion that matched the line, and in each that did not.
    accepted_tokens: tuple[str, ...] = ()
    ignored_tokens: tuple[str, ...] = ()
    #: The `(typed, intended)` pair of each corrected typo.
    typos: tuple[tuple[str, str], ...] = ()
    #: The number of keys pressed to enter the line; 0 if that is unknown, as for an imported line.
    key_count: int = 0


class ProfileHistory:
    """The history of one profile. Any thread may call it, but only one at a time.

    A disk or index error neither raises nor blocks: it becomes a notice. With `record=False`, only
    `forget_text` writes to disk.
    """

    def __init__(self, profile: str, config: Config, *, record: bool = True) -> None:
        data_directory = get_data_directory()
        self.profile = profile
        #: The layout on which the history's typos are made, if the config names one.
        self.keyboard_layout = config.keyboard_layout
        self._privacy_filter = PrivacyFilter(config.privacy_patterns)
        self._retention_days = config.keystroke_retention_days
        self._process_state = ProcessState.acquire(data_directory)
        add_notice = self._process_state.add_notice
        self._store = DataStore(data_directory, add_notice, writable=record)
        self._maintenance = MaintenanceThread(data_directory, add_notice, self._retention_days)
        self._feed = EntryFeed(self._store, self._maintenance, profile)
        self._is_closed = False
        self._has_written = False
        #: Whether a line has passed the privacy filter but is in no log, as in incognito mode.
        self.has_unstored_lines = False
        #: The forget epoch when this run started, and when the current line did.
        self._initial_epoch = self._line_epoch = self._feed.epoch
        self._exclusions = self._process_state.exclusions
        self._exclusions.poll()
        #: `Exclusions.missed_count` when the current line started.
        self._line_missed_count = self._exclusions.missed_count
        self._previous_line = ""
        #: `Exclusions.version` when `_rejected_lines` were last checked for forgotten text.
        self._tombstones_version = self._exclusions.version
        #: The latest rejected lines, each with its time and the line before it.
        self._rejected_lines: deque[tuple[str, float, str]] = deque(maxlen=_MAX_REJECTED_LINE_COUNT)

    def record_line(
        self,
        line: str,
        *,
        cwd: str | None = None,
        exit_code: int | None = None,
        impressions: Sequence[Impression] = (),
        keys: Sequence[Key] = (),
        files: Sequence[str] = (),
        sources: Mapping[str, str] = MappingProxyType({}),
    ) -> list[HistoryLine] | None:
        """Store `line`, and return its suggestible lines; None if the privacy filter rejects it.

        `sources` maps each suggestion since the previous line to its source. Multi-line prose is
        stored as one entry per line, and a multi-line command as a single entry.
        """
        line = line.replace("\r\n", "\n").strip("\r\n")
        if self.profile == "prose" and len(line.splitlines()) > 1:
            entered_lines = [EnteredLine(part, cwd) for part in split_prose_lines(line)]
        else:
            entered_lines = [EnteredLine(line, cwd, exit_code, impressions, keys, files, sources)]
        entries = [entry for entry in map(self._store_line, entered_lines) if entry]
        self._line_missed_count = self._exclusions.missed_count
        return _to_history_lines(entries) if entries else None

    def poll_exclusions(self) -> int:
        """Return a version number that changes whenever `redact_screen` may remove more."""
        self._exclusions.poll()
        self._write_tombstones()
        return self._exclusions.version

    def record_screen(self, screen: str) -> None:
        """Record new screen text, which is tainted if the text of a `forget` is not received."""
        self._exclusions.poll()
        self._exclusions.record_screen(screen)

    def redact_screen(self, screen: str) -> str:
        """Return `screen` without the text that was rejected or forgotten in any profile."""
        return self._exclusions.redact_screen(screen, self._find_stored_words)

    def load_recent_lines(self, limit: int, substring: str = "") -> list[HistoryLine]:
        """Return the lines of the last `limit` entries that contain `substring`, oldest first.

        Duplicates are kept. `poll_new_lines` continues from this point.
        """
        if UNPRINTABLE_PATTERN.search(substring):
            return []
        history_lines = _to_history_lines(self._feed.load_recent_entries(limit, substring))
        return [history_line for history_line in history_lines if substring in history_line.line]

    def poll_new_lines(self) -> list[HistoryLine] | None:
        """Return the lines that other writers added since the last call.

        None means that the caller's lines are stale, and it must call `load_recent_lines` again.
        """
        entries = self._feed.poll_new_entries()
        return None if entries is None else _to_history_lines(entries)

    def get_feed_position(self) -> FeedPosition | None:
        """Return the point that `poll_new_lines` continues from, if another history can too."""
        return self._feed.get_position()

    def resume_from(self, position: FeedPosition) -> list[HistoryLine] | None:
        """Like `poll_new_lines`, for a caller that has the lines up to another's `position`."""
        entries = self._feed.resume_from(position)
        return None if entries is None else _to_history_lines(entries)

    def find_lines_by_prefix(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        """Return `(line, use count)` for lines of any age with `prefix`, most frequent first."""
        return self._find_by_prefix("lines", prefix, limit)

    def find_words_by_prefix(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        """Like `find_lines_by_prefix`, for the tokens of two or more characters in those lines."""
        return self._find_by_prefix("words", prefix, limit)

    def search_lines(
        self, query: str, limit: int, *, allow_typos: bool = True
    ) -> list[SearchMatch]:
        """Return the best `limit` distinct lines of any age for `query`: see `search_index`."""
        with self._store.override_lock_timeout(_LOOKUP_LOCK_TIMEOUT_SECONDS):
            matches = self._store.query_index(
                lambda index: search_index(
                    index, self.profile, query, limit, allow_typos=allow_typos
                )
            )
        return matches or []

    def forget_text(self, text: str, *, exact: bool = False) -> int:
        """Erase the lines of all profiles that contain `text`, and return their count.

        With `exact`, erase only the lines that equal `text`.
        """
        self._entry_builder.clear_lone_words()
        self._feed.request_reload()  # the caller may hold lines that were never stored
        target = ForgetTarget(text, exact=exact)
        self._exclusions.add_target(target)
        writable_store = DataStore(self._store.directory, self._process_state.add_notice)
        with closing(writable_store):
            return forget_target(writable_store, target)

    def create_schema_store(self) -> SchemaStore:
        """Return the store for SQL schemas, which writes only if this history does."""
        return SchemaStore(self._store, self._privacy_filter)

    def release_page_cache(self) -> None:
        """Free the cached pages of the index, which the kernel caches too."""
        self._store.query_index(lambda index: index.release_page_cache())

    def pop_notices(self) -> list[str]:
        """Return the one-line notices that have not been returned yet."""
        return self._process_state.pop_notices()

    def close(self) -> None:
        """Finish pending maintenance and release all resources. A second call does nothing."""
        if self._is_closed:
            return
        self.poll_exclusions()
        self._is_closed = True
        self._maintenance.stop()
        self._process_state.release()
        if self._store.writable:
            self._feed.sync_index()
            expire_keystroke_data(self._store, self._retention_days)
        self._store.close()

    @cached_property
    def _entry_builder(self) -> EntryBuilder:
        return EntryBuilder(self._store, self._privacy_filter, self.profile)

    @property
    def _is_recording(self) -> bool:
        return self._store.writable and not self._is_closed

    def _store_line(self, entered: EnteredLine) -> LogEntry | None:
        """Return the entry for `entered`, or taint its line and return None if it is rejected."""
        line = entered.line
        epoch, self._line_epoch = self._line_epoch, self._feed.epoch
        is_after_forget = epoch != self._initial_epoch
        entry = self._entry_builder.build_entry(entered, is_after_forget=is_after_forget)
        if entry and self._is_recording:
            entry = self._write_entry(entry, epoch)
        else:
            entry = self._remove_forgotten_text(entry)
            self.has_unstored_lines |= entry is not None
        if entry:
            self._exclusions.add_stored_line(line)
        else:
            self._exclusions.taint_text(line, self._find_stored_words)
            if len(line) <= MAX_LINE_LENGTH:
                self._rejected_lines.append((line, time.time(), self._previous_line))
        self._write_tombstones()
        self._previous_line = line
        return entry

    def _write_tombstones(self) -> None:
        """Record the rejected lines that are forgotten: a shell may save them for an import."""
        version = self._exclusions.version
        if version == self._tombstones_version or not self._is_recording:
            return
        self._tombstones_version = version
        tombstones = []
        for record in list(self._rejected_lines):
            line, entry_time, previous_line = record
            if self._may_be_forgotten(line):
                self._rejected_lines.remove(record)
                tombstones.append(create_tombstone(line, entry_time, previous_line))
        if tombstones:
            with suppress(OSError):
                append_tombstones(self._store.directory, tombstones)

    def _may_be_forgotten(self, line: str) -> bool:
        """Return whether `line` matches a forget target, or a target was not received."""
        return self._exclusions.missed_count != self._line_missed_count or any(
            target.matches_line(self.profile, line) for target in self._exclusions.targets
        )

    def _remove_forgotten_text(self, entry: LogEntry | None) -> LogEntry | None:
        """Return `entry` without forgotten text, or None if its line may have some."""
        self._exclusions.poll()
        if entry is None or self._may_be_forgotten(entry.line):
            return None
        for target in self._exclusions.targets:
            entry = Eraser(target, ()).clean_entry(entry)
        return entry

    def _find_stored_words(self, words: set[str]) -> set[str]:
        return self._store.find_stored_words(self.profile, words)

    def _write_entry(self, entry: LogEntry, epoch: int) -> LogEntry | None:
        """Log `entry`, whose suggestions date from `epoch`. Return None if it was forgotten."""
        log_directory = self._store.log_directory
        try:
            with lock_log_directory(log_directory, shared=True) as has_lock:
                # Under the lock, `forget` has either sent its text or not yet read the logs.
                if not (clean_entry := self._remove_forgotten_text(entry)):
                    return None
                entry = clean_entry if self._retention_days else clean_entry.drop_keystroke_data()
                is_forget_running = not has_lock or epoch == self._exclusions.last_forget_epoch
                if is_forget_running or epoch != self._store.epoch.read_current():
                    # The suggestions may repeat text that was forgotten since, or is about to be.
                    entry = entry._replace(impressions=(), ignored_tokens=())
                log_path = self._process_state.append_entry(log_directory, entry)
        except OSError as error:
            self._store.report_write_error(error)
            self.has_unstored_lines = True
            return self._remove_forgotten_text(entry)
        self._feed.mark_delivered(entry)
        # A new log changes the directory's mtime. Indexing that now spares the next start-up a
        # scan of every log.
        if not index_next_batch(self._store, log_path) or not self._has_written:
            self._maintenance.start(immediately=False)
        self._has_written = True
        return clean_entry

    def _find_by_prefix(self, table: CountTable, prefix: str, limit: int) -> list[tuple[str, int]]:
        if UNPRINTABLE_PATTERN.search(prefix):
            return []
        with self._store.override_lock_timeout(_LOOKUP_LOCK_TIMEOUT_SECONDS):
            rows = self._store.query_index(
                lambda index: index.find_by_prefix(table, self.profile, prefix, limit)
            )
        return rows or []


def _to_history_lines(entries: Iterable[LogEntry]) -> list[HistoryLine]:
    """Return the suggestible lines of `entries`.

    Only the first line of an entry gets its tokens and typos, so that they are counted once.
    """
    history_lines = []
    for entry in entries:
        files = tuple(entry.files)
        accepted_tokens, ignored_tokens = tuple(entry.accepted_tokens), tuple(entry.ignored_tokens)
        typos = tuple([(typed, intended) for typed, intended in entry.typos])
        key_count = entry.counts.get("pressed", 0) if entry.counts else 0
        for line in extract_suggestible_lines(entry.profile, entry.line):
            history_line = HistoryLine(
                line,
                entry.time,
                entry.cwd,
                entry.exit_code,
                files,
                accepted_tokens,
                ignored_tokens,
                typos,
                key_count,
            )
            history_lines.append(history_line)
            accepted_tokens = ignored_tokens = typos = ()
            key_count = 0
    return history_lines
