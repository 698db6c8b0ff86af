"""Matches a line against bash's HISTIGNORE, which is a colon-separated list of glob patterns.

Matching tracks the set of reachable offsets in the line, so no pattern makes it backtrack.
"""

import re
import string
from collections.abc import Callable

#: An escaped character, a bracket expression, an extglob opener, or any one character.
_TOKEN = r"(?s)\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^\]])*+\]|[?*+@!]\(|."
_BRACKET_ITEM = r"(?s)\[:(\w+):\]|\\?(.)(?:-\\?(.))?"
_CHARACTER_CLASSES: dict[str, Callable[[str], bool]] = {
    "alnum": str.isalnum,
    "alpha": str.isalpha,
    "ascii": str.isascii,
    "blank": lambda char: char in " \t",
    "digit": lambda char: char in string.digits,
    "graph": lambda char: char.isprintable() and char != " ",
    "lower": str.islower,
    "print": str.isprintable,
    "punct": lambda char: char in string.punctuation,
    "space": str.isspace,
    "upper": str.isupper,
    "word": lambda char: char.isalnum() or char == "_",
    "xdigit": lambda char: char in string.hexdigits,
}
#: Extglob groups take quadratic time. A longer line counts as a match for a pattern with one.
_MAX_EXTGLOB_LINE_LENGTH = 1000


def matches_histignore(line: str, patterns: str, *, extglob: bool) -> bool:
    """Return whether one of `patterns` matches all of `line`.

    A pattern with `&`, which stands for the previous line, only suppresses duplicates.
    """
    for pattern in _split_tokens(re.findall(_TOKEN, patterns), ":"):
        if not extglob:
            pattern = [
                part
                for token in pattern
                for part in (token if _is_group_opener(token) else [token])
            ]
        elif len(line) > _MAX_EXTGLOB_LINE_LENGTH and any(map(_is_group_opener, pattern)):
            return True
        if "&" not in pattern and len(line) in _advance_offsets(line, pattern, {0}):
            return True
    return False


def _is_group_opener(token: str) -> bool:
    return len(token) == 2 and token[0] != "\\" and token[1] == "("


def _split_tokens(tokens: list[str], separator: str) -> list[list[str]]:
    """Split `tokens` at each `separator` that is outside extglob groups."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        if token == separator and not depth:
            parts.append([])
            continue
        depth += _is_group_opener(token) - (token == ")" and depth > 0)
        parts[-1].append(token)
    return parts


def _advance_offsets(line: str, tokens: list[str], offsets: set[int]) -> set[int]:
    """Return the offsets in `line` at which a match of `tokens` from one of `offsets` can end."""
    index = 0
    while offsets and index < len(tokens):
        token = tokens[index]
        index += 1
        if _is_group_opener(token):
            group, *_ = _split_tokens(tokens[index:], ")")
            index += len(group) + 1
            offsets = _advance_group(line, token[0], _split_tokens(group, "|"), offsets)
        elif token == "*":
            offsets = set(range(min(offsets), len(line) + 1))
        else:
            offsets = {
                offset + 1
                for offset in offsets
                if offset < len(line) and _matches_character(token, line[offset])
            }
    return offsets


def _advance_group(
    line: str, operator: str, alternatives: list[list[str]], offsets: set[int]
) -> set[int]:
    """Like `_advance_offsets`, for the extglob group `operator(alternatives)`."""

    def match_one_alternative(starts: set[int]) -> set[int]:
        return {end for tokens in alternatives for end in _advance_offsets(line, tokens, starts)}

    ends: set[int] = set()
    if operator == "!":
        for start in offsets:
            ends |= set(range(start, len(line) + 1)) - match_one_alternative({start})
        return ends
    new_ends = match_one_alternative(offsets)
    while new_ends:
        ends |= new_ends
        new_ends = match_one_alternative(new_ends) - ends if operator in "*+" else set()
    return ends | offsets if operator in "?*" else ends


def _matches_character(token: str, char: str) -> bool:
    """Return whether `token`, which is a literal, `?` or a bracket expression, matches `char`."""
    if len(token) == 1 or token[0] == "\\":
        return token == "?" or token[-1] == char
    is_negated = token[1] in "!^"
    return is_negated != any(
        name in _CHARACTER_CLASSES and _CHARACTER_CLASSES[name](char)
        if name
        else first <= char <= (last or first)
        for name, first, last in re.findall(_BRACKET_ITEM, token[1 + is_negated : -1])
    )
