"""Removes the keystroke data of entries after the retention period. Their lines are kept."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from termkb.history.storage.data_store import DataStore
from termkb.history.storage.epoch import lock_log_directory
from termkb.history.storage.index_sync import find_unindexed_logs, index_logs, index_next_batch
from termkb.history.storage.log_files import (
    ERASED_RECORD,
    NewerLogError,
    is_log_open,
    overwrite_records,
    read_records,
)
from termkb.history.storage.sqlite_index import HistoryIndex, LogProgress
from termkb.system.atomic_write import write_file_atomically

SECONDS_PER_DAY = 86_400
#: After a long absence, a thousand logs may expire at once. That must not delay an exit.
_MAX_SYNCHRONOUS_LOG_COUNT = 16


def expire_keystroke_data(
    store: DataStore, retention_days: float, should_stop: Callable[[], bool] | None = None
) -> None:
    """Remove keystroke data older than `retention_days`, skipping locked or read-only logs.

    Without `should_stop`, only the oldest `_MAX_SYNCHRONOUS_LOG_COUNT` logs are processed.
    """
    cutoff_time = time.time() - retention_days * SECONDS_PER_DAY
    log_names = store.query_index(lambda index: index.find_logs_with_keystroke_data(cutoff_time))
    if not log_names:
        return
    for name in log_names if should_stop else log_names[:_MAX_SYNCHRONOUS_LOG_COUNT]:
        if should_stop and should_stop():
            return
        with suppress(OSError, NewerLogError), lock_log_directory(store.log_directory) as has_lock:
            if has_lock:
                _expire_log(store, store.log_directory / name, cutoff_time)
    index_logs(store, find_unindexed_logs(store))


def _expire_log(store: DataStore, path: Path, cutoff_time: float) -> None:
    replacements = [
        (record, record.entry.drop_keystroke_data())
        for record in read_records(path)
        if record.entry and record.entry.has_keystroke_data and record.entry.time < cutoff_time
    ]

    def apply_replacements(index: HistoryIndex) -> None:
        with index.begin_write():
            overwrite_records(path, replacements)
            if not is_log_open(path):
                _compact_log(path)
            index.update_entries(entry for _, entry in replacements)
            index.set_progress(path.name, LogProgress(is_open=True))  # reindex from offset 0

    store.query_index(apply_replacements)
    index_next_batch(store, path)


def _compact_log(path: Path) -> None:
    """Rewrite the log at `path` without padding and erased records."""
    lines = (line.rstrip() for line in path.read_bytes().split(b"\n"))
    records = (line + b"\n" for line in lines if line not in (b"", ERASED_RECORD))
    write_file_atomically(path, b"".join(records))
