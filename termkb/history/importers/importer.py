"""Writes the entries of other programs' histories that pass the privacy filter to one new log."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cache
from typing import NamedTuple

from termkb.errors import TermkbError
from termkb.history.deletion.tombstones import find_forgotten_lines, read_tombstones
from termkb.history.entry import LogEntry, is_plain_text
from termkb.history.importers.format_detection import ImportedHistory
from termkb.history.importers.scratch_tables import Occurrence, ScratchTables
from termkb.history.privacy.privacy_filter import PrivacyFilter
from termkb.history.storage.data_store import DataStore
from termkb.history.storage.entry_listing import EntryFilter, list_entries
from termkb.history.storage.epoch import lock_log_directory
from termkb.history.storage.index_reader import IndexReader
from termkb.history.storage.index_sync import find_unindexed_logs, index_logs, index_next_batch
from termkb.history.storage.log_files import LogWriter

#: Each batch rewrites pages throughout the index, so small batches would make a long import
#: superlinear. A batch of this size locks the index for about half a second.
_MAX_BATCH_ENTRY_COUNT = 20_000
_MAX_BATCH_CHARACTER_COUNT = 1_000_000


class ImportReport(NamedTuple):
    """The outcome of importing one history."""

    added_count: int
    #: The number of entries that were stored already.
    duplicate_count: int
    #: The number of rejected entries, by reason.
    skipped_counts: Counter[str]


class HistoryImporter:
    """Imports histories into `store` without duplicating stored entries, in bounded memory.

    If `store` is not writable, it only reports what it would import.
    """

    def __init__(self, store: DataStore, privacy_filter: PrivacyFilter) -> None:
        self._store = store
        self._privacy_filter = privacy_filter
        self._scratch = ScratchTables()
        self._writer: LogWriter | None = None

    def close(self) -> None:
        self._scratch.close()
        if self._writer:
            self._writer.close()
            index_logs(self._store, find_unindexed_logs(self._store))

    def import_history(
        self, history: ImportedHistory, report_progress: Callable[[float], None]
    ) -> ImportReport:
        """Store the new entries of `history`. `report_progress` gets the completed fraction."""
        store = self._store
        # A concurrent `forget` either has written its tombstones, or erases after this import.
        with (
            lock_log_directory(store.log_directory, shared=True, blocking=True),
            closing(
                IndexReader(store.directory, store.add_notice, writable=store.writable)
            ) as reader,
        ):
            try:
                return self._add_new_entries(history, reader, report_progress)
            except sqlite3.Error as error:
                raise TermkbError(f"cannot write a temporary file: {error}") from error

    def _add_new_entries(
        self,
        history: ImportedHistory,
        reader: IndexReader,
        report_progress: Callable[[float], None],
    ) -> ImportReport:
        item_count = self._scratch.load_items(history)
        tombstones = read_tombstones(self._store.directory)
        self._scratch.load_stored_lines(
            (entry.line, not entry.imported and entry.profile == history.profile)
            for entry in list_entries(reader, EntryFilter())
            if tombstones or not entry.imported
        )
        forgotten_lines = set()
        if tombstones:
            is_stored = self._scratch.is_stored_line
            forgotten_lines = find_forgotten_lines(history.items, tombstones, is_stored)
        skipped_counts: Counter[str] = Counter()
        added_count = read_count = 0
        for batch in _split_into_batches(self._scratch.iter_occurrences(history)):
            entries = self._build_entries(batch, history.profile, forgotten_lines, skipped_counts)
            added_count += self._store_entries(list(entries), reader)
            read_count += len(batch)
            report_progress(read_count / item_count)
        return ImportReport(
            added_count, item_count - added_count - skipped_counts.total(), skipped_counts
        )

    def _build_entries(
        self,
        occurrences: Iterable[Occurrence],
        profile: str,
        forgotten_lines: set[str],
        skipped_counts: Counter[str],
    ) -> Iterator[LogEntry]:
        """Yield the storable entries, and count the rejected ones in `skipped_counts`."""

        @cache
        def find_rejection_reason(
            line: str, exit_code: int | None, is_repeated: bool
        ) -> str | None:
            return self._privacy_filter.find_rejection_reason(
                line, profile, exit_code, is_repeated=lambda _: is_repeated
            )

        is_safe_to_log = cache(self._is_safe_to_log)
        for occurrence in occurrences:
            item = occurrence.item
            if reason := find_rejection_reason(item.line, item.exit_code, occurrence.use_count > 1):
                skipped_counts[reason] += 1
            elif item.line.strip() in forgotten_lines:
                skipped_counts["forgotten"] += 1
            # A shell also saves the lines that were typed through termkb, as their latest uses.
            elif occurrence.use_number <= occurrence.use_count - occurrence.typed_count:
                yield LogEntry(
                    id=_compute_entry_id(profile, occurrence),
                    time=occurrence.time,
                    profile=profile,
                    line=item.line,
                    cwd=item.cwd if item.cwd and is_safe_to_log(item.cwd) else None,
                    exit_code=item.exit_code,
                    imported=True,
                )

    def _store_entries(self, entries: list[LogEntry], reader: IndexReader) -> int:
        """Log and index those of `entries` that are not stored yet, and return their count."""
        stored_ids = reader.query_index(
            lambda index: index.find_stored_ids([entry.id for entry in entries])
        )
        new_entries = [entry for entry in entries if entry.id not in stored_ids]
        if not self._store.writable:
            # The index lacks the entries of the files before this one.
            return sum(self._scratch.add_id(entry.id) for entry in new_entries)
        if new_entries:
            self._writer = self._writer or LogWriter(self._store.log_directory)
            self._writer.append_entries(new_entries)
            index_next_batch(self._store, self._writer.path, len(new_entries) + 2)  # and the header
        return len(new_entries)

    def _is_safe_to_log(self, cwd: str) -> bool:
        return is_plain_text(cwd) and not self._privacy_filter.is_private(cwd)


def _split_into_batches(occurrences: Iterable[Occurrence]) -> Iterator[list[Occurrence]]:
    batch: list[Occurrence] = []
    character_count = 0
    for occurrence in occurrences:
        batch.append(occurrence)
        character_count += len(occurrence.item.line)
        if len(batch) == _MAX_BATCH_ENTRY_COUNT or character_count >= _MAX_BATCH_CHARACTER_COUNT:
            yield batch
            batch, character_count = [], 0
    if batch:
        yield batch


def _compute_entry_id(profile: str, occurrence: Occurrence) -> str:
    """Return an ID that is the same in every import of `occurrence`, on every machine."""
    item = occurrence.item
    data = f"{profile}\0{item.line}\0{item.time}\0{occurrence.duplicate_number}".encode()
    return hashlib.blake2b(data, digest_size=10).hexdigest()
