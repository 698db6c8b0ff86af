"""The docked strip in tmux, GNU screen and mosh."""

import os
import random
import shlex
import signal
import subprocess

import pytest
from docked_terminal import DockedTerminal, build_multiplexer_argv
from executables import require_executable
from polling import wait_until
from servers import SLOW_LINK_ARGV
from user_home import DOWN, RIGHT, UserHome
from wrapper_support import (
    LINE,
    PAGE_DOWN,
    STUB_ENGINE_ARGV,
    UP,
    build_faulty_argv,
    read_lines_since_seeding,
    seed_history,
)

from termkb.history.known_prompts import compute_prompt_id

PREFIX = "\x02"


@pytest.fixture
def user(seeded_user):
    """A user at whose prompt termkb suggests from the empty line on."""
    seeded_user.write_file("termkb/prompts-v1", compute_prompt_id("shell", "me$ "))
    return seeded_user


def start_multiplexer(user, name="tmux", *, termkb=STUB_ENGINE_ARGV, **size):
    return DockedTerminal(user, *termkb, *build_multiplexer_argv(name, user), **size)


def wait_for_history(user, expected):
    def read_lines():
        return read_lines_since_seeding(user)

    wait_until(lambda: read_lines() == expected, lambda: f"the history is {read_lines()}")


def enter_line(terminal, text, output):
    """Enter `text`, and wait for `output` and for the suggestions at the next prompt."""
    terminal.type_text(text)
    terminal.send("\r")
    terminal.wait_for_row(output)
    terminal.wait_for_cursor("me$ ")
    terminal.wait_for_row("⇟ second")


@pytest.mark.parametrize("name", ["tmux", "screen", "mosh"])
def test_it_suggests_learns_and_gives_the_row_back(seeded_user, name):
    long_line = "echo " + " ".join(["wraps"] * 7)
    with start_multiplexer(seeded_user, name) as terminal:
        terminal.wait_for_cursor("me$ ")
        assert not terminal.is_docked  # the prompt is new
        terminal.accept_ghost("echo h", "ello world")
        enter_line(terminal, " ", "^hello world$")
        enter_line(terminal, "seq 30", "^30$")
        enter_line(terminal, long_line, "^wraps wraps")
        enter_line(terminal, "Late9Passw0rd", "not found")
        terminal.send("\x04")
        terminal.wait_for("ended 0")
        assert not terminal.is_docked
        assert "second" not in terminal.text
    wait_for_history(seeded_user, [LINE, "seq 30", long_line])


def test_panes_windows_and_copy_mode(user):
    with start_multiplexer(user, columns=100, rows=30) as terminal:
        terminal.wait_for_strip()
        terminal.type_text("echo le")
        terminal.send(PREFIX + "%")
        terminal.wait_for_row("│me\\$ echo hello world")
        enter_line(terminal, "echo right", "│right$")

        terminal.send(PREFIX + '"')
        terminal.wait_for(lambda: len(terminal.view.above) > 10 and terminal.has_strip)
        terminal.send(PREFIX + DOWN)  # wraps around to the upper pane
        terminal.wait_for(lambda: len(terminal.view.above) == 2)
        assert not terminal.has_strip

        terminal.send(PREFIX + "[")
        terminal.wait_for_row(r"\[0/0\]")
        for key, row_index in ((UP, 1), (DOWN, 2)):
            terminal.send(key)
            terminal.wait_for(lambda row_index=row_index: len(terminal.view.above) == row_index)
        terminal.send("q")
        terminal.wait_for(lambda: "[0/0]" not in terminal.text)
        terminal.type_text("echo co")
        terminal.wait_for_strip()
        enter_line(terminal, "pied", "│copied$")

        terminal.send(PREFIX + ",")
        terminal.wait_for_row("rename-window")
        terminal.send("-name")
        terminal.wait_for_row("main-name")
        terminal.send("\r")
        terminal.wait_for_row(r"main-name\*")
        terminal.send(PREFIX + "c")
        terminal.wait_for(lambda: "│" not in terminal.text and terminal.has_strip)
        enter_line(terminal, "echo window", "^window$")

        terminal.send(PREFIX + "p" + PREFIX + "\x1b[D")
        terminal.wait_for_cursor("me$ echo le")
        terminal.type_text("ft")
        terminal.wait_for_row("leftsecond")
        terminal.send("\x01")  # not this tmux's prefix
        terminal.wait_for(lambda: terminal.view.before == "me$ ")
        terminal.type_text("A=1 ")
        terminal.send("\r")
        wait_for_history(user, ["echo right", "echo copied", "echo window", "A=1 echo left"])


def test_detach_and_attach_from_a_wrapped_shell(user):
    tmux_argv = build_multiplexer_argv("tmux", user)
    # The session must outlive its client, but not the test.
    command = shlex.join([*tmux_argv, ";", "set", "-s", "exit-unattached", "off"])
    user.configure_shell("bash", f"start() {{ {command}; }}")
    try:
        with DockedTerminal(user, *STUB_ENGINE_ARGV, "bash") as terminal:
            terminal.wait_for_row("second")
            for line, word in (("start", "one"), ("tmux -S socket a", "two")):
                terminal.type_text(line)
                terminal.send("\r")
                terminal.wait_for(lambda: terminal.is_docked and terminal.has_strip)
                enter_line(terminal, f"echo {word}", f"^{word}$")
                terminal.send(PREFIX + "d")
                terminal.wait_for_row("detached")
                terminal.wait_for_row("⇟ second")
                assert not terminal.is_docked
            enter_line(terminal, "stty size", "^15 40$")
            wait_for_history(
                user, ["start", "echo one", "tmux -S socket a", "echo two", "stty size"]
            )
    finally:
        subprocess.run(["tmux", "-S", user.home / "socket", "kill-server"], check=False)


def test_tmux_behind_ssh_on_a_slow_link(user, sshd):
    argv = sshd.build_ssh_argv(
        *("env", "-C", sshd.home, *SLOW_LINK_ARGV),
        *build_multiplexer_argv("tmux", UserHome(sshd.home)),
    )
    with DockedTerminal(user, *STUB_ENGINE_ARGV, *argv) as terminal:
        terminal.wait_for(lambda: terminal.has_strip and "main" in terminal.rows[-2])
        terminal.wait_for_cursor("me$ ")
        terminal.accept_ghost("echo h", "ello world")
        enter_line(terminal, " ", "^hello world$")
        terminal.send("echo before its echo\r")
        wait_for_history(user, [LINE, "echo before its echo"])


#: The command, a row of its screen, the keys, the expected row after them, and the keys to leave.
FULL_SCREEN_CASES = [
    ("vim -u NONE -N -n +'set fo+=r' +'normal G$' text", "^~", "A\r", "^#$", "\x1b:q!\r"),
    ("nano -I +1,5 text", "Exit", DOWN + "ab", "^# onabe$", "\x18n"),
    ("less numbers", "^numbers", PAGE_DOWN, "^:$", "q"),
    ("htop", "F1", "\x1bOS", "Filter:", "\x03"),
]


def test_editors_and_pagers_get_no_suggestions_and_lose_no_key(user):
    user.write_file("text", "me$ ", "# one")
    user.write_file("termkb/prompts-v1", *(compute_prompt_id("shell", p) for p in ("me$ ", "# ")))
    user.write_file("numbers", *map(str, range(100)))
    with start_multiplexer(user, columns=80) as terminal:
        for command, row, keys, new_row, exit_keys in FULL_SCREEN_CASES:
            require_executable(command.split()[0])
            terminal.wait_for_row("⇟ second")
            terminal.type_text(command)
            terminal.send("\r")
            terminal.wait_for_row(row)
            assert not terminal.has_strip
            terminal.send(keys)
            terminal.wait_for_row(new_row)
            assert not terminal.has_strip
            terminal.send(exit_keys)
        terminal.wait_for_row("⇟ second")
        wait_for_history(user, [case[0] for case in FULL_SCREEN_CASES])


@pytest.mark.parametrize("name", ["tmux", "mosh"])
def test_only_the_inner_termkb_suggests_and_learns(user, tmp_path, name):
    inner_user = UserHome(tmp_path / "inner")
    seed_history(inner_user, ["echo from-inner"])
    inner_argv = shlex.join([*map(str, STUB_ENGINE_ARGV), "bash"])
    variables = f"IS_INNER=1 TERMKB_HOME={inner_user.data}"
    user.configure_shell("bash", f'[ "$IS_INNER" ] || {variables} exec {inner_argv}')
    with start_multiplexer(user, name) as terminal:
        terminal.wait_for(lambda: "from-inner" in terminal.text and not terminal.is_docked)
        terminal.type_text("echo f")
        terminal.wait_for_row("fsecond")
        terminal.send(RIGHT)
        terminal.wait_for_cursor("from-inner")
        terminal.send("\r")
        terminal.wait_for_row("^from-inner$")
        enter_line(terminal, "echo once", "^once$")
        assert not terminal.is_docked
        terminal.send("\x04")
        terminal.wait_for("ended 0")
    wait_for_history(inner_user, ["echo from-inner", "echo once"])
    assert read_lines_since_seeding(user) == []


def test_the_row_is_given_back_after_an_error(user):
    termkb = build_faulty_argv("stub_engine", "raise_in_overlay")
    with start_multiplexer(user, termkb=termkb) as terminal:
        terminal.wait_for_strip()
        terminal.send("!")
        terminal.wait_for(lambda: "main" in terminal.rows[-1] and not terminal.is_docked)


def test_the_row_is_given_back_on_a_signal(user):
    argv = "sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *STUB_ENGINE_ARGV
    with start_multiplexer(user, termkb=argv) as terminal:
        terminal.wait_for_strip()
        os.kill(int((user.home / "pid").read_text()), signal.SIGTERM)
        terminal.wait_for("ended 143")
        assert not terminal.is_docked


def test_the_screen_equals_the_bare_one_at_one_row_less(user, tmp_path):
    generator, bare_user = random.Random(0), UserHome(tmp_path / "bare")
    with (
        start_multiplexer(bare_user, termkb=(), rows=14) as bare,
        start_multiplexer(user, termkb=(*STUB_ENGINE_ARGV, "--incognito")) as wrapped,
    ):

        def wait_until_equal():
            """Compare all but the ghost, which is in the cursor's row."""
            wait_until(
                lambda: (
                    bare.view[:2] == wrapped.view[:2]
                    and bare.view.below == wrapped.view.below[: len(bare.view.below)]
                    and len(wrapped.view.below) - len(bare.view.below) <= 1
                ),
                lambda: f"bare:\n{bare.text}\n\nwrapped:\n{wrapped.text}",
            )

        wrapped.wait_for_strip()
        for step in range(18):
            action = generator.choice(["run", "run", "erase", "clear", "resize"])
            word = generator.choice(["h", "日本", "x"]) + str(step)
            columns, rows = generator.randint(30, 100), generator.randint(8, 30)
            for terminal, owner in ((bare, bare_user), (wrapped, user)):
                terminal.wait_for_cursor("me$ ")
                terminal.type_text(f"seq -f %g{word} 6")
                if action == "resize":
                    terminal.resize_window(columns, rows - (terminal is bare))
                    wait_for_client_size(terminal, owner, f"{columns} {rows - 1}")
                elif action == "clear":
                    terminal.send("\x0c")
                    terminal.wait_for(lambda terminal=terminal: not terminal.view.above)
                terminal.send("\x15" if action == "erase" else "\r")
                terminal.wait_for(lambda terminal=terminal: terminal.view.before == "me$ ")
            wait_until_equal()


def wait_for_client_size(terminal, user, expected):
    """Wait until the tmux that `user` runs in `terminal` has the width and height `expected`."""
    argv = ["tmux", "-S", user.home / "socket", "lsc", "-F", "#{client_width} #{client_height}"]
    terminal.wait_for(lambda: subprocess.check_output(argv, text=True).strip() == expected)
