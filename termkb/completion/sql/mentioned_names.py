"""The names that the history or the screen has in a position of their kind.

While a schema is incomplete, they tell a table that may exist from a token of another context.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from termkb.history.profile_history import HistoryLine

_TABLE_MENTION = r"""(?ix)
    (?: \b(?:from|join|update|into|table|view|exists|truncate|describe|desc|copy|references|on)\s
      | ^\s*(?:\\(?:d\w*\+?|copy)|\.schema)\s | , )
    (?=\s*(?P<name>[\w$."`\[\]]+)(?P<call>\()?)"""
_COMMAND_MENTION = r"^\s*\.[\w+?!]+|\\[\w+?!]+"
_FIRST_WORD = r"(?:^|;)\s*(\w+)"
_NAME_PART = r"[^\W\d_]+"
_MAX_SCANNED_LENGTH = 500


class MentionedNames:
    """All names are in lower case, except commands."""

    def __init__(self) -> None:
        self.table_functions: set[str] = set()
        self.commands: set[str] = set()
        self.first_words: set[str] = set()
        self._table_parts: set[str] = set()
        self._screen_words: set[str] = set()
        self._last_entry: HistoryLine | None = None

    def has_table(self, name: str) -> bool:
        """Return whether `name` is on the screen, or made of the parts of mentioned tables."""
        parts = re.findall(_NAME_PART, name.lower())
        return self._table_parts.issuperset(parts) or name.lower() in self._screen_words

    def set_screen_text(self, text: str) -> None:
        self._screen_words = set(re.findall(r"[\w$]+", text.lower()))

    def add_new_entries(self, entries: Sequence[HistoryLine]) -> None:
        """Scan those of `entries` that follow the last one of the previous call."""
        new_entries = takewhile(lambda entry: entry is not self._last_entry, reversed(entries))
        lines = {entry.line[:_MAX_SCANNED_LENGTH] for entry in new_entries if not entry.exit_code}
        for line in lines:
            self.commands.update(command.strip() for command in re.findall(_COMMAND_MENTION, line))
            line = line.lower()
            self.first_words.update(re.findall(_FIRST_WORD, line))
            from_index = line.find("from ") % (len(line) + 1)
            for match in re.finditer(_TABLE_MENTION, line):
                if match[0] == "," and match.start() < from_index:
                    continue
                if match["call"] and match[0].startswith(("from", "join")):
                    self.table_functions.add(match["name"].rpartition(".")[2])
                else:
                    self._table_parts.update(re.findall(_NAME_PART, match["name"]))
        self._last_entry = entries[-1] if entries else None
