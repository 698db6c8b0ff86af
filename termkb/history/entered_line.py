"""A line as the user entered it, before the privacy filter and redaction."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from termkb.keystrokes import Impression, Key


class EnteredLine(NamedTuple):
    """The input of `EntryBuilder`. It may contain secrets, so it is never written to disk."""

    line: str
    cwd: str | None = None
    exit_code: int | None = None
    impressions: Sequence[Impression] = ()
    keys: Sequence[Key] = ()
    #: The words of the line that name existing files.
    files: Sequence[str] = ()
    #: The source of each suggestion that was computed since the previous line.
    sources: Mapping[str, str] = MappingProxyType({})
