"""Statistics of the paths that the user's history names."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from termkb.arrays import Float32Array, IntArray
from termkb.completion.providers.paths.path_keys import (
    KEY_NAMES,
    add_slash,
    compute_keys,
    split_path,
)
from termkb.completion.providers.throttle import iter_throttled
from termkb.history.profile_history import HistoryLine
from termkb.text.shell_lexer import parse_line

MAX_LINE_COUNT = 2000
_MAX_REFERENCE_COUNT = 600
#: What `PathUsage.get_statistics` returns for each key.
STATISTIC_NAMES = ("is_used", "frequency", "recency", "latest", "command", "association", "repeat")
#: Ages are counted in references, so that a pause in the user's work changes nothing.
_RECENCY_HALF_LIFE = 40
_LATEST_HALF_LIFE = 2
#: Two references this close to each other are associated.
_ASSOCIATION_WINDOW = 3
#: A command repeats a path if it named it within this many references.
_REPEAT_WINDOW = 4


class PathReference(NamedTuple):
    #: Absolute and normalized. Only that of a known directory ends in a slash.
    path: str
    keys: tuple[int, ...]
    #: The words of the line, which identify its command.
    words: frozenset[str]


class PathUsage:
    """Only the querying thread may call its methods."""

    def __init__(self, references: Sequence[PathReference] = ()) -> None:
        """`references` is ordered newest first."""
        self.references = references
        keys = np.array([reference.keys for reference in references], np.uint32)
        self._keys, indices = np.unique(keys, return_inverse=True)
        self._key_indices = indices.reshape(-1, len(KEY_NAMES))
        self._statistics_by_command: dict[tuple[str, ...], Float32Array] = {}

    def get_statistics(self, command: tuple[str, ...], keys: IntArray) -> Float32Array:
        """Return an array of the shape of `keys`, with a last axis for `STATISTIC_NAMES`."""
        if command not in self._statistics_by_command:
            self._statistics_by_command = {command: self._compute_statistics(command)}
        indices = self._keys.searchsorted(keys)
        if len(self._keys):
            indices[self._keys.take(indices, mode="clip") != keys] = len(self._keys)
        return self._statistics_by_command[command].take(indices, axis=0)

    def _compute_statistics(self, command: tuple[str, ...]) -> Float32Array:
        """Return a row for each key, and a last row of zeros for unknown keys."""
        statistics = np.zeros((len(self._keys) + 1, len(STATISTIC_NAMES)), np.float32)
        if not self.references:
            return statistics
        ages = np.arange(len(self.references))
        paths = self._key_indices[:, 0]
        command_words = frozenset(command)
        has_command = np.array([command_words <= item.words for item in self.references])
        is_latest_path = (paths == paths[0]) & (ages > _ASSOCIATION_WINDOW)
        neighbor_counts = np.convolve(is_latest_path, np.ones(2 * _ASSOCIATION_WINDOW + 1))
        association = neighbor_counts[ages + _ASSOCIATION_WINDOW] * (paths != paths[0])
        reference_weights = (
            np.ones(len(ages)),
            0.5 ** (ages / _RECENCY_HALF_LIFE),
            4 * 0.5 ** (ages / _LATEST_HALF_LIFE),
            has_command,
            4 * association / (1 + is_latest_path.sum()),
        )
        for column, weights in enumerate(reference_weights, 1):
            sums = np.bincount(self._key_indices.ravel(), weights.repeat(len(KEY_NAMES)))
            statistics[:-1, column] = np.log1p(sums)
        statistics[:-1, 0] = 1

        # Some commands are run on the same file again and again, and others once for each file.
        is_repeat = np.zeros(len(ages), bool)
        for distance in range(1, _REPEAT_WINDOW + 1):
            is_repeat[:-distance] |= (paths[:-distance] == paths[distance:]) & has_command[
                distance:
            ]
        repeat_count = (is_repeat & has_command).sum()
        log_odds = np.log((repeat_count + 1) / (has_command.sum() - repeat_count + 2))
        statistics[paths[:_REPEAT_WINDOW][has_command[:_REPEAT_WINDOW]], -1] = log_odds
        return statistics


def build_usage(history: Sequence[HistoryLine], cwd: str, aliases: Mapping[str, str]) -> PathUsage:
    """Return the usage in `history`. Of the file system, it only resolves the links in `cwd`."""
    logical_root, physical_root = add_slash(cwd), add_slash(os.path.realpath(cwd))
    while (logical := split_path(logical_root))[1] == (physical := split_path(physical_root))[1]:
        if not logical[0] or not physical[0]:
            break
        logical_root, physical_root = logical[0], physical[0]

    def iter_references() -> Iterator[PathReference]:
        next_cwd = cwd
        for line in iter_throttled(reversed(history)):
            if line.cwd is None:
                continue
            line_cwd = add_slash(line.cwd)
            if line_cwd.startswith(logical_root):
                line_cwd = physical_root + line_cwd.removeprefix(logical_root)
            if add_slash(line.cwd) != add_slash(next_cwd):
                yield _create_reference(line_cwd, frozenset({"cd"}))
            next_cwd = line.cwd
            if line.files:
                expansion = aliases.get(line.line.partition(" ")[0], "")
                yield from _parse_references(f"{expansion} {line.line}", line.files, line_cwd)

    return PathUsage(list(islice(iter_references(), _MAX_REFERENCE_COUNT)))


@lru_cache(2 * _MAX_REFERENCE_COUNT)
def _parse_references(line: str, raw_words: tuple[str, ...], cwd: str) -> list[PathReference]:
    words = frozenset(map(os.path.basename, line.split()[:20]))
    references = []
    for raw_word in reversed(raw_words):
        if (word := parse_line(f": {raw_word}").open_word) is None:
            continue
        path = os.path.expanduser(word.value) if raw_word.startswith("~/") else word.value
        is_directory = os.path.basename(path) in ("", ".", "..")
        path = os.path.normpath(os.path.join(cwd, path))
        references.append(_create_reference(add_slash(path) if is_directory else path, words))
    return references


def _create_reference(path: str, words: frozenset[str]) -> PathReference:
    return PathReference(path, compute_keys(*split_path(path)), words)
