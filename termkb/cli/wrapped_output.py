"""Prints messages so that they read well on a narrow terminal."""

import os
import shutil
import sys
import textwrap
from pathlib import Path

from termkb.frontend.key_recorder import CONTROL_CHARACTER


def abbreviate_home(path: Path) -> str:
    """Return `path` with `~` in place of the home directory."""
    home = os.path.expanduser("~")
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)


def print_wrapped(text: str, newline: str = "\n", indentation: str = "  ") -> None:
    """Print `text` wrapped to the terminal's width. Paths are not split, so they can be copied."""
    rows = textwrap.wrap(
        CONTROL_CHARACTER.sub(" ", text),
        shutil.get_terminal_size().columns,
        subsequent_indent=indentation,
        break_long_words=False,
        break_on_hyphens=False,
    )
    sys.stdout.flush()
    sys.stdout.buffer.write((newline.join(rows) + newline).encode(sys.stdout.encoding, "replace"))
    sys.stdout.flush()
