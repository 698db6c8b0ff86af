"""Prints, as JSON, the suggestions for every prefix of the queries in `inputs/PROFILE.txt`.

Usage: record_suggestions.py PROFILE [keypad]. It runs in a process of its own, which fixes the
hash seed and confines the patches of `disable_timeouts`.
"""

import json
import os
import re
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from termkb import Engine
from termkb.completion.command_spec import ArgumentType
from termkb.completion.providers.paths.path_provider import PathProvider
from termkb.completion.providers.registry import ProviderRegistry
from termkb.completion.shell_facts import PATH_TYPES

PROJECT_FILES = [
    *[".git/refs/heads/main", ".git/refs/heads/feature/export", ".git/refs/heads/fix/rounding"],
    *["Makefile", "README.md", "requirements.txt", "docs/install.md", "docs/usage.md"],
    *["data/apples.csv", "data/pears.csv", "data/field notes.txt", "data/äpplen.txt"],
    *["logs/worker.log", "scripts/deploy.sh", "scripts/report.py"],
    *["src/orchard/harvest.py", "src/orchard/weather.py"],
    *["tests/test_harvest.py", "tests/test_weather.py", "../../Documents/letter.txt"],
]
PROGRAMS = """apt awk cat chmod cp curl df diff docker du find git grep head jq kubectl less ln ls
make man mkdir mv npm orchardctl pip ps pytest python3 rm rsync sed sort ssh sudo systemctl tail
tar uniq vim wc xargs"""
LETTERS_TO_DIGITS = str.maketrans("abcdefghijklmnopqrstuvwxyz", "22233344455566677778889999")
KEYPAD_LINE_COUNT = 10
PROJECT_TYPES = {*PATH_TYPES, ArgumentType.PROGRAM, ArgumentType.GIT_COMMAND}


def disable_timeouts():
    """Make background loads synchronous, so that CPU load cannot change a result."""
    start_thread = threading.Thread.start

    def run_thread(thread):
        start_thread(thread)
        thread.join()

    threading.Thread.start = run_thread
    start_time = time.monotonic()
    time.monotonic = lambda: start_time


def disable_system_providers():
    """Keep this machine's packages, units, users, hosts, processes and files out of the results."""
    get_provider = ProviderRegistry.get_provider
    ProviderRegistry.get_provider = lambda registry, argument_type: (
        get_provider(registry, argument_type) if argument_type in PROJECT_TYPES else None
    )
    check_value = PathProvider.check_value
    PathProvider.check_value = lambda provider, request: (
        not request.text.startswith(("/", "../..")) and check_value(provider, request)
    )


def sort_directory_listings():
    """Make ties between paths independent of the file system's order."""
    scandir = os.scandir

    @contextmanager
    def scan_sorted(path):
        with scandir(path) as entries:
            yield iter(sorted(entries, key=lambda entry: entry.name))

    os.scandir = scan_sorted


def create_file_tree():
    """Populate $HOME and $PATH, and return the project directory."""
    project_directory = Path.home() / "projects" / "orchard"  # so that `../..` is no temporary path
    programs = [Path(os.environ["PATH"], name) for name in PROGRAMS.split()]
    for path in [*(project_directory / name for name in PROJECT_FILES), *programs]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o755 if path in programs or path.suffix == ".sh" else 0o644)
    for path in Path.home().rglob("*"):
        os.utime(path, (0, 0))
    return project_directory


def serialize_suggestions(suggestions):
    return [[item.start, item.source, float(item.probability), item.text] for item in suggestions]


def query_prefixes(engine, line):
    for length in range(len(line) + 1):
        ghost = engine.continuation(line[:length])
        yield length, ghost, serialize_suggestions(engine.suggest(line[:length], beside=ghost))


def query_keypad(engine, line):
    for word in re.finditer("[A-Za-z]+", line):
        digits = word[0].lower().translate(LETTERS_TO_DIGITS)
        for length in range(1, len(digits) + 1):
            suggestions = engine.keypad(line[: word.start()], digits[:length])
            yield word.start() + length, "", serialize_suggestions(suggestions)


def main(profile, mode="prefixes"):
    sections = Path(__file__).with_name("inputs").joinpath(f"{profile}.txt").read_text("utf-8")
    history_lines, query_lines = map(str.splitlines, sections.split("\n\n"))
    disable_timeouts()
    disable_system_providers()
    os.chdir(create_file_tree())
    sort_directory_listings()
    with Engine.open(profile) as engine:
        for line in history_lines:
            engine.learn(line, cwd=os.getcwd(), exit_code=0)
    query = query_prefixes
    if mode == "keypad":
        query, query_lines = query_keypad, query_lines[:KEYPAD_LINE_COUNT]
    # A local Python's suggestions would depend on the installed packages.
    with Engine.open(profile, learn=False, local=profile != "python") as engine:
        print(json.dumps([[line, list(query(engine, line))] for line in query_lines]))


if __name__ == "__main__":
    main(*sys.argv[1:])
