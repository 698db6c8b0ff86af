"""Word-wraps text into screen rows lazily: only the requested rows are computed."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from termkb.frontend.key_recorder import CONTROL_CHARACTER
from termkb.terminal.width import get_display_width

#: A longer line is wrapped in blocks of this many characters, which bounds the cost per key.
_BLOCK_LENGTH = 2048


class WrappedRow(NamedTuple):
    """One screen row, which shows `text[start:end]`."""

    start: int
    end: int
    #: The offset of the next row: past the newline, if this row ends a line.
    next_start: int


@cache
def render_character(character: str) -> str:
    """Return the printable text that represents `character` on screen."""
    if character == "\t":
        return "    "
    if CONTROL_CHARACTER.match(character):
        return f"^{chr(ord(character) ^ 0x40)}" if character.isascii() else "?"
    return character


def render_text(text: str) -> str:
    """Return `text` with tabs and control characters replaced by printable text."""
    return "".join(map(render_character, text))


@cache
def _measure_character(character: str) -> int:
    return get_display_width(render_character(character))


def count_columns(text: str) -> int:
    """Return the display width of `text` once it is rendered."""
    return sum(map(_measure_character, text))


def find_block_start(text: str, offset: int) -> int:
    """Return the start of the line that contains `offset`, or of its block in a very long line."""
    line_start = text.rfind("\n", 0, offset) + 1
    return offset - (offset - line_start) % _BLOCK_LENGTH


class WrappedText:
    """The rows of `text` on a screen that is `column_count` columns wide."""

    def __init__(self, text: str, column_count: int) -> None:
        self._text = text
        self._column_count = max(column_count, 2)

    def iterate_rows_down(self, offset: int) -> Iterator[WrappedRow]:
        """Yield the row that contains `offset`, then the rows below it."""
        block_start = find_block_start(self._text, offset)
        while block_start <= len(self._text):
            rows = self._wrap_block(block_start)
            yield from (row for row in rows if row.next_start > offset)
            block_start = rows[-1].next_start

    def iterate_rows_up(self, offset: int) -> Iterator[WrappedRow]:
        """Yield the row that contains `offset`, then the rows above it."""
        while offset >= 0:
            block_start = find_block_start(self._text, offset)
            rows = self._wrap_block(block_start)
            yield from (row for row in reversed(rows) if row.start <= offset)
            offset = block_start - 1

    def find_offset(self, row: WrappedRow, column: int) -> int:
        """Return the cursor offset within `row` that is closest to the screen `column`."""
        end_columns = list(accumulate(map(_measure_character, self._text[row.start : row.end])))
        return min(row.start + bisect_right(end_columns, column), row.next_start - 1)

    def _wrap_block(self, block_start: int) -> list[WrappedRow]:
        block = self._text[block_start : block_start + _BLOCK_LENGTH].partition("\n")[0]
        starts = [block_start + offset for offset in _find_row_starts(block, self._column_count)]
        rows = [WrappedRow(start, end, next_start=end) for start, end in pairwise(starts)]
        block_end = block_start + len(block)
        newline_length = 1 if len(block) < _BLOCK_LENGTH else 0
        return [*rows, WrappedRow(starts[-1], block_end, block_end + newline_length)]


@lru_cache(256)
def _find_row_starts(line: str, column_count: int) -> list[int]:
    """Return the offset of each row of `line`. The last column is for the cursor or a space."""
    start_columns = [0, *accumulate(map(_measure_character, line))]
    row_starts = [0]
    while True:
        start = row_starts[-1]
        max_end = bisect_right(start_columns, start_columns[start] + column_count - 1) - 1
        if max_end >= len(line):
            return row_starts
        space_index = line.rfind(" ", start, max_end + 1)
        row_starts.append(space_index + 1 if space_index >= 0 else max(max_end, start + 1))
