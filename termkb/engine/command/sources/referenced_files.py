"""Finds the words of an entered line that name existing files."""

import os
import re
import threading
from collections.abc import Callable, Iterable

from termkb.text.shell_lexer import parse_line
from termkb.text.shell_syntax import SimpleCommand

_MAX_PARSED_LENGTH = 500
_MAX_CHECKED_WORD_COUNT = 20
#: A hung mount must not block the engine.
_TIMEOUT_SECONDS = 0.5
#: What these create exists when their line is learned, but is no precondition of it.
_CREATING_PROGRAMS = (["mkdir"], ["touch"])


def find_referenced_files(line: str, cwd: str) -> list[str]:
    """Return, as typed, the words of `line` that are existing paths relative to `cwd`."""
    commands = parse_line(line[:_MAX_PARSED_LENGTH]).commands
    if any(command.argv[:1] in _CREATING_PROGRAMS for command in commands):
        return []
    words = [word for command in commands for word in _list_path_words(command)]
    existing: list[str] = []

    def check_words() -> None:
        for word in words:
            if os.path.lexists(os.path.join(cwd, os.path.expanduser(_unquote_path(word)))):
                existing.append(word)

    thread = threading.Thread(target=check_words, daemon=True)
    thread.start()
    thread.join(_TIMEOUT_SECONDS)
    return existing.copy()


def find_deleted_file_spans(
    line: str, paths: Iterable[str], has_path: Callable[[str], bool | None]
) -> list[tuple[int, int]]:
    """Return the spans in `line`, in order, of those of its `paths` that no longer exist."""
    deleted_paths = [path for path in paths if has_path(_unquote_path(path)) is False]
    if not deleted_paths:
        return []
    pattern = rf"(?<![\w./-])(?:{'|'.join(map(re.escape, deleted_paths))})(?![\w./-])"
    return [match.span() for match in re.finditer(pattern, line)]


def _unquote_path(word: str) -> str:
    """Return the value of the shell `word`."""
    parsed_word = parse_line(f"x {word}").open_word
    return parsed_word.value if parsed_word else ""


def _list_path_words(command: SimpleCommand) -> list[str]:
    """Return the literal operands and redirection targets of `command`, as typed."""
    words = [
        word
        for index, word in enumerate(command.words[:_MAX_CHECKED_WORD_COUNT])
        if index or "/" in word.raw
    ]
    words += [target for _, target in command.redirections if target]
    return [
        word.raw[len(word.value) - len(word.assigned_value) :]
        for word in words
        if word.assigned_value[:1] not in ("", "-") and not (word.has_substitution or word.has_glob)
    ]
