"""The `termkb` entry point. It imports only the module of the requested command."""

import os
import signal
import sys
from importlib import import_module
lazy from importlib.metadata import version

from termkb.errors import TermkbError
from termkb.system.bytecode_cache import enable_bytecode_cache
from termkb.system.runtime_tuning import limit_blas_threads
lazy from termkb.cli.key_help import print_keys

#: Maps each command to its module, which defines `run_command(argv) -> int`, and its summary.
COMMANDS = {
    "run": ("run", "run a program with suggestions"),
    "write": ("write", "compose prose"),
    "suggest": ("suggest", "print suggestions for a text"),
    "import": ("import_history", "learn histories or text"),
    "history": ("history", "list learned lines"),
    "forget": ("forget", "permanently delete lines"),
    "log": ("log", "list or replay keystroke logs"),
    "stats": ("stats", "show keystroke savings"),
    "init": ("init", "start termkb in every terminal"),
    "config": ("config", "show or edit the settings"),
    "doctor": ("doctor", "diagnose missing suggestions"),
    "train": ("train", "build a bundle from text"),
    "bundle": ("bundle", "inspect or shrink a bundle"),
    "eval": ("evaluate", "evaluate a bundle on a text"),
}

_USAGE = """\
usage: termkb [OPTIONS] [PROGRAM ARG...]
       termkb COMMAND [ARG...]

Runs PROGRAM (default: your shell) with
predictive text. For more, run `termkb
help COMMAND` or `termkb help keys`.

commands:"""


def main(argv: list[str] | None = None) -> int:
    """Run the command in `argv` and return its exit code. The default command is `run`."""
    arguments = sys.argv[1:] if argv is None else argv
    if arguments[:1] in (["-h"], ["--help"]):
        return _run_help([])
    if arguments[:1] == ["help"]:
        return _run_help(arguments[1:])
    if arguments == ["--version"]:
        print("termkb", version("termkb"))
        return 0
    if arguments and arguments[0] in COMMANDS:
        return _dispatch_command(arguments[0], arguments[1:])
    return _dispatch_command("run", arguments)


def _run_help(topics: list[str]) -> int:
    """Print the help for a command and its subcommand, for the keys, or else the overview."""
    if topics and topics[0] in COMMANDS:
        # After a program's name, `run` would pass --help to that program.
        subcommands = [] if topics[0] == "run" else topics[1:]
        return _dispatch_command(topics[0], [*subcommands, "--help"])
    if topics == ["keys"]:
        print_keys()
    elif topics in ([], ["help"], ["-h"], ["--help"]):
        print(_USAGE)
        for command, (_, summary) in COMMANDS.items():
            print(f" {command:8}{summary}")
    else:
        print(f"termkb help: no command {topics[0]!r}; `termkb help` lists them", file=sys.stderr)
        return 2
    return 0


def _dispatch_command(command: str, arguments: list[str]) -> int:
    """Import and run `command`. Return its exit code, or one for the exception that ended it."""
    enable_bytecode_cache()
    if command != "run":  # `run` does so itself, after it copies the environment for its program
        limit_blas_threads()
    module_name, _ = COMMANDS[command]
    try:
        exit_code: int = import_module(f"termkb.cli.{module_name}").run_command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. Python's flush at exit must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (TermkbError, OSError) as error:
        print(f"termkb: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return exit_code
