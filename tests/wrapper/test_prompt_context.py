"""Suggestions from a real shell's screen words, files and exit statuses."""

import subprocess

import pytest
from data_directory import find_files_containing
from emulated_terminal import TERMKB
from executables import require_executable
from user_home import (
    RIGHT,
    UserHome,
    get_text_before_cursor,
    type_and_enter_line,
    type_keys,
    wait_for_empty_prompt,
)
from wrapper_support import SLOT_KEYS, seed_history


@pytest.fixture
def user(tmp_path):
    user = UserHome(tmp_path / "user")
    seed_history(user, [])
    return user


def get_suggestion_rows(terminal):
    """Return the cursor's row, which has the ghost text, and the strip below it."""
    return "\n".join(terminal.lines[terminal.screen.cursor.y :])


def accept_suggestion(terminal, expected):
    """Wait for a suggestion that contains `expected`, and accept it with its key."""
    terminal.wait_for(lambda: expected in get_suggestion_rows(terminal))
    terminal.wait_until_idle()
    line, _, strip = get_suggestion_rows(terminal).partition("\n")
    symbols = [char for char in strip.partition(expected)[0] if char in SLOT_KEYS]
    terminal.send(RIGHT if expected in line else SLOT_KEYS[symbols[-1]])
    terminal.wait_for(lambda: expected in get_text_before_cursor(terminal))


def create_repository(directory):
    git = [
        require_executable("git"),
        "-C",
        directory,
        "-c",
        "user.name=Me",
        "-c",
        "user.email=me@example.org",
    ]
    for args in (["init"], ["commit", "--allow-empty", "-mx"], ["branch", "fix/quokka-7421"]):
        subprocess.run([*git, *args], check=True, capture_output=True)


@pytest.mark.parametrize("transport", ["local", "ssh"])
def test_a_branch_on_the_screen_is_suggested_and_not_stored(user, request, transport):
    sshd = request.getfixturevalue("sshd") if transport == "ssh" else None
    create_repository(sshd.home if sshd else user.home)
    program, prompt = (sshd.build_ssh_argv("bash"), "far$ ") if sshd else (["bash"], "me$ ")
    with user.open_terminal(TERMKB, *program, columns=100) as terminal:
        wait_for_empty_prompt(terminal, prompt)
        type_and_enter_line(terminal, "git branch | cat", prompt)
        type_keys(terminal, "git checkout fi")
        accept_suggestion(terminal, "fix/quokka-7421")
        terminal.send("\x15exit\r")
        terminal.wait_for_exit()
    assert not find_files_containing(user.data, "quokka")


@pytest.mark.parametrize("shell", ["bash", "zsh", "dash"])
def test_a_file_of_the_current_directory_is_suggested_with_quoting(user, shell):
    user.write_file("inner/quarterly report.txt", "its contents")
    with user.open_terminal(TERMKB, shell, columns=100, PS1="me$ ") as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "cd inner")
        type_keys(terminal, "cat quar")
        accept_suggestion(terminal, "report.txt")
        terminal.send("\r")
        terminal.wait_for("its contents")


def test_no_local_file_is_suggested_behind_ssh(user, sshd):
    user.write_file("quarterly-7421.txt")
    with user.open_terminal(TERMKB, *sshd.build_ssh_argv("bash"), columns=100) as terminal:
        wait_for_empty_prompt(terminal, "far$ ")
        type_keys(terminal, "git sta")
        terminal.wait_for("status")
        terminal.send("\x15")
        wait_for_empty_prompt(terminal, "far$ ")
        type_keys(terminal, "cat quar")
        terminal.wait_until_idle()
        assert b"7421" not in terminal.output


def test_a_deleted_file_is_not_suggested_but_the_flags_are(user):
    user.configure_shell("bash", "play() { :; }")
    user.write_file("old.mp4")
    with user.open_terminal(TERMKB, "bash", columns=100) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "play -a -b old.mp4")
        terminal.wait_for(lambda: find_files_containing(user.data, "old.mp4"))
        type_and_enter_line(terminal, "rm old.mp4")
        type_keys(terminal, "play ")
        terminal.wait_for(lambda: "-a -b" in get_suggestion_rows(terminal))
        assert "old" not in get_suggestion_rows(terminal)


@pytest.mark.parametrize("shell", ["bash", "zsh", "dash"])
def test_a_line_that_was_not_found_is_corrected_and_not_suggested_again(user, shell):
    require_executable("git")
    with user.open_terminal(TERMKB, shell, columns=100, PS1="me$ ") as terminal:
        wait_for_empty_prompt(terminal)
        type_keys(terminal, "gi")
        terminal.wait_for(lambda: "git" in get_suggestion_rows(terminal))  # PATH has been listed
        terminal.send("\x15")
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "grep xyzzy .profile")
        type_and_enter_line(terminal, "gti status")
        accept_suggestion(terminal, "git status")
        terminal.send("\r")
        wait_for_empty_prompt(terminal)
        type_keys(terminal, "grep x")  # which failed too, but was found
        terminal.wait_for(lambda: "xyzzy" in get_suggestion_rows(terminal))
        terminal.send("\x15")
        wait_for_empty_prompt(terminal)
        type_keys(terminal, "gt")
        terminal.wait_until_idle()
        assert "gti" not in get_suggestion_rows(terminal)


def test_a_line_that_a_repl_rejects_is_corrected_on_the_next(user):
    with user.open_terminal(TERMKB, require_executable("sqlite3")) as terminal:
        wait_for_empty_prompt(terminal, "sqlite> ")
        type_and_enter_line(terminal, "select 1;", "sqlite> ")
        type_and_enter_line(terminal, "selct 7421;", "sqlite> ")
        accept_suggestion(terminal, "select 7421;")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_program_is_found_on_the_path_that_the_start_up_file_sets(user, shell):
    user.write_file("tools/quokkactl")
    (user.home / "tools/quokkactl").chmod(0o755)
    user.configure_shell(shell, 'export PATH="$HOME/tools:$PATH"')
    with user.open_terminal(TERMKB, require_executable(shell), columns=100) as terminal:
        wait_for_empty_prompt(terminal)
        type_keys(terminal, "quok")
        accept_suggestion(terminal, "quokkactl")
        assert b"path=" not in terminal.output
