"""A distribution over names that are outside the bundle, and their extraction from text."""

import re
from collections.abc import Iterator, Mapping
from heapq import nlargest

from termkb.history.privacy.secrets.randomness import is_hash, is_password_like
from termkb.text.prefix_search import find_prefix_range

_MAX_MATCH_COUNT = 4
#: A word, an identifier, a file name or a path. It has no shell metacharacter.
_NAME_PATTERN = r"(?<![\w@])[^\W\d]\w*(?:[./-]\w+)*"
_MIN_NAME_LENGTH, _MAX_NAME_LENGTH = 4, 60
#: The weight of a plain word, relative to that of an identifier.
_PLAIN_WORD_WEIGHT = 0.2


class NameDistribution:
    """Names with probabilities in proportion to `weights`, and a total of `total_probability`."""

    def __init__(self, weights: Mapping[str, float], total_probability: float = 1.0) -> None:
        scale = total_probability / (sum(weights.values()) or 1)
        entries = sorted((name.lower(), name, scale * weight) for name, weight in weights.items())
        self._keys = [key for key, _, _ in entries]
        self._entries = [(probability, name) for _, name, probability in entries]

    def find_completions(self, prefix: str) -> dict[str, float]:
        """Return the most probable names that start with `prefix` in any letter case."""
        matches = self._entries[find_prefix_range(self._keys, prefix.lower())]
        return {name: probability for probability, name in nlargest(_MAX_MATCH_COUNT, matches)}


def iter_weighted_names(row: str) -> Iterator[tuple[str, float]]:
    """Yield the names in `row` and their dotted or path components, except possible secrets."""
    for compound in re.findall(_NAME_PATTERN, row):
        components = dict.fromkeys(re.split("[./]", compound))
        if any(map(_may_be_secret, components)):
            continue
        for name in {compound: None, compound.rpartition("/")[2]: None} | components:
            if _MIN_NAME_LENGTH <= len(name) <= _MAX_NAME_LENGTH and not name[0].isdigit():
                yield name, _PLAIN_WORD_WEIGHT if is_plain_word(name) else 1.0


def is_plain_word(name: str) -> bool:
    """Return whether `name` has only letters, of which at most the first is a capital."""
    return name.isalpha() and name[1:] == name[1:].lower()


def _may_be_secret(name: str) -> bool:
    return (not name.replace("_", "").isalpha() and is_hash(name)) or is_password_like(name)
