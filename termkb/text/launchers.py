"""Launchers: programs such as sudo and env, whose remaining arguments are another command."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple


class _Launcher(NamedTuple):
    #: The options that take a value as a separate argument.
    value_options: frozenset[str]
    #: The number of operands before the command, such as the duration of `timeout`.
    operand_count: int


def _define_launcher(value_options: str = "", operand_count: int = 0) -> _Launcher:
    return _Launcher(frozenset(value_options.split()), operand_count)


_LAUNCHERS = {
    **dict.fromkeys(
        ("nohup", "setsid", "command", "builtin", "noglob", "busybox", "unbuffer"),
        _define_launcher(),
    ),
    "sudo": _define_launcher(
        "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir"
    ),
    "doas": _define_launcher("-u -C"),
    "pkexec": _define_launcher("--user"),
    "run0": _define_launcher("-u -g -D --user --group --chdir"),
    "env": _define_launcher("-u -C --unset --chdir"),
    "exec": _define_launcher("-a"),
    "nice": _define_launcher("-n --adjustment"),
    "ionice": _define_launcher("-c -n --class --classdata"),
    "time": _define_launcher("-f -o --format --output"),
    "timeout": _define_launcher("-k -s --kill-after --signal", operand_count=1),
    "taskset": _define_launcher(operand_count=1),
    "chrt": _define_launcher(operand_count=1),
    "flock": _define_launcher("-w -E --timeout --conflict-exit-code", operand_count=1),
    "stdbuf": _define_launcher("-i -o -e"),
    "watch": _define_launcher("-n -q --interval --equexit"),
    "xargs": _define_launcher("-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args"),
    "rlwrap": _define_launcher("-b -C -D -e -f -g -H -l -M -O -P -q -s -S -t -w -z"),
    "uvx": _define_launcher("-p --python --from --with"),
    "npx": _define_launcher("-p --package"),
}
#: These are launchers only with the subcommand `run`, as in `uv run python`.
_PROJECT_RUNNERS = frozenset(("uv", "poetry", "pipenv", "pdm", "pipx", "hatch", "pixi"))
_OPTION_OR_ASSIGNMENT = re.compile(r"[-+]|\w+=")


def get_program_name(path: str) -> str:
    """Return the last component of the program `path`."""
    return path.rpartition("/")[2]


def find_program_index(argv: Sequence[str]) -> int:
    """Return the index in `argv` of the program that runs, after any launchers and their options.

    The result is `len(argv)` if the program comes next, and larger if a launcher still expects
    another argument first, as after `sudo -u`.
    """
    index = 0
    while index < len(argv):
        name = get_program_name(argv[index])
        if name in _PROJECT_RUNNERS and "run" in argv[index + 1 : index + 2]:
            name, index = "uvx", index + 1
        if not (launcher := _LAUNCHERS.get(name)):
            break
        index = skip_options(argv, index + 1, launcher.value_options) + launcher.operand_count
    return index


def skip_options(argv: Sequence[str], index: int, value_options: Container[str]) -> int:
    """Return the index of the first operand of `argv` at or after `index`.

    Options, variable assignments and the values of `value_options` are skipped. The last letter
    of a cluster such as `-Hu` may take a value too.
    """
    while index < len(argv) and _OPTION_OR_ASSIGNMENT.match(argument := argv[index]):
        if re.fullmatch(r"-[A-Za-z]{2,}", argument):
            with_value = (f"-{letter}" in value_options for letter in argument[1:-1])
            argument = argument if any(with_value) else f"-{argument[-1]}"
        index += 2 if argument in value_options else 1
    return index
