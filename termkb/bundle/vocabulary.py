"""A sorted vocabulary, in which the words with a common prefix form a range of ids."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache, partial

from termkb.bundle.binary_format import UNKNOWN_ID
from termkb.text.prefix_search import find_prefix_range


class Vocabulary:
    """Words sorted by key: the lower-case word in prose, and the word itself elsewhere.

    Spellings with the same key (`bill`, `Bill`) are separate words, the most frequent first.
    """

    def __init__(self, words: Sequence[str], keys: Sequence[str]) -> None:
        self.words = words
        self.keys = keys
        #: Returns the range of ids whose keys start with a prefix.
        self.find_prefix_range = lru_cache(512)(partial(find_prefix_range, keys))
        self.find_key_id = lru_cache(1024)(self._search_key)

    def __len__(self) -> int:
        return len(self.words)

    def find_key_range(self, key: str) -> slice:
        """Return the range of the ids of all spellings of `key`."""
        start = stop = self.find_prefix_range(key).start
        while stop < len(self.keys) and self.keys[stop] == key:
            stop += 1
        return slice(start, stop)

    def find_spelling_id(self, word: str) -> int:
        """Return the id of the prose `word`, or else of the most frequent spelling of its key."""
        key = word.lower()
        first_id = word_id = self.find_key_id(key)
        while word_id < len(self.keys) and self.keys[word_id] == key:
            if self.words[word_id] == word:
                return word_id
            word_id += 1
        return first_id

    def _search_key(self, key: str) -> int:
        """Return the id of the most frequent spelling of `key`; UNKNOWN_ID if it is absent."""
        index = bisect_left(self.keys, key)
        return index if index < len(self.keys) and self.keys[index] == key else UNKNOWN_ID
