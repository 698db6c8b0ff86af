"""Applies CREATE, ALTER, DROP and RENAME statements to a schema."""

from collections.abc import Sequence

from termkb.completion.sql.dialects import GENERIC, MYSQL
from termkb.completion.sql.keywords import split_words
from termkb.completion.sql.learning.token_reader import TokenReader
from termkb.completion.sql.lexer import Token, split_tokens
from termkb.completion.sql.name_resolver import NameResolver
from termkb.completion.sql.parser import SqlParser
from termkb.completion.sql.schema import Schema, SchemaEditor
from termkb.completion.sql.statement import QualifiedName
from termkb.history.schemas.table import ForeignKey, Table

_OBJECT_KINDS = split_words(
    "table view index trigger function procedure type sequence schema database macro event rule"
)
_CONSTRAINT_STARTS = split_words("constraint primary foreign unique check exclude")
_MYSQL_INDEX_STARTS = split_words("key index fulltext spatial partition")


def parse_definition(tokens: Sequence[Token], schema: Schema) -> Table | None:
    """Return the table or view that a CREATE statement defines, or None for any other statement.

    `schema` gives the columns of the tables that it selects from.
    """
    reader = TokenReader(tokens)
    kind = reader.skip_past(*_OBJECT_KINDS) if reader.accept_words("create") else ""
    if kind not in ("table", "view"):
        return None
    modifiers = {token.word for token in tokens[: len(tokens) - len(reader.remaining_tokens)]}
    reader.accept_words("if", "not", "exists")
    if not (name := reader.read_name()):
        return None
    table = schema.create_table(name)._replace(
        is_base_table=kind == "table", is_temporary=not modifiers.isdisjoint(("temp", "temporary"))
    )
    if reader.accept_words("using"):  # a virtual table's module interprets its arguments
        reader.read_name()
        names = [item.read_name() for item in reader.read_list() if not item.skip_past("=")]
        return table._replace(columns=tuple(name[-1].name for name in names if name))
    items = reader.read_list()
    table = table._replace(has_all_columns=bool(items))
    for item in items:
        table = _add_definition(table, item, schema)
    if reader.next_word in ("inherits", "select"):
        return table._replace(has_all_columns=False)
    if not items and reader.skip_past("as"):
        parsed = SqlParser().parse_tokens(reader.remaining_tokens)
        if parsed.query_index is not None:
            result = NameResolver(schema, parsed).describe_query(parsed.query_index)
            return table._replace(columns=result.columns, has_all_columns=result.has_all_columns)
    return table


def apply_definition(tokens: Sequence[Token], editor: SchemaEditor) -> None:
    """Apply the statement `tokens`, which has succeeded, if it defines or removes names."""
    reader = TokenReader(tokens)
    if table := parse_definition(tokens, editor.schema):
        if not (reader.skip_past("if", "as") == "if" and reader.accept_words("not", "exists")):
            editor.set_table(table)
        elif not editor.find_existing_table(table):  # it may exist with other columns
            is_new = editor.has_all_tables or editor.schema.get_key(table) in editor.schema.tables
            editor.set_table(table._replace(has_all_columns=table.has_all_columns and is_new))
    elif reader.accept_words("drop"):
        _apply_drop(reader, editor)
    elif reader.accept_words("alter") and reader.skip_past(*_OBJECT_KINDS) in ("table", "view"):
        _apply_alter(reader, editor)
    elif reader.accept_words("rename", "table"):
        for item in map(TokenReader, split_tokens(reader.remaining_tokens, ",")):
            if (name := item.read_name()) and item.accept_words("to"):
                _rename_table(editor.schema.create_table(name), item.read_name(), editor)


def _add_definition(table: Table, reader: TokenReader, schema: Schema) -> Table:
    """Return `table` with the column or constraint that `reader` has."""
    columns: tuple[str, ...] = ()
    if not _is_constraint(reader, schema):
        if reader.next_word == "like" or not (name := reader.read_name()):
            return table._replace(has_all_columns=False)
        columns = (name[-1].name,)
        table = table._replace(columns=tuple(dict.fromkeys(table.columns + columns)))
    while word := reader.skip_past("primary", "foreign", "references"):
        if word != "references":
            reader.accept_words("key")
            if word == "foreign" and reader.next_word != "(":
                reader.read_name()  # MySQL's index name
            columns = reader.read_name_list() or columns
            table = table._replace(primary_key=columns) if word == "primary" else table
        elif target := reader.read_name():
            target_key = schema.get_key(schema.create_table(target))
            key = ForeignKey(columns, target_key, reader.read_name_list())
            table = table._replace(foreign_keys=tuple(dict.fromkeys((*table.foreign_keys, key))))
    return table


def _is_constraint(reader: TokenReader, schema: Schema) -> bool:
    """Return whether `reader` is at a constraint or an index, and not at a column."""
    has_inline_indexes = schema.dialect in (MYSQL, GENERIC)
    word = reader.next_word
    return word in _CONSTRAINT_STARTS or (has_inline_indexes and word in _MYSQL_INDEX_STARTS)


def _apply_drop(reader: TokenReader, editor: SchemaEditor) -> None:
    kind, schema = reader.skip_past(*_OBJECT_KINDS), editor.schema
    reader.accept_words("if", "exists")
    for item in split_tokens(reader.remaining_tokens, ","):
        if not (name := item[0].parts):
            continue
        if kind in ("table", "view"):
            editor.remove_table(schema.create_table(name))
        elif kind == "schema" or (kind == "database" and schema.dialect is MYSQL):
            namespace = schema.normalize_namespace(name[-1].name)
            for table in list(schema.tables.values()):
                if table.namespace == namespace:
                    editor.remove_table(table)


def _apply_alter(reader: TokenReader, editor: SchemaEditor) -> None:
    is_conditional = reader.accept_words("if", "exists")
    reader.accept_words("only")
    if not (name := reader.read_name()):
        return
    table = editor.schema.create_table(name)
    if is_conditional and not editor.find_existing_table(table):
        return
    for action in map(TokenReader, split_tokens(reader.remaining_tokens, ",")):
        table = editor.update_table(table)
        if action.accept_words("rename", "to") or action.accept_words("rename", "as"):
            _rename_table(table, action.read_name(), editor)
            return
        verb = action.next_word
        action.read_name()
        is_column = action.accept_words("column") or not _is_constraint(action, editor.schema)
        _ = action.accept_words("if", "exists") or action.accept_words("if", "not", "exists")
        if verb == "add":
            for item in action.read_list() or [action]:
                table = _add_definition(table, item, editor.schema)
            editor.set_table(table)
            editor.add_columns(table, ())  # they are no longer missing
        elif verb in ("drop", "rename", "change") and is_column and (old := action.read_name()):
            action.accept_words("to")
            if verb == "drop":
                editor.remove_column(table, old[-1].name)
            elif new := action.read_name():
                editor.remove_column(table, old[-1].name)
                editor.add_columns(table, [new[-1].name])
            else:  # MySQL's RENAME needs no TO
                _rename_table(table, old, editor)


def _rename_table(table: Table, name: QualifiedName, editor: SchemaEditor) -> None:
    """Give `table` the new `name`, also in the foreign keys that refer to it."""
    if not name:
        return
    schema = editor.schema
    renamed = (editor.find_existing_table(table) or table)._replace(name=name[-1].name)
    if len(name) > 1:
        renamed = renamed._replace(namespace=schema.create_table(name).namespace)
    editor.remove_table(table)
    editor.set_table(renamed)
    old_key, new_key = schema.get_key(table), schema.get_key(renamed)
    for other in list(schema.tables.values()):
        if any(key.target_table == old_key for key in other.foreign_keys):
            foreign_keys = tuple(
                key._replace(target_table=new_key) if key.target_table == old_key else key
                for key in other.foreign_keys
            )
            editor.update_table(other, foreign_keys=foreign_keys)
