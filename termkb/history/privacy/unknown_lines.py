"""Distinguishes a mistyped command from a password or passphrase entered at the wrong prompt."""

import os
import re
from collections.abc import Callable, Iterable
from string import ascii_lowercase
from typing import NamedTuple

from termkb.history.privacy.known_commands import get_common_commands, list_programs
from termkb.history.privacy.secrets.randomness import is_password_like, is_weak_password
from termkb.text.shell_lexer import parse_line

#: Three or more words, with none of the punctuation of options, paths or code.
_PASSPHRASE = r"[^\W_][\w']*[,.!?]?(?: +[^\W_][\w']*[,.!?]?){2,};?"
#: A call, a subscript or an assignment.
_CODE = r"[\w.]+(?:\(.*\)|\[.*\])|[\w., ]+ [-+*/]?= |[\[({].*[\])}]"
_MAX_COMMAND_LENGTH = 30
#: Nearly every shorter word is one edit away from the name of some installed program.
_MIN_PROGRAM_TYPO_LENGTH = 5


class HistoryLookup(NamedTuple):
    """Queries on the stored lines of one profile. Each returns a subset of its argument."""

    #: The words that occur in a stored line, and those that start one.
    find_words: Callable[[Iterable[str]], set[str]] = lambda _: set()
    find_commands: Callable[[Iterable[str]], set[str]] = lambda _: set()


def is_unknown_shell_line(line: str, history: HistoryLookup, *, was_not_found: bool) -> bool:
    """Return whether the failed `line` runs neither a known command nor a typo of one.

    Some shells report an unknown command with status 1. So without `was_not_found`, the line is
    unknown only if it also has the form of a passphrase.
    """
    if not (was_not_found or re.fullmatch(_PASSPHRASE, line.strip())):
        return False
    programs = list_programs(os.environ.get("PATH", ""))
    for command in parse_line(line).commands:
        if not (argv := command.argv) or argv[0] in programs:
            continue
        if re.match(r"[~.]{0,2}/|\$", command.words[command.program_index].value):
            continue
        if not was_not_found and _has_command({argv[0]}, "shell", history):
            continue
        typo_targets = programs if len(argv[0]) >= _MIN_PROGRAM_TYPO_LENGTH else frozenset()
        if not _is_command_or_typo(argv, "shell", history, typo_targets):
            return True
    return False


def is_unknown_statement(line: str, profile: str, history: HistoryLookup) -> bool:
    """Return whether `line`, which a REPL rejected, is neither code nor a typo of a command."""
    line = line.strip()
    if re.match(r"[.\\%][a-z]+\+?(?: |$)", line):  # a meta-command
        return False
    words = re.findall(r"\w+", line)
    if not words:
        return False
    if re.match(_CODE, line):
        return is_password_like(words[0]) and not history.find_words(words[:1])
    if " " not in line:
        if history.find_words(words[:1]) and re.fullmatch(r"[\w.]+;?", line):
            return False
        if not line.rstrip(";").isalpha():
            return True
    if profile in ("python", "node") and re.fullmatch(_PASSPHRASE, line):
        return not re.fullmatch(r"(?:\w+ \w+ (?:import|as) \w+|(?:let|var|const) .*)", line)
    if profile == "sql" and len(get_common_commands(profile) & {*map(str.lower, words)}) > 1:
        return False
    if words[0].lower() in get_common_commands(profile) and profile != "sql":
        return False
    return not _is_command_or_typo(line.rstrip(";").split(), profile, history)


def is_sql_passphrase(line: str) -> bool:
    """Return whether `line` is a passphrase. A SQL client reports no error before a `;`."""
    words = line.lower().rstrip(";").split()
    return (
        re.fullmatch(_PASSPHRASE, line.strip()) is not None
        and not re.search(r"[,_]", line)
        and get_common_commands("sql").isdisjoint(words)
    )


def _is_command_or_typo(
    words: list[str], profile: str, history: HistoryLookup, programs: frozenset[str] = frozenset()
) -> bool:
    """Return whether `words` start with a command or its typo, and are no passphrase."""
    name, *arguments = words or [""]
    if len(name) > _MAX_COMMAND_LENGTH or any(map(is_password_like, words)):
        return False
    name = name.lower()
    transpositions = {
        name[:i] + name[i + 1] + name[i] + name[i + 2 :] for i in range(len(name) - 1)
    }
    if _has_command(transpositions - {name}, profile, history):
        return True
    candidates = {name} | transpositions | _generate_edits(name)
    if programs.isdisjoint(candidates) and not _has_command(candidates, profile, history):
        return False
    # Many short words are one edit away from a command, as `my` is from `mv`.
    is_short = len(name) < _MIN_PROGRAM_TYPO_LENGTH
    if re.fullmatch(_PASSPHRASE, " ".join(words)) and (is_short or len(words) > 3):
        return len(history.find_words(arguments)) == len(set(arguments))
    return not (is_short and any(map(is_weak_password, arguments)))


def _has_command(names: set[str], profile: str, history: HistoryLookup) -> bool:
    return bool(names & get_common_commands(profile) or history.find_commands(names))


def _generate_edits(word: str) -> set[str]:
    """Return the strings that are one deletion, insertion or substitution away from `word`."""
    return {
        word[:index] + letter + word[index + removed_count :]
        for index in range(len(word) + 1)
        for letter in ("", *ascii_lowercase)
        for removed_count in (0, 1)
    }
