"""A k-nearest-neighbor index over the tokens of the user's lines.

Every token of a stored line is a neighbor. Its similarity grows with the number of features on
which its left context matches the cursor's. The features are windows of several lengths and single
tokens, so partial matches count. Callers weight each feature, so closer tokens can weigh more.
"""

import copy
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from termkb.arrays import BoolArray, Float32Array, IndexArray
from termkb.engine.context_keys import CONTEXT_FEATURES as CONTEXT_FEATURES
from termkb.engine.context_keys import KeyArray, TokenBatch
from termkb.text.prefix_search import find_prefix_range

_PAIR_HASH_MULTIPLIER = 40_503
_PAIR_HASH_MODULUS = 32_749


def is_word_token(token: str) -> bool:
    """Return whether `token` is a word, number or option, not a punctuation mark or space."""
    return len(token) > 1 or token.isalnum()


class NeighborMatches(NamedTuple):
    """The result of a neighbor query."""

    #: Each neighbor's position in the index.
    positions: IndexArray
    #: A row per neighbor and a column per `CONTEXT_FEATURES`: 1 where it matches, else 0.
    matches: Float32Array


class NeighborIndex:
    """Distinct token lines, concatenated. Callers weight the lines by frequency and recency."""

    def __init__(self) -> None:
        self.lines: list[tuple[str, ...]] = []
        #: Every distinct token. A token's id is its index in this list.
        self.vocabulary: list[str] = []
        self.token_ids: dict[str, int] = {}
        self._index_by_line: dict[tuple[str, ...], int] = {}
        self._sorted_tokens: list[str] = []
        #: The `TokenBatch` code of each lowercase token, since contexts are case-insensitive.
        self._token_codes: dict[str, int] = {}
        self._get_context_key = lru_cache(8)(partial(_compute_context_key, self._token_codes))

        # The remaining arrays have one element per position.
        self.position_token_ids: IndexArray = np.empty(0, np.intp)
        self.line_indices: IndexArray = np.empty(0, np.intp)
        #: The number of tokens from the position (inclusive) to the end of its line.
        self.remaining_counts: IndexArray = np.empty(0, np.intp)
        #: Equal for positions whose remaining tokens are equal.
        self.suffix_hashes: IndexArray = np.empty(0, np.intp)
        #: Equal for positions with the same token and the same previous word.
        self.pair_hashes: IndexArray = np.empty(0, np.intp)
        self.previous_word_ids: IndexArray = np.empty(0, np.intp)
        self._word_mask = np.empty(0, bool)
        self._context_keys = np.empty((0, len(CONTEXT_FEATURES)), np.int16)
        #: A contiguous copy of the first column of `_context_keys`, for fast scans.
        self._previous_token_keys = np.empty(0, np.int16)

    def copy(self) -> NeighborIndex:
        """Return an independent index. It shares the attributes that are only ever replaced."""
        other = copy.copy(self)
        other.vocabulary, other._sorted_tokens = self.vocabulary[:], self._sorted_tokens[:]
        other.token_ids, other._token_codes = self.token_ids.copy(), self._token_codes.copy()
        other._index_by_line = self._index_by_line.copy()
        other._get_context_key = lru_cache(8)(partial(_compute_context_key, other._token_codes))
        return other

    def add_lines(self, lines: Iterable[Sequence[str]]) -> list[int]:
        """Store those of `lines` that are new, and return the line index of each of `lines`."""
        previous_count, index_by_line = len(self.lines), self._index_by_line
        interned_lines = (tuple(map(sys.intern, line)) for line in lines)
        indices = [index_by_line.setdefault(line, len(index_by_line)) for line in interned_lines]
        if len(index_by_line) > previous_count:
            self.lines = list(index_by_line)
            self._index_lines(previous_count)
        return indices

    def find_tokens_with_prefix(self, prefix: str) -> list[str]:
        """Return the distinct tokens that start with `prefix`, sorted."""
        return self._sorted_tokens[find_prefix_range(self._sorted_tokens, prefix)]

    def find_by_tokens(self, context: Sequence[str], tokens: Iterable[str]) -> NeighborMatches:
        """Return the neighbors whose token is in `tokens`, matched against `context`."""
        token_mask = np.zeros(len(self.vocabulary), bool)
        token_mask[[self.token_ids[token] for token in tokens if token in self.token_ids]] = True
        context_key = self._get_context_key(tuple(context))
        return self._match_contexts(context_key, token_mask.take(self.position_token_ids))

    def find_successors(self, context: Sequence[str], line_mask: BoolArray) -> NeighborMatches:
        """Return the successors of the last token of `context`, and all words of `line_mask`."""
        context_key = self._get_context_key(tuple(context))
        is_successor = self._previous_token_keys == context_key[0]
        is_selected_word = line_mask.take(self.line_indices) & self._word_mask
        return self._match_contexts(context_key, is_successor | is_selected_word)

    def _match_contexts(self, context_key: KeyArray, position_mask: BoolArray) -> NeighborMatches:
        positions = position_mask.nonzero()[0]
        matches = self._context_keys.take(positions, 0) == context_key
        return NeighborMatches(positions, matches.astype(np.float32))

    def _index_lines(self, first_line_index: int) -> None:
        """Extend the per-position arrays with `self.lines[first_line_index:]`."""
        lines = self.lines[first_line_index:]
        tokens = list(chain.from_iterable(lines))
        distinct_tokens = dict.fromkeys(tokens)
        self._extend_vocabulary([token for token in distinct_tokens if token not in self.token_ids])
        codes = {token: self._token_codes[token.lower()] for token in distinct_tokens}
        batch = TokenBatch(list(map(codes.__getitem__, tokens)), list(map(len, lines)))
        token_ids = np.array(list(map(self.token_ids.__getitem__, tokens)))
        previous_word_ids = token_ids[batch.find_previous_words()]
        pair_hashes = (previous_word_ids * _PAIR_HASH_MULTIPLIER + token_ids) % _PAIR_HASH_MODULUS

        self.position_token_ids = np.append(self.position_token_ids, token_ids)
        self.line_indices = np.append(self.line_indices, batch.line_indices + first_line_index)
        self.remaining_counts = np.append(self.remaining_counts, batch.remaining_counts)
        self.suffix_hashes = np.append(self.suffix_hashes, batch.compute_suffix_hashes(token_ids))
        self.pair_hashes = np.append(self.pair_hashes, pair_hashes)
        self.previous_word_ids = np.append(self.previous_word_ids, previous_word_ids)
        self._word_mask = np.append(self._word_mask, batch.word_flags > 0)
        self._context_keys = np.concatenate([self._context_keys, batch.compute_context_keys()])
        self._previous_token_keys = self._context_keys[:, 0].copy()
        self._get_context_key.cache_clear()

    def _extend_vocabulary(self, tokens: Sequence[str]) -> None:
        for token in tokens:
            self.token_ids[token] = len(self.token_ids)
            code = 2 * len(self.token_ids) + is_word_token(token)
            self._token_codes.setdefault(token.lower(), code)
        self.vocabulary += tokens
        self._sorted_tokens += tokens
        self._sorted_tokens.sort()


def _compute_context_key(token_codes: dict[str, int], context: tuple[str, ...]) -> KeyArray:
    """Return the feature hashes of the position after `context`.

    A token that is not in `token_codes` gets a negative code, which matches no stored token.
    """
    codes = [token_codes.get(token.lower()) or -2 - is_word_token(token) for token in context]
    batch = TokenBatch([*codes, 0], [len(codes) + 1])
    return np.asarray(batch.compute_context_keys()[-1])
