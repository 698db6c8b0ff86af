"""An immutable snapshot of a database's tables, and the editor that derives the next one."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from termkb.completion.providers.throttle import iter_throttled
from termkb.completion.sql.dialects import Dialect
from termkb.completion.sql.name_index import NameIndex
from termkb.completion.sql.statement import QualifiedName
from termkb.completion.sql.system_tables import get_system_tables
from termkb.history.schemas.table import Table

_MAX_TABLE_COUNT = 20_000
_MAX_COLUMN_COUNT = 2000
_MAX_MISSING_COLUMN_COUNT = 20
_MAX_NAME_LENGTH = 128


class Schema:
    """The `tables` by key, including those that are known to be missing."""

    def __init__(
        self,
        dialect: Dialect,
        database_name: str = "",
        tables: Mapping[str, Table] | None = None,
        *,
        has_all_tables: bool = False,
    ) -> None:
        self.dialect = dialect
        self.database_name = database_name
        self.tables = tables or {}
        #: Whether an unqualified name that is not in `tables` is invalid.
        self.has_all_tables = has_all_tables

    def replace_tables(self, tables: Mapping[str, Table], *, has_all_tables: bool) -> Schema:
        """Return a schema with `tables`, which is this one if nothing differs."""
        if has_all_tables == self.has_all_tables and tables == self.tables:
            return self
        return Schema(self.dialect, self.database_name, tables, has_all_tables=has_all_tables)

    def normalize_namespace(self, namespace: str) -> str:
        """Return "" if `namespace` is that of unqualified tables, and else `namespace`."""
        is_default = namespace.lower() == self.dialect.default_namespace
        is_database = namespace == self.database_name and not self.dialect.folds_names
        return "" if is_default or is_database else namespace

    def create_table(self, name: QualifiedName) -> Table:
        """Return a table of which only the `name` is known."""
        namespace = self.normalize_namespace(name[-2].name) if len(name) > 1 else ""
        return Table(name[-1].name, namespace)

    def get_key(self, table: Table) -> str:
        return self.dialect.get_table_key(table.namespace, table.name)

    def find_table(self, name: QualifiedName) -> Table | None:
        key = self.get_key(self.create_table(name))
        return self.tables.get(key) or get_system_tables(self.dialect).get(key.lower())

    def build_indexes(self) -> None:
        """Compute the cached properties, so that no query has to."""
        _ = self.table_index, self.column_index, self.has_all_columns, self.referencing_keys

    @cached_property
    def existing_tables(self) -> dict[str, Table]:
        return {key: table for key, table in self.tables.items() if not table.is_missing}

    @cached_property
    def table_index(self) -> NameIndex:
        """The keys of the existing tables."""
        return NameIndex(self.existing_tables)

    @cached_property
    def column_index(self) -> NameIndex:
        """The columns of all existing tables."""
        tables = iter_throttled(self.existing_tables.values())
        return NameIndex({column for table in tables for column in table.columns})

    @cached_property
    def has_all_columns(self) -> bool:
        tables = self.existing_tables.values()
        return self.has_all_tables and all(table.has_all_columns for table in tables)

    @cached_property
    def referencing_keys(self) -> dict[str, list[str]]:
        """By the key of a table, the keys of those that have a foreign key to it."""
        keys: dict[str, list[str]] = {}
        for key, table in self.existing_tables.items():
            for foreign_key in table.foreign_keys:
                keys.setdefault(foreign_key.target_table, []).append(key)
        return keys


class SchemaEditor:
    """Collects changes to `schema`. A table is given by any `Table` with its name."""

    def __init__(self, schema: Schema) -> None:
        self.dialect = schema.dialect
        self.has_all_tables = schema.has_all_tables
        self._original = schema
        self._tables = dict(schema.tables)
        #: Has the edited tables. Its cached properties must not be used.
        self.schema = Schema(schema.dialect, schema.database_name)
        self.schema.tables = self._tables

    def build_schema(self) -> Schema:
        return self._original.replace_tables(self._tables, has_all_tables=self.has_all_tables)

    def find_existing_table(self, table: Table) -> Table | None:
        known = self._tables.get(self.schema.get_key(table))
        return None if known is None or known.is_missing else known

    def set_table(self, table: Table) -> None:
        """Store `table`, without the names that could not be displayed or typed."""
        key, remainder = self.schema.get_key(table), table.remove_names(_is_unusable)
        has_capacity = key in self._tables or len(self._tables) < _MAX_TABLE_COUNT
        if not (table.name and remainder and has_capacity):
            return
        if len(remainder.columns) > _MAX_COLUMN_COUNT:
            columns = remainder.columns[:_MAX_COLUMN_COUNT]
            remainder = remainder._replace(columns=columns, has_all_columns=False)
        if self._tables.get(key) != remainder:
            self._tables[key] = remainder

    def update_table(self, table: Table, **fields: Any) -> Table:
        """Note that `table` exists, set its `fields`, and return all that is known of it."""
        system_table = get_system_tables(self.dialect).get(self.schema.get_key(table))
        table = (self.find_existing_table(table) or system_table or table)._replace(**fields)
        self.set_table(table)
        return table

    def remove_table(self, table: Table) -> None:
        self.set_table(Table(table.name, table.namespace, is_missing=True))

    def add_columns(self, table: Table, names: Iterable[str], *, is_complete: bool = False) -> None:
        """Note that `table` has the columns `names` and, if `is_complete`, no others."""
        table, get_key = self.update_table(table), self.dialect.get_column_key
        columns = {} if is_complete else {get_key(name): name for name in table.columns}
        for name in filter(None, names):
            columns.setdefault(get_key(name), name)
        self.update_table(
            table,
            columns=tuple(columns.values()),
            has_all_columns=is_complete or table.has_all_columns,
            missing_columns=tuple(
                name for name in table.missing_columns if get_key(name) not in columns
            ),
        )

    def remove_column(self, table: Table, name: str) -> None:
        """Note that `table` has no column `name`, if the table is known."""
        if not (known := self.find_existing_table(table)):
            return
        get_key = self.dialect.get_column_key
        remainder = known.remove_columns(lambda column: get_key(column) == get_key(name))
        missing_columns = (*remainder.missing_columns, name)[-_MAX_MISSING_COLUMN_COUNT:]
        self.set_table(remainder._replace(missing_columns=missing_columns))


def _is_unusable(name: str) -> bool:
    return len(name) > _MAX_NAME_LENGTH or not name.isprintable()
