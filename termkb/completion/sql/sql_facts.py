"""The facts of the `sql` profile."""

from collections.abc import Iterator, Sequence

from termkb.completion.repl_facts import (
    CheckedName,
    NameCompletions,
    NameCorrection,
    ReplFacts,
    Validity,
)
from termkb.completion.repl_prompt import ReplPrompt
from termkb.completion.sql.lexer import CURSOR
from termkb.completion.sql.mentioned_names import MentionedNames
from termkb.completion.sql.name_completer import (
    complete_reference,
    find_similar_choices,
    match_keyword_case,
)
from termkb.completion.sql.name_resolver import NameResolver
from termkb.completion.sql.schema import Schema
from termkb.completion.sql.session import SqlSession
from termkb.completion.sql.statement import Role
from termkb.history.profile_history import HistoryLine
from termkb.history.schemas.schema_store import SchemaStore

_MAX_CACHED_LINE_COUNT = 500
_MAX_CORRECTED_NAME_COUNT = 3
#: The probability that a name is a typo, if a valid one is similar. It is certainly not valid if
#: the schema lacks it, and probably not if its line has failed.
_TYPO_PROBABILITY = 0.9
_MIN_CORRECTION_PROBABILITY = 0.15


class SqlFacts(ReplFacts):
    """Opens no connection, and sends nothing to the client."""

    def __init__(self, store: SchemaStore) -> None:
        self._store = store
        self._session = SqlSession(ReplPrompt(), None, store)
        self._mentioned = MentionedNames()
        #: The same history lines are suggested at successive keys.
        self._resolver_by_line: dict[str, NameResolver] = {}

    def set_history(self, entries: Sequence[HistoryLine]) -> None:
        self._mentioned.add_new_entries(entries)

    def start_prompt(self, prompt: ReplPrompt, cwd: str | None, screen_text: str) -> None:
        self._mentioned.set_screen_text(screen_text)
        if self._session.is_same_client(prompt):
            self._session.start_prompt(prompt, cwd)
        else:
            self._session.close()
            self._session = SqlSession(prompt, cwd, self._store)
        self._resolver_by_line.clear()

    def record_line(self, line: str, *, has_failed: bool) -> None:
        self._session.record_line(line, has_failed=has_failed)
        self._resolver_by_line.clear()

    def check_names(self, line: str, min_end: int) -> Iterator[CheckedName]:
        schema, is_current = self._session.database.get_schema()
        for name in self._get_resolver(line, schema).iter_checked_names(min_end):
            is_doubtful = name.validity is Validity.INVALID and not is_current
            yield name._replace(validity=Validity.UNVERIFIED) if is_doubtful else name

    def complete_name(self, text: str) -> NameCompletions | None:
        resolver = self._get_resolver(text + CURSOR, self._session.database.get_schema()[0])
        for reference in resolver.parsed.references[-1:]:
            if reference.parts[-1].start >= 0 and reference.parts[-1].end > len(text):
                return complete_reference(text, reference, resolver, self._session.habits)
        return None

    def correct_names(self, line: str, *, has_failed: bool) -> Iterator[NameCorrection]:
        schema, is_current = self._session.database.get_schema()
        # A name that is merely new is no typo, so the mentioned names are irrelevant.
        resolver = NameResolver(schema, self._get_resolver(line, schema).parsed)
        habits = self._session.habits
        suspects = [
            reference
            for reference in resolver.parsed.references
            if (has_failed or (is_current and reference.parts[-1].end < len(line)))
            and reference.role not in (Role.KEYWORD, Role.OPEN, Role.UNUSUAL)
            and (validity := resolver.check_reference(reference)) is not Validity.VALID
            and (has_failed or validity is Validity.INVALID)
        ]
        for reference in suspects[-_MAX_CORRECTED_NAME_COUNT:]:
            start, end, name, _ = reference.parts[-1]
            for choice in find_similar_choices(
                name, reference, resolver, habits, _TYPO_PROBABILITY, is_complete=True
            ):
                text = match_keyword_case(choice, line[start:end])
                if choice.weight >= _MIN_CORRECTION_PROBABILITY and text != line[start:end]:
                    yield NameCorrection(start, end, text, choice.weight)

    def get_closing_text(self, line: str) -> str:
        resolver = self._get_resolver(line, self._session.database.get_schema()[0])
        last_names = resolver.iter_checked_names(len(line))
        is_valid = all(name.validity is not Validity.INVALID for name in last_names)
        return resolver.parsed.closing_text if is_valid else ""

    def reload(self) -> None:
        self._session.discard_learned_names()
        self._mentioned = MentionedNames()
        self._resolver_by_line.clear()

    def close(self) -> None:
        self._session.close()

    def _get_resolver(self, line: str, schema: Schema) -> NameResolver:
        resolver = self._resolver_by_line.get(line)
        if resolver is None or resolver.schema is not schema:
            if len(self._resolver_by_line) >= _MAX_CACHED_LINE_COUNT:
                self._resolver_by_line.clear()
            resolver = NameResolver(schema, self._session.parse_line(line), self._mentioned)
            self._resolver_by_line[line] = resolver
        return resolver
