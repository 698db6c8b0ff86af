"""Finds the destructive operations in a text of any profile, including those in nested code."""

import re
from collections.abc import Iterator
from functools import lru_cache

from termkb.engine.command.destructive import python_calls as python
from termkb.engine.command.destructive import shell_commands as shell
from termkb.engine.command.destructive import sql_statements as sql
from termkb.engine.command.destructive.operation import Operation
from termkb.engine.command.destructive.program_rules import RESOURCE_VERBS, RULES
from termkb.text.shell_lexer import parse_line

_MAX_NESTING_DEPTH = 4
_WORD = re.compile(r"[a-z0-9]+|>")
_QUOTE_REMOVAL = str.maketrans("", "", "'\"\\")
#: Every operation contains one of these words, so a text without them is not parsed.
_KEYWORDS = frozenset((
    *(_WORD.findall(name)[-1] for name in (*RULES, *RESOURCE_VERBS)),
    *sql.VERBS, "rmtree", "removedirs", ">",
))  # fmt: skip
#: A database client on another host may get the shell profile.
_SQL_AT_SHELL_PROMPT = re.compile(r"(?i)\s*(?:drop|delete|update|alter|insert)\s+\w")
_SHELL_ESCAPE = re.compile(r"(?m)^\s*(?:\\!|\.shell|\.system|system)\s(.*)")
_OPTION_NAME = re.compile(r"--\w+=")


@lru_cache(1024)
def find_operations(text: str, profile: str) -> tuple[Operation, ...]:
    """Return the destructive operations in `text`, in order of position."""
    lowercase = text.lower()
    words = _WORD.findall(f"{lowercase} {lowercase.translate(_QUOTE_REMOVAL)}")
    if profile == "prose" or _KEYWORDS.isdisjoint(words):
        return ()
    if profile in ("shell", "sql", "python"):
        operations = list(_find_in_language(text, profile, 0))
    else:  # the language is unknown, and `>` is more often a comparison
        operations = [
            operation
            for language in ("shell", "sql", "python")
            for operation in _find_in_language(text, language, 0)
            if operation.name != ">"
        ]
    return tuple(sorted(operations, key=lambda operation: operation.trigger_start))


def extends_operation(text: str, line: str, profile: str) -> bool:
    """Return whether `line`, a continuation of `text`, adds to a destructive operation."""
    return any(
        operation.end > len(text) and not operation.is_bare_verb
        for operation in find_operations(line, profile)
    )


def _find_in_language(text: str, language: str, depth: int) -> Iterator[Operation]:
    if depth > _MAX_NESTING_DEPTH:
        return
    if language == "shell":
        yield from _find_in_shell(text, depth)
        return
    if language == "sql":
        yield from sql.find_sql_operations(text)
        nested = [("shell", range(*match.span(1))) for match in _SHELL_ESCAPE.finditer(text)]
    else:
        yield from python.find_python_operations(text)
        nested = list(python.find_nested_strings(text))
    for nested_language, span in nested:
        for operation in _find_in_language(
            text[span.start : span.stop], nested_language, depth + 1
        ):
            yield operation.map_from_nested(span)


def _find_in_shell(text: str, depth: int) -> Iterator[Operation]:
    if _SQL_AT_SHELL_PROMPT.match(text):
        yield from sql.find_sql_operations(text)
    previous, has_changed_directory = None, False
    for command in parse_line(text).commands:
        for operation in (
            *shell.find_command_operations(command),
            *shell.find_redirection_operations(command, text),
        ):
            yield operation.make_paths_opaque() if has_changed_directory else operation
        has_changed_directory |= command.argv[:1] in (["cd"], ["pushd"])
        for language, words in shell.find_nested_code(command, previous):
            code, offsets = shell.join_words(words)
            start = option.end() if (option := _OPTION_NAME.match(code)) else 0
            for operation in _find_in_language(code[start:], language, depth + 1):
                yield operation.map_from_nested(offsets[start:])
        previous = command
