"""Finds the SQL statements that change data or schema. The text may be incomplete."""

import re
from collections.abc import Iterator, Sequence

from termkb.engine.command.destructive.operation import Argument, Operation

_TOKEN = re.compile(
    r"""(?xs)
      (?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))
    | '(?:[^']|'')*+'?
    | (?:\w+|"[^"]*"?|`[^`]*`?)(?:\.(?:\w+|"[^"]*"?|`[^`]*`?)?)*
    | \\[a-zA-Z]+
    | \S
    """
)
_ADDITIVE_VERBS = frozenset(("insert", "create", "grant"))
_FILTERED_VERBS = frozenset(("update", "delete"))
VERBS = frozenset(
    (
        *_ADDITIVE_VERBS,
        *_FILTERED_VERBS,
        "drop",
        "truncate",
        "alter",
        "replace",
        "merge",
        "revoke",
        "rename",
    )
)
#: These are also functions, or clauses of another statement.
_LEADING_ONLY_VERBS = frozenset(("replace", "rename", "truncate", "create", "grant"))
#: A verb after one of these starts a statement, as in a CTE or after `EXPLAIN ANALYZE`.
_STATEMENT_PREFIXES = frozenset(("(", ")", "analyze", "verbose", "begin", "as", "then", "$"))
#: The keywords between a verb and its target.
_TARGET_PREFIXES = frozenset((
    "from", "into", "table", "database", "schema", "index", "view", "materialized", "sequence",
    "function", "trigger", "type", "extension", "user", "role", "if", "exists", "only", "column",
    "constraint", "or", "ignore", "replace",
))  # fmt: skip
#: A statement that ends in one of these is a syntax error.
_CONTINUING_TOKENS = frozenset((
    *_FILTERED_VERBS, "from", "set", "where", "and", "or", "not", "in", "is", "like", "between",
    *"=<>!,(+-/|",
))  # fmt: skip


def find_sql_operations(text: str) -> Iterator[Operation]:
    for tokens in _split_statements(text):
        for index, token in enumerate(tokens):
            if token.value in VERBS and (not index or _starts_nested_statement(tokens, index)):
                yield _build_operation(tokens[index:])


def is_runnable(values: Sequence[str]) -> bool:
    """Return whether the UPDATE or DELETE with the token `values` could run as it is."""
    if not values or values[-1] in _CONTINUING_TOKENS or values[-1].count("'") % 2:
        return False
    if values.count("(") > values.count(")"):
        return False
    if values[0] == "delete" or "where" in values:
        return True
    last_assignment = values[::-1][: values[::-1].index(",")] if "," in values else values
    return "=" in values and ("=" in last_assignment or ")" in last_assignment)


def has_where_clause(values: Sequence[str]) -> bool:
    """Return whether the token `values` have a WHERE outside any subquery."""
    depth = 0
    for value in values:
        depth += (value == "(") - (value == ")")
        if value == "where" and depth == 0:
            return True
    return False


def _split_statements(text: str) -> Iterator[list[Argument]]:
    tokens: list[Argument] = []
    for match in _TOKEN.finditer(text):
        if match["comment"]:
            continue
        # The command of a client, such as `\dt` or `.tables`, ends with its line.
        if tokens and tokens[0].value[0] in "\\." and "\n" in text[tokens[-1].end : match.start()]:
            tokens = []
        is_terminator = match[0] in (";", "\\g", "\\G")
        tokens.append(Argument(*match.span(), ";" if is_terminator else match[0].lower()))
        if is_terminator:
            yield tokens
            tokens = []
    yield tokens


def _starts_nested_statement(tokens: Sequence[Argument], index: int) -> bool:
    is_call = index + 1 < len(tokens) and tokens[index + 1].value == "("
    return (
        tokens[index - 1].value in _STATEMENT_PREFIXES
        and tokens[index].value not in _LEADING_ONLY_VERBS
        and not is_call
    )


def _build_operation(tokens: Sequence[Argument]) -> Operation:
    verb, *rest = tokens
    arguments = []
    expects_target = verb.value not in _ADDITIVE_VERBS
    for token in rest:
        if token.value in ("drop", "cascade") and verb.value not in _ADDITIVE_VERBS:
            arguments.append(token)
            expects_target = token.value == "drop"
        elif token.value == "," and verb.value in ("drop", "truncate"):
            expects_target = True
        elif expects_target and token.value not in _TARGET_PREFIXES and token.value != ";":
            arguments.append(token)
            expects_target = False
    return Operation(
        name=verb.value,
        verb_start=verb.start,
        verb_end=verb.end,
        trigger_start=verb.start,
        end=tokens[-1].end,
        arguments=tuple(arguments),
        is_bare_verb=all(token.value in _TARGET_PREFIXES for token in rest),
        tokens=tuple(tokens) if verb.value in _FILTERED_VERBS else (),
    )
