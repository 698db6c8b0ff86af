"""Approximate search in a bundle's vocabulary, by q-gram index."""

from functools import cached_property, lru_cache

import numpy as np

from termkb.arrays import FloatArray, IntArray, get_top_indices
from termkb.bundle.binary_format import KEY_TERMINATOR, QGRAM_LENGTH, extract_qgrams
from termkb.bundle.ngram_model import NgramModel
from termkb.bundle.packed_words import encode_character_bytes, find_key_offsets
from termkb.bundle.reader import Bundle
from termkb.text.edit_distance import ErrorModel

#: A word's similarity score is multiplied by this for each shared q-gram.
_SIMILARITY_BASE = 4.0


class QgramLexicon:
    """Finds the ids of the words that are similar to typed text."""

    def __init__(self, bundle: Bundle, ngrams: NgramModel) -> None:
        self._vocabulary = vocabulary = ngrams.vocabulary
        self._hidden_mask = ngrams.hidden_mask
        self._get_postings = lru_cache(32)(
            lambda qgram: bundle.find_words_with_qgram(qgram, vocabulary)
        )
        self._levenshtein_model = ErrorModel.create_levenshtein()

    def find_within_distance(self, typed: str, max_distance: int) -> dict[int, int]:
        """Return, by word id, every prefix edit distance from `typed` up to `max_distance`.

        An edit changes at most `QGRAM_LENGTH` q-grams. For short input that bound excludes no
        word, so letter sets are used: an edit adds at most one letter that the word lacks.
        """
        min_shared_count = len(extract_qgrams(typed)) - QGRAM_LENGTH * max_distance
        if min_shared_count > 0:
            ids, shared_counts = self._count_shared_qgrams(typed)
            ids = ids[shared_counts >= min_shared_count]
        else:
            missing_counts = np.bitwise_count(_to_letter_set(typed) & ~self._letter_sets)
            ids = np.flatnonzero(missing_counts <= max_distance)
        keys = self._vocabulary.keys
        key_by_id = {
            word_id: key
            for word_id in ids.tolist()
            if (key := keys[word_id])[:1].isalpha() and key != keys[word_id - 1]
        }
        distances = self._levenshtein_model.compute_costs(typed, list(key_by_id.values()), 0)
        return {
            word_id: int(distance)
            for word_id, distance in zip(key_by_id, distances.tolist(), strict=True)
            if distance <= max_distance
        }

    def find_similar_words(self, typed: str, probabilities: FloatArray, limit: int) -> list[int]:
        """Return the ids of visible words with many q-grams of `typed` and high `probabilities`."""
        ids, shared_counts = self._count_shared_qgrams(typed)
        scores = np.sqrt(probabilities[ids]) * _SIMILARITY_BASE**shared_counts
        scores[self._hidden_mask[ids]] = 0
        return list(ids[get_top_indices(scores, limit)].tolist())

    def _count_shared_qgrams(self, typed: str) -> tuple[IntArray, IntArray]:
        """Return the ids of the words that share q-grams with `typed`, and each one's count."""
        postings = np.concatenate([self._get_postings(qgram) for qgram in extract_qgrams(typed)])
        return np.unique(postings.astype(np.int32), return_counts=True)

    @cached_property
    def _letter_sets(self) -> IntArray:
        """By word id, the bit set of the word's letters."""
        key_bytes = encode_character_bytes(self._vocabulary.keys.utf8)
        bits = np.left_shift(key_bytes != ord(KEY_TERMINATOR), key_bytes & 31, dtype=np.uint32)
        return np.asarray(np.bitwise_or.reduceat(bits, find_key_offsets(key_bytes)[:-1]))


def _to_letter_set(word: str) -> np.uint32:
    """Return the letters of `word` as a bit set, indexed by code point modulo 32."""
    return np.uint32(sum({1 << (ord(letter) & 31) for letter in word}))
