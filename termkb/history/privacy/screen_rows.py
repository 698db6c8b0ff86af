"""Selects the screen rows that have no secret, including secrets that span rows."""

import re
from collections.abc import Iterable, Iterator

from termkb.history.privacy.secrets.detector import find_structured_secret
from termkb.history.privacy.secrets.secret_names import NAME_HINT, Secrecy, classify_name
from termkb.history.privacy.secrets.token_formats import PRIVATE_KEY_HEADER

_KEY_FOOTER = r"-----END [A-Z ]{0,30}PRIVATE KEY"
#: Output is data, so any word after a label is a value, and neither code nor prose.
_LABEL_END = r"(?:[:=]|\bis\b:?)\s*"
_MAX_LABEL_LENGTH = 60
#: What follows a label whose value starts on the next row: nothing, or a YAML block indicator.
_EMPTY_VALUE = r"""(?:[|>][+-]?|["'\\(\[]*)\s*"""


def filter_rows(rows: Iterable[str]) -> list[str]:
    """Return `rows`, with a blank in place of each row or table cell that may hold a secret."""
    safe_rows: list[str] = []
    is_in_key = expects_value = False
    value_indent: int | None = None
    for row in _blank_secret_columns(rows):
        indent = len(row) - len(row.lstrip())
        if re.search(_KEY_FOOTER, row) and not is_in_key:  # the header has scrolled away
            _blank_key_body(safe_rows)
        is_in_key |= re.search(PRIVATE_KEY_HEADER, row) is not None
        if row.strip() and value_indent is not None and indent <= value_indent:
            value_indent = None
        is_secret = is_in_key or expects_value or value_indent is not None
        is_in_key &= re.search(_KEY_FOOTER, row) is None
        expects_value &= not row.strip()
        if (value := _find_labeled_value(row)) is not None:
            is_secret = True
            if re.fullmatch(_EMPTY_VALUE, value):
                expects_value, value_indent = True, indent
        safe_rows.append("" if is_secret or find_structured_secret(row) else row)
    return safe_rows


def _find_labeled_value(row: str) -> str | None:
    """Return the rest of `row` after a label that names a secret, or None without such a label."""
    if not re.search(NAME_HINT, row.lower()):
        return None
    for label in re.finditer(_LABEL_END, row):
        before = row[max(label.start() - _MAX_LABEL_LENGTH, 0) : label.start()]
        name = re.split(r"""[^\w .()'"@-]""", before)[-1].strip()
        is_file_name = re.fullmatch(r"\S+\.[a-z]{1,4}", name)
        if not is_file_name and classify_name(name) is Secrecy.CERTAIN:
            return row[label.end() :]
    return "" if re.fullmatch(r"(?i)[\s#\[]*(?:password|passphrase)\]?\s*", row) else None


def _blank_key_body(rows: list[str]) -> None:
    for index in reversed(range(len(rows))):
        if not re.fullmatch(r"\s*[A-Za-z\d+/=]*\s*", rows[index]):
            break
        rows[index] = ""


def _blank_secret_columns(rows: Iterable[str]) -> Iterator[str]:
    """Blank the cells below a heading such as `password`, and beside a first cell like it."""
    column_indices: set[int] = set()
    column_count = 0
    for row in rows:
        delimiter = r"[|│\t,]" if re.search(r"[|│\t]|^\S+,\S+$", row) else r"\s{2,}"
        cells = re.split(delimiter, row.strip())
        if not row.strip():
            column_indices = set()
        if column_indices and len(cells) == column_count:
            yield "  ".join(cell for index, cell in enumerate(cells) if index not in column_indices)
            continue
        indices = {index for index, cell in enumerate(cells) if _is_secret_heading(cell.strip())}
        if indices and len(cells) > 1:
            column_indices, column_count = indices, len(cells)
            is_key_value_row = len([cell for cell in cells if cell.strip()]) == 2
            if is_key_value_row and min(indices) == (not cells[0]):
                column_indices.add(min(indices) + 1)
                yield cells[min(indices)]
                continue
        yield row


def _is_secret_heading(cell: str) -> bool:
    return (
        re.search(NAME_HINT, cell.lower()) is not None
        and re.fullmatch(r"[A-Za-z_]{1,40}(?: [A-Za-z]{1,20})?", cell) is not None
        and classify_name(cell) is Secrecy.CERTAIN
    )
