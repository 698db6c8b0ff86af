"""Reads the input line, the output above it and the rows below it from the input area."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from termkb.terminal.grid import Grid
from termkb.terminal.row import Row
from termkb.wrapper.tracking.input_area import InputArea
lazy from termkb.wrapper.tracking.box_text import iter_box_texts, read_text_after_caret

_MAX_OUTPUT_ROW_COUNT = 100
_MAX_LABEL_DISTANCE_ROWS = 3
_PROMPT_PREFIX_LENGTH = 8
#: What IPython prints at the start of each further row of a long line.
_CONTINUATION_MARGIN = re.compile(r" *(?:\.\.\.: |⋮ )?")
#: The spaces before a right prompt, if the line began with one, and if it did not.
_MIN_RIGHT_PROMPT_GAP = 2
_MIN_NEW_RIGHT_PROMPT_GAP = 4


class LineQuery(NamedTuple):
    """What is known of the line that is looked for."""

    prompt: str
    has_right_prompt: bool = False
    #: The text before the cursor as predicted from the keys, if it can be.
    expected_text: str | None = None
    #: How many characters of `expected_text` have been seen on the screen.
    verified_length: int = 0


class LineCandidate(NamedTuple):
    """One interpretation of the rows around the cursor as an input line."""

    before_cursor: str
    #: Without dim text, a right prompt and trailing spaces.
    after_cursor: str


def iter_line_candidates(area: InputArea, query: LineQuery) -> Iterator[LineCandidate]:
    """Yield each interpretation of the cursor's line after the prompt, most probable first."""
    if area.kind == "box":
        after_cursor = read_text_after_caret(area)
        texts = iter_box_texts(area, query.prompt, query.expected_text, query.verified_length)
    elif area.kind == "none":
        return
    else:
        end = _find_right_prompt(area, area.x, query)
        after_cursor = area.row.get_undimmed_text(area.x, end)
        after_cursor = (after_cursor + (_read_rows_below(area) if end is None else "")).rstrip()
        texts = _iter_texts_after_prompt(area, query.prompt, area.row.get_text(0, area.x))
    for before_cursor in texts:
        yield LineCandidate(before_cursor, after_cursor)


def iter_complete_lines(grid: Grid, query: LineQuery) -> Iterator[str]:
    """Yield each interpretation of a line that follows the prompt and ends in the cursor's row."""
    if _read_rows_below(grid).strip():
        return
    for end in (_find_right_prompt(grid, 0, query), grid.columns):
        if end is not None:
            last_row_text = grid.row.get_text(0, end)
            yield from map(str.rstrip, _iter_texts_after_prompt(grid, query.prompt, last_row_text))


def iter_previous_lines(pane: InputArea, query: LineQuery) -> Iterator[str]:
    """Yield each interpretation of the last line above the cursor's that has the prompt."""
    prefix = query.prompt[:_PROMPT_PREFIX_LENGTH].rstrip()
    end = pane.find_line_start(pane.y)
    starts = (y for y in reversed(range(end)) if pane.rows[y].get_full_text().startswith(prefix))
    for y in range(next(starts, end), end):
        yield from iter_complete_lines(Grid(pane.columns, pane.rows[: y + 1], 0, y), query)
        if not may_continue(pane.rows[y], pane):
            break


def mark_input_rows(grid: Grid, prompt: str) -> None:
    """Set `is_input` on the rows from `prompt` to the cursor."""
    prefix = prompt[:_PROMPT_PREFIX_LENGTH].rstrip()
    starts = (y for y in _iter_line_starts(grid) if grid.rows[y].get_full_text().startswith(prefix))
    for row in grid.rows[next(starts, grid.y) : grid.y + 1]:
        row.is_input = True


def read_command_outputs(grid: Grid) -> list[str]:
    """Return the output that follows each recent input row above the cursor, oldest first."""
    line_start = grid.find_line_start(grid.y)
    outputs = [""]
    for row in grid.rows[max(line_start - _MAX_OUTPUT_ROW_COUNT, 0) : line_start]:
        if row.is_input:
            outputs.append("")
        else:
            text = row.get_full_text()
            outputs[-1] += text if row.is_wrapped else text.rstrip() + "\n"
    return outputs


def is_directly_below_input(grid: Grid) -> bool:
    """Return whether the row above the cursor's line belongs to a submitted line."""
    line_start = grid.find_line_start(grid.y)
    return line_start > 0 and grid.rows[line_start - 1].is_input


def read_label(grid: Grid) -> str:
    """Return the last non-blank line of output just above the cursor's line, or ""."""
    line_start = grid.find_line_start(grid.y)
    for y in reversed(range(max(line_start - _MAX_LABEL_DISTANCE_ROWS, 0), line_start)):
        if grid.rows[y].is_input:
            break
        rows = grid.rows[grid.find_line_start(y) : y + 1]
        if label := "".join(map(Row.get_full_text, rows)).strip():
            return label
    return ""


def count_used_rows_below(grid: Grid) -> int:
    """Return the distance from the cursor to the last non-blank row, such as a menu's."""
    rows_below = enumerate(grid.rows[grid.y + 1 :], 1)
    return max((distance for distance, row in rows_below if row.get_full_text().strip()), default=0)


def read_footer_rows(area: InputArea) -> list[Row]:
    """Return the used rows below the input: those of a toolbar, a hint or a menu."""
    rows: Iterable[Row] = area.rows[_find_line_end(area) + 1 :]
    if area.kind == "box":  # another pane may follow
        rows = takewhile(lambda row: not row.get_full_text().startswith("──"), area.rows_below)
    return [
        row
        for row in rows
        # A program's own ghost text is dim too, but has no background.
        if not row.is_blank
        and (row.get_undimmed_text().strip() or any(style.fill for style in row.styles))
    ]


def count_menu_rows(area: InputArea) -> int:
    """Return how many rows below the input could be a menu's. A toolbar may be drawn late."""
    return sum(not row.get_style(0).fill for row in read_footer_rows(area))


def may_continue(row: Row, grid: Grid) -> bool:
    """Return whether the terminal or a line editor may have wrapped `row`."""
    # A wide character that does not fit leaves the last column empty.
    return row.is_wrapped or len(row.cells) >= grid.columns - 1


def _find_right_prompt(grid: Grid, start: int, query: LineQuery) -> int | None:
    """Return the column, from `start` on, of the gap before a right-aligned prompt, or None."""
    row = grid.row
    if row.is_wrapped or not row.get_text(max(grid.columns - 2, 0)).strip():
        return None
    columns = "".join(" " if cell == " " else "x" for cell in row.cells).rstrip()
    gaps = list(re.finditer(" +", columns))
    gap = max((gap for gap in gaps if gap.end() > start), key=lambda gap: len(gap[0]), default=None)
    min_length = _MIN_RIGHT_PROMPT_GAP if query.has_right_prompt else _MIN_NEW_RIGHT_PROMPT_GAP
    return gap.end() if gap and len(gap[0]) >= min_length else None


def _find_line_end(grid: Grid) -> int:
    """Return the index of the last row onto which the terminal has wrapped the cursor's row."""
    y = grid.y
    while y + 1 < len(grid.rows) and grid.rows[y].is_wrapped:
        y += 1
    return y


def _iter_line_starts(grid: Grid) -> Iterator[int]:
    """Yield the index of each row in which the cursor's line may begin, nearest first."""
    y = grid.find_line_start(grid.y)
    yield y
    while y and may_continue(grid.rows[y - 1], grid):
        y = grid.find_line_start(y - 1)
        yield y


def _iter_texts_after_prompt(grid: Grid, prompt: str, last_row_text: str) -> Iterator[str]:
    """Yield the text after `prompt` for each possible first row and each way to join the rows."""
    for index, line_start in enumerate(_iter_line_starts(grid)):
        rows = grid.rows[line_start : grid.y + 1]
        row_texts = [*map(Row.get_full_text, rows[:-1]), last_row_text]
        joined = "".join(row_texts)
        if index == 0 and joined.isascii():  # only the terminal wrapped it, and added no padding
            stripped = joined
        else:
            stripped = _join_without_wrap_markers(rows, row_texts, prompt, grid)
        for text in (stripped,) if stripped == joined else (stripped, joined):
            if text.startswith(prompt):
                yield text[len(prompt) :]


def _read_rows_below(grid: Grid) -> str:
    """Return the undimmed text of the rows onto which the cursor's row may continue."""
    y = grid.y
    while y + 1 < len(grid.rows) and may_continue(grid.rows[y], grid):
        y += 1
    return "".join(row.get_undimmed_text() for row in grid.rows[grid.y + 1 : y + 1])


def _join_without_wrap_markers(
    rows: Sequence[Row], row_texts: Sequence[str], prompt: str, grid: Grid
) -> str:
    """Join `row_texts` without the characters that line editors add where a line wraps."""
    parts = [row_texts[0]]
    for previous_row, row, text in zip(rows, rows[1:], row_texts[1:], strict=False):
        if not previous_row.is_wrapped:
            parts[-1] = parts[-1].removesuffix("\\")  # the REPL of Python 3.13 and later
            if len(prompt) > 2 and _CONTINUATION_MARGIN.fullmatch(text[: len(prompt)]):
                text = text[len(prompt) :]
        starts_with_wide_character = row.cells[1:2] == [""]
        if starts_with_wide_character and len(previous_row.cells) == grid.columns:
            parts[-1] = parts[-1].removesuffix(" ")  # padding in the column that it did not fit
        parts.append(text)
    return "".join(parts)
