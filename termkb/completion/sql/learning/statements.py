"""Learns from an entered statement: its names exist, unless an error says that one does not."""

import re
from collections.abc import Sequence

from termkb.completion.sql.keywords import KEYWORDS, split_words
from termkb.completion.sql.learning.definitions import apply_definition
from termkb.completion.sql.lexer import COMMAND, Token
from termkb.completion.sql.name_resolver import NameResolver
from termkb.completion.sql.parser import SqlParser
from termkb.completion.sql.schema import SchemaEditor
from termkb.completion.sql.statement import Reference, Role

#: The server resolves every name of these statements before it reports success.
_RESOLVED_VERBS = split_words(
    "select with from table insert replace update delete explain truncate describe desc"
)
#: These may create tables, or make others visible, without naming them.
_OPAQUE_VERBS = split_words(
    r"source \. \i \ir \include .read .import .restore attach import do call \gexec"
)
#: The messages of PostgreSQL, MySQL, SQLite and DuckDB. The last group has the name.
_MISSING_TABLE = r"""(?mx)
    ^ERROR:\ .*(?<!\ of)\ (?:relation|table|view)\ "(.+)"\ does\ not\ exist
  | ^Did\ not\ find\ any\ relation\ named\ "(.+)"
  | ^ERROR\ 1146\ .*?'(.+)'\ doesn | ^ERROR\ 1051\ .*?'(.+)'
  | no\ such\ (?:table|view):\ (.+?)(?:\ \(\d+\))?$
  | (?:Table|View)\ with\ name\ (.+)\ does\ not\ exist"""
_MISSING_COLUMN = r"""(?mx)
    ^ERROR:\ .*\ column\ "?(.+?)"?(?:\ of\ relation\ .*)?\ does\ not\ exist
  | ^ERROR\ 1054\ .*?'(.+?)'
  | (?:no\ such\ column:|has\ no\ column\ named)\ (.+?)(?:\ \(\d+\))?$
  | (?:Referenced\ (?:update\ )?column|not\ have\ a\ column\ (?:named|with\ name))\ "?([^"\s]+)"""
_UNKNOWN_RELATION_START = "Did not find any relation"


def learn_success(tokens: Sequence[Token], editor: SchemaEditor) -> None:
    """Note the names that the statement `tokens` defines, removes or uses."""
    verb = get_verb(tokens)
    words = {token.word for token in tokens}
    if verb in _OPAQUE_VERBS or "search_path" in words or (verb == "select" and "into" in words):
        editor.has_all_tables = False
    apply_definition(tokens, editor)
    if verb not in _RESOLVED_VERBS:
        return
    resolver = NameResolver(editor.schema, SqlParser().parse_tokens(tokens))
    references = resolver.parsed.references
    for reference in references:
        if reference.role is Role.TABLE and _is_table_name(reference, resolver):
            editor.update_table(editor.schema.create_table(reference.parts))
    for reference in references:
        if reference.role is Role.COLUMN and _is_column_name(reference, resolver):
            owners = resolver.find_owners(reference)
            if len(owners) == 1 and editor.find_existing_table(owners[0].table):
                editor.add_columns(owners[0].table, [reference.parts[-1].name])


def learn_error(tokens: Sequence[Token], output: str, editor: SchemaEditor) -> None:
    """Remove the name of the statement `tokens` that `output` reports as nonexistent."""
    resolver = NameResolver(editor.schema, SqlParser().parse_tokens(tokens))
    table_match, column_match = (
        re.search(_MISSING_TABLE, output),
        re.search(_MISSING_COLUMN, output),
    )
    for reference in resolver.parsed.references:
        if reference.role is Role.TABLE and _is_reported(reference, table_match):
            editor.remove_table(editor.schema.create_table(reference.parts))
        elif reference.role is Role.COLUMN and _is_reported(reference, column_match):
            name = reference.parts[-1].name
            # With several uses of the name, only one may be wrong.
            if sum(other.parts[-1].name == name for other in resolver.parsed.references) == 1:
                for owner in resolver.find_owners(reference):
                    editor.remove_column(owner.table, name)


def is_error_output(output: str) -> bool:
    """Return whether `output` starts with an error, which may follow the line's timeout."""
    return output.lstrip().startswith(("ERROR", _UNKNOWN_RELATION_START)) or bool(
        re.match(r"\s*(?:\w+ ){0,2}[Ee]rror:", output)
    )


def get_verb(tokens: Sequence[Token]) -> str:
    """Return the first word of a statement in lower case, or its meta-command."""
    return tokens[0].parts[0].name if tokens[0].word == COMMAND else tokens[0].word


def _is_reported(reference: Reference, match: re.Match[str] | None) -> bool:
    if not match:
        return False
    reported_name = match[match.lastindex or 0].rpartition(".")[2].strip('"')
    return reported_name.lower() == reference.parts[-1].name.lower()


def _is_table_name(reference: Reference, resolver: NameResolver) -> bool:
    last = reference.parts[-1]
    is_keyword = reference.clause == "other" and last.name.lower() in KEYWORDS
    return not (resolver.is_named_query(reference.parts) or is_keyword or last.name == "*")


def _is_column_name(reference: Reference, resolver: NameResolver) -> bool:
    name = reference.parts[-1].name
    return name != "*" and not resolver.may_be_other_name(reference)
