"""Keypad mode and pinyin input in the wrapper."""

import sys

import pytest
from bundle_builder import CHINESE_SENTENCES, train_from_lines
from emulated_terminal import TERMKB
from user_home import (
    DOWN,
    get_text_before_cursor,
    type_and_enter_line,
    wait_for_empty_prompt,
)
from wrapper_support import read_lines_since_seeding

TOGGLE = "\x1b[20~"
KEYS = "46630*1#22 9"
FULL_SCREEN_SCRIPT = r"""
import sys, tty
tty.setraw(0)
print("\x1b[?1049hready> ", end="", flush=True)
keys = ""
while (key := sys.stdin.read(1)) != "\r":
    keys += key
    print(key, end="", flush=True)
print("\x1b[?1049l", end="")
open("received", "w").write(keys)
"""


def wait_for_input_line(terminal, text):
    terminal.wait_for(lambda: get_text_before_cursor(terminal) == f"me$ {text}")


def test_a_command_is_converted_even_if_all_its_keys_arrive_in_one_read(seeded_user):
    with seeded_user.open_terminal(TERMKB, "--keypad", "bash") as terminal:
        terminal.wait_for("keypad: 0 space")
        terminal.send("32460" + "435560" + "##42\r")
        terminal.wait_for("\nhello 42")
        terminal.wait_for(lambda: read_lines_since_seeding(seeded_user) == ["echo hello 42"])


def test_the_toggle_key_the_strip_and_punctuation_at_the_line_start(seeded_user):
    with seeded_user.open_terminal(TERMKB, "bash") as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "echo 46630")
        terminal.send(TOGGLE)
        terminal.wait_for("keypad: 0 space")
        terminal.send("11" + "*111")
        wait_for_input_line(terminal, "./")
        terminal.send("\x15echo 4663")
        terminal.wait_for(lambda: all(word in terminal.text for word in ("good", "home", "gone")))
        terminal.send(TOGGLE + "0")
        wait_for_input_line(terminal, "echo 46630")


@pytest.mark.parametrize("location", ["local", "behind ssh"])
@pytest.mark.parametrize("program", ["hidden", "full screen"])
def test_keys_reach_a_hidden_prompt_or_a_full_screen_program_unchanged(
    seeded_user, request, location, program
):
    sshd = request.getfixturevalue("sshd") if location == "behind ssh" else None
    home = sshd.home if sshd else seeded_user.home
    (home / "received").unlink(missing_ok=True)
    (home / "full.py").write_text(FULL_SCREEN_SCRIPT)
    hidden = "read -s -p 'ready> ' x; printf %s \"$x\" > received"
    command = hidden if program == "hidden" else f"{sys.executable} full.py"
    (home / ".bashrc").write_text(f"PS1='me$ '; cd\nask() {{ {command}\n}}\n")
    with seeded_user.open_terminal(
        TERMKB, "--keypad", *(sshd.build_ssh_argv("bash") if sshd else ["bash"])
    ) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "ask", prompt="ready> ")
        terminal.send(KEYS + "\r")
        terminal.wait_for(lambda: (home / "received").exists() and (home / "received").read_text())
    assert (home / "received").read_text() == KEYS


def test_pinyin_in_the_wrapper(seeded_user, tmp_path):
    options = ("--profile", "prose", "--bundle", train_from_lines(tmp_path, CHINESE_SENTENCES))
    with seeded_user.open_terminal(TERMKB, *options, "bash") as terminal:
        wait_for_empty_prompt(terminal)
        terminal.send("echo zhongguo")  # in one read, so no earlier response decides the slots
        terminal.wait_for("↓*中国")
        terminal.send(DOWN)
        terminal.wait_for("echo 中国")
        terminal.send("ren")
        terminal.wait_for("↓*人")
        terminal.send(DOWN + "\r")
        terminal.wait_for("\n中国人")
