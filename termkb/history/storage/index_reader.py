"""Runs the queries of the report commands on an index that has all entries of the logs."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from termkb.errors import TermkbError
from termkb.history.storage.data_store import DataStore, NoticeCallback
from termkb.history.storage.index_sync import find_unindexed_logs, index_logs
from termkb.history.storage.sqlite_index import HistoryIndex

_LOCK_TIMEOUT_SECONDS = 2.0
#: One attempt detects a stale or corrupt index, and the next rebuilds it.
_ATTEMPT_COUNT = 2
#: Indexing this much takes a noticeable time.
_MIN_REPORTED_BACKLOG_BYTES = 10 * 2**20


class InMemoryIndexStore(DataStore):
    """Reads the logs in `directory` into an index of its own, and creates no file."""

    def discard_index(self) -> None:
        self.close()

    def _open_index(self) -> HistoryIndex:
        self._index = self._index or HistoryIndex(None, writable=True, lock_timeout_seconds=0)
        return self._index


class IndexReader:
    """Updates the index before its first query. If that fails, it builds one in memory.

    So a report is complete even if the index is locked, or the disk is full or read-only. With
    `writable=False`, an index that is not up to date is left unchanged.
    """

    def __init__(
        self, data_directory: Path, add_notice: NoticeCallback, *, writable: bool = True
    ) -> None:
        def add_read_notice(category: str, message: str) -> None:
            if category != "write":
                add_notice(category, message)

        self._stores = [
            DataStore(
                data_directory,
                add_read_notice,
                writable=writable,
                lock_timeout_seconds=_LOCK_TIMEOUT_SECONDS,
            ),
            InMemoryIndexStore(data_directory, add_read_notice),
        ]
        self._current_store: DataStore | None = None

    def close(self) -> None:
        for store in self._stores:
            store.close()

    def query_index[T](self, query: Callable[[HistoryIndex], T]) -> T:
        """Return `query(index)`, which must not be None."""
        if self._current_store and (result := self._current_store.query_index(query)) is not None:
            return result
        for store in self._stores:
            for _ in range(_ATTEMPT_COUNT):
                if _update_index(store) and (result := store.query_index(query)) is not None:
                    self._current_store = store
                    return result
        raise TermkbError(f"cannot index the logs with SQLite {sqlite3.sqlite_version}")


def _update_index(store: DataStore) -> bool:
    """Index every log, and report those with corrupt records. Return whether that succeeded."""
    logs = find_unindexed_logs(store, full_scan=True)
    backlog_bytes = sum(log.size - log.offset for log in logs)
    if store.writable and backlog_bytes >= _MIN_REPORTED_BACKLOG_BYTES:
        store.add_notice("backlog", f"indexing {backlog_bytes // 2**20} MB of logs")
    if not index_logs(store, logs):
        return False
    for name in store.query_index(HistoryIndex.find_corrupt_logs) or ():
        store.report_corrupt_log(name)
    return True
