"""The output of `termkb history`, `termkb log` and `termkb stats`."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import date, datetime

import pytest
from data_directory import (
    record_lines,
    run_history_command,
    simulate_typing,
    write_log,
)

from termkb.cli import main
from termkb.history.entry import LogEntry
from termkb.history.storage.index_reader import IndexReader
from termkb.history.usage_statistics import compute_usage_statistics
from termkb.keystrokes import Key

#: `git status` in five keys: one suggestion is accepted and undone, and another is accepted.
KEYS = [
    *simulate_typing("gi")[1],
    Key(300, "take", "mp ", accept_target="2"),
    Key(400, "undo", erased="mp "),
    Key(500, "take", "t status", accept_target="ghost"),
]
IMPRESSIONS = [("gi", ["gizmo.txt", "gimp ", "", "git status"])]
SOURCES = {"gizmo.txt": "files", "gimp ": "bundle", "git status": "history"}


def run_command(capsys, *argv):
    assert main(list(argv)) == 0
    return capsys.readouterr().out


def test_history_lists_lines_oldest_first_and_each_on_one_row(capsys):
    record_lines("echo [red]a", "for x in a\ndo :\ndone")
    record_lines("print(1)", profile="python")
    assert run_command(capsys, "history") == "echo [red]a\nfor x in a\\ndo :\\ndone\nprint(1)\n"
    assert run_history_command(capsys, "--profile", "python") == ["print(1)"]


def test_reports_on_an_empty_data_directory_create_no_file(home, capsys):
    assert run_history_command(capsys) == []
    assert run_command(capsys, "log").startswith("0 runs")
    assert "No keys saved yet" in run_command(capsys, "stats")
    assert json.loads(run_command(capsys, "stats", "--json"))["overall"]["saved"] == 0
    assert main(["log", "last"]) == 1
    assert not home.exists()


def test_log_lists_runs_and_replays_one(home, capsys):
    record_lines(
        "git status", keys=KEYS, impressions=IMPRESSIONS, sources=SOURCES, cwd="/src", exit_code=0
    )
    (log_path,) = home.glob("logs/*")
    assert run_command(capsys, "log").splitlines()[1:] == [
        f"1    {log_path.stem}",
        "     1 line, shell",
    ]
    replay = run_command(capsys, "log", "1")
    assert replay == run_command(capsys, "log", "last") == run_command(capsys, "log", log_path.stem)
    assert replay.splitlines()[0].endswith("shell  exit 0")
    assert [" ".join(row.split()) for row in replay.splitlines()[1:-1]] == [
        "in /src",
        "> git status",
        "0.00s type g",
        "0.10s type gi",
        "1: (files)",
        "2: gimp",
        "ghost: git status",
        "0.30s take 2 gimp",
        "0.40s undo gi",
        "0.50s take ghost git status",
    ]


def test_stats_count_keys_and_suggestions_and_fit_40_columns(capsys, monkeypatch):
    record_lines("git status", "git status", keys=KEYS, impressions=IMPRESSIONS)
    record_lines("print(1)", profile="python", keys=simulate_typing("print(1)")[1])
    record_lines("echo no keys known")
    stats = json.loads(run_command(capsys, "stats", "--json"))
    # `git status` is 10 characters, and needed 5 keys.
    assert stats["profiles"]["shell"] == {"lines": 2, "pressed": 10, "saved": 10, "percent": 50}
    assert stats["overall"] == {"lines": 3, "pressed": 18, "saved": 10, "percent": 35.7}
    assert stats["slots"]["2"] == {"shown": 2, "taken": 2, "undone": 2, "percent": 0}
    assert stats["slots"]["ghost"] == {"shown": 2, "taken": 2, "undone": 0, "percent": 100}

    monkeypatch.setenv("COLUMNS", "40")
    rows = run_command(capsys, "stats").splitlines()
    assert max(map(len, rows)) <= 40
    assert ["overall", "18", "10", "36%"] in [row.split() for row in rows]
    assert [row.split()[0] for row in rows[-4:]] == ["Keys", "today", "this", "overall"]
    assert "█" * 20 in rows[1] and not rows[2].strip(), "only today has lines"


def test_today_is_the_local_day_and_the_week_begins_on_monday(home):
    def build_entry(day, saved_count):
        timestamp = time.mktime(datetime(2025, 1, day, 23, 59).timetuple())
        return LogEntry(str(day), timestamp, "shell", "ls", counts={"saved": saved_count})

    write_log(home, [build_entry(5, 100), build_entry(6, 10), build_entry(8, 1)])
    with closing(IndexReader(home, print)) as reader:
        statistics = reader.query_index(
            lambda index: compute_usage_statistics(index, date(2025, 1, 8))
        )
    assert (statistics.today.saved, statistics.week.saved, statistics.overall.saved) == (1, 11, 111)
    assert [day_savings.saved for day_savings in statistics.days.values()][-4:] == [100, 10, 0, 1]


def read_reports(capsys):
    commands = ["stats", "--json"], ["log"], ["history", "--json"]
    return [run_command(capsys, *command) for command in commands]


def test_reports_after_copy_forget_and_edit_equal_those_of_a_new_index(home, capsys):
    def assert_reports_are_current(line_count):
        reports = read_reports(capsys)
        assert json.loads(reports[0])["overall"]["lines"] == line_count
        (home / "index.sqlite").unlink()
        assert read_reports(capsys) == reports

    record_lines("git status", "git stash", "git show", keys=KEYS, impressions=IMPRESSIONS)
    record_lines("print(1)", profile="python", keys=simulate_typing("print(1)")[1])
    (log_path,) = (path for path in home.glob("logs/*") if b"git" in path.read_bytes())
    copy_path = log_path.copy(log_path.with_stem("copy"))
    assert_reports_are_current(4)
    for text in "stash", "print":
        run_command(capsys, "forget", text, "--yes")
    assert_reports_are_current(2)
    for path in log_path, copy_path:
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert_reports_are_current(1)


def test_reports_are_complete_while_the_index_is_locked(home, capsys, monkeypatch):
    monkeypatch.setattr("termkb.history.storage.index_reader._LOCK_TIMEOUT_SECONDS", 0)
    record_lines("git status", keys=KEYS)
    reports = read_reports(capsys)
    with closing(sqlite3.connect(home / "index.sqlite")) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        assert read_reports(capsys) == reports


@pytest.mark.parametrize(
    ("options", "expected_indices"),
    [
        ("WEBHOOKS", [0, 3]),
        ("hook kube", [0]),
        ("100%_", [2]),
        ("écrit", [2]),
        ("gco", [1]),
        ("wehbooks", [0, 3]),
        ("wehbooks --failed", [3]),
        ("nothing", []),
        ("--cwd /src/app", [0, 1]),
        ("--cwd /src/app/api/", [1]),
        ("--cwd /", [0, 1, 2]),
        ("--since 2025-01-02", [1, 2, 3]),
        ("--until 2025-01-02", [0, 1]),
        ("--since 2025-01-02T12:00 --until 2025-01-03T23:59", [1]),
        ("--since 1w", []),
        ("--until yesterday", [0, 1, 2, 3]),
        ("--exit 0", [0]),
        ("--failed", [1, 3]),
        ("-n 2", [2, 3]),
        ("-n 1 --until 2025-01-03", [2]),
        ("webhooks --profile python", [3]),
    ],
)
def test_history_filters(home, capsys, options, expected_indices):
    rows = [
        ("shell", "kubectl logs webhooks", "/src/app", 0),
        ("shell", "git checkout main", "/src/app/api", 1),
        ("shell", "echo 100%_ Écrit", "/src/application", None),
        ("python", "for x in y:\n    send_webhooks()", None, 2),
    ]
    times = [datetime(2025, 1, day, 23, 59).timestamp() for day in range(1, 5)]
    write_log(home, [LogEntry(str(at), at, *row) for at, row in zip(times, rows, strict=True)])
    lines = run_history_command(capsys, *options.split())
    assert lines == [rows[index][1] for index in expected_indices]


def test_long_history_is_listed_whole_except_at_a_terminal(home, capsys, monkeypatch):
    lines = [f"echo {number}" for number in range(1500)]
    profiles = "shell", "shell", "sql"
    write_log(
        home, [LogEntry(line, n // 400, profiles[n % 3], line) for n, line in enumerate(lines)]
    )
    assert run_command(capsys, "history").splitlines() == run_history_command(capsys) == lines
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert run_command(capsys, "history", "--all").splitlines() == lines
    assert main(["history"]) == 0
    output, note = capsys.readouterr()
    assert output.splitlines() == lines[-1000:] and "--all" in note


@pytest.mark.parametrize("options", ["--since 01/02/2025", "-n 0", "--exit " + "9" * 30])
def test_invalid_history_option_gives_a_one_line_error(capsys, options):
    with pytest.raises(SystemExit):
        main(["history", *options.split()])
    (message,) = capsys.readouterr().err.splitlines()
    assert options.split()[1] in message


def test_corrupt_records_are_reported_once_and_erased_ones_never(home, capsys):
    record_lines("echo one", "echo two", "echo zq9word")
    assert main(["forget", "zq9word", "--yes"]) == main(["history"]) == 0
    assert capsys.readouterr().err == ""
    (log_path,) = home.glob("logs/*")
    log_path.write_text(log_path.read_text().replace('"echo one"', "echo one") + "junk\n")
    assert main(["history"]) == 0
    message = f"termkb: skipped corrupt records in log {log_path.name}\n"
    assert capsys.readouterr() == ("echo two\n", message)


def test_empty_history_at_a_terminal_lists_the_other_profiles(capsys, monkeypatch):
    record_lines("ls -l")
    assert run_command(capsys, "history", "--profile", "bash") == ""
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert (
        run_command(capsys, "history", "--profile", "bash") == "None. Profiles with lines: shell\n"
    )


@pytest.mark.parametrize(
    ("profile", "hint_count"), [("bash", 1), ("Shell", 1), ("shell", 0), ("irb", 0)]
)
def test_import_into_an_unused_profile_prints_a_hint(tmp_path, capsys, profile, hint_count):
    (file := tmp_path / "lines").write_text("ls -l\n")
    report = run_command(capsys, "import", str(file), "--profile", profile)
    assert report.count("did you mean --profile shell?") == report.count("did you") == hint_count


def test_a_search_at_a_terminal_lists_each_line_once(capsys, monkeypatch):
    lines = ["make test", "make lint", "make test"]
    record_lines(*lines)
    assert run_command(capsys, "history", "make").splitlines() == lines
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert run_command(capsys, "history", "make").splitlines() == lines[1:]
    assert run_command(capsys, "history", "make", "--all").splitlines() == lines


def test_import_report_and_log_list_fit_40_columns(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("COLUMNS", "40")
    paths = tmp_path / ".bash_history", tmp_path / ".python_history"
    for path, line in zip(paths, ["ls -l", "import os"], strict=True):
        path.write_text(f"{line}\n")
    assert "~/.bash_history" in run_command(capsys, "import", *map(str, paths)).splitlines()
    assert run_command(capsys, "log").endswith("2 lines, python import, shell\n     import\n")
