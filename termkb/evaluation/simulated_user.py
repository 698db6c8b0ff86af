"""A simulated user, who knows the target line and accepts the suggestion that advances furthest."""

import re
from collections.abc import Callable, Sequence

from termkb.engine.engine import Engine
from termkb.keystrokes import Impression
from termkb.suggestion import CLOSING_PUNCTUATION, GHOST_WORD_PATTERN

#: Given the text so far, returns the line that would result from accepting each suggestion.
type LineSuggester = Callable[[str], Sequence[str]]

_WORD_PATTERN = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_MANUAL_CORRECTION_KEY_COUNT = 2  # in addition to the word's letters


def get_displayed_lines(engine: Engine, before: str) -> list[str]:
    """Return the lines for the strip's suggestions, the whole ghost text, and its first word."""
    ghost = engine.continuation(before)
    lines = [suggestion.apply(before) for suggestion in engine.suggest(before, beside=ghost)]
    first_word = GHOST_WORD_PATTERN.match(ghost)
    return [*lines, before + ghost, before + first_word[0]] if first_word else lines


def get_strip_lines(engine: Engine, before: str) -> list[str]:
    """Return the lines for the strip's suggestions when no ghost text is displayed."""
    return [suggestion.apply(before) for suggestion in engine.suggest(before, beside="")]


def simulate_typing(
    line: str, suggest_lines: LineSuggester, *, prose: bool = False
) -> list[Impression]:
    """Return the impression before each key that it takes to enter `line`, excluding Enter."""
    impressions: list[Impression] = []
    position = 0
    while position < len(line):
        suggested_lines = suggest_lines(line[:position])
        impressions.append((line[:position], suggested_lines))
        position = max(position + 1, _find_furthest_position(line, suggested_lines, prose=prose))
    return impressions


def count_keys_with_typos(line: str, suggest_lines: LineSuggester) -> int:
    """Return the key count for `line` in Lu's correction test.

    The first letter of each word is mistyped as `a`, or as `b` if it is `a`.
    """
    key_count = position = 0
    for word_match in _WORD_PATTERN.finditer(line):
        if word_match.start() >= position:
            key_count += word_match.start() - position
            word_key_count, position = _simulate_correction(line, word_match, suggest_lines)
            key_count += word_key_count
    return key_count + len(line) - position


def _simulate_correction(
    line: str, word_match: re.Match[str], suggest_lines: LineSuggester
) -> tuple[int, int]:
    """Return the key count for one mistyped word, and the position in `line` that it reaches."""
    word, (word_start, word_end) = word_match[0], word_match.span()
    wrong_letter = "b" if word[0] in "aA" else "a"
    if word[0].isupper():
        wrong_letter = wrong_letter.upper()
    mistyped_line = line[:word_start] + wrong_letter + word[1:]
    for cursor in range(word_start + 1, word_end + 1):
        position = _find_furthest_position(line, suggest_lines(mistyped_line[:cursor]), prose=True)
        if position >= word_end:
            return cursor - word_start + 1, position
    return len(word) + _MANUAL_CORRECTION_KEY_COUNT, word_end


def _find_furthest_position(line: str, suggested_lines: Sequence[str], *, prose: bool) -> int:
    lengths = (_get_accepted_length(line, suggested, prose=prose) for suggested in suggested_lines)
    return max(lengths, default=0)


def _get_accepted_length(line: str, suggested_line: str, *, prose: bool) -> int:
    """Return the length of the prefix of `line` that `suggested_line` enters, or 0 if it is wrong.

    In `prose`, closing punctuation replaces the trailing space of an accepted word.
    """
    if f"{line} ".startswith(suggested_line):
        return min(len(suggested_line), len(line))
    prefix = suggested_line.removesuffix(" ")
    if prose and line.startswith(prefix) and line[len(prefix)] in CLOSING_PUNCTUATION:
        return len(prefix)
    return 0
