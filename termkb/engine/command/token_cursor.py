"""Splits a command line at the cursor into complete tokens and the prefix of the next one."""

import re
from typing import NamedTuple

from termkb.text.shell_lexer import parse_line
from termkb.text.shell_syntax import Role
from termkb.text.tokenizer import tokenize_command

_WORD_CHARACTER = re.compile(r"[\w-]")
#: A typed letter matches an unrelated name about once in this many trials.
_LIKELIHOOD_RATIO_PER_LETTER = 12
_MAX_COUNTED_PREFIX_LENGTH = 9
_MAX_ODDS = 10
_MAX_NUMBER_LENGTH = 40


class TokenCursor(NamedTuple):
    """A cursor at the end of `text`."""

    text: str
    #: The complete tokens before the cursor.
    context: list[str]
    #: The typed part of the token at the cursor.
    prefix: str

    @classmethod
    def from_text(cls, text: str) -> TokenCursor:
        tokens = tokenize_command(text)
        prefix = tokens.pop() if _WORD_CHARACTER.fullmatch(text[-1:]) else ""
        return cls(text, tokens, prefix)

    @property
    def start(self) -> int:
        """The index of `prefix` in `text`."""
        return len(self.text) - len(self.prefix)

    @property
    def context_text(self) -> str:
        """The part of `text` before `prefix`."""
        return self.text[: self.start]

    @property
    def is_after_space(self) -> bool:
        return self.context[-1:] == [" "]

    @property
    def is_in_number(self) -> bool:
        """Whether `text` ends in a number, as in `200`, `-5` or `10.0.`, but not in `sha2`."""
        tail = self.text[-_MAX_NUMBER_LENGTH:].rstrip(".:")
        stem = tail.rstrip("0123456789")
        return stem != tail and not stem[-1:].isalpha()

    @property
    def is_after_closing_delimiter(self) -> bool:
        """Whether `text` ends in a bracket, semicolon or quote that no word can be appended to."""
        if not self.text.endswith(("'", '"', ")", "]", ";")):
            return False
        line = parse_line(self.text)
        return not line.open_quote and line.roles[-1] != Role.LITERAL

    @property
    def is_at_command_position(self) -> bool:
        """Whether a shell parses the token at the cursor as a program name."""
        line = parse_line(self.context_text)
        return line.is_command_position and not line.open_word


def compute_prefix_odds(prior_probability: float, prefix: str) -> float:
    """Return the odds of a name with `prior_probability`, given that it matches `prefix`."""
    letter_count = min(len(prefix), _MAX_COUNTED_PREFIX_LENGTH)
    return float(min(prior_probability * _LIKELIHOOD_RATIO_PER_LETTER**letter_count, _MAX_ODDS))
