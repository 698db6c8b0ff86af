"""Predicts the next line by substituting the last line's argument into an earlier successor.

If `vim a.c` was once followed by `gcc a.c -o a`, then `vim b.c` predicts `gcc b.c -o b`.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import batched
from pathlib import PurePosixPath
from typing import NamedTuple

from termkb.engine.command.line_features import IndexedHistory
from termkb.text.quoting import quote_literal
from termkb.text.shell_lexer import parse_line

_MAX_EXAMPLE_COUNT = 8
_MAX_PARSED_LENGTH = 500


class _Example(NamedTuple):
    """Two consecutive lines."""

    line: str
    successor: str


#: By command: the examples that apply even with an empty history.
_DEFAULT_EXAMPLES = {
    "mkdir": _Example("mkdir new", "cd new"),
    "git clone": _Example("git clone host/new.git", "cd new"),
}


def predict_lines_by_analogy(history: IndexedHistory) -> dict[str, float]:
    """Return possible next lines, each with the fraction of the examples that predict it."""
    entries = history.entries
    if not entries or entries[-1].exit_code:
        return {}
    last_line = entries[-1].line
    examples = [
        _Example(entries[index - 1].line, entries[index].line)
        for index in history.find_successor_indices(_MAX_EXAMPLE_COUNT)
        if _get_command_words(entries[index - 1].line) == _get_command_words(last_line)
    ]
    examples += [
        example
        for command, example in _DEFAULT_EXAMPLES.items()
        if last_line.startswith(f"{command} ")
    ]
    line_counts = Counter(_substitute_argument(example, last_line) for example in examples)
    return {line: count / len(examples) for line, count in line_counts.items() if line}


def _get_command_words(line: str) -> list[str]:
    """Return the command of `line`, and its subcommand if it appears to have one."""
    words = line.split()
    return words[:2] if len(words) > 2 and words[1].isalpha() else words[:1]


def _substitute_argument(example: _Example, last_line: str) -> str:
    """Return the successor of `example` for the last argument of `last_line`, or "" if none."""
    successor = example.successor
    old_forms, new_forms = _list_argument_forms(example.line), _list_argument_forms(last_line)
    replacements = {old: new for old, new in zip(old_forms, new_forms, strict=False) if old and new}
    if not any(old_form in successor for old_form in replacements) or old_forms == new_forms:
        return ""
    command = successor.partition(" ")[0]
    start = 0 if "/" in command else len(command)  # ./script.sh is a path like any argument
    pattern = "|".join(map(re.escape, sorted(replacements, key=len, reverse=True)))
    leading_text, *parts = re.split(rf"(?<![\w-])({pattern})(?![\w-])", successor[start:])
    line = successor[:start] + leading_text
    for old_form, following_text in batched(parts, 2, strict=True):
        new_form = replacements[old_form]
        # The shell expands a home directory, so its tilde stays unquoted.
        tilde = "~" * new_form.startswith("~/")
        quoted = quote_literal(line + tilde, new_form.removeprefix(tilde))
        if quoted is None or new_form.startswith(("-", "+")):
            return ""
        line += tilde + quoted + following_text
    return line if line != successor else ""


@lru_cache(256)
def _list_argument_forms(line: str) -> list[str]:
    """Return the stem, the file name and the whole of the last argument, after quote removal."""
    commands = parse_line(line[:_MAX_PARSED_LENGTH]).commands
    words = [word for command in commands for word in command.words]
    words += [target for command in commands for _, target in command.redirections if target]
    if len(words) < 2:
        return []
    last_word = max(words, key=lambda word: word.start)
    argument = last_word.assigned_value
    if last_word.has_substitution or last_word.has_glob or not re.match(r"(?!-).*\w", argument):
        return []
    path = PurePosixPath(argument.rpartition(":")[2])
    return [path.stem, path.name, argument.rstrip("/")]
