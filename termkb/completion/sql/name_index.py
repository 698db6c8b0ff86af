"""A set of names that is searched by prefix, in any letter case."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from termkb.text.prefix_search import get_prefix_upper_bound

#: With more matches, none is probable enough to be shown.
_MAX_MATCH_COUNT = 100
_MAX_SIMILAR_COUNT = 300


class NameIndex:
    """Immutable. The cost of a search is independent of the number of names."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(sorted(names), key=str.lower)

    def find_spellings(self, name: str) -> list[str]:
        """Return the names that equal `name` in any letter case."""
        key = name.lower()
        start = bisect_left(self._names, key, key=str.lower)
        return self._names[start : bisect_right(self._names, key, start, key=str.lower)]

    def find_by_prefix(self, prefix: str) -> list[str]:
        key = prefix.lower()
        start = bisect_left(self._names, key, key=str.lower)
        end = bisect_left(self._names, get_prefix_upper_bound(key), start, key=str.lower)
        return self._names[start : min(end, start + _MAX_MATCH_COUNT)]

    def find_similar(self, typed: str) -> list[str]:
        """Return the names that `typed` may be a typo of: all, or else those that sort near it."""
        index = bisect_left(self._names, typed.lower(), key=str.lower)
        start = max(min(index - _MAX_SIMILAR_COUNT // 2, len(self._names) - _MAX_SIMILAR_COUNT), 0)
        return self._names[start : start + _MAX_SIMILAR_COUNT]
