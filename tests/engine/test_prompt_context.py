"""Suggestions from the prompt's context: files, programs and the screen."""

import os
import subprocess
import threading
import time

import pytest
from executables import require_executable

from termkb.completion.background_cache import wait_for_loads
from termkb.engine.prompt_context import PromptContext


@pytest.mark.parametrize("quote", ["", '"', "'"])
@pytest.mark.parametrize(
    "name", ["quarry.txt", "quarry notes (old).txt", "quarry;ls&.txt", "quarré"]
)
def test_a_file_name_is_quoted_for_the_shell(shell, working_directory, name, quote):
    (working_directory / name).write_text("content")
    line = next(line for line in shell.get_suggested_lines(f"cat {quote}quar") if name[-4:] in line)
    assert subprocess.run(["sh", "-c", line], capture_output=True, text=True).stdout == "content"


def test_a_name_with_a_control_character_is_not_suggested(shell, working_directory):
    (working_directory / "quarry\nreboot").touch()
    (working_directory / "quarry\x1b[2J").touch()
    assert all(line.isprintable() for line in shell.get_all_lines("cat qua"))


def test_cd_completes_only_directories_and_nested_paths_complete(shell, working_directory):
    (working_directory / "quarry").mkdir()
    (working_directory / "quarry" / "granite.txt").touch()
    (working_directory / "quartz.txt").touch()
    assert "cd quarry/" in shell.get_suggested_lines("cd qu")
    assert "cd quartz.txt" not in shell.get_all_lines("cd qu")
    assert "less quarry/granite.txt" in shell.get_suggested_lines("less quarry/")


def test_a_recent_token_is_not_suggested_as_a_nonexistent_path_component(shell, working_directory):
    for number in range(80):
        (working_directory / "quarry" / f"stone{number}").mkdir(parents=True)
    shell.learn_lines("sleep pebble", "echo pebble")
    lines = shell.get_suggested_lines("cd quarry/")
    assert {line.rstrip("0123456789/") for line in lines} == {"cd quarry/stone"}


@pytest.mark.parametrize("is_packed", [False, True])
def test_git_branches_are_suggested_from_the_repository(shell, working_directory, is_packed):
    require_executable("git")
    git = "git -c user.name=T -c user.email=t@example.org"
    script = f"git init -b main; {git} commit --allow-empty -m x; git branch quarry/stone"
    script += "; git branch quota; git branch -d quota; mkdir src; touch src/quartz.txt"
    subprocess.run(
        ["sh", "-ec", script + "; git gc" * is_packed], cwd=working_directory, check=True
    )
    shell.engine.set_prompt_context(PromptContext(str(working_directory / "src")))
    assert shell.engine.continuation("git merge q") == "uarry/stone "
    assert shell.engine.continuation("git push -u origin quarry/") == "stone "
    assert shell.get_suggested_lines("git switch ")[0] == "git switch quarry/stone"
    assert "git checkout quota" not in shell.get_suggested_lines("git checkout qu")
    assert "git checkout quartz.txt" in shell.get_suggested_lines("git checkout quart")
    assert "git checkout ../src/quartz.txt" in shell.get_suggested_lines("git checkout ../")
    assert "git checkout -b quarry/" not in shell.get_all_lines("git checkout -b qu")


def test_no_local_file_is_suggested_at_a_remote_prompt(shell, working_directory):
    (working_directory / "quarry.txt").touch()
    assert "cat quarry.txt" in shell.get_suggested_lines("cat qua")
    shell.engine.set_prompt_context(PromptContext(cwd=None))
    assert "cat quarry.txt" not in shell.get_all_lines("cat qua")


def test_a_history_line_is_truncated_before_a_deleted_file(shell, working_directory):
    (working_directory / "old.mp4").touch()
    shell.learn_lines("play -a -b old.mp4", cwd=working_directory, exit_code=0)
    assert "play -a -b old.mp4" in shell.get_all_lines("play ")
    (working_directory / "old.mp4").unlink()
    shell.learn_lines("pwd")
    lines = shell.get_all_lines("play ")
    assert "play -a -b" in [line.rstrip() for line in lines]
    assert not [line for line in lines if "old" in line]


def test_an_unknown_program_keeps_the_arguments_that_it_was_run_with(shell):
    shell.learn_lines("quarryplay -a -b old.mp4")
    assert "quarryplay -a -b old.mp4" in shell.get_suggested_lines("quar")


def test_lines_from_the_working_directory_rank_first(shell):
    shell.learn_lines("echo granite", cwd="/quarry")
    shell.learn_lines("echo gravel", cwd="/pit")
    shell.learn_lines(*["ls", "pwd"] * 4)
    for directory, line in [("/quarry", "echo granite"), ("/pit", "echo gravel")]:
        shell.engine.set_prompt_context(PromptContext(directory))
        assert shell.get_suggested_lines("echo gr")[0] == line


def test_a_program_on_the_path_is_suggested_and_never_run(shell, working_directory, monkeypatch):
    program = working_directory / "quarryctl"
    program.write_text(f"#!/bin/sh\n: > {working_directory}/ran")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(working_directory))
    assert "quarryctl" in shell.get_suggested_lines("quar")
    assert not (working_directory / "ran").exists()


def test_a_prefix_of_an_installed_program_does_not_count_as_installed(
    shell, working_directory, monkeypatch
):
    (working_directory / "dockerd").touch(0o755)
    monkeypatch.setenv("PATH", str(working_directory))
    assert shell.engine.continuation("dock") == "erd "


def test_a_large_directory_is_reread_only_after_a_change(shell, working_directory, monkeypatch):
    def wait_until_suggested(name):
        deadline = time.monotonic() + 30
        while f"cat {name}" not in shell.get_suggested_lines(f"cat {name[:4]}"):
            assert time.monotonic() < deadline

    def scan_slowly(path):
        if os.path.samefile(path, working_directory):
            scanned_paths.append(path)
            time.sleep(0.05)
        return scandir(path)

    subprocess.run([require_executable("git"), "init", "-q"], check=True)
    for name in (*map(str, range(6000)), "quarry.txt"):
        (working_directory / name).touch()
    scanned_paths, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", scan_slowly)
    monkeypatch.setattr("termkb.completion.background_cache.LOAD_WAIT_SECONDS", 0.02)
    wait_until_suggested("quarry.txt")
    wait_for_loads(time.monotonic() + 30)
    scanned_paths.clear()
    shell.learn_lines("pwd")
    assert "cat quarry.txt" in shell.get_suggested_lines("cat quar")
    wait_for_loads(time.monotonic() + 30)
    assert not scanned_paths
    (working_directory / "pebble.txt").touch()
    shell.learn_lines("pwd")
    wait_until_suggested("pebble.txt")


def test_a_blocked_directory_read_does_not_block_a_query(shell, working_directory, monkeypatch):
    (working_directory / "quarry.txt").touch()
    release_event, scandir = threading.Event(), os.scandir

    def scan_after_release(path):
        if os.path.samefile(path, working_directory):
            release_event.wait()
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scan_after_release)
    monkeypatch.setattr("termkb.completion.background_cache.LOAD_WAIT_SECONDS", 0.02)
    assert "cat quarry.txt" not in shell.get_all_lines("cat qua")
    release_event.set()
    deadline = time.monotonic() + 30
    while "cat quarry.txt" not in shell.get_suggested_lines("cat qua"):
        assert time.monotonic() < deadline


@pytest.mark.parametrize(
    ("profile", "screen", "text", "word"),
    [
        ("shell", "* main\n  feature/zq-login", "git checkout fe", "feature/zq-login"),
        ("shell", "CONTAINER ID  IMAGE\n4c01db0b339c  nginx", "docker logs 4", "4c01db0b339c"),
        ("sql", " id | shipped_on\n----+-----\n  1 | never", "select sh", "shipped_on"),
    ],
)
def test_a_word_on_the_screen_is_suggested_but_not_stored(
    session, home, profile, screen, text, word
):
    user = session(profile)
    user.engine.set_prompt_context(PromptContext(screen_text=screen))
    suggestions = [suggestion.apply(text) for suggestion in user.engine.suggest(text)]
    assert word in [line.split()[-1] for line in suggestions]
    user.learn_lines(f"{text}x", shown=[(text, suggestions)])
    user.engine.close()
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert f"{text}x".encode() in stored
    assert word.encode() not in stored


@pytest.mark.parametrize(
    ("profile", "text", "expected_suffix"),
    [
        ("shell", "mkdir zorbles && cd zo", "rbles"),
        ("shell", "touch zorbles/a.c; cat zo", "rbles"),
        ("python", "[zorble.name for zo", "rble"),
        ("sql", "select zorble_kind, count(*) from t group by zorble_k", "ind"),
    ],
)
def test_a_name_from_earlier_in_the_line_is_completed(session, profile, text, expected_suffix):
    assert session(profile).engine.continuation(text).startswith(expected_suffix)


def test_no_english_word_is_suggested_as_a_meta_command(session):
    sql = session("sql")
    assert "create table important" in sql.get_all_lines("create table impor")
    assert ".important" not in sql.get_all_lines(".impor")
    assert ".schema" in sql.get_suggested_lines(".sch")


def test_a_secret_from_earlier_in_the_line_is_not_suggested(shell):
    assert "HOST=zq9hunter ping zq9hunter" in shell.get_all_lines("HOST=zq9hunter ping zq")
    assert not any(
        line.count("hunter") > 1 for line in shell.get_all_lines("PASSWORD=zq9hunter ping zq")
    )


def test_a_secret_on_the_screen_is_not_suggested(shell):
    shell.engine.set_prompt_context(
        PromptContext(screen_text="DB_PASSWORD=zq9hunter\nHOST=zq9server")
    )
    assert "ping zq9server" in shell.get_suggested_lines("ping zq")
    assert "ping zq9hunter" not in shell.get_all_lines("ping zq")


def test_a_deleted_file_is_not_suggested_from_old_output(shell, working_directory):
    for name in ("quarry.txt", "quartz.txt"):
        (working_directory / name).touch()
    context = PromptContext(str(working_directory), "quarry.txt  quartz.txt")
    shell.engine.set_prompt_context(context)
    assert "cat quarry.txt" in shell.get_suggested_lines("cat qua")
    (working_directory / "quarry.txt").unlink()
    os.utime(
        working_directory, ns=(0, 0)
    )  # the mtime resolution may be coarser than this test's duration
    shell.learn_lines("rm quarry.txt", cwd=working_directory)
    shell.engine.set_prompt_context(context)
    assert "cat quartz.txt" in shell.get_suggested_lines("cat qua")
    assert not {"cat quarry.txt", "rm quarry.txt"} & {
        *shell.get_suggested_lines("cat qua"),
        *shell.get_suggested_lines("rm "),
    }


def test_only_table_cells_are_suggested_from_the_screen_for_an_empty_prefix(shell):
    shell.engine.set_prompt_context(
        PromptContext(screen_text='Enter ".help" for hints.\n* zq-login')
    )
    assert "cat zq-login" in shell.get_all_lines("cat ")
    assert not {"cat .help", "cat hints"} & {*shell.get_all_lines("cat ")}
    assert not [line for line in shell.get_all_lines('git commit -m "') if "zq" in line]


@pytest.mark.parametrize("command", ["ssh ", "mkdir ", "git merge "])
def test_no_file_is_suggested_for_a_command_without_file_operands(
    shell, working_directory, command
):
    (working_directory / "quarry").touch()
    assert not [line for line in shell.get_all_lines(command) if "quarry" in line]
