"""Detects the format and the profile of a history file, and reads it with the matching parser."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from termkb.errors import TermkbError
from termkb.history.entry import is_plain_text
from termkb.history.importers.imported_line import ImportedLine
from termkb.history.importers.repl_histories import (
    LIBEDIT_HEADER,
    PROMPT_TOOLKIT_TIME_PATTERN,
    parse_node_history,
    parse_prompt_toolkit_history,
    parse_prose,
    parse_python_history,
    parse_readline_history,
)
from termkb.history.importers.shell_histories import (
    BASH_TIMESTAMP_PATTERN,
    FISH_ENTRY_PATTERN,
    NUMBERED_ENTRY_PATTERN,
    ZSH_TIMESTAMP_PATTERN,
    decode_zsh_line,
    parse_bash_history,
    parse_fish_history,
    parse_numbered_history,
    parse_nushell_history,
    parse_zsh_history,
)
from termkb.history.importers.sqlite_histories import (
    SQLITE_MAGIC,
    detect_database_format,
    read_history_database,
)
from termkb.history.importers.text_source import TextSource
lazy from termkb.history.importers.profile_detection import detect_profile

#: The format and the profile are detected from this many lines.
_SAMPLE_LINE_COUNT = 1000
#: In the output of `history`, only the later lines of a multi-line entry have no number.
_MIN_NUMBERED_FRACTION = 0.6


class HistoryFormat(NamedTuple):
    """A text format that `termkb import --format` accepts."""

    #: None if programs of several profiles write the format.
    default_profile: str | None
    parse: Callable[[Iterable[str]], Iterator[ImportedLine]]
    #: Is searched for in the lower-case file name. The first format that matches is used.
    filename_pattern: str | None = None


HISTORY_FORMATS = {
    "zsh": HistoryFormat("shell", parse_zsh_history, r"zsh.*hist|hist.*zsh|zhist|^\.histfile"),
    "fish": HistoryFormat("shell", parse_fish_history, r"fish_history"),
    "nushell": HistoryFormat("nu", parse_nushell_history),
    "python": HistoryFormat("python", parse_python_history, r"py(thon)?.?hist"),
    "node": HistoryFormat("node", parse_node_history, r"node.*hist"),
    "sql": HistoryFormat("sql", parse_readline_history, r"(sql|mariadb).*hist"),
    "bash": HistoryFormat("shell", parse_bash_history, r"bash.*hist|sh_hist|^\.?hist(ory|file)?$"),
    "numbered": HistoryFormat("shell", parse_numbered_history),
    "prompt_toolkit": HistoryFormat(None, parse_prompt_toolkit_history),
    "lines": HistoryFormat(None, parse_readline_history, r"^\..*hist"),
    "text": HistoryFormat("prose", parse_prose),
}
_DEFAULT_FORMAT_BY_PROFILE = {
    "shell": "bash",
    "prose": "text",
    "python": "python",
    "nu": "nushell",
}
#: The programs that write prompt_toolkit's format name the file or its directory.
_PROFILE_BY_PATH_PATTERN = {r"pgcli|mycli|litecli": "sql", r"ptpython": "python"}


class ImportedItems:
    """The non-blank entries of a file. Each iteration parses it again, and may raise."""

    def __init__(self, parse: Callable[[], Iterator[ImportedLine]]) -> None:
        self._parse = parse

    def __iter__(self) -> Iterator[ImportedLine]:
        for item in self._parse():
            if item.line.strip():
                line = _trim_line(item.line)
                yield item if line == item.line else item._replace(line=line)


class ImportedHistory(NamedTuple):
    """A history file, before the privacy filter."""

    format: str
    profile: str
    items: ImportedItems
    #: The modification time of the file, in seconds since 1970.
    mtime: float


def read_history(
    path: Path, profile: str | None = None, format_name: str | None = None
) -> ImportedHistory:
    """Open the file at `path` without modifying it. Raise `TermkbError` if that is impossible.

    A `profile` or `format_name` of None is detected from the content and the name of the file.
    """
    source = TextSource(path)
    if source.first_block.startswith(SQLITE_MAGIC):
        format_name = detect_database_format(path)
        items = ImportedItems(partial(read_history_database, path, format_name))
        profile = profile or ("python" if format_name == "ipython" else "shell")
        return ImportedHistory(format_name, profile, items, source.mtime)
    sample = list(
        islice((line.rstrip("\r") for line in source if line.strip()), _SAMPLE_LINE_COUNT)
    )
    format_name = (
        format_name
        or _detect_format_by_content(sample, profile)
        or _detect_format_by_path(path, profile)
    )
    lines = _parse_sample(source, format_name or "lines")
    if sum(not is_plain_text(line) for line in lines) > len(lines) / 2:
        raise TermkbError("not UTF-8 text")
    profile = profile or _detect_profile(path, format_name, lines)
    if not profile:
        raise TermkbError("cannot detect the profile: pass --profile, such as shell or prose")
    format_name = format_name or _DEFAULT_FORMAT_BY_PROFILE.get(profile, "lines")
    return ImportedHistory(format_name, profile, _create_items(source, format_name), source.mtime)


def _create_items(source: TextSource, format_name: str) -> ImportedItems:
    parse = HISTORY_FORMATS[format_name].parse
    if format_name == "python":  # which gives CR LF a meaning
        return ImportedItems(lambda: parse(source))
    return ImportedItems(lambda: parse(line.removesuffix("\r") for line in source))


def _parse_sample(source: TextSource, format_name: str) -> list[str]:
    return [item.line for item in islice(_create_items(source, format_name), _SAMPLE_LINE_COUNT)]


def _trim_line(line: str) -> str:
    """Remove the trailing space that shell completion leaves, unless a backslash escapes it."""
    line = line.strip("\r\n")
    return line if line.rstrip().endswith("\\") else line.rstrip()


def _detect_format_by_content(sample: Sequence[str], profile: str | None) -> str | None:
    """Return the format that the non-blank lines `sample` have the markers of, if any."""
    if not sample or profile == "prose":
        return None
    if any(
        PROMPT_TOOLKIT_TIME_PATTERN.match(line) and next_line.startswith("+")
        for line, next_line in pairwise(sample)
    ):
        return "prompt_toolkit"
    if profile not in (None, "shell"):
        return None
    if FISH_ENTRY_PATTERN.match(sample[0].lstrip()):
        return "fish"
    if any(map(ZSH_TIMESTAMP_PATTERN.match, sample)):
        return "zsh"
    if any(map(BASH_TIMESTAMP_PATTERN.match, sample)):
        return "bash"
    if any(decode_zsh_line(line) != line for line in sample):
        return "zsh"
    numbered_count = sum(bool(NUMBERED_ENTRY_PATTERN.match(line)) for line in sample)
    if numbered_count >= _MIN_NUMBERED_FRACTION * len(sample):
        return "numbered"
    return "lines" if profile and sample[0].startswith(LIBEDIT_HEADER) else None


def _detect_format_by_path(path: Path, profile: str | None) -> str | None:
    """Return the format that `path` implies, unless it conflicts with `profile`."""
    if path.absolute().parts[-2:] == ("nushell", "history.txt") and profile != "prose":
        return "nushell"
    for name, history_format in HISTORY_FORMATS.items():
        pattern = history_format.filename_pattern
        if pattern and re.search(pattern, path.name.lower()):
            return name if profile in (None, history_format.default_profile) else None
    return None


def _detect_profile(path: Path, format_name: str | None, lines: Sequence[str]) -> str | None:
    """Return the profile of the file at `path`, which starts with the entries `lines`."""
    if format_name and (default_profile := HISTORY_FORMATS[format_name].default_profile):
        return default_profile
    if format_name == "lines":  # the history of a program that has a profile of its own
        return None
    if format_name == "prompt_toolkit":
        location = "/".join(path.absolute().parts[-2:]).lower()
        for pattern, program_profile in _PROFILE_BY_PATH_PATTERN.items():
            if re.search(pattern, location):
                return program_profile
    profile = detect_profile(lines)
    is_history = format_name or re.search(r"(?:^|[-_.])history$", path.stem.lower())
    return None if profile == "prose" and is_history else profile
