"""Read-only SQLite connections to a bundle, with validation of its header and schema."""

import sqlite3
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from termkb.bundle.binary_format import FORMAT_VERSION, HEADER_BYTES, MODEL_NAMES, is_bundle_header
from termkb.errors import TermkbError
from termkb.system.paths import to_file_uri
lazy from termkb.bundle.apk import extract_bundle

REQUIRED_TABLES = (
    *("android_metadata", "about", "models", "words", "tags", "transitions", "emissions"),
    *("qgrams", "offsets", "bytes", *(f"{model_name}_ngrams" for model_name in MODEL_NAMES)),
)
#: Returns a row if the optional table `readings` is present and is not a view.
READINGS_TABLE_QUERY = "SELECT 1 FROM sqlite_master WHERE name = 'readings' AND rootpage > 0"

_MAX_VALUE_BYTES = 2**27
_ZIP_SIGNATURE = b"PK"
#: Fields of the SQLite database header.
_PAGE_SIZE_FIELD = slice(16, 18)
_PAGE_COUNT_FIELD = slice(28, 32)
_USER_VERSION_FIELD = slice(60, 64)


def get_shipped_bundle_path() -> Path:
    """Return the path of the bundle that is installed with termkb."""
    return Path(import_module("termkb.model").__path__[0], "termkb.sqlite")


def connect_to_bundle(path: Path) -> sqlite3.Connection:
    """Return a read-only connection to the bundle at `path`, or to the one in the APK there."""
    if not path.is_file():
        raise TermkbError(f"{path}: no such bundle file")
    try:
        with path.open("rb") as file:
            if file.read(len(_ZIP_SIGNATURE)) != _ZIP_SIGNATURE:
                return _open_database(path, display_path=path)
        # SQLite needs a regular file. The connection stays valid after the file is unlinked.
        with extract_bundle(path) as extracted_path:
            return _open_database(extracted_path, display_path=path)
    except OSError as error:
        raise TermkbError(f"{path}: {error.strerror or error}") from error
    except (sqlite3.Error, UnicodeError) as error:
        raise make_corruption_error(path, "its schema cannot be read") from error


def make_corruption_error(path: Path, reason: str) -> TermkbError:
    """Return the error for a corrupt bundle. `reason` must not quote the untrusted file."""
    return TermkbError(f"{path}: the bundle is corrupt: {reason}")


def _open_database(path: Path, display_path: Path) -> sqlite3.Connection:
    """Validate and open the SQLite file at `path`. Error messages name `display_path`."""
    _validate_header(path, display_path)
    uri = f"{to_file_uri(path.resolve())}?mode=ro&immutable=1"
    connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
    with ExitStack() as on_failure:
        on_failure.callback(connection.close)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
        connection.execute("PRAGMA cache_size = 64")  # pages; the kernel caches the file too
        connection.execute("PRAGMA trusted_schema = OFF")
        _validate_schema(connection, display_path)
        on_failure.pop_all()
    return connection


def _validate_header(path: Path, display_path: Path) -> None:
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
    if not is_bundle_header(header):
        raise TermkbError(f"{display_path}: not a termkb bundle")
    if (version := int.from_bytes(header[_USER_VERSION_FIELD])) != FORMAT_VERSION:
        raise TermkbError(
            f"{display_path}: bundle format {version}, but this termkb reads {FORMAT_VERSION}; "
            "upgrade termkb, or rebuild the bundle with `termkb train`"
        )
    page_size = int.from_bytes(header[_PAGE_SIZE_FIELD])
    page_count = int.from_bytes(header[_PAGE_COUNT_FIELD])
    if path.stat().st_size < page_size * page_count:
        raise make_corruption_error(display_path, "the file is truncated")


def _validate_schema(connection: sqlite3.Connection, display_path: Path) -> None:
    """Require ordinary tables: a view or a generated column could run a query that never ends."""
    rows = connection.execute("SELECT name FROM sqlite_master WHERE type='table' AND rootpage>0")
    tables = {table for (table,) in rows}
    for table in REQUIRED_TABLES:
        columns = connection.execute(f"PRAGMA table_xinfo({table})") if table in tables else ()
        if {hidden_flag for *_, hidden_flag in columns} != {0}:
            reason = f"table {table} is missing or not an ordinary table"
            raise make_corruption_error(display_path, reason)
