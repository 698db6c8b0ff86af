"""Weights the history's token positions (the k-NN neighbors) by their context and their line."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from termkb.arrays import BoolArray, Float32Array, IndexArray, get_unsorted_top_indices
from termkb.engine.command.line_features import LINE_FEATURES, IndexedHistory
from termkb.engine.neighbors import CONTEXT_FEATURES, NeighborMatches, is_word_token
from termkb.engine.weights import Weights

#: How much of a neighbor's context equals the cursor's, in ascending order. Each level has its own
#: weights for `LINE_FEATURES`: the previous line predicts the next command well, but says little
#: about a token from an unrelated context.
MATCH_LEVELS = ("anywhere", "same_command", "same_two_tokens", "same_beginning", "line_start")
ANYWHERE_LEVEL = MATCH_LEVELS.index("anywhere")
SAME_TWO_TOKENS_LEVEL = MATCH_LEVELS.index("same_two_tokens")
SAME_PREFIX_LEVEL = MATCH_LEVELS.index("same_beginning")

#: The context features that determine the match level, as bits. The highest set bit is the level.
_LEVEL_BIT_BY_FEATURE = {"first_word": 1, "last_2_tokens": 2, "whole_line": 4}
_LEVEL_BITS = np.array(
    [_LEVEL_BIT_BY_FEATURE.get(name, 0) for name in CONTEXT_FEATURES], np.float32
)
_LEVEL_BY_MASK = np.array([mask.bit_length() for mask in range(8)])
_LINE_START_LEVEL_BY_MASK = _LEVEL_BY_MASK + (_LEVEL_BY_MASK == SAME_PREFIX_LEVEL)
_FAILURE_COLUMNS = [LINE_FEATURES.index(name) for name in ("retyped", "failed")]
#: Every word of a line up to this age is a neighbor, even after a different token.
_MAX_RECENT_LINE_AGE = 8
_SYNTHETIC_USE_COUNT = 0.5


class Neighborhood(NamedTuple):
    """The weighted neighbors of one cursor position."""

    neighbors: NeighborMatches
    #: For each neighbor: its index in `MATCH_LEVELS`, and its weight.
    match_levels: IndexArray
    weights: Float32Array
    #: The distinct token ids of the neighbors, in ascending order.
    token_ids: IndexArray
    #: For each match level: the total weight of its neighbors.
    level_weights: NDArray[np.float64]
    #: For each match level: a probability distribution over `token_ids`.
    token_distributions: NDArray[np.float64]

    @property
    def has_same_prefix(self) -> bool:
        """Whether some neighbor's line starts with the cursor's whole context."""
        return bool(self.level_weights[SAME_PREFIX_LEVEL:].any())


_NO_INDICES = np.empty(0, np.intp)
_EMPTY_NEIGHBORHOOD = Neighborhood(
    neighbors=NeighborMatches(_NO_INDICES, np.empty((0, len(CONTEXT_FEATURES)), np.float32)),
    match_levels=_NO_INDICES,
    weights=np.empty(0, np.float32),
    token_ids=_NO_INDICES,
    level_weights=np.zeros(len(MATCH_LEVELS)),
    token_distributions=np.empty((len(MATCH_LEVELS), 0)),
)


class KnnScorer:
    """Scores neighbors at one prompt, with line scores that are computed once."""

    def __init__(
        self,
        history: IndexedHistory,
        cwd: str | None,
        synthetic_weights: Mapping[int, float],
        weights: Weights,
    ) -> None:
        self.index = index = history.neighbor_index
        self.line_features = history.compute_line_features(cwd, synthetic_weights)
        self.line_use_counts, self.line_ages = history.compute_line_usage()
        self.line_use_counts[list(synthetic_weights)] += _SYNTHETIC_USE_COUNT
        self.line_ages[list(synthetic_weights)] = 1
        self._recent_line_mask = self.line_ages <= _MAX_RECENT_LINE_AGE
        #: The lines that ran, and in most runs neither failed nor were retyped.
        failure_rates = self.line_features[:, _FAILURE_COLUMNS].max(axis=1)
        self.successful_line_mask = (failure_rates < 0.5) & (self.line_use_counts >= 1)

        self.token_classes = history.classify_tokens()
        #: By token id: the number of positions, and the age of the most recent line.
        self.token_counts = np.bincount(index.position_token_ids).astype(np.float32)
        self.token_ages = np.full(len(index.vocabulary), len(history.entries) + 1, np.float32)
        np.minimum.at(self.token_ages, index.position_token_ids, self.line_ages[index.line_indices])

        self._context_coefficients = weights.get_matrix(("match",), CONTEXT_FEATURES)[0]
        coefficients = weights.get_matrix(MATCH_LEVELS, ("bias", *LINE_FEATURES))
        scores = coefficients[:, :1] + coefficients[:, 1:] @ self.line_features.T
        # A line without uses is a synthetic line of an earlier prompt.
        self._line_scores = np.where(self.line_use_counts, scores, -np.inf).ravel()

    @cached_property
    def successful_token_mask(self) -> BoolArray:
        """By token id: whether the token occurs in a successful line."""
        is_successful = self.successful_line_mask[self.index.line_indices]
        return np.bincount(self.index.position_token_ids, is_successful) > 0

    def find_neighborhood(self, context: Sequence[str], prefix: str) -> Neighborhood:
        """Return the neighbors whose token starts with `prefix`, weighted for `context`.

        With an empty `prefix`, return the successors of the last token and the recent words.
        """
        index = self.index
        if not prefix:
            neighbors = index.find_successors(context, self._recent_line_mask)
        elif tokens := index.find_tokens_with_prefix(prefix):
            neighbors = index.find_by_tokens(context, tokens)
        else:
            return _EMPTY_NEIGHBORHOOD
        positions, matches = neighbors
        level_by_mask = _LEVEL_BY_MASK if context else _LINE_START_LEVEL_BY_MASK
        levels = level_by_mask.take((matches @ _LEVEL_BITS).astype(np.intp))
        line_indices = index.line_indices.take(positions)
        line_scores = self._line_scores.take(levels * len(index.lines) + line_indices)
        weights = np.exp(matches @ self._context_coefficients + line_scores)

        token_ids, columns = self._find_distinct_tokens(positions)
        shape = len(MATCH_LEVELS), len(token_ids)
        masses = np.bincount(levels * shape[1] + columns, weights, shape[0] * shape[1])
        masses = masses.reshape(shape)
        level_weights = masses.sum(axis=1)
        distributions = masses / (level_weights[:, None] + 1e-30)
        return Neighborhood(neighbors, levels, weights, token_ids, level_weights, distributions)

    def predict_tokens(
        self,
        neighborhood: Neighborhood,
        interpolation_weights: Float32Array,
        limit: int,
        min_probability: float,
    ) -> dict[str, float]:
        """Return the `limit` most probable tokens, interpolated over the match levels."""
        level_weights = interpolation_weights[: len(MATCH_LEVELS)]
        probabilities = level_weights @ neighborhood.token_distributions
        columns = get_unsorted_top_indices(probabilities * (probabilities > min_probability), limit)
        tokens = self._decode_tokens(neighborhood.token_ids[columns])
        return dict(zip(tokens, probabilities[columns].tolist(), strict=True))

    def find_words_below_level(
        self, neighborhood: Neighborhood, tokens: Iterable[str], match_level: int
    ) -> set[str]:
        """Return the words among `tokens` that have no neighbor at `match_level` or above."""
        is_matched = neighborhood.token_distributions[match_level:].any(axis=0)
        matched_ids = set(neighborhood.token_ids[is_matched].tolist())
        return {
            token
            for token in tokens
            if is_word_token(token) and self.index.token_ids[token] not in matched_ids
        }

    def find_top_partial_matches(self, neighborhood: Neighborhood) -> list[str]:
        """Return the most probable token of each match level below `SAME_PREFIX_LEVEL`."""
        if not len(neighborhood.token_ids):
            return []
        columns = neighborhood.token_distributions[:SAME_PREFIX_LEVEL].argmax(axis=1)
        return self._decode_tokens(neighborhood.token_ids.take(columns))

    def _find_distinct_tokens(self, positions: IndexArray) -> tuple[IndexArray, IndexArray]:
        """Return the distinct token ids at `positions`, and each position's index among them.

        This is `np.unique` with `return_inverse`, in linear time.
        """
        position_ids = self.index.position_token_ids.take(positions)
        column_by_id = np.zeros(len(self.index.vocabulary), np.intp)
        column_by_id[position_ids] = 1
        token_ids = column_by_id.nonzero()[0]
        column_by_id[token_ids] = np.arange(len(token_ids))
        return token_ids, column_by_id.take(position_ids)

    def _decode_tokens(self, token_ids: IndexArray) -> list[str]:
        return [self.index.vocabulary[token_id] for token_id in token_ids.tolist()]
