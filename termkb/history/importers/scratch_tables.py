"""The per-line state of an import, in a temporary database, so that its memory is bounded.

The lines have not passed the privacy filter. So the database has only their hashes, under a random
key that never leaves memory.
"""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from termkb.errors import TermkbError
from termkb.history.importers.format_detection import ImportedHistory
from termkb.history.importers.imported_line import ImportedLine

_SCHEMA_SCRIPT = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE items (position INTEGER PRIMARY KEY, line_hash, item_hash, time);
    CREATE INDEX dated_items ON items (position) WHERE time IS NOT NULL;
    CREATE TABLE stored_lines (line_hash INTEGER PRIMARY KEY, typed_count);
    CREATE TABLE added_ids (id_hash INTEGER PRIMARY KEY);
"""
_OCCURRENCE_QUERY = """
    SELECT item_hash,
        coalesce(time, (
            SELECT time FROM items AS later INDEXED BY dated_items
            WHERE later.position > items.position AND later.time IS NOT NULL
            ORDER BY later.position LIMIT 1
        ), :default_time),
        count(*) OVER (same_line ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING),
        row_number() OVER same_line,
        row_number() OVER (PARTITION BY item_hash ORDER BY position),
        coalesce((SELECT typed_count FROM stored_lines WHERE line_hash = items.line_hash), 0)
    FROM items WINDOW same_line AS (PARTITION BY line_hash ORDER BY position)
    ORDER BY position
"""


class Occurrence(NamedTuple):
    """An entry of a history file, with what the rest of the file implies about it."""

    item: ImportedLine
    #: Its time or, if it has no valid one, the next entry's or the file's.
    time: float
    #: How often the file has its stripped line, and which of those it is, from 1.
    use_count: int
    use_number: int
    #: Its number, from 1, among the entries with the same line and time.
    duplicate_number: int
    #: How often its line was typed through termkb.
    typed_count: int


class ScratchTables:
    """A database that SQLite deletes on `close`, or if the process is killed."""

    def __init__(self) -> None:
        self._hasher = hashlib.blake2b(key=os.urandom(16), digest_size=8)
        self._connection = sqlite3.connect("")
        self._connection.executescript(_SCHEMA_SCRIPT)

    def close(self) -> None:
        self._connection.close()

    def load_stored_lines(self, lines: Iterable[tuple[str, bool]]) -> None:
        """Replace the stored lines. Each comes with whether it counts as typed through termkb."""
        self._connection.execute("DELETE FROM stored_lines")
        self._connection.executemany(
            "INSERT INTO stored_lines VALUES (?, ?) ON CONFLICT (line_hash)"
            " DO UPDATE SET typed_count = typed_count + excluded.typed_count",
            ((self._hash_text(line.strip()), is_typed) for line, is_typed in lines),
        )

    def is_stored_line(self, stripped_line: str) -> bool:
        query = "SELECT 1 FROM stored_lines WHERE line_hash = ?"
        return bool(self._connection.execute(query, (self._hash_text(stripped_line),)).fetchone())

    def add_id(self, entry_id: str) -> bool:
        """Record `entry_id`, and return whether it is new."""
        statement = "INSERT OR IGNORE INTO added_ids VALUES (?)"
        return bool(self._connection.execute(statement, (self._hash_text(entry_id),)).rowcount)

    def load_items(self, history: ImportedHistory) -> int:
        """Read `history` a first time, and return the number of its entries."""
        now = time.time()
        rows = (
            (
                self._hash_text(item.line.strip()),
                self._hash_item(item),
                item.time if item.time and 0 < item.time <= now else None,
            )
            for item in history.items
        )
        self._connection.execute("DELETE FROM items")
        statement = "INSERT INTO items VALUES (NULL, ?, ?, ?)"
        return self._connection.executemany(statement, rows).rowcount

    def iter_occurrences(self, history: ImportedHistory) -> Iterator[Occurrence]:
        """Read `history` again, up to the last entry that `load_items` found."""
        default_time = round(min(max(history.mtime, 0), time.time()), 4)
        items = iter(history.items)
        rows = self._connection.execute(_OCCURRENCE_QUERY, {"default_time": default_time})
        for item_hash, *columns in rows:
            item = next(items, None)
            if not item or self._hash_item(item) != item_hash:
                raise TermkbError("the file changed during the import: import it again")
            yield Occurrence(item, *columns)

    def _hash_item(self, item: ImportedLine) -> int:
        return self._hash_text(f"{item.time}\0{item.line}")

    def _hash_text(self, text: str) -> int:
        hasher = self._hasher.copy()
        hasher.update(text.encode(errors="surrogatepass"))
        return int.from_bytes(hasher.digest(), signed=True)
