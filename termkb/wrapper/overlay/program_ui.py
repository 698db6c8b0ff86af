"""Detects the program's own ghost text, menu and function keys, to which the overlay yields."""

import re

from termkb.terminal.key_sequences import KEYS
from termkb.wrapper.tracking.input_area import InputArea
from termkb.wrapper.tracking.input_line import InputLine
from termkb.wrapper.tracking.screen_text import count_menu_rows

#: A chat program opens a menu of its commands or of files for these, perhaps above its box.
_MENU_TRIGGER_PATTERN = r"^/\S*$|(?<!\S)@\S*$"
_MAX_TRIGGER_LENGTH = 200
_FUNCTION_KEY_NAMES = {
    sequence: f"f{number}" for number in range(1, 13) for sequence in KEYS[f"f{number}"].sequences
}


def has_program_ghost(area: InputArea) -> bool:
    """Return whether the program shows text directly after the caret, unlike a right prompt."""
    return bool(area.row.get_text(area.x, area.x + 2).strip())


def has_program_menu(area: InputArea, line: InputLine) -> bool:
    """Return whether more rows are used below the input than when `line` began."""
    return count_menu_rows(area) > line.prompt.menu_row_count


def is_menu_trigger(area: InputArea, text: str) -> bool:
    return area.kind == "box" and bool(
        re.search(_MENU_TRIGGER_PATTERN, text[-_MAX_TRIGGER_LENGTH:])
    )


def get_function_key_name(key: bytes) -> str | None:
    """Return the name, such as `f3`, of the function key that sends `key`."""
    return _FUNCTION_KEY_NAMES.get(key)


def is_named_in_footer(area: InputArea, key_name: str) -> bool:
    """Return whether a toolbar below the input mentions `key_name`."""
    rows = [*area.rows[area.y + 1 :], *area.rows_below]
    return any(re.search(rf"(?i)\b{key_name}\b", row.get_full_text()) for row in rows)
