"""Rows of cells with a cursor: the whole screen, or the part of it in which the user types."""

from termkb.terminal.row import Row


class Grid:
    def __init__(self, columns: int, rows: list[Row], x: int = 0, y: int = 0) -> None:
        self.columns = columns
        self.rows = rows
        #: The cursor's column, or `columns` while a wrap is pending after the last cell.
        self.x = x
        #: The index of the cursor's row in `rows`.
        self.y = y

    @property
    def row(self) -> Row:
        """The cursor's row."""
        return self.rows[self.y]

    def find_line_start(self, y: int) -> int:
        """Return the index of the first row of the autowrapped line that includes row `y`."""
        while y and self.rows[y - 1].is_wrapped:
            y -= 1
        return y

    def get_text_before_cursor(self) -> str:
        """Return the text of the cursor's autowrapped line, up to the cursor."""
        rows_above = self.rows[self.find_line_start(self.y) : self.y]
        return "".join([row.get_full_text() for row in rows_above]) + self.row.get_text(0, self.x)
