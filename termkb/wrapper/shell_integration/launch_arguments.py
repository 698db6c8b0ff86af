"""Builds the argv and environment that make bash, zsh or fish emit OSC 133 and OSC 7 markers.

A script in startup/ runs the user's start-up files and adds a hook that reports each exit status
and directory. A marker precedes the prompt, and none follows it. A shell
with arguments that this module does not recognize starts unchanged, without hooks.
"""

import os
import sys
from collections.abc import Mapping, Sequence
lazy import re
lazy from shutil import which

from termkb.wrapper.environment import undo_startup_changes

#: An argv and its environment.
type LaunchCommand = tuple[list[str], dict[str, str]]

STARTUP_DIRECTORY = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")
_FISH_SUPPORTED_OPTIONS = ("-N", "--no-config", "-P", "--private")


def add_shell_hooks(argv: Sequence[str], env: Mapping[str, str]) -> LaunchCommand:
    """Return the argv and environment for starting `argv`, with hooks if it is a known shell."""
    default_command = list(argv), undo_startup_changes(env)
    adapters = {"bash": _add_bash_hooks, "zsh": _add_zsh_hooks, "fish": _add_fish_hooks}
    add_hooks = adapters.get(os.path.basename(argv[0]))
    if add_hooks is None or env.get("TERM") == "dumb":
        return default_command
    return add_hooks(*default_command) or default_command


def quote_fish_word(word: str) -> str:
    """Quote `word` for fish, in which a backslash is an escape even between single quotes."""
    return "'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _add_bash_hooks(argv: list[str], env: dict[str, str]) -> LaunchCommand | None:
    program, *arguments = argv
    rcfile = os.path.join(env.get("HOME", "~"), ".bashrc")
    options: list[str] = []
    while arguments:
        option = arguments.pop(0)
        if option in ("--rcfile", "--init-file") and arguments:
            rcfile = arguments.pop(0)
        elif option in ("-o", "+o", "-O", "+O") and arguments:
            if arguments[0] in ("posix", "privileged"):
                return None
            options += [option, arguments.pop(0)]
        elif re.fullmatch(r"--(login|norc|noprofile|noediting)|-[il]+", option):
            options.append(option)
        else:
            return None
    if "POSIXLY_CORRECT" in env:
        return None

    script = os.path.join(STARTUP_DIRECTORY, "hooks.bash")
    is_login = any(re.fullmatch(r"--login|-i*l[il]*", option) for option in options)
    if not is_login and "--norc" not in options:
        rcfile = os.path.join(".", os.path.expanduser(rcfile))  # `.` searches PATH for a bare name
        variables = {"TERMKB_RCFILE": rcfile, **_get_host_variable()}
        return [program, "--rcfile", script, *options], {**env, **variables}

    # A login or --norc shell ignores --rcfile. In POSIX mode bash reads only $ENV, and the script
    # leaves that mode immediately. Apple's bash does not read $ENV, and would remain in it.
    if sys.platform == "darwin" and which(program, path=env.get("PATH")) == "/bin/bash":
        return None
    variables = {"ENV": script, "TERMKB_POSIX": "1", **_get_host_variable()}
    if "ENV" in env:
        variables["TERMKB_ENV"] = env["ENV"]
    if is_login and "--noprofile" not in options:
        variables["TERMKB_PROFILES"] = "1"
    if (renamed_env := _rename_bash_functions(env)) is None:
        return None
    return ([program, "--posix", *options], {**renamed_env, **variables})


def _rename_bash_functions(env: Mapping[str, str]) -> dict[str, str] | None:
    """Return `env` with identifiers as the names of its functions, as POSIX mode imports no others.

    TERMKB_FUNCTIONS lists the original names. Return None if one of them would need quoting.
    """
    renamed_env, names = {}, list[str]()
    for variable, value in env.items():
        match = re.fullmatch(r"BASH_FUNC_(.+)%%", variable, re.DOTALL)
        if match and not re.fullmatch(r"[A-Za-z_]\w*", match[1], re.ASCII):
            if not re.fullmatch(r"[\w:.+@][\w:.+@-]*", match[1]):
                return None
            variable = f"BASH_FUNC__termkb_function_{len(names)}%%"
            names.append(match[1])
        renamed_env[variable] = value
    return renamed_env | {"TERMKB_FUNCTIONS": "".join(f"{name} " for name in names)}


def _get_host_variable() -> dict[str, str]:
    return {"TERMKB_HOST": os.uname().nodename}


def _add_zsh_hooks(argv: list[str], env: dict[str, str]) -> LaunchCommand | None:
    if not all(map(_is_interactive_or_login_option, argv[1:])) or _is_zdotdir_used_by_system():
        return None
    saved_zdotdir = {"TERMKB_ZDOTDIR": env["ZDOTDIR"]} if "ZDOTDIR" in env else {}
    return argv, {**env, **saved_zdotdir, "ZDOTDIR": STARTUP_DIRECTORY, **_get_host_variable()}


def _is_zdotdir_used_by_system() -> bool:
    """Return whether the system's zshenv, which runs first, would see or set termkb's ZDOTDIR."""
    for path in ("/etc/zshenv", "/etc/zsh/zshenv"):
        if os.access(path, os.R_OK):
            with open(path, "rb") as file:
                if re.search(rb"(?m)^[^#\n]*ZDOTDIR", file.read()):
                    return True
    return False


def _add_fish_hooks(argv: list[str], env: dict[str, str]) -> LaunchCommand | None:
    for argument in argv[1:]:
        if argument not in _FISH_SUPPORTED_OPTIONS and not _is_interactive_or_login_option(
            argument
        ):
            return None
    script = quote_fish_word(os.path.join(STARTUP_DIRECTORY, "hooks.fish"))
    return [*argv, "--init-command", f"source {script}"], env


def _is_interactive_or_login_option(argument: str) -> bool:
    return bool(re.fullmatch(r"-[il]+|--login|--interactive", argument))
