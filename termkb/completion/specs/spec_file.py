"""Reads a TOML spec file, keeping its valid parts."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from termkb.completion.specs.spec_table import SpecTable, check_setting, iter_tables
from termkb.config.toml_lines import parse_sections


class SpecFile(NamedTuple):
    #: In the order in which they apply.
    tables_by_command: dict[tuple[str, ...], list[SpecTable]]
    #: The first error, with the file and the line; empty if there is none.
    error_message: str = ""


def read_spec_file(path: Path) -> SpecFile:
    try:
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        return SpecFile({}, f"{path}: cannot be read: {error.strerror}")
    if "\0" in text:
        return SpecFile({}, f"{path}: not UTF-8 text")
    tables_by_command: dict[tuple[str, ...], list[SpecTable]] = {}
    errors: list[str] = []
    for part, parsed, syntax_error in parse_sections(text):
        if syntax_error:
            errors.append(syntax_error)
            continue
        for keys, item, message in _remove_invalid_settings(parsed, ()):
            name = ".".join(key if key.isprintable() else repr(key) for key in keys)
            errors.append(f"line {_find_line_number(part, keys, item)}: {name}: {message}")
        for command, table in iter_tables(parsed):
            tables_by_command.setdefault(command, []).append(table)
    return SpecFile(tables_by_command, f"{path}, {errors[0]}" if errors else "")


def _remove_invalid_settings(
    table: dict[str, Any], command: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Remove each invalid setting or list item, and yield its keys, the item and a message."""
    for key, value in list(table.items()):
        keys = (*command, key)
        if isinstance(value, dict) and key.isprintable() and key.split() == [key]:
            yield from _remove_invalid_settings(value, keys)
        elif isinstance(value, dict) or not command:
            del table[key]
            yield keys, "", "expected a table such as [program] or [program.subcommand]"
        elif isinstance(value, list) and not _get_error_message(key, []):
            for item in value.copy():
                if message := _get_error_message(key, [item]):
                    value.remove(item)
                    yield keys, str(item), message
        elif message := _get_error_message(key, value):
            del table[key]
            yield keys, "", message


def _get_error_message(key: str, value: object) -> str:
    try:
        check_setting(key, value)
    except ValueError as error:
        return str(error)
    return ""


def _find_line_number(text: str, keys: tuple[str, ...], item: str) -> int:
    """Return the line of `item` in the setting `keys`, or that of the nearest enclosing key."""
    names = [rf"""["']?{re.escape(key)}["']?""" for key in keys]
    header = r"^[ \t]*\[\s*" + r"\s*\.\s*".join(names[:-1]) + r"\s*\]"
    key = rf"^[^#\n]*?(?<![\w-]){names[-1]}\s*[=\]]"
    position = 0
    for pattern in (header, key, re.escape(item)):
        if match := re.compile(pattern, re.MULTILINE).search(text, position):
            position = match.start()
    return text.count("\n", 0, position) + 1
