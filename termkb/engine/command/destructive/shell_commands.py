"""Finds the destructive operations of a parsed shell command, and the code nested in it."""

import re
from collections.abc import Iterator, Sequence

from termkb.engine.command.destructive.operation import Argument, ArgumentKind, Operation
from termkb.engine.command.destructive.program_rules import (
    GLOBAL_VALUE_OPTIONS,
    RESOURCE_TOOLS,
    RESOURCE_VERBS,
    RULES,
    Rule,
)
from termkb.text.launchers import get_program_name, skip_options
from termkb.text.shell_syntax import SimpleCommand, Word

_SQL_CLIENTS = frozenset(("psql", "mysql", "mariadb", "sqlite3", "duckdb", "pgcli", "mycli"))
_SSH_VALUE_OPTIONS = frozenset(f"-{letter}" for letter in "BbcDEeFIiJLlmOoPpQRSWw")
#: A command follows these, at an index that depends on the options of the outer program.
_EXEC_WORDS = frozenset(("-exec", "-execdir", "-ok", "exec", "run", "--exec", "foreach", "shell"))
#: These append arguments to the command that they run.
_ARGUMENT_SUPPLIERS = frozenset(("xargs", "parallel"))
_PROGRAMS = RESOURCE_TOOLS | {name.split()[0] for name in RULES}
_TRUNCATING_OPERATOR = re.compile(r"[\d&]*>[|&]?")
_DEVICE_TARGET = re.compile(r"/dev/(?:null|stdout|stderr|tty|fd/\d+)")
_MAX_SUBCOMMAND_DEPTH = 3


def find_command_operations(command: SimpleCommand) -> Iterator[Operation]:
    """Yield the operations of the program, and of any that it runs, as `find -exec` does."""
    words, program_index = command.words, command.program_index
    if operation := _classify_program(words[program_index:]):
        launchers = (word.value for word in words[:program_index])
        yield operation._replace(
            is_bare_verb=operation.is_bare_verb and _ARGUMENT_SUPPLIERS.isdisjoint(launchers)
        )
    follows_exec = False
    for index, word in enumerate(words[program_index:], program_index):
        if follows_exec and (operation := _classify_program(words[index:])):
            yield operation
        follows_exec = follows_exec or word.value in _EXEC_WORDS


def find_redirection_operations(command: SimpleCommand, line: str) -> Iterator[Operation]:
    """Yield an operation for each redirection of `command` that truncates a file."""
    for operator, target in command.redirections:
        if not (target and _TRUNCATING_OPERATOR.fullmatch(operator)):
            continue
        is_descriptor = operator.endswith("&") and (target.value.isdigit() or target.value == "-")
        if not (is_descriptor or _DEVICE_TARGET.fullmatch(target.value)):
            start = line.rfind(">", 0, target.start)
            argument = _build_argument(target, ArgumentKind.WRITTEN_PATH)
            yield Operation(">", start, start + 1, target.start, target.end, (argument,))


def find_nested_code(
    command: SimpleCommand, previous: SimpleCommand | None
) -> Iterator[tuple[str, Sequence[Word]]]:
    """Yield the language and the words of each piece of code that `command` evaluates."""
    names = [get_program_name(word.value) for word in command.words]
    code_words = command.find_code_words()
    if code_words and command.argv[:1] in (["ssh"], ["mosh"], ["autossh"]):
        values = [word.value for word in code_words]
        host_index = skip_options(values, 0, _SSH_VALUE_OPTIONS)
        yield "shell", code_words[skip_options(values, host_index + 1, _SSH_VALUE_OPTIONS) :]
    elif not _SQL_CLIENTS.isdisjoint(names):
        piped = previous.words[1:] if previous and command.separator == "|" else ()
        here_strings = (
            redirection.target
            for redirection in command.redirections
            if redirection.operator == "<<<"
        )
        for word in filter(None, (*command.words[1:], *piped, *here_strings)):
            yield "sql", [word]
    elif any(name.startswith("python") for name in names) and len(code_words) == 1:
        yield "python", code_words
    elif len(code_words) > 1:
        yield "shell", code_words
        yield from (("shell", [word]) for word in code_words if " " in word.value)
    elif code_words:
        yield "shell", code_words


def join_words(words: Sequence[Word]) -> tuple[str, list[int]]:
    """Return the values of `words` joined by spaces, and each character's index in the line."""
    offsets = []
    for word in words:
        index = -1
        for character in word.value:
            index = max(word.raw.find(character, index + 1), index)
            offsets.append(word.start + index)
        offsets.append(word.end)
    return " ".join(word.value for word in words), offsets


def _classify_program(words: Sequence[Word]) -> Operation | None:
    """Return the operation of the program `words[0]`, or None if it is non-destructive."""
    if not words or not (match := _find_rule([word.value for word in words])):
        return None
    name, verb_index, rule = match
    verb, rest = words[verb_index], words[verb_index + 1 :]
    if _find_word(rule.exemption, rest) and not _find_word(rule.override, rest):
        return None
    trigger: Word | None = verb
    checked_words = rest
    if name == "cp":  # only the destination is overwritten
        checked_words = [word for word in rest if not word.value.startswith("-")][1:][-1:]
        trigger = next(iter(checked_words), None)
    elif rule.trigger:
        trigger = _find_word(rule.trigger, rest)
    if trigger is None:
        return None
    arguments = tuple(_build_argument(word, rule.operand_kind) for word in checked_words)
    is_bare_verb = rule.needs_arguments and not rest
    return Operation(
        name, verb.start, verb.end, trigger.start, words[-1].end, arguments, is_bare_verb
    )


def _find_word(pattern: str, words: Sequence[Word]) -> Word | None:
    return next((word for word in words if re.fullmatch(pattern, word.value)), None)


def _find_rule(argv: Sequence[str]) -> tuple[str, int, Rule] | None:
    """Return the canonical name of the command `argv`, the index of its verb, and its rule."""
    name = program = get_program_name(argv[0]).partition(".")[0]  # as in `mkfs.ext4`
    if program not in _PROGRAMS:
        return None
    if rule := RULES.get(name):
        return name, 0, rule
    index = 0
    for _ in range(_MAX_SUBCOMMAND_DEPTH):
        index = skip_options(argv, index + 1, GLOBAL_VALUE_OPTIONS)
        if index >= len(argv) or argv[index] in _EXEC_WORDS:
            break
        verb = argv[index]
        name = f"{name} {verb}"
        rule = RULES.get(name)
        if not rule and program in RESOURCE_TOOLS:  # as in `compose down` and `delete-bucket`
            rule = RULES.get(f"{program} {verb}") or RESOURCE_VERBS.get(verb.partition("-")[0])
        if rule:
            return name, index, rule
    return None


def _build_argument(word: Word, operand_kind: ArgumentKind) -> Argument:
    is_opaque = word.has_glob or word.has_substitution or word.value.startswith("-")
    kind = ArgumentKind.OPAQUE if is_opaque else operand_kind
    return Argument(word.start, word.end, word.value, kind)
