"""The part of the screen in which the user types."""

from collections.abc import Sequence
from typing import Literal
lazy from copy import copy

from termkb.terminal.grid import Grid
from termkb.terminal.row import Row

#: "line": the rows around the cursor of a program that prints line by line.
#: "pane": the cursor's part of a screen that the program lays out, as a multiplexer does.
#: "box": a text box, which has a border or draws its own caret, and wraps its own text.
#: "none": the program lays out the screen and shows no caret.
type AreaKind = Literal["line", "pane", "box", "none"]


class InputArea(Grid):
    """A snapshot, valid until the next output. Its cursor is the caret, which may be drawn."""

    def __init__(self, kind: AreaKind, columns: int, rows: list[Row], x: int, y: int) -> None:
        super().__init__(columns, rows, x, y)
        self.kind = kind
        #: The screen's column of the first column, and the screen's index of the first row.
        self.left = self.top = 0
        #: The screen's rows above a box, in its columns.
        self.rows_above: Sequence[Row] = ()
        #: The screen's rows below a pane or a box, in its columns.
        self.rows_below: Sequence[Row] = ()
        #: Whether it is a box with a line above and below.
        self.is_bordered = False
        #: The text in a box's upper and lower border.
        self.title = ""
        #: Whether another termkb, behind the multiplexer, displays its overlay here.
        self.has_nested_overlay = False

    @property
    def output_grid(self) -> Grid:
        """A grid whose rows above the cursor's line have the program's output."""
        if self.kind != "box":
            return self
        rows = [*self.rows_above, *([] if self.is_bordered else self.rows[: self.y]), Row()]
        return Grid(self.columns, rows, 0, len(rows) - 1)

    def copy_up_to(self, x: int, y: int) -> InputArea:
        """Return a copy in which the caret has moved back to `x` and `y`, erasing its way."""
        area = copy(self)
        row = Row(self.rows[y].cells[:x], self.rows[y].styles[:x])
        area.rows = [*self.rows[:y], row, *(Row() for _ in range(y, self.y))]
        area.rows += self.rows[self.y + 1 :]
        area.x, area.y = x, y
        return area
