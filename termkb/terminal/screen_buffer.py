"""The cells of the screen model, and the operations that move the cursor, scroll and erase.

termkb starts on an unknown row and never asks the terminal for it. Until the program addresses a
row by number, the buffer therefore grows in whichever direction the cursor moves.
"""

from termkb.terminal.grid import Grid
from termkb.terminal.row import UNKNOWN_CELL, Row
from termkb.terminal.style import DEFAULT_STYLE, Style


class ScreenBuffer(Grid):
    """Row and column arguments are zero-based, and a range excludes its end."""

    def __init__(self, columns: int, height: int) -> None:
        super().__init__(columns, [Row()])
        self.height = height
        #: The index in `rows` of the screen's first row. If it is None, the position is unknown;
        #: otherwise `rows` ends with the screen's last row.
        self.top: int | None = None
        #: The screen rows (DECSTBM) and the columns (DECSLRM) that scroll.
        self.scroll_rows = range(height)
        self.scroll_columns = range(columns)
        self.style = DEFAULT_STYLE
        #: Set when output affects a row other than the cursor's. The caller clears it.
        self.has_left_row = False
        #: Set when characters are inserted into a row or deleted from it. The caller clears it.
        self.has_shifted_cells = False
        #: Increases whenever the content or an index into `rows` may have changed.
        self.revision = 0

    @property
    def first_visible_index(self) -> int:
        """The index in `rows` of the first row that may still be on the screen."""
        return max(len(self.rows) - self.height, 0)

    def forget_position(self) -> None:
        """Keep the rows but not their position, because the terminal may have scrolled."""
        if self.top is not None:
            self.top = None
            while len(self.rows) > self.y + 1 and not self.rows[-1].cells:
                self.rows.pop()

    def discard_rows_above(self, y: int) -> None:
        """Delete the rows before index `y`. Those that are on the screen become blank."""
        self.revision += 1
        deleted_count = max(y if self.top is None else min(y, self.top), 0)
        self.rows[: max(y, 0)] = [Row() for _ in range(y - deleted_count)]
        self.y -= deleted_count
        if self.top is not None:
            self.top -= deleted_count

    def reset_rows(self, *, is_unknown: bool = False) -> None:
        """Replace all rows by blank or unknown ones, without moving the cursor."""
        self.has_left_row = True
        if self.top is None:
            self.rows, self.y = [Row()], 0
        else:
            cells = UNKNOWN_CELL * self.columns if is_unknown else ""
            self.rows = [Row(cells) for _ in range(self.height)]
            self.y, self.top = min(self.y - self.top, self.height - 1), 0

    def reset_margins(self) -> None:
        self.scroll_rows, self.scroll_columns = range(self.height), range(self.columns)

    # Cursor movement.

    def move_to_column(self, x: int) -> None:
        self.x = min(max(x, 0), self.columns - 1)

    def move_to_row(self, screen_row: int) -> None:
        """Move to `screen_row`. Rows whose position was unknown are discarded."""
        if self.top is None:
            self.top = self.y = 0
            self.reset_rows()
        y = self.top + min(max(screen_row, 0), self.height - 1)
        self.has_left_row |= y != self.y
        self.y = y

    def move_down(self, row_count: int) -> None:
        """Move by `row_count`, which is negative for up, and stop at a margin."""
        if self.top is None:
            self._move_unbounded(row_count)
            return
        screen_row, region = self.y - self.top, self.scroll_rows
        first_row = region.start if screen_row >= region.start else 0
        end_row = region.stop if screen_row < region.stop else self.height
        self.move_to_row(min(max(screen_row + row_count, first_row), end_row - 1))

    def index_row(self, direction: int) -> None:
        """Move one row down (`direction` 1) or up (-1), and scroll at the margin."""
        margin = self.scroll_rows[-1 if direction > 0 else 0]
        if self.top is not None and self.y - self.top == margin:
            self.scroll_up(direction)
        else:
            self.move_down(direction)

    # Scrolling.

    def scroll_up(self, row_count: int) -> None:
        """Scroll the region by `row_count`, which is negative for down."""
        if self.top is None:
            self._move_unbounded(row_count)
            return
        region = self.scroll_rows
        if row_count > 0 and not region.start and len(self.scroll_columns) == self.columns:
            row_count = min(row_count, len(region))  # these rows enter the scrollback
            end = self.top + region.stop
            self.rows[end:end] = [self._create_erased_row() for _ in range(row_count)]
            self.top += row_count
            self.y += row_count
            self.has_left_row = True
        else:
            self._shift_rows(self.top + region.start, self.top + region.stop, row_count)

    def delete_rows(self, row_count: int) -> None:
        """Delete rows at the cursor, or insert blank ones if `row_count` is negative."""
        if self.top is None:
            self.rows += [Row() for _ in range(-row_count)]
            self._shift_rows(self.y, len(self.rows), row_count)
        elif self.y - self.top in self.scroll_rows:
            self._shift_rows(self.y, self.top + self.scroll_rows.stop, row_count)

    # Erasure. Erased cells get the current background color, as in xterm and tmux.

    def erase_columns(self, start: int, end: int) -> None:
        """Erase the columns from `start` to `end` in the cursor's row."""
        row, end = self.row, min(end, self.columns)
        row.uncover_columns(start, end)
        if end == self.columns:
            row.truncate_cells(start)
        if not self.style.background:
            end = min(end, len(row.cells))
        if start < end:
            row.replace_cells(start, end, " " * (end - start), self._get_erased_style())

    def erase_rows(self, start: int, end: int) -> None:
        """Erase the rows from index `start` to `end`."""
        self.has_left_row = True
        if self.top is None and start > self.y:
            del self.rows[start:]
        else:
            self.rows[start:end] = [self._create_erased_row() for _ in range(start, end)]

    def _shift_rows(self, start: int, end: int, row_count: int) -> None:
        """Move the rows from index `start` to `end` up by `row_count`, within `scroll_columns`."""
        self.has_left_row = True
        old_rows = self.rows[start:end]
        erased_rows = [self._create_erased_row() for _ in old_rows[: abs(row_count)]]
        if row_count > 0:
            new_rows = old_rows[row_count:] + erased_rows
        else:
            new_rows = erased_rows + old_rows[:row_count]
        if len(columns := self.scroll_columns) < self.columns:
            sources, new_rows = new_rows, [Row(row.cells, row.styles) for row in old_rows]
            for row, source in zip(new_rows, sources, strict=True):
                row.copy_cells(source, columns.start, columns.stop)
        self.rows[start:end] = new_rows

    def _move_unbounded(self, row_count: int) -> None:
        self.y += row_count
        if self.y < 0:
            self.rows[:0] = [Row() for _ in range(-self.y)]
            self.y = 0
        self.rows += [Row() for _ in range(self.y + 1 - len(self.rows))]
        self.has_left_row = True

    def _get_erased_style(self) -> Style:
        return Style(background=self.style.background) if self.style.background else DEFAULT_STYLE

    def _create_erased_row(self) -> Row:
        if not self.style.background:
            return Row()
        return Row(" " * self.columns, [self._get_erased_style()] * self.columns)
