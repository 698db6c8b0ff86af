"""Finds the bundle's most probable completions and corrections of the word at the cursor."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from heapq import nlargest
from operator import mul
from typing import NamedTuple

import numpy as np

from termkb.arrays import FloatArray, get_top_indices
from termkb.bundle.ngram_model import ContextIds, NgramModel
from termkb.engine.prose.spelling_corrector import SpellingCorrector
from termkb.engine.prose.word_cursor import WordCursor
from termkb.suggestion import SLOT_COUNT
from termkb.text.tokenizer import is_word

#: Extra tokens to fetch for an empty prefix, because some of the top tokens are punctuation.
_PUNCTUATION_ALLOWANCE = 4
#: For a longer key, completions hardly compete for slots, so none counts as ignored.
_MAX_IGNORED_KEY_LENGTH = 3


class BundleCandidates(NamedTuple):
    """The bundle's candidates for one cursor."""

    #: By word id, P(typed text, including its letter case | word).
    completions: dict[int, float]
    corrections: dict[int, float]
    #: The probability mass of all words that start with the typed text.
    prefix_mass: float
    #: The part of `prefix_mass` that belongs to words not in `completions`.
    residual_mass: float
    #: The top completions of the typed text and of its prefixes, which were probably shown.
    shown_ids: frozenset[int] = frozenset()


class BundleCandidateSource:
    """Proposes words from the bundle's vocabulary, given the `rank` group of `weights`."""

    def __init__(
        self, ngrams: NgramModel, corrector: SpellingCorrector, weights: Mapping[str, float]
    ) -> None:
        self._ngrams = ngrams
        self._corrector = corrector
        self._case_mismatch_likelihood = np.float32(weights["other_case"])
        #: The probability that the user types on although the strip shows the intended word.
        self._ignore_likelihood = weights["ignored"]
        self._find_completions = lru_cache(16)(self._rank_completions)
        self._get_case_likelihoods = cache(self._compute_case_likelihoods)

    def clear_cache(self) -> None:
        self._find_completions.cache_clear()

    def find_candidates(
        self, cursor: WordCursor, context_ids: ContextIds, limit: int, *, allow_corrections: bool
    ) -> BundleCandidates:
        """Return about `limit` completions at `cursor`, and corrections if `allow_corrections`."""
        key, is_capitalized = cursor.key, cursor.is_capitalized
        candidates = self._find_completions(key, is_capitalized, context_ids, limit)
        if not allow_corrections:
            return candidates
        get_probability = self._ngrams.get_distribution(context_ids).item
        masses = [get_probability(id_) * value for id_, value in candidates.completions.items()]
        corrections = self.find_corrections(cursor, context_ids, masses, limit)
        return candidates._replace(corrections=corrections)

    def find_corrections(
        self,
        cursor: WordCursor,
        context_ids: ContextIds,
        literal_masses: Sequence[float],
        limit: int,
        *,
        is_complete: bool = False,
    ) -> dict[int, float]:
        """Return P(typed text, including its letter case | word) for the corrections at `cursor`.

        They compete for `limit` slots with the `literal_masses` of words that need no correction.
        """
        distribution = self._ngrams.get_distribution(context_ids)
        corrections = self._corrector.find_corrections(
            cursor.key, context_ids, literal_masses, limit, is_complete=is_complete
        )
        get_case_likelihood = self._get_case_likelihoods(cursor.is_capitalized).item
        for word_id in corrections:
            corrections[word_id] *= get_case_likelihood(word_id)
        keys = self._ngrams.vocabulary.keys
        by_mass = sorted(corrections, key=lambda id_: corrections[id_] * distribution.item(id_))
        id_by_key = {keys[word_id]: word_id for word_id in by_mass}  # `bill` or `Bill`, not both
        return {word_id: corrections[word_id] for word_id in id_by_key.values()}

    def _rank_completions(
        self, key: str, is_capitalized: bool | None, context_ids: ContextIds, limit: int
    ) -> BundleCandidates:
        """Return the most probable words that start with `key`, with no corrections."""
        keys, hidden_mask = self._ngrams.vocabulary.keys, self._ngrams.hidden_mask
        id_range = self._ngrams.vocabulary.find_prefix_range(key)
        if id_range.start == id_range.stop:
            return BundleCandidates({}, {}, 0.0, 0.0)
        masses = probabilities = self._ngrams.get_distribution(context_ids)[id_range]
        ignored_ids: frozenset[int] = frozenset()
        if key:
            masses = probabilities * self._get_case_likelihoods(is_capitalized)[id_range]
            if keys[id_range.start] == key and not is_capitalized:
                # No penalty for a complete `i` or `london`: the user expects a case correction.
                masses[0] = probabilities[0]
        if 0 < len(key) <= _MAX_IGNORED_KEY_LENGTH:
            prefix = key[:-1]
            prefix_case = is_capitalized if prefix else None
            ignored_ids = self._find_completions(prefix, prefix_case, context_ids, limit).shown_ids
            for word_id in ignored_ids:
                if id_range.start <= word_id < id_range.stop:
                    masses[word_id - id_range.start] *= self._ignore_likelihood
        residual_mass = prefix_mass = float(np.add.reduce(masses)) if key else 1.0

        fetch_count = limit + (1 if key else _PUNCTUATION_ALLOWANCE)
        completions, id_by_key = {}, {}
        for index in get_top_indices(masses, fetch_count).tolist():
            word_id = id_range.start + index
            word_key = keys[word_id]
            if is_word(word_key) and not hidden_mask.item(word_id) and word_key not in id_by_key:
                id_by_key[word_key] = word_id  # `bill` or `Bill`, but not both
                completions[word_id] = masses.item(index) / probabilities.item(index)
                residual_mass -= masses.item(index)
        id_by_key.pop(key, None)
        top_ids = list(id_by_key.values())[:SLOT_COUNT]
        if len(key) == 1:
            rival_masses = self._estimate_first_letter_rivals(key, context_ids, ignored_ids)
            top_masses = [masses.item(word_id - id_range.start) for word_id in top_ids]
            min_mass = min(nlargest(SLOT_COUNT, top_masses + rival_masses), default=0)
            del top_ids[sum(mass >= min_mass for mass in top_masses) :]
        elif key:  # a correction or a phrase often takes one of the slots
            del top_ids[SLOT_COUNT - 1 :]
        shown_ids = ignored_ids.union(top_ids)
        return BundleCandidates(completions, {}, prefix_mass, max(residual_mass, 0.0), shown_ids)

    def _estimate_first_letter_rivals(
        self, letter: str, context_ids: ContextIds, predicted_ids: Iterable[int]
    ) -> list[float]:
        """Return the masses of the predicted words as corrections of a first `letter`."""
        keys, distribution = (
            self._ngrams.vocabulary.keys,
            self._ngrams.get_distribution(context_ids),
        )
        word_ids = [word_id for word_id in predicted_ids if keys[word_id][0] != letter]
        bonuses = self._corrector.get_first_letter_bonuses(letter, [keys[id_] for id_ in word_ids])
        return list(map(mul, bonuses, map(distribution.item, word_ids), strict=True))

    def _compute_case_likelihoods(self, is_capitalized: bool | None) -> FloatArray:
        """Return, by word id, the likelihood that the typed case is `is_capitalized`."""
        cased_mask = self._ngrams.vocabulary.cased_mask
        if is_capitalized is None:
            return np.broadcast_to(np.float32(1), len(cased_mask))
        return np.where(cased_mask == is_capitalized, np.float32(1), self._case_mismatch_likelihood)
