"""One row of character cells in the screen model."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from termkb.terminal.style import DEFAULT_STYLE, Style
from termkb.terminal.width import get_display_width

#: The content of a cell that skipped output may have written.
UNKNOWN_CELL = "\uffff"


@lru_cache(maxsize=4096)
def get_character_width(char: str) -> int:
    """Return the number of cells by which the code point `char` advances the cursor."""
    # wcwidth measures these two as parts of a grapheme. Line editors count each code point.
    is_regional_indicator = "\U0001f1e6" <= char <= "\U0001f1ff"
    if is_regional_indicator or unicodedata.category(char) == "Mc":
        return 1
    return get_display_width(char)


def split_into_cells(text: str) -> list[str]:
    """Return the cells that the printable `text` fills."""
    cells: list[str] = []
    for char in text:
        if width := get_character_width(char):
            cells += [char, ""][:width]
        elif cells:
            cells[-1 if cells[-1] else -2] += char
    return cells


class Row:
    """A wide character is followed by an empty cell. Columns after the last cell are blank."""

    __slots__ = ("_cached_text", "cells", "covered_columns", "is_input", "is_wrapped", "styles")

    def __init__(self, cells: Sequence[str] = (), styles: Sequence[Style] = ()) -> None:
        """`styles` has one element for each of `cells`, or none for the default style."""
        self.cells = list(cells)
        self.styles = list(styles) or [DEFAULT_STYLE] * len(cells)
        #: Whether the terminal's autowrap continued the text on the next row.
        self.is_wrapped = False
        #: Whether the row has a prompt and its input rather than output.
        self.is_input = False
        #: The columns in which the terminal displays termkb's text instead of the cell.
        self.covered_columns: Sequence[int] = ()
        self._cached_text: str | None = None

    @property
    def is_blank(self) -> bool:
        return not self.get_full_text().strip()

    def get_cell(self, column: int) -> str:
        return self.cells[column] if 0 <= column < len(self.cells) else " "

    def get_style(self, column: int) -> Style:
        return self.styles[column] if 0 <= column < len(self.styles) else DEFAULT_STYLE

    def get_text(self, start: int = 0, end: int | None = None) -> str:
        """Return the text from column `start`, padded with spaces up to column `end`."""
        padding = 0 if end is None else end - max(len(self.cells), start)
        return "".join(self.cells[start:end]) + " " * padding

    def get_full_text(self) -> str:
        """Return the row's text. It is cached, because each key reads every row of a long line."""
        if self._cached_text is None:
            self._cached_text = "".join(self.cells)
        return self._cached_text

    def get_undimmed_text(self, start: int = 0, end: int | None = None) -> str:
        """Return the text from column `start` to `end`, with a space for each dim cell."""
        styled_cells = zip(self.cells[start:end], self.styles[start:end], strict=True)
        return "".join(" " if style.is_dim else cell for cell, style in styled_cells)

    def replace_cells(
        self, start: int, end: int, cells: Sequence[str], style: Style = DEFAULT_STYLE
    ) -> None:
        """Replace the columns from `start` to `end` by `cells`, which may differ in length."""
        self.pad_cells(start)
        for boundary in (start, end):
            if 0 < boundary < len(self.cells) and not self.cells[boundary]:
                self.cells[boundary - 1 : boundary + 1] = "  "  # a split wide character
        self.cells[start:end] = cells
        self.styles[start:end] = [style] * len(cells)
        self._cached_text = None

    def copy_cells(self, source: Row, start: int, end: int) -> None:
        """Set the columns from `start` to `end` to those of `source`."""
        columns = range(start, end)
        self.replace_cells(start, end, [source.get_cell(column) for column in columns])
        self.styles[start:end] = map(source.get_style, columns)

    def uncover_columns(self, start: int, end: int) -> None:
        """Record that the program has written or erased the columns from `start` to `end`."""
        if self.covered_columns:
            self.covered_columns = [x for x in self.covered_columns if not start <= x < end]

    def pad_cells(self, column_count: int) -> None:
        """Append blank cells until the row has `column_count`."""
        if (padding := column_count - len(self.cells)) > 0:
            self.cells += " " * padding
            self.styles += [DEFAULT_STYLE] * padding
            self._cached_text = None

    def append_combining_character(self, column: int, char: str) -> None:
        """Add `char` to the character that occupies `column`."""
        self.cells[column if self.cells[column] or not column else column - 1] += char
        self._cached_text = None

    def truncate_cells(self, column: int) -> None:
        """Delete the cells from `column` to the end of the row."""
        if column < len(self.cells):
            self.replace_cells(column, len(self.cells), "")
            self.is_wrapped = False
