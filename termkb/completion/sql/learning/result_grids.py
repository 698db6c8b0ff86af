"""Parses the tables that SQL clients draw: psql's, MySQL's, and the boxes of SQLite and DuckDB."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from termkb.terminal.width import get_display_width

_DELIMITER = r"[|│]"
_RULE = r"[+├]?[-─]+(?:[+┼][-─]+)*[+┤]?"
_FOOTER = r"\((\d+) \w+\)|(\d+) rows? in set.*"
_TRUNCATION_MARKS = ("…", "·", "...")


class Grid(NamedTuple):
    #: A cell that is truncated is empty.
    header: list[str]
    rows: list[list[str]]
    #: Whether no row is missing, as after a pager was quit.
    has_all_rows: bool
    #: The lines after its last row.
    following_lines: Sequence[str]

    def get_first_cells(self) -> list[str]:
        return [row[0] for row in self.rows]


def parse_grid(lines: Sequence[str], *, has_type_row: bool = False) -> Grid | None:
    """Return the first table of `lines` if it has a header, which a rule below it proves.

    With `has_type_row`, as in DuckDB, the header has a second line.
    """
    header_height = 1 + has_type_row
    for index, line in enumerate(lines[header_height:], header_height):
        header_line = lines[index - header_height]
        if not re.fullmatch(_RULE, line.strip()) or not header_line.strip():
            continue
        is_bordered = bool(re.match(_DELIMITER, header_line))
        if line.startswith(("+", "├")) != is_bordered:
            continue
        if is_bordered and not re.match(_DELIMITER, "".join(lines[index + 1 : index + 2])):
            return None  # one row of data without a header
        return _read_rows(header_line, line, lines[index + 1 :], is_bordered=is_bordered)
    return None


def parse_records(lines: Sequence[str]) -> Grid | None:
    """Return the output of psql's expanded mode as a table."""
    records: list[dict[str, str]] = []
    for line in lines:
        if re.match(r"[-─]\[ RECORD \d+ \]", line):
            records.append({})
        elif records and len(cells := re.split(_DELIMITER, line, maxsplit=1)) == 2:
            records[-1].setdefault(cells[0].strip(), cells[1].strip())
    if not records or not records[0]:
        return None
    header = list(filter(None, records[0]))
    rows = [[record.get(name, "") for name in header] for record in records]
    return Grid(header, rows, has_all_rows=not lines[-1].strip(), following_lines=())


def iter_cards(lines: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield the title and the first words of each box in which DuckDB describes a table."""
    for index, line in enumerate(lines):
        for top in re.finditer("┌─+┐", line):
            cells = (row[top.start() : top.end()] for row in lines[index + 1 :])
            inner = [cell[2:-1] for cell in takewhile(lambda cell: cell.startswith("│"), cells)]
            if len(inner) > 2 and not inner[1].strip():
                body = list(takewhile(str.strip, inner[2:]))
                yield _clean_cell(inner[0]), _cut_first_column(body)


def _read_rows(header_line: str, rule: str, lines: Sequence[str], *, is_bordered: bool) -> Grid:
    def split_cells(line: str) -> list[str]:
        cells = re.split(_DELIMITER, line)
        return cells[1:-1] if is_bordered else cells

    header = split_cells(header_line)
    # Redaction, a pager or a delimiter in a value shifts the cells of a line.
    widths = list(map(len, re.split("[+┼]", rule.strip().strip("+├┤"))))

    def is_aligned(cells: list[str]) -> bool:
        checked_count = min(len(widths) - (not is_bordered), 2)
        actual_widths = list(map(get_display_width, cells[:checked_count]))
        return len(cells) >= len(widths) and actual_widths == widths[:checked_count]

    body = list(takewhile(lambda line: re.search(_DELIMITER, line), lines))
    rows = [list(map(_clean_cell, cells)) for cells in map(split_cells, body) if is_aligned(cells)]
    following_lines = lines[len(body) :]
    has_all_rows = len(rows) == len(body) and _is_end(following_lines, len(rows))
    names = list(map(_clean_cell, header)) if len(header) == len(widths) else [""] * len(widths)
    return Grid(names, rows, has_all_rows and all(row[0] for row in rows), following_lines)


def _is_end(lines: Sequence[str], row_count: int) -> bool:
    """Return whether `lines` are what follows a complete table of `row_count` rows."""
    for line in lines[:2]:
        if footer := re.fullmatch(_FOOTER, line.strip()):
            return int(footer[1] or footer[2]) == row_count
    return bool(lines) and bool(re.fullmatch(r"|[+└].*|\w[^|]*:.*", lines[0].strip()))


def _cut_first_column(lines: Sequence[str]) -> list[str]:
    """Return each of `lines` up to the first position at which all of them start a word."""
    starts = [{match.end() for match in re.finditer(r" (?=\S)", line)} for line in lines]
    end = min(set.intersection(*starts), default=0) if starts else 0
    return [_clean_cell(line[:end]) for line in lines]


def _clean_cell(cell: str) -> str:
    return "" if cell.rstrip().endswith(_TRUNCATION_MARKS) or "…" in cell else cell.strip()
