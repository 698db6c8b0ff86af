"""Lists one directory."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from termkb.completion.providers.paths.path_keys import add_slash
from termkb.completion.providers.paths.path_table import (
    MAX_ROW_COUNT,
    PathEntry,
    PathTable,
    read_entry,
)

#: Later entries get no modification time, and a longer listing is reused while it is unchanged.
_MAX_STAT_COUNT = 2000


class DirectoryListing(NamedTuple):
    #: The physical path, with a final slash.
    directory: str
    table: PathTable
    exists: bool = True
    #: False if the directory is unreadable or has more entries than a table holds.
    is_complete: bool = True
    modification_time_ns: int = 0


def load_listing(path: str, previous: DirectoryListing | None) -> DirectoryListing:
    directory = add_slash(os.path.realpath(path))
    try:
        modification_time_ns = os.stat(path).st_mtime_ns
        if (
            previous
            and len(previous.table) > _MAX_STAT_COUNT
            and previous.directory == directory
            and previous.modification_time_ns == modification_time_ns
        ):
            return previous
        table = PathTable(iter_entries(directory))
    except FileNotFoundError, NotADirectoryError:
        return DirectoryListing(directory, PathTable(), exists=False)
    except OSError:
        return DirectoryListing(directory, PathTable(), is_complete=False)
    return DirectoryListing(
        directory,
        table,
        is_complete=len(table) < MAX_ROW_COUNT,
        modification_time_ns=modification_time_ns,
    )


def iter_entries(directory: str) -> Iterator[PathEntry]:
    with os.scandir(directory) as entries:
        for index, entry in enumerate(entries):
            if index < _MAX_STAT_COUNT or entry.is_symlink():
                yield read_entry(entry.path)
            else:
                yield PathEntry(add_slash(entry.path) if entry.is_dir() else entry.path)
