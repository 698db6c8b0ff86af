"""The engine's result type, and the constants shared by the engine and the front ends."""

import re
from collections.abc import Iterable
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple

#: The part of the ghost text that the accept-word key inserts.
GHOST_WORD_PATTERN = re.compile(r"\s*\S+ ?")

#: The number of suggestions in the strip.
SLOT_COUNT = 3
#: In prose, typing one of these directly after an accepted word replaces its trailing space.
CLOSING_PUNCTUATION = frozenset(".,!?;:)")

#: The name and score of each scorer.
type ScoreTerms = tuple[tuple[str, float], ...]


class Source(StrEnum):
    """The origin of a suggestion. The values appear in logs, `--json` output and weight names."""

    # Command lines
    HISTORY = "history"
    OLDER_HISTORY = "older"
    SEARCH = "search"
    BUNDLE = "bundle"
    ENGLISH = "english"
    FILES = "files"
    PROGRAMS = "programs"
    SPECS = "specs"
    ARGUMENTS = "arguments"
    NAMES = "names"
    SCREEN = "screen"
    # Prose
    USER_PHRASES = "own_phrases"
    USER_WORDS = "own_words"
    NGRAMS = "ngrams"
    WORD_PAIRS = "pairs"
    CHARACTER_MODEL = "letters"
    LU_FORMULA = "lu"
    # Both
    CURRENT_TEXT = "this_text"
    CORRECTION = "typing"
    TRANSFORMER = "transformer"
    # Keypad and pinyin input
    PREDICTION = "expected"
    USER_BIGRAMS = "own_pairs"
    UNIGRAM = "unigram"
    BIGRAM = "bigram"
    PLAIN_WORDS = "plain_words"
    PHRASES = "phrases"
    PINYIN = "pinyin"


#: The sources whose words need not exist anywhere.
GUESSING_SOURCES = frozenset((Source.BUNDLE, Source.ENGLISH))


class Suggestion(NamedTuple):
    """A completion, correction or prediction. `text` replaces the range `start` to the cursor."""

    start: int
    text: str
    #: The probability that the intended line starts with the result of `apply`.
    probability: float = 0.0
    #: A `Source` value.
    source: str = ""
    #: Printed by `termkb suggest --explain`.
    terms: ScoreTerms = ()
    #: The part of `probability` in which the line then ends or continues unpredictably.
    landing: float = 0.0
    #: Whether it extends a destructive command, and so must never be displayed truncated.
    is_destructive: bool = False
    #: The man page's one-line description of the option or subcommand that it starts with.
    description: str = ""

    def apply(self, before: str) -> str:
        """Return the text before the cursor after accepting this, given the text `before`."""
        return before[: self.start] + self.text

    def corrects(self, before: str) -> bool:
        """Return whether accepting this changes any character of the typed text `before`."""
        return not self.text.startswith(before[self.start :])


def sort_by_probability[T](candidates: Iterable[T]) -> list[T]:
    """Return `candidates` by descending `probability` attribute. The sort is stable."""
    return sorted(candidates, key=attrgetter("probability"), reverse=True)
