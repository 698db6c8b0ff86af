"""Recognizes what delimits a pane or a text box: lines, status bars and drawn carets."""

from collections.abc import Sequence

from termkb.terminal.row import UNKNOWN_CELL, Row
from termkb.terminal.style import DEFAULT_STYLE, INVERSE

_VERTICAL_LINES = frozenset("│┃║╎┆┊├┤┣┫╠╣▊▌▎▏▐▕█" + UNKNOWN_CELL)
_HORIZONTAL_LINES = frozenset("─━═╌┄┈▔▁▀▄")
_CORNERS = frozenset("╭╮╰╯┌┐└┘┏┓┗┛╔╗╚╝")
_JUNCTIONS = frozenset("┬┴┼┳┻╋╦╩╬")
_LINE_CHARACTERS = _VERTICAL_LINES | _HORIZONTAL_LINES | _CORNERS | _JUNCTIONS
_RULE_ENDS = _HORIZONTAL_LINES | _CORNERS


def find_columns(rows: Sequence[Row], x: int, y: int, column_count: int) -> range:
    """Return the columns between the vertical borders that are nearest to cell `x` of row `y`."""
    row, adjacent_rows = rows[y], [*rows[max(y - 1, 0) : y], *rows[y + 1 : y + 2]]
    border_columns = [
        column
        for column in range(len(row.cells))
        if is_vertical_line(row, column)
        and column != x
        and any(_continues_line(row, other_row, column) for other_row in adjacent_rows)
    ]
    start = max((column + 1 for column in border_columns if column < x), default=0)
    return range(start, min((c for c in border_columns if c > x), default=column_count))


def is_vertical_line(row: Row, column: int) -> bool:
    cell = row.get_cell(column)
    if cell not in (" ", "|"):
        return cell in _VERTICAL_LINES
    # GNU screen separates its regions by one column in reverse video.
    return INVERSE in row.get_style(column).attributes and _is_isolated(row, column, column + 1)


def is_corner(row: Row, column: int) -> bool:
    return row.get_cell(column) in _CORNERS


def is_rule(row: Row, columns: range) -> bool:
    """Return whether `row` has a horizontal line, perhaps with a title, in most of `columns`."""
    if is_corner(row, columns.start - 1) and is_corner(row, columns.stop):
        return True
    text = row.get_text(columns.start, columns.stop).strip()
    return 2 * len(text) > len(columns) and text[0] in _RULE_ENDS and text[-1] in _RULE_ENDS


def is_bar(row: Row, columns: range, caret_row: Row) -> bool:
    """Return whether `row` is a status bar: its background differs from that of `caret_row`."""
    return all(
        row.get_style(column).fill != caret_row.get_style(column).fill
        for column in (columns[0], columns[-1])
    )


def remove_lines(text: str) -> str:
    return "".join(char for char in text if char not in _LINE_CHARACTERS).strip()


def find_drawn_caret(row: Row, columns: range) -> int | None:
    """Return the column of a single character with a background of its own, if there is one."""
    if row.styles.count(DEFAULT_STYLE) == len(row.styles):
        return None
    for column in range(columns.start, min(columns.stop, len(row.cells))):
        cell = row.cells[column]
        end = column + (1 if row.get_cell(column + 1) else 2)
        is_candidate = cell and cell not in _LINE_CHARACTERS and row.styles[column].fill
        if is_candidate and _is_isolated(row, column, end):
            return column
    return None


def _is_isolated(row: Row, start: int, end: int) -> bool:
    """Return whether the cells from `start` to `end` interrupt a uniform background."""
    return row.get_style(start - 1).fill == row.get_style(end).fill != row.get_style(start).fill


def _continues_line(row: Row, other_row: Row, column: int) -> bool:
    if row.get_cell(column) in _VERTICAL_LINES:
        return other_row.get_cell(column) in _LINE_CHARACTERS - _HORIZONTAL_LINES
    return is_vertical_line(other_row, column)
