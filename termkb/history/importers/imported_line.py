"""The result type and the helpers that all history parsers share."""

from datetime import datetime
from typing import NamedTuple

from termkb.history.line_splitting import MAX_LINE_LENGTH


class ImportedLine(NamedTuple):
    """One entry of another program's history, with the metadata that the program recorded."""

    line: str
    time: float | None = None
    cwd: str | None = None
    exit_code: int | None = None


def decode_text(data: bytes) -> str:
    """Decode UTF-8. Invalid bytes become surrogates, so that only their entry is rejected."""
    return data.decode(errors="surrogateescape")


def encode_text(text: str) -> bytes:
    """Return the bytes that `decode_text` decodes to `text`."""
    return text.encode(errors="surrogateescape")


def append_line(entry: str, line: str) -> str:
    """Return `entry` continued by `line`. An entry that is too long to be stored stops growing."""
    return f"{entry}\n{line}" if len(entry) <= 2 * MAX_LINE_LENGTH else entry


def parse_local_time(text: str) -> float | None:
    """Return the timestamp of the ISO 8601 `text`, or None if it is invalid."""
    try:
        return datetime.fromisoformat(text).timestamp()
    except TypeError, ValueError, OverflowError:
        return None
