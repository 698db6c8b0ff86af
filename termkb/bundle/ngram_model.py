"""An interpolated back-off n-gram model, whose rows are loaded from a bundle on demand."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from termkb.arrays import BoolArray, FloatArray, IntArray, get_top_indices
from termkb.bundle.binary_format import CODE_BITS, END_ID, UNKNOWN_CODE, UNKNOWN_ID
from termkb.bundle.packed_words import PackedVocabulary

#: Word ids, oldest first. At the start of a line or sentence the first is END_ID.
type ContextIds = tuple[int, ...]

_TOP_SUCCESSOR_COUNT = 3
_TOP_WEIGHT_COUNT = 5


@dataclass(frozen=True, eq=False)
class Successors:
    """The words that follow one context. The weights and the back-off weight sum to 1."""

    ids: IntArray
    weights: FloatArray
    backoff: float
    #: The quantized weights, in which a lower byte is a larger weight.
    weight_bytes: IntArray

    @cached_property
    def top_weights(self) -> dict[int, float]:
        """The few largest weights, by word id."""
        indices = self.weight_bytes.argsort(kind="stable")[:_TOP_WEIGHT_COUNT].tolist()
        return {self.ids.item(index): self.weights.item(index) for index in indices}


class NgramModel:
    """P(word | context) = weight(word | context) + backoff(context) * P(word | shorter context).

    `load_successors` returns the row of a packed context, or None if the bundle has none.
    """

    def __init__(
        self,
        vocabulary: PackedVocabulary,
        order: int,
        unigrams: FloatArray,
        coded_ids: IntArray,
        hidden_mask: BoolArray,
        load_successors: Callable[[int], Successors | None],
    ) -> None:
        self.vocabulary = vocabulary
        self.order = order
        self.unigrams = unigrams
        #: True for the words that are in the vocabulary but must not be suggested.
        self.hidden_mask = hidden_mask
        #: The ids of the words that occur in n-grams, the most frequent first.
        self.ids_by_frequency = coded_ids
        self._code_by_id = np.full(len(vocabulary), UNKNOWN_CODE, np.uint16)
        self._code_by_id[coded_ids] = np.arange(1, len(coded_ids) + 1)
        self._load_successors = lru_cache(256)(load_successors)
        distribution_cache_size = min(2 + 100_000 // len(vocabulary), 32)
        #: Returns a cached array, which callers must not modify.
        self.get_distribution = lru_cache(distribution_cache_size)(self._compute_distribution)
        self.get_backoff_weight = lru_cache(8)(self._compute_backoff_weight)
        self.get_top_successors = lru_cache(512)(self._compute_top_successors)

    def predict_tokens(
        self, context: Sequence[str], prefix: str, limit: int
    ) -> list[tuple[str, float]]:
        """Return up to `limit` most probable tokens that start with `prefix`, and probabilities."""
        id_range = self.vocabulary.find_prefix_range(prefix)
        start = max(id_range.start, UNKNOWN_ID + 1)
        probabilities = self.get_distribution(self.encode_context(context))[start : id_range.stop]
        offsets = get_top_indices(probabilities, limit)
        words = self.vocabulary.words
        ranking = zip(offsets.tolist(), probabilities[offsets].tolist(), strict=True)
        return [
            (words[start + offset], probability)
            for offset, probability in ranking
            if not self.hidden_mask[start + offset]
        ]

    def get_probabilities(self, context: Sequence[str], words: Sequence[str]) -> Sequence[float]:
        """Return P(word | `context`) for each of `words`; 0 for an out-of-vocabulary word."""
        get_probability = self.get_distribution(self.encode_context(context)).item
        word_ids = map(self.vocabulary.find_key_id, words)
        return [get_probability(word_id) if word_id else 0.0 for word_id in word_ids]

    def get_prefix_mass(self, context: Sequence[str], prefix: str) -> float:
        """Return the probability that the token after `context` starts with `prefix`."""
        distribution = self.get_distribution(self.encode_context(context))
        return float(distribution[self.vocabulary.find_prefix_range(prefix)].sum())

    def encode_context(self, context: Sequence[str]) -> ContextIds:
        """Return the ids that the model conditions on, given a line's tokens so far."""
        word_ids = map(self.vocabulary.find_key_id, context[-self.order :])
        return self.truncate_context((END_ID, *word_ids))

    def truncate_context(self, ids: ContextIds) -> ContextIds:
        """Return the last `order` - 1 of `ids`."""
        return ids[max(0, len(ids) - self.order + 1) :]

    def get_successors(self, context_ids: ContextIds) -> list[Successors]:
        """Return the stored rows for the suffixes of `context_ids`, the shortest first."""
        rows = []
        packed_context = 0
        for distance, word_id in enumerate(reversed(context_ids)):
            packed_context |= self._code_by_id.item(word_id) << (CODE_BITS * distance)
            if (row := self._load_successors(packed_context)) is None:
                break
            rows.append(row)
        return rows

    def _compute_backoff_weight(self, context_ids: ContextIds) -> float:
        """Return the weight of the unigrams in the distribution after `context_ids`."""
        return math.prod([row.backoff for row in self.get_successors(context_ids)])

    def get_probability(self, context_ids: ContextIds, word_id: int) -> float:
        """Return P(`word_id` | `context_ids`) without computing the whole distribution."""
        probability = self.unigrams.item(word_id)
        for row in self.get_successors(context_ids):
            index = (row.ids == word_id).argmax()
            weight = row.weights.item(index) if row.ids.item(index) == word_id else 0.0
            probability = probability * row.backoff + weight
        return float(probability)

    def interpolate_orders(self, context_ids: ContextIds, weights: Sequence[float]) -> FloatArray:
        """Return the sum of each order's stored weights times its `weights` item, unigram first."""
        probabilities = self.unigrams * np.float32(weights[0])
        for row, weight in zip(self.get_successors(context_ids), weights[1:], strict=False):
            np.add.at(probabilities, row.ids, row.weights * np.float32(weight))
        return probabilities

    def _compute_distribution(self, context_ids: ContextIds) -> FloatArray:
        """Return P(word | `context_ids`) for every word, indexed by id."""
        order_weights = [1.0]
        for row in reversed(self.get_successors(context_ids)):
            order_weights.insert(0, order_weights[0] * row.backoff)
        return self.interpolate_orders(context_ids, order_weights)

    def _compute_top_successors(self, context_ids: ContextIds) -> list[tuple[float, int]]:
        """Return (lower bound of probability, id) for the most probable words, descending."""
        lower_bounds: dict[int, float] = {}
        order_weight = 1.0
        for row in reversed(self.get_successors(context_ids)):
            for word_id, weight in row.top_weights.items():
                lower_bounds[word_id] = lower_bounds.get(word_id, 0.0) + order_weight * weight
            order_weight *= row.backoff
        ranking = sorted(zip(lower_bounds.values(), lower_bounds, strict=True), reverse=True)
        return ranking[:_TOP_SUCCESSOR_COUNT]
