"""Reads, appends to and erases from the schema files, of which each database has one.

A file has one JSON record per line. A table's record supersedes the earlier ones of that table, so
concurrent runs only append. A corrupt record is skipped: the names can be learned again.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from termkb.history.schemas.table import ForeignKey, Table
from termkb.history.storage.log_files import open_private
from termkb.system.atomic_write import write_file_atomically

DIRECTORY_NAME = "schemas-v1"
_NAME_LIST_FIELDS = ("columns", "primary_key", "missing_columns")


class SchemaRecords(NamedTuple):
    """The content of a schema file, or a change to it."""

    tables: Iterable[Table] = ()
    #: Whether the database has no other table. None in a change that leaves this as it is.
    has_all_tables: bool | None = None

    def remove_names(self, is_excluded: Callable[[str], bool]) -> SchemaRecords:
        """Return these records without the excluded names."""
        is_excluded = cache(is_excluded)
        tables, has_all_tables = [], self.has_all_tables
        for table in self.tables:
            if remainder := table.remove_names(is_excluded):
                tables.append(remainder)
            elif not table.is_missing:
                has_all_tables = False
        return SchemaRecords(tables, has_all_tables)


def parse_records(lines: Iterable[bytes]) -> SchemaRecords:
    """Return the latest record of each table in `lines`."""
    tables: dict[tuple[str, str], Table] = {}
    has_all_tables = False
    for line in lines:
        with suppress(ValueError, TypeError, RecursionError):
            match json.loads(line):
                case {"has_all_tables": bool(value)}:
                    has_all_tables = value
                case dict(fields):
                    table = _decode_table(fields)
                    tables.pop((table.namespace, table.name), None)  # the latest must be last
                    tables[table.namespace, table.name] = table
    return SchemaRecords(list(tables.values()), has_all_tables)


def encode_records(records: SchemaRecords) -> bytes:
    """Return `records` as lines. Each starts with a newline, which ends a truncated record."""
    objects: list[dict[str, object]] = [
        {field: value for field, value in table._asdict().items() if value}
        for table in records.tables
    ]
    if records.has_all_tables is not None:
        objects.append({"has_all_tables": records.has_all_tables})
    return "".join(f"\n{json.dumps(item, separators=(',', ':'))}" for item in objects).encode()


def append_data(path: Path, data: bytes) -> None:
    path.parent.mkdir(0o700, exist_ok=True)
    with open(path, "ab", buffering=0, opener=open_private) as file:
        file.write(data)


def has_schema_text(data_directory: Path, text: str) -> bool:
    """Return whether a stored name contains `text`, in any letter case."""
    return any(
        text.lower() in name.lower()
        for path in _list_files(data_directory)
        for table in parse_records(path.read_bytes().splitlines()).tables
        for name in table.iter_names()
    )


def erase_schema_names(data_directory: Path, substring: str | None, lines: Iterable[str]) -> None:
    """Erase the names that contain `substring` or occur in `lines`, in any letter case.

    The caller must hold the exclusive lock on the log directory.
    """
    text = "\n".join({*lines, substring or ""}).lower()
    words = set(re.findall(r"\w+", text))

    def is_excluded(name: str) -> bool:
        name = name.lower()
        if substring and substring.lower() in name:
            return True
        # A foreign key's target may be qualified, and a quoted name may have several words.
        return words.issuperset(re.findall(r"\w+", name.rpartition(".")[2]))

    for path in _list_files(data_directory):
        data = path.read_bytes()
        clean_data = encode_records(parse_records(data.splitlines()).remove_names(is_excluded))
        if clean_data != data:
            try:
                write_file_atomically(path, clean_data)
            except OSError:  # a full disk must not prevent the erasure
                path.unlink()


def _list_files(data_directory: Path) -> list[Path]:
    return [path for path in data_directory.glob(f"{DIRECTORY_NAME}/*") if path.is_file()]


def _decode_table(fields: dict[str, Any]) -> Table:
    """Raise TypeError or ValueError if `fields` has an unknown key or a name that is no string."""
    table = Table(**fields)
    foreign_keys = tuple(
        ForeignKey(_intern_names(columns), sys.intern(target), _intern_names(target_columns))
        for columns, target, target_columns in table.foreign_keys
    )
    name_lists: dict[str, Any] = {
        field: _intern_names(getattr(table, field)) for field in _NAME_LIST_FIELDS
    }
    name, namespace = _intern_names((table.name, table.namespace))
    return table._replace(name=name, namespace=namespace, foreign_keys=foreign_keys, **name_lists)


def _intern_names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(sys.intern, names))
