"""The data directory after a session with a real shell behind the wrapper."""

import json

from data_directory import find_files_containing, read_logged_entries
from emulated_terminal import TERMKB
from polling import wait_until
from user_home import (
    UserHome,
    get_text_after_cursor,
    get_text_before_cursor,
    type_and_accept_ghost,
    type_and_enter_line,
    type_keys,
    wait_for_empty_prompt,
)
from wrapper_support import FORGET, LINE


def test_import_type_and_forget_end_to_end(tmp_path):
    user = UserHome(tmp_path / "user")
    data_directory = user.data
    user.write_file(".bash_history", "ls -l", "cd ..", *[LINE] * 6)
    user.configure_shell("bash", f"alias termkb={TERMKB}")
    with user.open_terminal(TERMKB, "bash", rows=30) as terminal:
        terminal.wait_for("termkb import")
        wait_for_empty_prompt(terminal)
        user.run_termkb("import")

        type_and_accept_ghost(terminal, "echo h", "ello world")
        terminal.send("\r")
        wait_for_empty_prompt(terminal)
        for line in ["export TOKEN=zq8token", "Zq7password", " echo zq6hidden", "echo zq9word"]:
            type_and_enter_line(terminal, line)
        type_keys(terminal, "QWXZJ")
        terminal.send("\x7f" * 5)
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "echo zqkeyed")
        wait_until(lambda: find_files_containing(data_directory, "echo zqkeyed"))
        typed_entries = [entry for entry in read_logged_entries(data_directory) if "keys" in entry]
        assert [entry["line"].strip() for entry in typed_entries] == [
            LINE,
            "echo zq9word",
            "echo zqkeyed",
        ]
        assert typed_entries[1]["cwd"] == str(user.home)
        assert not set("QWXZJ") & set(str(typed_entries[2]["keys"]))
        assert json.loads(user.run_termkb("stats", "--json"))["slots"]["ghost"]["taken"] == 1

        type_keys(terminal, "echo zqk")
        terminal.wait_for(lambda: get_text_after_cursor(terminal).startswith("eyed"))
        terminal.send(FORGET)
        terminal.wait_for("y/n")
        terminal.send("y")
        terminal.wait_for("forgot: echo zqkeyed")
        terminal.send("\x7f" * len(get_text_before_cursor(terminal)))
        wait_for_empty_prompt(terminal)

        type_and_enter_line(terminal, "termkb forget zq9word --yes")
        assert "Forgot 1 line." in terminal.text
        type_and_enter_line(terminal, "echo done")
        wait_until(lambda: find_files_containing(data_directory, "echo done"))
    for fragment in [
        "echo zq",
        "shellzq",
        "zq8",
        "Zq7",
        "7password",
        "8token",
        "hidden",
        "9word",
        "keyed",
    ]:
        assert not find_files_containing(data_directory, fragment), fragment


def test_forgotten_pending_line_is_neither_stored_nor_read_from_the_screen(tmp_path):
    user = UserHome(tmp_path / "user")
    user.configure_shell("bash", 'deploy() { echo "deploying $1"; read -r; }')
    with user.open_terminal(TERMKB, "bash", rows=30) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "echo ready")
        wait_until(lambda: find_files_containing(user.data, "echo ready"))
        type_keys(terminal, "deploy Fg7secret")
        terminal.send("\r")
        terminal.wait_for("deploying Fg7secret")
        assert "Forgot" in user.run_termkb("forget", "-y", "Fg7secret")
        terminal.send("\r")
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "printf 'Fg%s\\n' 7visible")
        type_keys(terminal, "echo Fg7")
        terminal.wait_for(lambda: terminal.text.count("visible") > 2)
        assert terminal.text.count("secret") == 2
    assert not find_files_containing(user.data, "7secret")
