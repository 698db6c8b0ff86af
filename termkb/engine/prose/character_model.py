"""Ryu and Kim's character n-grams, for out-of-vocabulary words."""

import heapq
from functools import lru_cache

from termkb.bundle.ngram_model import NgramModel
from termkb.engine.prose.blocklist import Blocklist
from termkb.text.tokenizer import END_TOKEN

_MAX_SEARCH_STEPS_PER_WORD = 12
_MIN_BRANCH_COUNT = 3
_MIN_CHARACTER_PROBABILITY = 1e-4


class CharacterModel:
    """Scores and generates words one character at a time."""

    def __init__(self, ngrams: NgramModel, blocklist: Blocklist) -> None:
        self._ngrams = ngrams
        self._blocklist = blocklist
        self.get_prefix_probability = lru_cache(512)(self._compute_prefix_probability)

    def generate_words(self, prefix: str, min_probability: float, limit: int) -> dict[str, float]:
        """Return up to `limit` unblocked words with their P(word | `prefix`), by best-first search.

        Paths below `min_probability` are pruned.
        """
        words: dict[str, float] = {}
        branch_count = max(_MIN_BRANCH_COUNT, limit)
        frontier = [(-1.0, prefix)]  # probabilities are negated for the min-heap
        for _ in range(_MAX_SEARCH_STEPS_PER_WORD * limit):
            if not frontier or len(words) == limit:
                break
            negated_probability, text = heapq.heappop(frontier)
            if text.endswith(END_TOKEN):
                words[text[:-1]] = -negated_probability
                continue
            for character, step_probability in self._ngrams.predict_tokens(text, "", branch_count):
                probability = -negated_probability * step_probability
                if probability >= min_probability:
                    heapq.heappush(frontier, (-probability, text + character))
        is_blocked = self._blocklist.is_blocked
        return {word: probability for word, probability in words.items() if not is_blocked(word)}

    def _compute_prefix_probability(self, prefix: str) -> float:
        """Return the probability that an out-of-vocabulary word starts with `prefix`."""
        if not prefix:
            return 1.0
        context, character = prefix[:-1], prefix[-1]
        probability = self._ngrams.get_probabilities(context, character)[0]
        return self.get_prefix_probability(context) * max(probability, _MIN_CHARACTER_PROBABILITY)
