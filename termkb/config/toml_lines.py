"""Additions to tomllib: the line number of a key, and recovery from syntax errors."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

_BEFORE_TABLE_HEADER = r"(?m)^(?=[ \t]*\[[ \t]*[A-Za-z])"


class TomlSection(NamedTuple):
    """The result of parsing a document, or one table of it."""

    #: The source, padded with newlines so that its line numbers are those of the document.
    text: str
    values: dict[str, Any]
    #: "line N: reason", or "" if `text` is valid.
    syntax_error: str = ""


def parse_sections(text: str) -> Iterator[TomlSection]:
    """Yield `text` as one section if it is valid.

    Otherwise yield its first syntax error, with no text, and then each table parsed on its own.
    """
    document = _parse_section(text)
    if not document.syntax_error:
        yield document
        return
    yield document._replace(text="")
    preceding_line_count = 0
    for table_text in re.split(_BEFORE_TABLE_HEADER, text):
        yield _parse_section("\n" * preceding_line_count + table_text)
        preceding_line_count += table_text.count("\n")


def find_line_number(text: str, key_path: tuple[str, ...], list_item: str = "") -> int:
    """Return the 1-based line of the valid TOML `text` that defines `key_path`.

    With `list_item`, return the first line from there on that contains it.
    """
    lines = text.split("\n")
    key = key_path[-1]

    def is_undefined_before(line_index: int) -> bool:
        section = _parse_section("\n".join([*lines[:line_index], ""]))
        table = section.values.get(key_path[0], {}) if len(key_path) > 1 else section.values
        return not section.syntax_error and key not in table

    # A key that is written with escapes is in no line literally.
    candidate_indices = [index for index, line in enumerate(lines) if key in line]
    key_index = next(
        filter(is_undefined_before, reversed(candidate_indices or range(len(lines)))), 0
    )
    item_indices = (index for index in range(key_index, len(lines)) if list_item in lines[index])
    return next(item_indices, key_index) + 1


def _parse_section(text: str) -> TomlSection:
    last_line_number = text.rstrip().count("\n") + 1
    try:
        return TomlSection(text, tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        # An error at the end of the document would otherwise be located on a trailing blank line.
        line_number = error.lineno if error.pos < len(error.doc) else last_line_number
        return TomlSection(text, {}, f"line {line_number}: {error.msg}")
    except (ValueError, RecursionError) as error:  # too many digits, or too deeply nested
        return TomlSection(text, {}, f"line {last_line_number}: {error}")
