"""Learning a server's schema from statements, and storing it under the privacy rules."""

import sqlite3
import subprocess
from contextlib import closing

import pytest
from emulated_terminal import TERMKB
from sql_engine import SqlEngine

from termkb.completion.sql.dialects import SQLITE
from termkb.completion.sql.learning.statements import learn_success
from termkb.completion.sql.lexer import tokenize_sql
from termkb.completion.sql.schema import Schema, SchemaEditor

LISTING = """\
        List of relations
 Schema |   Name   | Type  | Owner
--------+----------+-------+-------
 public | invoices | table | me
 public | layoffs  | table | me
(2 rows)
"""
RESULT = " amount | due_on\n--------+--------\n zebra  | yak\n(1 row)\n"


def open_psql(database="shop", **options):
    return SqlEngine(["psql", "postgresql://me:hunter2@db/"], f"{database}=# ", **options)


def list_tables(client):
    return set(client.list_words("select * from "))


def read_stored_text(home):
    return "".join(path.read_text() for path in home.glob("schemas-v1/*"))


def test_definitions_have_the_effect_that_they_have_in_sqlite():
    editor = SchemaEditor(Schema(SQLITE))
    with closing(sqlite3.connect(":memory:")) as connection:
        for statement in [
            "create table a(x int primary key, y text, z)",
            "create table if not exists a(other)",
            "create table b as select y as w, a.* from a",
            "alter table a add column v references b(w)",
            "alter table a rename y to u",
            "alter table b drop column z",
            "alter table b rename to c",
            "create view d as select * from c",
            "select x, count(*) as n from a where u like 'p' group by x order by n",
            "create index e on a(x)",
            "drop view if exists d",
        ]:
            connection.execute(statement)
            learn_success(tokenize_sql(statement, SQLITE), editor)
            expected = {}
            for table, column in connection.execute(
                "select m.name, c.name from sqlite_master m, pragma_table_info(m.name) c"
            ):
                expected.setdefault(table, set()).add(column)
            tables = editor.build_schema().existing_tables
            assert {key: set(table.columns) for key, table in tables.items()} == expected
    assert tables["a"].foreign_keys[0].target_table == "c"


def test_a_schema_is_kept_per_database_without_rows_or_credentials(home):
    with open_psql() as client:
        client.enter_line(r"\dt", LISTING)
        client.enter_line("select * from invoices;", RESULT)
        client.enter_line("create temp table scratch(a int);")
    with open_psql() as client:
        assert list_tables(client) == {"invoices", "layoffs"}
        assert client.list_words("select * from invoices where du") == ["due_on"]
    with open_psql("zoo") as client:
        assert "layoffs" not in list_tables(client)
    assert not any(word in read_stored_text(home) for word in ("zebra", "hunter2"))
    assert {path.stat().st_mode & 0o077 for path in home.glob("schemas-v1/**")} == {0}


def test_a_partial_listing_does_not_reject_the_tables_of_the_history():
    with open_psql("zoo") as client:
        client.enter_line("select * from animals;")
    with open_psql() as client:
        client.enter_line(r"\dt", LISTING.removesuffix("(2 rows)\n"))
        assert list_tables(client) == {"invoices", "layoffs", "animals"}
        client.enter_line(r"\dt", LISTING)
        assert list_tables(client) == {"invoices", "layoffs"}


def test_dropped_missing_and_rolled_back_names_go():
    with open_psql() as client:
        client.enter_line("select pay, bonus from staff;")
        client.enter_line("select * from layoffs, invoices;")
        client.enter_line("drop table layoffs;")
        for line in ["begin;", "drop table staff;", "create table drafts(a int);", "rollback;"]:
            client.enter_line(line)
        # The line's status has timed out before this error.
        client.enter_line("table invoices;", 'ERROR:  relation "invoices" does not exist\n')
        error = 'ERROR:  column "bonus" does not exist\n'
        client.enter_line("select bonus from staff;", error, has_failed=True)
    with open_psql() as client:
        assert list_tables(client) == {"staff"}
        words = client.list_words("select * from staff where ")
        assert "pay" in words
        assert "bonus" not in words


def test_an_abandoned_statement_teaches_nothing(home):
    with open_psql() as client:
        client.enter_line("create table drafts(a int)", prompt="shop-# ")
        client.enter_line(r"\r")
        client.enter_line(";")
    assert not read_stored_text(home)


def test_incognito_reads_the_schema_but_does_not_write_it(home):
    with open_psql() as client:
        client.enter_line("create table staff(pay int);")
    stored_text = read_stored_text(home)
    with open_psql(learn=False) as client:
        client.enter_line("select 1;")
        client.enter_line(r"\dt *", LISTING)
        assert list_tables(client) == {"staff", "invoices", "layoffs"}
    assert read_stored_text(home) == stored_text


def test_private_names_and_the_output_of_a_rejected_line_are_not_stored(home):
    home.mkdir()
    (home / "config.toml").write_text('[privacy]\npatterns = ["layoff", "^amount$", "hush"]\n')
    with open_psql() as client:
        client.enter_line(r"\dt", LISTING)
        client.enter_line("select * from invoices;", RESULT)
        client.enter_line("select * from other; -- hush", RESULT.replace("due_on", "reason"))
    stored_text = read_stored_text(home)
    assert "due_on" in stored_text
    assert not any(word in stored_text for word in ("layoffs", "amount", "other", "reason"))


@pytest.mark.parametrize("text", ["layoff", "'Smith'"], ids=["a name", "its line"])
def test_forget_erases_names_with_no_engine_running(home, text):
    with open_psql() as client:
        client.enter_line(r"\dt", LISTING)
        if text != "layoff":
            client.enter_line("select 1 from layoffs where victim = 'Smith';")
    output = subprocess.check_output([TERMKB, "forget", "--yes", text], text=True)
    assert "Forgot" in output
    stored_text = read_stored_text(home)
    assert "invoices" in stored_text
    assert not any(word in stored_text for word in ("layoff", "victim"))


def test_an_open_run_neither_suggests_nor_stores_a_forgotten_name(home):
    with open_psql() as client:
        client.enter_line(r"\dt", LISTING)
        assert "layoffs" in list_tables(client)
        subprocess.run([TERMKB, "forget", "--yes", "layoffs"], check=True, capture_output=True)
        assert list_tables(client) == {"invoices"}
        client.enter_line(r"\d", LISTING)
        client.enter_line("create table staff(pay int);")
        assert list_tables(client) == {"invoices", "staff"}
    assert "layoffs" not in read_stored_text(home)
    assert "staff" in read_stored_text(home)


def test_corrupt_and_superseded_records_are_dropped(home):
    with open_psql() as client:
        client.enter_line(r"\dt", LISTING)
    [path] = home.glob("schemas-v1/*")
    corrupt = b'\n{"name": 3}\n{"name": "a", "columns": [[]]}\n\xff\n[]\n{"name": "trunc'
    path.write_bytes(path.read_bytes() * 100 + corrupt)
    with open_psql() as client:
        assert list_tables(client) == {"invoices", "layoffs"}
    assert len(path.read_bytes().split()) == 3
