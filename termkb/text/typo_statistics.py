"""Estimates a user's typo rates from the corrections that they have made or accepted."""

from collections import defaultdict
from collections.abc import Mapping

#: The probability that a letter is typed as a neighboring key, until the user's rate is known.
DEFAULT_TOUCH_RATE = 0.045
#: The same for all other typos together.
_DEFAULT_SPELLING_RATE = 0.015
#: Each rate stays within these multiples of its default.
_MIN_RATE_FACTOR, _MAX_RATE_FACTOR = 0.05, 5.0
#: The weight of the default rates, and of the absence of a confusion, as numbers of letters.
_PRIOR_LETTER_COUNT = 150
_CONFUSION_PRIOR_COUNT = 50
#: The weight of a key halves after this many keys, so the rates follow a change of keyboard.
_HALF_LIFE_KEY_COUNT = 3000
#: The other keys are spaces, punctuation, erasures and accepted suggestions.
_LETTERS_PER_KEY = 0.65
_MEAN_LETTER_FREQUENCY = 0.05
_MIN_CONFUSION_COUNT = 0.05


class TypoStatistics:
    """Decaying counts of letters and typos. `neighbors` has the neighbors of each key."""

    def __init__(self, neighbors: Mapping[str, Mapping[str, float]]) -> None:
        self._neighbors = neighbors
        self._letter_count = self._touch_count = self._spelling_count = 0.0
        #: By typed letter and intended letter. They are relative to `_confusion_scale`.
        self._confusion_counts: dict[str, dict[str, float]] = defaultdict(dict)
        self._confusion_scale = 1.0

    @property
    def touch_factor(self) -> float:
        """The user's rate of hitting a neighboring key, as a multiple of the default."""
        return self._estimate_factor(self._touch_count, DEFAULT_TOUCH_RATE)

    @property
    def spelling_factor(self) -> float:
        """The user's rate of other typos, as a multiple of the default."""
        return self._estimate_factor(self._spelling_count, _DEFAULT_SPELLING_RATE)

    def get_confusion_rates(self, typed_letter: str) -> dict[str, float]:
        """Return the observed rate of typing `typed_letter`, by intended letter."""
        total_count = self._letter_count * _MEAN_LETTER_FREQUENCY + _CONFUSION_PRIOR_COUNT
        counts = self._confusion_counts.get(typed_letter, {})
        return {
            intended: count * self._confusion_scale / total_count
            for intended, count in counts.items()
        }

    def record_keys(self, key_count: int) -> None:
        """Count the `key_count` keys of a line, with or without typos."""
        decay = 0.5 ** (min(key_count, _HALF_LIFE_KEY_COUNT) / _HALF_LIFE_KEY_COUNT)
        self._letter_count = decay * self._letter_count + _LETTERS_PER_KEY * key_count
        self._touch_count *= decay
        self._spelling_count *= decay
        self._confusion_scale *= decay
        if self._confusion_scale < _MIN_CONFUSION_COUNT:
            self._rescale_confusions()

    def record_typo(self, typed: str, intended: str) -> None:
        """Count the typos in `typed`, which the user has replaced with `intended`."""
        typed, intended = typed.lower(), intended.lower()
        pairs = [pair for pair in zip(typed, intended, strict=False) if pair[0] != pair[1]]
        is_neighbor = [letter in self._neighbors.get(target, ()) for letter, target in pairs]
        if len(pairs) > 1 and _is_shifted(typed, intended):
            self._spelling_count += 1
        elif is_neighbor.count(False) <= 1:  # otherwise the user chose another word
            self._touch_count += is_neighbor.count(True)
            self._spelling_count += is_neighbor.count(False)
            for letter, target in pairs:
                counts = self._confusion_counts[letter]
                counts[target] = counts.get(target, 0) + 1 / self._confusion_scale

    def _estimate_factor(self, typo_count: float, default_rate: float) -> float:
        total_count = self._letter_count + _PRIOR_LETTER_COUNT
        factor = (typo_count / default_rate + _PRIOR_LETTER_COUNT) / total_count
        return min(max(factor, _MIN_RATE_FACTOR), _MAX_RATE_FACTOR)

    def _rescale_confusions(self) -> None:
        """Apply the decay to the confusion counts, and drop those that have become negligible."""
        scale, self._confusion_scale = self._confusion_scale, 1.0
        for letter, counts in self._confusion_counts.items():
            self._confusion_counts[letter] = {
                intended: count * scale
                for intended, count in counts.items()
                if count * scale >= _MIN_CONFUSION_COUNT
            }


def _is_shifted(typed: str, intended: str) -> bool:
    """Return whether `typed` starts with a swap, an extra letter or an omission."""
    if typed[:2] == intended[1::-1]:
        return True
    return intended.startswith(typed[1:]) or typed.startswith(intended[1:])
