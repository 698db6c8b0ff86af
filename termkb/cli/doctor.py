"""`termkb doctor`: report the environment, why suggestions were off, and which keys arrive."""

import locale
import os
import platform
import select
import shutil
from collections.abc import Iterator
from importlib import metadata
from typing import NamedTuple

from termkb.cli.arguments import CommandParser
from termkb.cli.init import SHELLS
from termkb.cli.startup_files import find_startup_files, has_startup_line
from termkb.cli.wrapped_output import abbreviate_home, print_wrapped
from termkb.config.config_text import ACTION_DESCRIPTIONS
from termkb.config.settings import Config, load_config
from termkb.frontend.key_bindings import SLOT_ACTIONS, KeyTable
from termkb.frontend.theme import Theme
from termkb.system.paths import get_config_path, get_data_directory
from termkb.terminal.console import Console
from termkb.terminal.escape import DIAGNOSTICS_REQUEST
from termkb.terminal.input_parser import InputParser, KeyPress
from termkb.terminal.key_sequences import KEYS
from termkb.wrapper.environment import is_inside_wrapper
from termkb.wrapper.shell_integration.launch_arguments import add_shell_hooks
lazy from termkb.engine.engine import Engine

#: Allows for reading the report, and for finding the keys on a phone.
_KEY_TEST_IDLE_TIMEOUT_SECONDS = 60
_READ_SIZE_BYTES = 4096
_CTRL_D = b"\x04"
#: The programs that may be between termkb and the terminal, by the variable that each one sets.
_HOST_BY_VARIABLE = {
    "SSH_CONNECTION": "ssh",
    "TMUX": "tmux",
    "STY": "screen",
    "TERMUX_VERSION": "Termux",
}
_KEY_NAME_BY_SEQUENCE = {sequence: name for name, key in KEYS.items() for sequence in key.sequences}
_ARROW_KEYS = frozenset(["up", "down", "left", "right"])
_KEY_TEST_INSTRUCTION = "Press the arrows, PgUp, PgDn and any other keys that you have. Enter ends."


class _Diagnostic(NamedTuple):
    """One item of the report."""

    topic: str
    message: str
    is_error: bool = False


def run_command(argv: list[str]) -> int:
    parser = CommandParser(
        prog="termkb doctor",
        description="Report the detected environment, why recent prompts had no suggestions, and "
        "which keys arrive. The exit status is 1 if a check fails.",
    )
    parser.add_argument("--no-keys", action="store_true", help="skip the key test")
    options = parser.parse_args(argv)
    config = load_config()
    has_error = False
    for diagnostic in _run_checks(config):
        error_prefix = "FAULT: " if diagnostic.is_error else ""
        print_wrapped(f"{diagnostic.topic}: {error_prefix}{diagnostic.message}")
        has_error |= diagnostic.is_error
    if _has_terminal():
        # Sent even if no wrapper is detected: one may be running on the ssh client's side.
        print(DIAGNOSTICS_REQUEST, end="", flush=True)
        if not options.no_keys:
            _run_key_test(config)
    return 1 if has_error else 0


def _run_checks(config: Config) -> Iterator[_Diagnostic]:
    yield _Diagnostic(f"termkb {metadata.version('termkb')}", f"Python {platform.python_version()}")
    yield _check_terminal()
    yield _check_locale(config)
    yield _check_config(config)
    yield _check_mode(config)
    yield _check_data_directory()
    for profile in dict.fromkeys(["shell", "prose", *config.bundles]):
        yield from _check_engine(profile, config)
    yield from _check_shell()
    if is_inside_wrapper():
        yield _Diagnostic("wrapped", "yes")
    else:
        yield _Diagnostic("wrapped", "no; run `termkb` for suggestions in this terminal")


def _has_terminal() -> bool:
    return os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"


def _check_terminal() -> _Diagnostic:
    terminal_type = os.environ.get("TERM")
    if not _has_terminal():
        cause = "TERM=dumb" if terminal_type == "dumb" else "none on input or output"
        return _Diagnostic("terminal", f"{cause}, so programs run without suggestions")
    size = shutil.get_terminal_size()
    hosts = [host for variable, host in _HOST_BY_VARIABLE.items() if os.environ.get(variable)]
    properties = [terminal_type or "TERM is not set", f"{size.columns}x{size.lines}", *hosts]
    return _Diagnostic("terminal", ", ".join(properties))


def _check_locale(config: Config) -> _Diagnostic:
    symbol_note = "" if Theme(config).supports_unicode else ", so ASCII symbols"
    color_note = "; NO_COLOR is set" if os.environ.get("NO_COLOR") else ""
    return _Diagnostic("locale", f"{locale.getencoding()}{symbol_note}{color_note}")


def _check_config(config: Config) -> _Diagnostic:
    if config.error_message:
        return _Diagnostic("config", config.error_message, is_error=True)
    path = get_config_path()
    absence_note = "" if os.path.exists(path) else " (absent, so defaults)"
    return _Diagnostic("config", f"{abbreviate_home(path)}{absence_note}")


def _check_mode(config: Config) -> _Diagnostic:
    flags = {config.mode: True, "tap": config.tap, "neural": config.neural}
    return _Diagnostic("mode", ", ".join(name for name, value in flags.items() if value))


def _check_data_directory() -> _Diagnostic:
    """Check that the data directory, or else its nearest existing ancestor, is writable."""
    directory = get_data_directory()
    existing_path = next(path for path in (directory, *directory.parents) if os.path.lexists(path))
    display_path = abbreviate_home(existing_path)
    if not os.path.isdir(existing_path) or not os.access(existing_path, os.W_OK | os.X_OK):
        return _Diagnostic("data", f"cannot write in {display_path}", is_error=True)
    if not shutil.disk_usage(existing_path).free:
        return _Diagnostic("data", f"no space left in {display_path}", is_error=True)
    return _Diagnostic("data", abbreviate_home(directory))


def _check_engine(profile: str, config: Config) -> Iterator[_Diagnostic]:
    """Run one query for `profile`, which exercises the libraries, the bundle and the history."""
    topic = f"{profile} engine"
    try:
        with Engine.open(profile, learn=False, config=config) as engine:
            engine.suggest("t")
            has_history = bool(engine.history(1))
            notices = engine.notices()
    except Exception as error:
        yield _Diagnostic(topic, str(error) or type(error).__name__, is_error=True)
        return
    bundle_path = config.bundles.get(profile)
    bundle_label = abbreviate_home(bundle_path) if bundle_path else "shipped bundle"
    yield _Diagnostic(topic, f"{bundle_label}, {'a history' if has_history else 'no history'}")
    yield from (_Diagnostic(topic, notice) for notice in notices)


def _check_shell() -> Iterator[_Diagnostic]:
    """Report whether $SHELL gets the wrapper's hooks, and whether it has the start-up line."""
    shell_path = os.environ.get("SHELL") or "/bin/sh"
    shell = os.path.basename(shell_path)
    has_hooks = add_shell_hooks([shell_path], {}) != ([shell_path], {})
    yield _Diagnostic("shell", f"{shell}, exit statuses {'seen' if has_hooks else 'not seen'}")
    if shell not in SHELLS:
        return
    try:
        has_line_by_path = {path: has_startup_line(path) for path in find_startup_files(shell)}
    except OSError as error:
        yield _Diagnostic("start-up line", str(error))
        return
    for path, has_line in has_line_by_path.items():
        message = f"in {abbreviate_home(path)}"
        if not has_line:
            yield _Diagnostic("start-up line", f"not {message}; `termkb init --install` adds it")
            return
        yield _Diagnostic("start-up line", message)


def _run_key_test(config: Config) -> None:
    """Print the name and the action of each key that the user presses, and a recommendation."""
    key_table, pressed_names = KeyTable(config), set[str]()
    console = Console()
    console.enter_raw_mode()
    try:
        print_wrapped(_KEY_TEST_INSTRUCTION, newline="\r\n", indentation="")
        for key_press in _read_key_presses(console.fd):
            action = key_table.action_by_sequence.get(key_press.key)
            description = ACTION_DESCRIPTIONS[action] if action else "goes to the program"
            pressed_names.add(name := _format_key_name(key_press))
            print_wrapped(f"{name}: {description}", newline="\r\n")
    finally:
        console.restore_mode()
    if _needs_arrows_preset(config, pressed_names):
        print_wrapped(
            "No PgUp or PgDn arrived. To accept the three suggestions with Down, Tab and Up, run "
            "`termkb config --edit` and set:",
            indentation="",
        )
        print('  [keys]\n  preset = "arrows"')


def _needs_arrows_preset(config: Config, pressed_names: set[str]) -> bool:
    """Return whether the keyboard has arrows but no page keys, and a slot needs a page key."""
    page_keys = {"pgup", "pgdn"}
    slot_keys = {name for action in SLOT_ACTIONS for name in config.keys[action][:1]}
    return bool(pressed_names & _ARROW_KEYS and slot_keys & page_keys) and not (
        pressed_names & page_keys
    )


def _read_key_presses(fd: int) -> Iterator[KeyPress]:
    """Yield the keys read from `fd` until Enter, Ctrl-C, Ctrl-D or the idle timeout."""
    parser = InputParser(locale.getencoding())
    while _is_readable(fd) and (data := os.read(fd, _READ_SIZE_BYTES)):
        for key_press in parser.parse_keys(data):
            if key_press.kind in ("enter", "interrupt") or key_press.key == _CTRL_D:
                return
            if key_press.kind != "reply":
                yield key_press


def _is_readable(fd: int) -> bool:
    readable_fds, _, _ = select.select([fd], [], [], _KEY_TEST_IDLE_TIMEOUT_SECONDS)
    return bool(readable_fds)


def _format_key_name(key_press: KeyPress) -> str:
    """Return the key's name in the config, or else its escaped bytes. Text is never echoed."""
    if key_press.kind in ("text", "paste"):
        return key_press.kind
    if key_press.kind == "erase":
        return "backspace"
    escaped_bytes = repr(key_press.raw)[2:-1].replace("\\x1b", "Esc ").strip()
    return _KEY_NAME_BY_SEQUENCE.get(key_press.key, escaped_bytes)
