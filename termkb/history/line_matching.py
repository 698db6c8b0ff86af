"""Matches a search query against one line: by fragments, by initials, or with typos.

Every `text` and `fragment` here has passed through `fold_case`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

#: "word" means that every fragment starts a word, and "substring" that one starts inside a word.
type MatchKind = Literal["word", "substring", "initials", "typo"]
type Span = tuple[int, int]

#: Almost any line is within one edit of a shorter fragment.
MIN_TYPO_FRAGMENT_LENGTH = 4
MAX_ABBREVIATION_LENGTH = 6
#: Initials come from this prefix of a line.
_MAX_ABBREVIATED_LENGTH = 100
_WORD_PATTERN = re.compile(r"[^\W_]+")
_INITIAL_PATTERN = re.compile(r"([^\W_])[^\W_]*")
_FIRST_INITIALS_PATTERN = re.compile(r"[\W_]*+([^\W_])[^\W_]*+[\W_]++([^\W_])")

# Qualities are log odds, on the scale of the frequency and recency terms of the ranking.
_WHOLE_WORD_QUALITY = 1.0
_INSIDE_WORD_QUALITY = -4.0
_LINE_START_BONUS = 0.5
_PHRASE_BONUS = 1.5
_INITIALS_QUALITY = -1.0
#: For each letter of an abbreviation that is not an initial, as the `o` of `gco`.
_INNER_LETTER_PENALTY = 1.0


class LineMatch(NamedTuple):
    kind: MatchKind
    quality: float
    spans: Sequence[Span]


def fold_case(text: str) -> str:
    """Return `text` in lower case. Each character maps to one, regardless of its neighbors."""
    if text.isascii():
        return text.lower()
    return text.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


def extract_initials(text: str) -> str:
    """Return the first character of each run of letters and digits: `gcm` for `git commit -m`."""
    return "".join(_INITIAL_PATTERN.findall(text, 0, _MAX_ABBREVIATED_LENGTH))


def is_abbreviation(fragments: Sequence[str]) -> bool:
    """Return whether `fragments` is one short word, which `match_initials` accepts."""
    return (
        len(fragments) == 1
        and 2 <= len(fragments[0]) <= MAX_ABBREVIATION_LENGTH
        and fragments[0].isalnum()
    )


def match_fragments(fragments: Sequence[str], text: str) -> LineMatch | None:
    """Match if `text` contains all of `fragments`, in any order."""
    for fragment in fragments:
        if fragment not in text:
            return None
    spans = [_find_best_span(fragment, text) for fragment in fragments]
    is_at_word_starts = all(_is_word_boundary(text, start) for start, _ in spans)
    quality = _compute_quality(text, spans)
    if len(fragments) > 1 and " ".join(fragments) in text:
        quality += _PHRASE_BONUS
    return LineMatch("word" if is_at_word_starts else "substring", quality, spans)


def match_initials(abbreviation: str, text: str) -> LineMatch | None:
    """Match if `abbreviation` has the initials of the first two or more words of `text`.

    Other letters of a word may follow its initial, so `gco` and `gst` match `git checkout` and
    `git status`. Such letters must not outnumber the initials.
    """
    initials = _FIRST_INITIALS_PATTERN.match(text, 0, _MAX_ABBREVIATED_LENGTH)
    if not initials or initials[1] != abbreviation[0] or initials[2] not in abbreviation[1:]:
        return None
    words = _WORD_PATTERN.finditer(text, 0, _MAX_ABBREVIATED_LENGTH)
    #: The offsets in `text` of the matched characters, for each viable prefix of `abbreviation`.
    alignments: list[list[int]] = [[]]
    best_match = None
    for word_count, word in enumerate(words, 1):
        alignments = [
            extended
            for offsets in alignments
            for extended in _extend_alignment(offsets, abbreviation, text, word.span())
        ]
        if not alignments:
            break
        inner_count = len(abbreviation) - word_count
        for offsets in alignments:
            if len(offsets) == len(abbreviation) and word_count >= max(2, inner_count):
                quality = _INITIALS_QUALITY - _INNER_LETTER_PENALTY * inner_count
                best_match = LineMatch("initials", quality, [(at, at + 1) for at in offsets])
    return best_match


def match_with_typos(fragments: Sequence[str], text: str) -> LineMatch | None:
    """Like `match_fragments`, but some fragments are one edit away from the start of a word."""
    spans = []
    typo_count = 0
    for fragment in fragments:
        if fragment in text:
            spans.append(_find_best_span(fragment, text))
        elif span := _find_span_with_typo(fragment, text):
            spans.append(span)
            typo_count += 1
        else:
            return None
    if not typo_count:
        return None
    return LineMatch(
        "typo", _compute_quality(text, spans) + _INSIDE_WORD_QUALITY * typo_count, spans
    )


def _is_word_boundary(text: str, offset: int) -> bool:
    return offset in (0, len(text)) or not text[offset - 1 : offset + 1].isalnum()


def _find_best_span(fragment: str, text: str) -> Span:
    """Return the first occurrence of `fragment` that starts a word, or else the first of all."""
    start = first_start = text.index(fragment)
    while start >= 0 and not _is_word_boundary(text, start):
        start = text.find(fragment, start + 1)
    start = max(start, first_start)
    return start, start + len(fragment)


def _compute_quality(text: str, spans: Sequence[Span]) -> float:
    quality = _LINE_START_BONUS if spans and spans[0][0] == 0 else 0.0
    for start, end in spans:
        if not _is_word_boundary(text, start):
            quality += _INSIDE_WORD_QUALITY
        elif _is_word_boundary(text, end):
            quality += _WHOLE_WORD_QUALITY
    return quality


def _extend_alignment(
    offsets: list[int], abbreviation: str, text: str, word_span: Span
) -> Iterator[list[int]]:
    """Yield `offsets` extended by the word's initial, and then by each further letter in it."""
    offset, word_end = word_span
    if abbreviation[len(offsets) : len(offsets) + 1] != text[offset]:
        return
    while offset >= 0:
        offsets = [*offsets, offset]
        yield offsets
        if len(offsets) == len(abbreviation):
            return
        offset = text.find(abbreviation[len(offsets)], offset + 1, word_end)


def _find_span_with_typo(fragment: str, text: str) -> Span | None:
    """Return a span that starts a word and is one edit or transposition away from `fragment`."""
    if len(fragment) < MIN_TYPO_FRAGMENT_LENGTH:
        return None
    # One edit leaves the characters before the middle one, or those after it, unchanged.
    middle = len(fragment) // 2
    for part, shifts in (
        (fragment[:middle], (0,)),
        (fragment[middle + 1 :], (middle + 1, middle + 2, middle)),
    ):
        offset = text.find(part)
        while offset >= 0:
            for shift in shifts:
                start = offset - shift
                if (
                    start >= 0
                    and _is_word_boundary(text, start)
                    and (
                        length := _match_one_edit(fragment, text[start : start + len(fragment) + 1])
                    )
                ):
                    return start, start + length
            offset = text.find(part, offset + 1)
    return None


def _match_one_edit(fragment: str, window: str) -> int:
    """Return the length of a prefix of `window` that is one edit away from `fragment`, or 0."""
    index = 0
    for typed, actual in zip(fragment, window, strict=False):
        if typed != actual:
            break
        index += 1
    typed_rest, actual_rest = fragment[index:], window[index:]
    if actual_rest.startswith(typed_rest[1::-1] + typed_rest[2:]):
        return len(fragment)
    if actual_rest.startswith(typed_rest, 1) and not actual_rest[0].isspace():
        return len(fragment) + 1
    if actual_rest.startswith(typed_rest[1:], 1) and not actual_rest[0].isspace():
        return len(fragment)
    return len(fragment) - 1 if actual_rest.startswith(typed_rest[1:]) else 0
