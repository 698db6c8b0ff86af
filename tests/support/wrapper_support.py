"""Seeds and reads a user's history in-process, and builds commands that inject faults."""

import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from termkb.config.settings import load_config
from termkb.history.profile_history import ProfileHistory

LINE = "echo hello world"
#: With this history, `LINE` is the ghost text and other lines fill the strip.
DEFAULT_HISTORY = ("ls -l", "cd ..", "ls -l", "cd ..", *[LINE] * 6)
UP, LEFT, PAGE_UP, PAGE_DOWN = "\x1b[A", "\x1b[D", "\x1b[5~", "\x1b[6~"
PAUSE, FORGET, UNDO = "\x1bOS", "\x1b[19~", "\x1f"
#: Maps each key symbol in the strip to the sequence that its key sends.
SLOT_KEYS = {"↓": "\x1b[B", "⇟": PAGE_DOWN, "⇞": PAGE_UP}


def build_faulty_argv(*faults):
    """Return the argv that runs termkb after calling `faults`, functions of fault_injection.py."""
    return sys.executable, Path(__file__).with_name("fault_injection.py"), ",".join(faults)


#: For tests of the wrapper alone, which must not depend on the engine's ranking.
STUB_ENGINE_ARGV = build_faulty_argv("stub_engine")


def seed_history(user, lines, profile="shell"):
    """Record `lines` in the history of `user`, and suppress the first-run introduction."""
    with _open_history(user, profile) as history:
        for line in lines:
            assert history.record_line(line)
    user.write_file("termkb/prompts-v1")
    user.write_file(".seeded", repr(time.time()))


def read_lines_since_seeding(user, profile="shell"):
    """Return the lines that were added to the history of `user` after `seed_history`."""
    seed_time = float((user.home / ".seeded").read_text()) + 0.001
    with _open_history(user, profile, record=False) as history:
        entries = history.load_recent_lines(1000)
    return [entry.line for entry in entries if entry.time > seed_time]


def _open_history(user, profile, **options):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("TERMKB_HOME", user.env["TERMKB_HOME"])
        return closing(ProfileHistory(profile, load_config(), **options))
