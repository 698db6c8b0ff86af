"""Entropy-based pruning of a trained bundle, which needs no counts."""

from pathlib import Path

import numpy as np

from termkb.arrays import FloatArray, IntArray
from termkb.bundle.binary_format import CODE_BITS, END_CODE, MAX_CODE, MAX_ORDER
from termkb.bundle.inspection import read_all_ngrams, read_coded_ids, verify_bundle
from termkb.bundle.pinyin_readings import load_readings, write_readings
from termkb.bundle.reader import Bundle
from termkb.bundle.writer import NgramWeights, create_bundle
from termkb.training.ngram_counts import truncate_contexts
from termkb.training.size_budget import fit_to_size

_MIN_SENTENCE_START_PROBABILITY = 0.05


def prune_bundle(bundle: Bundle, max_size_bytes: int, output_path: Path) -> None:
    """Write a copy of `bundle` of at most `max_size_bytes` to `output_path`.

    Only prose n-grams are removed. Their weight is added to their contexts' back-off weights.
    """
    verify_bundle(bundle)
    prose_model = bundle.get_model("prose")
    assert prose_model is not None
    ngrams, backoffs = read_all_ngrams(bundle, "prose")
    coded_ids = read_coded_ids(bundle, "prose")
    unigram_by_code = np.zeros(MAX_CODE + 1)
    unigram_by_code[1 : len(coded_ids) + 1] = prose_model.unigrams[coded_ids]
    utilities = _compute_utilities(ngrams, backoffs, unigram_by_code + 1e-12)

    with create_bundle(output_path) as writer:
        writer.copy_tables(bundle, excluded_table="prose_ngrams")
        if readings := load_readings(bundle):
            write_readings(writer.connection, readings)

        def write_ngrams(utility_threshold: float) -> None:
            mask = utilities > utility_threshold
            retained = NgramWeights(ngrams.contexts[mask], ngrams.codes[mask], ngrams.weights[mask])
            writer.set_ngrams("prose", prose_model.unigrams, retained)

        fit_to_size(writer, max_size_bytes, [(ngrams.contexts, utilities)], write_ngrams)


class _NgramIndex:
    """Binary search in n-grams that are sorted by context and code."""

    def __init__(self, ngrams: NgramWeights) -> None:
        self._contexts, context_indices = np.unique(ngrams.contexts, return_inverse=True)
        self._keys = context_indices << CODE_BITS | ngrams.codes

    def find_indices(self, contexts: IntArray, codes: IntArray) -> IntArray:
        """Return the index of each n-gram (context, code); -1 for one that is not stored."""
        context_indices = self._contexts.searchsorted(contexts).clip(max=len(self._contexts) - 1)
        keys = context_indices << CODE_BITS | codes.astype(int)
        indices = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        is_stored = (self._contexts[context_indices] == contexts) & (self._keys[indices] == keys)
        return np.asarray(np.where(is_stored, indices, -1))


def _compute_utilities(
    ngrams: NgramWeights, backoffs: FloatArray, unigram_by_code: FloatArray
) -> FloatArray:
    """Return each n-gram's joint probability times its gain in log probability (after Stolcke).

    No n-gram has a higher utility than its suffix, so pruning retains the suffix too.
    """
    ngram_index = _NgramIndex(ngrams)
    probabilities, joint_probabilities, utilities = np.zeros((3, len(ngrams.codes)))
    suffix_links = []
    for context_length in range(1, MAX_ORDER):
        oldest_codes = ngrams.contexts >> np.uint64(CODE_BITS * (context_length - 1))
        indices = np.flatnonzero((oldest_codes > 0) & (oldest_codes <= MAX_CODE))
        contexts, codes = ngrams.contexts[indices], ngrams.codes[indices]
        suffixes = ngram_index.find_indices(truncate_contexts(contexts, context_length - 1), codes)
        has_suffix = suffixes >= 0
        suffix_probabilities = np.where(has_suffix, probabilities[suffixes], unigram_by_code[codes])
        backoff_probabilities = suffix_probabilities * backoffs[indices]
        probabilities[indices] = ngrams.weights[indices] + backoff_probabilities

        # A context is itself an n-gram of the next lower order. If that was pruned, it is rare.
        prefixes = ngram_index.find_indices(
            contexts >> np.uint64(CODE_BITS), truncate_contexts(contexts, 1)
        )
        if context_length == 1:
            start_probability = max(unigram_by_code[END_CODE], _MIN_SENTENCE_START_PROBABILITY)
            fallback = np.where(contexts == END_CODE, start_probability, unigram_by_code[contexts])
        else:
            fallback = np.array(joint_probabilities[joint_probabilities > 0].min(initial=1e-8))
        context_probabilities = np.where(prefixes >= 0, joint_probabilities[prefixes], fallback)
        joint_probabilities[indices] = context_probabilities * probabilities[indices]

        log_gains = np.log(probabilities[indices] / backoff_probabilities)
        utilities[indices] = joint_probabilities[indices] * log_gains
        suffix_links.append((indices[has_suffix], suffixes[has_suffix]))
    for indices, suffixes in reversed(suffix_links):
        np.maximum.at(utilities, suffixes, utilities[indices])
    return utilities
