"""Records of forgotten lines, by which an import recognizes them in another program's history.

A tombstone holds no text and no hash, since a hash would confirm a guess of a short secret. It
holds times, and the layouts of the line and its neighbors, which countless lines share.
"""

import json
import os
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple, Protocol

from termkb.history.storage.log_files import open_private
from termkb.system.paths import create_data_directory

_FILE_NAME = "forgotten-entries"
_MAX_WORD_COUNT = 40
#: A history file has lines that the log lacks, so a neighbor may be this many entries away.
_MAX_NEIGHBOR_DISTANCE = 3
#: Stands for the neighbors beyond the ends of a history. No line has this layout.
_PADDING_LAYOUT = "-"
#: A shell dates a line at Enter, and termkb once the exit status is known.
_TIME_TOLERANCE_SECONDS = 10


class TimedLine(Protocol):
    @property
    def line(self) -> str: ...
    @property
    def time(self) -> float | None: ...


class Tombstone(NamedTuple):
    layout: str
    #: The layouts of the entries before and after the line; empty if there is none.
    previous_layout: str
    next_layout: str
    entry_time: float | None
    forget_time: float


class _Candidate(NamedTuple):
    """An entry of a history file that has the layout of a tombstone."""

    line: str
    time: float | None
    #: The layouts of its neighbors, nearest first.
    preceding_layouts: Sequence[str]
    following_layouts: Sequence[str]


def compute_layout(line: str) -> str:
    """Return the word lengths of `line`, then `d` if it has a digit and `u` if it has a capital."""
    lengths = ",".join(str(len(word)) for word in line.split()[:_MAX_WORD_COUNT])
    return lengths + "d" * any(map(str.isdigit, line)) + "u" * (line != line.lower())


def create_tombstone(
    line: str, entry_time: float | None, previous_line: str, next_line: str = ""
) -> Tombstone:
    layouts = compute_layout(line), compute_layout(previous_line), compute_layout(next_line)
    return Tombstone(*layouts, entry_time and round(entry_time), round(time.time()))


def create_tombstones[T: TimedLine](
    entries: Iterable[T], is_forgotten: Callable[[T], bool]
) -> Iterator[Tombstone]:
    """Yield a tombstone for each of the `entries` that `is_forgotten` accepts."""
    previous_line = ""
    for entry, next_entry in pairwise(chain(entries, [None])):
        assert entry is not None
        if is_forgotten(entry):
            next_line = next_entry.line if next_entry else ""
            yield create_tombstone(entry.line, entry.time, previous_line, next_line)
        previous_line = entry.line


def append_tombstones(data_directory: Path, tombstones: Iterable[Tombstone]) -> None:
    if records := "".join(f"\n{json.dumps(tombstone)}" for tombstone in dict.fromkeys(tombstones)):
        create_data_directory(data_directory)
        with open(data_directory / _FILE_NAME, "ab", opener=open_private) as file:
            file.write(records.encode())
            file.flush()
            os.fsync(file.fileno())


def read_tombstones(data_directory: Path) -> set[Tombstone]:
    """Return the tombstones in `data_directory`, skipping corrupt records."""
    tombstones = set()
    with suppress(FileNotFoundError):
        for record in (data_directory / _FILE_NAME).read_bytes().splitlines():
            with suppress(ValueError, RecursionError):
                match json.loads(record):
                    case [str(), str(), str(), int() | None, int()] as fields:
                        tombstones.add(Tombstone(*fields))
    return tombstones


def find_forgotten_lines(
    entries: Iterable[TimedLine], tombstones: set[Tombstone], is_stored: Callable[[str], bool]
) -> set[str]:
    """Return the stripped lines of `entries` that `tombstones` may stand for.

    The candidates for a tombstone have its layout, are not stored, and are not dated
    after the forget operation. Those whose time and neighbors agree best are returned; if nothing
    distinguishes them, all are.
    """
    candidates_by_layout = defaultdict(list)
    for layout, candidate in _iter_candidates(
        entries, {tombstone.layout for tombstone in tombstones}
    ):
        if not is_stored(candidate.line):
            candidates_by_layout[layout].append(candidate)
    forgotten_lines: set[str] = set()
    for tombstone in tombstones:
        latest_time = tombstone.forget_time + _TIME_TOLERANCE_SECONDS
        scored_lines = [
            (_score_match(tombstone, candidate), candidate.line)
            for candidate in candidates_by_layout[tombstone.layout]
            if (candidate.time or 0) <= latest_time
        ]
        best_score = max((score for score, _ in scored_lines), default=0)
        forgotten_lines.update(line for score, line in scored_lines if score == best_score)
    return forgotten_lines


def _iter_candidates(
    entries: Iterable[TimedLine], target_layouts: set[str]
) -> Iterator[tuple[str, _Candidate]]:
    """Yield the layout and the context of each of `entries` that has one of `target_layouts`."""
    distance = _MAX_NEIGHBOR_DISTANCE
    padding: list[tuple[str, TimedLine | None]] = [(_PADDING_LAYOUT, None)] * distance
    window = deque(padding * 2, maxlen=2 * distance + 1)
    for pair in chain(((compute_layout(entry.line), entry) for entry in entries), padding):
        window.append(pair)
        layout, entry = window[distance]
        if entry and layout in target_layouts:
            layouts = [sys.intern(neighbor_layout) for neighbor_layout, _ in window]
            preceding, following = layouts[distance - 1 :: -1], layouts[distance + 1 :]
            yield layout, _Candidate(entry.line.strip(), entry.time, preceding, following)


def _score_match(tombstone: Tombstone, candidate: _Candidate) -> int:
    """Return how well `candidate` agrees with the time and neighbors of `tombstone`."""
    score = 0
    if candidate.time and tombstone.entry_time:
        is_simultaneous = abs(candidate.time - tombstone.entry_time) <= _TIME_TOLERANCE_SECONDS
        score += 2 * _MAX_NEIGHBOR_DISTANCE * is_simultaneous
    for layout, neighbors in (
        (tombstone.previous_layout, candidate.preceding_layouts),
        (tombstone.next_layout, candidate.following_layouts),
    ):
        if layout in neighbors:
            score += _MAX_NEIGHBOR_DISTANCE - neighbors.index(layout)
    return score
