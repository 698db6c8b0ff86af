"""Persists the prompts at which input has been echoed.

The file holds one checksum per prompt, and no prompt text.
"""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from termkb.system.paths import create_data_directory, get_data_directory
from termkb.text.prompt_patterns import normalize_prompt

_MAX_PROMPT_COUNT = 2000


def compute_prompt_id(program: str, prompt: str) -> str:
    """Return a 64-bit hexadecimal checksum of `program` and the normalized `prompt`."""
    # hashlib would load OpenSSL, which needs more memory than all of the relay's own code.
    data = f"{program}\0{normalize_prompt(prompt)}".encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"


def load_known_prompts() -> set[str]:
    """Return the most recently saved prompt IDs; an empty set if the file is unreadable."""
    try:
        prompt_ids = _get_prompts_path().read_text("ascii", "replace").split()
    except OSError:
        return set()
    return set(prompt_ids[-_MAX_PROMPT_COUNT:])


def save_known_prompt(prompt_id: str) -> None:
    """Append `prompt_id` to the file, ignoring I/O errors."""
    # The engine reports a full or read-only disk. A lost ID only delays the suggestions of the
    # next run by two keys.
    with suppress(OSError):
        create_data_directory(get_data_directory())
        with open(
            _get_prompts_path(), "a", opener=lambda path, flags: os.open(path, flags, 0o600)
        ) as file:
            file.write(f"{prompt_id}\n")


def is_first_run() -> bool:
    """Return whether no prompt has ever been saved."""
    return not os.path.exists(_get_prompts_path())


def _get_prompts_path() -> Path:
    return get_data_directory() / "prompts-v1"
