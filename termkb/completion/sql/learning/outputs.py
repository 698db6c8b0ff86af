"""Learns names from what a statement prints: listings and headers, but never a row of data."""

import re
from collections.abc import Iterable, Sequence

from termkb.completion.providers.throttle import iter_throttled
from termkb.completion.repl_prompt import MAX_OUTPUT_BYTES
from termkb.completion.sql.dialects import DUCKDB, POSTGRES
from termkb.completion.sql.learning.definitions import apply_definition, parse_definition
from termkb.completion.sql.learning.result_grids import Grid, iter_cards, parse_grid, parse_records
from termkb.completion.sql.learning.statements import get_verb
from termkb.completion.sql.lexer import Token, quote_table, split_tokens, tokenize_sql
from termkb.completion.sql.name_resolver import NameResolver
from termkb.completion.sql.parser import SqlParser
from termkb.completion.sql.schema import SchemaEditor
from termkb.history.schemas.table import Table

#: Longer output may have been cut off, and the listings of `.tables` and `.schema` have no footer.
_MAX_COMPLETE_BYTES = MAX_OUTPUT_BYTES // 2
_PSQL_LISTING = r"\\d(?P<kinds>[tvmE]*)S?\+?"
_PSQL_TITLE = r'\s*(?P<kind>[\w ]*(?:[Tt]able|[Vv]iew)) "(?P<namespace>[^.]+)\.(?P<name>.+)"\s*'
_PSQL_KEY = r'\s+(?:TABLE (?P<table>\S+) CONSTRAINT )?".+?" (?P<key>(?:PRIMARY|FOREIGN) KEY.*)'
_DESCRIPTION_WORDS = frozenset(("columns", "fields", "table_info", "table_xinfo"))
_COLUMN_HEADINGS = ("Field", "column_name", "name")
_TABLE_INFO_ROW = r"(?m)^(\d+)\|([^|\n]+)\|"
_DEFINITION_START = r"(?m)(?:^|(?<=\| ))(?=CREATE )"


def learn_output(tokens: Sequence[Token], output: str, editor: SchemaEditor) -> None:
    """Note the names in the `output` of the successful statement `tokens`."""
    verb, words = get_verb(tokens), [token.word for token in tokens]
    lines, has_arguments = output.splitlines(), len(tokens) > 1
    is_complete = not has_arguments and len(output.encode(errors="replace")) < _MAX_COMPLETE_BYTES
    if verb in (r"\d", r"\d+") and has_arguments:
        _learn_psql_descriptions(lines, editor, is_qualified=len(tokens[1].parts) > 1)
    elif listing := re.fullmatch(_PSQL_LISTING, verb):
        _learn_psql_listing(lines, editor, listing["kinds"], tokens[1:])
    elif verb in (".schema", ".fullschema") or words[:2] == ["show", "create"]:
        _learn_definitions(output, editor, is_complete=is_complete)
    elif verb == ".tables":
        _learn_table_names(lines, editor, is_complete=is_complete)
    elif words in (["show", "tables"], ["show", "full", "tables"]):
        if grid := _parse_result(lines, editor):
            tables = map(Table, grid.get_first_cells())
            _apply_listing(tables, editor, is_complete=grid.has_all_rows)
    elif table := _find_only_table(tokens, editor):
        is_description = verb in ("show", "pragma") and _DESCRIPTION_WORDS.intersection(words[1:3])
        if is_description or verb in ("describe", "desc"):
            is_filtered = "where" in words or "like" in words
            _learn_description(table, output, editor, is_filtered=is_filtered)
        elif _selects_all_columns(words) and (grid := _parse_result(lines, editor)):
            # MySQL's invisible columns are missing here, but a use adds them again.
            editor.add_columns(table, grid.header, is_complete=all(grid.header))


def _parse_result(lines: Sequence[str], editor: SchemaEditor) -> Grid | None:
    if editor.dialect is POSTGRES and (grid := parse_records(lines)):
        return grid
    return parse_grid(lines, has_type_row=editor.dialect is DUCKDB)


def _find_only_table(tokens: Sequence[Token], editor: SchemaEditor) -> Table | None:
    """Return the table of a statement that has one relation, which is a table."""
    resolver = NameResolver(editor.schema, SqlParser().parse_tokens(tokens))
    scope_indices = range(len(resolver.parsed.scopes))
    match [item for index in scope_indices for item in resolver.list_own_tables(index)]:
        case [item] if item.is_stored:
            is_description_of_query = tokens[0].word in ("describe", "desc") and len(tokens) > 2
            return None if is_description_of_query else item.table
    return None


def _selects_all_columns(words: Sequence[str]) -> bool:
    is_plain = words[0] == "table" or (words[0] == "from" and "select" not in words)
    return is_plain or words[:3] == ["select", "*", "from"]


def _apply_listing(
    tables: Iterable[Table], editor: SchemaEditor, *, is_complete: bool, has_views: bool = True
) -> None:
    """Note that `tables` exist. If `is_complete`, no other unqualified table does."""
    listed_keys = set()
    for table in iter_throttled(tables):
        editor.update_table(table, **({"is_base_table": True} if table.is_base_table else {}))
        listed_keys.add(editor.schema.get_key(table))
    if not is_complete:
        return
    editor.has_all_tables = True
    for key, table in list(editor.schema.tables.items()):
        is_system_table = table.name.lower().startswith(editor.dialect.system_prefixes)
        is_listable = (has_views or table.is_base_table) and not (
            table.namespace or is_system_table
        )
        if is_listable and key not in listed_keys and not table.is_temporary:
            editor.remove_table(table)


def _learn_psql_listing(
    lines: Sequence[str], editor: SchemaEditor, kinds: str, pattern: Sequence[Token]
) -> None:
    r"""Learn from `\d` and its variants for the relation `kinds`, such as `\dt`."""
    is_complete = not pattern and (not kinds or "t" in kinds)
    tables = []
    if grid := _parse_result(lines, editor):
        is_complete &= grid.has_all_rows
        is_qualified = any(len(token.parts) > 1 or token.word == "." for token in pattern)
        for namespace, name, kind in (row[:3] for row in grid.rows if len(row) > 3):
            if kind != "sequence":
                namespace = editor.schema.normalize_namespace(namespace) if is_qualified else ""
                tables.append(Table(name, namespace, is_base_table=kind == "table"))
    else:
        is_complete &= any(line.startswith("Did not find any") for line in lines)
    _apply_listing(tables, editor, is_complete=is_complete, has_views=not kinds)


def _learn_psql_descriptions(
    lines: Sequence[str], editor: SchemaEditor, *, is_qualified: bool
) -> None:
    r"""Learn from `\d PATTERN`, which describes each relation that matches."""
    for index, line in enumerate(iter_throttled(lines)):
        title = re.fullmatch(_PSQL_TITLE, line)
        if not title or line.startswith("For ") or not (grid := parse_grid(lines[index + 1 :])):
            continue
        namespace = editor.schema.normalize_namespace(title["namespace"]) if is_qualified else ""
        table = Table(title["name"], namespace)
        editor.add_columns(table, grid.get_first_cells(), is_complete=grid.has_all_rows)
        for footer in grid.following_lines:
            if not footer.strip():
                break
            if key := re.fullmatch(_PSQL_KEY, footer):
                owner = key["table"] or quote_table(table, POSTGRES)
                statement = f"alter table {owner} add {key['key'].replace(', btree', '')}"
                apply_definition(tokenize_sql(statement, POSTGRES), editor)


def _learn_definitions(output: str, editor: SchemaEditor, *, is_complete: bool) -> None:
    """Learn from the CREATE statements in `output`."""
    tables = []
    for text in iter_throttled(re.split(_DEFINITION_START, output)):
        tokens = next(split_tokens(tokenize_sql(text, editor.dialect), ";"), ())
        if table := parse_definition(tokens, editor.schema):
            editor.set_table(table)
            tables.append(table)
    _apply_listing(tables, editor, is_complete=is_complete)


def _learn_table_names(lines: Sequence[str], editor: SchemaEditor, *, is_complete: bool) -> None:
    """Learn from `.tables`: SQLite prints names, and DuckDB a box for each table."""
    if cards := list(iter_cards(lines)):
        headings = [line for line in lines if re.fullmatch(r" *─+ .+ ─+ *", line)]
        if len(headings) > 2:  # they are in several databases or namespaces
            return
        for name, columns in cards:
            editor.add_columns(Table(name), columns, is_complete=bool(columns) and all(columns))
        names = [name for name, _ in cards]
    else:
        names = [name for line in lines for name in re.split(" {2,}", line.strip()) if name]
    qualified_names = (name.rpartition(".") for name in names)
    tables = (Table(name, namespace) for namespace, _, name in qualified_names)
    _apply_listing(tables, editor, is_complete=is_complete and all(names))


def _learn_description(
    table: Table, output: str, editor: SchemaEditor, *, is_filtered: bool
) -> None:
    """Learn from DESCRIBE, SHOW COLUMNS or PRAGMA table_info."""
    lines = output.splitlines()
    if cards := list(iter_cards(lines)):
        columns, is_complete = cards[0][1], True
    elif grid := _parse_result(lines, editor):
        index = int(grid.header[0] == "cid")
        if grid.header[index] not in _COLUMN_HEADINGS:
            return
        columns, is_complete = [row[index] for row in grid.rows], grid.has_all_rows
    else:
        rows = re.findall(_TABLE_INFO_ROW, output)
        columns = [name for _, name in rows]
        is_complete = [int(number) for number, _ in rows] == list(range(len(rows)))
    if columns:
        editor.add_columns(
            table, columns, is_complete=is_complete and all(columns) and not is_filtered
        )
