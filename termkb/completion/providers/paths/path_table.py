"""A packed, immutable set of absolute paths, searchable by directory and by base name."""

import os
import stat
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

import numpy as np

from termkb.arrays import BoolArray, IndexArray, IntArray
from termkb.completion.providers.paths.path_keys import (
    add_slash,
    compute_keys,
    compute_path_key,
    split_path,
)
from termkb.completion.providers.throttle import iter_throttled
from termkb.text.prefix_search import find_prefix_range

MAX_ROW_COUNT = 250_000
#: The number of bytes of a case-folded name that are searchable by bisection.
_NAME_KEY_LENGTH = 32
_RECENT_ROW_COUNT = 60
_MAX_SUCCESSOR_COUNT = 64


class Column(IntEnum):
    """The first five are the keys of `compute_keys`."""

    PATH_KEY = 0
    DIRECTORY_KEY = 1
    PARENT_KEY = 2
    EXTENSION_KEY = 3
    STEM_KEY = 4
    #: In seconds since the epoch; 0 if unknown.
    MODIFICATION_TIME = 5
    IS_MISSING = 6
    #: The number of components, and the position of the last one that starts with a dot, or 0.
    DEPTH = 7
    HIDDEN_DEPTH = 8


class PathEntry(NamedTuple):
    #: Absolute. That of a directory ends in a slash.
    path: str
    modification_time: float = 0.0
    is_missing: bool = False


def read_entry(path: str) -> PathEntry:
    """Return the entry of `path`, following symbolic links. It blocks on the file system."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return PathEntry(path, is_missing=not os.path.islink(path))
    return PathEntry(add_slash(path) if stat.S_ISDIR(status.st_mode) else path, status.st_mtime)


class PathTable:
    """Rows are ordered by directory. Construct it off the querying thread."""

    def __init__(self, entries: Iterable[PathEntry] = ()) -> None:
        id_by_directory: dict[str, int] = {}
        values, directory_ids, name_offsets = array("I"), array("I"), array("I", [0])
        names, name_keys = bytearray(), bytearray()
        for path, modification_time, is_missing in iter_throttled(islice(entries, MAX_ROW_COUNT)):
            directory, name = split_path(path)
            directory_ids.append(id_by_directory.setdefault(directory, len(id_by_directory)))
            values.extend(compute_keys(directory, name))
            clamped_time = int(min(max(modification_time, 0), 2**32 - 1))
            hidden_depth = path.count("/", 0, path.rfind("/.") + 1)
            values.extend((clamped_time, is_missing, directory.count("/"), hidden_depth))
            names += os.fsencode(name)
            name_offsets.append(len(names))
            name_keys += _encode_name_key(name).ljust(_NAME_KEY_LENGTH, b"\0")

        self._directories = sorted(id_by_directory)
        sorted_ids = np.fromiter(
            map(id_by_directory.__getitem__, iter_throttled(self._directories)), np.intp
        )
        directory_ranks = sorted_ids.argsort()[np.asarray(directory_ids)]
        order = directory_ranks.argsort(kind="stable")
        self._directory_starts = directory_ranks[order].searchsorted(range(len(sorted_ids) + 1))
        self._names = np.frombuffer(names, np.uint8)
        self._name_starts = np.asarray(name_offsets)[order]
        self._name_ends = np.asarray(name_offsets)[order + 1]
        #: Indexed by `Column`, then by row.
        self.columns = np.asarray(values).reshape(-1, len(Column)).T.take(order, axis=1)
        keys = np.frombuffer(name_keys, f"S{_NAME_KEY_LENGTH}")[order]
        self._rows_by_name = keys.argsort(kind="stable")
        self._name_keys = keys[self._rows_by_name]
        self._sorted_path_keys = np.sort(self.columns[Column.PATH_KEY])
        self._rows = np.arange(len(order))
        #: Whether each row is among the most recently modified.
        self.is_recent = np.zeros(len(order), bool)
        self.is_recent[self.columns[Column.MODIFICATION_TIME].argsort()[-_RECENT_ROW_COUNT:]] = True

    def __len__(self) -> int:
        return len(self._rows)

    def get_name(self, row: int) -> str:
        return os.fsdecode(self._names[self._name_starts[row] : self._name_ends[row]].tobytes())

    def get_path(self, row: int) -> str:
        index = int(self._directory_starts.searchsorted(row, side="right")) - 1
        return self._directories[index] + self.get_name(row)

    def find_path(self, path: str) -> str | None:
        """Return `path` as the table has it, so with a final slash if it is a directory."""
        for row in (self.columns[Column.PATH_KEY] == compute_path_key(path)).nonzero()[0]:
            if (stored_path := self.get_path(row)).removesuffix("/") == path.removesuffix("/"):
                return stored_path
        return None

    def contains_keys(self, path_keys: IntArray) -> BoolArray:
        """Return whether the table, which must not be empty, has each of `path_keys`."""
        keys = self._sorted_path_keys
        return np.asarray(keys.take(keys.searchsorted(path_keys), mode="clip") == path_keys)

    def find_children(self, directory: str) -> IndexArray:
        """Return the rows of the entries of `directory`, which are consecutive."""
        start, end = (
            search(self._directories, directory) for search in (bisect_left, bisect_right)
        )
        return self._rows[self._directory_starts[start] : self._directory_starts[end]]

    def get_subtree_bounds(self, directory: str) -> tuple[int, int]:
        """Return the first row below `directory`, and the row after the last."""
        indices = find_prefix_range(self._directories, directory)
        return self._directory_starts.item(indices.start), self._directory_starts.item(indices.stop)

    def find_descendants(self, prefix: str) -> IndexArray:
        """Return the rows whose directory starts with `prefix` and is longer than it."""
        indices = find_prefix_range(self._directories, prefix)
        start = indices.start + (self._directories[indices.start : indices.start + 1] == [prefix])
        return self._rows[self._directory_starts[start] : self._directory_starts[indices.stop]]

    def find_names(self, prefixes: Sequence[str], directory: str | None = None) -> IndexArray:
        """Return the rows whose name starts with one of `prefixes`, ignoring letter case.

        With `directory`, return only entries of it.
        """
        children = self._rows if directory is None else self.find_children(directory)
        if not len(children):
            return children
        keys = [_encode_name_key(prefix)[: _NAME_KEY_LENGTH - 1] for prefix in prefixes]
        dtype = self._name_keys.dtype
        starts = self._name_keys.searchsorted(np.array(keys, dtype))
        ends = self._name_keys.searchsorted(np.array([key + b"\xff" for key in keys], dtype))
        ranges = [self._rows[:0]]
        for index in (starts < ends).nonzero()[0].tolist():
            rows = self._rows_by_name[starts[index] : ends[index]]
            if len(children) < len(self):
                rows = rows[(rows >= children[0]) & (rows <= children[-1])]
            if len(keys[index]) == _NAME_KEY_LENGTH - 1:  # the key may be truncated
                rows = rows[self.match_case(rows, prefixes[index])]
            ranges.append(rows)
        return ranges[1] if len(ranges) == 2 else np.concatenate(ranges)

    def find_successors(self, prefix: str) -> str:
        """Return the case-folded characters that follow `prefix` in some name."""
        key = _encode_name_key(prefix)
        successors = ""
        bound = key + b"\x01"
        while len(successors) < _MAX_SUCCESSOR_COUNT and len(bound) < _NAME_KEY_LENGTH:
            index = self._name_keys.searchsorted(np.array(bound, self._name_keys.dtype))
            if index == len(self) or not (name_key := self._name_keys[index]).startswith(key):
                break
            successors += os.fsdecode(name_key[len(key) :])[0]
            bound = key + os.fsencode(successors[-1]) + b"\xff"
        return successors

    def match_case(self, rows: IntArray, prefix: str) -> BoolArray:
        """Return whether the name of each of `rows` starts with exactly `prefix`."""
        expected = np.frombuffer(os.fsencode(prefix), np.uint8)
        starts = self._name_starts[rows]
        actual = self._names.take(np.arange(len(expected))[:, None] + starts, mode="clip")
        is_long_enough = self._name_ends[rows] - starts >= len(expected)
        return np.asarray((actual == expected[:, None]).all(axis=0) & is_long_enough)


def _encode_name_key(name: str) -> bytes:
    return os.fsencode(name.casefold())[:_NAME_KEY_LENGTH]
