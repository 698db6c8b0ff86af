"""Reads and writes a shipped table of names: one compressed JSON row for each scope."""

import json
import sqlite3
import zlib
from collections.abc import Mapping
from contextlib import closing
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

from termkb.completion.symbols.symbol import UNKNOWN, Kind, Scope, Symbol
from termkb.errors import TermkbError

#: The key of the scope whose `submodules` are the modules that can be imported by name.
MODULES_KEY = "<modules>"
_MAX_CACHED_SCOPE_COUNT = 64


def get_table_path(language: str) -> Path:
    return Path(import_module("termkb.model").__path__[0], f"{language}_names.sqlite")


def serialize_scope(scope: Scope) -> list[Any]:
    """Return `scope` as a JSON value. A symbol's trailing default fields are omitted."""
    members = {}
    for name, symbol in scope.members.items():
        fields = list(symbol)
        while len(fields) > 1 and fields[-1] == UNKNOWN[len(fields) - 1]:
            fields.pop()
        members[name] = fields
    return [members, scope.submodules, scope.is_complete]


def deserialize_scope(value: list[Any]) -> Scope:
    members, submodules, is_complete = value
    symbols = {name: Symbol(Kind(kind), *fields) for name, (kind, *fields) in members.items()}
    return Scope(symbols, submodules, is_complete)


def write_table(path: Path, scope_by_key: Mapping[str, Scope]) -> None:
    """Replace the table at `path`."""
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute("CREATE TABLE scopes (key TEXT PRIMARY KEY, scope BLOB NOT NULL)")
        connection.execute("BEGIN")
        for key, scope in sorted(scope_by_key.items()):
            text = json.dumps(serialize_scope(scope), separators=(",", ":"))
            row = key, zlib.compress(text.encode(), 9)
            connection.execute("INSERT INTO scopes VALUES (?, ?)", row)
        connection.execute("COMMIT")
        connection.execute("VACUUM")


class ScopeTable:
    """The table at `path`, which is opened at the first read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        #: Returns None for an unknown key. Raises `TermkbError` if the file is missing or corrupt.
        self.get_scope = lru_cache(_MAX_CACHED_SCOPE_COUNT)(self._read_scope)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _read_scope(self, key: str) -> Scope | None:
        if not key.isascii():
            return None
        try:
            if self._connection is None:
                # system/paths.py needs a library, and the scope reader's process can import none.
                uri = f"file:{quote(bytes(self.path))}?mode=ro&immutable=1"
                self._connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
            query = "SELECT scope FROM scopes WHERE key = ?"
            row = self._connection.execute(query, (key,)).fetchone()
            return deserialize_scope(json.loads(zlib.decompress(row[0]))) if row else None
        except (sqlite3.Error, zlib.error) as error:
            raise TermkbError(f"cannot read {self.path}: {error}; reinstall termkb") from error
