"""Forgotten and rejected text stays out of open runs, screen text and later imports."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from data_directory import (
    find_files_containing,
    load_history_lines,
    record_lines,
)
from emulated_terminal import TERMKB

from termkb import Engine
from termkb.cli import main
from termkb.engine.prompt_context import PromptContext
from termkb.history.storage.epoch import ForgetEpoch

SECRET_LINE = "deploy Fg7secret"
#: It has the same word lengths and character classes as `SECRET_LINE`.
SIMILAR_LINE = "deploy Ok7public"
FORGET_ARGV = ["forget", "--yes", "Fg7secret"]


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("HISTFILE", raising=False)


def get_suggestions(engine, text):
    return str(
        [
            text + engine.continuation(text),
            *(suggestion.apply(text) for suggestion in engine.suggest(text)),
        ]
    )


def import_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    assert main(["import", str(path), "--profile", "shell"]) == 0


def test_forget_in_another_process_rejects_a_pending_line(home):
    with Engine.open("shell") as engine:
        output = subprocess.check_output([TERMKB, *FORGET_ARGV], text=True)
        assert output.startswith("Forgot that text in 1 open run.")
        assert not engine.learn(SECRET_LINE, exit_code=0)
        assert engine.learn("ls -l", cwd="/srv/Fg7secret")
    assert load_history_lines() == ["ls -l"] and not find_files_containing(home, "7secret")


@pytest.mark.parametrize("is_recording", [True, False])
@pytest.mark.parametrize("text", ["Fg7secret", "7secr"])
def test_forget_purges_current_and_later_screen_text(is_recording, text):
    prompt_context = PromptContext(screen_text="deploying Fg7secret\nFg8visible")
    with Engine.open("shell", learn=is_recording) as engine:
        engine.set_prompt_context(prompt_context)
        assert "Fg7secret" in get_suggestions(engine, "echo Fg7")
        assert main(["forget", "--yes", text]) == 0
        assert "secret" not in get_suggestions(engine, "echo Fg7")
        engine.set_prompt_context(prompt_context)
        assert "secret" not in get_suggestions(engine, "echo Fg7")
        assert "Fg8visible" in get_suggestions(engine, "echo Fg8")


def test_epoch_without_a_message_drops_the_pending_line_and_the_screen_text(home):
    record_lines("ls -l")
    with Engine.open("shell") as engine:
        engine.set_prompt_context(PromptContext(screen_text="Fg7earlier"))
        ForgetEpoch(home / "forgotten").advance()
        assert not engine.learn(SECRET_LINE)
        assert "earlier" not in get_suggestions(engine, "echo Fg7")
        engine.set_prompt_context(PromptContext(screen_text="Fg7output"))
        assert "output" not in get_suggestions(engine, "echo Fg7")
        assert engine.learn("make test")
        engine.set_prompt_context(PromptContext(screen_text="Fg7output\nFg7later"))
        assert "Fg7later" in get_suggestions(engine, "echo Fg7")
    assert load_history_lines() == ["ls -l", "make test"]


def test_closed_run_leaves_no_fifo():
    def list_open_fifos():
        links = (os.path.realpath(path) for path in Path("/dev/fd").iterdir())
        return {Path(link) for link in links if Path(link).is_fifo()}

    earlier_fifos = list_open_fifos()
    with Engine.open("shell", learn=False):
        fifos = list_open_fifos() - earlier_fifos
        assert [fifo.stat().st_mode & 0o777 for fifo in fifos] == [0o600]
    assert not any(fifo.exists() for fifo in fifos)


@pytest.mark.parametrize("profile", ["shell", "python"])
@pytest.mark.parametrize("word", ["Late9Passw0rd", "La-te-9P"])
def test_rejected_line_is_not_read_from_the_screen_in_any_profile(profile, word):
    with Engine.open("shell") as shell, Engine.open(profile) as engine:
        engine.set_prompt_context(
            PromptContext(screen_text=f"bash: {word}: command not found\nLater7file")
        )
        assert not shell.learn(word, exit_code=127)
        assert word not in get_suggestions(engine, "echo La") + get_suggestions(
            engine, f"echo {word[:5]}"
        )
        assert "Later7file" in get_suggestions(engine, "echo Later")


def test_stored_words_of_a_rejected_line_are_not_tainted():
    with Engine.open("shell") as engine:
        engine.learn("cd reports")
        assert not engine.learn(" ls reports")
        engine.set_prompt_context(PromptContext(screen_text="reports/quokka.txt"))
        assert "reports/quokka.txt" in get_suggestions(engine, "cat reports/q")


@pytest.mark.parametrize(
    "line",
    [
        "termkb history | grep Fg7secret",
        "termkb history Fg7secret",
        "termkb history --since 3d -l Fg7secret --json",
        "~/bin/termkb log last 2>&1 | rg Fg7secret",
        "grep Fg7secret <(termkb history --json)",
        "grep -r Fg7secret ~/.local/share/termkb",
    ],
)
def test_search_of_the_history_is_neither_learned_nor_imported(tmp_path, line):
    record_lines(line, "termkb history")
    import_lines(tmp_path / "commands", [line, "ls -l"])
    assert sorted(load_history_lines()) == ["ls -l", "termkb history"]


@pytest.mark.parametrize("index", [0, 2, 4])
def test_forgotten_line_is_not_imported_again_from_a_rotated_file(tmp_path, home, index):
    lines = ["cd src", "make test", "git status", "ls -l"]
    lines.insert(index, SECRET_LINE)
    import_lines(tmp_path / "commands", ["echo oldest", *lines])
    assert main(FORGET_ARGV) == 0
    import_lines(tmp_path / "commands", [*lines, "echo new", SIMILAR_LINE])
    assert not find_files_containing(home, "7secret")
    assert {"echo new", SIMILAR_LINE} <= set(load_history_lines())


@pytest.mark.parametrize("is_pending", [False, True])
@pytest.mark.parametrize("has_timestamps", [False, True])
def test_typed_line_is_skipped_when_the_shell_saves_it_after_forget(
    tmp_path, home, is_pending, has_timestamps
):
    with Engine.open("shell") as engine:
        engine.learn("make test")
        if is_pending:
            assert main(FORGET_ARGV) == 0
        engine.learn(SECRET_LINE)
    if not is_pending:
        assert main(FORGET_ARGV) == 0
    lines = [SIMILAR_LINE, "cd src", "make test", SECRET_LINE, "echo new"]
    if has_timestamps:
        lines = [f"#{int(time.time()) - 3 + index}\n{line}" for index, line in enumerate(lines)]
    import_lines(tmp_path / "commands", lines)
    assert sorted(load_history_lines()) == ["cd src", SIMILAR_LINE, "echo new", "make test"]
    assert not find_files_containing(home, "7secret")


def test_rejected_line_that_is_then_forgotten_is_not_imported(tmp_path):
    with Engine.open("shell") as engine:
        engine.learn("make test")
        assert not engine.learn(f" {SECRET_LINE}")
        assert main(FORGET_ARGV) == 0
    import_lines(tmp_path / "commands", ["make test", SECRET_LINE, "cd src"])
    assert sorted(load_history_lines()) == ["cd src", "make test"]


def test_forget_covers_a_history_file_that_was_never_imported(tmp_path):
    (tmp_path / ".bash_history").write_text(f"ls -l\n{SECRET_LINE}\ncd src\n")
    assert main(FORGET_ARGV) == 0
    assert main(["import", str(tmp_path / ".bash_history")]) == 0
    assert load_history_lines() == ["ls -l", "cd src"]


def test_tombstones_do_not_distinguish_secrets_of_the_same_form(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_700_000_000.0)
    contents = set()
    for pin in "4821", "9377":
        monkeypatch.setenv("TERMKB_HOME", str(tmp_path / pin))
        record_lines(f"echo {pin}")
        assert main(["forget", "--yes", pin]) == 0
        contents.add((tmp_path / pin / "forgotten-entries").read_bytes())
    assert len(contents) == 1
