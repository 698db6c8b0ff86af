"""`termkb init`: print or install the start-up line that wraps each terminal once.

The line calls `termkb init SHELL --start PID NAME` and evaluates the command that it prints. If
termkb is broken or uninstalled, no such command is printed and the shell continues unwrapped.
Users have pasted the line into their start-up files, so that call must keep working.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from importlib import import_module
lazy import subprocess

from termkb.cli.arguments import CommandParser
from termkb.errors import TermkbError
from termkb.system import procfs
from termkb.wrapper.environment import (
    PID_VARIABLE,
    TTY_VARIABLE,
    UNDO_VARIABLE,
    is_in_wrapper_session,
    is_inside_wrapper,
)
from termkb.wrapper.shell_integration.launch_arguments import (
    STARTUP_DIRECTORY,
    add_shell_hooks,
    quote_fish_word,
)
lazy from termkb.cli.startup_files import (
    add_startup_line,
    find_startup_files,
    has_startup_line,
    list_candidate_files,
    remove_startup_line,
)
lazy from termkb.cli.wrapped_output import abbreviate_home, print_wrapped

#: The cheap tests come first: a wrapped shell reads the line too, and must not start Python.
_POSIX_LINE_TEMPLATE = (
    "case $-${{ZSH_EXECUTION_STRING:+c}} in *c*) ;; *i*) [ ! -t 1 ]"
    ' || {{ [ "${{TERMKB_TTY-}}" = "$(tty)" ] && kill -0 "${{TERMKB_PID-}}"; }} 2>/dev/null'
    ' || eval "$(PATH=$PATH:{directory} termkb init {shell} --start $$ "$0" 2>/dev/null'
    " | command grep '^export TERMKB_')\" ;; esac"
)
_FISH_LINE_TEMPLATE = (
    'status is-interactive; and isatty 1; and not begin; test "$TERMKB_TTY" = (tty);'
    ' and sh -c "kill -0 $TERMKB_PID" 2>/dev/null; end;'
    " and eval (env PATH=(string join : $PATH {directory}) termkb init fish --start $fish_pid"
    " (status is-login; and echo -fish; or echo fish) 2>/dev/null"
    " | command grep '^export TERMKB_')"
)
#: Matches a shell's -c, also within a group of short options, and fish's --command.
_COMMAND_OPTION_PATTERN = r"-[A-Za-z]*c[A-Za-z]*|--command(=.*)?"
#: A shell's options, in a command line whose quoting is lost. An operand could contain a space.
_PLAIN_OPTIONS_PATTERN = r"(?:(?:[-+][oO]|--rcfile|--init-file) [^\s]+(?: |$)|[-+][\w-]+(?: |$))*"
#: Expands to -l in a login shell.
_LOGIN_OPTION_BY_SHELL = {
    "bash": "$(shopt -q login_shell && echo -l || :)",
    "zsh": "$([[ -o login ]] && echo -l || :)",
}
#: Passes a login zsh's state to its replacement, which then need not run .zprofile again.
_SAVE_ZSH_STATE_TEMPLATE = (
    "if _termkb_state=$(builtin source {script}) && exec {{TERMKB_STATE_FD}}<<<$_termkb_state;"
    " then export TERMKB_STATE_FD; fi; "
)
_PS_TIMEOUT_SECONDS = 2
SHELLS = ("bash", "zsh", "fish")


def run_command(argv: list[str]) -> int:
    parser = CommandParser(
        prog="termkb init",
        description="Print or install a line for the top of the shell's start-up file. It starts "
        "termkb once in each terminal and tmux pane.",
    )
    parser.add_argument(
        "shell", nargs="?", type=os.path.basename, choices=SHELLS, help="default: $SHELL"
    )
    mode_group = parser.add_mutually_exclusive_group()
    mode_group.add_argument(
        "--install", action="store_true", help="add the line to the start-up file, with a backup"
    )
    mode_group.add_argument(
        "--uninstall", action="store_true", help="remove the line; by default, for every shell"
    )
    mode_group.add_argument("--start", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args(argv)
    if options.start:
        if not options.shell or len(options.start) != 2 or not options.start[0].isdecimal():
            parser.error("--start is reserved for the start-up line")
        print(_build_exec_command(options.shell, shell_pid=options.start[0]))
    elif options.uninstall:
        _uninstall_line([options.shell] if options.shell else SHELLS)
    elif options.install:
        _install_line(options.shell or _detect_shell())
    else:
        _print_line(options.shell or _detect_shell())
    return 0


def _detect_shell() -> str:
    """Return the shell that new terminals start, or else the one that runs this command."""
    login_shell = os.environ.get("SHELL", "")
    for path in (login_shell, procfs.read_executable_path(os.getppid()) or ""):
        if (name := os.path.basename(path)) in SHELLS:
            return name
    raise TermkbError(f"$SHELL is {login_shell or 'not set'}; name one of {', '.join(SHELLS)}")


def _print_line(shell: str) -> None:
    print(_build_startup_line(shell), flush=True)
    if sys.stdout.isatty() and sys.stderr.isatty():
        paths = "\nand ".join(map(abbreviate_home, find_startup_files(shell)))
        instructions = (
            f"Put that line at the top of\n{paths},\nor run: termkb init {shell} --install"
        )
        print(f"\n{instructions}", file=sys.stderr)


def _install_line(shell: str) -> None:
    line, has_changed = _build_startup_line(shell), False
    for path in find_startup_files(shell):
        if not (result := add_startup_line(path, line)):
            print_wrapped(f"{abbreviate_home(path)} already starts termkb.")
            continue
        line_number, backup_path = result
        if not has_changed:
            print(f"+ {line}\n")
        has_changed = True
        backup_note = f"backup: {abbreviate_home(backup_path)}" if backup_path else "a new file"
        print_wrapped(f"Added as line {line_number} of {abbreviate_home(path)} ({backup_note}).")
    if has_changed:
        print("New terminals now start termkb.\nTo undo: termkb init --uninstall")


def _uninstall_line(shells: Sequence[str]) -> None:
    paths = [path for shell in shells for path in list_candidate_files(shell)]
    paths = list(filter(has_startup_line, paths))
    for path in paths:
        if remove_startup_line(path):
            print_wrapped(f"Removed the line from {abbreviate_home(path)}.")
    if edited_paths := list(filter(has_startup_line, paths)):
        raise TermkbError(f"{edited_paths[0]} runs `termkb init` in a custom command; edit it")
    if not paths:
        print("No start-up file has the line.")


def _build_startup_line(shell: str) -> str:
    template = _FISH_LINE_TEMPLATE if shell == "fish" else _POSIX_LINE_TEMPLATE
    directory = _quote_word(os.path.dirname(_find_termkb_executable()), shell)
    return template.format(directory=directory, shell=shell) + "  # termkb"


def _build_exec_command(shell: str, shell_pid: str) -> str:
    """Return the command with which the shell `shell_pid` replaces itself by a wrapped one.

    Return "" if it must not be wrapped.
    """
    if not os.isatty(0) or os.environ.get("TERM", "dumb") == "dumb" or _is_wrapped():
        return ""
    shell_argv = procfs.read_arguments(shell_pid) or _read_arguments_with_ps(shell_pid)
    if not shell_argv and shell == "fish":
        return ""  # unlike the other shells' lines, fish's cannot test for -c
    argv0, *arguments = shell_argv or [shell]
    if any(re.fullmatch(_COMMAND_OPTION_PATTERN, argument) for argument in arguments):
        return ""  # for example, an editor that runs an interactive shell to read its environment
    if argv0.startswith("-"):  # a login shell
        arguments.append("-l")  # last, because bash requires long options to come first
    shell_path = _find_shell_executable(shell, shell_pid)
    if shell_path is None:
        return ""
    import_module("termkb.cli.run")  # an import error after `exec` would close the terminal

    # The first two prevent a loop if the wrapper falls back to running the shell unwrapped.
    variables = {
        TTY_VARIABLE: os.ttyname(0),
        PID_VARIABLE: shell_pid,
        UNDO_VARIABLE: json.dumps(_find_changed_variables(shell_pid)),
    }
    exports = " ".join(f"{name}={_quote_word(value, shell)}" for name, value in variables.items())
    wrapper_argv = [_find_termkb_executable(), "run", "--", shell_path, *arguments]
    wrapper_command = " ".join(_quote_word(word, shell) for word in wrapper_argv)
    if not shell_argv:
        wrapper_command += f" {_LOGIN_OPTION_BY_SHELL[shell]}"
    save_state = ""
    if shell == "zsh" and "TERMKB_HOST" in add_shell_hooks([shell_path, *arguments], {})[1]:
        script = shlex.quote(os.path.join(STARTUP_DIRECTORY, "save_state.zsh"))
        save_state = _SAVE_ZSH_STATE_TEMPLATE.format(script=script)
    # Under `termkb init fish | source`, standard input is that pipe, so use standard output's tty.
    return f"export {exports}; {save_state}exec {wrapper_command} <&1"


def _read_arguments_with_ps(pid: str) -> list[str]:
    """Return the argv of `pid`, or [] if `ps` fails or its output cannot be split reliably."""
    try:
        output = subprocess.check_output(
            ["ps", "-ww", "-o", "args=", "-p", pid],
            stderr=subprocess.DEVNULL,
            timeout=_PS_TIMEOUT_SECONDS,
        )
    except OSError, subprocess.SubprocessError:
        return []
    argv = os.fsdecode(output).split()
    return argv if re.fullmatch(_PLAIN_OPTIONS_PATTERN, " ".join(argv[1:])) else []


def _is_wrapped() -> bool:
    return is_inside_wrapper() or is_in_wrapper_session()


def _find_changed_variables(shell_pid: str) -> dict[str, str | None]:
    """Return the initial value, or None if unset, of each variable that start-up files changed."""
    initial_environment = procfs.read_initial_environment(shell_pid)
    if not initial_environment:
        return {}
    changed_names = {name for name, _ in initial_environment.items() ^ os.environ.items()}
    changed_names.add("SHLVL")  # the shell changes it again when it runs `exec`
    changed_names.discard("PWD")
    return {name: initial_environment.get(name) for name in sorted(changed_names)}


def _find_shell_executable(shell: str, shell_pid: str) -> str | None:
    """Return a path of the executable that `shell_pid` runs, which may not be first on PATH."""
    running_path = procfs.read_executable_path(shell_pid) or ""
    for path in (os.environ.get("SHELL", ""), shutil.which(shell) or "", running_path):
        is_match = not os.path.exists(running_path) or os.path.realpath(path) == running_path
        if is_match and os.path.basename(path).startswith(shell) and os.access(path, os.X_OK):
            return path
    return None


def _find_termkb_executable() -> str:
    """Return the absolute path of the `termkb` script, also under `python -m termkb`."""
    if os.path.basename(sys.argv[0]) == "termkb":
        return os.path.abspath(sys.argv[0])
    return os.path.join(sysconfig.get_path("scripts"), "termkb")


def _quote_word(word: str, shell: str) -> str:
    return quote_fish_word(word) if shell == "fish" else shlex.quote(word)
