"""Parsers for the history files of bash, zsh, fish and nushell, and for `history`'s output."""

import re
from collections.abc import Iterable, Iterator

from termkb.history.importers.imported_line import (
    ImportedLine,
    append_line,
    decode_text,
    encode_text,
    parse_local_time,
)

BASH_TIMESTAMP_PATTERN = re.compile(r"#([0-9]{9,11}) *$")
ZSH_TIMESTAMP_PATTERN = re.compile(r": *([0-9]{1,11}):[0-9]{1,11};")
FISH_ENTRY_PATTERN = re.compile(r"- cmd: ?(.*)")
#: An event number, `*` if the entry was edited, and perhaps a time, as `history` prints them.
NUMBERED_ENTRY_PATTERN = re.compile(
    r" *[0-9]+[ *] (?:\[?([0-9]{4}-[0-9-]{5}[ T][0-9]{2}:[0-9:]{2,5})\]? +)?(.*)"
)

_FISH_TIMESTAMP_PATTERN = re.compile(r" +when: *([0-9]{1,11}) *$")
#: zsh escapes some bytes as this byte, followed by the original with bit 5 flipped.
_ZSH_META_PATTERN = re.compile(rb"\x83(.)")
_UNDECODED_BYTE_PATTERN = re.compile("[\udc80-\udcff]")
_QUOTED_TEXT_PATTERN = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*+\"""")
#: An unclosed quote, a here-document, or a trailing operator that continues the command.
_CONTINUATION_PATTERN = re.compile(r"""["'`]|<<(?!<)|(?:[\\|({]|&&|\(\))\s*$""")
_BLOCK_START_PATTERN = re.compile(r"(?:^|[;&|(])\s*+(?:for|while|until|if|case|select)\s")
_BLOCK_END_PATTERN = re.compile(r";\s*+(?:done|fi|esac)\b")
_MAX_SCANNED_LENGTH = 1000


def parse_bash_history(lines: Iterable[str]) -> Iterator[ImportedLine]:
    """Yield the entries in `lines`. A timestamp applies to the next entry, which may span lines.

    A shell without HISTTIMEFORMAT appends to the same file without timestamps. So the lines
    between two timestamps form one entry only if the first of them is an incomplete command.
    """
    timestamp = None
    incomplete_entry = ""
    for line in lines:
        if match := BASH_TIMESTAMP_PATTERN.match(line):
            if incomplete_entry:
                yield ImportedLine(incomplete_entry, timestamp)
            timestamp, incomplete_entry = int(match[1]), ""
        elif incomplete_entry:
            incomplete_entry = append_line(incomplete_entry, line)
        elif timestamp is not None and _is_incomplete_command(line):
            incomplete_entry = line
        elif line.strip():
            yield ImportedLine(line, timestamp)
            timestamp = None
    yield ImportedLine(incomplete_entry, timestamp)


def parse_zsh_history(lines: Iterable[str]) -> Iterator[ImportedLine]:
    """Yield the entries in `lines`, with or without EXTENDED_HISTORY timestamps."""
    entry = None
    for line in map(decode_zsh_line, lines):
        text = line.removesuffix("\\")
        entry = text if entry is None else append_line(entry, text)
        if text == line:
            yield _parse_zsh_entry(entry)
            entry = None
    yield _parse_zsh_entry(entry or "")


def decode_zsh_line(line: str) -> str:
    """Undo zsh's escaping of bytes, unless `line` is plain UTF-8, as an editor saves it.

    An escape adds a continuation byte to a character, so an escaped line is never valid UTF-8.
    """
    if line.isascii() or not _UNDECODED_BYTE_PATTERN.search(line):
        return line
    data = _ZSH_META_PATTERN.sub(lambda match: bytes([match[1][0] ^ 0x20]), encode_text(line))
    return decode_text(data)


def parse_fish_history(lines: Iterable[str]) -> Iterator[ImportedLine]:
    """Yield the entries in `lines`. They resemble YAML, but escape only backslash and newline."""
    command, timestamp = "", None
    for line in lines:
        if match := FISH_ENTRY_PATTERN.match(line):
            yield ImportedLine(command, timestamp)
            segments = (segment.replace("\\n", "\n") for segment in match[1].split("\\\\"))
            command, timestamp = "\\".join(segments), None
        elif match := _FISH_TIMESTAMP_PATTERN.match(line):
            timestamp = int(match[1])
    yield ImportedLine(command, timestamp)


def parse_nushell_history(lines: Iterable[str]) -> Iterator[ImportedLine]:
    return (ImportedLine(line.replace("<\\n>", "\n")) for line in lines)


def parse_numbered_history(lines: Iterable[str]) -> Iterator[ImportedLine]:
    """Yield the entries that `history` printed. A line without a number continues the last."""
    entry, timestamp = "", None
    for line in lines:
        if match := NUMBERED_ENTRY_PATTERN.match(line):
            yield ImportedLine(entry, timestamp)
            entry, timestamp = match[2], parse_local_time(match[1]) if match[1] else None
        elif entry:
            entry = append_line(entry, line)
    yield ImportedLine(entry, timestamp)


def _parse_zsh_entry(entry: str) -> ImportedLine:
    if match := ZSH_TIMESTAMP_PATTERN.match(entry):
        line, timestamp = entry[match.end() :], int(match[1])
    else:
        line, timestamp = entry[1:] if entry.startswith("\\:") else entry, None
    # zsh appends a space to an entry that ends in a backslash, so that it is no continuation.
    if line.rstrip(" ").endswith("\\"):
        line = line.removesuffix(" ")
    return ImportedLine(line, timestamp)


def _is_incomplete_command(line: str) -> bool:
    """Return whether a shell would read more lines after `line`."""
    unquoted_text = _QUOTED_TEXT_PATTERN.sub("", line[:_MAX_SCANNED_LENGTH])
    if _CONTINUATION_PATTERN.search(unquoted_text):
        return True
    start_count = len(_BLOCK_START_PATTERN.findall(unquoted_text))
    return start_count > len(_BLOCK_END_PATTERN.findall(unquoted_text))
