"""Reads the `sqlite_schema` table of a database file, as sqlite.org/fileformat2.html describes it.

The SQLite library is unsuitable. Read-only, it takes a lock that makes the user's writes fail, and
creates `-wal` and `-shm` files. With `immutable=1`, it misses the changes that are in the WAL.
"""

import os
import stat
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from typing import BinaryIO, NamedTuple

from termkb.completion.providers.throttle import iter_throttled

_MAGIC = b"SQLite format 3\0"
_FILE_HEADER_SIZE, _WAL_HEADER_SIZE, _FRAME_HEADER_SIZE = 100, 32, 24
_INTERIOR_PAGE, _LEAF_PAGE = 5, 13
_ENCODINGS = {0: "utf-8", 1: "utf-8", 2: "utf-16-le", 3: "utf-16-be"}
#: The sizes of the serial types below 12: NULL, integers, a float and constants.
_FIXED_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)
_MAX_SCHEMA_BYTES = 32 << 20


class SchemaRow(NamedTuple):
    #: `table`, `view`, `index` or `trigger`.
    kind: str
    name: str
    sql: str


def read_schema_rows(path: str) -> list[SchemaRow]:
    """Return the committed schema of the database at `path`; none for a missing or empty file.

    Raise ValueError if the file is no database, is encrypted, or has changed during the read.
    """
    with ExitStack() as stack:
        files = [_open_regular_file(name, stack) for name in (path, f"{path}-wal")]
        if files[0] is None or not (header := files[0].read(_FILE_HEADER_SIZE)):
            return []
        if not header.startswith(_MAGIC):
            raise ValueError(f"{path} is not a SQLite database")
        try:
            return list(iter_throttled(_PageReader(files[0], files[1], header).iter_rows()))
        except (struct.error, LookupError) as error:
            raise ValueError(f"the schema of {path} is malformed") from error


class _PageReader:
    def __init__(self, database: BinaryIO, wal: BinaryIO | None, header: bytes) -> None:
        (page_size,) = struct.unpack_from(">H", header, 16)
        self._page_size: int = 65536 if page_size == 1 else page_size
        self._usable_size = self._page_size - header[20]
        if self._usable_size < 480:
            raise ValueError(f"invalid page size {self._page_size}")
        self._database = database
        self._wal = wal
        self._wal_offsets = _index_wal(wal, self._page_size) if wal else {}
        #: The limit also ends a cycle of pages.
        self._remaining_bytes = _MAX_SCHEMA_BYTES

    def iter_rows(self) -> Iterator[SchemaRow]:
        encoding = _ENCODINGS[struct.unpack_from(">I", self._read_page(1), 56)[0]]
        page_numbers = [1]
        while page_numbers:
            page = self._read_page(number := page_numbers.pop())
            start = _FILE_HEADER_SIZE if number == 1 else 0
            page_type, _, cell_count = struct.unpack_from(">BHH", page, start)
            if page_type == _INTERIOR_PAGE:
                offsets = struct.unpack_from(f">{cell_count}H", page, start + 12)
                for offset in (start + 8, *reversed(offsets)):
                    page_numbers += struct.unpack_from(">I", page, offset)
            elif page_type == _LEAF_PAGE:
                for offset in struct.unpack_from(f">{cell_count}H", page, start + 8):
                    kind, name, _, _, sql = _split_record(self._read_payload(page, offset))
                    yield SchemaRow(
                        *(data.decode(encoding, "replace") for data in (kind, name, sql))
                    )
            else:
                raise ValueError(f"page {number} has the type {page_type}, not that of a table")

    def _read_page(self, number: int) -> bytes:
        self._remaining_bytes -= self._page_size
        if self._remaining_bytes < 0 or not number:
            raise ValueError("the schema is too large, or refers to page 0")
        if self._wal and (offset := self._wal_offsets.get(number)):
            return os.pread(self._wal.fileno(), self._page_size, offset)
        return os.pread(self._database.fileno(), self._page_size, (number - 1) * self._page_size)

    def _read_payload(self, page: bytes, offset: int) -> bytes:
        """Return the record of the cell at `offset`, including its overflow pages."""
        size, offset = _read_varint(page, offset)
        _, offset = _read_varint(page, offset)  # the rowid
        max_local_size = self._usable_size - 35
        if size <= max_local_size:
            return page[offset : offset + size]
        min_local_size = (self._usable_size - 12) * 32 // 255 - 23
        local_size = min_local_size + (size - min_local_size) % (self._usable_size - 4)
        end = offset + (local_size if local_size <= max_local_size else min_local_size)
        payload = bytearray(page[offset:end])
        (next_number,) = struct.unpack_from(">I", page, end)
        while len(payload) < size:
            page = self._read_page(next_number)
            (next_number,) = struct.unpack_from(">I", page)
            payload += page[4 : self._usable_size]
        return bytes(payload[:size])


def _open_regular_file(path: str, stack: ExitStack) -> BinaryIO | None:
    """Return None if `path` is missing. Opening a FIFO or a device could disturb its user."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise ValueError(f"{path} is not a regular file")
        return stack.enter_context(open(path, "rb", buffering=0))
    except FileNotFoundError:
        return None


def _index_wal(wal: BinaryIO, page_size: int) -> dict[int, int]:
    """Return the offset of the latest committed version of each page in `wal`."""
    salts = wal.read(_WAL_HEADER_SIZE)[16:24]
    frame_size = _FRAME_HEADER_SIZE + page_size
    last_offset = os.fstat(wal.fileno()).st_size - frame_size
    committed: dict[int, int] = {}
    uncommitted: dict[int, int] = {}
    for offset in iter_throttled(range(_WAL_HEADER_SIZE, last_offset + 1, frame_size)):
        header = os.pread(wal.fileno(), _FRAME_HEADER_SIZE, offset)
        if header[8:16] != salts:  # the frame predates the last checkpoint
            break
        page_number, commit_size = struct.unpack_from(">II", header)
        uncommitted[page_number] = offset + _FRAME_HEADER_SIZE
        if commit_size:
            committed |= uncommitted
            uncommitted.clear()
    return committed


def _split_record(record: bytes) -> list[bytes]:
    value_offset, offset = _read_varint(record, 0)
    header_size, values = value_offset, []
    while offset < header_size:
        serial_type, offset = _read_varint(record, offset)
        size = _FIXED_SIZES[serial_type] if serial_type < 12 else (serial_type - 12) // 2
        values.append(record[value_offset : value_offset + size])
        value_offset += size
    return values


def _read_varint(data: bytes, offset: int) -> tuple[int, int]:
    """Return the integer at `offset`, and the offset after it."""
    value = 0
    for index in range(offset, offset + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    return value << 8 | data[offset + 8], offset + 9
