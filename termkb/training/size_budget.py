"""The search for the n-gram utility threshold at which a bundle fits its size limit."""

from collections.abc import Callable, Sequence

import numpy as np

from termkb.arrays import FloatArray, IntArray
from termkb.bundle.binary_format import SUCCESSOR_DTYPE
from termkb.bundle.writer import BundleWriter
from termkb.errors import TermkbError
from termkb.training.recipe import MEGABYTE

#: SQLite's approximate storage cost per row, excluding the successors.
_ROW_OVERHEAD_BYTES = 14
_PAGE_BYTES = 4096


def fit_to_size(
    writer: BundleWriter,
    max_size_bytes: int,
    tables: Sequence[tuple[IntArray, FloatArray]],
    write_ngrams: Callable[[float], None],
) -> None:
    """Call `write_ngrams` with increasing utility thresholds until `max_size_bytes` is met.

    Each of `tables` is a pair of arrays: the contexts and the utilities of some n-grams.
    """
    thresholds, cumulative_bytes = _estimate_sizes(tables)
    budget_bytes = float(max_size_bytes - writer.measure_size())
    while True:
        index = min(int(cumulative_bytes.searchsorted(budget_bytes, "right")), len(thresholds) - 1)
        write_ngrams(thresholds.item(index))
        size_bytes = writer.measure_size()
        if size_bytes <= max_size_bytes:
            return
        if budget_bytes <= 0:
            raise TermkbError(
                f"size limit of {max_size_bytes / MEGABYTE:g} MB is too small: "
                f"the vocabulary alone needs {size_bytes / MEGABYTE:.2f} MB"
            )
        excess_bytes = size_bytes - max_size_bytes
        budget_bytes = min(budget_bytes, cumulative_bytes[-1]) - 1.2 * excess_bytes - _PAGE_BYTES


def _estimate_sizes(tables: Sequence[tuple[IntArray, FloatArray]]) -> tuple[FloatArray, FloatArray]:
    """Return the utilities in descending order, and the bytes needed to store all down to each."""
    utility_arrays: list[FloatArray] = [np.zeros(1)]
    cost_arrays = [np.zeros(1)]
    for contexts, ngram_utilities in tables:
        # A context's row is stored as long as its best n-gram is.
        distinct_contexts, context_indices = np.unique(contexts, return_inverse=True)
        row_utilities = np.zeros(len(distinct_contexts), ngram_utilities.dtype)
        np.maximum.at(row_utilities, context_indices, ngram_utilities.copy())
        utility_arrays += [ngram_utilities, row_utilities]
        cost_arrays.append(np.full(len(ngram_utilities), SUCCESSOR_DTYPE.itemsize))
        cost_arrays.append(np.full(len(row_utilities), _ROW_OVERHEAD_BYTES))
    utilities = np.concatenate(utility_arrays)
    sort_order = np.argsort(-utilities)
    return utilities[sort_order], np.concatenate(cost_arrays)[sort_order].cumsum()
