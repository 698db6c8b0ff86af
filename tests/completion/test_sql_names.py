"""What is suggested at each position of a statement, for a local SQLite file."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sql_engine import SqlEngine

from termkb.completion.repl_prompt import ReplPrompt
from termkb.completion.sql.dialects import DIALECTS, GENERIC
from termkb.completion.sql.learning.outputs import learn_output
from termkb.completion.sql.learning.statements import learn_error, learn_success
from termkb.completion.sql.lexer import CURSOR, tokenize_sql
from termkb.completion.sql.name_choices import SessionHabits
from termkb.completion.sql.name_completer import complete_reference
from termkb.completion.sql.name_resolver import NameResolver
from termkb.completion.sql.parser import SqlParser
from termkb.completion.sql.schema import Schema, SchemaEditor
from termkb.engine.prompt_context import PromptContext

SCHEMA = """
    create table customers(id integer primary key, full_name text, "Home Town" text);
    create table invoices(id integer primary key, buyer references customers, amount, due_on);
    create table shipments(carrier, invoice_no, foreign key (invoice_no) references invoices(id));
    create table "order"(position);
    create view debts as select i.amount as owed, full_name from invoices i, customers;
"""
TABLES = {"customers", "invoices", "shipments", '"order"', "debts"}


def run_script(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.fixture
def client(tmp_path):
    run_script(tmp_path / "shop.db", SCHEMA)
    with SqlEngine(["sqlite3", "-cmd", ".timer on", "shop.db"], "sqlite> ", tmp_path) as client:
        yield client


def test_the_most_probable_name_at_each_position(client):
    cases = [
        ("select * from inv", "oices"),
        ("SELECT * FROM INV", "OICES"),
        ("select * from main.sh", "ipments"),
        ("update cu", "stomers"),
        ("insert into sh", "ipments"),
        ("alter table cu", "stomers"),
        ("create index x on sh", "ipments"),
        (".schema cu", "stomers"),
        ("pragma table_info(sh", "ipments"),
        ("select carrier from ", "shipments"),
        ("select * from shipments join ", "invoices"),
        ("select am", "ount"),
        ("select s.c", "arrier"),
        ("select * from invoices where am", "ount"),
        ("select * from invoices where id > 1 and not du", "e_on"),
        ("select * from invoices where round(am", "ount"),
        ("select * from invoices group by bu", "yer"),
        ("select amount * 2 as doubled from invoices order by do", "ubled"),
        ("update invoices set amount = 1, du", "e_on"),
        ("delete from shipments where ca", "rrier"),
        ("insert into invoices (buyer, ", "amount"),
        ("insert into shipments select am", "ount"),
        ("insert into invoices values (1) on conflict (id) do update set am", "ount"),
        ("create index x on invoices (du", "e_on"),
        ("select * from invoices x, customers as y where y.f", "ull_name"),
        ("select * from invoices join customers using (i", "d"),
        ("select * from debts where o", "wed"),
        ("select * from (select amount as paid from invoices) p where p.p", "aid"),
        ("with big as (select * from invoices) select * from b", "ig"),
        ("with big as (select * from invoices) select * from big where du", "e_on"),
        ("select * from customers c where exists (select 1 from invoices where c.f", "ull_name"),
        ("select * from customers; select * from shipments where c", "arrier"),
        ("select * from sqlite_master where tb", "l_name"),
        ("select * from invoices i join customers c on ", "i.buyer = c.id"),
        ("select * from invoices i join customers c on c.", "id = i.buyer"),
        ("select * from shipments join invoices on shipments.invoice_no = ", "invoices.id"),
        ("select unixe", "poch("),
        ("select * from invoices where due_on gl", "ob"),
        ("prag", "ma"),
        (".fulls", "chema"),
    ]
    actual = [(text, "".join(client.list_lines(text)[:1]).rstrip()) for text, _ in cases]
    assert actual == [(text, text + rest) for text, rest in cases]


def test_names_are_quoted_qualified_and_corrected(client):
    for text, expected in [
        ("select * from ord", 'select * from "order"'),
        ("select * from customers where ho", 'select * from customers where "Home Town"'),
        ('select * from "cust', 'select * from "customers"'),
        ("select * from invoces", "select * from invoices"),
        ("select * from invoces where id = 1", "select * from invoices where id = 1"),
        ("select amuont from invoices ", "select amount from invoices "),
        ("select * from invoices where amuo", "select * from invoices where amount"),
        (".tabels", ".tables"),
    ]:
        assert client.list_lines(text)[0].rstrip() == expected.rstrip()
    words = client.list_words("select * from invoices i, customers c where id")
    assert {"i.id", "c.id"} <= set(words)


def test_names_of_another_database_or_dialect_are_cut_from_the_history(client):
    for line in [r"\dt", "show tables;", "select * from staff;", "select pay from invoices;"] * 3:
        client.engine.learn(line, exit_code=1)
    assert set(client.list_words("select * from ")) == TABLES
    assert "pay" not in client.list_words("select ")
    assert "among" not in client.list_words("select * from invoices where am")
    assert not {r"\dt", "show"} & set(client.list_words(""))


def test_no_keyword_is_suggested_where_only_a_column_is_valid(client):
    assert client.list_words("update invoices set d") == ["due_on"]
    assert not client.list_words("insert into invoices (buyer, ca")


def test_a_valid_history_line_is_suggested_in_full(client):
    lines = [
        "select c.full_name, count(*) n from customers c group by 1 having n > 1 order by n desc;",
        "select case when due_on is not null then cast(amount as text) end from invoices;",
        "with t(x) as (select 1) select x, rowid from t, invoices where amount in (select 2);",
        "select sum(amount) over (partition by buyer rows unbounded preceding) from invoices;",
        "select distinct buyer from invoices where not id and due_on is not distinct from 2;",
        "select value from json_each('[1]') union select carrier from shipments limit 1;",
    ]
    for line in lines:
        client.enter_line(line)
        assert line in client.list_lines(line[:14])


def test_no_name_is_proposed_in_a_string_or_a_comment(client):
    for text in ["select * from invoices where due_on = 'due_", "select * from invoices -- due_"]:
        client.list_lines(text)
        assert "names" not in {item.source for item in client.engine.list_candidates(text, 3)}


def test_the_earlier_lines_of_a_statement_give_its_scope(client):
    client.enter_line("select * from invoices i /* a", prompt="   ...> ")
    client.enter_line("comment */ join customers c", prompt="   ...> ")
    assert client.list_lines("on ")[0] == "on i.buyer = c.id"
    client.enter_line("on 1")  # the primary prompt is back, as after Ctrl-C
    assert "where c.full_name" not in client.list_lines("where c.f")


def test_a_failed_line_is_suggested_with_its_correction(client):
    client.enter_line("select * from invoces;", "Error: no such table: invoces", has_failed=True)
    lines = client.list_lines("sel")
    assert "select * from invoices;" in lines
    assert not any("invoces" in line for line in lines)


def test_follows_other_writers_temporary_tables_and_open(client, tmp_path):
    run_script(tmp_path / "shop.db", "drop table shipments; create table refunds(reason)")
    client.enter_line("create temp table scratch(note);")
    expected = TABLES - {"shipments"} | {"refunds", "scratch"}
    assert set(client.list_words("select * from ")) == expected
    run_script(tmp_path / "a zoo.db", "create table animals(species)")
    client.enter_line(".open -readonly 'a zoo.db'")
    assert client.list_words("select * from ") == ["animals"]


def test_a_front_end_without_output_sees_a_new_table(client, tmp_path):
    context = PromptContext(str(tmp_path), repl=ReplPrompt("sqlite> ", ["sqlite3", "shop.db"]))
    client.engine.set_prompt_context(context)
    assert "refunds" not in client.list_words("select * from ")
    run_script(tmp_path / "shop.db", "create table refunds(reason)")
    client.engine.learn(".read refunds.sql")
    client.engine.set_prompt_context(context)
    assert "refunds" in client.list_words("select * from ")


def test_a_remote_client_does_not_read_the_local_file(tmp_path):
    run_script(tmp_path / "shop.db", SCHEMA)
    with SqlEngine(["sqlite3", tmp_path / "shop.db"], "sqlite> ", local=False) as client:
        assert not client.list_words("select * from ")


FRAGMENTS = r"""select from where join on with as ( ) , ; . * = ' " ` [ $$ -- /* \d .tables t t.a a
    create table view alter drop rename add to insert into update set using references key 1 | +-+
    describe union if exists primary foreign ┌─┐ │ show columns""".split()  # noqa: SIM905


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*FRAGMENTS, "\n"]), max_size=14).map(" ".join),
    st.sampled_from([*DIALECTS, GENERIC]),
)
def test_any_text_is_parsed_completed_and_learned_without_an_error(text, dialect):
    editor = SchemaEditor(Schema(dialect))
    learn_success(tokenize_sql("create table t(a references t)", dialect), editor)
    if tokens := tokenize_sql(text, dialect):
        learn_success(tokens, editor)
        learn_output(tokens, text, editor)
        learn_error(tokens, "no such column: a", editor)
    parsed = SqlParser().parse_tokens(tokenize_sql(text + CURSOR, dialect))
    resolver = NameResolver(editor.build_schema(), parsed)
    assert all(0 <= name.start < name.end for name in resolver.iter_checked_names(0))
    for reference in parsed.references[-1:]:
        candidates = complete_reference(text, reference, resolver, SessionHabits()).candidates
        assert sum(candidate.probability for candidate in candidates) <= 1.001
