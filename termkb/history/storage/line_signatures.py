"""Bit-sliced signatures of the index's lines, which narrow a substring search to a few candidates.

A line's signature is a Bloom filter of its character bigrams and trigrams. It is stored transposed:
a slice holds one bit of every line's signature, so a query reads only the slices of its own n-grams
and intersects them. Unlike the posting lists of FTS5, the slices contain no text, a deleted line
leaves nothing in them, and the time of a query does not depend on how common its n-grams are.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import batched, groupby
from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

lazy from termkb.history.line_matching import extract_initials, fold_case

#: Bit `n`, in little-endian bit order, stands for the line whose ID is `n`.
type LineBitmap = NDArray[np.uint8]

SIGNATURE_SCHEMA = [
    # `key` is the signature bit and the segment number, so that a slice is one range of rows.
    "CREATE TABLE signature_slices (key INTEGER PRIMARY KEY, bitmap BLOB)",
    "CREATE TABLE signature_state (last_line_id INTEGER)",
    "INSERT INTO signature_state VALUES (0)",
]
_HASH_WIDTH = 9
_SIGNATURE_BIT_COUNT = 2**_HASH_WIDTH
#: The size of one row of a slice. Two rows fill a page.
_SEGMENT_BYTES = 2000
_SEGMENT_LINE_COUNT = 8 * _SEGMENT_BYTES
_MAX_SEGMENT_COUNT = 2**20
#: An update rewrites a whole segment, so it waits for this many lines. Queries scan those.
_MIN_UPDATE_LINE_COUNT = 128
#: A longer line would set nearly every bit, so it sets all of them without being hashed.
_MAX_HASHED_LENGTH = 1000
_HASH_BATCH_SIZE = 1000
_MAX_INITIAL_COUNT = 6
#: A slice has one bit for each distinct line.
_MAX_CACHED_SLICE_COUNT = 96


class LineSignatures:
    """The signatures of the table `lines`. The caller holds a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        # Each key of a query needs nearly the same slices as the previous key.
        self._read_cached_slice = lru_cache(_MAX_CACHED_SLICE_COUNT)(self._read_slice)

    def get_last_line_id(self) -> int:
        """Return the ID up to which the lines have signatures."""
        return int(self._connection.execute("SELECT * FROM signature_state").fetchone()[0])

    def add_new_lines(self) -> None:
        """Compute the missing signatures, if at least `_MIN_UPDATE_LINE_COUNT` are missing."""
        last_line_id = self.get_last_line_id()
        if self._get_max_line_id() - last_line_id < _MIN_UPDATE_LINE_COUNT:
            return
        query = "SELECT id, profile, text FROM lines WHERE id > ? ORDER BY id"
        rows = self._connection.execute(query, (last_line_id,))
        for segment, segment_rows in groupby(rows, lambda row: row[0] // _SEGMENT_LINE_COUNT):
            old_matrix = self._read_segment(segment)
            matrix = old_matrix.copy()
            for batch in batched(segment_rows, _HASH_BATCH_SIZE, strict=False):
                _set_signature_bits(matrix, batch)
            self._write_segment(segment, old_matrix, matrix)
        self._set_last_line_id(self._get_max_line_id())

    def remove_lines(self, line_ids: Iterable[int]) -> None:
        """Clear the signatures of `line_ids`, which were deleted from `lines`."""
        for segment, ids in groupby(sorted(line_ids), lambda id_: id_ // _SEGMENT_LINE_COUNT):
            is_kept = np.ones(_SEGMENT_LINE_COUNT, np.bool_)
            is_kept[np.fromiter(ids, int) % _SEGMENT_LINE_COUNT] = False
            matrix = self._read_segment(segment)
            self._write_segment(segment, matrix, matrix & np.packbits(is_kept, bitorder="little"))
        # SQLite reuses the IDs above the highest remaining one.
        self._set_last_line_id(min(self.get_last_line_id(), self._get_max_line_id()))

    def read_slice(self, bit: int, last_line_id: int) -> LineBitmap:
        """Return the lines up to `last_line_id` whose signature has `bit`.

        The result may include lines that another connection has deleted.
        """
        return self._read_cached_slice(bit, last_line_id)

    def clear_cache(self) -> None:
        self._read_cached_slice.cache_clear()

    def _read_slice(self, bit: int, last_line_id: int) -> LineBitmap:
        query = "SELECT bitmap FROM signature_slices WHERE key BETWEEN ? AND ? ORDER BY key"
        key_range = _get_key(bit, 0), _get_key(bit, last_line_id // _SEGMENT_LINE_COUNT)
        rows = self._connection.execute(query, key_range)
        data = b"".join([bitmap.ljust(_SEGMENT_BYTES, b"\0") for (bitmap,) in rows])
        return np.frombuffer(data, np.uint8, count=last_line_id // 8 + 1)

    def _get_max_line_id(self) -> int:
        return self._connection.execute("SELECT max(id) FROM lines").fetchone()[0] or 0

    def _set_last_line_id(self, line_id: int) -> None:
        self.clear_cache()
        self._connection.execute("UPDATE signature_state SET last_line_id = ?", (line_id,))

    def _read_segment(self, segment: int) -> NDArray[np.uint8]:
        """Return a matrix with a row per signature bit, creating `segment` and earlier ones."""
        execute = self._connection.execute
        query = "SELECT bitmap FROM signature_slices WHERE key = ?"
        for number in range(segment, -1, -1):
            if execute(query, (_get_key(0, number),)).fetchone():
                break
            keys = [(_get_key(bit, number),) for bit in range(_SIGNATURE_BIT_COUNT)]
            self._connection.executemany("INSERT INTO signature_slices VALUES (?, x'')", keys)
        data = b"".join(
            execute(query, (_get_key(bit, segment),)).fetchone()[0].ljust(_SEGMENT_BYTES, b"\0")
            for bit in range(_SIGNATURE_BIT_COUNT)
        )
        return np.frombuffer(data, np.uint8).reshape(_SIGNATURE_BIT_COUNT, _SEGMENT_BYTES)

    def _write_segment(
        self, segment: int, old_matrix: NDArray[np.uint8], matrix: NDArray[np.uint8]
    ) -> None:
        changed_bits = (matrix != old_matrix).any(axis=1).nonzero()[0].tolist()
        self._connection.executemany(
            "UPDATE signature_slices SET bitmap = ? WHERE key = ?",
            [(matrix[bit].tobytes().rstrip(b"\0"), _get_key(bit, segment)) for bit in changed_bits],
        )


def compute_ngram_bits(text: str, ngram_length: int) -> set[int]:
    """Return the signature bits of the n-grams of `text`. `ngram_length` is 2 or 3."""
    code_points = list(map(ord, text))
    third_code_points = code_points[2:] if ngram_length == 3 else [0] * len(text)
    return set(map(_hash_ngram, code_points, code_points[1:], third_code_points, strict=False))


def compute_text_bits(text: str) -> set[int]:
    """Return the bits that the signature of every line with the case-folded `text` has."""
    return compute_ngram_bits(text, 2) | compute_ngram_bits(text, 3)


def encode_initials(initials: str) -> str:
    """Return the text that a line's signature includes for the prefix `initials` of its initials.

    It is in upper case, so its n-grams differ from those of the case-folded line.
    """
    return "\x01" + initials[:_MAX_INITIAL_COUNT].upper()


def encode_profile(profile: str) -> str:
    """Return the two characters that the signature of every line of `profile` includes."""
    return "\x02" + chr(zlib.crc32(profile.encode(errors="replace")) % 0xD800 or 1)


def _get_key(bit: int, segment: int) -> int:
    return bit * _MAX_SEGMENT_COUNT + segment


def _hash_ngram(first: Any, second: Any, third: Any) -> Any:
    """Return the signature bit of three code points, or of three `uint64` arrays of them."""
    mixed = (first * 0x9E3779B1 ^ second * 0x85EBCA77 ^ third * 0xC2B2AE3D) & 0xFFFFFFFF
    return ((mixed ^ mixed >> 15) * 0x27D4EB2F & 0xFFFFFFFF) >> 32 - _HASH_WIDTH


def _set_signature_bits(matrix: NDArray[np.uint8], rows: Sequence[tuple[int, str, str]]) -> None:
    """Add to the segment `matrix` the signatures of `rows`, which are `(id, profile, line)`."""
    encoded_profiles = {profile: encode_profile(profile) for profile in {row[1] for row in rows}}
    texts = []
    for _, profile, line in rows:
        folded_line = fold_case(line[:_MAX_HASHED_LENGTH])
        initials = encode_initials(extract_initials(folded_line))
        texts.append(f"{folded_line}\0{initials}\0{encoded_profiles[profile]}\0")
    code_points = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4").astype(np.uint64)
    columns = np.array([row[0] for row in rows]) % _SEGMENT_LINE_COUNT
    first_byte, end_byte = columns[0] // 8, columns[-1] // 8 + 1
    columns -= 8 * first_byte
    is_set = np.zeros((_SIGNATURE_BIT_COUNT, 8 * (end_byte - first_byte)), np.bool_)
    first, second, third = code_points[:-2], code_points[1:-1], code_points[2:]
    # No n-gram spans a NUL, and `_hash_ngram` of a trigram that ends in one is that of its bigram.
    is_ngram = (first != 0) & (second != 0)
    ngram_columns = np.repeat(columns, list(map(len, texts)))[:-2][is_ngram]
    first, second, third = first[is_ngram], second[is_ngram], third[is_ngram]
    is_set[_hash_ngram(first, second, 0), ngram_columns] = True
    is_set[_hash_ngram(first, second, third), ngram_columns] = True
    is_set[:, columns[[len(row[2]) > _MAX_HASHED_LENGTH for row in rows]]] = True
    matrix[:, first_byte:end_byte] |= np.packbits(is_set, axis=1, bitorder="little")
