"""Lowers the probability of the paths that the user typed past."""

import numpy as np

from termkb.arrays import FloatArray, IntArray, get_top_indices
from termkb.completion.providers.provider import Request

#: The number of top paths that are assumed to be displayed: one for each slot.
_DISPLAYED_COUNT = 3
#: The probability that the user types another character although the intended path is displayed.
_OVERLOOK_PROBABILITY = 0.2
#: A user who types past a path more often than this is not reading the suggestions.
_MAX_IGNORED_COUNT = 3


class IgnoredPaths:
    """Remembers the top paths for each prefix of the word that is being typed."""

    def __init__(self) -> None:
        self._keys_by_text: dict[tuple[str, str], list[int]] = {}
        self._position: object = None

    def compute_likelihoods(self, request: Request, path_keys: IntArray) -> FloatArray:
        """Return, for each path, the probability that a user who means it types `request.text`."""
        context = request.context
        position = context.command, context.options, context.operands, context.preceding_option
        if position != self._position:
            self._position, self._keys_by_text = position, {}
        ignored_keys = [
            key
            for length in range(len(request.text))
            for key in self._keys_by_text.get((request.argument_type, request.text[:length]), ())
        ]
        counts = (np.array(ignored_keys, np.uint32)[:, None] == path_keys).sum(axis=0)
        return np.asarray(_OVERLOOK_PROBABILITY ** np.minimum(counts, _MAX_IGNORED_COUNT))

    def record_top_paths(
        self, request: Request, path_keys: IntArray, probabilities: FloatArray
    ) -> None:
        keys = path_keys[get_top_indices(probabilities, _DISPLAYED_COUNT)]
        self._keys_by_text[request.argument_type, request.text] = keys.tolist()
