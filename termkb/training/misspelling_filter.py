"""Frequency heuristics that separate a corpus's names and jargon from its misspellings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from termkb.text.tokenizer import is_word
from termkb.training.recipe import Dictionary

#: A word outside the dictionary must occur this often in total, and in trusted sources.
_MIN_COUNT = 6
_MIN_TRUSTED_COUNT = 2
#: The minimum total count of one of the dictionary's rare words.
_MIN_RARE_WORD_COUNT = 2
#: Words with digits or underscores are mostly identifiers of a single project.
_MIN_IDENTIFIER_COUNT = 80
#: A word is a typo if a similar dictionary word is this many times as frequent in trusted sources.
_TYPO_RATIO = 20
#: Long words are rarely similar by coincidence, so a lower ratio suffices for them.
_LONG_WORD_LENGTH = 8
_LONG_WORD_TYPO_RATIO = 4


def filter_misspellings(
    keys: Sequence[str], counts: Counter[str], trusted_counts: Counter[str], dictionary: Dictionary
) -> list[str]:
    """Return the lower-case `keys` that are punctuation or correctly spelled words.

    `counts` covers the whole corpus, and `trusted_counts` only its trusted sources.
    """
    dictionary_keys = {word.lower() for word in dictionary.words} | dictionary.offensive
    rare_keys = {word.lower() for word in dictionary.rare_words}
    max_count_by_signature: dict[str, int] = defaultdict(int)
    for key, count in trusted_counts.items():
        if key in dictionary_keys and count >= _LONG_WORD_TYPO_RATIO:
            for signature in _generate_signatures(key):
                max_count_by_signature[signature] = max(max_count_by_signature[signature], count)

    def is_correctly_spelled(key: str) -> bool:
        if key in dictionary.misspellings:
            return False
        if key in dictionary_keys or len(key) == 1:
            return True
        if not key.replace("'", "").isalpha():
            return is_word(key) and counts[key] >= _MIN_IDENTIFIER_COUNT
        if key.endswith("'s") and key[:-2] in dictionary_keys:
            return counts[key] >= _MIN_COUNT
        if counts[key] < (_MIN_RARE_WORD_COUNT if key in rare_keys else _MIN_COUNT):
            return False
        neighbor_count = max(
            max_count_by_signature.get(signature, 0) for signature in _generate_signatures(key)
        )
        is_inflected = key[-1] in "sdr" and key[:-1] in dictionary_keys
        is_long = len(key) >= _LONG_WORD_LENGTH
        ratio = _LONG_WORD_TYPO_RATIO if is_long and not is_inflected else _TYPO_RATIO
        trusted_count = trusted_counts[key]
        if key in rare_keys:
            return neighbor_count <= ratio**2 * trusted_count
        return trusted_count >= _MIN_TRUSTED_COUNT and neighbor_count <= ratio * trusted_count

    return list(filter(is_correctly_spelled, keys))


def _generate_signatures(key: str) -> Iterator[str]:
    """Yield strings shared by words that differ by one edit, or in doubled letters and vowels."""
    yield key
    collapsed = re.sub(r"(.)\1+", r"\1", key)
    yield "=" + (re.sub("[aei]", "e", collapsed) if len(key) >= _LONG_WORD_LENGTH else collapsed)
    for index in range(len(key)):
        yield key[:index] + key[index + 1 :]
