"""Decode pinyin keys to Chinese characters, by beam search over the syllable segmentations."""

import heapq
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from termkb.arrays import FloatArray, IntArray, get_top_indices
from termkb.bundle.pinyin_readings import PinyinReading
from termkb.engine.ime.chinese_characters import (
    CONTEXT_LENGTH,
    UNSEEN_PROBABILITY,
    ChineseLanguageModel,
)
from termkb.engine.ime.key_index import KeyIndex
from termkb.text.key_maps import KeyMap

_SYLLABLE_SEPARATOR = "'"  # as in xi'an
_MAX_SYLLABLE_LENGTH = 6
_BEAM_WIDTH = 3
_BEAM_PRUNING_RATIO = 100  # a hypothesis this many times less probable than the best is dropped
_USER_SUCCESSOR_COUNT = 2  # characters from the history that are scored beside the top ones
#: The probability that the last syllable is typed only in part.
_UNFINISHED_PROBABILITY = 0.15
#: The probability that an earlier syllable is typed as its initial only.
_ABBREVIATED_PROBABILITY = 0.01
_TWO_LETTER_INITIALS = ("zh", "ch", "sh")

#: A character sequence, and the joint probability of it and the keys.
type Hypothesis = tuple[str, float]


class _SyllableMatches(NamedTuple):
    """The readings that match one syllable's keys, as parallel arrays."""

    chars: list[str]
    code_points: IntArray
    vocabulary_ids: IntArray
    #: P(keys | character).
    likelihoods: FloatArray
    #: For each character, the index of its most probable reading.
    index_by_char: dict[str, int]


class PinyinDecoder:
    """A decoder for one key layout. `key_map` converts a syllable to its keys."""

    def __init__(
        self, readings: Sequence[PinyinReading], key_map: KeyMap, model: ChineseLanguageModel
    ) -> None:
        chars = [reading.character for reading in readings]
        self._model = model
        self._chars = np.array(chars, object)
        self._code_points = np.array(list(map(ord, chars)))
        self._vocabulary_ids = np.array(list(map(model.vocabulary.find_key_id, chars)))
        self._reading_probabilities = np.array(
            [reading.probability for reading in readings], np.float32
        )
        self._key_index = KeyIndex([reading.syllable for reading in readings], key_map)
        self._initial_keys = set(map(key_map, _TWO_LETTER_INITIALS))
        self._get_hypotheses = lru_cache(256)(self._search_hypotheses)
        self._get_matches = lru_cache(4096)(self._find_matches)
        self.invalidate_cache()

    def invalidate_cache(self) -> None:
        """Recompute what depends on the user's history. Call this after the model has learned."""
        self._get_hypotheses.cache_clear()
        user_terms = self._model.get_user_unigram_terms()
        code_points = list(map(ord, user_terms))
        max_code_point = max([int(self._code_points.max()), *code_points])
        self._user_terms_by_code_point = np.zeros(max_code_point + 1, np.float32)
        self._user_terms_by_code_point[code_points] = list(user_terms.values())

    def decode_keys(self, context: str, keys: str, limit: int) -> list[Hypothesis]:
        """Return the `limit` best hypotheses for `keys`, whose last syllable may be unfinished."""
        return self._get_hypotheses(context[-CONTEXT_LENGTH:], keys, _UNFINISHED_PROBABILITY, limit)

    def _search_hypotheses(
        self, context: str, keys: str, partial_probability: float, limit: int
    ) -> list[Hypothesis]:
        """Try each suffix of `keys` as the last syllable, and decode the rest recursively."""
        keys = keys.rstrip(_SYLLABLE_SEPARATOR)
        if not keys:
            return [("", 1.0)]
        is_at_cursor = partial_probability == _UNFINISHED_PROBABILITY
        probabilities: dict[str, float] = {}
        for length in range(1, min(len(keys), _MAX_SYLLABLE_LENGTH) + 1):
            syllable = keys[-length:]
            may_be_partial = is_at_cursor or length == 1 or syllable in self._initial_keys
            matches = self._get_matches(syllable, partial_probability if may_be_partial else 0.0)
            if not matches.chars:
                continue
            beam = self._get_hypotheses(
                context, keys[:-length], _ABBREVIATED_PROBABILITY, _BEAM_WIDTH
            )
            for prefix, prefix_probability in beam:
                if prefix_probability <= beam[0][1] / _BEAM_PRUNING_RATIO:
                    continue
                for char, probability in self._score_matches(context + prefix, matches, limit):
                    text = prefix + char
                    joint_probability = prefix_probability * probability
                    probabilities[text] = probabilities.get(text, 0) + joint_probability
        return heapq.nlargest(limit, probabilities.items(), key=itemgetter(1))

    def _find_matches(self, keys: str, partial_probability: float) -> _SyllableMatches:
        """Return the readings of `keys`, with prefix matches scaled by `partial_probability`."""
        exact, partial = self._key_index.find_matches(keys)
        indices = np.concatenate([exact, partial]) if partial_probability else exact
        likelihoods = self._reading_probabilities[indices]
        likelihoods[len(exact) :] *= partial_probability
        chars = self._chars[indices].tolist()
        # In ascending order, so that a character's most probable reading overwrites its others.
        index_by_char = {chars[index]: index for index in likelihoods.argsort().tolist()}
        code_points, vocabulary_ids = self._code_points[indices], self._vocabulary_ids[indices]
        return _SyllableMatches(chars, code_points, vocabulary_ids, likelihoods, index_by_char)

    def _score_matches(
        self, context: str, matches: _SyllableMatches, limit: int
    ) -> list[Hypothesis]:
        """Shortlist `matches` by a vectorized estimate, and score those with the full model."""
        model, ids = self._model, matches.vocabulary_ids
        distribution = model.get_bundle_distribution(context[-CONTEXT_LENGTH:])
        priors = np.where(ids, distribution.take(ids), UNSEEN_PROBABILITY)
        priors = priors + self._user_terms_by_code_point.take(matches.code_points)
        shortlist = set(get_top_indices(priors * matches.likelihoods, limit).tolist())
        if successors := model.inducer.successors.get(context[-1:]):
            bigram_counts = sorted(
                (model.inducer.substring_counts[context[-1] + char], char)
                for char in matches.index_by_char.keys() & successors
            )
            most_frequent = bigram_counts[-_USER_SUCCESSOR_COUNT:]
            shortlist.update(matches.index_by_char[char] for _, char in most_frequent)
        chars, likelihoods = matches.chars, matches.likelihoods
        return [
            (chars[index], likelihoods.item(index) * model.get_probability(context, chars[index]))
            for index in sorted(shortlist)
        ]
