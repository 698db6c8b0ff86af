"""A weighted set of names, searched by prefix."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from termkb.arrays import get_top_indices
from termkb.completion.providers.provider import Completion
from termkb.completion.providers.throttle import iter_throttled
from termkb.completion.providers.typos import generate_corrections
from termkb.text.prefix_search import find_prefix_range, get_prefix_upper_bound

#: The weight of a name that is valid, but is never proposed.
HIDDEN = 0.0
MAX_NAME_COUNT = 200_000

_MAX_NAME_LENGTH = 255
#: The total probability of the matches of each fallback.
_CASE_MISMATCH_PROBABILITY = 0.6
_TYPO_PROBABILITY = 0.2


class NameTable:
    """Immutable. A large one must be built in a background thread."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self._is_truncated = len(weights) > MAX_NAME_COUNT
        self._names = _sort_incrementally(islice(weights, MAX_NAME_COUNT))
        self._weights = np.zeros(len(self._names), np.float32)
        indices_by_key: dict[str, list[int]] = {}
        for index, name in enumerate(iter_throttled(self._names)):
            if _is_proposable(name):
                self._weights[index] = weights[name]
            if (key := name.lower()) != name:
                indices_by_key.setdefault(key, []).append(index)
        #: The lowercase form of each name that has an uppercase letter.
        self._lowercase_keys = _sort_incrementally(iter(indices_by_key))
        self._indices_by_key = indices_by_key

    def check_name(self, name: str) -> bool | None:
        """Return whether `name` is in the table; None if it may have been cut off."""
        if self._find_index(name) is not None:
            return True
        return None if self._is_truncated else False

    def find_completions(
        self, text: str, limit: int, weight_factors: Mapping[str, float], corrects_typos: bool
    ) -> list[Completion]:
        """Return the best names that start with `text`, or else with a variant of it.

        `weight_factors` multiplies the weights of a few names.
        """
        indices, total_probability = self._find_matches(text, corrects_typos)
        weights = self._weights[indices]
        for name, factor in weight_factors.items():
            weights[indices == self._find_index(name)] *= factor
        if limit <= 0 or not (total_weight := float(weights.sum(dtype=np.float64))):
            return []
        scale = total_probability / total_weight
        return [
            Completion(self._names[indices[rank]], scale * weights.item(rank))
            for rank in get_top_indices(weights, limit)
        ]

    def _find_index(self, name: str) -> int | None:
        index = bisect_left(self._names, name)
        return index if self._names[index : index + 1] == [name] else None

    def _find_matches(self, text: str, corrects_typos: bool) -> tuple[NDArray[np.intp], float]:
        if len(indices := self._find_prefix_indices(text)):
            return indices, 1.0
        key = text.lower()
        mixed_case_indices = [
            index
            for match in self._lowercase_keys[find_prefix_range(self._lowercase_keys, key)]
            for index in self._indices_by_key[match]
        ]
        indices = np.union1d(self._find_prefix_indices(key), np.array(mixed_case_indices, np.intp))
        if len(indices):
            return indices, _CASE_MISMATCH_PROBABILITY
        if corrects_typos:
            corrections = generate_corrections(text, self._iter_successors)
            ranges = (find_prefix_range(self._names, item) for item in corrections)
            matches = [
                np.arange(item.start, item.stop) for item in ranges if item.stop > item.start
            ]
            indices = np.unique(np.concatenate([indices, *matches]))
        return indices, _TYPO_PROBABILITY

    def _find_prefix_indices(self, prefix: str) -> NDArray[np.intp]:
        matches = find_prefix_range(self._names, prefix)
        return np.arange(matches.start, matches.stop, dtype=np.intp)

    def _iter_successors(self, prefix: str) -> Iterator[str]:
        """Yield each character that follows `prefix` in a name."""
        index = bisect_left(self._names, prefix + "\0")
        while index < len(self._names) and self._names[index].startswith(prefix):
            yield (successor := self._names[index][len(prefix)])
            index = bisect_left(self._names, get_prefix_upper_bound(prefix + successor), index + 1)


def get_length_weight(name: str) -> float:
    """Return a weight that ranks short names first."""
    return 1 / (1 + len(name)) ** 2


def get_rank_weight(rank: int) -> float:
    """Return the weight of the name at the zero-based `rank` of a list, by Zipf's law."""
    return 1 / (rank + 2)


def _is_proposable(name: str) -> bool:
    """Return False for a name that would be read as an option or cannot be displayed."""
    return 0 < len(name) <= _MAX_NAME_LENGTH and name[0] != "-" and name.isprintable()


def _sort_incrementally(names: Iterator[str]) -> list[str]:
    """Sort `names` bucket by bucket, since one call of `sorted` holds the GIL until it ends."""
    buckets: dict[str, list[str]] = {}
    for name in iter_throttled(names):
        buckets.setdefault(name[:4], []).append(name)
    sorted_names = []
    for prefix in iter_throttled(sorted(buckets)):
        sorted_names += sorted(buckets.pop(prefix))
    return sorted_names
