"""Finds the words that reflect a corpus's subjects, and that are counted as unknown words."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import compress, count
from pathlib import Path

from termkb.system.text_files import read_text_blocks
from termkb.text.tokenizer import UNKNOWN_TOKEN, is_word, tokenize_prose

_MIN_OVERUSED_COUNT = 15
#: The minimum ratio of a word's frequency in the source to its general frequency.
_MIN_NAME_RATIO, _MIN_WORD_RATIO = 15, 60
_UNLISTED_WORD_FREQUENCY = 1e-8
#: A more frequent word reflects the source's style, as `Hi` and `I'm` do in dialogues.
_MAX_GENERAL_FREQUENCY = 4e-5


def find_overused_words(path: Path, frequencies: Mapping[str, float]) -> frozenset[str]:
    """Return the words that are far more frequent in the text at `path` than in `frequencies`.

    In fiction and in scripted dialogues these are the characters and the script's subjects.
    """
    counts: Counter[str] = Counter()
    for block in read_text_blocks(path):
        counts.update(filter(is_word, tokenize_prose(block)))
    total_count = counts.total()

    def is_overused(word: str) -> bool:
        # A capitalized word that is also frequent in lowercase is no name: it starts sentences.
        is_name = word[0].isupper() and counts[word.lower()] < counts[word] / 10
        general_frequency = frequencies.get(word.lower(), _UNLISTED_WORD_FREQUENCY)
        if general_frequency > _MAX_GENERAL_FREQUENCY:
            return False
        min_ratio = _MIN_NAME_RATIO if is_name else _MIN_WORD_RATIO
        return counts[word] >= max(_MIN_OVERUSED_COUNT, min_ratio * general_frequency * total_count)

    return frozenset(filter(is_overused, counts))


def mask_titled_names(tokens: list[str], titles: Collection[str]) -> None:
    """Replace the name after each of `titles` in `tokens`, such as `Mr.`, with an unknown word."""
    for title_index in compress(count(), map(titles.__contains__, tokens)):
        name_index = title_index + 1 + (tokens[title_index + 1 : title_index + 2] == ["."])
        if name_index < len(tokens) and tokens[name_index][:1].isupper():
            tokens[name_index] = UNKNOWN_TOKEN
