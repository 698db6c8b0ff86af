"""The error model: a prefix edit distance whose costs are those of touch and spelling errors."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from termkb.arrays import Float32Array
from termkb.text.keyboard_layouts import LayoutName, compute_neighbor_weights
from termkb.text.typo_statistics import DEFAULT_TOUCH_RATE, TypoStatistics

_VOWELS = "aeiouy"
_SIMILAR_CONSONANT_GROUPS = ("csz", "ckq", "mn", "dt", "gj", "fv", "bp", "cst")
#: Cost tables are indexed by code point. This last entry is shared by all non-Latin characters.
_OTHER_CODE_POINT = 0x24F
#: The rates of a touch that does not register, and of one that also hits a neighboring key, as
#: fractions of the rate of hitting a neighboring key instead.
_MISSED_TOUCH_FRACTION = _DOUBLE_TOUCH_FRACTION = 0.15
_MAX_EDIT_PROBABILITY = 0.5
#: A `long_gap` occurs only in a typed word of at least this length.
_MIN_GAP_WORD_LENGTH = 7


class EditCosts(NamedTuple):
    """The negative log probability of each spelling error. Fitted by scripts/fit_edit_costs.py."""

    # The user typed another character in place of the intended one.
    missing_accent: float = 1.5
    vowel_substitution: float = 4.6
    similar_consonant: float = 5.7
    substitution: float = 8.5
    # The user omitted a character.
    apostrophe_deletion: float = 1.5
    repeat_deletion: float = 2.3
    vowel_deletion: float = 2.9
    deletion: float = 4.1
    # The user typed an extra character.
    repeat_insertion: float = 3.1
    vowel_insertion: float = 6.7
    insertion: float = 7.0

    transposition: float = 4.9
    #: Added to an error at the first letter, since users know how a word starts.
    first_letter: float = 1.7
    #: Added to two consecutive omissions, or extra letters: users skip or repeat whole syllables.
    long_gap: float = -2.2


_DEFAULT_COSTS = EditCosts()


def to_code_point_matrix(words: Sequence[str], row_count: int) -> NDArray[np.uint32]:
    """Return a matrix with a column of code points per word, zero-padded to `row_count` rows."""
    return np.array(words, f"U{row_count}").view(np.uint32).reshape(-1, row_count).T


class ErrorModel:
    """Computes the cost, -log P(typed | intended), of typing one lowercase string for another.

    An edit's probability is the sum of its probabilities as a spelling error and as a touch error
    on `layout`. Both adapt to the typos that are recorded.
    """

    def __init__(
        self,
        costs: EditCosts = _DEFAULT_COSTS,
        layout: LayoutName = "qwerty",
        touch_rate: float = DEFAULT_TOUCH_RATE,
    ) -> None:
        self._costs = costs
        self._default_touch_rate = touch_rate
        self.neighbors = compute_neighbor_weights(layout)
        #: Each is indexed by the intended code point, and must not be modified.
        self.get_substitution_costs = lru_cache(256)(self._compute_substitution_costs)
        self._get_deletion_costs = cache(self._compute_deletion_costs)
        self.get_insertion_cost = lru_cache(1024)(self._compute_insertion_cost)
        #: Returns `derive(substitution costs of letter, letter)`, cached until the costs change.
        self.get_derived_table = lru_cache(256)(self._derive_table)
        self.clear_statistics()

    @classmethod
    def create_levenshtein(cls) -> ErrorModel:
        """Return a model in which every edit costs 1, and a transposition counts as two edits."""
        unit_costs = EditCosts._make(1.0 for _ in EditCosts._fields)
        return cls(unit_costs._replace(transposition=2.0, first_letter=0, long_gap=0), touch_rate=0)

    def clear_statistics(self) -> None:
        """Return to the default rates."""
        self.statistics = TypoStatistics(self.neighbors)
        self._invalidate_costs()

    def record_keys(self, key_count: int) -> None:
        """Record that the user has entered a line with `key_count` keys."""
        if key_count:
            self.statistics.record_keys(key_count)
            self._invalidate_costs()

    def record_typo(self, typed: str, intended: str) -> None:
        """Record that the user has replaced the few characters `typed` with `intended`."""
        self.statistics.record_typo(typed, intended)
        self._invalidate_costs()

    def compute_costs(
        self,
        typed: str,
        words: Sequence[str],
        incomplete_cost: float = math.inf,
        touch_weight: float = 1,
    ) -> Float32Array:
        """Return the minimum cost of typing `typed` for each of `words`.

        It may also be typed for a proper prefix of a word, at the additional `incomplete_cost`.
        `touch_weight` multiplies the probability of typing a neighboring key instead of a letter.
        """
        lengths = np.fromiter(map(len, words), np.intp, len(words))
        # No plausible alignment uses a longer prefix, and this bound keeps unit costs exact.
        prefix_length = max(min(max(map(len, words), default=0), 2 * len(typed) + 1), 1)
        code_points = np.ascontiguousarray(to_code_point_matrix(words, prefix_length))
        distances = self._compute_distances(typed, code_points, touch_weight)
        suffix_lengths = lengths - np.arange(prefix_length + 1)[:, None]
        end_costs = np.array([0, incomplete_cost, np.inf], np.float32)
        distances += end_costs.take(np.sign(suffix_lengths))
        return np.asarray(np.minimum.reduce(distances))

    def get_deletion_cost(self, letter: str) -> float:
        """Return the cost of omitting `letter` inside a word."""
        return self._get_deletion_costs()[0].item(min(ord(letter), _OTHER_CODE_POINT))

    def _compute_distances(
        self, typed: str, code_points: NDArray[np.uint32], touch_weight: float
    ) -> Float32Array:
        """Return, at [n, w], the cost of typing `typed` for the first n of `code_points[:, w]`."""
        table_indices = np.minimum(code_points, _OTHER_CODE_POINT, dtype=np.intp)
        inner_costs, first_costs, repeat_cost = self._get_deletion_costs()
        deletions = inner_costs.take(table_indices)
        deletions[0] = first_costs.take(table_indices[0])
        deletions[1:][code_points[1:] == code_points[:-1]] = repeat_cost
        insertions = [
            self.get_insertion_cost(letter, typed[index - 1 : index], typed[index + 1 : index + 2])
            for index, letter in enumerate(typed)
        ]
        # Savings are relative to deleting the whole prefix and inserting all typed letters. So a
        # deletion or an insertion changes nothing, and any run of them is a running minimum.
        savings = previous_savings = np.zeros((len(deletions) + 1, deletions.shape[1]), np.float32)
        if typed:
            tables = [
                self.get_substitution_costs(letter, not index, touch_weight)
                for index, letter in enumerate(typed)
            ]
            substitutions = np.array(tables).take(table_indices, axis=1)
            matches = code_points == to_code_point_matrix([typed], len(typed))[:, :, None]
            substitutions[matches] = 0
            substitutions -= deletions
            substitutions -= np.array(insertions, np.float32)[:, None, None]
            swaps = matches[1:, :-1] & matches[:-1, 1:]
            has_swap = [False, *np.logical_or.reduce(swaps, axis=(1, 2)).tolist()]
        swap_cost, gap_cost = self._to_cost(self._costs.transposition), self._costs.long_gap
        for index in range(len(typed)):
            updated = savings.copy()
            np.minimum(savings[1:], savings[:-1] + substitutions[index], out=updated[1:])
            if has_swap[index]:
                swapped = previous_savings[:-2] - deletions[1:] - deletions[:-1]
                swapped += swap_cost - insertions[index] - insertions[index - 1]
                np.minimum(updated[2:], swapped, out=updated[2:], where=swaps[index - 1])
            if index > 1 and len(typed) >= _MIN_GAP_WORD_LENGTH:
                np.minimum(updated, previous_savings + gap_cost, out=updated)
                np.minimum(updated[2:], updated[:-2] + gap_cost, out=updated[2:])
            previous_savings, savings = savings, np.minimum.accumulate(updated)
        savings[1:] += np.add.accumulate(deletions)
        return savings + sum(insertions)

    def _derive_table(self, derive: Callable[[Float32Array, str], bytes], letter: str) -> bytes:
        return derive(self.get_substitution_costs(letter), letter)

    def _invalidate_costs(self) -> None:
        self.get_derived_table.cache_clear()
        self.get_substitution_costs.cache_clear()
        self._get_deletion_costs.cache_clear()
        self.get_insertion_cost.cache_clear()

    def _to_cost(self, spelling_cost: float, touch_weight: float = 0, extra: float = 0) -> float:
        """Return the cost of an edit with the probability `extra` plus those of both causes."""
        statistics = self.statistics
        spelling_probability = statistics.spelling_factor * math.exp(-spelling_cost)
        touch_probability = statistics.touch_factor * self._default_touch_rate * touch_weight
        probability = spelling_probability + touch_probability + extra
        return -math.log(min(probability, _MAX_EDIT_PROBABILITY))

    def _compute_insertion_cost(self, letter: str, previous: str, following: str) -> float:
        """Return the cost of an extra `letter` between the typed `previous` and `following`."""
        costs = self._costs
        cost = costs.vowel_insertion if letter in _VOWELS else costs.insertion
        if letter == previous:
            cost = costs.repeat_insertion
        weights = self.neighbors.get(letter, {})
        touch_weight = max(weights.get(previous, 0), weights.get(following, 0))
        cost += costs.first_letter * (not previous)
        return self._to_cost(cost, _DOUBLE_TOUCH_FRACTION * touch_weight)

    def _compute_deletion_costs(self) -> tuple[Float32Array, Float32Array, float]:
        """Return the tables for an inner and a first letter, and the cost for a repeated letter."""
        costs = self._costs

        def build_table(added_cost: float) -> Float32Array:
            def to_cost(spelling_cost: float) -> float:
                return self._to_cost(spelling_cost + added_cost, _MISSED_TOUCH_FRACTION)

            table = np.full(_OTHER_CODE_POINT + 1, to_cost(costs.deletion), np.float32)
            table[list(map(ord, _VOWELS))] = to_cost(costs.vowel_deletion)
            table[ord("'")] = costs.apostrophe_deletion  # a habit, and no sign of inaccuracy
            return table

        repeat_cost = self._to_cost(costs.repeat_deletion, _MISSED_TOUCH_FRACTION)
        return build_table(0), build_table(costs.first_letter), repeat_cost

    def _compute_substitution_costs(
        self, typed_letter: str, is_first: bool = False, touch_weight: float = 1
    ) -> Float32Array:
        """Return the cost of typing `typed_letter` for each letter. It may be typed first."""
        costs = self._costs
        added_cost = costs.first_letter * is_first
        spelling_costs = dict.fromkeys(
            _VOWELS * (typed_letter in _VOWELS), costs.vowel_substitution
        )
        for consonants in _SIMILAR_CONSONANT_GROUPS:
            if typed_letter in consonants:
                spelling_costs |= dict.fromkeys(consonants, costs.similar_consonant)
        touch_weights = self.neighbors.get(typed_letter, {})
        confusion_rates = self.statistics.get_confusion_rates(typed_letter)
        default_cost = self._to_cost(costs.substitution + added_cost)
        table = np.full(_OTHER_CODE_POINT + 1, default_cost, np.float32)
        for letter in {*spelling_costs, *touch_weights, *confusion_rates}:
            if len(letter) == 1 and ord(letter) < _OTHER_CODE_POINT:
                table[ord(letter)] = self._to_cost(
                    spelling_costs.get(letter, costs.substitution) + added_cost,
                    touch_weight * touch_weights.get(letter, 0),
                    confusion_rates.get(letter, 0),
                )
        table[_find_accented_code_points(typed_letter)] = costs.missing_accent
        return table


def get_base_letter(letter: str) -> str:
    """Return `letter` without its accents."""
    return unicodedata.normalize("NFD", letter)[0]


def _find_accented_code_points(letter: str) -> list[int]:
    return _group_accented_code_points().get(letter, [])


@cache
def _group_accented_code_points() -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for code_point in range(0xC0, _OTHER_CODE_POINT):
        groups.setdefault(get_base_letter(chr(code_point)), []).append(code_point)
    return groups
