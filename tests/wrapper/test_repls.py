"""Suggesting, accepting and learning in real REPLs, each compared with an unwrapped instance."""

from functools import partial

import pytest
from emulated_terminal import TERMKB
from executables import require_executable
from user_home import RIGHT
from wrapper_support import LINE, build_faulty_argv, read_lines_since_seeding

SHELL = "shell", "ec", "ho hello world"
PYTHON = "python", "pr", "int('hello', 6 * 7)"
#: The program and its arguments, its prompt, the profile, what is typed, and the ghost.
REPLS = {
    "bash": (["bash"], "me$ ", *SHELL),
    "zsh": (["zsh"], "me$ ", *SHELL),
    "fish": (["fish"], "me$ ", "shell", "echo h", "ello world"),
    "dash": (["dash"], "me$ ", *SHELL),
    "python3.11": (["python3.11", "-q"], ">>> ", *PYTHON),
    "python3.15": (["python3.15", "-q"], ">>> ", *PYTHON),
    "ipython": (["ipython", "--no-banner", "--no-confirm-exit"], "]: ", *PYTHON),
    "node": (["node"], "> ", "node", "'h", "ello'.length + 1"),
    "sqlite3": (["sqlite3"], "sqlite> ", "sql", "se", "lect 6 * 7;"),
    "gdb": (["gdb", "-q"], "(gdb) ", "gdb", "pr", "int 6 * 7"),
}
ZSH_AUTOSUGGESTIONS = "/usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh"


@pytest.fixture
def start_pair(start_pair):
    """With the real engine."""
    return partial(start_pair, termkb=[TERMKB])


def assert_suggests_and_learns(start_pair, name, **keywords):
    argv, prompt, profile, typed, ghost = REPLS[name]
    line = typed + ghost
    env = {"PS1": "me$ "} if name == "dash" else {}
    pair = start_pair(*argv, prompt=prompt, knows=[line] * 3, profile=profile, env=env, **keywords)
    pair.type_and_accept_ghost(typed, ghost)
    pair.enter_line()
    # The prompt is now known, so the next line is suggested before any key.
    pair.wait_for_ghost(line)
    pair.accept_suggestion(RIGHT, equivalent_text=line)
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user, profile) == [line, line]


@pytest.mark.parametrize("name", REPLS)
def test_suggests_accepts_and_learns(start_pair, name):
    assert_suggests_and_learns(start_pair, name)


@pytest.mark.parametrize("name", ["bash", "python3.11", "sqlite3"])
def test_works_without_proc(start_pair, name):
    assert_suggests_and_learns(start_pair, name, termkb=build_faulty_argv("hide_procfs"))


def test_without_proc_a_prompt_with_no_editor_must_recur_first(start_pair):
    pair = start_pair("dash", env={"PS1": "me$ "}, termkb=build_faulty_argv("hide_procfs"))
    pair.enter_line("echo first")
    pair.enter_line("read -p 'who> ' x", prompt="who> ")
    pair.enter_line("echo private")
    pair.type_and_accept_ghost("echo h", "ello world")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["echo first", "read -p 'who> ' x", LINE]


@pytest.mark.parametrize("faults", [(), ("hide_procfs",)])
def test_cat_is_for_prose(start_pair, faults):
    keywords = {"termkb": build_faulty_argv(*faults)} if faults else {}
    pair = start_pair("cat", prompt="", knows=[], **keywords)
    pair.wrapped.wait_for(lambda: pair.wrapped.is_raw)
    pair.type_text("do you need somthing")
    pair.accept_suggestion(
        pair.wait_for_slot_key("something"), equivalent_text="\x7f" * 5 + "ething "
    )
    pair.wrapped.send("?")  # replaces the accepted space
    pair.bare.send("\x7f?")
    pair.expect_screen(cursor="something?")
    pair.send("\r", shows="something?\ndo you need something?")
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user, "prose") == ["do you need something?"]


@pytest.mark.parametrize("remote", [["bash"], ["env", "PS1=far$ ", "dash"]], ids=["bash", "dash"])
def test_behind_ssh(start_pair, sshd, remote):
    pair = start_pair(*sshd.build_ssh_argv(*remote), prompt="far$ ")
    pair.enter_line("cd .")  # dash's prompt is trusted only once it recurs
    pair.type_and_accept_ghost("ec", "ho hello world")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["cd .", LINE]


@pytest.mark.parametrize("shell", ["fish", "zsh"])
def test_a_shells_own_ghost_and_its_key_are_left_to_it(start_pair, shell):
    rc = [f"source {require_executable(ZSH_AUTOSUGGESTIONS)}"] if shell == "zsh" else []
    pair = start_pair(shell, rc=rc, knows=["echo hello"] * 9)
    pair.enter_line("echo herself")
    for key in "echo h":
        pair.send(key, cursor=key)
    pair.wait_for_ghost("erself")
    pair.wait_for_slot_key("hello")
    pair.send(RIGHT, cursor="echo herself")
    pair.enter_line()
    pair.type_text("echo h")
    pair.wait_for_ghost("erself")
    pair.accept_suggestion(pair.wait_for_slot_key("hello"), equivalent_text="ello")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["echo herself", "echo herself", "echo hello"]
