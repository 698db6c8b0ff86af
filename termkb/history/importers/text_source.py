"""Reads a history file's lines as a stream, any number of times."""

import codecs
import io
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from termkb.errors import TermkbError
from termkb.history.line_splitting import MAX_LINE_LENGTH

#: A pipe can be read only once, so its content is held in memory.
_MAX_PIPE_BYTES = 200 * 2**20
_BLOCK_SIZE = 2**16
#: The middle of a longer line is dropped. It stays too long to be stored, even once unescaped.
_MAX_BUFFERED_LENGTH = 10 * MAX_LINE_LENGTH
#: A crash during an append leaves a run of NUL bytes, which may straddle two blocks.
_NUL_RUN_PATTERN = re.compile(r"\0{8,}|\A\0+")


class TextSource:
    """The lines of the file at `path`, without their LF. A CR before it is kept.

    Invalid UTF-8 becomes surrogates, so that only its entry is rejected.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pipe_content: bytes | None = None
        try:
            with path.open("rb") as file:
                file_stat = os.fstat(file.fileno())
                self.first_block = file.read(_BLOCK_SIZE)
                if not stat.S_ISREG(file_stat.st_mode):
                    self._pipe_content = self.first_block + file.read(_MAX_PIPE_BYTES)
                    if file.read(1):
                        raise TermkbError(f"over {_MAX_PIPE_BYTES // 2**20} MB: save it to a file")
        except OSError as error:
            raise TermkbError(error.strerror) from error
        self.mtime = file_stat.st_mtime

    def __iter__(self) -> Iterator[str]:
        is_utf16 = self.first_block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        separator = "\r" if b"\r" in self.first_block and b"\n" not in self.first_block else "\n"
        try:
            with io.TextIOWrapper(
                io.BytesIO(self._pipe_content)
                if self._pipe_content is not None
                else self._path.open("rb"),
                encoding="utf-16" if is_utf16 else "utf-8-sig",
                errors="strict" if is_utf16 else "surrogateescape",
                newline="",
            ) as file:
                partial_line = ""
                while block := file.read(_BLOCK_SIZE):
                    text = partial_line[:_MAX_BUFFERED_LENGTH] + block.replace(separator, "\n")
                    if "\0" in text:
                        text = _NUL_RUN_PATTERN.sub("\n", text)
                    *lines, partial_line = text.split("\n")
                    yield from lines
                yield partial_line
        except OSError as error:
            raise TermkbError(error.strerror) from error
        except UnicodeError as error:
            raise TermkbError("invalid UTF-16 text: save it as UTF-8") from error
