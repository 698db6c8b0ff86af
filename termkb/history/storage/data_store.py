"""Access to the data directory: the logs, and their index, which is discarded if it is corrupt."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from termkb.errors import TermkbError
from termkb.history.entry import LogEntry
from termkb.history.storage.epoch import ForgetEpoch, get_mtime_ns
from termkb.history.storage.log_files import (
    NewerLogError,
    RecordFilter,
    list_log_files,
    read_records,
)
from termkb.history.storage.sqlite_index import HistoryIndex, StaleIndexError

#: Reports an error to the user. The arguments are its category and the message.
type NoticeCallback = Callable[[str, str], None]
#: The modification times, in nanoseconds, of the index and the epoch file.
type ChangeStamp = tuple[int, int]
#: The stamp when neither file exists.
EMPTY_CHANGE_STAMP = (0, 0)

#: Slightly more than the tick of the slowest kernel clock.
_FINE_MTIME_RESOLUTION_NS = 11 * 10**6
#: For file systems that store whole seconds, or even seconds as FAT does.
_COARSE_MTIME_RESOLUTION_NS = 2 * 10**9
_CORRUPTION_ERROR_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

#: Another run has locked or replaced the index.
_TRANSIENT_ERROR_CODES = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY_DBMOVED}


class DataStore:
    """The logs and the index in `directory`. It is not thread-safe."""

    def __init__(
        self,
        directory: Path,
        add_notice: NoticeCallback,
        *,
        writable: bool = True,
        lock_timeout_seconds: float = 0,
    ) -> None:
        self.directory = directory
        self.log_directory = directory / "logs"
        self.epoch = ForgetEpoch(directory / "forgotten")
        self.add_notice = add_notice
        self.writable = writable
        self._lock_timeout_seconds = lock_timeout_seconds
        self._index_path = directory / "index.sqlite"
        self._index_copy_path = directory / "index.sqlite-copy"
        self._index_filename = str(self._index_path)  # a Path would double the cost of a stat
        self._index: HistoryIndex | None = None

    def close(self) -> None:
        """Close the connection to the index. The next query reopens it."""
        if self._index:
            self._index.close()
        self._index = None

    @contextmanager
    def override_lock_timeout(self, timeout_seconds: float) -> Iterator[None]:
        """Set the index's SQLite busy timeout to `timeout_seconds`, and restore it on exit."""
        previous_timeout_seconds = self._lock_timeout_seconds
        try:
            self._set_lock_timeout(timeout_seconds)
            yield
        finally:
            self._set_lock_timeout(previous_timeout_seconds)

    def query_index[T](self, query: Callable[[HistoryIndex], T]) -> T | None:
        """Return `query(index)`, or None if the index is missing, locked or corrupt.

        A corrupt index is discarded, so that it is rebuilt from the logs.
        """
        try:
            return query(self._open_index())
        except FileNotFoundError:
            pass
        except StaleIndexError:
            self.discard_index()
        except (sqlite3.Error, ValueError) as error:
            # An error without a SQLite code means that Python could not decode a stored value.
            extended_code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
            error_code = extended_code & 0xFF
            if error_code in _CORRUPTION_ERROR_CODES and self.writable:
                self.add_notice("index", "history index is corrupt; rebuilding it from the logs")
                self.discard_index()
            elif _TRANSIENT_ERROR_CODES.isdisjoint((error_code, extended_code)):
                self.report_write_error(error)
        except OSError as error:
            self.report_write_error(error)
        return None

    def find_stored_words(self, profile: str, words: Iterable[str]) -> set[str]:
        """Return the `words` that occur in lines of `profile`; none if the index is unavailable."""
        return self.query_index(lambda index: index.find_stored_words(profile, words)) or set()

    def rewrite_index(self) -> bool:
        """Rewrite the index without any remains of deleted rows. Return whether that succeeded."""

        def replace_with_copy(index: HistoryIndex) -> bool:
            index.replace_with_copy(self._index_path, self._index_copy_path)
            return True

        return bool(self.query_index(replace_with_copy))

    def discard_index(self) -> None:
        """Close the index and, if this store is writable, delete its files."""
        self.close()
        if self.writable:
            with suppress(OSError):
                Path(f"{self._index_path}-journal").unlink(missing_ok=True)
                self._index_copy_path.unlink(missing_ok=True)
                self._index_path.unlink()

    def get_change_stamp(self) -> ChangeStamp | None:
        """Return a value that changes with the index and the epoch. It costs two system calls.

        Return None just after a change to the index, when another could get the same mtime.
        """
        index_mtime_ns = get_mtime_ns(self._index_filename)
        stamp = index_mtime_ns, self.epoch.read_current()
        has_fraction = index_mtime_ns % 10**9
        resolution_ns = _FINE_MTIME_RESOLUTION_NS if has_fraction else _COARSE_MTIME_RESOLUTION_NS
        return stamp if time.time_ns() - index_mtime_ns > resolution_ns else None

    def read_log_entries(
        self, path: Path, offset: int = 0, record_filter: RecordFilter = bool
    ) -> Iterator[LogEntry]:
        """Yield the entries from `offset` on in the log at `path`. An error becomes a notice."""
        try:
            for record in read_records(path, offset, record_filter):
                if record.entry:
                    yield record.entry
                # An offset may point into a record, and an open log may end in a partial one.
                elif record.is_corrupt and not offset and record.data.endswith(b"\n"):
                    self.report_corrupt_log(path.name)
        except (NewerLogError, OSError) as error:
            self.report_read_error(error)

    def read_all_entries(self, record_filter: RecordFilter = bool) -> Iterator[LogEntry]:
        """Yield the entries of all logs that pass `record_filter`, each ID once."""
        seen_ids = set()
        for path in list_log_files(self.log_directory):
            for entry in self.read_log_entries(path, record_filter=record_filter):
                if entry.id not in seen_ids:
                    seen_ids.add(entry.id)
                    yield entry

    def report_corrupt_log(self, log_name: str) -> None:
        self.add_notice("corrupt", f"skipped corrupt records in log {log_name}")

    def report_write_error(self, error: Exception) -> None:
        """Add a notice for `error`, unless this store is read-only."""
        if self.writable:
            reason = getattr(error, "strerror", None) or error
            self.add_notice("write", f"cannot save history in {self.directory}: {reason}")

    def report_read_error(self, error: TermkbError | OSError) -> None:
        """Add a notice for `error`, unless the log was deleted."""
        if isinstance(error, NewerLogError):
            self.add_notice("newer", str(error))
        elif not isinstance(error, FileNotFoundError):
            self.add_notice("read", f"cannot read a log: {error}")

    def _set_lock_timeout(self, timeout_seconds: float) -> None:
        self._lock_timeout_seconds = timeout_seconds
        if self._index:
            self._index.set_lock_timeout(timeout_seconds)

    def _open_index(self) -> HistoryIndex:
        """Return a connection to the current index file. Raise FileNotFoundError without logs."""
        if self._index:
            with suppress(FileNotFoundError):
                if os.stat(self._index_filename).st_ino == self._index.inode:
                    return self._index
            self.close()  # another run replaced the file
        if not self.log_directory.is_dir():
            raise FileNotFoundError
        self._index = HistoryIndex(
            self._index_path,
            writable=self.writable,
            lock_timeout_seconds=self._lock_timeout_seconds,
        )
        return self._index
