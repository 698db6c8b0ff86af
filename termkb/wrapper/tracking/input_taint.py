"""Removes input that was not learned from screen text, before that text reaches the engine.

Redaction goes by content, so it does not depend on when, or how often, the input is displayed.
"""

import re
from collections.abc import Iterator

from termkb.text.taint import TaintSet, split_words

#: The length of the shortest prefix, suffix or n-gram that identifies a part of tainted input.
_FRAGMENT_LENGTH = 4
_MAX_AFFIX_LENGTH = 64
#: Longer input is a pasted document. Its n-grams would match most output.
_MAX_SHORT_INPUT_LENGTH = 300
#: After this many learned lines, an echo is above the rows that are sent to the engine.
_ECHO_LIFETIME_LINES = 100
_NON_BLANK = re.compile(r"\S+")
_PUNCTUATION = re.compile(r"[^\w\s]|_")


class InputTaint:
    """Tainted input and its parts: a terminal may echo, or a program read, only a part."""

    def __init__(self) -> None:
        self._short_inputs = TaintSet()
        #: A separate set, so that a large paste or an editor session cannot evict a password.
        self._bulk_inputs = TaintSet()
        #: Tokens whose echo may be on the screen, joined to other output, and when each expires.
        self._recent_tokens: dict[str, int] = {}
        self._line_count = 0

    def add(self, text: str, *, is_bulk: bool = False) -> None:
        """Taint `text`. If `is_bulk`, it is not matched inside longer words."""
        tokens = _split_tokens(text)
        words = [*split_words(text), *tokens]
        is_short = len(text) <= _MAX_SHORT_INPUT_LENGTH
        if is_short:
            words += [affix for word in dict.fromkeys(words) for affix in _generate_affixes(word)]
        if is_bulk or not is_short:
            self._bulk_inputs.add(" ".join(words))
        else:
            self._short_inputs.add(" ".join(words))
            self._recent_tokens |= dict.fromkeys(tokens, self._line_count + _ECHO_LIFETIME_LINES)

    def release_line(self, line: str) -> None:
        """Untaint the words of `line`, which was entered visibly and goes to the engine."""
        words = {*split_words(line), *_split_tokens(line)}
        self._short_inputs.discard(words)
        self._bulk_inputs.discard(words)
        self._line_count += 1
        self._recent_tokens = {
            token: expiry
            for token, expiry in self._recent_tokens.items()
            if expiry > self._line_count and token not in words
        }

    def is_recalled_in(self, line: str, typed_text: str) -> bool:
        """Return whether `line` has a tainted word that is not part of `typed_text`."""
        typed_tokens = " ".join(_split_tokens(typed_text))
        words = {*split_words(line), *_split_tokens(line)}
        return self._matches(" ".join(word for word in words if word not in typed_tokens))

    def redact_text(self, text: str) -> str:
        """Return `text` without the runs of non-blank characters that have tainted input."""
        if not (self._short_inputs or self._bulk_inputs):
            return text
        ngrams = {ngram for token in self._recent_tokens for ngram in _generate_ngrams(token)}

        def is_tainted(run: str) -> bool:
            token = "".join(_split_tokens(run))
            return self._matches(f"{run} {token}") or not ngrams.isdisjoint(_generate_ngrams(token))

        tainted_runs = set(filter(is_tainted, set(text.split())))
        return _NON_BLANK.sub(lambda run: "" if run[0] in tainted_runs else run[0], text)

    def _matches(self, text: str) -> bool:
        return self._short_inputs.matches(text) or self._bulk_inputs.matches(text)


def _split_tokens(text: str) -> list[str]:
    """Split `text` at blanks and drop punctuation, so that `a1!b2` matches however it is quoted."""
    return _PUNCTUATION.sub("", text.casefold()).split()


def _generate_affixes(word: str) -> Iterator[str]:
    for length in range(_FRAGMENT_LENGTH, min(len(word), _MAX_AFFIX_LENGTH)):
        yield word[:length]
        yield word[-length:]


def _generate_ngrams(token: str) -> Iterator[str]:
    """Yield the n-grams of `token`, in which its start and its end each count as a character."""
    padded = f" {token} "
    for index in range(len(padded) - _FRAGMENT_LENGTH + 1):
        yield padded[index : index + _FRAGMENT_LENGTH]
