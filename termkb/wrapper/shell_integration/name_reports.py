"""Assembles the aliases, function names and variable names that a shell's hook reports.

Before a prompt, a hook in startup/ sends each list that has changed, as COUNT markers of the form
`OSC 133;S;KIND;INDEX;COUNT;CHUNK;aid=termkb`. A chunk has at most 1,000 characters, so that its
marker fits the output parser's limit. A list of more than 64 chunks is sent as one marker with a
COUNT of 0. Items are separated by U+001F; `aliases` has all the names and then all the expansions.
An expansion may hold a secret, so the lists exist only in memory.
"""

import re

from termkb.server.protocol import ShellNames

_REPORT_PATTERN = r"(?s)(aliases|functions|variables);([0-9]{1,2});([0-9]{1,2});(.*)"
_ITEM_SEPARATOR = "\x1f"


class NameReports:
    """In `names`, a list is None unless all the chunks of its last report have arrived in order."""

    def __init__(self) -> None:
        self.names = ShellNames()
        self._kind = ""
        self._chunks: list[str] = []

    def record_report(self, report: str) -> None:
        """Apply the `KIND;INDEX;COUNT;CHUNK` of one marker. Ignore a malformed `report`."""
        if not (match := re.fullmatch(_REPORT_PATTERN, report)):
            return
        kind, index, chunk_count = match[1], int(match[2]), int(match[3])
        if not index or kind != self._kind:
            self._kind, self._chunks = kind, []
        text = None
        if index == len(self._chunks):
            self._chunks.append(match[4])
            if len(self._chunks) == chunk_count:
                # A chunk may end inside a UTF-8 character.
                data = "".join(self._chunks).encode(errors="surrogateescape")
                text = data.decode(errors="replace")
        self._set_list(kind, text)

    def _set_list(self, kind: str, text: str | None) -> None:
        if kind == "aliases":
            aliases = None if text is None else _parse_aliases(text)
            self.names = self.names._replace(aliases=aliases)
            return
        names = None if text is None else frozenset(text.split())  # U+001F is whitespace
        if kind == "functions":
            self.names = self.names._replace(function_names=names)
        else:
            self.names = self.names._replace(variable_names=names)


def _parse_aliases(text: str) -> dict[str, str] | None:
    items = text.split(_ITEM_SEPARATOR) if text else []
    alias_count, remainder = divmod(len(items), 2)
    return None if remainder else dict(zip(items[:alias_count], items[alias_count:], strict=True))
