"""Lists the names that may stand at one position of a statement, each with a weight."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from termkb.completion.sql.dialects import AGGREGATE_FUNCTIONS
from termkb.completion.sql.join_conditions import qualify_column
from termkb.completion.sql.keywords import FOLLOWING_KEYWORDS, OPERAND_KEYWORDS
from termkb.completion.sql.lexer import CURSOR, quote_name, quote_table
from termkb.completion.sql.name_index import NameIndex
from termkb.completion.sql.name_resolver import NameResolver, VisibleTable
from termkb.completion.sql.statement import Reference, Role
from termkb.completion.sql.system_tables import get_system_tables
from termkb.history.schemas.table import Table

#: Returns the names of an index that the typed text may stand for.
type IndexSearch = Callable[[NameIndex], list[str]]

# A table or a column in scope has the weight 1.
_RECENT_WEIGHT = 4.0
_RELATED_TABLE_WEIGHT = 30.0
_NEXT_COLUMN_WEIGHT = 4.0
_LISTED_COLUMN_WEIGHT = 0.05
_OUTER_COLUMN_WEIGHT = 0.3
_SYSTEM_TABLE_WEIGHT = 0.1
#: The weight of the first word of a list. The others follow Zipf's law.
_FUNCTION_WEIGHT, _OPERAND_KEYWORD_WEIGHT = 0.2, 0.05
#: The exponent of Zipf's law for the keywords that may come next.
_KEYWORD_DECAY = 1.5
_STYLED_KEYWORD = r"(?i)\b(?:select|from|where|join|and|set|update|insert|create|alter) "
_AGGREGATE_CLAUSES = ("select", "having", "order")
_MAX_RELATED_TABLE_COUNT = 30
_MAX_SELECTED_COLUMN_COUNT = 5


class Choice(NamedTuple):
    #: What the typed text is compared with.
    name: str
    #: What is inserted: `name` with its quotes or its qualifier.
    text: str
    weight: float
    suffix: str = ""
    #: A keyword or a function follows the letter case that is typed.
    is_keyword: bool = False
    #: Whether it is proposed only once a letter is typed.
    needs_prefix: bool = False


class SessionHabits(NamedTuple):
    """What the session's latest statements have used, oldest first."""

    table_keys: Sequence[str] = ()
    #: The table that each alias, in lower case, has last stood for.
    table_key_by_alias: Mapping[str, str] = {}
    #: The style of the last statement that shows it.
    has_uppercase_keywords: bool = False
    has_spaced_operators: bool = True

    def apply_style(self, text: str) -> SessionHabits:
        """Return these habits with the style of the last keyword and the last `=` of `text`."""
        habits = self
        if keywords := re.findall(_STYLED_KEYWORD, text):
            habits = habits._replace(has_uppercase_keywords=keywords[-1].isupper())
        if neighbors := re.findall(r"([\w ])=", text):
            habits = habits._replace(has_spaced_operators=neighbors[-1] == " ")
        return habits


class NameChoices:
    """The choices for `reference`, among the names that `search` finds."""

    def __init__(
        self,
        resolver: NameResolver,
        reference: Reference,
        habits: SessionHabits,
        search: IndexSearch,
    ) -> None:
        self._resolver = resolver
        self._schema = resolver.schema
        self._dialect = resolver.schema.dialect
        self._reference = reference
        self._habits = habits
        self._search = search

    def list_choices(self) -> list[Choice]:
        dialect, reference = self._dialect, self._reference
        match reference.role:
            case Role.VERB:
                return _weigh_keywords(dialect.verbs, 1, " ")
            case Role.COMMAND:
                commands = _weigh_keywords(dialect.commands, 1, " ")
                return [command._replace(is_keyword=False) for command in commands]
            case Role.KEYWORD | Role.OPEN:
                return self._list_keywords()
            case Role.FUNCTION:
                return _weigh_keywords(dialect.functions)
            case Role.TABLE:
                suffix = " " if reference.previous_word in ("join", "update") else ""
                return [item._replace(suffix=item.suffix or suffix) for item in self._iter_tables()]
            case Role.COLUMN:
                is_left_side = reference.previous_word in ("where", "on", "and", "or", "set")
                suffix = " " if is_left_side and self._habits.has_spaced_operators else ""
                columns = [choice._replace(suffix=suffix) for choice in self._iter_columns()]
                return columns + self._list_other_operands()
        return []

    def is_exhaustive(self) -> bool:
        """Return whether the user cannot intend a name that is missing from the choices."""
        if self._reference.role is Role.TABLE:
            return self._schema.has_all_tables
        if self._reference.role is not Role.COLUMN:
            return self._reference.role is not Role.OPEN
        owners = self._resolver.find_owners(self._reference)
        if not owners:
            return self._schema.has_all_columns
        return all(owner.table.has_all_columns for owner in owners)

    def _list_keywords(self) -> list[Choice]:
        clause = self._reference.clause
        phrases = FOLLOWING_KEYWORDS.get(clause, ())
        if clause == "comparison":
            phrases += tuple(f"{operator} " for operator in self._dialect.operators)
        # Where a new name is as likely, a keyword needs its first letter.
        needs_prefix = clause in ("other", "constraint")
        return [
            Choice(name, name, 1 / rank**_KEYWORD_DECAY, phrase[len(name) :], True, needs_prefix)
            for rank, phrase in enumerate(phrases, 1)
            for name in [phrase.rstrip(" (")]
        ]

    def _iter_tables(self) -> Iterator[Choice]:
        schema, parts = self._schema, self._reference.parts
        namespace = schema.normalize_namespace(parts[-2].name) if len(parts) > 1 else None
        related_keys, selected_columns = self._find_related_keys(), self._list_selected_columns()
        if namespace:
            keys = schema.table_index.find_by_prefix(
                f"{namespace}.{parts[-1].name.removesuffix(CURSOR)}"
            )
        else:
            keys = [*self._search(schema.table_index), *related_keys, *self._habits.table_keys]
            keys += self._find_owner_keys(selected_columns)
        for key in dict.fromkeys(keys):
            table = schema.existing_tables.get(key)
            if table is None or (namespace == "" and table.namespace):
                continue
            weight = _RECENT_WEIGHT if key in self._habits.table_keys else 1
            weight *= _RELATED_TABLE_WEIGHT if key in related_keys else 1
            if any(self._resolver.has_column(table, name) for name in selected_columns):
                weight *= _RELATED_TABLE_WEIGHT
            table = table._replace(namespace="") if namespace else table
            name = f"{table.namespace}.{table.name}".removeprefix(".")
            yield Choice(name, quote_table(table, self._dialect), weight)
        yield from sorted(self._list_system_tables(namespace or ""))
        if namespace is None:
            for relation in self._resolver.parsed.named_queries.values():
                if relation.alias:
                    yield self._create_choice(relation.alias.name, _RELATED_TABLE_WEIGHT)

    def _list_system_tables(self, namespace: str) -> set[Choice]:
        """Return the catalog's tables in `namespace` or, without one, also its namespaces."""
        choices = set()
        for table in get_system_tables(self._dialect).values():
            choice = Choice(
                table.name, table.name, _SYSTEM_TABLE_WEIGHT, needs_prefix=not namespace
            )
            if table.namespace == namespace.lower():
                choices.add(choice)
            elif not namespace:
                choices.add(choice._replace(name=table.namespace, text=table.namespace, suffix="."))
        return choices

    def _find_related_keys(self) -> list[str]:
        """Return the tables that a foreign key links to the earlier ones of the FROM clause."""
        keys: list[str] = []
        present_keys = []
        for item in self._list_earlier_tables():
            present_keys.append(key := self._schema.get_key(item.table))
            keys += [foreign_key.target_table for foreign_key in item.table.foreign_keys]
            keys += self._schema.referencing_keys.get(key, [])[:_MAX_RELATED_TABLE_COUNT]
        return [key for key in keys if key not in present_keys]

    def _list_earlier_tables(self) -> list[VisibleTable]:
        return self._resolver.list_own_tables(self._reference.scope_index)[:-1]

    def _list_selected_columns(self) -> list[str]:
        """Return the columns of the select list that no earlier table of the FROM clause has."""
        tables, has_column = self._list_earlier_tables(), self._resolver.has_column
        return [
            other.parts[-1].name
            for other in self._resolver.parsed.references
            if other.role is Role.COLUMN
            and other.scope_index == self._reference.scope_index
            and not any(has_column(item.table, other.parts[-1].name) for item in tables)
        ][-_MAX_SELECTED_COLUMN_COUNT:]

    def _find_owner_keys(self, columns: Sequence[str]) -> Iterable[str]:
        """Return the keys of some tables that have the last of `columns`."""
        spellings = set(self._schema.column_index.find_spellings(columns[-1])) if columns else None
        if not spellings:
            return ()
        tables = self._schema.existing_tables.items()
        keys = (key for key, table in tables if not spellings.isdisjoint(table.columns))
        return islice(keys, _MAX_RELATED_TABLE_COUNT)

    def _iter_columns(self) -> Iterator[Choice]:
        listed_names = self._list_earlier_columns()
        weights: dict[tuple[str, str], float] = {}
        sources = self._list_column_sources()
        owner_counts = Counter(
            name for table, owner, _ in sources if owner for name in table.columns
        )
        for table, owner, table_weight in sources:
            previous_name = None
            for name in table.columns:
                weight = table_weight * (_LISTED_COLUMN_WEIGHT if name in listed_names else 1)
                if self._reference.clause == "columns" and [previous_name] == listed_names[-1:]:
                    weight *= _NEXT_COLUMN_WEIGHT
                previous_name = name
                text = ""
                if owner and owner_counts[name] > 1:  # unqualified, it would be ambiguous
                    text = qualify_column(owner, name, self._schema)
                weights[name, text] = weights.get((name, text), 0) + weight
        for (name, text), weight in weights.items():
            yield Choice(name, text, weight) if text else self._create_choice(name, weight)

    def _list_column_sources(self) -> list[tuple[Table, VisibleTable | None, float]]:
        """Return each table with its weight, and its relation if a name may need a qualifier."""
        reference, resolver = self._reference, self._resolver
        is_qualified = len(reference.parts) > 1
        if owners := resolver.find_owners(reference):
            own_tables = resolver.list_own_tables(reference.scope_index)
            may_qualify = not is_qualified and reference.clause not in ("columns", "set")
            return [
                (owner.table, owner if may_qualify else None, 1)
                if owner in own_tables or is_qualified
                else (owner.table, None, _OUTER_COLUMN_WEIGHT)
                for owner in owners
            ]
        if reference.clause != "select":
            return []
        # The FROM clause is yet to be typed.
        tables, other_columns = self._schema.existing_tables, []
        if not (is_qualified and (keys := self._guess_table_keys(reference.parts[-2].name))):
            keys = [*self._habits.table_keys, *self._find_owner_keys(self._list_earlier_columns())]
            other_columns = self._search(self._schema.column_index)
        likely_sources = [(tables[key], None, _RECENT_WEIGHT) for key in keys if key in tables]
        return [(Table("", columns=tuple(other_columns)), None, 1), *likely_sources]

    def _guess_table_keys(self, qualifier: str) -> list[str]:
        """Return the tables for which `qualifier` may stand: by name, by habit or as a prefix."""
        index = self._schema.table_index
        if keys := index.find_spellings(qualifier):
            return keys
        if recent_key := self._habits.table_key_by_alias.get(qualifier.lower()):
            return [recent_key]
        return index.find_by_prefix(qualifier)[:_MAX_RELATED_TABLE_COUNT]

    def _list_earlier_columns(self) -> list[str]:
        """Return the columns that the current comma-separated list already has."""
        reference = self._reference
        if reference.previous_word != ",":
            return []
        return [
            other.parts[-1].name
            for other in self._resolver.parsed.references
            if other.role is Role.COLUMN
            and other is not reference
            and (other.scope_index, other.clause) == (reference.scope_index, reference.clause)
        ]

    def _list_other_operands(self) -> list[Choice]:
        reference = self._reference
        is_assigned = reference.clause == "set" and reference.previous_word in ("set", ",")
        if len(reference.parts) > 1 or reference.clause == "columns" or is_assigned:
            return []
        functions = self._dialect.functions
        if reference.clause not in _AGGREGATE_CLAUSES:
            functions = tuple(name for name in functions if name not in AGGREGATE_FUNCTIONS)
        choices = _weigh_keywords(functions, _FUNCTION_WEIGHT, "(")
        choices += _weigh_keywords(OPERAND_KEYWORDS, _OPERAND_KEYWORD_WEIGHT)
        if reference.previous_word == "select":
            choices += _weigh_keywords(["distinct"], _FUNCTION_WEIGHT, " ")
        if reference.clause in ("group", "order", "having"):
            choices += self._list_selected_names()
        if len(tables := self._resolver.list_visible_tables(reference.scope_index)) > 1:
            names = [item.alias.name for item in tables if item.alias]
            choices += [self._create_choice(name, 1)._replace(suffix=".") for name in names]
        return choices

    def _list_selected_names(self) -> list[Choice]:
        """Return the unqualified columns and the aliases of the select list that are not listed."""
        outputs = self._resolver.parsed.scopes[self._reference.scope_index].outputs
        skipped_names = {"*", *self._list_earlier_columns()}
        names = [output[0].name for output in outputs if len(output) == 1]
        return [
            self._create_choice(name, _RECENT_WEIGHT) for name in names if name not in skipped_names
        ]

    def _create_choice(self, name: str, weight: float) -> Choice:
        return Choice(name, quote_name(name, self._dialect), weight)


def _weigh_keywords(
    words: Iterable[str], first_weight: float = 1, suffix: str = ""
) -> list[Choice]:
    return [
        Choice(word, word, first_weight / rank, suffix, is_keyword=True, needs_prefix=True)
        for rank, word in enumerate(words, 1)
    ]
