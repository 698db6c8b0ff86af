"""Measures the correction of words that a simulated user mistypes on a touch keyboard."""

import random
import re
from collections.abc import Iterator, Sequence

from termkb.engine.engine import Engine
from termkb.evaluation.metrics import Metrics, find_rank
from termkb.evaluation.simulated_user import get_strip_lines
from termkb.keystrokes import Key
from termkb.text.keyboard_layouts import LayoutName, compute_neighbor_weights

DEFAULT_ERROR_RATE = 0.08
#: Of the errors, the fractions that are a neighboring key, an omission, and an extra neighbor.
_ERROR_FRACTIONS = (0.84, 0.08, 0.08)
#: A key with a lower weight only touches the corner of the intended one.
_MIN_NEIGHBOR_WEIGHT = 0.1
_SEED = 1
#: A lowercase word that is no part of an identifier, a contraction or a compound.
_WORD_PATTERN = re.compile(r"(?<![\w'’-])[^\W\d_]{2,}(?![\w'’-])")


class TouchTypist:
    """Mistypes each letter with the probability `error_rate`. All neighbors are equally likely."""

    def __init__(self, layout: LayoutName, error_rate: float) -> None:
        self._random = random.Random(_SEED)
        self._weights = [1 - error_rate, *(error_rate * fraction for fraction in _ERROR_FRACTIONS)]
        self._neighbors = {
            key: [
                neighbor
                for neighbor, weight in weights.items()
                if neighbor.isalpha() and weight >= _MIN_NEIGHBOR_WEIGHT
            ]
            for key, weights in compute_neighbor_weights(layout).items()
        }

    def iter_mistyped_words(self, line: str) -> Iterator[tuple[re.Match[str], str]]:
        """Yield each word of `line` that gets a typo, with the text that is typed for it."""
        for match in _WORD_PATTERN.finditer(line):
            if match[0].islower():
                typed = "".join(map(self._type_letter, match[0]))
                if typed not in ("", match[0]):
                    yield match, typed

    def _type_letter(self, letter: str) -> str:
        neighbor = self._random.choice(self._neighbors.get(letter) or [letter])
        return self._random.choices([letter, neighbor, "", letter + neighbor], self._weights)[0]


def measure_touch_correction(
    engine: Engine, lines: Sequence[str], typist: TouchTypist, *, should_learn: bool
) -> Metrics:
    """Return the percentage of the mistyped words that the strip has first, and at all.

    With `should_learn`, the engine learns each line, and the keys with which it was corrected.
    """
    ranks = []
    for line in lines:
        keys: list[Key] = []
        position = 0
        for match, typed in typist.iter_mistyped_words(line):
            suggested_lines = get_strip_lines(engine, line[: match.start()] + typed)
            ranks.append(find_rank(line[: match.end()], list(map(str.rstrip, suggested_lines))))
            keys += _type_text(line[position : match.start()] + typed)
            keys.append(Key(0, "take", match[0], typed, "1"))
            position = match.end()
        if should_learn:
            engine.learn(line, keys=keys + _type_text(line[position:]))
    if not ranks:
        return {"touch_top1": None, "touch_top3": None}
    return {
        "touch_top1": 100 * ranks.count(1) / len(ranks),
        "touch_top3": 100 * (1 - ranks.count(None) / len(ranks)),
    }


def _type_text(text: str) -> list[Key]:
    return [Key(0, "type", character) for character in text]
