"""Readers for the SQLite history databases of atuin and IPython."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from termkb.errors import TermkbError
from termkb.history.importers.imported_line import ImportedLine, decode_text, parse_local_time
from termkb.system.paths import to_file_uri

SQLITE_MAGIC = b"SQLite format 3\0"
#: The `author_kind` of the commands that an agent ran, and not the user.
_ATUIN_AGENT_KIND = 2


def detect_database_format(path: Path) -> str:
    """Return the name of the program that wrote the database at `path`."""
    with _open_database(path) as connection:
        columns = _list_history_columns(connection)
    if "source_raw" in columns:
        return "ipython"
    if columns >= {"command", "timestamp", "cwd", "exit"}:
        return "atuin"
    raise TermkbError("unknown database schema: expected atuin or IPython")


def read_history_database(path: Path, format_name: str) -> Iterator[ImportedLine]:
    """Yield the entries of the database at `path`, oldest first."""
    read_entries = _read_ipython_entries if format_name == "ipython" else _read_atuin_entries
    with _open_database(path) as connection:
        yield from read_entries(connection)


@contextmanager
def _open_database(path: Path) -> Iterator[sqlite3.Connection]:
    path = path.resolve()
    # Even a read-only connection creates a missing write-ahead log, unless it is immutable.
    uri_parameter = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    uri = f"{to_file_uri(path)}?{uri_parameter}"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.text_factory = decode_text
            yield connection
    except (sqlite3.Error, UnicodeError) as error:
        raise TermkbError(f"cannot read the database: {error}") from error


def _list_history_columns(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info('history')")}


def _read_atuin_entries(connection: sqlite3.Connection) -> Iterator[ImportedLine]:
    """Yield atuin's entries. Those that atuin imported have exit code -1 and cwd "unknown"."""
    columns = _list_history_columns(connection)
    condition = "WHERE 1"
    if "deleted_at" in columns:
        condition += " AND deleted_at IS NULL"
    if "author_kind" in columns:
        condition += f" AND author_kind IS NOT {_ATUIN_AGENT_KIND}"
    rows = connection.execute(  # atuin's timestamps are in nanoseconds
        "SELECT CAST(command AS TEXT), timestamp / 1e9, CAST(cwd AS TEXT), CAST(exit AS INTEGER)"
        f" FROM history {condition} ORDER BY timestamp"
    )
    for command, timestamp, cwd, exit_code in rows:
        yield ImportedLine(
            line=command or "",
            time=timestamp,
            cwd=cwd if cwd and cwd.startswith("/") else None,
            exit_code=None if exit_code == -1 else exit_code,
        )


def _read_ipython_entries(connection: sqlite3.Connection) -> Iterator[ImportedLine]:
    """Yield IPython's entries, each with the start time of its session."""
    rows = connection.execute(
        "SELECT CAST(source_raw AS TEXT), start FROM history LEFT JOIN sessions USING (session)"
        " ORDER BY session, line"
    )
    for source_code, session_start in rows:
        yield ImportedLine(source_code or "", parse_local_time(session_start))
