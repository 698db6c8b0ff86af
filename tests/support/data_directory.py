"""Helpers that write to the user's data directory and inspect it."""

import json
from contextlib import closing

from termkb.cli import main
from termkb.config.settings import load_config
from termkb.history.profile_history import ProfileHistory
from termkb.history.storage.log_files import LogWriter
from termkb.keystrokes import Key


def find_files_containing(directory, text):
    """Return the names of the files under `directory` whose bytes contain `text`."""
    # Any two bytes may occur at random in the index's binary timestamps and numbers.
    assert len(text.encode()) > 2
    paths = (path for path in directory.rglob("*") if path.is_file())
    return [path.name for path in paths if text.encode() in path.read_bytes()]


def snapshot_directory(directory):
    """Return the modification time and the content of `directory` and of each path under it."""
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [directory, *directory.rglob("*")]
    }


def open_history(profile="shell"):
    """Return a context manager that yields a new `ProfileHistory`, and closes it on exit."""
    return closing(ProfileHistory(profile, load_config()))


def record_lines(*lines, profile="shell", **record_arguments):
    """Record `lines` in one run, passing `record_arguments` to each `record_line` call."""
    with open_history(profile) as history:
        for line in lines:
            history.record_line(line, **record_arguments)


def write_log(home, entries):
    """Write a new log with `entries`, bypassing the privacy filter and the index."""
    with closing(LogWriter(home / "logs")) as writer:
        writer.append_entries(entries)
    return writer.path


def build_impression_arguments(*suggestions):
    """Return the `record_line` arguments for history `suggestions` that were shown at `echo `."""
    return {
        "impressions": [("echo ", suggestions)],
        "sources": dict.fromkeys(suggestions, "history"),
    }


def extract_lines(records):
    """Return the `line` attribute of each of `records`."""
    return [record.line for record in records]


def load_history_lines(profile="shell"):
    """Return the lines that a new run would suggest from, oldest first."""
    with open_history(profile) as history:
        return extract_lines(history.load_recent_lines(10_000))


def read_logged_entries(home):
    """Return every log entry as a dictionary, oldest first, without using termkb's reader."""
    paths = sorted(home.glob("logs/*.jsonl"))
    records = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]
    entries = [record for record in records if "line" in record]
    return sorted(entries, key=lambda entry: entry["time"])


def run_history_command(capsys, *options):
    """Return the lines that `termkb history` lists with `options`."""
    capsys.readouterr()
    assert main(["history", "--json", *options]) == 0
    return [entry["line"] for entry in json.loads(capsys.readouterr().out)]


def simulate_typing(script):
    """Return the line and the keys that typing `script` produces. `<` stands for Backspace."""
    line, keys = "", []
    for key_index, character in enumerate(script):
        elapsed_ms = 100 * key_index
        if character == "<":
            keys.append(Key(elapsed_ms, "erase", erased=line[-1:]))
            line = line[:-1]
        else:
            keys.append(Key(elapsed_ms, "type", character))
            line += character
    return line, keys
