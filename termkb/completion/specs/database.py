"""Reads the shipped spec database: one compressed JSON table for each command or subcommand."""

import json
import sqlite3
import zlib
from importlib import import_module
from pathlib import Path

from termkb.completion.specs.spec_table import SpecTable
from termkb.system.paths import to_file_uri

#: Most rows are too short to compress alone. Changing this requires rebuilding the database.
_COMPRESSION_DICTIONARY = (
    b'"global_options":["--config <new-path>","--name <text>","--output <text>","--format '
    b'<directory|new-path>","--version","--verbose","--force","--quiet","--json","-h --help",'
    b'"subcommands":["create","delete","list","update"],{"operands":"<name>... <text|new-path>...'
    b'","options":["--'
)


def get_database_path() -> Path:
    return Path(import_module("termkb.model").__path__[0], "specs.sqlite")


def encode_table(table: SpecTable) -> bytes:
    compressor = zlib.compressobj(9, wbits=-zlib.MAX_WBITS, zdict=_COMPRESSION_DICTIONARY)
    text = json.dumps(table, separators=(",", ":"), sort_keys=True)
    return compressor.compress(text.encode()) + compressor.flush()


class SpecDatabase:
    """Raises sqlite3.Error if the file is missing or corrupt."""

    def __init__(self) -> None:
        uri = f"{to_file_uri(get_database_path())}?mode=ro&immutable=1"
        self._connection = sqlite3.connect(uri, uri=True, check_same_thread=False)

    def read_table(self, command: tuple[str, ...]) -> SpecTable | None:
        if not all(word.isascii() and " " not in word for word in command):
            return None
        query = "SELECT spec FROM specs WHERE command = ?"
        if not (row := self._connection.execute(query, (" ".join(command),)).fetchone()):
            return None
        decompressor = zlib.decompressobj(-zlib.MAX_WBITS, _COMPRESSION_DICTIONARY)
        try:
            table: SpecTable = json.loads(decompressor.decompress(row[0]))
        except (zlib.error, ValueError) as error:
            raise sqlite3.DatabaseError("a row is corrupt") from error
        return table

    def close(self) -> None:
        self._connection.close()
