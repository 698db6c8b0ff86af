"""Estimation of interpolated modified Kneser-Ney weights (Chen and Goodman) from counts.

Kneser-Ney counts an n-gram once for each extension, which is a longer n-gram that ends in it. A
pruned extension contributes its whole count instead, as in Siivola, Hirsimäki and Virpioja's
revised Kneser pruning; without that, pruning degrades the lower orders.
"""

import numpy as np

from termkb.arrays import FloatArray, IntArray
from termkb.bundle.binary_format import CODE_BITS
from termkb.bundle.writer import NgramWeights
from termkb.training.ngram_counts import NgramCounts, RecordArray, prune_table, truncate_contexts
from termkb.training.recipe import Smoothing

#: Used when a corpus is too small to estimate the discounts.
_DEFAULT_DISCOUNTS = np.array([0.7, 1.1, 1.4])


def estimate_discounts(counts_of_counts: IntArray) -> FloatArray:
    """Return the discounts for a count of 1, of 2, and of 3 or more."""
    # `n` and `k` are Chen and Goodman's symbols.
    n = counts_of_counts[1:5].astype(float)
    if not n.all():
        return _DEFAULT_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return discounts if (discounts > 0).all() else _DEFAULT_DISCOUNTS


def estimate_weights(
    counts: NgramCounts, coded_ids: IntArray, utility_threshold: float, smoothing: Smoothing
) -> tuple[FloatArray, NgramWeights]:
    """Return the unigram probabilities, and the weights of n-grams above `utility_threshold`."""
    weights_by_order = [NgramWeights(np.empty(0, np.uint64), np.empty(0, np.uint16), np.empty(0))]
    extensions: RecordArray | None = None
    for context_length in range(len(counts.tables), 0, -1):
        table = prune_table(counts.tables[context_length - 1], utility_threshold)
        if smoothing == "kneser-ney":
            discounts = estimate_discounts(counts.counts_of_counts[context_length - 1])
            weights = _compute_kneser_ney_weights(table, context_length, extensions, discounts)
            extensions = table
        else:
            weights = table["mass"].astype(float) / table["context_mass"].astype(float)
        weights_by_order.append(NgramWeights(table["context"], table["code"], weights))

    unigrams = counts.word_masses.copy()
    if extensions is not None:
        word_ids = coded_ids[extensions["code"] - 1]
        unigrams -= _sum_repeated_mass(extensions, word_ids, len(unigrams))
    ngrams = NgramWeights(
        contexts=np.concatenate([order.contexts for order in weights_by_order]),
        codes=np.concatenate([order.codes for order in weights_by_order]),
        weights=np.concatenate([order.weights for order in weights_by_order]),
    )
    return unigrams.clip(0) / unigrams.sum(), ngrams


def _compute_kneser_ney_weights(
    table: RecordArray, context_length: int, extensions: RecordArray | None, discounts: FloatArray
) -> FloatArray:
    """Return the discounted weights of `table`. `extensions` is the next higher order, if any."""
    counts = table["count"].astype(float)
    masses = table["mass"].astype(float)
    context_masses = table["context_mass"].astype(float)
    if extensions is not None:
        contexts, context_indices = np.unique(table["context"], return_inverse=True)
        keys = context_indices << CODE_BITS | table["code"]
        suffix_contexts = truncate_contexts(extensions["context"], context_length)
        suffix_keys = contexts.searchsorted(suffix_contexts) << CODE_BITS | extensions["code"]
        sort_order = keys.argsort()
        suffix_indices = sort_order[keys[sort_order].searchsorted(suffix_keys)]
        repeated_masses = _sum_repeated_mass(extensions, suffix_indices, len(table))
        counts -= np.bincount(suffix_indices, extensions["count"] - 1, len(table))
        masses -= repeated_masses
        context_masses -= np.bincount(context_indices, repeated_masses)[context_indices]
    masses *= 1 - discounts[counts.clip(1, 3).astype(int) - 1] / counts.clip(1)
    return np.asarray(masses / context_masses)


def _sum_repeated_mass(
    extensions: RecordArray, suffix_indices: IntArray, suffix_count: int
) -> FloatArray:
    """Return, for each suffix, the mass of all but one occurrence of each of its `extensions`."""
    repeated_masses = extensions["mass"].astype(float) * (1 - 1 / extensions["count"].astype(float))
    return np.bincount(suffix_indices, repeated_masses, suffix_count).astype(float)
