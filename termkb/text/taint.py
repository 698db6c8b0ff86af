"""Text that must never be read back from the screen. It is held in memory only."""

import re
from collections.abc import Iterable

#: A shorter word is not a secret by itself, and would match much unrelated output.
MIN_WORD_LENGTH = 3
_MAX_WORD_COUNT = 20_000
_WORD = re.compile(rf"[^\W_]{{{MIN_WORD_LENGTH},}}")
_NON_BLANK = re.compile(r"\S+")


class TaintSet:
    """The alphanumeric words of tainted text: hidden, typed ahead, rejected or forgotten.

    Matching by word finds the text however a program quotes, escapes or splits it at punctuation
    when it prints it. Letter case is ignored, because databases fold the case of names.
    """

    def __init__(self) -> None:
        self._words: dict[str, None] = {}

    def __bool__(self) -> bool:
        return bool(self._words)

    def add(self, text: str) -> None:
        """Taint the words of `text`. Past 20,000 words, the oldest are dropped."""
        self._words |= dict.fromkeys(split_words(text))
        if len(self._words) > _MAX_WORD_COUNT:
            self._words = dict.fromkeys(list(self._words)[-_MAX_WORD_COUNT:])

    def discard(self, words: Iterable[str]) -> None:
        """Stop treating `words`, as returned by `split_words`, as tainted."""
        for word in words:
            self._words.pop(word, None)

    def matches(self, text: str) -> bool:
        """Return whether `text` has a tainted word."""
        return not self._words.keys().isdisjoint(split_words(text))

    def redact(self, text: str) -> str:
        """Return `text` without the runs of non-blank characters that have a tainted word."""
        if not self.matches(text):
            return text
        return _NON_BLANK.sub(lambda run: "" if self.matches(run[0]) else run[0], text)


def split_words(text: str) -> list[str]:
    """Return the case-folded words of `text` that are long enough to be tainted."""
    return _WORD.findall(text.casefold())
