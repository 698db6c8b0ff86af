"""The files that commit 0b293eb wrote are still read completely."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from golden.harness import TERMKB, open_terminal, run_commands, run_program
from released.generate import DRAFT_TEXT, PROMPT_PROGRAM

FIXTURE_DIRECTORY = Path(__file__).parent
EXPECTED = json.loads((FIXTURE_DIRECTORY / "expected.json").read_text("utf-8"))
ENGINE_PROGRAM = """
import json
from termkb import Engine
with Engine.open("shell") as engine:
    history = engine.history(100)
    accepted = engine.learn("echo ticket-42"), engine.learn("echo new")
    print(json.dumps([accepted, history, engine.notices()]))
"""


@pytest.fixture
def data_directory(tmp_path):
    """A copy of `data/` with its original modification times, which the index has recorded."""
    directory = shutil.copytree(FIXTURE_DIRECTORY / "data", tmp_path / "data")
    for name, time_ns in EXPECTED["modification_times"].items():
        os.utime(directory / name, ns=(time_ns, time_ns))
    return directory


def test_history_stats_and_replays_are_complete(data_directory):
    history, stats, *replays = run_commands(
        data_directory,
        ["history", "--json"],
        ["stats", "--json"],
        *(["log", name] for name in EXPECTED["replays"]),
    )
    assert json.loads(history) == EXPECTED["history"]
    assert {key: json.loads(stats)[key] for key in EXPECTED["stats"]} == EXPECTED["stats"]
    assert [replay.splitlines() for replay in replays] == list(EXPECTED["replays"].values())


@pytest.mark.parametrize("has_index", [True, False])
def test_an_engine_reads_the_history_and_leaves_the_logs_unchanged(data_directory, has_index):
    if not has_index:
        (data_directory / "index.sqlite").unlink()
    output = run_program(data_directory, sys.executable, "-c", ENGINE_PROGRAM)
    accepted, history, notices = json.loads(output)
    shell_lines = [entry["line"] for entry in EXPECTED["history"] if entry["profile"] == "shell"]
    assert history == [line.split("\n")[0] for line in shell_lines]
    assert (accepted, notices) == ([False, True], [])
    for path in (FIXTURE_DIRECTORY / "data" / "logs").iterdir():
        assert (data_directory / "logs" / path.name).read_bytes() == path.read_bytes()


def test_the_bundle_is_valid_and_gives_suggestions(data_directory):
    queries = {"The old w": "windmill", "sells warm ": "bread", "A narrow brigde": "bridge"}
    _, info, *outputs = run_commands(
        data_directory,
        ["bundle", "check", "data/bundle.sqlite"],
        ["bundle", "info", "data/bundle.sqlite", "--json"],
        *(["suggest", text, "--bundle", "data/bundle.sqlite", "--json"] for text in queries),
    )
    assert json.loads(info) == EXPECTED["bundle"]
    assert [json.loads(output)[0]["text"].split()[0] for output in outputs] == [*queries.values()]


def test_the_draft_is_recovered(data_directory):
    command = "/bin/sh", "-c", '"$0" write > letter.txt', TERMKB
    with open_terminal(data_directory, *command) as terminal:
        terminal.wait_for(DRAFT_TEXT.splitlines()[-1])
        terminal.send("y ripe\x13")  # restore, type, Ctrl-S
        assert terminal.wait_for_exit() == 0
    assert (data_directory.parent / "letter.txt").read_text("utf-8") == f"{DRAFT_TEXT} ripe\n"


def test_a_known_prompt_gets_suggestions_before_the_first_key(data_directory):
    with open_terminal(data_directory, TERMKB, sys.executable, "-c", PROMPT_PROGRAM) as terminal:
        terminal.wait_for("quince")
        terminal.send("\r")
        assert terminal.wait_for_exit() == 0
