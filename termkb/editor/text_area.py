"""The editor's text area. The cost of rendering it does not grow with the size of the text."""

from collections.abc import Callable, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.data_structures import Point
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import BufferControl, SearchBufferControl, UIContent
from prompt_toolkit.mouse_events import MouseEvent, MouseEventType

from termkb.editor.word_wrap import WrappedRow, WrappedText, count_columns, render_text
from termkb.terminal.width import truncate_to_width


class Decorations(NamedTuple):
    """What the text area displays in addition to the buffer's text."""

    ghost_text: str = ""
    strip_rows: Sequence[StyleAndTextTuples] = ()
    #: The style of the ghost text and of the trailing comments.
    dim_style: str = ""
    #: The offset of the comments at the end of the text. The strip is displayed above them.
    comments_start: int = 0


class WrappedTextControl(BufferControl):
    """Displays a buffer word-wrapped, with ghost text at the cursor and the strip below."""

    def __init__(self, buffer: Buffer, search_control: SearchBufferControl) -> None:
        super().__init__(buffer, search_buffer_control=search_control)
        #: Called with the width in columns, on each render.
        self.get_decorations: Callable[[int], Decorations] = lambda _: Decorations()
        #: Called with the column and the strip's row index.
        self.on_strip_tap: Callable[[int, int], None] = lambda *_: None
        self._height = 1
        self._width = 80
        #: The text offset of the first visible row.
        self._scroll_offset = 0
        #: What each screen row displays: a row of text, or the index of a strip row.
        self._screen_rows: list[WrappedRow | int] = []
        #: Consecutive vertical moves keep their column, even across shorter rows.
        self._goal_column = 0
        self._cursor_after_vertical_move = -1

    def move_by_characters(self, character_count: int) -> None:
        """Move the cursor forward, or backward if `character_count` is negative."""
        self.buffer.cursor_position += character_count

    def move_by_rows(self, row_count: int) -> None:
        """Move the cursor down by screen rows, or up if `row_count` is negative."""
        text, cursor = self.buffer.text, self.buffer.cursor_position
        wrapped = WrappedText(text, self._width)
        iterate_rows = wrapped.iterate_rows_down if row_count > 0 else wrapped.iterate_rows_up
        rows = list(islice(iterate_rows(cursor), abs(row_count) + 1))
        if cursor != self._cursor_after_vertical_move:
            self._goal_column = count_columns(text[rows[0].start : cursor])
        self.buffer.cursor_position = wrapped.find_offset(rows[-1], self._goal_column)
        self._cursor_after_vertical_move = self.buffer.cursor_position

    def move_by_pages(self, page_count: int) -> None:
        """Move the cursor down by screenfuls, or up if `page_count` is negative."""
        self.move_by_rows(page_count * max(self._height - 2, 1))

    def preferred_width(self, max_available_width: int) -> None:
        return None

    def preferred_height(self, *_: object, **__: object) -> None:
        return None

    def create_content(self, width: int, height: int, preview_search: bool = False) -> UIContent:
        self._width, self._height = width, height
        text, cursor = self.buffer.text, self.buffer.cursor_position
        decorations = self.get_decorations(width)
        strip_rows = decorations.strip_rows or [[]]
        wrapped = WrappedText(text, width)
        before_cursor = text[next(wrapped.iterate_rows_down(cursor)).start : cursor]
        ghost = truncate_to_width(decorations.ghost_text, width - 1 - count_columns(before_cursor))
        ghost_overflow = truncate_to_width(decorations.ghost_text[len(ghost) :], width - 1)
        text_row_count = max(height - len(strip_rows) - bool(ghost_overflow), 1)

        lines: list[StyleAndTextTuples] = []
        self._screen_rows = []
        cursor_point = Point(0, 0)
        for row in self._scroll_to_cursor(wrapped, cursor, text_row_count):
            lines.append(self._render_row(row, decorations))
            self._screen_rows.append(row)
            if row.start <= cursor < row.next_start:
                cursor_point = Point(len(render_text(before_cursor)), len(lines) - 1)
                lines[-1] += [(decorations.dim_style, ghost), ("", " ")]
                if ghost_overflow:
                    lines.append([(decorations.dim_style, ghost_overflow)])
                    self._screen_rows.append(WrappedRow(cursor, cursor, cursor + 1))

        strip_index = self._find_screen_row(max(decorations.comments_start, cursor + 1))
        lines[strip_index:strip_index] = strip_rows
        self._screen_rows[strip_index:strip_index] = range(len(strip_rows))
        return UIContent(lines.__getitem__, len(lines), cursor_point)

    def mouse_handler(self, mouse_event: MouseEvent) -> None:
        x, y = mouse_event.position
        if mouse_event.event_type == MouseEventType.SCROLL_UP:
            self.move_by_rows(-1)
        elif mouse_event.event_type == MouseEventType.SCROLL_DOWN:
            self.move_by_rows(1)
        elif mouse_event.event_type == MouseEventType.MOUSE_UP and y < len(self._screen_rows):
            if isinstance(row := self._screen_rows[y], WrappedRow):
                self.buffer.cursor_position = min(row.start + x, row.next_start - 1)
            else:
                self.on_strip_tap(x, row)

    def _find_screen_row(self, min_offset: int) -> int:
        """Return the index of the first row that starts at `min_offset` or later, else the end."""
        for index, row in enumerate(self._screen_rows):
            if isinstance(row, WrappedRow) and row.start >= min_offset:
                return index
        return len(self._screen_rows)

    def _scroll_to_cursor(
        self, wrapped: WrappedText, cursor: int, row_count: int
    ) -> list[WrappedRow]:
        """Scroll as little as is needed to show `cursor`, and return the visible rows."""
        rows_up = list(islice(wrapped.iterate_rows_up(cursor), row_count))
        unscrolled_rows = list(takewhile(lambda row: row.next_start > self._scroll_offset, rows_up))
        max_below_count = row_count - max(len(unscrolled_rows), 1)
        rows_below = list(islice(wrapped.iterate_rows_down(cursor), 1, 1 + max_below_count))
        visible_rows = [*reversed(rows_up[: row_count - len(rows_below)]), *rows_below]
        self._scroll_offset = visible_rows[0].start
        return visible_rows

    def _render_row(self, row: WrappedRow, decorations: Decorations) -> StyleAndTextTuples:
        """Return the fragments of `row`, with its selected part in reverse video."""
        base_style = decorations.dim_style if row.start >= decorations.comments_start else ""
        spans = [(base_style, row.start, row.end)]
        for selection_start, selection_end in self.buffer.document.selection_ranges():
            start, end = max(selection_start, row.start), min(selection_end, row.end)
            if start < end:
                spans = [
                    (base_style, row.start, start),
                    ("reverse", start, end),
                    (base_style, end, row.end),
                ]
        text = self.buffer.text
        return [(style, render_text(text[start:end])) for style, start, end in spans]
