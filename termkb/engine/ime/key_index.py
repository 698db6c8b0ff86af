"""Look up words by the key sequences that type them."""

from collections.abc import Sequence

import numpy as np

from termkb.arrays import IntArray
from termkb.text.key_maps import KeyMap

MAX_KEY_COUNT = 32


class KeyIndex:
    """Words sorted by key sequence, so that each key prefix matches a contiguous range."""

    def __init__(self, words: Sequence[str], key_map: KeyMap) -> None:
        key_sequences = np.array(list(map(key_map, words)), f"S{MAX_KEY_COUNT + 1}")
        self._word_indices = key_sequences.argsort(kind="stable")
        self._sorted_keys = key_sequences[self._word_indices]

    def find_matches(self, keys: str) -> tuple[IntArray, IntArray]:
        """Return the indices of the words that `keys` match exactly, and as a proper prefix."""
        prefix = keys.encode()
        bounds = np.array([prefix, prefix + b"\x01", prefix + b"\xff"], self._sorted_keys.dtype)
        start, exact_stop, stop = self._sorted_keys.searchsorted(bounds).tolist()
        return self._word_indices[start:exact_stop], self._word_indices[exact_stop:stop]
