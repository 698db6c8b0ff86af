"""`termkb forget` and `Engine.forget` erase a text from every file and every open run."""

import io
import sqlite3
from contextlib import closing

import pytest
from data_directory import (
    build_impression_arguments,
    extract_lines,
    find_files_containing,
    load_history_lines,
    open_history,
    read_logged_entries,
    record_lines,
    run_history_command,
    simulate_typing,
)

from termkb import Engine
from termkb.cli import main
from termkb.errors import TermkbError


@pytest.mark.parametrize("text", ["zq9word", "echo zq9word kept", 'zq9"é\\word'])
def test_no_byte_of_a_forgotten_line_remains_while_other_runs_are_open(home, text):
    line = text if " " in text else f"echo {text} kept"
    with open_history() as shell_history, open_history("python") as python_history:
        for number in range(300):
            shell_history.record_line(f"echo filler {number}")
        shell_history.record_line(line, keys=simulate_typing(line)[1])
        python_history.record_line(line)
        shell_history.record_line(
            "echo one", **build_impression_arguments(line, line[:7], "echo filler")
        )
        assert main(["forget", text, "--yes"]) == 0
        # This suggestion was shown before `forget` ran.
        shell_history.record_line("echo two", **build_impression_arguments(line))
        for fragment in ("echo zq", "shellzq", "zq9", '"zq"', "9word", "shellword", "kept"):
            assert not find_files_containing(home, fragment)
        assert shell_history.poll_new_lines() is None
        assert extract_lines(shell_history.load_recent_lines(2)) == ["echo one", "echo two"]
    assert len(load_history_lines()) == 302
    assert read_logged_entries(home)[-2]["passed"] == ["filler"]


@pytest.mark.parametrize(
    ("profile", "text"), [("shell", "echo zq"), ("shell", "git commit -m 'Fix zq"), ("prose", "zq")]
)
def test_forgotten_line_is_not_suggested_by_any_engine(profile, text):
    def get_suggestions(engine):
        texts = [suggestion.text for suggestion in engine.suggest(text)]
        return str([engine.continuation(text), *texts])

    with Engine.open(profile) as first_engine, Engine.open(profile) as second_engine:
        for _ in range(3):
            first_engine.learn(f"{text}xmerger")
        assert "merger" in get_suggestions(first_engine)
        assert "merger" in get_suggestions(second_engine)
        assert first_engine.forget("zqxmerger") == 3
        assert second_engine.history(9) == []
        assert "merger" not in get_suggestions(first_engine) + get_suggestions(second_engine)


def test_exact_forgets_only_equal_lines(home):
    record_lines("ls -l", "ls -l src", "ls -l", "ls -l \\\n  docs", cwd="/ls -l")
    with Engine.open("shell") as engine:
        assert engine.forget("ls -l", exact=True) == 2
        assert engine.history(10) == ["ls -l src", "ls -l docs"]
        assert engine.forget("ls -l docs", exact=True) == 1
    assert [(entry["line"], entry["cwd"]) for entry in read_logged_entries(home)] == [
        ("ls -l src", "/ls -l")
    ]
    assert not find_files_containing(home, "docs")


def test_cwd_corrupt_records_backups_and_drafts_are_erased(home):
    record_lines("ls -l", cwd="/zq9word")
    (log_path,) = home.glob("logs/*")
    with log_path.open("a") as file:
        file.write('{"id":"torn","line":"echo zq9word')
    log_path.with_suffix(".jsonl~").write_bytes(log_path.read_bytes())
    (home / "drafts").mkdir()
    (draft := home / "drafts" / "letter.txt").write_text("Dear Ann,\nit is zq9word.\nBye\n")
    assert main(["forget", "zq9word", "--yes"]) == 0
    assert not find_files_containing(home, "zq9word")
    assert draft.read_text() == "Dear Ann,\nBye\n"
    assert load_history_lines() == ["ls -l"]


def test_locked_index_does_not_keep_the_line(home):
    record_lines("echo zq9word", "ls -l")
    with closing(sqlite3.connect(home / "index.sqlite")) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        assert main(["forget", "zq9word", "--yes"]) == 0
        assert not find_files_containing(home, "zq9word")
    assert load_history_lines() == ["ls -l"]


@pytest.mark.parametrize(("response", "status"), [("y\n", 0), ("\n", 1), ("no\n", 1), ("", 1)])
def test_forget_lists_the_matches_and_asks_for_confirmation(capsys, monkeypatch, response, status):
    record_lines("echo zq9word", "echo zq9word", "ls -l")
    monkeypatch.setattr("sys.stdin", io.StringIO(response))
    assert main(["forget", "zq9"]) == status
    assert "  echo zq9word  (2 times)\nForget 2 lines? [y/N]" in capsys.readouterr().out
    assert len(run_history_command(capsys)) == (3 if status else 1)


def test_blank_text_is_rejected_and_no_match_creates_no_file(home, capsys):
    assert main(["forget", " ", "--yes"]) == 1
    assert main(["forget", "zq9word"]) == 0
    assert capsys.readouterr() == (
        "No line contains that text.\n",
        "termkb: the text to forget must not be blank\n",
    )
    assert not home.exists()


def test_forget_fails_if_a_newer_log_contains_the_text(home):
    record_lines("echo zq9word")
    (home / "logs" / "new.jsonl").write_text('{"version":99}\n{"text":"zq9word"}\n')
    with (
        open_history() as history,
        pytest.raises(TermkbError, match=r"new\.jsonl"),
    ):
        history.forget_text("zq9word")
    assert find_files_containing(home, "zq9word") == ["new.jsonl"]
