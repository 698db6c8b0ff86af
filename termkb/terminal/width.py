"""Measures text in terminal columns, and truncates or elides it to a width."""

import re
from bisect import bisect_right
from collections.abc import Sequence

lazy from wcwidth import wcswidth, wcwidth

# A word with its leading separators. The last word also includes the separators after it. A dotted
# number, such as a version, is one word.
_WORD_SEGMENT = re.compile(r"(?P<separators>\W*?)-*\w+(?:[.-]\d\w*)*(?:\W+\Z)?|\W+")
_CHARACTER_SEGMENT = re.compile(r"(?P<separators>).")
#: Excludes code points that are known to be one column wide, so that the strip's labels and most
#: prompts do not import wcwidth: Latin, Greek, Cyrillic, punctuation, arrows, mathematical
#: operators, box drawing, the dingbats of common prompts, and Powerline's symbols.
_NEEDS_WIDTH_LOOKUP = re.compile(
    "[^\x00-\x7f\xa0-\u02ff\u0391-\u0482\u2010-\u2027\u2190-\u22ff\u2500-\u259f"
    "␣✓✔✗✘❮❯➜\ue0a0-\ue0d7]"
)


def get_display_width(text: str) -> int:
    """Return the number of columns that the printable `text` occupies."""
    if text.isascii() or not _NEEDS_WIDTH_LOOKUP.search(text):
        return len(text)
    # Terminals disagree on emoji sequences. The larger width prevents an unexpected wrap.
    return max(wcswidth(text), sum(max(wcwidth(char), 0) for char in text))


def is_single_width(text: str) -> bool:
    """Return whether each character of `text` occupies exactly one column."""
    return all(get_display_width(char) == 1 for char in _NEEDS_WIDTH_LOOKUP.findall(text))


def truncate_to_width(text: str, columns: int) -> str:
    """Return the longest prefix of `text` that fits in `columns`."""
    text = text[: 4 * max(columns, 0)]  # bounds the work, and allows for combining characters
    while (excess := get_display_width(text) - columns) > 0 and text:
        text = text[: -max(excess // 2, 1)]
    return text


def elide_to_width(text: str, columns: int, anchors: Sequence[int], ellipsis: str) -> str:
    """Fit `text` in `columns` by replacing runs of words with `ellipsis`.

    In order of priority it keeps the words at the character indices `anchors`, the first word,
    and any others. If whole words fill at most half of `columns`, it elides characters instead:
    those in the middle of a single word, or else all but one run around the first anchor.
    """
    if get_display_width(text) <= max(columns, 0):
        return text
    words = list(_WORD_SEGMENT.finditer(text))
    priority_runs = _prioritize_segments(words, anchors)
    elided = _fit_segments(words, priority_runs, columns, ellipsis)
    if 2 * get_display_width(elided) > columns:
        return elided
    characters = list(_CHARACTER_SEGMENT.finditer(text))
    if len(words) == 1:
        priority_runs = _prioritize_segments(characters, anchors)
    else:  # single characters of several words would be illegible
        word = words[priority_runs[0][0]]
        word_start = word.start() + len(word["separators"] or "")
        start = anchors[0] if anchors and word_start < anchors[0] < word.end() else word_start
        forward, backward = range(start, len(characters)), range(start)[::-1]
        word_runs = forward[: word.end() - start], backward[: start - word_start]
        priority_runs = [*word_runs, forward, backward]
    return _fit_segments(characters, priority_runs, columns, ellipsis)


def _fit_segments(
    segments: Sequence[re.Match[str]],
    priority_runs: Sequence[Sequence[int]],
    columns: int,
    ellipsis: str,
) -> str:
    """Add the `segments` at `priority_runs` while the result fits in `columns`, and return it."""
    kept_indices: set[int] = set()
    elided = ""
    for indices in priority_runs:
        for index in indices:
            if index in kept_indices:
                continue
            candidate = _join_segments(segments, kept_indices | {index}, ellipsis)
            if get_display_width(candidate) > columns:
                break
            kept_indices.add(index)
            elided = candidate
        if not kept_indices:
            break
    return elided


def _prioritize_segments(
    segments: Sequence[re.Match[str]], anchors: Sequence[int]
) -> list[Sequence[int]]:
    """Return runs of segment indices, by priority. A run ends at a segment that does not fit."""
    starts = [segment.start() for segment in segments]
    anchor_runs = [[bisect_right(starts, anchor) - 1] for anchor in anchors]
    last_space_index = bisect_right(starts, segments[0].string.rfind(" ")) - 1
    forward = range(len(segments))
    backward = forward[::-1]
    last_word = backward[: len(segments) - last_space_index] if anchors else ()
    return [*anchor_runs, [0], last_word, forward, backward]


def _join_segments(segments: Sequence[re.Match[str]], kept_indices: set[int], ellipsis: str) -> str:
    """Join the segments at `kept_indices`, with `ellipsis` for each gap."""
    parts = []
    for index in sorted(kept_indices):
        segment = segments[index]
        if index == 0 or index - 1 in kept_indices:
            parts.append(segment[0])
        else:
            parts.append(ellipsis + segment[0].removeprefix(segment["separators"] or ""))
    if len(segments) - 1 not in kept_indices:
        parts.append(ellipsis)
    return "".join(parts)


def wrap_to_width(text: str, column_count: int, *, at_spaces: bool = False) -> list[str]:
    """Split `text` into rows by display width, which `textwrap` does not support."""
    rows = []
    while row := truncate_to_width(text, column_count):
        if at_spaces and len(row) < len(text):
            row = text[: len(row) + 1].rpartition(" ")[0] or row
        rows.append(row)
        text = text[len(row) :].lstrip(" " if at_spaces else "")
    return rows
