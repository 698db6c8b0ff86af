"""Finds a secret in the options, operands or standard input of a shell command."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from termkb.history.privacy.known_commands import get_common_commands
from termkb.history.privacy.secrets.credential_programs import (
    CREDENTIAL_SYNTAX,
    LOGIN_SUBCOMMANDS,
    ORACLE_CLIENTS,
    STDIN_CONSUMER,
    CredentialSyntax,
)
from termkb.history.privacy.secrets.literal_values import is_literal_word
from termkb.history.privacy.secrets.randomness import is_password_like, is_weak_password
from termkb.history.privacy.secrets.secret_names import NAME_HINT, Secrecy, classify_name
from termkb.text.launchers import get_program_name
from termkb.text.shell_lexer import parse_line
from termkb.text.shell_syntax import SimpleCommand, Word

_MAX_NESTING_DEPTH = 3
_PRINTING_PROGRAMS = ("echo", "printf", "yes")
_USER_OPTIONS = ("-u", "--user", "--username", "-user", "-username", "--login", "--email")
_PASSWORD_OPTIONS = ("-p", "-w", "-k", "-a")
_TRIGGER_WORDS = frozenset(
    (*CREDENTIAL_SYNTAX, *ORACLE_CLIENTS, *LOGIN_SUBCOMMANDS, *_USER_OPTIONS, *_PASSWORD_OPTIONS)
)
#: Options that take no value, though they are named after a secret.
_FLAG_PREFIX = r"--(?:no|ask|with|delete|list|export|use|show|skip|prompt|reset|generate)-"
#: A port mapping, as in `docker run --name mongo -p 27017:27017`.
_PORT_MAPPING = r"[\d.]{1,15}:\d"


def has_secret_command(text: str, depth: int = 0) -> bool:
    """Return whether `text`, or a command line that is quoted in it, passes a literal secret."""
    lower_text = text.lower()
    if not (
        ("|" in text and re.search(r"echo|printf|yes", text))
        or re.search("<<<|mysql|mariadb", text)
        or not _TRIGGER_WORDS.isdisjoint(re.findall(r"[\w-]+", lower_text))
        or ("-" in text and re.search(NAME_HINT, lower_text))
    ):
        return False
    parsed_line = parse_line(text)
    commands = parsed_line.commands
    if _pipes_secret(commands) or any(_has_secret_words(command.words) for command in commands):
        return True
    nested_lines = [word.value for command in commands for word in command.words]
    if "\n" in text:
        nested_lines += text.split("\n")
    if parsed_line.comment_start is not None:
        nested_lines.append(text[parsed_line.comment_start + 1 :])
    return depth < _MAX_NESTING_DEPTH and any(
        has_secret_command(line, depth + 1) for line in nested_lines if " " in line
    )


def _pipes_secret(commands: Sequence[SimpleCommand]) -> bool:
    has_literal_input = False
    for command in commands:
        has_literal_input &= command.separator in ("|", "|&")
        has_literal_input |= any(
            operator == "<<<" and target is not None and is_literal_word(target)
            for operator, target in command.redirections
        )
        if has_literal_input and command.argv[:1] != ["grep"]:
            command_line = " ".join(word.value for word in command.words)
            if re.search(STDIN_CONSUMER, command_line):
                return True
        names = [_normalize_program_name(word.value) for word in command.words]
        if indices := [index for index, name in enumerate(names) if name in _PRINTING_PROGRAMS]:
            operands = _get_operands(command.words[indices[0] + 1 :])
            has_literal_input = any(
                is_literal_word(word) and not re.fullmatch(r"(?:%s|\\n|:)+", word.value)
                for word in operands
            )
    return False


def _has_secret_words(words: Sequence[Word]) -> bool:
    """Check each word as a program, since `docker exec` and `ssh` run one among their operands."""
    seen_names = set()
    for index, word in enumerate(words):
        name = _normalize_program_name(word.value)
        if name not in _TRIGGER_WORDS or name in seen_names:
            continue
        seen_names.add(name)
        arguments = words[index + 1 :]
        if name == "sshpass":  # the options after its first operand belong to ssh
            arguments = arguments[:1] if _has_source_option(arguments) else arguments[:4]
        if any(_matches_syntax(syntax, arguments) for syntax in CREDENTIAL_SYNTAX.get(name, ())):
            return True
        if name in ORACLE_CLIENTS and any(_is_oracle_login(name, word) for word in arguments):
            return True
        if name in LOGIN_SUBCOMMANDS and _has_login_secret(name, arguments):
            return True
        if name in _USER_OPTIONS and _has_password_beside_user(words):
            return True
        if name in _PASSWORD_OPTIONS and _is_generic_password(words[0], arguments[:1]):
            return True
        if name == "net" and any(is_password_like(word.value) for word in arguments):
            return True
    return any(_is_secret_option(option, value) for option, value in pairwise(words))


def _normalize_program_name(path: str) -> str:
    """Return the key of `path` in `CREDENTIAL_SYNTAX`. IPython runs a shell command after `!`."""
    name = get_program_name(path).lower().lstrip("!").removesuffix(".exe")
    return "mysql" if name not in _TRIGGER_WORDS and re.match("mysql|mariadb", name) else name


def _has_source_option(arguments: Sequence[Word]) -> bool:
    return any(word.value.startswith(("-e", "-f", "-d")) for word in arguments[:1])


def _is_secret_option(option: Word, value: Word) -> bool:
    return (
        re.fullmatch(r"--[\w.-]{2,80}|-\w{4,80}", option.value) is not None
        and not re.match(_FLAG_PREFIX, option.value)
        and classify_name(option.value) is Secrecy.CERTAIN
        and not value.raw.startswith("-")
        and is_literal_word(value)
    )


def _is_oracle_login(program: str, word: Word) -> bool:
    login = re.fullmatch(r"(?:userid=)?\w+/([^\s/@;]+)(@\S+)?;?", word.value)
    if not login or not is_literal_word(word, login.start(1)):
        return False
    return not program.startswith("conn") or bool(login[2]) or is_weak_password(login[1])


def _has_login_secret(subcommand: str, arguments: Sequence[Word]) -> bool:
    if subcommand == "login" and any(_find_option_values("-p", arguments)):
        return True
    if arguments and is_weak_password(arguments[-1].value):
        return len(arguments) == 1 or arguments[-2].value not in _USER_OPTIONS
    return any(is_password_like(word.value) for word in arguments)


def _is_generic_password(program: Word, values: Sequence[Word]) -> bool:
    """Return whether an uncommon `program` gets a password-like value for an option like `-p`."""
    return program.value not in get_common_commands("shell") and any(
        is_password_like(word.value) and "/" not in word.value for word in values
    )


def _has_password_beside_user(words: Sequence[Word]) -> bool:
    """Return whether a command that names a user has a password-like `-p`, `-P` or `-w`."""
    return any(is_weak_password(value) for value in _find_option_values("-p -P -w", words))


def _matches_syntax(syntax: CredentialSyntax, arguments: Sequence[Word]) -> bool:
    operand_start = 0
    if subcommands := syntax.subcommands.split():
        indices = [
            index
            for index, word in enumerate(arguments)
            if any(_is_subcommand(word.value, subcommand) for subcommand in subcommands)
        ]
        if not indices:
            return False
        operand_start = indices[0] + 1
    if any(_find_option_values(syntax.options, arguments)):
        return True
    if any(_find_option_values(syntax.joined_options, arguments, joined_only=True)):
        return True
    for value in _find_option_values(syntax.user_options, arguments):
        if re.match(r"[^\s:%,]*[:%,](?![$`]|$)", value):
            return True
    if syntax.operand_index is None:
        return False
    operands = _get_operands(arguments[operand_start:], syntax.value_options)
    return any(
        is_literal_word(word) and not re.match(r"(?:username|role)=", word.value)
        for word in operands[syntax.operand_index :][:1]
    )


def _is_subcommand(argument: str, subcommand: str) -> bool:
    """Return whether `argument` is `subcommand`, or an option cluster that contains it."""
    if re.fullmatch(r"-\w", subcommand) and re.fullmatch(r"-\w+", argument):
        return subcommand[1] in argument
    return argument == subcommand


def _find_option_values(
    options: str, arguments: Sequence[Word], *, joined_only: bool = False
) -> Iterator[str]:
    """Yield the literal values that `arguments` give to the space-separated `options`."""
    for option in options.split():
        # Only letters that commonly are flags may precede it, since `-uapp` is `-u app`.
        prefix = rf"-[46B-Fb-gik-oq-tv-zLS]{{0,5}}?{option[1]}" if len(option) == 2 else ""
        pattern = f"{prefix}=?" if prefix else f"{option}(?:=|$|(?<=:))"
        for index, word in enumerate(arguments):
            if not (match := re.match(pattern, word.value)):
                continue
            start = match.end()
            if start < len(word.value):
                if word.value in ("-print", "-print0") or (match[0] != option and option == "-p"):
                    continue
            elif joined_only or index + 1 == len(arguments):
                continue
            else:
                word, start = arguments[index + 1], 0
                if word.raw.startswith("-"):
                    continue
            if is_literal_word(word, start) and not re.match(_PORT_MAPPING, word.value[start:]):
                yield word.value[start:]


def _get_operands(arguments: Sequence[Word], value_options: str = "") -> list[Word]:
    """Return the `arguments` that are neither options nor values of `value_options`."""
    operands, skips_next = [], False
    for word in arguments:
        if not skips_next and not word.raw.startswith("-"):
            operands.append(word)
        skips_next = word.value in value_options.split()
    return operands
