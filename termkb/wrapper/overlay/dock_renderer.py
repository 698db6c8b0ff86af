"""Renders the strip in the reserved row, and ghost text in the blank cells after the caret."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from termkb.frontend.theme import Span, Theme
from termkb.terminal import escape
from termkb.terminal.row import Row, split_into_cells
from termkb.terminal.screen import ORIGIN_MODE, Screen
from termkb.terminal.style import DEFAULT_STYLE, INVERSE, Style, apply_graphic_rendition
from termkb.terminal.width import get_display_width
from termkb.wrapper.overlay.renderer import MARKER, Frame, render_pending_wrap
from termkb.wrapper.overlay.row_update import render_row_update

#: ED 0 and ED 2, which ignore the scroll region.
_ERASE_DISPLAY_PATTERN = rb"\x1b\[\??[02]?J"


class DockRenderer:
    """Its methods return text for the terminal. A frame's only row is the reserved one.

    The program may redraw any cell at any time. Its rows therefore record which of their columns
    the ghost covers, and only those are restored.
    """

    def __init__(self, screen: Screen, theme: Theme, *, shows_marker: bool) -> None:
        self.frame = Frame()
        self._screen = screen
        self._theme = theme
        self._shows_marker = shows_marker
        self._ghost_row = Row()
        #: What was drawn in each column of `_ghost_row`.
        self._ghost_cells: dict[int, str] = {}

    @property
    def is_blank(self) -> bool:
        return self.frame == Frame()

    def render_frame(self, new_frame: Frame) -> str:
        """Return the text that replaces `frame` with `new_frame` and restores the cursor."""
        x, y = new_frame.caret
        row = self._screen.rows[y] if new_frame.ghost else Row()
        cells = dict(enumerate(split_into_cells(new_frame.ghost), x))
        old_row, old_cells = self._ghost_row, self._get_displayed_cells()
        kept_columns = cells if row is old_row else {}
        changes = {column: None for column in old_cells if column not in kept_columns}
        erasure = ""
        if row is not old_row:
            erasure = self._isolate(self._render_cells(old_row, changes))
            ghost = self._render_cells(row, cells)
        else:
            is_displayed = cells.items() <= old_cells.items()
            ghost = self._render_cells(row, changes if is_displayed else {**cells, **changes})
        old_row.covered_columns = ()
        row.covered_columns, self._ghost_row, self._ghost_cells = list(cells), row, cells
        strip = self._render_strip(self.frame.rows, new_frame.rows)
        self.frame = new_frame
        return erasure + self._isolate(ghost + strip)

    def preview_erasure(self) -> str:
        """Return the text that would erase the ghost now, and leave `frame` unchanged."""
        cells = dict.fromkeys(self._get_displayed_cells())
        return self._isolate(self._render_cells(self._ghost_row, cells))

    def erase_before_output(self, ghost_erasure: str, *, is_split: bool) -> str:
        """Return the text that must precede the output that the screen model has just processed.

        `ghost_erasure` is the earlier result of `preview_erasure`. If `is_split`, the output ends
        inside a sequence, so that nothing can precede the next output.
        """
        screen, row, erasure = self._screen, self._ghost_row, ""
        is_in_place = row in screen.rows[screen.first_visible_index :]
        if row.covered_columns and (is_split or screen.has_shifted_cells or not is_in_place):
            row.covered_columns, erasure = (), ghost_erasure
        if not row.covered_columns:
            self.frame = self.frame._replace(ghost="", caret=Frame().caret)
        return erasure

    def erase_strip_before(self, output: bytes, *, was_split: bool) -> str:
        """Return the text that erases the strip if `output` clears the screen.

        The terminal may copy a cleared screen to its scrollback. If `was_split`, nothing
        can precede `output`.
        """
        is_erased = re.search(_ERASE_DISPLAY_PATTERN, output) if self.frame.rows else None
        if not is_erased:
            return ""
        strip = self._render_strip(self.frame.rows, ())
        self.frame = self.frame._replace(rows=())
        return "" if was_split else self._isolate(strip)

    def erase_after_resize(self) -> str:
        """Return the text that erases the frame, which a reflow may have moved to any row below.

        A program that lays out the screen redraws all of it.
        """
        frame, self.frame = self.frame, Frame()
        self._ghost_row.covered_columns = ()
        return "" if frame == Frame() or self._screen.is_alternate else escape.ERASE_TO_SCREEN_END

    def _get_displayed_cells(self) -> dict[int, str]:
        return {column: self._ghost_cells[column] for column in self._ghost_row.covered_columns}

    def _render_cells(self, row: Row, cells: Mapping[int, str | None]) -> str:
        """Return the text that draws `cells` in `row`, and restores those that are None."""
        screen = self._screen
        if not cells or row not in screen.rows:
            return ""
        row_offset = screen.rows.index(row) - screen.y
        text = escape.format_cursor_up(-row_offset) + escape.format_cursor_down(row_offset)
        cursor_column, current_style = screen.x, DEFAULT_STYLE
        # Each group is a run of adjacent columns that have the same style.
        for (_, style), group in groupby(
            enumerate(sorted(cells)),
            lambda item: (item[1] - item[0], self._get_style(row, item[1], cells[item[1]])),
        ):
            columns = [column for _, column in group]
            if columns[0] != cursor_column:
                text += escape.format_cursor_column(columns[0])
            if style != current_style:
                text += escape.format_graphic_rendition(style.format_change(current_style))
            cursor_column, current_style = columns[0], style
            if style == DEFAULT_STYLE and cells[columns[0]] is None:
                text += escape.format_erase_characters(len(columns))
            else:
                text += "".join(" " if cells[x] is None else cells[x] or "" for x in columns)
                cursor_column += len(columns)
        return text + ("" if current_style == DEFAULT_STYLE else escape.RESET_ATTRIBUTES)

    def _get_style(self, row: Row, column: int, ghost_cell: str | None) -> Style:
        """Return the style of the blank cell in `column`, or of the ghost text over it."""
        style = row.get_style(column)
        if ghost_cell is None:
            return style if style.fill else DEFAULT_STYLE
        backdrop = Style("", style.background, style.attributes & {INVERSE})
        ghost_parameters = self._theme.sgr_by_role["ghost"]
        return apply_graphic_rendition(backdrop, ghost_parameters) if ghost_parameters else backdrop

    def _render_strip(
        self, old_rows: Sequence[Sequence[Span] | None], new_rows: Sequence[Sequence[Span] | None]
    ) -> str:
        screen = self._screen
        old_row, new_row = (rows[0] or () if rows else () for rows in (old_rows, new_rows))
        update = render_row_update(old_row, new_row, self._theme)
        if self._shows_marker and new_rows and (update or not old_rows):
            marker_column = sum(get_display_width(span.text) for span in new_row)
            update += escape.format_cursor_column(marker_column) + MARKER
        elif old_rows and not new_rows:
            update = escape.ERASE_TO_LINE_END
        if not update:
            return ""
        update = escape.format_cursor_position(screen.height) + update.removeprefix("\r")
        if ORIGIN_MODE in screen.modes:  # restoring the cursor enables it again
            update = escape.DISABLE_ORIGIN_MODE + update
        if len(screen.scroll_columns) < screen.columns:
            margins = escape.format_column_margins(screen.scroll_columns)
            update = escape.RESET_COLUMN_MARGINS + update + margins
        return update

    def _isolate(self, content: str) -> str:
        """Return `content` between a reset of the program's modes and their restoration."""
        if not content:
            return ""
        screen, content = self._screen, content.removesuffix(escape.RESET_ATTRIBUTES)
        if not screen.has_default_attributes:
            content = escape.RESET_ATTRIBUTES + content
        if screen.is_line_drawing:
            content = escape.SELECT_ASCII + content
        if screen.is_inserting:
            content = escape.DISABLE_INSERT_MODE + content + escape.ENABLE_INSERT_MODE
        return escape.SAVE_CURSOR + content + escape.RESTORE_CURSOR + render_pending_wrap(screen)
