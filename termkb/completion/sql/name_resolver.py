"""Resolves the names of parsed SQL against a schema, and says whether each is valid."""

from collections.abc import Iterator
from typing import NamedTuple

from termkb.completion.repl_facts import CheckedName, Validity
from termkb.completion.sql.dialects import DIALECTS, DUCKDB, GENERIC
from termkb.completion.sql.keywords import KEYWORDS, QUOTED_KEYWORDS, TYPE_NAMES
from termkb.completion.sql.lexer import STRING, Identifier
from termkb.completion.sql.mentioned_names import MentionedNames
from termkb.completion.sql.schema import Schema
from termkb.completion.sql.statement import ParsedSql, QualifiedName, Reference, Relation, Role
from termkb.history.schemas.table import Table

#: It ends the expansion of `*` in a recursive query.
_MAX_QUERY_DEPTH = 3
#: The qualifiers that an upsert or a trigger defines.
_ROW_QUALIFIERS = ("excluded", "new", "old")
_UNKNOWN_TABLE = Table("")
_NON_NAME_WORDS = (QUOTED_KEYWORDS | TYPE_NAMES) - {"user", "key", "index"}


class VisibleTable(NamedTuple):
    """A table in scope, and the name that qualifies its columns there."""

    alias: Identifier | None
    table: Table
    #: Whether it is a table of the database, and not a subquery or a function.
    is_stored: bool


class NameResolver:
    """Answers questions about the names in `parsed`."""

    def __init__(
        self, schema: Schema, parsed: ParsedSql, mentioned: MentionedNames | None = None
    ) -> None:
        """With `mentioned`, a table, verb or command is suggested only if known or mentioned."""
        self._mentioned = mentioned
        self.schema = schema
        self.parsed = parsed
        self._dialect = schema.dialect
        self._tables_by_scope: dict[int, list[VisibleTable]] = {}

    def list_visible_tables(self, scope_index: int) -> list[VisibleTable]:
        """Return the tables of a scope, and then those of the scopes around it."""
        tables: list[VisibleTable] = []
        index: int | None = scope_index
        while index is not None:
            tables += self.list_own_tables(index)
            index = self.parsed.scopes[index].parent_index
        return tables

    def list_own_tables(self, scope_index: int, depth: int = 0) -> list[VisibleTable]:
        if (tables := self._tables_by_scope.get(scope_index)) is None:
            relations = self.parsed.scopes[scope_index].relations
            tables = [self._resolve_relation(relation, depth) for relation in relations]
            self._tables_by_scope[scope_index] = tables
        return tables

    def find_owners(self, reference: Reference) -> list[VisibleTable]:
        """Return the tables in scope to which the column `reference` may belong."""
        return _filter_by_qualifier(
            self.list_visible_tables(reference.scope_index), reference.parts
        )

    def describe_query(self, scope_index: int, depth: int = 0) -> Table:
        """Return a nameless table with the result columns of a SELECT."""
        if depth > _MAX_QUERY_DEPTH:
            return _UNKNOWN_TABLE
        columns: list[str] = []
        outputs = self.parsed.scopes[scope_index].outputs
        is_complete = bool(outputs) and all(outputs)
        for output in filter(None, outputs):
            if output[-1].name != "*":
                columns.append(output[-1].name)
                continue
            for item in _filter_by_qualifier(self.list_own_tables(scope_index, depth + 1), output):
                columns += item.table.columns
                is_complete &= item.table.has_all_columns
        return Table("", columns=tuple(dict.fromkeys(columns)), has_all_columns=is_complete)

    def is_named_query(self, name: QualifiedName) -> bool:
        return len(name) == 1 and name[0].name.lower() in self.parsed.named_queries

    def has_column(self, table: Table, name: str) -> bool:
        return self._has_name(table.columns, name)

    def iter_checked_names(self, min_end: int) -> Iterator[CheckedName]:
        """Yield the names that end at or after `min_end`, and an invalid verb just before."""
        for reference in self.parsed.references:
            if reference.parts[-1].end >= min_end and reference.role is not Role.OPEN:
                # A suggestion that adds `c.total` is cut before `c`, unless that was typed.
                start = next(part.start for part in reference.parts if part.end >= min_end)
                yield CheckedName(start, reference.parts[-1].end, self.check_reference(reference))
            elif reference.role is Role.VERB:
                start, end, *_ = reference.parts[0]
                is_last_typed_word = start >= 0 and end >= min_end - 2  # a space may follow it
                if is_last_typed_word and self.check_reference(reference) is Validity.INVALID:
                    yield CheckedName(start, end, Validity.INVALID)

    def check_reference(self, reference: Reference) -> Validity:
        name, mentioned = reference.parts[-1].name, self._mentioned
        match reference.role:
            case Role.TABLE:
                validity = self._check_table(reference.parts)
                if name.lower() in _NON_NAME_WORDS and not reference.parts[-1].is_quoted:
                    return _reject_unless(reference.clause == "other", validity)
                return _reject_unless(not mentioned or mentioned.has_table(name), validity)
            case Role.TABLE_FUNCTION:
                is_mentioned = not mentioned or name.lower() in mentioned.table_functions
                return _reject_unless(is_mentioned, Validity.UNVERIFIED)
            case Role.NON_NAME:
                is_file_name = name == STRING and self._dialect in (DUCKDB, GENERIC)
                return _reject_unless(is_file_name, Validity.UNVERIFIED)
            case Role.MISPLACED:
                return Validity.INVALID
            case Role.COLUMN:
                return self._check_column(reference)
            case Role.COMMAND:
                is_mentioned = not mentioned or name in mentioned.commands
                return _reject_unless(is_mentioned, self._check_dialect_word(name, "commands"))
            case Role.VERB if name.lower() not in KEYWORDS:
                is_mentioned = not mentioned or name.lower() in mentioned.first_words
                return _reject_unless(is_mentioned, self._check_dialect_word(name.lower(), "verbs"))
            case Role.FUNCTION:  # a user may have defined a function of another dialect
                validity = self._check_dialect_word(name.lower(), "functions")
                return validity if validity is Validity.VALID else Validity.UNVERIFIED
            case Role.VERB | Role.KEYWORD if name.lower() in KEYWORDS:
                return Validity.VALID
        return Validity.UNVERIFIED

    def _resolve_relation(self, relation: Relation, depth: int) -> VisibleTable:
        alias, name, query_index = relation
        if self.is_named_query(name):
            query_index = self.parsed.named_queries[name[0].name.lower()].query_index
        elif name:
            table = self.schema.find_table(name) or self.schema.create_table(name)
            if self._check_table(name) is Validity.INVALID:
                table = table._replace(has_all_columns=True)
            return VisibleTable(alias, table, is_stored=True)
        table = _UNKNOWN_TABLE if query_index is None else self.describe_query(query_index, depth)
        return VisibleTable(alias, table, is_stored=False)

    def _check_dialect_word(self, word: str, field: str) -> Validity:
        """Check `word` against the list `field` of the dialect. Only another's word is invalid."""
        if word in getattr(self._dialect, field):
            return Validity.VALID
        if any(word in getattr(dialect, field) for dialect in DIALECTS):
            return Validity.VALID if self._dialect is GENERIC else Validity.INVALID
        is_foreign_command = field == "commands" and any(
            command[0] != word[0] for command in self._dialect.commands[:1]
        )
        return Validity.INVALID if is_foreign_command else Validity.UNVERIFIED

    def _check_table(self, name: QualifiedName) -> Validity:
        if self.is_named_query(name):
            return Validity.VALID
        if table := self.schema.find_table(name):
            return Validity.INVALID if table.is_missing else Validity.VALID
        table = self.schema.create_table(name)
        is_unlisted = table.namespace or table.name.lower().startswith(
            self._dialect.system_prefixes
        )
        is_invalid = self.schema.has_all_tables and not is_unlisted
        return Validity.INVALID if is_invalid else Validity.UNVERIFIED

    def _check_column(self, reference: Reference) -> Validity:
        parts, scope = reference.parts, self.parsed.scopes[reference.scope_index]
        name, is_qualified = parts[-1].name, len(parts) > 1
        tables = [owner.table for owner in self.find_owners(reference)]
        if any(self.has_column(table, name) for table in tables) or (tables and name == "*"):
            return Validity.VALID
        if not is_qualified and reference.clause != "select" and name.lower() in scope.aliases:
            return Validity.VALID
        if self.may_be_other_name(reference):
            return Validity.UNVERIFIED
        if name.lower() in _NON_NAME_WORDS and not is_qualified:
            is_invalid = not parts[-1].is_quoted
        elif tables:
            is_invalid = all(
                table.has_all_columns or self._has_name(table.missing_columns, name)
                for table in tables
            )
        elif is_qualified and reference.clause != "select":
            visible_tables = self.list_visible_tables(reference.scope_index)
            is_invalid = any(item.table.has_all_columns for item in visible_tables)
        elif self._has_name(self.schema.column_index.find_spellings(name), name):
            # Its table may follow. Until then, a guess of an alias cannot be verified.
            return Validity.UNVERIFIED if is_qualified else Validity.VALID
        else:
            is_invalid = self.schema.has_all_columns and name != "*"
        return Validity.INVALID if is_invalid else Validity.UNVERIFIED

    def may_be_other_name(self, reference: Reference) -> bool:
        """Return whether what stands in a column's position may be valid without being one."""
        first, last = reference.parts[0], reference.parts[-1]
        word, tables = first.name.lower(), self.list_visible_tables(reference.scope_index)
        if last.name.lower() in self._dialect.implicit_columns:
            return True
        if first is not last:  # a field of a structured column, or of a trigger's row
            return word in _ROW_QUALIFIERS or any(self.has_column(t.table, word) for t in tables)
        if first.is_quoted:
            return self._dialect.has_double_quoted_strings
        if reference.next_word is None and word in self._dialect.functions:
            return True
        is_alias = word in self.parsed.scopes[reference.scope_index].aliases
        return is_alias or any(item.alias and item.alias.name.lower() == word for item in tables)

    def _has_name(self, names: tuple[str, ...] | list[str], name: str) -> bool:
        get_key = self._dialect.get_column_key
        return name in names or get_key(name) in map(get_key, names)


def _reject_unless(is_plausible: bool, validity: Validity) -> Validity:
    return Validity.INVALID if validity is Validity.UNVERIFIED and not is_plausible else validity


def _filter_by_qualifier(tables: list[VisibleTable], name: QualifiedName) -> list[VisibleTable]:
    if len(name) == 1:
        return tables
    qualifier = name[-2].name.lower()
    return [item for item in tables if item.alias and item.alias.name.lower() == qualifier][:1]
