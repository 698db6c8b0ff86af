"""The `--json` output of each command, and the `termkb init` lines."""

import json
import shlex
import shutil
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest
from golden.harness import TERMKB, run_commands

INPUT_DIRECTORY = Path(__file__).with_name("inputs")
RELEASED_BUNDLE = Path(__file__).parents[1] / "released" / "data" / "bundle.sqlite"
COMMANDS = {
    "history": ["history", "history --profile shell", "history --profile absent"],
    "bundle": ["bundle info bundle.sqlite"],
    "suggest": [
        "suggest 'See you tomo'",
        "suggest 'I recieve' --explain --limit 2",
        "suggest 'the 4663' --keypad --explain",
        "suggest 'make ' --profile shell --explain",
        "suggest 'import nu' --profile python --limit 5",
        "suggest 'The b' --bundle bundle.sqlite --set lu.formula=1",
    ],
    "eval": [
        "eval text.txt --bundle bundle.sqlite",
        "eval text.txt --bundle bundle.sqlite --measures keypad --sweep lu.formula=0,1",
        "eval .bash_history",
    ],
}


def assert_equivalent(actual, expected):
    """Compare JSON values, including key order and types, with a tolerance for floats."""
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        assert_equivalent(list(actual.values()), list(expected.values()))
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_equivalent(actual_item, expected_item)
    elif isinstance(expected, float) and abs(expected) < 1000:
        assert actual == pytest.approx(expected, rel=1e-4)
    else:
        assert actual == expected


def format_json(value):
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


@pytest.fixture
def data_directory(tmp_path):
    (tmp_path / "data" / "logs").mkdir(parents=True)
    shutil.copy(INPUT_DIRECTORY / "log.jsonl", tmp_path / "data" / "logs")
    return tmp_path / "data"


@pytest.mark.parametrize("name", COMMANDS)
def test_json_output_matches_the_golden_file(name, data_directory, tmp_path, load_golden):
    shutil.copy(RELEASED_BUNDLE, tmp_path)
    (tmp_path / "text.txt").write_text("The baker sells warm bread.\nThe river is wide.\n")
    (tmp_path / ".bash_history").write_text("git status\ngit diff\ngit status\n")
    commands = [[*shlex.split(command), "--json"] for command in COMMANDS[name]]
    outputs = map(json.loads, run_commands(data_directory, *commands))
    actual = dict(zip(COMMANDS[name], outputs, strict=True))
    assert_equivalent(actual, json.loads(load_golden(f"{name}.json", format_json(actual))))


def test_stats_output_matches_the_golden_file(data_directory, assert_golden):
    # In this time zone it is about noon, so the date cannot change during the test.
    utc_offset_hours = 12 - datetime.now(UTC).hour
    now = datetime.now(timezone(timedelta(hours=utc_offset_hours)))
    with (data_directory / "logs" / "log.jsonl").open("a") as log:
        for age_days in (0, 7, 13, 14):  # none of days 1 to 6, whose week depends on the weekday
            timestamp = (now - timedelta(age_days)).timestamp()
            entry = {"id": str(age_days), "time": timestamp, "profile": "python", "line": "rows"}
            print(json.dumps(entry | {"tally": {"pressed": 2, "saved": age_days + 1}}), file=log)
    (output,) = run_commands(data_directory, ["stats", "--json"], TZ=f"FIX{-utc_offset_hours:+}")
    for age_days in range(14):
        output = output.replace(f'"{now - timedelta(age_days):%Y-%m-%d}"', f'"today-{age_days}"')
    assert_golden("stats.json", format_json(json.loads(output)))


def test_init_lines_match_the_golden_file(tmp_path, assert_golden):
    commands = [["init", shell] for shell in ("bash", "zsh", "fish")]
    output = "".join(run_commands(tmp_path / "data", *commands))
    script_directory = str(Path(TERMKB).parent)
    for spelling in (f"'{script_directory}'", script_directory):
        output = output.replace(spelling, "SCRIPT_DIRECTORY")
    assert_golden("init.txt", output)
