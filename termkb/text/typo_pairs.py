"""Reduces a corrected word to its single typos, which reveal little of the erased text."""

from termkb.text.prefix_search import get_common_prefix_length

_MAX_TYPO_COUNT = 3
_MAX_TEXT_LENGTH = 40
#: Of the erased characters, at least this many for each typo are retyped unchanged.
_MIN_MATCH_COUNT_PER_TYPO = 1.5


def extract_typos(erased: str, following: str) -> list[tuple[str, str]]:
    """Return the `(typed, intended)` pair of each edit from `erased` to a prefix of `following`.

    A pair has one character for a substitution, and two for any other edit. The result is empty if
    the texts are not nearly equal, so that `erased` was no typo and may be a secret.
    """
    if len(erased) > _MAX_TEXT_LENGTH:
        return []
    typos: list[tuple[str, str]] = []
    typed, intended = erased, following
    while typed:
        if not intended or len(typos) > _MAX_TYPO_COUNT:
            return []
        typed_length = intended_length = 1
        if typed[0] != intended[0]:
            typed_length, intended_length = _classify_edit(typed, intended)
            pair_length = 1 if typed_length == intended_length == 1 else 2
            typos.append((typed[:pair_length], intended[:pair_length]))
        typed, intended = typed[typed_length:], intended[intended_length:]
    max_typo_count = min(_MAX_TYPO_COUNT, len(erased) / (1 + _MIN_MATCH_COUNT_PER_TYPO))
    return typos if len(typos) <= max_typo_count else []


def _classify_edit(typed: str, intended: str) -> tuple[int, int]:
    """Return how many characters of each text belong to the edit with which they start."""
    if typed[:2] == intended[1::-1]:
        return 2, 2

    def count_following_matches(lengths: tuple[int, int]) -> int:
        return get_common_prefix_length(typed[lengths[0] :], intended[lengths[1] :])

    # A substitution, an extra character or an omitted one.
    return max([(1, 1), (1, 0), (0, 1)], key=count_following_matches)
