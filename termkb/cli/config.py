"""`termkb config`: show the config file's path and the effective settings, or edit the file."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from termkb.cli.arguments import CommandParser
from termkb.config.config_text import format_settings, format_template
from termkb.config.settings import load_config_and_warn
from termkb.errors import TermkbError
from termkb.system.atomic_write import write_file_atomically
from termkb.system.paths import get_config_path

_FALLBACK_EDITORS = ("editor", "nano", "vim", "vi")


def run_command(argv: list[str]) -> int:
    parser = CommandParser(
        prog="termkb config",
        description="Print the config file's path and the effective settings, as TOML. The exit "
        "status is 1 if the file has an error.",
    )
    parser.add_argument(
        "--edit",
        action="store_true",
        help="open the file in $VISUAL or $EDITOR; a new one lists every setting in comments",
    )
    options = parser.parse_args(argv)
    path = get_config_path()
    if options.edit:
        _edit_file(path)
    config = load_config_and_warn()
    if not options.edit:
        absence_note = "" if os.path.exists(path) else "\n# (absent: these are the defaults)"
        # Last, since the settings are longer than a phone's screen.
        text = f"{format_settings(config)}\n# {path}{absence_note}\n"
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    return 1 if config.error_message else 0


def _edit_file(path: Path) -> None:
    """Create `path` from the template if it does not exist, and run the user's editor on it."""
    editor_argv = _find_editor()
    if not os.path.lexists(path):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        write_file_atomically(path, format_template().encode())
    if exit_code := subprocess.call([*editor_argv, path]):
        raise TermkbError(f"the editor {editor_argv[0]} exited with status {exit_code}")


def _find_editor() -> list[str]:
    """Return the editor's argv, without the file."""
    for variable in ("VISUAL", "EDITOR"):
        if command := os.environ.get(variable, "").strip():
            try:
                argv = [command] if os.path.isfile(command) else shlex.split(command)
            except ValueError as error:
                raise TermkbError(f"${variable} is not a valid command: {error}") from None
            if not shutil.which(argv[0]):
                raise TermkbError(f"${variable} names {argv[0]}, which is not installed")
            return argv
    if editor := next(filter(shutil.which, _FALLBACK_EDITORS), None):
        return [editor]
    raise TermkbError("no editor is installed; set $EDITOR")
