"""Accumulators for the papers' metrics. Each records one word at a time, from any predictor."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from termkb.text.prefix_search import get_common_prefix_length

#: By metric name. A value is None if the text had nothing to measure.
type Metrics = dict[str, float | None]

#: The maximum rank in each of Wu and Araki's bands, with ranks 1 to 3 reported separately.
_RANK_BANDS = {"1": 1, "2": 2, "3": 3, "4_5": 5, "6_10": 10, "11_20": 20, "over_20": math.inf}
_OPERATION_COSTS = {"writing": 1.0, "selection": 0.1, "deletion": 0.5}


def find_rank(word: str, candidates: Sequence[str]) -> int | None:
    """Return the 1-based position of `word` in `candidates`, or None if it is absent."""
    return candidates.index(word) + 1 if word in candidates else None


def compute_savings_percentage(key_count: int, character_count: int) -> float:
    """Return the keystroke savings when `character_count` characters take `key_count` keys."""
    return 100 * (1 - key_count / character_count)


def _compute_ratio(numerator: float, denominator: float, scale: float = 1) -> float | None:
    return scale * numerator / denominator if denominator else None


class RankMetrics:
    """The rank of the expected word among the predictions, before any of its letters is typed."""

    def __init__(self) -> None:
        self._word_count = 0
        self._rank_counts: Counter[int] = Counter()
        self._expected_mass = self._top_mass = 0.0

    def record_word(
        self, rank: int | None, expected_probability: float = 0.0, top_probability: float = 0.0
    ) -> None:
        """Record the expected word's `rank`, which is None if it was not predicted."""
        self._word_count += 1
        if rank:
            self._rank_counts[rank] += 1
        self._expected_mass += expected_probability
        self._top_mass += top_probability

    def compute_top_percentage(self, max_rank: float) -> float | None:
        """Return the percentage of the predicted words whose rank is at most `max_rank`."""
        top_count = sum(count for rank, count in self._rank_counts.items() if rank <= max_rank)
        return _compute_ratio(top_count, self._rank_counts.total(), 100)

    def compute_metrics(self) -> Metrics:
        listed_count = self._rank_counts.total()
        band_counts: Counter[str] = Counter()
        for rank, count in self._rank_counts.items():
            band = next(name for name, max_rank in _RANK_BANDS.items() if rank <= max_rank)
            band_counts[band] += count
        metrics = {
            "accuracy": _compute_ratio(self._rank_counts[1], self._word_count, 100),
            "proximity": _compute_ratio(self._expected_mass, self._top_mass, 100),
            "average_rank": _compute_ratio(sum(self._rank_counts.elements()), listed_count),
            "listed": _compute_ratio(listed_count, self._word_count, 100),
        }
        for band in _RANK_BANDS:
            metrics[f"rank_{band}"] = _compute_ratio(band_counts[band], listed_count, 100)
        return metrics


class KeypadMetrics:
    """Ånestad and Geier's keystrokes per character (KSPC) and disambiguation accuracy (DA).

    A word costs one key for each letter, and one for each word that ranks above it.
    """

    def __init__(self) -> None:
        self._ranks: list[int] = []
        self._letter_count = self._unknown_count = 0

    def record_word(self, letter_count: int, rank: int | None) -> None:
        """Record a word's `rank` after all its digits are typed, or None if it is unknown."""
        if rank:
            self._ranks.append(rank)
            self._letter_count += letter_count
        else:
            self._unknown_count += 1

    def compute_metrics(self) -> Metrics:
        known_count = len(self._ranks)
        key_count = self._letter_count + sum(self._ranks) - known_count
        return {
            "kspc": _compute_ratio(key_count, self._letter_count),
            "da1": _compute_ratio(self._ranks.count(1), known_count),
            "da5": _compute_ratio(sum(rank <= 5 for rank in self._ranks), known_count),
            "unknown": _compute_ratio(self._unknown_count, self._unknown_count + known_count, 100),
        }


class InputCostMetrics:
    """Ryu and Kim's input cost per character.

    The operations are writing a character, selecting a candidate, and deleting its wrong suffix.
    """

    CANDIDATE_COUNT = 5

    def __init__(self) -> None:
        self._operation_counts: Counter[str] = Counter()
        self._character_count = 0

    def record_word(self, word: str, complete_prefix: Callable[[str], Sequence[str]]) -> None:
        """Enter `word` greedily. `complete_prefix` returns the candidate words for a prefix."""
        self._character_count += len(word)
        position = 0
        while position < len(word):
            # Each choice is its net gain, the position that it reaches, and its operations.
            choices = [(0.0, position + 1, ["writing"])]
            for candidate in complete_prefix(word[:position])[: self.CANDIDATE_COUNT]:
                match_length = get_common_prefix_length(word, candidate)
                gain = match_length - position
                if match_length == len(candidate) and gain > 0:
                    operations = ["selection"]
                elif gain >= 2:  # a wrong suffix is deleted only to gain two characters or more
                    operations = ["selection", "deletion"]
                else:
                    continue
                cost = sum(_OPERATION_COSTS[operation] for operation in operations)
                choices.append((gain - cost, match_length, operations))
            _, position, operations = max(choices)
            self._operation_counts.update(operations)

    def compute_metrics(self) -> Metrics:
        counts = self._operation_counts
        total_cost = sum(counts[operation] * cost for operation, cost in _OPERATION_COSTS.items())
        metrics = {"cost": _compute_ratio(total_cost, self._character_count)}
        for operation in _OPERATION_COSTS:
            metrics[operation] = _compute_ratio(counts[operation], self._character_count)
        return metrics
