"""Parsers for the history files of Python, node and the SQL clients, and for plain text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from termkb.history.importers.imported_line import (
    ImportedLine,
    append_line,
    decode_text,
    encode_text,
    parse_local_time,
)
from termkb.history.line_splitting import iter_prose_lines

#: The first line that a program writes if it uses libedit, as on macOS, and not readline.
LIBEDIT_HEADER = "_HiStOrY_V2_"
#: The comment that prompt_toolkit's `FileHistory` writes before each entry.
PROMPT_TOOLKIT_TIME_PATTERN = re.compile(r"# ([0-9]{4}-[0-9-]{5} [0-9:.]+) *$")
#: libedit encodes spaces, control characters and non-ASCII bytes as vis(3) does.
_VIS_ESCAPE_PATTERN = re.compile(rb"\\(?:([0-3][0-7]{2})|(M?)\^(.)|M-(.)|\\)")
_PYTHON_CONTINUATION_PATTERN = re.compile(r"[\s)\]}]|(?:else|elif|except|finally)\b|$")


def parse_readline_history(lines: Iterable[str]) -> Iterator[ImportedLine]:
    """Yield one entry per line. Within an entry, psql encodes a newline as ^A."""
    return (ImportedLine(line.replace("\x01", "\n")) for line in _decode_libedit_lines(lines))


def parse_python_history(lines: Iterable[str]) -> Iterator[ImportedLine]:
    """Yield the entries in `lines`, which keep the CR of a CR LF.

    Python writes CR LF between the lines of one entry, but an editor may have put it between
    entries too. So it joins two lines only where they belong to one statement.
    """
    entry = ""
    is_joinable = False
    for line in _decode_libedit_lines(lines):
        text = line.rstrip("\r")
        if is_joinable and _is_python_continuation(entry, text):
            entry = append_line(entry, text)
        else:
            yield ImportedLine(entry)
            entry = text
        is_joinable = text != line
    yield ImportedLine(entry)


def parse_prompt_toolkit_history(lines: Iterable[str]) -> Iterator[ImportedLine]:
    """Yield the entries of pgcli, mycli, litecli or ptpython: `# TIME`, then `+LINE` per line."""
    entry: str | None = None
    timestamp = None
    for line in lines:
        if line.startswith("+"):
            entry = line[1:] if entry is None else append_line(entry, line[1:])
        elif line.startswith("#"):
            yield ImportedLine(entry or "", timestamp)
            entry, timestamp = None, parse_local_time(line[1:].strip())
    yield ImportedLine(entry or "", timestamp)


def parse_node_history(lines: Iterable[str]) -> Iterator[ImportedLine]:
    """Yield the entries, oldest first. node reverses them, and the CR-separated lines of each.

    They are held in memory, as in node, which limits their number.
    """
    for entry in reversed(list(lines)):
        yield ImportedLine("\n".join(reversed(entry.split("\r"))))


def parse_prose(lines: Iterable[str]) -> Iterator[ImportedLine]:
    """Yield one entry for each non-blank line, with composed accents, as a keyboard types them."""
    return (ImportedLine(unicodedata.normalize("NFC", line)) for line in iter_prose_lines(lines))


def _is_python_continuation(entry: str, line: str) -> bool:
    """Return whether `line` belongs to the statement that `entry` starts."""
    last_line = entry.rpartition("\n")[2].rstrip()
    return bool(
        last_line.endswith(("\\", "(", "[", "{", ","))
        or last_line.startswith("@")
        or entry.count('"""') % 2
        or entry.count("'''") % 2
        or (entry and _PYTHON_CONTINUATION_PATTERN.match(line))
    )


def _decode_libedit_lines(lines: Iterable[str]) -> Iterator[str]:
    """Yield `lines`; if they start with `LIBEDIT_HEADER`, the others without their escapes."""
    remaining_lines = dropwhile(lambda line: not line.strip(), lines)
    first_line = next(remaining_lines, "")
    if first_line.strip() == LIBEDIT_HEADER:
        for line in remaining_lines:
            yield decode_text(_VIS_ESCAPE_PATTERN.sub(_decode_vis_escape, encode_text(line)))
    else:
        yield first_line
        yield from remaining_lines


def _decode_vis_escape(match: re.Match[bytes]) -> bytes:
    octal_digits, meta_prefix, control_character, meta_character = match.groups()
    if octal_digits:
        return bytes([int(octal_digits, 8)])
    if control_character:
        return bytes([control_character[0] ^ 0x40 | (0x80 if meta_prefix else 0)])
    return bytes([meta_character[0] | 0x80]) if meta_character else b"\\"
