"""Schema-aware suggestions in the real sqlite3, psql, mariadb and duckdb, on a phone's screen."""

import json
import re
import subprocess

import pytest
from executables import require_executable
from polling import wait_until
from sql_terminal import SqlTerminal
from user_home import UserHome

from termkb.completion.sql.dialects import DUCKDB, MYSQL, POSTGRES, SQLITE
from termkb.completion.sql.system_tables import get_system_tables

#: It is created behind termkb's back. Its description is wider and longer than the screen.
SCHEMA = f"""
    create table customers(id integer primary key, full_name varchar(20));
    create table invoices(id integer primary key, amount numeric(10, 2), buyer integer,
        {"".join(f"padding_{index} integer, " for index in range(12))}
        zone_code varchar(9), foreign key (buyer) references customers(id));
    insert into customers values (1, 'Zebedee');
"""
JOIN = "select * from invoices i join customers c on "


@pytest.fixture
def user(tmp_path):
    return UserHome(tmp_path / "user")


def run_client(argv, sql, **options):
    result = subprocess.run(argv, input=sql, capture_output=True, text=True, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def read_stored_tables(user):
    """Return the latest record of each stored table that exists."""
    lines = [
        line for path in user.data.glob("schemas-v1/*") for line in path.open() if line.strip()
    ]
    records = {record.get("name"): record for record in map(json.loads, lines)}
    return {name: item for name, item in records.items() if name and not item.get("is_missing")}


def wait_for_stored_columns(user, table_name):
    wait_until(lambda: read_stored_tables(user).get(table_name, {}).get("has_all_columns"))


def assert_knows_schema(terminal):
    terminal.expect_suggestions("select * from ", "customers", "invoices", allowed=())
    terminal.expect_suggestions("update invoices set zo", "zone_code")


def assert_corrects_and_drops(terminal):
    terminal.enter_line("select * from invoces;")
    terminal.expect_suggestions("sel", "select * from invoices;")
    terminal.enter_line("drop table invoices;")
    terminal.expect_suggestions("select * from ", "customers", allowed=())


def assert_system_tables_exist(argv, dialect):
    queries = [
        f"select {', '.join(table.columns)} from {key} limit 0;"
        for key, table in get_system_tables(dialect).items()
        if key != "mysql.user"  # the test's server has no grant tables
    ]
    run_client(argv, "\n".join(queries))


def test_sqlite3(user):
    argv = [require_executable("sqlite3"), "shop.db"]
    run_client(argv, SCHEMA, cwd=user.home)
    with SqlTerminal(user, argv, "sqlite> ") as terminal:
        assert_knows_schema(terminal)
        terminal.enter_line("select * from invoices i", prompt="   ...> ")
        terminal.expect_suggestions("where i.am", "amount")
        terminal.enter_line(";", prompt="sqlite> ")
        assert_corrects_and_drops(terminal)
        terminal.quit_client()
    assert [path.name for path in user.home.glob("shop.db*")] == ["shop.db"]
    assert not read_stored_tables(user)


def test_sqlite3_behind_ssh(user, sshd):
    run_client([require_executable("sqlite3"), "shop.db"], SCHEMA, cwd=sshd.home)
    with SqlTerminal(user, sshd.build_ssh_argv(), "far$ ", columns=100, rows=30) as terminal:
        terminal.enter_line("sqlite3 shop.db", prompt="sqlite> ")
        terminal.enter_line(".tables")
        terminal.expect_suggestions("select * from ", "customers", "invoices")
        terminal.enter_line(".schema")
        wait_for_stored_columns(user, "invoices")
        terminal.enter_line(".quit", prompt="far$ ")
        terminal.enter_line("sqlite3 shop.db ", prompt="sqlite> ")
        assert_knows_schema(terminal)
        terminal.expect_suggestions(JOIN, "i.buyer = c.id")


def test_psql(user, postgres):
    run_client(postgres, SCHEMA)
    user.env["PAGER"] = require_executable("less")
    with SqlTerminal(user, postgres, "postgres=# ") as terminal:
        terminal.expect_suggestions("\\d", "\\dt", allowed=("\\d+", "\\du", "\\df", "\\dn"))
        terminal.enter_line("\\dt")
        terminal.enter_line("\\d invoices")
        terminal.enter_line("select * from customers;")
        wait_for_stored_columns(user, "customers")
        terminal.quit_client()
    with SqlTerminal(user, postgres, "postgres=# ") as terminal:
        assert_knows_schema(terminal)
        terminal.expect_suggestions(JOIN, "i.buyer")
        tables = read_stored_tables(user)
        assert tables["customers"]["columns"] == ["id", "full_name"]
        assert (len(tables["invoices"]["columns"]), tables["invoices"]["has_all_columns"]) == (
            16,
            True,
        )
        assert_corrects_and_drops(terminal)
    functions = run_client([*postgres, "-At"], "select proname from pg_proc").split()
    syntax = {"coalesce", "cast", "trim", "nullif", "greatest", "least"}
    assert set(POSTGRES.functions) - syntax <= set(functions)
    help_text = run_client([postgres[0], "--help=commands"], "")
    commands = set(re.findall(r"\\[\w?!]+", help_text.replace("c[onnect]", r"c \connect")))
    assert {command.rstrip("+") for command in POSTGRES.commands} <= commands
    assert_system_tables_exist(postgres, POSTGRES)


def test_mariadb(user, mariadb):
    run_client(mariadb, f"create database shop; use shop; {SCHEMA}")
    with SqlTerminal(user, [*mariadb, "-phunter2"], "MariaDB [(none)]> ") as terminal:
        terminal.enter_line("use shop", prompt="MariaDB [shop]> ")
        terminal.enter_line("show tables;")
        terminal.enter_line("describe invoices;")
        terminal.enter_line("show create table customers;")
        assert_knows_schema(terminal)
        terminal.expect_suggestions("update customers set fu", "full_name")
        assert_corrects_and_drops(terminal)
        terminal.quit_client()
    assert list(read_stored_tables(user)) == ["customers"]
    calls = "".join(f"select {name}();" for name in MYSQL.functions)
    argv = [*mariadb, "--force", "shop"]
    errors = subprocess.run(argv, input=calls, capture_output=True, text=True).stderr
    assert "Incorrect parameter count" in errors
    assert not re.findall(r"FUNCTION \S+ does not exist|mysql\.proc", errors)
    assert_system_tables_exist(mariadb, MYSQL)


def test_duckdb(user):
    argv = [require_executable("duckdb"), "shop.duckdb"]
    run_client(argv, SCHEMA, cwd=user.home)
    with SqlTerminal(user, argv, "shop D ", columns=100, rows=30) as terminal:
        terminal.enter_line("show tables;")
        terminal.enter_line("describe invoices;")
        terminal.enter_line("select * from customers;")
        assert_knows_schema(terminal)
        terminal.expect_suggestions("update customers set fu", "full_name")
        assert_corrects_and_drops(terminal)
        terminal.quit_client()
    assert user.read_history("sql")[0] == "show tables;"
    assert list(read_stored_tables(user)) == ["customers"]


@pytest.mark.parametrize(
    ("program", "dialect", "query"),
    [
        ("sqlite3", SQLITE, "select name from pragma_function_list"),
        ("duckdb", DUCKDB, "select function_name from duckdb_functions()"),
    ],
)
def test_the_dialects_words_exist_in_its_client(program, dialect, query):
    argv = [require_executable(program), "-list"]
    syntax = {"cast", "coalesce", "extract"}
    assert set(dialect.functions) - syntax <= set(run_client(argv, f"{query};").split())
    assert set(dialect.commands) <= set(re.findall(r"\.\w+", run_client(argv, ".help --all")))
    assert_system_tables_exist(argv, dialect)
