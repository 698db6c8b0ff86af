"""Finds a shell's start-up files, and adds or removes the line of `termkb init`."""

import itertools
import os
import re
import stat
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from termkb.errors import TermkbError
from termkb.system.atomic_write import write_file_atomically

#: bash reads only the first of these that exists.
_BASH_LOGIN_FILES = (".bash_profile", ".bash_login", ".profile")
#: The printed line, or a command that prints it at each start.
_STARTUP_LINE_PATTERN = (
    rb"(?m)^(?P<indentation>[ \t]*)(?:(?P<printed>(?:case|status) .* termkb init .* # termkb)"
    rb"""|eval ["']?\$\([^\s;]*termkb['"]? init \w+\)["']?"""
    rb"|[^\s;#]*termkb'? init fish *\| *source)"
    rb"[ \t]*\r?(?:\n|\Z)"
)
#: What must stay above the line: a byte order mark, a `#!` line, and variables that termkb reads.
_PREAMBLE_PATTERN = (
    rb"(?:\xef\xbb\xbf)?(?:#!.*\n)?(?:(?:(?!.*instant-prompt).*\n)*"
    rb"(?:export|set -\w+) (?:TERMKB_HOME|XDG_DATA_HOME|XDG_CONFIG_HOME)\b.*(?<!\\)\n)?"
)
_BACKUP_SUFFIX = ".termkb-backup"
_ZSH_TIMEOUT_SECONDS = 5
_NEW_FILE_MODE = 0o644


def find_startup_files(shell: str) -> list[Path]:
    """Return the files that need the line, so that it runs in login and non-login shells."""
    if shell != "bash":
        return list_candidate_files(shell)
    rc_file, *login_files = list_candidate_files(shell)
    login_file = next(filter(os.path.exists, login_files), login_files[-1])
    sourced_text = _read_file(login_file)
    if re.search(rb"(?m)^[^#\n]*\.profile", sourced_text):
        sourced_text += b"\n" + _read_file(login_files[-1])
    reads_rc_file = re.search(rb"(?m)^[^#\n]*\.bashrc", sourced_text)
    return [rc_file] if reads_rc_file else [rc_file, login_file]


def list_candidate_files(shell: str) -> list[Path]:
    """Return each file to which the line may have been added, starting with the usual one."""
    home = Path.home()
    if shell == "fish":
        return [Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "fish/config.fish")]
    if shell == "zsh":
        return [Path(_read_zdotdir() or home, ".zshrc")]
    return [home / name for name in (".bashrc", *_BASH_LOGIN_FILES)]


def has_startup_line(path: Path) -> bool:
    """Return whether `path` runs `termkb init`, in any form."""
    return bool(re.search(rb"(?m)^[^#\n]*termkb['\"]? init ", _read_file(path)))


def add_startup_line(path: Path, line: str) -> tuple[int, Path | None] | None:
    """Put `line` near the top of `path`, or in place of an outdated one.

    Return its line number and the backup's path (None for a new file), or None if `path` has it.
    """
    old_text, encoded_line = _read_file(path), os.fsencode(line)
    match = re.search(_STARTUP_LINE_PATTERN, old_text)
    if match and match["printed"] not in (None, encoded_line):
        start, end = match.span("printed")
    elif has_startup_line(path):
        return None
    else:
        preamble = re.match(_PREAMBLE_PATTERN, old_text)
        start = end = preamble.end() if preamble else 0
        encoded_line += b"\n"
    _require_writable(path)
    backup_path = None
    if path.exists():
        backup_path = next(name for name in _iter_backup_paths(path) if not os.path.lexists(name))
        write_file_atomically(backup_path, old_text)
    _write_file(path, old_text[:start] + encoded_line + old_text[end:])
    return old_text.count(b"\n", 0, start) + 1, backup_path


def remove_startup_line(path: Path) -> bool:
    """Remove the line from `path`, and return whether it was there.

    A backup that equals the result is deleted, and so is a file that only had the line.
    """
    old_text = _read_file(path)
    bom = b"\xef\xbb\xbf" * old_text.startswith(b"\xef\xbb\xbf")
    # An indented line may be the only command of a block, which must not become empty.
    new_text = bom + re.sub(
        _STARTUP_LINE_PATTERN,
        lambda match: match["indentation"] and match["indentation"] + b"true\n",
        old_text.removeprefix(bom),
    )
    if new_text == old_text:
        return False
    _require_writable(path)
    backup_paths = list(itertools.takewhile(os.path.lexists, _iter_backup_paths(path)))
    if new_text or backup_paths or path.is_symlink():
        _write_file(path, new_text)
    else:
        path.unlink()
    if backup_paths and _read_file(backup_paths[-1]) == new_text:
        backup_paths[-1].unlink()
    return True


def _iter_backup_paths(path: Path) -> Iterator[Path]:
    yield path.with_name(path.name + _BACKUP_SUFFIX)
    for number in itertools.count(2):
        yield path.with_name(f"{path.name}{_BACKUP_SUFFIX}-{number}")


def _read_zdotdir() -> str:
    """Return ZDOTDIR as zsh sees it after .zshenv, which need not export it."""
    with suppress(OSError, subprocess.SubprocessError):
        output = subprocess.check_output(
            ["zsh", "-c", r'printf "\n%s" "${ZDOTDIR-}"'],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_ZSH_TIMEOUT_SECONDS,
        )
        return os.fsdecode(output.rpartition(b"\n")[2])
    return os.environ.get("ZDOTDIR", "")


def _read_file(path: Path) -> bytes:
    """Return the content of `path`, or b"" if it does not exist. Other errors are raised."""
    try:
        return path.read_bytes()
    except FileNotFoundError, NotADirectoryError:
        return b""


def _require_writable(path: Path) -> None:
    # A rename would replace a read-only file, such as one that a dotfile manager has generated.
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise TermkbError(f"{path} is read-only; edit its source, or change its mode")


def _write_file(path: Path, data: bytes) -> None:
    """Replace the file that `path` links to, keeping its mode and owner."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    status = target.stat() if target.exists() else None
    mode = stat.S_IMODE(status.st_mode) if status else _NEW_FILE_MODE
    write_file_atomically(target, data, mode, status)
