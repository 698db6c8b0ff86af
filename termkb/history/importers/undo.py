"""Undoes one import, by deleting the log that it wrote."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from termkb.errors import TermkbError
from termkb.history.storage.data_store import DataStore
from termkb.history.storage.epoch import lock_log_directory
from termkb.history.storage.index_reader import IndexReader
from termkb.history.storage.log_files import is_log_open, read_start_time
from termkb.history.storage.sqlite_index import IMPORT_ORIGIN_SUFFIX, HistoryIndex


def find_import_logs(store: DataStore) -> dict[Path, Mapping[str, int]]:
    """Return the logs that have only imported entries, oldest first, with the counts by profile."""
    with closing(IndexReader(store.directory, store.add_notice, writable=store.writable)) as reader:
        progress_by_log = reader.query_index(HistoryIndex.get_progress_by_log)
    counts_by_path = {
        store.log_directory / name: {
            origin.removesuffix(IMPORT_ORIGIN_SUFFIX): count
            for origin, count in progress.entry_counts.items()
        }
        for name, progress in progress_by_log.items()
        if progress.entry_counts
        and all(origin.endswith(IMPORT_ORIGIN_SUFFIX) for origin in progress.entry_counts)
    }
    return {path: counts_by_path[path] for path in sorted(counts_by_path, key=read_start_time)}


def delete_import_log(store: DataStore, path: Path) -> None:
    """Delete the log at `path`, and rebuild the index without its entries."""
    with lock_log_directory(store.log_directory, blocking=True):
        if is_log_open(path):
            raise TermkbError(f"import {path.stem} is still running")
        path.unlink()
        store.discard_index()
    with closing(IndexReader(store.directory, store.add_notice)) as reader:
        reader.query_index(HistoryIndex.get_last_serial)
