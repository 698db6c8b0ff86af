"""Full-screen programs, job control, signals and exit statuses."""

import os
import shlex
import signal
import termios

import pytest
from emulated_terminal import TERMKB
from executables import require_executable
from user_home import get_text_after_cursor, wait_for_empty_prompt
from wrapper_support import LINE, STUB_ENGINE_ARGV, read_lines_since_seeding

TEXT_FILES = {"text": "\n".join(f"row {number}" for number in range(1, 40))}


def assert_suggestions_return(pair, *earlier_lines):
    pair.expect_screen(cursor="me$ ")
    pair.type_and_accept_ghost("echo h", "ello world")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == [*earlier_lines, LINE]


def assert_no_overlay(pair):
    pair.wrapped.wait_for(lambda: pair.wrapped.view == pair.bare.view)


def test_vim(start_pair):
    pair = start_pair()
    pair.type_text("vim -u NONE -n")
    pair.send("\r", shows="~")
    pair.send("i$ ", cursor="$ ")
    pair.type_text("echo h")
    pair.send("\x1b[C\r", shows="$ echo h\n")
    assert_no_overlay(pair)
    pair.send("\x1b:q!\r", cursor="me$ ")
    assert_suggestions_return(pair, "vim -u NONE -n")


@pytest.mark.parametrize("command", ["less text", "less -X text"])
def test_less(start_pair, command):
    require_executable("less")
    pair = start_pair(files=TEXT_FILES)
    pair.type_text(command)
    pair.send("\r", shows="row 9")
    pair.send("\x1bOB", shows="row 10")
    pair.type_text("/row 25")
    assert_no_overlay(pair)
    pair.send("\r", shows="row 27")
    pair.send("q", cursor="me$ ")
    assert_suggestions_return(pair, command)


def test_top(seeded_user):
    with seeded_user.open_terminal(*STUB_ENGINE_ARGV, "bash") as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE)
        terminal.send(f"{require_executable('top')} -p 1\r")
        terminal.wait_for("PID")
        terminal.output = b""
        terminal.send("L")
        terminal.wait_for("Locate string")
        terminal.send("ec")
        terminal.wait_for("string ec")
        terminal.send("\r")
        terminal.wait_for(lambda: "Locate" not in terminal.text)
        assert b"hello" not in terminal.output
        terminal.send("q")
        wait_for_empty_prompt(terminal)
        terminal.send("echo h")
        terminal.wait_for(
            lambda: get_text_after_cursor(terminal) == "ello world" and "↓" in terminal.text
        )


def test_a_program_that_dies_in_the_alternate_screen(start_pair):
    pair = start_pair(rc=[r"die() { printf '\e[?1049h\e[H\n'; }"])
    pair.type_text("die")
    pair.send("\r")
    pair.wrapped.wait_for(lambda: "me$ die" not in pair.wrapped.view.above)
    pair.expect_screen(cursor="me$ ")
    pair.type_and_accept_ghost("echo h", "ello world")


@pytest.mark.parametrize("shell", ["bash", "zsh", "dash"])
def test_ctrl_c_abandons_the_line(start_pair, shell):
    pair = start_pair(shell, env={"PS1": "me$ "})
    pair.type_text("echo hel")
    pair.wait_for_ghost("lo world")
    pair.send("\x03", cursor="me$ ")
    assert_suggestions_return(pair)


def test_ctrl_z_and_fg_inside_bash(start_pair):
    pair = start_pair(rc=["job() { sh -c 'echo started; read x; echo got $x'; }"])
    pair.type_text("job")
    pair.send("\r", shows="started")
    pair.send("\x1a", shows="Stopped", cursor="me$ ")
    pair.type_text("fg")
    pair.send("\r", shows="fg\nsh -c")
    pair.send("it\r", shows="got it")
    assert_suggestions_return(pair, "job", "fg")


@pytest.mark.parametrize(
    ("program", "prompt"),
    [("python3.11", ">>> "), ("python3.15", ">>> "), ("node", "> ")],
)
def test_ctrl_z_and_fg_on_a_wrapped_repl(seeded_user, program, prompt):
    with seeded_user.open_terminal("bash") as terminal:
        wait_for_empty_prompt(terminal)
        terminal.send(f"{TERMKB} {require_executable(program)}\r")
        wait_for_empty_prompt(terminal, prompt)
        terminal.send("1234 * ")
        wait_for_empty_prompt(terminal, prompt + "1234 * ")
        terminal.send("\x1a")
        terminal.wait_for("Stopped")
        wait_for_empty_prompt(terminal)
        terminal.send("fg\r")
        terminal.wait_for(lambda: is_relaying(terminal))
        terminal.send("2\r")
        terminal.wait_for("2468")
        wait_for_empty_prompt(terminal, prompt)
        terminal.send("\x04")
        wait_for_empty_prompt(terminal)


def is_relaying(terminal):
    return not termios.tcgetattr(terminal.child.child_fd)[1] & termios.OPOST


@pytest.mark.parametrize(
    ("script", "status"),
    [("exit 7", 7), ("exit 130", 130), ("kill -TERM $$", -15), ("kill -KILL $$", -9)],
)
def test_the_exit_status_is_that_of_the_program(seeded_user, script, status):
    with seeded_user.open_terminal(TERMKB, "sh", "-c", f"seq 5000; {script}") as terminal:
        assert terminal.wait_for_exit() == status
        assert terminal.output.split() == [b"%d" % number for number in range(1, 5001)]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_terminal_as_it_was(seeded_user, number):
    wrapper = shlex.quote(f"echo $$ >pid; exec {TERMKB} --tap bash")
    script = f"stty -g >before; sh -c {wrapper}; echo status $?; stty -g >after; echo over; read x"
    with seeded_user.open_terminal("sh", "-c", script) as terminal:
        modes = set(terminal.screen.mode)
        wait_for_empty_prompt(terminal)
        terminal.send("echo one\r")
        terminal.wait_for("\none")
        terminal.wait_for(lambda: b"[?1000h" in terminal.output.rpartition(b"one\r")[2])
        os.kill(int((seeded_user.home / "pid").read_text()), number)
        terminal.wait_for("over")
        assert f"status {128 + number}" in terminal.text and "↓" not in terminal.text
        assert terminal.screen.mode == modes
    assert (seeded_user.home / "before").read_text() == (seeded_user.home / "after").read_text()
    assert read_lines_since_seeding(seeded_user) == ["echo one"]


@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_ctrl_c_also_stops_the_script_that_started_termkb(seeded_user, shell):
    script = f"{TERMKB} sh -c 'echo started; exec sleep 600'; echo carried on"
    with seeded_user.open_terminal(require_executable(shell), "-c", script) as terminal:
        terminal.wait_for("started")
        terminal.send("\x03")
        assert terminal.wait_for_exit() == -signal.SIGINT
        assert "carried on" not in terminal.text


def test_the_program_does_not_inherit_pythons_ignored_signals(start_pair):
    pair = start_pair()
    pair.enter_line("yes | head -1; echo $PIPESTATUS")
    pair.exit_and_compare()
    assert "y\n141" in pair.wrapped.text
