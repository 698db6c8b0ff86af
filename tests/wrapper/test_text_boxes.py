"""Text boxes and toolbars of Ink, Textual and prompt_toolkit."""

import json
import os
import shlex
import signal

import pytest
from docked_terminal import DockedTerminal, build_chat_argv, build_multiplexer_argv
from executables import require_executable
from polling import wait_until
from user_home import DOWN, RIGHT, UserHome
from wrapper_support import (
    STUB_ENGINE_ARGV,
    build_faulty_argv,
    read_lines_since_seeding,
    seed_history,
)

MESSAGE = "hello there my friend"
LONG_ENDING = " and then some more words than fit"


@pytest.fixture
def user(tmp_path):
    user = UserHome(tmp_path / "user")
    seed_history(user, [MESSAGE], "prose")
    return user


def start_chat(user, *argv, termkb=STUB_ENGINE_ARGV, **size):
    terminal = DockedTerminal(user, *termkb, *argv, **size)
    terminal.wait_for_row("shortcuts|Type a message|a toolbar|└")
    return terminal


def wait_for_messages(user, expected):
    def read_lines():
        return read_lines_since_seeding(user, "prose")

    wait_until(lambda: read_lines() == expected, lambda: f"the history is {read_lines()}")


def accept_message(terminal):
    terminal.send("he")
    terminal.wait_for(lambda: MESSAGE in terminal.text and "hesecond" in terminal.rows[-1])
    # Docking makes the program redraw, which erases the ghost for a moment.
    terminal.send("l")
    terminal.wait_for(lambda: MESSAGE in terminal.text and "helsecond" in terminal.rows[-1])
    terminal.send(RIGHT)
    terminal.wait_for_row("ndsecond")


@pytest.mark.parametrize(
    "program", ["ink round", "ink ruled", "textual", "toolkit toolbar", "toolkit frame"]
)
def test_it_suggests_and_learns_prose(user, program):
    with start_chat(user, *build_chat_argv(*program.split())) as terminal:
        accept_message(terminal)
        terminal.send(LONG_ENDING)
        terminal.wait_for_row("fitsecond")
        terminal.send("\r")
        terminal.wait_for_row(f"sent {len(MESSAGE + LONG_ENDING)}")
        terminal.wait_for(lambda: "⇟ second" in terminal.rows[-1])
        wait_for_messages(user, [MESSAGE + LONG_ENDING])
        terminal.send("bye")
        terminal.wait_for_row("byesecond")
        terminal.send("\r")
        terminal.wait_for("ended 0")
        assert not terminal.is_docked
        assert "second" not in terminal.text


def test_a_box_in_a_pane_of_tmux(user):
    argv = [*build_multiplexer_argv("tmux", user), ";", "split-window", "-h"]
    with start_chat(user, *argv, *build_chat_argv("ink"), columns=100, rows=30) as terminal:
        accept_message(terminal)
        terminal.send("\r")
        wait_for_messages(user, [MESSAGE])


def test_an_accept_arrives_as_single_keys_and_a_menu_keeps_its_keys(user):
    termkb = build_faulty_argv("stub_engine", "log_screen_text")
    with start_chat(user, *build_chat_argv("ink"), termkb=termkb) as terminal:
        accept_message(terminal)
        terminal.send(":")
        terminal.wait_for(lambda: "smile" in terminal.text and not terminal.has_strip)
        terminal.send(DOWN + "\r")
        terminal.wait_for_row(f"sent {len(MESSAGE) + 1}")
        reads = map(json.loads, (user.home / "reads.jsonl").read_text().splitlines())
        assert "|".join(MESSAGE[2:]) in "|".join(reads)
        terminal.send("see")
        path = user.home / "screen-text"
        wait_until(lambda: "parse_header" in path.read_text())


def test_a_box_without_a_border_is_trusted_once_it_reappears(user):
    with start_chat(user, *build_chat_argv("ink", "plain")) as terminal:
        terminal.send("first words")
        terminal.wait_for_row("first words")
        assert not terminal.is_docked
        terminal.send("\r")
        terminal.wait_for_strip()
        wait_for_messages(user, ["first words"])


def test_screen_and_scrollback_equal_the_bare_ones_at_one_row_less(user, tmp_path):
    argv = build_chat_argv("ink")
    with (
        start_chat(UserHome(tmp_path / "bare"), *argv, termkb=(), rows=7) as bare,
        start_chat(user, *argv, rows=8) as wrapped,
    ):
        for index, line in enumerate([*(f"line {'x' * n} end" for n in range(1, 7)), "bye"]):
            if index in (2, 4):
                bare.resize_window(40, 5 + index)
                wrapped.resize_window(40, 6 + index)
            for terminal in (bare, wrapped):
                terminal.send(line)
                terminal.wait_for_row(line)
            wrapped.wait_for_row(f"{line[-3:]}second")
            for terminal in (bare, wrapped):
                terminal.send("\r")
                terminal.wait_for("ended 0" if line == "bye" else f"sent {len(line)}")
        assert wrapped.text == bare.text


def test_the_row_is_given_back_while_the_program_is_stopped(user):
    command = shlex.join(map(str, build_chat_argv("toolkit")))
    user.write_file("chat.sh", f"echo $$ >pid; exec {command}")
    termkb = shlex.join(map(str, STUB_ENGINE_ARGV))
    with start_chat(user, "sh", "-mc", f"{termkb} sh chat.sh; read x; fg", termkb=()) as terminal:
        terminal.send("he")
        terminal.wait_for_strip()
        os.kill(int((user.home / "pid").read_text()), signal.SIGSTOP)
        terminal.wait_for(lambda: not terminal.is_docked and not terminal.has_strip)


def test_litecli_keeps_its_menu_and_its_function_keys(user):
    argv = require_executable("litecli"), "shop.db"
    with DockedTerminal(user, *STUB_ENGINE_ARGV, *argv, columns=100, rows=20) as terminal:
        terminal.wait_for_row("Multiline: OFF")
        terminal.type_text("select 6 * 7;")
        terminal.send("\r")
        terminal.wait_for(lambda: "42" in terminal.text and "⇟ second" in terminal.rows[-1])
        terminal.send("\x1bOR")
        terminal.wait_for_row("Multiline: ON")
        terminal.type_text("sel")
        terminal.wait_for(lambda: "  select" in terminal.text and not terminal.has_strip)
        terminal.send(DOWN)
        terminal.wait_for(lambda: terminal.view.before.endswith("> select"))
