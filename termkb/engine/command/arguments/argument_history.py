"""Finds how the user has used a word: with which command, and as which kind of argument."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from termkb.completion.context import CompletionContext
from termkb.completion.shell_facts import PATH_TYPES, ShellFacts, is_option
from termkb.completion.word_position import WordPosition, iter_word_positions
from termkb.engine.recent_lines import MAX_INDEXED_LINE_LENGTH
from termkb.history.profile_history import HistoryLine
from termkb.text.shell_lexer import parse_line

#: Of the lines that contain a word, at most this many are parsed for one lookup.
_MAX_PARSED_LINE_COUNT = 12
_MAX_CACHED_LINE_COUNT = 2000
_UNQUOTED_RUN = re.compile(r"[\w./-]*")


class Evidence(IntEnum):
    """How far the history supports a word in a context."""

    NONE = auto()
    #: The word is the start of one that was used there.
    PREFIX = auto()
    #: Its line has failed, was imported, or was typed on another machine.
    USED = auto()
    #: Its line was typed in a local directory, and no exit status is known.
    USED_LOCALLY = auto()
    SUCCEEDED = auto()


class _LineOutcome(NamedTuple):
    #: Whether the line has ever exited with status 0. None if no status is known.
    has_succeeded: bool | None = None
    is_local: bool = False

    @property
    def evidence(self) -> Evidence:
        if self.has_succeeded:
            return Evidence.SUCCEEDED
        is_unrefuted = self.is_local and self.has_succeeded is None
        return Evidence.USED_LOCALLY if is_unrefuted else Evidence.USED


class ArgumentHistory:
    """Looks words up in the recent history. A line is parsed only when a lookup needs it."""

    def __init__(self) -> None:
        #: The aliases that the history's `alias` commands define.
        self.aliases: dict[str, str] = {}
        self._entries: Sequence[HistoryLine] = ()
        self._entry_count = 0
        #: Oldest first.
        self._lines: dict[str, _LineOutcome] = {}
        self._positions_by_line: dict[str, list[WordPosition]] = {}

    def update_entries(self, entries: Sequence[HistoryLine]) -> None:
        """Index the new `entries`. The same list may grow; another one replaces the history."""
        if entries is not self._entries:
            self.aliases, self._lines, self._positions_by_line = {}, {}, {}
            self._entries, self._entry_count = entries, 0
        for entry in entries[self._entry_count :]:
            has_succeeded, is_local = self._lines.pop(entry.line, _LineOutcome())
            if entry.exit_code is not None:
                has_succeeded = has_succeeded or entry.exit_code == 0
            self._lines[entry.line] = _LineOutcome(has_succeeded, is_local or bool(entry.cwd))
            if "alias " in entry.line and not entry.exit_code:
                self._record_aliases(entry.line)
        self._entry_count = len(entries)

    def find_evidence(
        self, facts: ShellFacts, preceding_words: tuple[str, ...], redirection: str, value: str
    ) -> Evidence:
        """Return the evidence for the word `value` after `preceding_words` and `redirection`."""
        position = WordPosition(preceding_words, 0, 0, value, redirection=redirection)
        context = facts.get_context(position)
        evidence = Evidence.NONE
        for line in self._find_lines(value, "".join(context.command[:1])):
            outcome = self._lines[line]
            # A command that fails often has valid operands, but its subcommand may be a typo.
            has_failed = outcome.has_succeeded is False and context.accepts_subcommand
            if has_failed or outcome.evidence <= evidence:
                continue
            for use in self._get_positions(line):
                if use.value.startswith(value) and _is_compatible(
                    use.value, facts.get_context(use), context
                ):
                    is_whole = use.value == value
                    evidence = max(evidence, outcome.evidence if is_whole else Evidence.PREFIX)
        return evidence

    def _find_lines(self, value: str, program: str) -> list[str]:
        """Return the lines that may contain `value`: those of `program`, then the latest."""
        # A line may quote the other characters of `value`.
        substring = max(_UNQUOTED_RUN.findall(value), key=len)
        lines = [line for line in reversed(self._lines) if substring in line]
        if len(lines) > _MAX_PARSED_LINE_COUNT:
            lines.sort(key=lambda line: (program not in line, f" {value} " not in f" {line} "))
        return lines[:_MAX_PARSED_LINE_COUNT]

    def _get_positions(self, line: str) -> list[WordPosition]:
        if line not in self._positions_by_line:
            if len(self._positions_by_line) >= _MAX_CACHED_LINE_COUNT:
                self._positions_by_line.clear()
            positions = iter_word_positions(line[:MAX_INDEXED_LINE_LENGTH])
            self._positions_by_line[line] = list(positions)
        return self._positions_by_line[line]

    def _record_aliases(self, line: str) -> None:
        for command in parse_line(line).commands:
            program, *arguments = command.argv or [""]
            for name, equals, expansion in (argument.partition("=") for argument in arguments):
                if program == "alias" and equals:
                    self.aliases[name] = expansion
                elif program == "unalias":
                    self.aliases.pop(name, None)


def _is_compatible(value: str, earlier: CompletionContext, current: CompletionContext) -> bool:
    """Return whether the word `value` may move from the `earlier` context to the `current` one."""
    if is_option(value, current) or current.accepts_subcommand or current.argument is None:
        return earlier.command == current.command
    was_subcommand = (
        earlier.spec and earlier.accepts_subcommand and value in earlier.spec.subcommands
    )
    if was_subcommand or earlier.argument is None or is_option(value, earlier):
        return False
    earlier_types, current_types = earlier.argument.types, current.argument.types
    return (
        earlier.command[:1] == current.command[:1]
        or not set(earlier_types).isdisjoint(current_types)
        or not (PATH_TYPES.isdisjoint(earlier_types) or PATH_TYPES.isdisjoint(current_types))
    )
