"""Prefix operations by binary search."""

from bisect import bisect_left
from collections.abc import Sequence


def get_prefix_upper_bound(prefix: str) -> str:
    """Return the exclusive upper bound, in sort order, of the strings that start with `prefix`."""
    return prefix + "\U0010ffff"


def find_prefix_range(sorted_strings: Sequence[str], prefix: str) -> slice:
    """Return the slice of `sorted_strings` whose elements start with `prefix`."""
    start = bisect_left(sorted_strings, prefix)
    if start == len(sorted_strings) or not sorted_strings[start].startswith(prefix):
        return slice(start, start)
    return slice(start, bisect_left(sorted_strings, get_prefix_upper_bound(prefix), start))


def get_common_prefix_length(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the length of the longest common prefix of two strings or two token lists."""
    if first[:1] != second[:1]:
        return 0
    max_length = min(len(first), len(second))
    if first[:max_length] == second[:max_length]:
        return max_length
    return bisect_left(range(1, max_length), True, key=lambda end: first[:end] != second[:end])
