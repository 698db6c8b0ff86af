"""Splits a shell line into the argument positions that are checked or completed."""

from collections.abc import Iterator
from typing import NamedTuple

from termkb.text.shell_lexer import parse_line
from termkb.text.shell_syntax import SimpleCommand, Word

_DIRECTORY_CHANGING_COMMANDS = frozenset(("cd", "pushd", "popd"))
_SEQUENCE_OPERATORS = frozenset((";", "&&", "||", "\n"))


class WordPosition(NamedTuple):
    """One argument of a line, and what precedes it."""

    #: The values of the command's earlier words. After `--name=`, that is the last one.
    preceding_words: tuple[str, ...]
    #: The argument's span in the line, and its value after quote removal.
    start: int
    end: int
    value: str
    #: Whether only a shell can compute the value, because of a substitution or a glob.
    is_expanded: bool = False
    #: The operator, if the argument is a redirection's target.
    redirection: str = ""
    #: Whether an earlier command of the line runs first, and so may create what this one uses.
    follows_command: bool = False
    follows_directory_change: bool = False


def iter_word_positions(line: str, min_end: int = 0) -> Iterator[WordPosition]:
    """Yield the arguments of `line` that end at or after index `min_end`, in no fixed order."""
    follows_directory_change = False
    for command in parse_line(line).commands:
        for position in _iter_command_positions(command, min_end):
            if command.separator in _SEQUENCE_OPERATORS or follows_directory_change:
                position = position._replace(
                    follows_command=True, follows_directory_change=follows_directory_change
                )
            yield position
        if command.words and command.words[0].value in _DIRECTORY_CHANGING_COMMANDS:
            follows_directory_change = True


def find_cursor_position(text: str) -> WordPosition | None:
    """Return the argument that `text` ends in, which may be empty.

    None means that the cursor is in no argument: in a comment, an assignment or a subshell's end.
    """
    # The placeholder starts a word where the cursor follows a separator.
    placeholder_end = len(text) + 1
    if text.endswith("\\") and parse_line(text).has_open_escape:
        return None
    positions = iter_word_positions(f"{text}x", placeholder_end)
    position = max(positions, key=lambda position: position.start, default=None)
    return position and position._replace(end=len(text), value=position.value[:-1])


def _iter_command_positions(command: SimpleCommand, min_end: int) -> Iterator[WordPosition]:
    values = tuple([word.value for word in command.words])
    for index, word in enumerate(command.words):
        if word.end >= min_end:
            yield from _split_option_value(values[:index], word, min_end)
    for operator, target in command.redirections:
        if target and target.end >= min_end:
            yield _create_position(values, target)._replace(redirection=operator)


def _split_option_value(
    preceding_words: tuple[str, ...], word: Word, min_end: int
) -> Iterator[WordPosition]:
    """Yield `word`, or the two parts of a word of the form `--name=value`."""
    position = _create_position(preceding_words, word)
    name_length = len(word.value) - len(word.assigned_value) if word.raw.startswith("--") else 0
    if not name_length:
        yield position
        return
    name, value_start = word.value[:name_length], word.start + name_length
    if value_start >= min_end:
        yield WordPosition(preceding_words, word.start, value_start, name)
    if value_start < word.end:
        yield position._replace(
            preceding_words=(*preceding_words, name), start=value_start, value=word.assigned_value
        )


def _create_position(preceding_words: tuple[str, ...], word: Word) -> WordPosition:
    is_expanded = word.has_substitution or word.has_glob
    return WordPosition(preceding_words, word.start, word.end, word.value, is_expanded)
