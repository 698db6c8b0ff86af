"""A range of the vocabulary by frequency rank, searchable for the words that resemble a typo."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from termkb.arrays import FloatArray, IndexArray
from termkb.bundle.ngram_model import NgramModel
from termkb.bundle.packed_words import encode_character_bytes, find_key_offsets
from termkb.text.letter_matrix import COST_UNIT, ESTIMATE_OFFSET, ROW_COUNT, LetterMatrix

#: By character byte, whether the character may be a letter.
_LETTER_BYTE_MASK = np.array([byte > 0x7F or chr(byte).isalpha() for byte in range(256)])
_LIKELIHOOD_BY_COST = np.exp(-COST_UNIT * (np.arange(256) - ESTIMATE_OFFSET)).astype(np.float32)
#: A word whose estimated cost exceeds the lowest one by more than this is ignored.
_MAX_COST_MARGIN = round(8 / COST_UNIT)


class BlockQuery(NamedTuple):
    """One typed word in its context."""

    #: The result of `build_cost_tables`.
    cost_tables: list[bytes]
    #: The probability of each word in the context, by id.
    distribution: FloatArray
    #: The ids of the words that match without any edit.
    excluded_ids: slice


class WordBlock:
    """The visible words of `ngrams` whose frequency rank is in `ranks`. Built on first use."""

    def __init__(self, ngrams: NgramModel, ranks: slice) -> None:
        self._ngrams = ngrams
        self._ranks = ranks

    def find_candidates(self, query: BlockQuery, min_mass: float, limit: int) -> IndexArray:
        """Return the ids of the `limit` words with the highest estimate of P(typed text, word).

        The estimate must exceed `min_mass`.
        """
        ids, matrix = self._ids_and_matrix
        if not len(ids):
            return ids
        costs = matrix.estimate_costs(query.cost_tables)
        indices = (costs <= min(int(costs.min()) + _MAX_COST_MARGIN, 255)).nonzero()[0]
        ids = ids.take(indices)
        masses = _LIKELIHOOD_BY_COST.take(costs.take(indices)) * query.distribution.take(ids)
        start, stop = ids.searchsorted((query.excluded_ids.start, query.excluded_ids.stop)).tolist()
        masses[start:stop] = 0
        indices = (masses > min_mass).nonzero()[0]
        if len(indices) > limit:
            indices = indices.take(masses.take(indices).argpartition(-limit)[-limit:])
        return np.asarray(ids.take(indices))

    @cached_property
    def _ids_and_matrix(self) -> tuple[IndexArray, LetterMatrix]:
        """The words' ids in ascending order, and their letters."""
        ngrams = self._ngrams
        # The words that occur in no n-gram share the last rank.
        ranks = np.full(len(ngrams.vocabulary), len(ngrams.ids_by_frequency), np.int32)
        ranks[ngrams.ids_by_frequency] = np.arange(len(ngrams.ids_by_frequency))
        mask = (ranks >= self._ranks.start) & (ranks < self._ranks.stop) & ~ngrams.hidden_mask
        key_bytes = encode_character_bytes(ngrams.vocabulary.keys.select_keys(mask).utf8)
        offsets = find_key_offsets(key_bytes)
        is_word = _LETTER_BYTE_MASK[key_bytes[offsets[:-1]]]
        starts, lengths = offsets[:-1][is_word], np.diff(offsets)[is_word] - 1
        matrix = np.empty((ROW_COUNT, len(starts)), np.uint8)
        for index, row in enumerate(matrix):
            row[:] = key_bytes.take(starts + index, mode="clip") * (index < lengths)
        return mask.nonzero()[0][is_word], LetterMatrix(matrix)
