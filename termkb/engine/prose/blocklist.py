"""Identifies offensive words, which are not suggested until the user has typed them."""

import re
from functools import lru_cache

from termkb.bundle.ngram_model import NgramModel

_LETTER_RUN_PATTERN = re.compile(r"[^\W\d_]+")
_CAMEL_CASE_BOUNDARY_PATTERN = re.compile(r"(?<=[a-z])(?=[A-Z])")
#: A shorter stem matches only as a prefix, because it is a substring of many inoffensive words.
_MIN_SUBSTRING_LENGTH = 4


class Blocklist:
    """The words that the bundle marks as hidden, and unknown words that are derived from them."""

    def __init__(self, ngrams: NgramModel) -> None:
        self._ngrams = ngrams
        hidden_ids = ngrams.hidden_mask.nonzero()[0].tolist()
        self._stems = [ngrams.vocabulary.keys[word_id] for word_id in hidden_ids]
        self.is_blocked = lru_cache(4096)(self._is_blocked)

    def contains_blocked_word(self, text: str) -> bool:
        """Return whether any word or identifier part in `text` is blocked."""
        split_text = _CAMEL_CASE_BOUNDARY_PATTERN.sub(" ", text).lower()
        return any(map(self.is_blocked, _LETTER_RUN_PATTERN.findall(split_text)))

    def _is_blocked(self, key: str) -> bool:
        """Return whether the lowercase word `key` is blocked."""
        if word_id := self._ngrams.vocabulary.find_key_id(key):
            return bool(self._ngrams.hidden_mask[word_id])
        return any(
            key.startswith(stem) or (len(stem) >= _MIN_SUBSTRING_LENGTH and stem in key)
            for stem in self._stems
        )
