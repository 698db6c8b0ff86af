"""The reader of SQLite files, compared with the SQLite library."""

import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from termkb.completion.sql.file_schema import FileSchema
from termkb.completion.sql.sqlite_file import read_schema_rows

#: Closing a file releases all of a process's locks on it, so the reader needs its own process.
READER_SCRIPT = """import sys
from termkb.completion.sql.sqlite_file import read_schema_rows
print(*(row.name for row in read_schema_rows(sys.argv[1])))"""


def create_tables(connection, table_count):
    rng = random.Random(0)
    connection.execute("pragma synchronous = off")
    for index in range(table_count):
        columns = ", ".join(f"größe_{number} text" for number in range(rng.choice([1, 9, 300])))
        connection.execute(f"create table t{index} (id integer primary key, {columns})")


def query_schema_rows(connection):
    return connection.execute("select type, name, sql from sqlite_master").fetchall()


@pytest.mark.parametrize("journal_mode", ["delete", "wal"])
@pytest.mark.parametrize(
    ("page_size", "encoding"), [(512, "UTF-8"), (4096, "UTF-16be"), (65536, "UTF-16le")]
)
def test_reads_what_sqlite_reads(tmp_path, journal_mode, page_size, encoding):
    path = str(tmp_path / "test.db")
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute(f"pragma page_size = {page_size}")
        connection.execute(f"pragma encoding = '{encoding}'")
        connection.execute(f"pragma journal_mode = {journal_mode}")
        create_tables(connection, 60)
        assert read_schema_rows(path) == query_schema_rows(connection)
        connection.execute("pragma wal_checkpoint(restart)")  # leaves stale frames in the WAL
        connection.execute("drop table t7")
        assert read_schema_rows(path) == query_schema_rows(connection)


@pytest.mark.parametrize("journal_mode", ["delete", "wal"])
def test_needs_no_lock_and_creates_no_file(tmp_path, journal_mode):
    path = tmp_path / "test.db"
    reader_argv = [sys.executable, "-c", READER_SCRIPT, path]
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.executescript(f"pragma journal_mode = {journal_mode}; create table old(a)")
        connection.executescript("begin exclusive; create table uncommitted(a)")
        assert subprocess.check_output(reader_argv, text=True) == "old\n"
    assert [row.name for row in read_schema_rows(str(path))] == ["old"]
    assert os.listdir(tmp_path) == ["test.db"]


def test_a_missing_file_is_empty_and_any_other_is_rejected(tmp_path):
    assert read_schema_rows(str(tmp_path / "missing.db")) == []
    (tmp_path / "encrypted.db").write_bytes(random.Random(0).randbytes(4096))
    os.mkfifo(tmp_path / "fifo.db")
    for name, message in [("encrypted.db", "not a SQLite"), ("fifo.db", "not a regular file")]:
        with pytest.raises(ValueError, match=message):
            read_schema_rows(str(tmp_path / name))


def test_a_corrupt_file_raises_only_value_error(tmp_path):
    path, rng = tmp_path / "test.db", random.Random(0)
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute("pragma page_size = 512")
        create_tables(connection, 2)
    original = path.read_bytes()
    for _ in range(150):
        data = bytearray(original[: rng.choice([20, 300, len(original), len(original)])])
        for _ in range(8):
            data[rng.randrange(16, min(len(data), 1500))] = rng.choice([0, 1, 5, 255])
        path.write_bytes(data)
        with suppress(ValueError):
            read_schema_rows(str(path))


def test_columns_agree_with_table_info(tmp_path):
    path = str(tmp_path / "test.db")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""
            create table plain(key, "a ""b"" c" numeric(10, 2) default (1 + 2), -- d, e
                [f g] text check ("f g" in ('h, i')), `j` as (key * 2), unique (key));
            create table keyed(a, b, constraint k primary key (a, b)) without rowid;
            create table copied as select a as first, b from keyed;
            alter table keyed add column c references plain(key) on delete cascade;
            create view joined as select k.*, p.key as other from keyed k, plain p;
            create view renamed(x, y) as select a, b from keyed;
        """)
        tables = FileSchema(path).read_tables()
        assert len(tables) == 5
        for table in tables.values():
            rows = connection.execute("select name from pragma_table_xinfo(?)", [table.name])
            assert (table.columns, table.has_all_columns) == (tuple(n for (n,) in rows), True)
