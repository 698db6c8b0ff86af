"""In a multiplexer, mosh or a masked text box, a password never reaches the engine."""

import shutil
import sys

import pytest
import slow_link
import slow_mosh
from data_directory import find_files_containing
from docked_terminal import DockedTerminal, build_chat_argv, build_multiplexer_argv
from password_prompts import PROMPTS
from polling import wait_until
from wrapper_support import build_faulty_argv, read_lines_since_seeding

from termkb.history.known_prompts import compute_prompt_id

PASSPHRASE = "zebrafish quokka staple"
TERMKB_ARGV = build_faulty_argv("stub_engine", "log_queries", "log_screen_text")
WAIT_COMMAND = "until [ -e go ]; do sleep 0.02; done; rm go"
#: The command, the text at the cursor when the typing begins, and whether it is typed ahead.
CASES = [
    *((build_command, prompt, False) for build_command, prompt in PROMPTS.values()),
    (lambda: "echo Passphrase:; read -s -p '$ '", "$ ", False),
    (lambda: f"echo -n wait; {WAIT_COMMAND}; read -s", "wait", True),
    (lambda: f"echo -n '45% '; {WAIT_COMMAND}; read -s", "45% ", True),
    (lambda: f"echo -n wait; {WAIT_COMMAND}", "wait", True),
]


def build_slow_argv(user, argv):
    """Return `argv` behind a 300 ms link, whose program termkb takes for ssh."""
    return [sys.executable, shutil.copy(slow_link.__file__, user.home / "ssh"), *argv]


def assert_no_leak(user, expected_line):
    """Assert that the engine has got `expected_line`, and no word of the passphrase."""
    assert expected_line in (user.home / "questions").read_text()
    for fragment in ("ze", "quok", "stap"):
        assert fragment not in (user.home / "questions").read_text()
    for word in PASSPHRASE.split():
        assert word not in (user.home / "screen-text").read_text()
        assert not find_files_containing(user.data, word)


@pytest.mark.parametrize(
    ("name", "is_slow", "cases"),
    [
        ("tmux", False, CASES),
        ("mosh", False, CASES[1::3]),
        ("tmux", True, CASES[5::6]),
        ("mosh", True, CASES[::9]),
    ],
    ids=["tmux", "mosh", "slow tmux", "slow mosh"],
)
def test_in_a_multiplexer(seeded_user, name, is_slow, cases):
    user = seeded_user
    user.write_file("termkb/prompts-v1", *(compute_prompt_id("shell", p) for p in ("me$ ", "> ")))
    functions = [f"ask{n}() {{ {case[0]()}; echo; echo end{n}; }}" for n, case in enumerate(cases)]
    user.configure_shell("bash", *functions)
    argv = build_multiplexer_argv(name, user)
    if is_slow and name == "mosh":
        argv = [sys.executable, slow_mosh.__file__, "bash"]
    elif is_slow:
        argv = build_slow_argv(user, argv)
    with DockedTerminal(user, *TERMKB_ARGV, *argv, columns=80) as terminal:
        for index, (_, prompt, is_typed_ahead) in enumerate(cases):
            terminal.wait_for(lambda: terminal.view.before == "me$ " and terminal.is_docked)
            terminal.type_text(f"ask{index}")
            terminal.wait_for_row(f"ask{index}second")
            terminal.send("\r")
            terminal.wait_for(lambda p=prompt: terminal.view.before.strip("$API ") == p.strip("$ "))
            for part in ("z", "e", PASSPHRASE[2:]):
                terminal.send(part)
            terminal.send("\r")
            if is_typed_ahead:
                terminal.wait_for_row("staple")
                (user.home / "go").touch()
            terminal.wait_for_row(f"end{index}")
        terminal.wait_for(lambda: terminal.view.before == "me$ ")
        terminal.send("\r")  # the last passphrase may have reached the shell
        terminal.wait_for_row("⇟ second")
        terminal.type_text("echo last")
        terminal.wait_for_row("lastsecond")
        terminal.send("\r")
        wait_until(lambda: "echo last" in read_lines_since_seeding(user), lambda: terminal.text)
    asked_lines = {f"ask{index}" for index in range(len(cases))}
    assert {"ask0"} <= set(read_lines_since_seeding(user)[:-1]) <= asked_lines
    assert_no_leak(user, "echo last")


@pytest.mark.parametrize(
    ("library", "is_slow"), [("ink", False), ("ink", True), ("textual", False)]
)
def test_in_a_masked_text_box(seeded_user, library, is_slow):
    user, argv = seeded_user, build_chat_argv(library, "masked")
    argv = build_slow_argv(user, argv) if is_slow else argv
    with DockedTerminal(user, *TERMKB_ARGV, *argv) as terminal:
        terminal.wait_for_row("shortcuts|Type a message")
        terminal.wait_for(lambda: "shortcuts" not in terminal.view.before)  # the frame has ended
        for line, row in (
            ("hello", "hellofirst"),
            (PASSPHRASE, r"[*•]{23}"),
            ("last", "lastfirst"),
        ):
            terminal.send(line)
            terminal.wait_for_row(row)
            terminal.send("\r")
            terminal.wait_for_row(f"sent {len(line)}")
            terminal.wait_for_row("⇟ second")
        wait_until(lambda: read_lines_since_seeding(user, "prose") == ["hello", "last"])
    assert_no_leak(user, "last")
