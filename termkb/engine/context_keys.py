"""Vectorized hashing of each token's left context, for nearest-neighbor comparison."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

type Int64Array = NDArray[np.int64]
type KeyArray = NDArray[np.int16]

_WINDOW_LENGTHS = (1, 2, 3, 4, 6, 9)
_TOKEN_DISTANCES = (2, 3, 4)
_WORD_DISTANCES = (1, 2, 3)
#: The features on which two contexts can match. A token is a word or one other character.
CONTEXT_FEATURES = (
    *(f"last_{length}_tokens" for length in _WINDOW_LENGTHS),
    *(f"token_{distance}_back" for distance in _TOKEN_DISTANCES),
    *(f"word_{distance}_back" for distance in _WORD_DISTANCES),
    *("first_word", "first_two_words", "token_count", "whole_line"),
)
_FIRST_WORD_COLUMN = CONTEXT_FEATURES.index("word_1_back")
_COUNT_COLUMN = CONTEXT_FEATURES.index("token_count")
_LINE_COLUMN = CONTEXT_FEATURES.index("whole_line")

#: One odd multiplier per position, which makes a sum of token codes sensitive to their order.
HASH_MULTIPLIERS = np.array(
    [pow(0x9E3779B97F4A7C15, position + 2, 2**61 - 1) | 1 for position in range(256)]
)
_DISTANCES = np.arange(1, max(_WINDOW_LENGTHS) + 1)
#: For each token feature, the distances from the cursor that it includes.
_FEATURE_MASKS = [
    *(length >= _DISTANCES for length in _WINDOW_LENGTHS),
    *(distance == _DISTANCES for distance in _TOKEN_DISTANCES),
]
_FEATURE_MULTIPLIERS = (HASH_MULTIPLIERS[: len(_DISTANCES)] * np.array(_FEATURE_MASKS)).T


class TokenBatch:
    """Concatenated lines of token codes. A word's code is odd, and any other token's is even."""

    def __init__(self, token_codes: Sequence[int], line_lengths: Sequence[int]) -> None:
        self._codes = np.array(token_codes)
        self._positions = np.arange(len(token_codes))
        self.line_indices = np.arange(len(line_lengths)).repeat(line_lengths)
        self._line_ends = np.cumsum(line_lengths)[self.line_indices]
        self._line_starts = self._line_ends - np.repeat(line_lengths, line_lengths)
        #: For each token, the number of tokens from it (inclusive) to the end of its line.
        self.remaining_counts = self._line_ends - self._positions
        #: 1 for each word, and 0 for each other token.
        self.word_flags = self._codes & 1

    def compute_context_keys(self) -> KeyArray:
        """Return a hash of each token's left context for each of `CONTEXT_FEATURES`.

        Hashes are truncated to 16 bits for fast comparison. A collision is rare, and causes only
        one false feature match for one neighbor.
        """
        codes = self._codes
        preceding_counts = self._positions - self._line_starts
        keys = np.empty((len(codes), len(CONTEXT_FEATURES)), np.int16)

        windows = codes.take(self._positions[:, None] - _DISTANCES, mode="clip")
        is_in_line = preceding_counts[:, None] >= _DISTANCES
        keys[:, :_FIRST_WORD_COLUMN] = (windows * is_in_line) @ _FEATURE_MULTIPLIERS
        keys[:, _FIRST_WORD_COLUMN:_COUNT_COLUMN] = self._compute_word_keys()
        keys[:, _COUNT_COLUMN] = preceding_counts

        hash_terms = codes * HASH_MULTIPLIERS[preceding_counts & 255]
        prefix_sums = hash_terms.cumsum() - hash_terms
        keys[:, _LINE_COLUMN] = prefix_sums - prefix_sums[self._line_starts]
        return keys

    def find_previous_words(self) -> Int64Array:
        """Return the position of the last word before each token, or else its line's start."""
        last_words = np.maximum.accumulate(self._positions * self.word_flags)
        return np.asarray(np.maximum(np.concatenate([[0], last_words[:-1]]), self._line_starts))

    def compute_suffix_hashes(self, token_ids: Int64Array) -> Int64Array:
        """Return a hash of the `token_ids` from each position to the end of its line."""
        hash_terms = (token_ids + 1) * HASH_MULTIPLIERS[self.remaining_counts & 255]
        prefix_sums = np.concatenate([[0], hash_terms.cumsum()])
        return np.asarray(prefix_sums[self._line_ends] - prefix_sums[:-1])

    def _compute_word_keys(self) -> Int64Array:
        """Return the columns from `word_1_back` to `first_two_words`; 0 for a missing word."""
        word_codes = np.concatenate([self._codes.compress(self.word_flags), [0]])
        word_counts = self.word_flags.cumsum() - self.word_flags
        # Each token's left context holds the words in `word_codes[starts:ends]`.
        starts, ends = word_counts[self._line_starts][:, None], word_counts[:, None]
        indices = np.hstack([ends - _DISTANCES[: len(_WORD_DISTANCES)], starts + np.arange(2)])
        is_in_context = (starts <= indices) & (indices < ends)
        keys: Int64Array = word_codes.take(indices, mode="clip") * is_in_context
        keys[:, -1] = keys[:, -1] * HASH_MULTIPLIERS[0] + keys[:, -2]
        return keys
