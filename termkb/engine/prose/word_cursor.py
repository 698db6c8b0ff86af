"""Parses the word at the end of prose text, and formats suggestions to match it."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from termkb.text.tokenizer import (
    END_TOKEN,
    UNKNOWN_TOKEN,
    find_open_word,
    is_unspaced,
    normalize_text,
    tokenize_prose,
)

_MAX_CONTEXT_LENGTH = 200
_MIN_LABEL_LENGTH = 4
#: A word after one of these is part of an option, path, address or variable.
_CODE_PREFIX_CHARACTERS = frozenset("-_/\\@.#$=~")
_CJK_PUNCTUATION = "，。、！？"
_SPACED_PUNCTUATION_PATTERN = re.compile(r"(?:[^\W\d_]{2}[.:]|\D[,;!?])\Z")
_OPENING_PUNCTUATION_PATTERN = re.compile(r"""(?:^|\s)["“(]\Z""")
_IDENTIFIER_PART_PATTERN = re.compile(r"(?:(?<=_)[A-Za-z]+|(?<=[a-z])[A-Z][a-z]*)\Z")
#: The start of a hyphenated word, or an ellipsis. Neither starts an option or a path.
_COMPOUND_HEAD_PATTERN = re.compile(r"""(?:(?:^|[\s"(])(?:[^\W_]+-)+|[^\W_]\.{2,})\Z""")
_ALL_CAPS_PATTERN = re.compile(r"\b[A-Z]{2,}\W+[A-Z]{2,}\W+\Z")


@lru_cache(4)
def _tokenize_last_sentence(text: str) -> tuple[str, ...]:
    tokens = tokenize_prose(text)
    if END_TOKEN not in tokens:
        return tuple(tokens)
    return tuple(tokens[len(tokens) - tokens[::-1].index(END_TOKEN) :])


class WordCursor(NamedTuple):
    """The open word, which the next key may extend, and its left context."""

    #: The text before the open word, and the tokens of the last sentence of that text.
    before: str
    sentence: tuple[str, ...]
    #: The open word as typed, and as a vocabulary key (normalized and lowercase).
    typed: str
    key: str
    #: Whether the open word is the last part of an identifier, as in `max_len` or `MaxLen`.
    is_identifier_part: bool = False

    @classmethod
    def from_text(cls, text: str) -> WordCursor:
        """Return the cursor at the end of `text`."""
        typed = find_open_word(text)
        before = text[: len(text) - len(typed)][-_MAX_CONTEXT_LENGTH:]
        needs_space = not typed and _SPACED_PUNCTUATION_PATTERN.search(before[-3:])
        sentence = _tokenize_last_sentence(f"{before} " if needs_space else before)
        return cls(before, sentence, typed, normalize_text(typed).lower())

    def get_identifier_part(self) -> WordCursor | None:
        """Return a cursor for the last part of the open word, if it is a compound identifier."""
        if not (match := _IDENTIFIER_PART_PATTERN.search(self.typed)):
            return None
        before, part = self.before + self.typed[: match.start()], match[0]
        return WordCursor(before, (UNKNOWN_TOKEN,), part, part.lower(), is_identifier_part=True)

    @property
    def is_in_code(self) -> bool:
        """Whether the open word is source code, where a word rarely has a trailing space."""
        return self.is_identifier_part or (bool(self.typed) and self.before.endswith(("`", "::")))

    @property
    def is_sentence_start(self) -> bool:
        """Whether only opening punctuation precedes the open word in its sentence."""
        return all(token in "\"'(*" for token in self.sentence)

    @property
    def is_label(self) -> bool:
        """Whether the open word is a long lowercase first word, and so a label or a keyword."""
        return not self.sentence and len(self.typed) >= _MIN_LABEL_LENGTH and self.typed.islower()

    @property
    def is_capitalized(self) -> bool | None:
        """Whether the open word starts in uppercase; None if its case is uninformative."""
        starts_uppercase = self.typed[:1].isupper()
        if starts_uppercase and self.is_in_code:
            return False  # identifiers capitalize lowercase words
        if starts_uppercase and (self.is_sentence_start or self._is_all_caps):
            return None
        return None if self.typed in ("", "i'", "i’") else starts_uppercase

    @property
    def _is_all_caps(self) -> bool:
        """Whether the open word is in uppercase, or is too short to tell and follows such words."""
        if len(self.typed) > 1:
            return self.typed.isupper()
        if self.typed.islower() or not self.before[-3:].isupper():
            return False
        return bool(_ALL_CAPS_PATTERN.search(self.before[-40:]))

    @property
    def is_correctable(self) -> bool:
        """Whether spelling correction applies: not to numbers, options, paths or URLs."""
        if self.is_identifier_part or self.is_literal:
            return False
        return self.key.replace("'", "").isalpha()

    @property
    def is_plain_word(self) -> bool:
        """Whether the open word is running text: no acronym, identifier or part of a code span."""
        is_attached = self.is_in_code or self.before.endswith("-")
        if not self.is_correctable or is_attached or self.before.count("`") % 2:
            return False
        return self.typed[1:] == self.typed[1:].lower() and self.typed[-1].isalpha()

    @property
    def is_literal(self) -> bool:
        """Whether even the open word's case is fixed, as in an option, a path or an address."""
        before = self.before
        return before[-1:] in _CODE_PREFIX_CHARACTERS and not _COMPOUND_HEAD_PATTERN.search(
            before[-40:]
        )

    @property
    def separator(self) -> str | None:
        """The text to insert before a suggested word; None if no word can start here."""
        previous = self.before[-1:]
        if self.typed or not previous or previous.isspace():
            return ""
        if is_unspaced(previous) or previous in _CJK_PUNCTUATION:
            return ""
        if _OPENING_PUNCTUATION_PATTERN.search(self.before[-2:]):
            return ""
        return " " if _SPACED_PUNCTUATION_PATTERN.search(self.before[-3:]) else None

    def format_word(self, word: str) -> str:
        """Return `word` in the letter case, apostrophe style and Unicode form of the typed text."""
        typed = self.typed
        if (self.is_in_code or self.is_literal) and word.lower().startswith(self.key):
            word = typed + word[len(typed) :]
        elif self.is_in_code and typed.islower():
            word = word.lower()
        if self._is_all_caps and (self.is_in_code or word[:2] != typed[:2]):
            word = word.upper()
        elif (typed[0].isupper() if typed else self.is_sentence_start) and word.islower():
            word = word[0].upper() + word[1:]
        return self.format_successor(word, is_all_caps=False)

    def format_successor(self, word: str, is_all_caps: bool) -> str:
        """Return `word` in the typed apostrophe style and Unicode form, to follow the open word."""
        typed = self.typed
        if "'" in word and ("’" in typed or ("’" in self.before and "'" not in typed)):
            word = word.replace("'", "’")
        if not typed.isascii() and not unicodedata.is_normalized("NFC", typed):
            word = unicodedata.normalize("NFD", word)
        return word.upper() if is_all_caps else word
