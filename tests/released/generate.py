"""Writes `data/` and `expected.json` with the termkb of the interpreter that runs it."""

import json
import shutil
import sys
from pathlib import Path

from golden.harness import TERMKB, open_terminal, run_commands, run_program

FIXTURE_DIRECTORY = Path(__file__).parent
PROJECT_DIRECTORY = Path("/tmp/project")
DATA_DIRECTORY = PROJECT_DIRECTORY / "data"
# With a shorter `key_days`, opening the fixture would eventually drop its keys.
CONFIG = """version = 1

[prompts]
"Order: " = "orders"

[bundles]
village = "bundle.sqlite"

[privacy]
patterns = ["ticket-\\\\d+"]
key_days = 36500
"""
PROMPT_PROGRAM = "while input('Order: '): pass"
DRAFT_TEXT = "Dear Åsa,\nthe pears are"


def record_prompt():
    with open_terminal(DATA_DIRECTORY, TERMKB, sys.executable, "-c", PROMPT_PROGRAM) as terminal:
        for count in (1, 2, 3):
            terminal.wait_for(lambda count=count: terminal.text.count("Order:") == count)
            for character in "quince jam":
                output_size = len(terminal.output)
                terminal.send(character)
                terminal.wait_for(lambda size=output_size: len(terminal.output) > size)
            terminal.send("\r")
        terminal.wait_for(lambda: terminal.text.count("Order:") == 4)
        terminal.send("\r")
        assert terminal.wait_for_exit() == 0


def record_draft():
    with open_terminal(DATA_DIRECTORY, TERMKB, "write") as terminal:
        terminal.wait_for("save")
        terminal.send(DRAFT_TEXT.replace("\n", "\r"))
        terminal.wait_for(
            lambda: (
                [path.read_text() for path in DATA_DIRECTORY.glob("drafts/*.txt")] == [DRAFT_TEXT]
            )
        )
        terminal.child.kill(9)


def main():
    PROJECT_DIRECTORY.mkdir()
    DATA_DIRECTORY.mkdir()
    (DATA_DIRECTORY / "config.toml").write_text(CONFIG)
    shutil.copy(FIXTURE_DIRECTORY / "corpus.txt", PROJECT_DIRECTORY)
    (PROJECT_DIRECTORY / ".zsh_history").write_text(
        ": 1600000000:0;make test\n: 1600000060:0;echo obsolete\n: 1600000120:0;make lint\n"
    )
    train = ["train", "corpus.txt", "-o", "data/bundle.sqlite", "--no-tags", "--min-counts", "1"]
    run_program(DATA_DIRECTORY, "/bin/sh", "-c", '"$@" 2>&1', "sh", TERMKB, *train)
    run_program(DATA_DIRECTORY, TERMKB, "import", ".zsh_history")
    record_draft()
    record_prompt()
    session_recorder = FIXTURE_DIRECTORY.parent / "golden" / "record_session.py"
    run_program(DATA_DIRECTORY, sys.executable, session_recorder, PROJECT_DIRECTORY)
    run_program(DATA_DIRECTORY, TERMKB, "forget", "obsolete", "--yes")
    # Opening an engine brings the index up to date with the rewritten log.
    program = "from termkb import Engine\nwith Engine.open('shell') as engine: engine.history(1)"
    run_program(DATA_DIRECTORY, sys.executable, "-c", program)

    shutil.copytree(DATA_DIRECTORY, FIXTURE_DIRECTORY / "data")
    paths = sorted(DATA_DIRECTORY.rglob("*"))
    times = {str(path.relative_to(DATA_DIRECTORY)): path.stat().st_mtime_ns for path in paths}
    logs = sorted(path.stem for path in DATA_DIRECTORY.glob("logs/*"))
    history, stats, bundle, *replays = run_commands(
        DATA_DIRECTORY,
        ["history", "--json"],
        ["stats", "--json"],
        ["bundle", "info", "data/bundle.sqlite", "--json"],
        *(["log", name] for name in logs),
    )
    expected = {
        "modification_times": times,
        "history": json.loads(history),
        "stats": {key: json.loads(stats)[key] for key in ("overall", "profiles", "slots")},
        "bundle": json.loads(bundle),
        "replays": dict(zip(logs, map(str.splitlines, replays), strict=True)),
    }
    text = json.dumps(expected, indent=1, ensure_ascii=False)
    (FIXTURE_DIRECTORY / "expected.json").write_text(text + "\n", "utf-8")
    shutil.rmtree(PROJECT_DIRECTORY)


if __name__ == "__main__":
    main()
