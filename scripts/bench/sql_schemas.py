"""Validity and savings of SQL names through the wrapper, and the cost of a large schema.

The names are made up, and there is no history. Before each key, every displayed word is checked
against the names that are valid there. Accepting the right one costs one key.
"""

import random
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from environments import TERMKB_EXECUTABLE, Environment, EnvironmentFactory
from process_metrics import read_pss_megabytes, stop_server
from report import Row, check_installed, prefix_labels, print_table, summarize_latencies
from timed_terminal import KILL_LINE_KEY, TimedTerminal

_DIMENSIONS = 30, 100
#: Names that start like common words give a language model wrong guesses to make.
_STEMS = "acc cus ord pro inv use pay tra sta dep emp cat mes ite ses amo nam dat pri tot"
_TABLE_PREFIXES = ("select * from ", "update ", "insert into ", "select * from {other} join ")
_COLUMN_PREFIXES = (
    "select * from {table} where ",
    "select count(*) from {table} group by ",
    "update {table} set ",
    "insert into {table} (",
    "select * from {other} a join {table} b on 1 = 1 where b.",
    "select ",
)
#: What may start an operand, besides a column or a function.
_OPERAND_KEYWORDS = "* ( not null case cast( true false distinct current_date current_timestamp"
_SLOT_SYMBOLS = "[↓⇟⇞]"
_TIMED_LINE_COUNT = 12

type ColumnsByTable = dict[str, list[str]]


class Case(NamedTuple):
    kind: str
    prefix: str
    name: str
    valid_words: set[str]


class SuggestionTerminal(TimedTerminal):
    def read_suggested_words(self, typed: str) -> list[str]:
        """Return the first word of the ghost text and of each slot, after the `typed` prefix."""
        self.is_displayed("")
        cursor, rows = self._screen.cursor, self._screen.display
        texts = [typed + ghost] if (ghost := rows[cursor.y][cursor.x :].rstrip()) else []
        for row in rows:
            texts += [label[1:].strip() for label in re.split(_SLOT_SYMBOLS, row)[1:]]
        # A slot's label includes what precedes the name in its word, such as `b.`.
        words = (re.match(r"(?:b\.|\((?=\w))?([\w.]*\w\(?|\S?)", text) for text in texts)
        return [word[1] for word in words if word and word[1] not in ("", typed)]


def run_benchmark(factory: EnvironmentFactory) -> None:
    if not check_installed("sqlite3", bool(shutil.which("sqlite3"))):
        return
    schema = _generate_schema(factory.scale_size(30))
    rows = _score_client(["sqlite3"], schema, factory.create_environment(), "sqlite3, read")
    if check_installed("duckdb", bool(duckdb := shutil.which("duckdb"))):
        argv = [str(duckdb), "-readonly"]
        rows |= _score_client(argv, schema, factory.create_environment(), "duckdb, learned")
    print_table(f"{len(schema)} tables", rows)
    rows = {
        f"{count:,} tables": _measure_cost(_generate_schema(count), factory.create_environment())
        for count in (2, factory.scale_size(2000))
    }
    print_table("`termkb sqlite3`", rows, transpose=True)


def _generate_schema(table_count: int) -> ColumnsByTable:
    rng = random.Random(0)

    def generate_name() -> str:
        letters = "".join(rng.choices("bdfgklmnprstvz", k=2) + rng.choices("aeikmnorstu", k=5))
        return rng.choice(_STEMS.split()) + letters[:2] + rng.choice(("", "_")) + letters[2:]

    return {
        generate_name(): [generate_name() for _ in range(rng.randint(4, 16))]
        for _ in range(table_count)
    }


def _create_database(program: str, schema: ColumnsByTable, environment: Environment) -> str:
    statements = (f"create table {name}({' int, '.join(schema[name])} int);" for name in schema)
    path, script = str(environment.home / "bench.db"), "\n".join(["begin;", *statements, "commit;"])
    subprocess.run([program, path], input=script, text=True, check=True, stdout=subprocess.DEVNULL)
    environment.variables["SQLITE_HISTORY"] = "/dev/null"
    return path


def _generate_cases(schema: ColumnsByTable, operands: set[str]) -> Iterator[Case]:
    """Yield a case for each table, and for two of its columns."""
    rng, tables = random.Random(0), list(schema)
    all_columns = {column for columns in schema.values() for column in columns}
    for index, (table, columns) in enumerate(schema.items()):
        names = {"table": table, "other": tables[index - 1]}
        prefix = _TABLE_PREFIXES[index % len(_TABLE_PREFIXES)]
        yield Case("tables", prefix.format(**names), table, set(tables))
        for offset, column in enumerate(rng.sample(columns, 2)):
            prefix = _COLUMN_PREFIXES[(2 * index + offset) % len(_COLUMN_PREFIXES)]
            valid_words = set(columns) if "{table}" in prefix else all_columns
            if prefix.endswith(("where ", "by ", "select ")):
                valid_words = valid_words | operands
            yield Case("columns", prefix.format(**names), column, valid_words)


def _list_operands(program: str) -> set[str]:
    """Return the client's own list of functions, each with its parenthesis, and the keywords."""
    query = "select name from pragma_function_list"
    if program != "sqlite3":
        query = "select function_name from duckdb_functions() union select 'coalesce'"
    names = subprocess.check_output([program, "-list", ":memory:", query], text=True).split()
    return {*(f"{name}(" for name in names), *_OPERAND_KEYWORDS.split()}


def _score_client(
    argv: Sequence[str], schema: ColumnsByTable, environment: Environment, label: str
) -> dict[str, Row]:
    path = _create_database(argv[0], schema, environment)
    counts: dict[str, Counter[str]] = {"tables": Counter(), "columns": Counter()}
    with SuggestionTerminal([TERMKB_EXECUTABLE, *argv, path], environment, _DIMENSIONS) as terminal:
        _wait_for_prompt(terminal)
        if argv[0] != "sqlite3":
            terminal.measure_typing(".schema\r")
            terminal.wait_until_loaded()
        for case in _generate_cases(schema, _list_operands(argv[0])):
            counts[case.kind] += _type_case(terminal, case)
    stop_server(environment.home)
    counts["all"] = sum(counts.values(), Counter[str]())
    return {
        f"{label}: {kind}": {
            "displayed": f"{count['displayed']:,}",
            "invalid, %": f"{100 * count['invalid'] / max(count['displayed'], 1):.1f}",
            "keystrokes saved, %": f"{100 - 100 * count['keys'] / count['characters']:.1f}",
        }
        for kind, count in counts.items()
    }


def _wait_for_prompt(terminal: TimedTerminal) -> None:
    """Wait for the client, which may first wait for the replies to its terminal queries."""
    while not (terminal.is_displayed("sqlite> ") or terminal.is_displayed(" D ")):
        terminal.read_output(timeout_seconds=1)
    terminal.wait_until_loaded()


def _type_case(terminal: SuggestionTerminal, case: Case) -> Counter[str]:
    counts = Counter(characters=len(case.name))
    terminal.send_and_wait(case.prefix[:-1])
    for length, key in enumerate(case.prefix[-1] + case.name[:-1]):
        terminal.send_and_wait(key)
        words = terminal.read_suggested_words(case.name[:length])
        invalid_words = [word for word in words if word not in case.valid_words]
        counts.update(keys=1, displayed=len(words), invalid=len(invalid_words))
        if case.name in words:
            break
    terminal.send_and_wait(KILL_LINE_KEY)
    return counts


def _measure_cost(schema: ColumnsByTable, environment: Environment) -> Row:
    """Type from the first prompt on, so that the first keys overlap with reading the schema."""
    path = _create_database("sqlite3", schema, environment)
    items = random.Random(0).choices(list(schema.items()), k=_TIMED_LINE_COUNT)
    lines = [f"select {columns[0]} from {table} where {columns[1]}" for table, columns in items]
    with TimedTerminal([TERMKB_EXECUTABLE, "sqlite3", path], environment) as terminal:
        terminal.wait_for_text("sqlite> ")
        first_delays = []
        for key in lines[0]:
            terminal.send_keys(key)
            terminal.read_output(timeout_seconds=5)
            first_delays.append(terminal.response_seconds)
            terminal.send_and_drain("")
        terminal.send_and_wait(KILL_LINE_KEY)
        timings = terminal.measure_lines(lines)
        megabytes = read_pss_megabytes(terminal.pid, digit_count=1)
    stop_server(environment.home)
    repaint_delays = [timing.repaint_seconds for timing in timings]
    return {
        **prefix_labels("key to echo at start-up, ", summarize_latencies(first_delays)),
        **prefix_labels("key to suggestion, ", summarize_latencies(repaint_delays)),
        "memory (PSS), MB": str(megabytes),
    }
