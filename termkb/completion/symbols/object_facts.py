"""The facts of a REPL whose names are variables and their members."""

import re
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from typing import override

from termkb.completion.providers.name_table import NameTable
from termkb.completion.repl_facts import (
    CheckedName,
    NameCandidate,
    NameCompletions,
    NameCorrection,
    ReplFacts,
    Validity,
)
from termkb.completion.repl_prompt import ReplPrompt
from termkb.completion.symbols.member_history import MemberHistory
from termkb.completion.symbols.name_groups import NameGroup, complete_prefix
from termkb.completion.symbols.resolver import SymbolResolver
from termkb.completion.symbols.scanner import LineScanner, NameUse, Operand
from termkb.completion.symbols.symbol import LOADING_SCOPE, Scope
from termkb.history.profile_history import HistoryLine

_MAX_SESSION_LINE_COUNT = 500
#: Of a longer input, such as pasted data, only the start is analyzed.
_MAX_RECORDED_LENGTH = 4000
#: That an invalid member is a typo for the most probable one within an edit of it.
_TYPO_PROBABILITY = 0.6
_ASSIGNMENT = re.compile(r"\s*=(?![=>])")
_IDENTIFIER = re.compile(r"[\w$]+")
#: Beside the members that were typed on a receiver of unknown type, the weight of all others.
_UNTYPED_MEMBER_WEIGHT = 1.0
#: The pseudocount of a member that was typed only on a similar receiver.
_SIMILAR_MEMBER_COUNT = 0.3


class ObjectFacts(ReplFacts):
    """Handles members and the session's lifetime. A subclass handles variables and imports."""

    def __init__(self, resolver: SymbolResolver, scanner: LineScanner) -> None:
        self._resolver = resolver
        self._scanner = scanner
        self._prompt = ReplPrompt()
        self._screen_text = ""
        self._screen_words: set[str] | None = None
        self._member_history = MemberHistory()
        self._session_lines = deque[str](maxlen=_MAX_SESSION_LINE_COUNT)
        #: After `reload`: the session's lines, which are recorded again unless they were forgotten.
        self._unconfirmed_lines: list[str] = []
        #: Each scope key and name that the session has shown to exist, whatever the scope says.
        self._proven_members: set[tuple[str, str]] = set()

    @abstractmethod
    def _bind_names(self, line: str) -> None:
        """Record the variables that the entered `line` binds."""

    @abstractmethod
    def _clear_bindings(self) -> None: ...

    @abstractmethod
    def _is_exit_command(self, line: str) -> bool: ...

    @abstractmethod
    def _check_use(self, line: str, use: NameUse) -> Validity | None:
        """Return the validity of `use` in `line`, or None if any name is allowed there."""

    @abstractmethod
    def _complete_use(self, text: str, use: NameUse) -> Sequence[NameCandidate]:
        """Return the candidates for `use`, whose prefix ends `text`."""

    def _is_proof_of_member(self, line: str, use: NameUse) -> bool:
        """Return whether the member `use` exists, given that `line` did not fail."""
        return is_assigned(line, use)

    @override
    def set_history(self, entries: Sequence[HistoryLine]) -> None:
        if entries is not self._member_history.entries:
            self._member_history = MemberHistory(entries)
        if lines := self._unconfirmed_lines:
            self._unconfirmed_lines = []
            kept_lines = {entry.line.strip() for entry in entries}
            later_lines = list(self._session_lines)
            self._reset_session()
            for line in [*(line for line in lines if line.strip() in kept_lines), *later_lines]:
                self.record_line(line, has_failed=False)

    @override
    def start_prompt(self, prompt: ReplPrompt, cwd: str | None, screen_text: str) -> None:
        if self._prompt.process_id not in (0, prompt.process_id):
            self._reset_session()
        self._prompt, self._screen_text, self._screen_words = prompt, screen_text, None

    @override
    def record_line(self, line: str, *, has_failed: bool) -> None:
        if has_failed:
            return
        if self._is_exit_command(line.strip()):  # behind ssh, the process id stays the same
            self._reset_session()
            return
        line = line[:_MAX_RECORDED_LENGTH]
        self._session_lines.append(line)
        for use in self._scanner.scan_line(line).names:
            key = use.receiver.symbol.scope_key if use.receiver else ""
            if key and self._is_proof_of_member(line, use):
                self._proven_members.add((key, line[use.start : use.end]))
        self._bind_names(line)

    @override
    def check_names(self, line: str, min_end: int) -> Iterator[CheckedName]:
        for use in self._scanner.scan_line(line).names:
            if use.end >= min_end and (validity := self._check_use(line, use)):
                yield CheckedName(use.start, use.end, validity)

    @override
    def complete_name(self, text: str) -> NameCompletions | None:
        names = self._scanner.scan_line(f"{text}_").names  # so that an empty prefix is a token
        if not names or (use := names[-1]).end <= len(text):
            return None
        return NameCompletions(use.start, self._complete_use(text, use))

    @override
    def correct_names(self, line: str, *, has_failed: bool) -> Iterator[NameCorrection]:
        for use in self._scanner.scan_line(line).names:
            is_finished = has_failed or use.end < len(line)
            if not (use.receiver and use.receiver.symbol.scope_key and is_finished):
                continue
            if is_assigned(line, use) or self._check_use(line, use) != Validity.INVALID:
                continue
            typed_name = line[use.start : use.end]
            for candidate in self._complete_use(line[: use.end], use):
                if abs(len(candidate.name) - len(typed_name)) <= 1:
                    yield NameCorrection(use.start, use.end, candidate.name, _TYPO_PROBABILITY)
                    return

    @override
    def get_closing_text(self, line: str) -> str:
        return self._scanner.scan_line(line).closing_text

    @override
    def reload(self) -> None:
        lines = [*self._unconfirmed_lines, *self._session_lines]
        self._reset_session()
        self._unconfirmed_lines = lines
        self._member_history = MemberHistory()

    def _reset_session(self) -> None:
        self._session_lines.clear()
        self._unconfirmed_lines = []
        self._proven_members.clear()
        self._clear_bindings()

    def _get_receiver_scope(self, receiver: Operand) -> Scope | None:
        key = receiver.symbol.scope_key
        return self._resolver.get_scope(key) if key else None

    def _check_member(self, receiver: Operand, name: str) -> Validity:
        scope = self._get_receiver_scope(receiver)
        if scope and (name in scope.members or name in scope.submodules):
            return Validity.VALID
        if (receiver.symbol.scope_key, name) in self._proven_members:
            return Validity.VALID
        is_used = name in self._member_history.get_counts(receiver.label)
        if name.startswith("_" if is_used else "__"):  # the tables omit most private names
            return Validity.UNVERIFIED
        if scope and scope.is_complete:
            return Validity.INVALID
        if is_used:
            return Validity.VALID
        if scope and scope is not LOADING_SCOPE:
            return Validity.INVALID
        if self._screen_words is None:
            self._screen_words = set(_IDENTIFIER.findall(self._screen_text))
        if name in self._screen_words:
            return Validity.VALID
        is_plausible = self._member_history.is_member_of_similar(receiver.label, name)
        return Validity.UNVERIFIED if is_plausible or not receiver.label else Validity.INVALID

    def _complete_member(self, receiver: Operand, prefix: str) -> list[NameCandidate]:
        if (scope := self._get_receiver_scope(receiver)) and scope.members:
            members = scope.members
            table = scope.special_member_table if prefix.startswith("_") else scope.member_table
            group = NameGroup(table, get_suffix=lambda name: members[name].suffix)
            return complete_prefix(prefix, [group])
        counts = self._member_history.get_counts(receiver.label)
        similar_names = self._member_history.list_similar_members(receiver.label, prefix)
        weights = dict.fromkeys(similar_names, _SIMILAR_MEMBER_COUNT)
        table = NameTable(weights | {name: counts[name] for name in counts})
        return complete_prefix(prefix, [NameGroup(table)], _UNTYPED_MEMBER_WEIGHT)


def is_assigned(line: str, use: NameUse) -> bool:
    """Return whether a single `=` follows `use` in `line`."""
    return bool(_ASSIGNMENT.match(line, use.end))
