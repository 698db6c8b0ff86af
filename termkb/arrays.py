"""Array types, and top-k selection."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type BoolArray = NDArray[np.bool_]
type IntArray = NDArray[np.integer[Any]]
type FloatArray = NDArray[np.floating[Any]]
type IndexArray = NDArray[np.intp]
type Float32Array = NDArray[np.float32]

#: Above this length, thresholding first is faster than partitioning the whole array.
_MAX_PARTITION_LENGTH = 1000


def get_top_indices(values: FloatArray, limit: int) -> IntArray:
    """Return the indices of the `limit` largest positive `values`, largest first."""
    if len(values) > _MAX_PARTITION_LENGTH:
        # In a long distribution only a few values are near the maximum.
        maximum = float(np.maximum.reduce(values))
        for threshold in (maximum / (10 * limit), maximum / (300 * limit), 0):
            if len(large_indices := (values > threshold).nonzero()[0]) >= limit:
                break
        indices: IntArray = large_indices[_sort_top_indices(values[large_indices], limit)]
    else:
        indices = _sort_top_indices(values, limit)
    return np.asarray(indices[: np.count_nonzero(values[indices])])


def get_unsorted_top_indices(values: FloatArray, limit: int) -> IndexArray:
    """Return the indices of the `limit` largest positive `values`, in no particular order."""
    indices = (values > 0).nonzero()[0]
    if len(indices) <= limit:
        return indices
    return indices[values[indices].argpartition(-limit)[-limit:]]


def _sort_top_indices(values: FloatArray, limit: int) -> IntArray:
    if len(values) <= 10 * limit:
        return (-values).argsort(kind="stable")[:limit]
    indices: IntArray = values.argpartition(-limit)[-limit:]
    return indices.take((-values[indices]).argsort(kind="stable"))
