"""Finds the caret on the screen, and the pane or the text box around it."""

import re
from collections import deque
from collections.abc import Sequence
from itertools import takewhile

from termkb.terminal.row import Row
from termkb.terminal.screen import CURSOR_VISIBLE_MODE, Screen
from termkb.terminal.style import MARKER_STYLE
from termkb.text.prompt_patterns import is_arrow_prompt
from termkb.wrapper.foreground_process import ForegroundProcess
from termkb.wrapper.tracking.input_area import AreaKind, InputArea
lazy from termkb.wrapper.tracking import borders

_MAX_PROMPT_COUNT = 16
_PROMPT_PREFIX_LENGTH = 8
#: A box's border and padding, which may separate it from the marker of a nested termkb's strip.
_BOX_MARGIN_COLUMNS = 3
#: Any row of a box has one of these at its side, or directly above or below it.
_BOX_CHARACTER_PATTERN = "[\u2500-\u259f]"


class AreaFinder:
    def __init__(self, screen: Screen, foreground: ForegroundProcess) -> None:
        self._screen = screen
        self._foreground = foreground
        #: The starts of recent prompts. A multiplexer redraws rows, so only text identifies them.
        self._prompt_prefixes: deque[str] = deque(maxlen=_MAX_PROMPT_COUNT)
        #: The column, the row index and the row's text of the last drawn caret, which may blink.
        self._drawn_caret = (0, 0, "")
        #: The last pane or box, and the revision of the screen that it was found in.
        self._cache: tuple[int, InputArea] | None = None

    @property
    def is_screen_owned(self) -> bool:
        """Whether the program lays out the whole screen."""
        screen = self._screen
        return screen.is_owned or (screen.top is not None and self._foreground.is_multiplexer())

    def record_prompt(self, prompt: str) -> None:
        """From now on, take a pane's rows that start like `prompt` for input rather than output."""
        prefix = prompt[:_PROMPT_PREFIX_LENGTH].rstrip()
        if prefix and prefix not in self._prompt_prefixes:
            self._prompt_prefixes.append(prefix)
            self._cache = None

    def find_area(self) -> InputArea:
        """Emulate the queued output, and return the area around the caret in the last frame."""
        screen = self._screen
        screen.process_backlog()
        if self._cache and (self._cache[0] == screen.revision or screen.is_mid_frame):
            return self._cache[1]
        area = self._find_pane_or_box()
        self._cache = (screen.revision, area) if area else None
        return area or InputArea("line", screen.columns, screen.rows, screen.x, screen.y)

    def _find_pane_or_box(self) -> InputArea | None:
        screen, is_owned = self._screen, self.is_screen_owned
        is_hidden = CURSOR_VISIBLE_MODE not in screen.modes
        if is_hidden and (is_owned or not screen.row.get_text(0, screen.x).strip()):
            if caret := self._find_drawn_caret():
                return self._crop_area(*caret, is_caret_drawn=True)
            return InputArea("none", screen.columns, [Row()], 0, 0) if is_owned else None
        if is_owned:
            return self._crop_area(screen.x, screen.y, is_caret_drawn=False)
        next_rows = screen.rows[screen.y + 1 : screen.y + screen.height]
        if any(re.search(_BOX_CHARACTER_PATTERN, row.get_full_text()) for row in next_rows):
            area = self._crop_area(screen.x, screen.y, is_caret_drawn=False)
            return area if area.kind == "box" else None
        return None

    def _find_drawn_caret(self) -> tuple[int, int] | None:
        """Return the column and the row index of the caret that is nearest to the hidden cursor."""
        screen, rows = self._screen, self._screen.rows
        x, y, row_text = self._drawn_caret
        columns = borders.find_columns(rows, screen.x, screen.y, screen.columns)
        # A box above the command's own line has been left by an earlier command.
        upward = takewhile(
            lambda index: not rows[index].is_input,
            range(screen.y, screen.first_visible_index - 1, -1),
        )
        for index in (*upward, *range(screen.y + 1, len(rows))):
            if (column := borders.find_drawn_caret(rows[index], columns)) is not None:
                self._drawn_caret = column, index, rows[index].get_full_text()
                return column, index
            if index == y and screen.is_alternate and rows[y].get_full_text() == row_text != "":
                return x, y
        return None

    def _crop_area(self, x: int, y: int, *, is_caret_drawn: bool) -> InputArea:
        """Return the pane or the box that contains column `x` of the row with index `y`."""
        screen, rows = self._screen, self._screen.rows
        columns = borders.find_columns(rows, x, y, screen.columns)
        start, end = self._find_edge(y, columns, -1), self._find_edge(y, columns, 1) + 1
        edge_rows = [*rows[max(start - 1, 0) : start], *rows[end : end + 1]]
        is_bordered = len(edge_rows) == 2 and all(borders.is_rule(r, columns) for r in edge_rows)
        if is_caret_drawn and not is_bordered:  # the box is the paragraph that ends at the caret
            blank_indices = (i for i in range(y - 1, start - 1, -1) if _is_blank(rows[i], columns))
            start, end = next(blank_indices, start - 1) + 1, y + 1
        cropped_rows = [_crop_row(row, columns) for row in rows[start:end]]
        is_box = is_caret_drawn or (is_bordered and _is_box(cropped_rows, edge_rows[0], columns))

        kind: AreaKind = "box" if is_box else "pane"
        area = InputArea(kind, len(columns), cropped_rows, x - columns.start, y - start)
        area.left, area.top, area.is_bordered = columns.start, start, is_box and is_bordered
        area.rows_below = [_crop_row(row, columns) for row in rows[end + area.is_bordered :]]
        if is_box:
            above = rows[screen.first_visible_index : max(start - is_bordered, 0)]
            outer_columns = range(max(columns.start - 1, 0), columns.stop)
            area.rows_above = [_crop_row(row, outer_columns) for row in above]
        else:
            self._classify_rows(area)
        if area.is_bordered:
            edge_texts = (row.get_text(columns.start, columns.stop) for row in edge_rows)
            area.title = borders.remove_lines(" ".join(edge_texts))
        marker_start = max(columns.start - _BOX_MARGIN_COLUMNS, 0) if is_box else columns.start
        marked_rows = rows[y:] if is_box else rows[start + area.find_line_start(area.y) : end]
        area.has_nested_overlay = any(
            MARKER_STYLE in row.styles[marker_start : columns.stop] for row in marked_rows
        )
        return area

    def _find_edge(self, y: int, columns: range, direction: int) -> int:
        """Return the index of the area's last row above row `y` (`direction` -1) or below it."""
        screen, rows = self._screen, self._screen.rows
        sides = [x for x in (columns.start - 1, columns.stop) if 0 <= x < screen.columns]
        caret_row = rows[y]
        while screen.first_visible_index <= y + direction < len(rows):
            row = rows[y + direction]
            has_sides = all(borders.is_vertical_line(row, x) for x in sides)
            if not has_sides or borders.is_rule(row, columns):
                break
            if borders.is_bar(row, columns, caret_row):
                break
            y += direction
        return y

    def _classify_rows(self, pane: InputArea) -> None:
        """Set `is_input` and `is_wrapped` from the text, since a multiplexer transmits neither."""
        prefixes = tuple(self._prompt_prefixes)
        previous_row = None
        for row in pane.rows:
            row.is_input = row.get_full_text().startswith(prefixes)
            if previous_row and not row.is_input and len(previous_row.cells) >= pane.columns - 1:
                # A row that ends in a right prompt or a table's column has a gap.
                is_text = "   " not in previous_row.get_full_text()
                previous_row.is_wrapped = is_text and len(previous_row.cells) == pane.columns
                row.is_input = is_text and previous_row.is_input and row is not pane.row
                previous_row.pad_cells(pane.columns)  # the row may have wrapped after a space
            previous_row = row


def _is_box(rows: Sequence[Row], upper_edge: Row, columns: range) -> bool:
    """Return whether `rows`, which lie between two rules, are a text box rather than a pane."""
    if borders.is_corner(upper_edge, columns.start - 1):
        return True
    first_word, *_ = rows[0].get_full_text().split() or [""]
    return (
        is_arrow_prompt(first_word)
        and all(row.get_cell(0) == " " for row in rows[1:])
        and not (len(rows) > 2 and rows[-2].is_blank)
    )


def _is_blank(row: Row, columns: range) -> bool:
    return not row.get_text(columns.start, columns.stop).strip()


def _crop_row(row: Row, columns: range) -> Row:
    """Return a copy of `columns` of `row`, without trailing spaces."""
    cells = row.cells[columns.start : columns.stop]
    while cells and cells[-1] == " ":
        cells.pop()
    return Row(cells, row.styles[columns.start : columns.start + len(cells)])
