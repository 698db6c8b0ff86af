"""Renders ghost text at the cursor and rows below it, as the difference from the last frame."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from termkb.frontend.theme import Span, Theme
from termkb.terminal.escape import (
    DISABLE_AUTOWRAP,
    ENABLE_AUTOWRAP,
    ERASE_TO_SCREEN_END,
    RESET_ATTRIBUTES,
    RESTORE_CURSOR,
    SAVE_CURSOR,
    format_cursor_column,
    format_cursor_down,
    format_cursor_up,
    format_erase_characters,
    format_graphic_rendition,
)
from termkb.terminal.row import Row
from termkb.terminal.screen import Screen
from termkb.terminal.style import BOLD, FAINT, MARKER_STYLE
from termkb.terminal.width import get_display_width
from termkb.wrapper.overlay.row_update import render_row_update

#: Tells an enclosing termkb that this one handles the line.
MARKER = format_graphic_rendition(MARKER_STYLE.format_parameters()) + " " + RESET_ATTRIBUTES


class Frame(NamedTuple):
    #: The part of the ghost that is in the cursor's row.
    ghost: str = ""
    #: The rows below the cursor's row, from the top. None is a row that the program uses.
    rows: tuple[Sequence[Span] | None, ...] = ()
    #: The column, in the cursor's row, of the prompt's space that is replaced by `MARKER`.
    marker_column: int | None = None
    #: Where a docked frame's ghost begins: the column, and the index of the screen's row.
    caret: tuple[int, int] = (0, 0)


class Renderer:
    """Each method returns the text to write to the terminal. `frame` is what is then displayed."""

    def __init__(self, screen: Screen, theme: Theme) -> None:
        self.frame = Frame()
        self._screen = screen
        self._theme = theme

    @property
    def is_blank(self) -> bool:
        return self.frame == Frame()

    def render_frame(self, new_frame: Frame) -> str:
        """Return the text that replaces `frame` with `new_frame` and restores the cursor."""
        old_frame, self.frame = self.frame, new_frame
        has_ghost_changed = new_frame.ghost != old_frame.ghost
        marker = self._render_marker(old_frame, new_frame)
        is_drawn = marker or (has_ghost_changed and new_frame.ghost)
        if new_frame.rows == old_frame.rows and not is_drawn:
            return _erase_ghost(old_frame.ghost) if has_ghost_changed else ""
        # Scrolling invalidates the saved cursor position, so it must happen first.
        row_count, scroll = len(new_frame.rows), ""
        if row_count > len(old_frame.rows):
            scroll = "\n" * row_count + format_cursor_up(row_count)
            self._screen.forget_position()
        ghost = self._render_ghost(old_frame.ghost, new_frame.ghost) if has_ghost_changed else ""
        # Restoring the cursor also restores the attributes.
        content = marker + ghost + self._render_rows(old_frame, new_frame)
        content = content.removesuffix(RESET_ATTRIBUTES)
        reset = "" if self._screen.has_default_attributes else RESET_ATTRIBUTES
        return (
            scroll
            + SAVE_CURSOR
            + reset
            + content
            + RESTORE_CURSOR
            + render_pending_wrap(self._screen)
        )

    def preview_erasure(self) -> str:
        """Return the text that would erase the whole frame now, and leave `frame` unchanged."""
        frame = self.frame
        erasure = self.render_frame(Frame())
        self.frame = frame
        return erasure

    def erase_before_output(self, output: bytes, full_erasure: str) -> str:
        """Return the text that must precede `output`, so that it does not mix with the frame.

        The screen model has already processed `output`. `full_erasure` is the result of
        `preview_erasure` before that.
        """
        if self._screen.has_left_row:
            self.frame = Frame()
            return full_erasure
        ghost = self.frame.ghost
        is_ghost_prefix = output.isascii() and ghost.startswith(output.decode())
        self.frame = self.frame._replace(ghost=ghost[len(output) :] if is_ghost_prefix else "")
        return "" if is_ghost_prefix else _erase_ghost(ghost)

    def erase_to_screen_end(self, column_count: int | None = None) -> str:
        """Return the text that erases the frame when its position is unknown, as after a resize.

        A right prompt is kept. The terminal may have reflowed it to a new `column_count`.
        """
        screen, frame, self.frame = self._screen, self.frame, Frame()
        if not (frame.ghost or frame.rows):
            return ""
        if not screen.row.get_text(screen.x).strip():
            return ERASE_TO_SCREEN_END
        column_count = column_count or screen.columns
        text_width = get_display_width(screen.row.get_full_text().rstrip())
        end_row, end_column = divmod(min(text_width, screen.columns), column_count)
        move = format_cursor_down(end_row - screen.x // column_count)
        move += format_cursor_column(end_column)
        return _erase_ghost(frame.ghost) + SAVE_CURSOR + move + ERASE_TO_SCREEN_END + RESTORE_CURSOR

    def _render_ghost(self, old_ghost: str, new_ghost: str) -> str:
        new_width = get_display_width(new_ghost)
        text = self._theme.render_spans([Span("ghost", new_ghost)]) if new_ghost else ""
        text += format_erase_characters(get_display_width(old_ghost) - new_width)
        if self._screen.autowrap and self._screen.x + new_width >= self._screen.columns - 2:
            # The terminal may give a character of the line more columns than termkb does.
            return DISABLE_AUTOWRAP + text + ENABLE_AUTOWRAP
        return text

    def _render_rows(self, old_frame: Frame, new_frame: Frame) -> str:
        text, cursor_offset = "", 0
        for offset, (old_row, new_row) in enumerate(zip_longest(old_frame.rows, new_frame.rows), 1):
            if update := render_row_update(old_row or (), new_row or (), self._theme):
                text += "\n" * (offset - cursor_offset) + update
                cursor_offset = offset
        return text

    def _render_marker(self, old_frame: Frame, new_frame: Frame) -> str:
        """Return the text that moves the marker, and returns to the cursor's column."""
        if new_frame.marker_column == old_frame.marker_column:
            return ""
        text = ""
        if (column := old_frame.marker_column) is not None and can_mark(self._screen.row, column):
            text += format_cursor_column(column) + " "
        if (column := new_frame.marker_column) is not None:
            text += format_cursor_column(column) + MARKER
        return text and text + format_cursor_column(self._screen.x)


def can_mark(row: Row, column: int) -> bool:
    """Return whether `column` of `row` has a space that looks the same as the marker."""
    style = row.get_style(column)
    return row.get_cell(column) == " " and not style.fill and style.attributes <= {BOLD, FAINT}


def render_pending_wrap(screen: Screen) -> str:
    """Return text that rewrites the row's last cell, if a cursor move has cleared its wrap."""
    if screen.x < screen.columns or len(screen.row.cells) < screen.columns:
        return ""
    column = screen.columns - 1
    if not screen.row.cells[column]:  # the second cell of a wide character
        column -= 1
    text, style = screen.row.get_text(column), screen.row.get_style(column)
    if style != screen.style:
        text = format_graphic_rendition(style.format_change(screen.style)) + text
        text += format_graphic_rendition(screen.style.format_change(style))
    return format_cursor_column(column) + text


def _erase_ghost(ghost: str) -> str:
    return format_erase_characters(get_display_width(ghost))
