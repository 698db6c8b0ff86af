"""The SQLite index over the logs. All its data comes from them, so it can be rebuilt.

It uses a rollback journal, not WAL. Reading then creates no file, which incognito runs and
read-only data directories require, and no journal retains an old page after a `forget`.
"""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from termkb.history.entry import LogEntry
from termkb.history.line_splitting import extract_suggestible_lines
from termkb.history.privacy.privacy_filter import COMMAND_NOT_FOUND_STATUS
from termkb.history.storage.line_signatures import SIGNATURE_SCHEMA, LineSignatures
from termkb.history.storage.log_files import open_private
from termkb.history.storage.usage_counters import COUNTER_SCHEMA, UsageCounters
from termkb.system.paths import to_file_uri
from termkb.text.prefix_search import get_prefix_upper_bound
from termkb.text.tokenizer import tokenize_command

#: A release discards an index of any other version, and rebuilds it.
SCHEMA_VERSION = 2
IMPORT_ORIGIN_SUFFIX = " import"
#: A batch changes pages throughout the file. Once they spill from the cache, readers are blocked.
_WRITE_CACHE_KIB = 16_000
_READ_CACHE_KIB = 2000
#: A prefix may match any number of rows, so a query reads a bounded number from each tier. A tier
#: is a partial index of the rows with at least that use count.
_MIN_ROWS_PER_TIER = 24
_USE_COUNT_TIERS = (1, 3, 12, 100)

#: The tables that count the uses of each distinct line and token.
type CountTable = Literal["lines", "words"]
_COUNT_TABLES: tuple[CountTable, ...] = ("lines", "words")
_SCHEMA_STATEMENTS = [
    "CREATE TABLE log_directory (mtime_ns INTEGER, log_count INTEGER)",
    "INSERT INTO log_directory VALUES (0, 0)",
    """CREATE TABLE logs (name TEXT PRIMARY KEY, offset INTEGER, size INTEGER, mtime_ns INTEGER,
       is_open INTEGER, oldest_keystroke_time REAL, has_corrupt_records INTEGER,
       min_entry_count INTEGER, entry_counts TEXT) WITHOUT ROWID""",
    "CREATE INDEX open_logs ON logs (name) WHERE is_open",
    "CREATE INDEX logs_by_keystroke_time ON logs (oldest_keystroke_time)",
    # `time` has no affinity, so that `termkb history --json` prints an integer as one.
    """CREATE TABLE entries (serial INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, time,
       profile TEXT, line TEXT, cwd TEXT, exit_code INTEGER, imported INTEGER, extras TEXT)""",
    "CREATE INDEX entries_in_order ON entries (profile, time)",
    """CREATE TABLE lines (id INTEGER PRIMARY KEY, profile TEXT, text TEXT, uses INTEGER,
       failures INTEGER, last_time REAL, last_serial INTEGER, UNIQUE (profile, text))""",
    "CREATE INDEX lines_in_order ON lines (profile, last_time, last_serial)",
    """CREATE TABLE words (profile TEXT, text TEXT, uses INTEGER,
       PRIMARY KEY (profile, text)) WITHOUT ROWID""",
    *SIGNATURE_SCHEMA,
    *COUNTER_SCHEMA,
    *(
        f"CREATE INDEX {table}_{tier} ON {table} (profile, text, uses) WHERE uses >= {tier}"
        for table in _COUNT_TABLES
        for tier in _USE_COUNT_TIERS[1:]
    ),
    f"PRAGMA user_version = {SCHEMA_VERSION}",
]
_CONNECTION_PRAGMAS = (
    "journal_mode = TRUNCATE",
    "synchronous = OFF",
    "temp_store = MEMORY",
    "secure_delete = ON",
)
_ENTRY_COLUMNS = "id, time, profile, line, cwd, exit_code, imported, extras"
_LINE_COLUMNS = "text, uses, failures >= uses, last_time, last_serial"
_EMPTY_EXTRAS = ((), (), (), (), 0)


class LogProgress(NamedTuple):
    """A row of `logs`: the offset up to which a log is indexed, and its state at that time."""

    offset: int = 0
    size: int = 0
    mtime_ns: int = 0
    #: Whether more records may follow `offset`: a writer had the log open, or the batch was full.
    is_open: bool = False
    #: The time of the oldest entry that still has keystroke data.
    oldest_keystroke_time: float | None = None
    has_corrupt_records: bool = False
    #: The most entries that the log has had. With fewer, the index has entries that it has lost.
    min_entry_count: int = 0
    #: The number of entries before `offset`, by `describe_origin`.
    entry_counts: Mapping[str, int] = MappingProxyType({})


class IndexedLine(NamedTuple):
    """A row of `lines`: a distinct line that may be suggested."""

    text: str
    use_count: int
    has_only_failed: bool
    #: The time of the latest use, and the serial of its entry, which breaks ties.
    last_time: float
    last_serial: int


class StaleIndexError(sqlite3.DatabaseError):
    """The index must be rebuilt: it has another schema version, or entries that a log has lost."""


class HistoryIndex:
    """A connection to the index. If `writable`, a missing file and schema are created.

    If `path` is None, the index is in memory.
    """

    def __init__(self, path: Path | None, *, writable: bool, lock_timeout_seconds: float) -> None:
        if path and writable:
            with suppress(FileExistsError):
                os.close(open_private(str(path), os.O_CREAT | os.O_EXCL))
        self.inode = path.stat().st_ino if path else 0
        self._connection = sqlite3.connect(
            f"{to_file_uri(path)}?mode={'rw' if writable else 'ro'}" if path else ":memory:",
            timeout=lock_timeout_seconds,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        self.signatures = LineSignatures(self._connection)
        self.counters = UsageCounters(self._connection)
        try:
            self._initialize_connection()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.signatures.clear_cache()
        self._connection.close()

    def set_lock_timeout(self, timeout_seconds: float) -> None:
        self._connection.execute(f"PRAGMA busy_timeout = {int(timeout_seconds * 1000)}")

    @contextmanager
    def begin_write(self) -> Iterator[None]:
        """Run the block in a write transaction, which is rolled back on an exception."""
        self._connection.execute("BEGIN IMMEDIATE")
        try:
            with self._connection:
                self._connection.execute(f"PRAGMA cache_size = -{_WRITE_CACHE_KIB}")
                yield
        finally:
            self._connection.execute(f"PRAGMA cache_size = -{_READ_CACHE_KIB}")
            # The page cache duplicates the operating system's.
            self._connection.execute("PRAGMA shrink_memory")

    @contextmanager
    def begin_read(self) -> Iterator[None]:
        """Run the block's queries on one snapshot. Writers are blocked meanwhile."""
        self._connection.execute("BEGIN")
        with self._connection:
            yield

    def get_directory_state(self) -> tuple[int, int]:
        """Return the log directory's `mtime_ns` and log count when it was last fully indexed."""
        return self._connection.execute("SELECT * FROM log_directory").fetchone() or (0, 0)

    def set_directory_state(self, mtime_ns: int, log_count: int) -> None:
        statement = "UPDATE log_directory SET mtime_ns = ?, log_count = ?"
        self._connection.execute(statement, (mtime_ns, log_count))

    def get_progress_by_log(self, *, open_only: bool = False) -> dict[str, LogProgress]:
        query = "SELECT * FROM logs WHERE is_open" if open_only else "SELECT * FROM logs"
        return {row[0]: _to_progress(row) for row in self._connection.execute(query)}

    def find_logs_with_keystroke_data(self, cutoff_time: float) -> list[str]:
        """Return the names of the logs with keystroke data before `cutoff_time`, oldest first."""
        query = (
            "SELECT name FROM logs WHERE oldest_keystroke_time < ? ORDER BY oldest_keystroke_time"
        )
        return [name for (name,) in self._connection.execute(query, (cutoff_time,))]

    def find_corrupt_logs(self) -> list[str]:
        query = "SELECT name FROM logs WHERE has_corrupt_records"
        return [name for (name,) in self._connection.execute(query)]

    def get_progress(self, log_name: str) -> LogProgress:
        row = self._connection.execute("SELECT * FROM logs WHERE name = ?", (log_name,)).fetchone()
        return _to_progress(row) if row else LogProgress()

    def set_progress(self, log_name: str, progress: LogProgress) -> None:
        row = log_name, *progress[:-1], json.dumps(dict(progress.entry_counts))
        self._connection.execute("REPLACE INTO logs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def add_entries(self, entries: Iterable[LogEntry]) -> None:
        """Insert `entries`, except those whose ID was indexed from another copy of their log.

        The caller ends its transaction with `signatures.add_new_lines`.
        """
        statement = (
            f"INSERT OR IGNORE INTO entries ({_ENTRY_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        )
        cursor = self._connection.cursor()
        entry_by_serial = {}
        for entry in entries:
            if cursor.execute(statement, _to_row(entry)).rowcount:
                entry_by_serial[cursor.lastrowid or 0] = entry
        self._update_use_counts(entry_by_serial.items(), increment=1)
        self.counters.update_totals(entry_by_serial.values(), increment=1)

    def update_entries(self, entries: Iterable[LogEntry]) -> None:
        """Overwrite the `cwd` and `extras` columns of `entries`, whose lines must be unchanged."""
        rows = [(entry.cwd, _encode_extras(entry), entry.id) for entry in entries]
        self._connection.executemany("UPDATE entries SET cwd = ?, extras = ? WHERE id = ?", rows)

    def remove_entries(self, entries: Iterable[LogEntry]) -> None:
        """Delete those of `entries`, which have distinct IDs, that are in the index."""
        indexed_entries = []
        for entry in entries:
            matches = self._select_entries("WHERE id = ?", entry.id)
            indexed_entries += [match._replace(counts=entry.counts) for match in matches]
        self._delete_entries(indexed_entries)

    def remove_text(self, text: str, *, exact: bool) -> None:
        """Delete the entries whose line contains `text`, and clear other columns that contain it.

        With `exact`, only delete the entries whose line equals `text`.
        """
        text = text.encode(errors="replace").decode()
        condition = "WHERE line = ?" if exact else "WHERE instr(line, ?)"
        entries = self._select_entries(condition, text)
        self._delete_entries([entry._replace(counts=None) for entry in entries])
        if not exact:
            statement = (
                "UPDATE entries SET cwd = iif(instr(cwd, :text), NULL, cwd),"
                " extras = iif(instr(extras, :text), NULL, extras)"
                " WHERE instr(cwd, :text) OR instr(extras, :text)"
            )
            self._connection.execute(statement, {"text": text})

    def replace_with_copy(self, path: Path, copy_path: Path) -> None:
        """Replace this index's file at `path` by a rewritten one, which needs a new connection.

        Even with `secure_delete`, a page split leaves stale copies of rows. A plain VACUUM would
        hold the whole index in memory, or else write it outside the data directory.
        """
        copy_path.unlink(missing_ok=True)
        copy_path.touch(0o600)
        self._connection.execute("VACUUM INTO ?", (to_file_uri(copy_path),))
        # No other writer may have a journal open. What one wrote since the copy is indexed again.
        with self.begin_write():
            copy_path.replace(path)

    def fetch_rows(self, query: str, parameters: Mapping[str, object]) -> list[Any]:
        return self._connection.execute(query, parameters).fetchall()

    def list_profiles(self) -> list[str]:
        """Return the profiles that have entries, in order, with one seek for each."""
        profiles = [""]
        query = "SELECT min(profile) FROM entries WHERE profile > ?"
        while profile := self._connection.execute(query, profiles[-1:]).fetchone()[0]:
            profiles.append(profile)
        return profiles[1:]

    def get_last_serial(self) -> int:
        """Return the highest serial number, or 0. Serials increase in the order of insertion."""
        return self._fetch_scalar("SELECT max(serial) FROM entries") or 0

    def get_entries_between(
        self, previous_serial: int, last_serial: int, profile: str
    ) -> list[LogEntry]:
        """Return the entries of `profile` with serials in (`previous_serial`, `last_serial`]."""
        clauses = "NOT INDEXED WHERE serial > ? AND serial <= ? AND profile = ?"
        return self._select_entries(clauses, previous_serial, last_serial, profile)

    def release_page_cache(self) -> None:
        self.signatures.clear_cache()
        self._connection.execute("PRAGMA shrink_memory")

    def get_latest_entries(
        self, profile: str, limit: int, last_serial: int, substring: str
    ) -> list[LogEntry]:
        """Return the last `limit` entries up to `last_serial` with `substring`, oldest first."""
        # The unary plus makes SQLite use `entries_in_order` and not the primary key.
        clauses = (
            "WHERE profile = ? AND +serial <= ? AND instr(line, ?)"
            " ORDER BY time DESC, serial DESC LIMIT ?"
        )
        return self._select_entries(clauses, profile, last_serial, substring, max(limit, 0))[::-1]

    def find_by_prefix(
        self, table: CountTable, profile: str, prefix: str, limit: int
    ) -> list[tuple[str, int]]:
        """Return up to `limit` rows `(text, use count)` with `prefix`, most frequent first.

        The time is bounded, so the result is approximate if `prefix` matches many rows.
        """
        use_counts: dict[str, int] = {}
        rows_per_tier = max(limit, _MIN_ROWS_PER_TIER)
        for tier in _USE_COUNT_TIERS:
            from_clause = table if tier == 1 else f"{table} INDEXED BY {table}_{tier}"
            rows = self._connection.execute(
                f"SELECT text, uses FROM {from_clause} WHERE profile = ? AND text >= ? AND text < ?"
                f" AND uses >= {tier} ORDER BY text LIMIT ?",
                (profile, prefix, get_prefix_upper_bound(prefix), rows_per_tier),
            ).fetchall()
            use_counts.update(rows)
            if len(rows) < rows_per_tier:
                break
        return sorted(use_counts.items(), key=lambda row: -row[1])[:limit]

    def get_recent_line_ids(self, profile: str, limit: int) -> list[int]:
        """Return the IDs of the `limit` most recently used lines of `profile`, latest first."""
        query = (
            "SELECT id FROM lines WHERE profile = ?"
            " ORDER BY last_time DESC, last_serial DESC LIMIT ?"
        )
        return [line_id for (line_id,) in self._connection.execute(query, (profile, limit))]

    def get_lines(self, profile: str, line_ids: Sequence[int]) -> list[IndexedLine]:
        """Return the lines of `profile` among `line_ids`, in that order."""
        query = (
            f"SELECT {_LINE_COLUMNS} FROM json_each(?) CROSS JOIN lines ON lines.id = value"
            " WHERE +profile = ?"
        )
        rows = self._connection.execute(query, (json.dumps(line_ids), profile))
        return list(map(IndexedLine._make, rows))

    def get_lines_after(self, profile: str, line_id: int) -> list[IndexedLine]:
        """Return the lines of `profile` whose ID is greater than `line_id`."""
        query = f"SELECT {_LINE_COLUMNS} FROM lines NOT INDEXED WHERE id > ? AND profile = ?"
        return list(map(IndexedLine._make, self._connection.execute(query, (line_id, profile))))

    def find_stored_ids(self, entry_ids: Sequence[str]) -> set[str]:
        query = "SELECT id FROM entries WHERE id IN (SELECT value FROM json_each(?))"
        return {row[0] for row in self._connection.execute(query, (json.dumps(entry_ids),))}

    def has_line(self, profile: str, line: str) -> bool:
        query = "SELECT 1 FROM lines WHERE profile = ? AND text = ?"
        return self._connection.execute(query, (profile, line)).fetchone() is not None

    def find_stored_words(self, profile: str, words: Iterable[str]) -> set[str]:
        """Return the `words` that are tokens of the lines of `profile`."""
        query = "SELECT 1 FROM words WHERE profile = ? AND text = ?"
        execute = self._connection.execute
        return {word for word in words if execute(query, (profile, word)).fetchone()}

    def _initialize_connection(self) -> None:
        """Apply the pragmas, create the schema in an empty file, and check its version."""
        for pragma in _CONNECTION_PRAGMAS:
            self._connection.execute(f"PRAGMA {pragma}")
        if self._fetch_scalar("PRAGMA user_version") == 0:
            with self.begin_write():
                if self._fetch_scalar("SELECT count(*) FROM sqlite_master") == 0:
                    for statement in _SCHEMA_STATEMENTS:
                        self._connection.execute(statement)
        if self._fetch_scalar("PRAGMA user_version") != SCHEMA_VERSION:
            raise StaleIndexError

    def _select_entries(self, clauses: str, *parameters: object) -> list[LogEntry]:
        query = f"SELECT {_ENTRY_COLUMNS} FROM entries {clauses}"
        return list(map(_from_row, self._connection.execute(query, parameters)))

    def _delete_entries(self, entries: Sequence[LogEntry]) -> None:
        if not entries:
            return
        rows = [(entry.id,) for entry in entries]
        self._connection.executemany("DELETE FROM entries WHERE id = ?", rows)
        self.counters.update_totals(entries, increment=-1)
        self._update_use_counts([(0, entry) for entry in entries], increment=-1)
        query = "SELECT id FROM lines WHERE uses <= 0"
        line_ids = [line_id for (line_id,) in self._connection.execute(query)]
        self._connection.executemany("DELETE FROM lines WHERE id = ?", zip(line_ids))
        self._connection.execute("DELETE FROM words WHERE uses <= 0")
        self.signatures.remove_lines(line_ids)

    def _update_use_counts(
        self, serials_and_entries: Iterable[tuple[int, LogEntry]], *, increment: int
    ) -> None:
        """Add `increment` for each use of a line or token in an entry whose command was found."""
        #: Each value is `(uses, failures, (last_time, last_serial))`.
        usage_by_line: dict[tuple[str, str], tuple[int, int, tuple[float, int]]] = {}
        for serial, entry in serials_and_entries:
            if entry.exit_code == COMMAND_NOT_FOUND_STATUS:
                continue
            for line in extract_suggestible_lines(entry.profile, entry.line):
                uses, failures, last_use = usage_by_line.get((entry.profile, line), (0, 0, (0, 0)))
                usage_by_line[entry.profile, line] = (
                    uses + increment,
                    failures + increment * bool(entry.exit_code),
                    max(last_use, (entry.time, serial)),
                )
        self._connection.executemany(
            "INSERT INTO lines VALUES (NULL, ?, ?, ?, ?, ?, ?) ON CONFLICT (profile, text)"
            " DO UPDATE SET uses = uses + excluded.uses, failures = failures + excluded.failures,"
            " last_time = max(last_time, excluded.last_time),"
            " last_serial = max(last_serial, excluded.last_serial)",
            [(*key, *usage[:2], *usage[2]) for key, usage in usage_by_line.items()],
        )
        word_counts: Counter[tuple[str, str]] = Counter()
        for (profile, line), usage in usage_by_line.items():
            for token in tokenize_for_index(line):
                word_counts[profile, token] += usage[0]
        self._connection.executemany(
            "INSERT INTO words VALUES (?, ?, ?)"
            " ON CONFLICT (profile, text) DO UPDATE SET uses = uses + excluded.uses",
            [(*key, word_counts[key]) for key in sorted(word_counts)],
        )

    def _fetch_scalar(self, query: str) -> Any:
        return self._connection.execute(query).fetchone()[0]


def tokenize_for_index(text: str) -> list[str]:
    """Return the tokens of `text` that the `words` table stores: two or more characters long."""
    return [token for token in tokenize_command(text) if len(token) > 1]


def describe_origin(entry: LogEntry) -> str:
    """Return the profile of `entry`, followed by `IMPORT_ORIGIN_SUFFIX` if it was imported."""
    return entry.profile + IMPORT_ORIGIN_SUFFIX if entry.imported else entry.profile


def _to_progress(row: tuple[Any, ...]) -> LogProgress:
    """Return the progress in a row of `logs`."""
    return LogProgress._make((*row[1:-1], _parse_entry_counts(row[-1])))


@lru_cache(256)  # thousands of logs share a few values
def _parse_entry_counts(text: str) -> Mapping[str, int]:
    return MappingProxyType(json.loads(text))


def _to_row(entry: LogEntry) -> tuple[object, ...]:
    """Return the values of `_ENTRY_COLUMNS` for `entry`."""
    return (
        entry.id,
        entry.time,
        entry.profile,
        entry.line,
        entry.cwd,
        entry.exit_code,
        entry.imported,
        _encode_extras(entry),
    )


def _from_row(row: tuple[Any, ...]) -> LogEntry:
    """Return the entry for a row of `_ENTRY_COLUMNS`. It has no keys or impressions.

    Its only counter is `pressed`, which expires with the typos whose rate it gives.
    """
    entry_id, entry_time, profile, line, cwd, exit_code, imported, extras = row
    files, accepted_tokens, ignored_tokens, typos, pressed_count = (
        json.loads(extras) if extras else _EMPTY_EXTRAS
    )
    counts = {"pressed": pressed_count} if pressed_count else None
    return LogEntry(
        entry_id,
        entry_time,
        profile,
        line,
        cwd,
        exit_code,
        imported,
        files,
        counts,
        accepted_tokens,
        ignored_tokens,
        typos,
    )


def _encode_extras(entry: LogEntry) -> str | None:
    """Return the `extras` column: a JSON array, or None if all its items are empty."""
    pressed_count = entry.counts.get("pressed", 0) if entry.keys and entry.counts else 0
    extras = entry.files, entry.accepted_tokens, entry.ignored_tokens, entry.typos, pressed_count
    return json.dumps(extras, ensure_ascii=False, separators=(",", ":")) if any(extras) else None
