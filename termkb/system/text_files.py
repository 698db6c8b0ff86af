"""Streams a text file of any size, for training and evaluation."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from termkb.errors import TermkbError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK_LENGTH = 2**20


def read_text_blocks(path: Path) -> Iterator[str]:
    """Yield a plain or compressed UTF-8 file in blocks.

    A block ends at a line boundary unless the line exceeds `_BLOCK_LENGTH` characters.
    Raises TermkbError if `path` is unreadable or is not UTF-8 text.
    """
    open_file = _OPENERS.get(path.suffix.lower(), open)
    try:
        with open_file(path, "rt", encoding="utf-8-sig") as file:
            while block := file.read(_BLOCK_LENGTH) + file.readline(_BLOCK_LENGTH):
                if "\0" in block:
                    raise UnicodeError
                yield block
    except UnicodeError as error:
        raise TermkbError(f"{path}: not UTF-8 text") from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise TermkbError(f"{path}: cannot be read: {error}") from error
