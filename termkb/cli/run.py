"""`termkb run`: run a program with suggestions.

The program is started before most of termkb is imported. Whichever part of termkb fails, the
program still runs, and exactly once.
"""

import os
import sys
from collections.abc import Callable
from functools import cache, partial
lazy from argparse import Namespace
lazy from difflib import get_close_matches

from termkb.cli import COMMANDS
from termkb.cli.run_arguments import RunArguments, parse_run_arguments
from termkb.system.runtime_tuning import limit_blas_threads
from termkb.wrapper.environment import undo_startup_changes
from termkb.wrapper.program_exec import ExecError, exec_program
lazy from termkb.bundle.reader import Bundle
lazy from termkb.cli.neural_options import resolve_neural_model
lazy from termkb.config.settings import load_config
lazy from termkb.system import procfs
lazy from termkb.wrapper.options import WrapperOptions
lazy from termkb.wrapper.session import WrapperSession


def run_command(argv: list[str]) -> int:
    options = parse_run_arguments(argv)
    try:
        return _run_program(options.program or [os.environ.get("SHELL") or "/bin/sh"], options)
    except ExecError as error:
        print(f"termkb: {error}{_format_command_hint(options.program)}", file=sys.stderr)
        return error.exit_code


def _format_command_hint(program_argv: list[str]) -> str:
    """Return a question that names the termkb command which `program_argv` resembles, or ""."""
    commands = get_close_matches("".join(program_argv[:1]), COMMANDS, n=1, cutoff=0.75)
    return f"; did you mean `termkb {commands[0]}`?" if commands else ""


def _run_program(program_argv: list[str], options: RunArguments) -> int:
    """Run the program in the wrapper and return its exit code, or else `exec` it directly."""
    environment = _get_user_environment()
    limit_blas_threads()
    if options.bundle:
        Bundle.open(options.bundle).close()  # reject an invalid --bundle before the program starts
    run_until_exit = None
    try:
        if os.isatty(0) and os.isatty(1) and environment.get("TERM") != "dumb":
            run_until_exit = _start_session(program_argv, environment, options)
    except ExecError:
        raise
    except Exception as error:
        print(f"termkb: running without suggestions: {error}", file=sys.stderr)
    if not run_until_exit:
        exec_program(program_argv, undo_startup_changes(environment))
    return run_until_exit()


def _start_session(
    program_argv: list[str], environment: dict[str, str], options: RunArguments
) -> Callable[[], int]:
    """Start the program. Return a function that relays its I/O and returns its exit code."""
    get_options = cache(partial(_load_wrapper_options, options))
    if options.neural or options.neural_model:
        get_options()  # it may download the model, which the user can interrupt
    session = WrapperSession(program_argv, environment)
    return partial(session.run_until_exit, get_options, edit=options.edit)


def _load_wrapper_options(options: RunArguments) -> WrapperOptions:
    config = load_config()
    config = config._replace(
        mode=options.mode or config.mode,
        tap=options.tap or config.tap,
        keypad=options.keypad or config.keypad,
    )
    if options.neural or options.neural_model:
        namespace = Namespace(neural=options.neural, neural_model=options.neural_model)
        config = config._replace(neural=resolve_neural_model(namespace, config.neural))
    bundle_path = options.bundle and os.path.abspath(options.bundle)
    return WrapperOptions(config, options.profile, bundle_path, learn=not options.incognito)


def _get_user_environment() -> dict[str, str]:
    """Return the environment without the LC_CTYPE that Python sets in the C locale (PEP 538)."""
    environment = dict(os.environ)
    if "LC_CTYPE" in environment and procfs.is_available():
        del environment["LC_CTYPE"]
        if (initial_value := procfs.read_initial_environment("self").get("LC_CTYPE")) is not None:
            environment["LC_CTYPE"] = initial_value
    return environment
