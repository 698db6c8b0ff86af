"""Synchronizes the index with the logs."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from termkb.history.storage.data_store import DataStore
from termkb.history.storage.epoch import get_mtime_ns
from termkb.history.storage.log_files import (
    NewerLogError,
    is_log_open,
    list_log_names,
    read_records,
)
from termkb.history.storage.sqlite_index import (
    HistoryIndex,
    LogProgress,
    StaleIndexError,
    describe_origin,
)

#: Up to this many logs, a stat of every one is as fast as selecting the open ones.
_MAX_FULL_SCAN_LOG_COUNT = 16
_DEFAULT_BATCH_SIZE = 2000
#: The fixed cost of indexing one log, expressed in records.
_LOG_OVERHEAD_RECORD_COUNT = 5


class UnindexedLog(NamedTuple):
    """A log whose records from `offset` on are not known to be in the index."""

    path: Path
    offset: int
    size: int
    mtime_ns: int


def find_unindexed_logs(store: DataStore, *, full_scan: bool = False) -> list[UnindexedLog]:
    """Return the logs that changed since they were indexed, most recently modified first.

    While the directory's mtime is unchanged, only the open logs are checked. `full_scan` checks
    all of them, and so also finds a closed log that was overwritten by a copy.
    """
    mtime_ns = get_mtime_ns(store.log_directory)
    if not mtime_ns:
        return []
    indexed_state = store.query_index(HistoryIndex.get_directory_state) or (0, 0)
    indexed_mtime_ns, log_count = indexed_state
    full_scan = full_scan or indexed_mtime_ns != mtime_ns or log_count <= _MAX_FULL_SCAN_LOG_COUNT
    progress_by_log = store.query_index(
        lambda index: index.get_progress_by_log(open_only=not full_scan)
    )
    names = _list_log_names(store) if full_scan or progress_by_log is None else set(progress_by_log)
    if progress_by_log and not names >= progress_by_log.keys():
        store.discard_index()  # a log was deleted, so its entries must leave the index
        progress_by_log = None
    unindexed_logs = _find_changed_logs(store, names, progress_by_log or {})
    is_state_stale = indexed_state != (mtime_ns, len(names))
    if full_scan and not unindexed_logs and is_state_stale and store.writable:
        store.query_index(lambda index: index.set_directory_state(mtime_ns, len(names)))
    return unindexed_logs


def list_logs_as_unindexed(store: DataStore) -> list[UnindexedLog]:
    """Return every log from offset 0, most recently modified first, without using the index."""
    if not store.log_directory.is_dir():
        return []
    return _find_changed_logs(store, _list_log_names(store), {})


def index_logs(
    store: DataStore, logs: list[UnindexedLog], should_stop: Callable[[], bool] = lambda: False
) -> bool:
    """Index `logs`, last first. Return False if the index is unavailable or `should_stop()`."""
    pending_paths = [log.path for log in logs]
    while pending_paths:
        if not _index_batch(store, pending_paths, _DEFAULT_BATCH_SIZE) or should_stop():
            return False
    if logs:
        find_unindexed_logs(store)  # records the directory's state, now that all is indexed
    return True


def index_next_batch(
    store: DataStore, path: Path, batch_size: int = _DEFAULT_BATCH_SIZE
) -> bool | None:
    """Index up to `batch_size` more records of the log at `path`.

    Return whether the end of the log was reached, or None if the index is unavailable.
    """
    pending_paths = [path]
    return not pending_paths if _index_batch(store, pending_paths, batch_size) else None


def _index_batch(store: DataStore, pending_paths: list[Path], batch_size: int) -> bool:
    """Index `batch_size` records in one transaction. Return False if the index is unavailable.

    They are taken from the last of `pending_paths`, and each log that is finished is removed.
    """

    def copy_batch(index: HistoryIndex) -> bool:
        # The logs are read inside the transaction. Otherwise a forget operation could erase a line
        # between the read and the write, and the write would restore it.
        with index.begin_write():
            remaining_count = batch_size
            while pending_paths and remaining_count > 0:
                record_count = _copy_records(store, index, pending_paths[-1], remaining_count)
                if record_count < remaining_count:
                    pending_paths.pop()
                remaining_count -= record_count + _LOG_OVERHEAD_RECORD_COUNT
            index.signatures.add_new_lines()
        return True

    return store.writable and bool(store.query_index(copy_batch))


def _copy_records(store: DataStore, index: HistoryIndex, path: Path, max_count: int) -> int:
    """Index up to `max_count` more records of the log at `path`, and return how many were read."""
    previous_progress = index.get_progress(path.name)
    try:
        is_open, file_stat = is_log_open(path), path.stat()
        offset = _get_resume_offset(previous_progress, file_stat)
        records = list(islice(read_records(path, offset), max_count))
    except (NewerLogError, OSError) as error:
        store.report_read_error(error)
        return 0
    if file_stat.st_mode & 0o077:  # the user copied the log in
        with suppress(OSError):
            path.chmod(0o600)
            store.log_directory.chmod(0o700)
    is_at_end = records and records[-1].end_offset >= file_stat.st_size
    if is_at_end and not records[-1].entry and not records[-1].data.endswith(b"\n"):
        records.pop()  # its write may be in progress
    is_finished = len(records) < max_count
    entries = [record.entry for record in records if record.entry]
    index.add_entries(entries)
    resumed_progress = previous_progress if offset else LogProgress()
    keystroke_times = [entry.time for entry in entries if entry.has_keystroke_data]
    if resumed_progress.oldest_keystroke_time is not None:
        keystroke_times.append(resumed_progress.oldest_keystroke_time)
    entry_counts = Counter(resumed_progress.entry_counts)
    entry_counts.update(map(describe_origin, entries))
    if is_finished and entry_counts.total() < previous_progress.min_entry_count:
        raise StaleIndexError  # the log was edited, or replaced by a copy with fewer entries
    end_offset = records[-1].end_offset if records else offset
    has_corrupt_records = any(
        record.is_corrupt and record.data.endswith(b"\n") for record in records
    )
    progress = LogProgress(
        offset=end_offset,
        size=max(end_offset, file_stat.st_size) if is_finished else end_offset,
        mtime_ns=file_stat.st_mtime_ns,
        is_open=is_open or not is_finished,
        oldest_keystroke_time=min(keystroke_times, default=None),
        has_corrupt_records=has_corrupt_records or resumed_progress.has_corrupt_records,
        min_entry_count=max(entry_counts.total(), previous_progress.min_entry_count),
        entry_counts=entry_counts,
    )
    index.set_progress(path.name, progress)
    return len(records)


def _find_changed_logs(
    store: DataStore, names: set[str], progress_by_log: dict[str, LogProgress]
) -> list[UnindexedLog]:
    logs = (_check_log(store, name, progress_by_log.get(name)) for name in names)
    return sorted(filter(None, logs), key=lambda log: -log.mtime_ns)


def _check_log(store: DataStore, name: str, progress: LogProgress | None) -> UnindexedLog | None:
    """Return the log `name` if it was modified or closed since `progress` was recorded."""
    try:
        file_stat = os.stat(f"{store.log_directory}/{name}")
        if (
            progress
            and progress.size == file_stat.st_size
            and progress.mtime_ns == file_stat.st_mtime_ns
            and (not progress.is_open or is_log_open(store.log_directory / name))
        ):
            return None
    except OSError:
        return None
    offset = _get_resume_offset(progress or LogProgress(), file_stat)
    path = store.log_directory / name
    return UnindexedLog(path, offset, file_stat.st_size, file_stat.st_mtime_ns)


def _list_log_names(store: DataStore) -> set[str]:
    try:
        return list_log_names(store.log_directory)
    except OSError as error:
        store.report_read_error(error)
        return set()


def _get_resume_offset(progress: LogProgress, file_stat: os.stat_result) -> int:
    """Return where to resume indexing. An open log only grows; a closed one was replaced."""
    return progress.offset if progress.is_open and progress.offset <= file_stat.st_size else 0
