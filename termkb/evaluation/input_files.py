"""Read the text and history files to evaluate on."""

import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from termkb.errors import TermkbError
from termkb.history.entry import is_plain_text
from termkb.history.importers.format_detection import read_history
from termkb.system.text_files import read_text_blocks

_MAX_LINE_LENGTH = 20_000
_PLAIN_TEXT_SUFFIXES = (".txt", ".md", ".gz", ".bz2", ".xz")


class EvaluationText(NamedTuple):
    profile: str
    lines: list[str]


def read_evaluation_text(path: Path, profile: str | None, limit: int | None) -> EvaluationText:
    """Return the first `limit` non-blank lines of `path`.

    If `profile` is None, it is detected from the file's name and format.
    """
    if not path.is_file():
        raise TermkbError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    profile = profile or _detect_profile_from_name(path)
    entries: Iterator[str] = read_text_blocks(path)
    if profile != "prose" and path.suffix.lower() not in _PLAIN_TEXT_SUFFIXES:
        try:
            history = read_history(path, profile)
        except TermkbError as error:
            raise TermkbError(f"{path}: {error}") from error
        profile = history.profile
        if profile != "prose":
            entries = (item.line for item in history.items if is_plain_text(item.line))
    if profile in (None, "prose"):
        entries = map(_normalize_to_typed_form, entries)
    stripped_lines = (line.strip() for entry in entries for line in entry.split("\n"))
    lines = list(islice(filter(None, stripped_lines), limit))
    if not lines:
        raise TermkbError(f"{path}: no text to score")
    if max(map(len, lines)) > _MAX_LINE_LENGTH:
        raise TermkbError(f"{path}: a line exceeds the limit of {_MAX_LINE_LENGTH:,} characters")
    return EvaluationText(profile or "prose", lines)


def _detect_profile_from_name(path: Path) -> str | None:
    """Return the command profile that starts the file name, as in `shell-01.txt`, or None."""
    prefix = path.name.partition("-")[0].partition(".")[0].lower()
    return prefix if prefix in ("shell", "python", "sql") else None


def _normalize_to_typed_form(text: str) -> str:
    """Return `text` as a keyboard produces it: with composed accents and ordinary spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")
