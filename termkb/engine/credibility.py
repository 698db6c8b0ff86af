"""Wu and Araki's credibility: how often each suggested word was accepted or ignored."""

from collections import Counter
from collections.abc import Iterable, Sequence

#: Bounds the penalty for being ignored, because users overlook correct suggestions.
_MAX_IGNORED_COUNT = 50


class Credibility:
    """Per-word counts of suggestion outcomes, exposed as factors for `Ranker`."""

    def __init__(self) -> None:
        self.accepted_counts: Counter[str] = Counter()
        self.ignored_counts: Counter[str] = Counter()

    def record_outcomes(self, accepted_words: Iterable[str], ignored_words: Iterable[str]) -> None:
        """Count the correct and the incorrect suggestions of one line."""
        self.accepted_counts.update(accepted_words)
        self.ignored_counts.update(ignored_words)

    def get_acceptance_factors(self, words: Sequence[str]) -> list[float]:
        """Return 1 plus the accepted count of each of `words`."""
        return [1 + self.accepted_counts.get(word, 0) for word in words]

    def get_ignore_factors(self, words: Sequence[str]) -> list[float]:
        """Return 1 plus the capped ignored count of each of `words`. Its weight is negative."""
        return [1 + min(self.ignored_counts.get(word, 0), _MAX_IGNORED_COUNT) for word in words]
