"""A prefilter that finds the words for which a typed word may be a typo."""

import math
from collections.abc import Sequence

import numpy as np

from termkb.text.edit_distance import ErrorModel
from termkb.text.letter_matrix import COST_UNIT, LetterMatrix, build_cost_tables

#: Added to the cost of a match with a proper prefix, since typos are noticed at the end of a word.
INCOMPLETE_TOKEN_COST = 1.5
#: The limit of a typo's cost is linear in its length: any one edit, and more in a long word.
_MAX_COST_BASE, _MAX_COST_PER_LETTER = 6.0, 0.9
#: The estimate may exceed the exact cost by about this.
_ESTIMATE_TOLERANCE = 2.0
_MAX_CANDIDATE_COUNT = 30
_RANK_OFFSET = 10


def get_max_typo_cost(typed_word: str) -> float:
    """Return the edit cost above which `typed_word` is not taken for a typo of a word."""
    return _MAX_COST_BASE + _MAX_COST_PER_LETTER * len(typed_word)


class TypoIndex:
    """Searches `words`, which are in descending order of probability, ignoring ASCII case."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        self._matrix = LetterMatrix.from_words(words)

    def find_candidates(
        self, typed_word: str, *, is_complete: bool, error_model: ErrorModel
    ) -> list[str]:
        """Return the most probable words. Unless `is_complete`, `typed_word` may be a prefix."""
        if len(typed_word) < 2 or not self._words:
            return []
        incomplete_cost = math.inf if is_complete else INCOMPLETE_TOKEN_COST
        tables = build_cost_tables(error_model, typed_word.lower(), incomplete_cost)
        costs = self._matrix.estimate_costs(tables) * COST_UNIT
        indices = (costs <= get_max_typo_cost(typed_word) + _ESTIMATE_TOLERANCE).nonzero()[0]
        # By Zipf's law, a word's probability is inversely proportional to its rank.
        scores = costs[indices] + np.log(indices + _RANK_OFFSET)
        top_indices = indices[scores.argsort(kind="stable")[:_MAX_CANDIDATE_COUNT]]
        return [self._words[index] for index in top_indices.tolist()]
