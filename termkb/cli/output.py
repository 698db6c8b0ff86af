"""Output formatting for the commands that read the user's logs, and their data store."""

import sys
from functools import cache

from termkb.history.entry import UNPRINTABLE_PATTERN
from termkb.history.storage.data_store import DataStore
from termkb.system.paths import get_data_directory

_LOCK_TIMEOUT_SECONDS = 2.0


def open_data_store(*, writable: bool = False) -> DataStore:
    """Return the user's data store, which prints each distinct notice once to standard error."""

    @cache
    def print_notice(_kind: str, message: str) -> None:
        print(escape_unprintable(f"termkb: {message}"), file=sys.stderr)

    return DataStore(
        get_data_directory(),
        print_notice,
        writable=writable,
        lock_timeout_seconds=_LOCK_TIMEOUT_SECONDS,
    )


def escape_unprintable(text: str) -> str:
    """Return `text` as one line, with control and unencodable characters backslash-escaped."""
    text = UNPRINTABLE_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def print_escaped(text: str) -> None:
    """Print `text`, which may contain the user's data, without any control character."""
    print(escape_unprintable(text))


def format_count(count: int, noun: str) -> str:
    """Return `count` and the singular or plural of `noun`, as in "1 line" or "1,200 lines"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
