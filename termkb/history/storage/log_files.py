"""Keystroke log files: appending, reading, and overwriting records in place."""

import fcntl
import io
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from termkb.errors import TermkbError
from termkb.history.entry import (
    ENTRY_PREFIX,
    LOG_FORMAT_VERSION,
    LogEntry,
    decode_entry,
    encode_entry,
    encode_header,
    is_header,
    parse_format_version,
    parse_start_time,
    recover_entry,
)
from termkb.system.paths import create_data_directory

LOG_SUFFIX = ".jsonl"
#: Replaces an erased entry, so that every line stays valid JSON and no later entry moves.
ERASED_RECORD = b"{}"
_MAX_HEADER_BYTES = 1000
_BLOCK_BYTES = 2**16

#: Selects records by their bytes, before they are decoded. It must also accept any bytes that
#: contain a record that it accepts, so that whole blocks can be skipped.
type RecordFilter = Callable[[bytes], bool]


class NewerLogError(TermkbError):
    """A log declares a format version that this release cannot read."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"skipped log {path.name}: its format is newer; upgrade termkb")


class LogRecord(NamedTuple):
    """The bytes at `offset` in a log, up to the next newline or the start of the next entry."""

    offset: int
    data: bytes
    #: None for a header, an erased entry or a corrupt record.
    entry: LogEntry | None

    @property
    def end_offset(self) -> int:
        return self.offset + len(self.data)

    @property
    def is_header(self) -> bool:
        return self.offset == 0 and is_header(self.data)

    @property
    def is_corrupt(self) -> bool:
        return not (self.entry or self.is_header or self.data.strip() in (b"", ERASED_RECORD))


class LogWriter:
    """Creates a log and appends to it. Its lock tells other processes that the log may grow."""

    def __init__(self, log_directory: Path) -> None:
        create_data_directory(log_directory.parent)
        log_directory.mkdir(0o700, exist_ok=True)
        timestamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
        self.path = log_directory / f"{timestamp}-{os.urandom(4).hex()}{LOG_SUFFIX}"
        # On NFS, a shared lock needs a readable descriptor.
        self._file = open(self.path, "x+b", buffering=0, opener=open_private)  # noqa: SIM115
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(self._file, fcntl.LOCK_SH)

    @property
    def is_deleted(self) -> bool:
        return os.fstat(self._file.fileno()).st_nlink == 0

    def append_entries(self, entries: Iterable[LogEntry]) -> None:
        """Write all of `entries` or none. Nothing is buffered, so a killed process loses none."""
        start_offset = self._file.seek(0, os.SEEK_END)
        data = b"" if start_offset else encode_header(time.time())
        data += b"".join(encode_entry(entry) + b"\n" for entry in entries)
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError:
            self._file.truncate(start_offset)
            raise

    def close(self) -> None:
        self._file.close()


def open_private(path: str, flags: int) -> int:
    """Return a descriptor for `path`, creating it with mode 0600. It is an `opener` for `open`."""
    return os.open(path, flags, 0o600)


def list_log_files(log_directory: Path) -> list[Path]:
    """Return the logs in `log_directory`, oldest first: each name starts with a timestamp."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return [log_directory / name for name in sorted(list_log_names(log_directory))]
    return []


def list_log_names(log_directory: Path) -> set[str]:
    with os.scandir(log_directory) as files:
        return {file.name for file in files if file.name.endswith(LOG_SUFFIX) and file.is_file()}


def is_log_open(path: Path) -> bool:
    """Return whether a `LogWriter` in any process has the log at `path` open."""
    # On NFS, an exclusive lock needs a writable descriptor.
    with path.open("r+b" if os.access(path, os.W_OK) else "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return True
    return False


def read_start_time(path: Path) -> float:
    """Return the time at which the log at `path` was created."""
    with path.open("rb") as file:
        return parse_start_time(file.readline(_MAX_HEADER_BYTES))


def read_records(
    path: Path, offset: int = 0, record_filter: RecordFilter = bool
) -> Iterator[LogRecord]:
    """Yield the records from `offset` on that pass `record_filter`. May raise `NewerLogError`."""
    return map(_decode_record, _read_raw_records(path, offset, record_filter))


def read_entries_with_neighbors(path: Path, record_filter: RecordFilter) -> Iterator[LogEntry]:
    """Yield the entries that pass `record_filter`, and the one before and after each."""
    skipped_record = None
    is_after_match = False
    for raw_record in _read_raw_records(path, 0, bool):
        _, data = raw_record
        if b'"line"' not in data:  # a header, or an erased entry
            continue
        is_match = record_filter(data)
        if is_match or is_after_match:
            records = map(_decode_record, filter(None, [skipped_record, raw_record]))
            yield from (record.entry for record in records if record.entry)
            skipped_record = None
        else:
            skipped_record = raw_record
        is_after_match = is_match


def read_entries(path: Path) -> Iterator[LogEntry]:
    """Yield the valid entries of the log at `path`."""
    return (record.entry for record in read_records(path) if record.entry)


def overwrite_records(
    path: Path, replacements: Iterable[tuple[LogRecord, LogEntry | None]]
) -> None:
    """Replace each record in `replacements` by its shorter entry, or erase it if that is None.

    Padding preserves every offset, so an open run can keep appending without a lock, and no free
    disk space is needed.
    """
    with path.open("r+b", buffering=0) as file:
        for record, entry in replacements:
            record_size = len(record.data.removesuffix(b"\n"))
            data = encode_entry(entry) if entry else ERASED_RECORD
            if len(data) > record_size:
                data = b""
            os.pwrite(file.fileno(), data.ljust(record_size), record.offset)
        os.fsync(file.fileno())


def _read_raw_records(
    path: Path, offset: int, record_filter: RecordFilter
) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and the bytes of the records for `read_records`."""
    with path.open("rb") as file:
        if parse_format_version(file.readline(_MAX_HEADER_BYTES)) > LOG_FORMAT_VERSION:
            raise NewerLogError(path)
        file.seek(offset)
        while block := file.read(_BLOCK_BYTES):
            block += b"" if block.endswith(b"\n") else file.readline()
            if not record_filter(block):
                offset += len(block)
                continue
            for line in io.BytesIO(block):
                for data in _split_records(line) if line.rfind(ENTRY_PREFIX) > 0 else (line,):
                    if record_filter(data):
                        yield offset, data
                    offset += len(data)


def _decode_record(raw_record: tuple[int, bytes]) -> LogRecord:
    offset, data = raw_record
    return LogRecord(offset, data, decode_entry(data) or recover_entry(data))


def _split_records(line: bytes) -> Iterator[bytes]:
    """Yield the records in `line`. It has several if a truncated record lacks its newline."""
    start = 0
    while (end := line.find(ENTRY_PREFIX, start + 1)) > 0:
        yield line[start:end]
        start = end
    yield line[start:]
