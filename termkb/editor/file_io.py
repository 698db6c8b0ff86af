"""Loads and saves the editor's text, preserving the file's BOM and line endings."""

import os
import stat
import sys
from pathlib import Path
from typing import BinaryIO, NamedTuple

from termkb.editor.private_files import is_private_file
from termkb.errors import TermkbError
from termkb.system.atomic_write import write_file_atomically

MAX_FILE_BYTES = 8 * 1024 * 1024
_BOM = "\ufeff"

type EditTarget = TextFile | StandardStreams


class TextFormat(NamedTuple):
    """The properties of a file that are removed on loading and restored on saving."""

    bom: str = ""
    newline: str = "\n"
    has_final_newline: bool = True

    def encode_text(self, text: str) -> bytes:
        """Return `text`, which has LF line endings, as UTF-8 in this format."""
        if self.has_final_newline and text and not text.endswith("\n"):
            text += "\n"
        return (self.bom + text.replace("\n", self.newline)).encode(errors="surrogateescape")


def read_text(file: BinaryIO, display_name: str) -> tuple[str, TextFormat]:
    """Return the text of `file` with LF line endings, and its original format.

    Raise TermkbError, naming `display_name`, if it is too large or is not UTF-8 text.
    """
    data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        limit_megabytes = MAX_FILE_BYTES >> 20
        raise TermkbError(f"{display_name} is too large to edit: the limit is {limit_megabytes} MB")
    if b"\0" in data:
        raise TermkbError(f"{display_name} is a binary file, not UTF-8 text")
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        message = f"{display_name} is binary or not UTF-8 text, at line {line_number}"
        raise TermkbError(message) from None
    bom = _BOM if text.startswith(_BOM) else ""
    newline = _detect_newline(text)
    text = text.removeprefix(bom).replace(newline, "\n")
    return text, TextFormat(bom, newline, has_final_newline=not text or text.endswith("\n"))


def _detect_newline(text: str) -> str:
    """Return the line ending of `text`.

    For mixed line endings it is LF, so each CR stays in the text, shows as ^M and is saved as is.
    """
    if 0 < text.count("\r\n") == text.count("\n"):
        return "\r\n"
    return "\r" if "\r" in text and "\n" not in text else "\n"


class StandardStreams:
    """An edit target that reads standard input, if it is redirected, and writes standard output."""

    name = ""
    path: Path | None = None
    is_private = False
    version = ""

    def __init__(self) -> None:
        self.text, self._format = "", TextFormat()
        if sys.stdin and not sys.stdin.isatty():
            self.text, self._format = read_text(sys.stdin.buffer, "standard input")
        self._saved_text = ""

    def save_text(self, text: str) -> None:
        """Hold `text` for `flush_output`, as standard output may be the editor's terminal."""
        self._saved_text = text

    def flush_output(self) -> None:
        """Write the saved text. Call this after the editor has restored the screen."""
        output_format = self._format._replace(has_final_newline=True)
        sys.stdout.buffer.write(output_format.encode_text(self._saved_text))
        sys.stdout.flush()


class TextFile:
    """An edit target that is an existing or new file.

    The constructor raises TermkbError if the file could not be saved, so that no editing is lost.
    """

    def __init__(self, filename: str) -> None:
        self.name = os.path.basename(filename)
        self.path = Path(os.path.realpath(filename))
        self.text, self._format = "", TextFormat()
        self._last_stat = file_stat = self._stat_file()
        if file_stat:
            if not stat.S_ISREG(file_stat.st_mode):
                raise TermkbError(f"{filename} is not a regular file")
            with self.path.open("rb") as file:
                self.text, self._format = read_text(file, filename)
            if not os.access(self.path, os.W_OK):
                raise TermkbError(f"{filename} is read-only")
        if not os.access(self.path.parent, os.W_OK | os.X_OK):
            raise TermkbError(f"cannot save {filename}: its directory is missing or read-only")
        mode = file_stat.st_mode if file_stat else None
        # A symbolic link and its target may have different names.
        self.is_private = any(is_private_file(path, mode) for path in (Path(filename), self.path))
        #: Identifies the state of the file that `text` was read from.
        self.version = f"{file_stat.st_size} {file_stat.st_mtime_ns}" if file_stat else ""

    def save_text(self, text: str) -> None:
        """Replace the file's content atomically, preserving its mode and owner.

        If another process has modified the file, raise TermkbError. A second call overwrites it.
        """
        previous_stat, current_stat = self._last_stat, self._stat_file()
        self._last_stat = current_stat
        if current_stat and _get_change_key(current_stat) != _get_change_key(previous_stat):
            raise TermkbError("changed on disk; save again")
        mode = stat.S_IMODE(current_stat.st_mode) if current_stat else 0o666 & ~_get_umask()
        write_file_atomically(self.path, self._format.encode_text(text), mode, current_stat)

    def flush_output(self) -> None:
        """Do nothing, as `save_text` has already written the file."""

    def _stat_file(self) -> os.stat_result | None:
        try:
            return self.path.stat()
        except FileNotFoundError:
            return None


def _get_change_key(file_stat: os.stat_result | None) -> tuple[int, int, int] | None:
    """Return a value that changes when the file is modified or replaced."""
    return (file_stat.st_ino, file_stat.st_size, file_stat.st_mtime_ns) if file_stat else None


def _get_umask() -> int:
    umask = os.umask(0o077)  # it can only be read by setting it
    os.umask(umask)
    return umask
