"""Lists the indexed entries in time order, filtered by text, directory, time and exit status."""

import heapq
import json
import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from termkb.history.line_matching import fold_case
from termkb.history.storage.index_reader import IndexReader
from termkb.history.storage.sqlite_index import HistoryIndex

#: A query blocks writers, so none stays open while the output waits for a pager.
_MAX_BATCH_SIZE = 5000
_INITIAL_BATCH_SIZE = 100
#: SQL tests this many fragments, up to this length each. Python tests all of them exactly.
_MAX_PATTERN_COUNT = 4
_MAX_PATTERN_LENGTH = 100


class EntryFilter(NamedTuple):
    """The conditions that a listed entry satisfies. The defaults accept every entry."""

    profile: str | None = None
    #: Case-folded texts, all of which the line contains.
    fragments: Sequence[str] = ()
    #: The entry is one of these lines or, if it has several lines, contains one.
    lines: Sequence[str] | None = None
    #: The entry's directory is one of these absolute paths, or below one.
    directories: Sequence[str] = ()
    start_time: float = -math.inf
    #: Exclusive.
    end_time: float = math.inf
    exit_code: int | None = None
    is_failed: bool = False


class ListedEntry(NamedTuple):
    """The fields of an entry that `termkb history` shows. Tuples compare in time order."""

    time: float
    serial: int
    profile: str
    line: str
    cwd: str | None
    exit_code: int | None
    imported: int


def list_entries(
    reader: IndexReader, entry_filter: EntryFilter, limit: int | None = None
) -> Iterator[ListedEntry]:
    """Yield the entries that pass `entry_filter`, oldest first; with `limit`, only the latest."""
    is_descending = limit is not None
    streams = [
        _iter_profile_entries(reader, entry_filter, profile, is_descending=is_descending)
        for profile in list_profiles(reader, entry_filter)
    ]
    entries = heapq.merge(*streams, reverse=is_descending)
    yield from reversed(list(islice(entries, limit))) if is_descending else entries


def list_profiles(reader: IndexReader, entry_filter: EntryFilter) -> list[str]:
    """Return the profiles that have entries, and that `entry_filter` accepts."""
    profiles = reader.query_index(HistoryIndex.list_profiles)
    return [profile for profile in profiles if entry_filter.profile in (None, profile)]


def _iter_profile_entries(
    reader: IndexReader, entry_filter: EntryFilter, profile: str, *, is_descending: bool
) -> Iterator[ListedEntry]:
    conditions, parameters = _build_conditions(entry_filter)
    comparison, order = ("<", "DESC") if is_descending else (">", "ASC")
    time_limit = "time >= :start" if is_descending else "time < :end"
    select = f"SELECT {', '.join(ListedEntry._fields)} FROM entries WHERE profile = :profile"
    select = " AND ".join([select, *conditions])
    # SQLite seeks on no row value that includes the rowid, and a whole import may share one time.
    query = (
        f"{select} AND time = :time AND serial {comparison} :serial UNION ALL"
        f" {select} AND time {comparison} :time AND {time_limit}"
        f" ORDER BY time {order}, serial {order} LIMIT :limit"
    )
    start_time, end_time = entry_filter.start_time, entry_filter.end_time
    if start_time >= end_time:
        return
    parameters |= {"profile": profile, "start": start_time, "end": end_time}
    # Serials start at 1.
    parameters |= {"time": end_time if is_descending else start_time, "serial": 0}
    batch_size = _INITIAL_BATCH_SIZE
    while True:
        parameters["limit"] = batch_size
        rows = reader.query_index(
            partial(HistoryIndex.fetch_rows, query=query, parameters=parameters)
        )
        entries = map(ListedEntry._make, rows)
        if entry_filter.fragments:
            yield from filter(partial(_has_fragments, entry_filter.fragments), entries)
        else:
            yield from entries
        if len(rows) < batch_size:
            return
        parameters["time"], parameters["serial"] = rows[-1][:2]
        batch_size = min(2 * batch_size, _MAX_BATCH_SIZE)


def _build_conditions(entry_filter: EntryFilter) -> tuple[list[str], dict[str, object]]:
    """Return the SQL conditions for all but the profile and the time, and their parameters."""
    conditions = []
    parameters: dict[str, object] = {}
    fragments = sorted(entry_filter.fragments, key=len, reverse=True)[:_MAX_PATTERN_COUNT]
    for number, fragment in enumerate(fragments):
        conditions.append(f"line LIKE :pattern{number}")
        parameters[f"pattern{number}"] = _to_like_pattern(fragment[:_MAX_PATTERN_LENGTH])
    if entry_filter.lines is not None:
        conditions.append(
            "(line IN (SELECT value FROM json_each(:lines)) OR instr(line, char(10))"
            " AND EXISTS (SELECT 1 FROM json_each(:lines) WHERE instr(line, value)))"
        )
        parameters["lines"] = json.dumps(entry_filter.lines)
    alternatives = []
    for number, directory in enumerate(entry_filter.directories):
        alternatives.append(f"instr(cwd || '/', :directory{number}) = 1")
        prefix = directory.rstrip("/") + "/"
        parameters[f"directory{number}"] = prefix.encode(errors="replace").decode()
    if alternatives:
        conditions.append(f"({' OR '.join(alternatives)})")
    if entry_filter.exit_code is not None:
        conditions.append("exit_code = :exit_code")
        parameters["exit_code"] = entry_filter.exit_code
    if entry_filter.is_failed:
        conditions.append("exit_code != 0")
    return conditions, parameters


def _to_like_pattern(fragment: str) -> str:
    """Return a LIKE pattern that matches at least the lines that contain `fragment`.

    LIKE ignores only the case of ASCII, so other cased letters become wildcards. So does `i`,
    which `İ` folds to.
    """
    characters = (
        character
        if character.isprintable()
        and character not in "%i"
        and (character.isascii() or not character.islower())
        else "_"
        for character in fragment
    )
    return f"%{''.join(characters)}%"


def _has_fragments(fragments: Sequence[str], entry: ListedEntry) -> bool:
    return all(map(fold_case(entry.line).__contains__, fragments))
