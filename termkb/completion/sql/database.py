"""The schema of one database, which is loaded, updated and stored in a background thread."""

import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from termkb.completion.background_cache import BackgroundCache
from termkb.completion.sql.connection import Connection
from termkb.completion.sql.dialects import SQLITE
from termkb.completion.sql.lexer import Token, split_tokens
from termkb.completion.sql.schema import Schema, SchemaEditor
lazy from termkb.completion.providers.throttle import iter_throttled
lazy from termkb.completion.sql.file_schema import FileSchema
lazy from termkb.completion.sql.learning.outputs import learn_output
lazy from termkb.completion.sql.learning.statements import (
    get_verb,
    is_error_output,
    learn_error,
    learn_success,
)
lazy from termkb.history.schemas.schema_files import SchemaRecords
lazy from termkb.history.schemas.schema_store import SchemaStore
lazy from termkb.history.schemas.table import Table

_CLOSE_TIMEOUT_SECONDS = 0.5
_POLL_INTERVAL_SECONDS = 0.002


class Execution(NamedTuple):
    """What has run at one Enter key."""

    #: Those of one or more complete statements.
    tokens: Sequence[Token]
    has_failed: bool
    #: None if it is unknown.
    output: str | None = None


class Database:
    """A local SQLite file is read. Any other schema is learned, and stored if it has a key."""

    def __init__(self, connection: Connection, store: SchemaStore) -> None:
        self.connection = connection
        is_readable = (
            connection.dialect is SQLITE and connection.database and not connection.location
        )
        self._file = FileSchema(connection.database) if is_readable else None
        self._store = store
        self._storage_key = None if self._file else connection.storage_key
        #: With no client, there is neither a file nor output, and so nothing slow.
        self._is_synchronous = connection == Connection()
        self._executions: deque[Execution] = deque()
        self._cache = BackgroundCache[None, Schema](lambda _key, _previous: self._update_schema())
        self.empty_schema = Schema(connection.dialect, connection.database)
        #: The forget epoch from which all learned names date.
        self._epoch = store.read_epoch()
        # Only the loading thread uses these.
        self._schema = self.empty_schema
        self._is_loaded = False
        self._rollback_schema: Schema | None = None
        self._file_tables: dict[str, Table] = {}
        self._has_attachments = False

    def refresh_schema(self, execution: Execution | None = None) -> None:
        """Start to learn from `execution`, and to read a file's schema again."""
        if execution:
            self._executions.append(execution)
        if execution or self._file:
            self._cache.invalidate()
        if not self._is_synchronous:
            self._cache.prefetch(None)

    def get_schema(self) -> tuple[Schema, bool]:
        """Return the latest schema, and whether it is current enough to reject a name."""
        if self._is_synchronous:
            return self._update_schema() if self._executions else self._schema, True
        schema = self._cache.get_value(None)
        return schema or self.empty_schema, self._cache.is_current(None)

    def close(self) -> None:
        """Wait briefly until what was learned is stored."""
        deadline = time.monotonic() + _CLOSE_TIMEOUT_SECONDS
        while (
            self._storage_key and time.monotonic() < deadline and not self._cache.is_current(None)
        ):
            self._cache.prefetch(None)
            time.sleep(_POLL_INTERVAL_SECONDS)

    def _update_schema(self) -> Schema:
        if self._storage_key and not self._is_loaded:
            self._schema, self._is_loaded = self._load_schema(self._storage_key), True
        old_schema = self._schema
        while self._executions:
            self._apply_execution(self._executions.popleft())
        if self._file:
            self._merge_file_tables(self._file)
        elif self._storage_key and self._schema is not old_schema:
            changes = _find_changes(old_schema, self._schema)
            self._store.append_records(self._storage_key, changes, self._epoch)
        self._schema.build_indexes()
        return self._schema

    def _load_schema(self, storage_key: str) -> Schema:
        records = self._store.load_records(storage_key, iter_throttled)
        editor = SchemaEditor(self.empty_schema)
        for table in iter_throttled(records.tables):
            editor.set_table(table)
        editor.has_all_tables = bool(records.has_all_tables)
        return editor.build_schema()

    def _apply_execution(self, execution: Execution) -> None:
        statements, output = list(split_tokens(execution.tokens, ";")), execution.output or ""
        editor = SchemaEditor(self._schema)
        if execution.has_failed or is_error_output(output):
            learn_error(execution.tokens, output, editor)
            statements = []  # it is unknown which of several have run
        for tokens in statements:
            self._has_attachments |= get_verb(tokens) == "attach"
            editor = self._apply_transaction_control(tokens, output, editor)
            learn_success(tokens, editor)
        if len(statements) == 1 and output:
            learn_output(statements[0], output, editor)
        self._schema = editor.build_schema()

    def _apply_transaction_control(
        self, tokens: Sequence[Token], output: str, editor: SchemaEditor
    ) -> SchemaEditor:
        """Return the editor to go on with, which after a rollback has the earlier schema."""
        verb, has_savepoint = get_verb(tokens), any(token.word == "to" for token in tokens)
        if verb in ("begin", "start") and self.connection.dialect.has_transactional_ddl:
            self._rollback_schema = editor.build_schema()
            return SchemaEditor(self._rollback_schema)
        if verb in ("commit", "end", "rollback", "abort") and not has_savepoint:
            schema, self._rollback_schema = self._rollback_schema, None
            # psql prints ROLLBACK when a failed transaction is committed.
            if schema and (verb in ("rollback", "abort") or output.strip() == "ROLLBACK"):
                return SchemaEditor(schema)
        return editor

    def _merge_file_tables(self, file: FileSchema) -> None:
        """Replace the learned tables that the file has or had. Temporary ones remain."""
        try:
            file_tables = file.read_tables()
        except OSError, ValueError:
            return
        tables = {
            key: table
            for key, table in self._schema.tables.items()
            if key not in self._file_tables and not table.is_missing
        }
        self._file_tables = file_tables
        has_all_tables = not self._has_attachments
        self._schema = self._schema.replace_tables(
            tables | file_tables, has_all_tables=has_all_tables
        )


def _find_changes(old: Schema, new: Schema) -> SchemaRecords:
    """Return the records that turn the stored `old` into `new`."""
    tables = [table for key, table in new.tables.items() if table is not old.tables.get(key)]
    tables += [  # those of a transaction that was rolled back
        Table(table.name, table.namespace, is_missing=True)
        for key, table in old.tables.items()
        if key not in new.tables
    ]
    has_all_tables = None if new.has_all_tables == old.has_all_tables else new.has_all_tables
    return SchemaRecords([table for table in tables if not table.is_temporary], has_all_tables)
