"""Corrects the space bar's typos: a space that is omitted or is a letter, and the reverse."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

from termkb.bundle.ngram_model import ContextIds, NgramModel
from termkb.engine.prose.spelling_corrector import MAX_KEY_LENGTH
from termkb.text.edit_distance import ErrorModel
from termkb.text.prefix_search import get_prefix_upper_bound

#: Words are not split if the typed text has more probability as one word.
_MAX_SPLIT_RIVAL_MASS = 1e-4
#: The minimum of P(second word | first word) / P(second word). Rarer pairs are mostly compounds.
_MIN_PAIR_LIFT = 0.3
#: A pair is not looked up unless this multiple of its words' unigram product could compete.
_MAX_PAIR_LIFT = 3000
#: The only words of one letter that start or end a pair.
_SINGLE_LETTER_WORDS = "ai"
#: A space is omitted less often than a letter.
_OMITTED_SPACE_COST = 2.0


class SpaceCorrector:
    """Splits one typed word into two, and joins two into one. Keys are in lowercase."""

    def __init__(self, ngrams: NgramModel, error_model: ErrorModel, incomplete_cost: float) -> None:
        self._ngrams = ngrams
        self._error_model = error_model
        self._incomplete_cost = incomplete_cost
        self._space_neighbors = tuple(error_model.neighbors[" "])
        self._find_joiners = lru_cache(256)(self._list_joiners)

    def find_splits(
        self, key: str, context_ids: ContextIds, rival_mass: float
    ) -> dict[tuple[int, int], float]:
        """Return P(`key`, pair) by pair of word ids. `rival_mass` is that of `key` as one word."""
        if rival_mass > _MAX_SPLIT_RIVAL_MASS or len(key) > MAX_KEY_LENGTH:
            return {}
        ngrams, masses = self._ngrams, {}
        get_probability, get_unigram = (
            ngrams.get_distribution(context_ids).item,
            ngrams.unigrams.item,
        )
        for first_id, second_id, cost in self._iter_splits(key):
            first_mass = math.exp(-cost) * get_probability(first_id)
            if first_mass * _MAX_PAIR_LIFT * get_unigram(second_id) < rival_mass:
                continue
            second_context = ngrams.truncate_context((*context_ids, first_id))
            second_probability = ngrams.get_probability(second_context, second_id)
            if second_probability > _MIN_PAIR_LIFT * get_unigram(second_id):
                masses[first_id, second_id] = first_mass * second_probability
        return masses

    def find_joins(self, previous_key: str, key: str) -> list[tuple[slice, float, float]]:
        """Return the words that may be typed as `previous_key`, a space and the prefix `key`.

        Each item has a range of word ids, P(typed text | word) for its first word, and the same
        for the others.
        """
        keys, joins = self._ngrams.vocabulary.keys, []
        for joiner, id_range in self._find_joiners(previous_key):
            joined_key = previous_key + joiner + key
            start = bisect_left(keys, joined_key, id_range.start, id_range.stop)
            if start == id_range.stop or not keys[start].startswith(joined_key):
                continue
            stop = bisect_left(keys, get_prefix_upper_bound(joined_key), start, id_range.stop)
            if joiner:
                cost = self._error_model.get_substitution_costs(" ").item(ord(joiner))
            else:
                cost = self._error_model.get_insertion_cost(" ", previous_key[-1], key[0])
            prefix_likelihood = math.exp(-cost - self._incomplete_cost)
            first_likelihood = math.exp(-cost) if keys[start] == joined_key else prefix_likelihood
            joins.append((slice(start, stop), first_likelihood, prefix_likelihood))
        return joins

    def _list_joiners(self, previous_key: str) -> list[tuple[str, slice]]:
        """Return each text that a space may stand for after `previous_key`, and a range of ids."""
        vocabulary = self._ngrams.vocabulary
        keys, id_range = vocabulary.keys, vocabulary.find_prefix_range(previous_key)
        joiners = [("", id_range)]
        for letter in self._space_neighbors:
            start = bisect_left(keys, previous_key + letter, id_range.start, id_range.stop)
            if start < id_range.stop and keys[start].startswith(previous_key + letter):
                joiners.append((letter, slice(start, id_range.stop)))
        return joiners

    def _iter_splits(self, key: str) -> Iterator[tuple[int, int, float]]:
        """Yield the ids of two words that `key` consists of, and the cost of the space's typo."""
        error_model = self._error_model
        for index in range(1, len(key)):
            if not (first_id := self._find_visible_id(key[:index])):
                continue
            if second_id := self._find_visible_id(key[index:]):
                yield first_id, second_id, error_model.get_deletion_cost(" ") + _OMITTED_SPACE_COST
            if key[index] in self._space_neighbors and (
                second_id := self._find_visible_id(key[index + 1 :])
            ):
                costs = error_model.get_substitution_costs(key[index])
                yield first_id, second_id, costs.item(ord(" "))

    def _find_visible_id(self, key: str) -> int:
        """Return the id of the word `key`, or 0 if it cannot be part of a pair."""
        if len(key) < 2 and key not in _SINGLE_LETTER_WORDS:
            return 0
        word_id = self._ngrams.vocabulary.find_key_id(key)
        return 0 if self._ngrams.hidden_mask.item(word_id) else word_id
