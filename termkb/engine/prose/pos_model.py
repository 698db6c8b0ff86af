"""Lu's part-of-speech hidden Markov model, which scores words by their grammatical context."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from termkb.arrays import FloatArray
from termkb.bundle.binary_format import UNKNOWN_ID
from termkb.bundle.reader import Bundle, PosTags

#: Earlier words rarely change the most probable last tag.
_MAX_CONTEXT_LENGTH = 4


class PosModel:
    """Predicts the next tag with the Viterbi algorithm, reading emissions on demand."""

    def __init__(self, bundle: Bundle, tags: PosTags) -> None:
        self._bundle = bundle
        self._tags = tags
        self._get_emissions = lru_cache(1024)(self._load_emissions)
        self._get_next_tags = lru_cache(32)(self._predict_next_tags)

    def compute_tag_ratios(
        self, sentence_ids: Sequence[int], word_ids: Sequence[int]
    ) -> list[float]:
        """Return P(word | `sentence_ids`) / P(word) for each of `word_ids`; 1 if it has no tag."""
        get_tag_probability = self._get_next_tags(tuple(sentence_ids[-_MAX_CONTEXT_LENGTH:])).item
        return [
            sum([get_tag_probability(tag) * emission for tag, emission in emissions]) or 1.0
            for emissions in map(self._get_emissions, word_ids)
        ]

    def _load_emissions(self, word_id: int) -> list[tuple[int, float]]:
        """Return each tag of `word_id` with P(word | tag), up to a factor common to all tags."""
        get_prior = self._tags.priors.item
        posteriors = self._bundle.load_emissions(word_id, self._tags)
        return [(tag, posterior / get_prior(tag)) for tag, posterior in posteriors]

    def _predict_next_tags(self, sentence_ids: tuple[int, ...]) -> FloatArray:
        """Return, by tag, the normalized probability of the best path to it via `sentence_ids`."""
        transitions = self._tags.transitions
        if not sentence_ids:
            return np.asarray(transitions[0])
        previous_scores = self._get_next_tags(sentence_ids[:-1])
        emissions = (
            self._get_emissions(sentence_ids[-1]) or self._get_emissions(UNKNOWN_ID) or [(0, 1.0)]
        )
        best_scores: FloatArray = np.maximum.reduce(
            [transitions[tag] * (previous_scores[tag] * emission) for tag, emission in emissions]
        )
        return np.asarray(best_scores / best_scores.sum())
