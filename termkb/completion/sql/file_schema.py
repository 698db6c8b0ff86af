"""Keeps the tables of a local SQLite file up to date."""

import os
import sys
import time

from termkb.completion.providers.throttle import iter_throttled
from termkb.completion.sql.dialects import SQLITE
from termkb.completion.sql.learning.definitions import parse_definition
from termkb.completion.sql.lexer import tokenize_sql
from termkb.completion.sql.schema import Schema, SchemaEditor
from termkb.completion.sql.sqlite_file import read_schema_rows
from termkb.history.schemas.table import Table

#: A file that was modified more recently could change again without a new modification time.
_MTIME_RESOLUTION_SECONDS = 2


class FileSchema:
    """Parses a table's definition again only when it has changed. It blocks on the file."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._stamp: object = None
        self._tables: dict[str, Table] = {}
        self._table_by_hash: dict[int, Table] = {}

    def read_tables(self) -> dict[str, Table]:
        """Return the tables and views by key. Raise OSError or ValueError on failure."""
        path = os.path.realpath(self._path)  # the WAL is beside a symbolic link's target
        stamp = _read_stamp(path), _read_stamp(f"{path}-wal")
        if stamp != self._stamp:
            self._tables, self._stamp = self._parse_tables(path), stamp
        return self._tables

    def _parse_tables(self, path: str) -> dict[str, Table]:
        editor = SchemaEditor(Schema(SQLITE))
        rows = [row for row in read_schema_rows(path) if row.kind in ("table", "view")]
        table_by_hash = {}
        # A view comes last, and is never cached, since its columns depend on those of the tables.
        for row in iter_throttled(sorted(rows, key=lambda row: row.kind)):
            if (table := self._table_by_hash.get(hash(row))) is None:
                table = parse_definition(tokenize_sql(row.sql, SQLITE), editor.schema) or Table("")
                table = table._replace(name=row.name, columns=tuple(map(sys.intern, table.columns)))
            if row.kind == "table":
                table_by_hash[hash(row)] = table
            editor.set_table(table)
        self._table_by_hash = table_by_hash
        return dict(editor.schema.tables)


def _read_stamp(path: str) -> object:
    """Return a value that differs from the last one if the file may have changed."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if abs(time.time() - status.st_mtime) < _MTIME_RESOLUTION_SECONDS:
        return object()
    return status.st_ino, status.st_size, status.st_mtime_ns
