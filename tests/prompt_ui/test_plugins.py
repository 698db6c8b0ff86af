"""The example REPL, IPython and ptpython, as real programs."""

import sys
from pathlib import Path

import pytest
from editor_input import (
    get_row_below_cursor,
    learn_lines,
    read_learned_lines,
    type_in_chunks,
    wait_for_text_before_cursor,
)
from emulated_terminal import TERMKB, EmulatedTerminal
from tmux import TmuxPane
from user_home import get_text_before_cursor

EXAMPLE = Path(__file__).parents[2] / "examples" / "repl.py"
LINE = "quokka_total = 6 * 7"


def test_the_example_suggests_and_learns_with_no_cursor_report():
    learn_lines("prose", *["see you at the zebra crossing"] * 3)
    with EmulatedTerminal(sys.executable, EXAMPLE) as terminal:
        terminal.wait_for(lambda: get_row_below_cursor(terminal).startswith("↓"))
        type_in_chunks(terminal, "see you at the zeb")
        terminal.wait_for("see you at the zebra")
        terminal.send("\x1b[12;")  # the start_host of an unrequested cursor position report
        terminal.read_output(0.7)
        terminal.send("1R\x15it works\r")
        terminal.wait_for("IT WORKS")
        terminal.wait_for(lambda: get_text_before_cursor(terminal) == "say> ")
        terminal.send("\x04")
        assert terminal.wait_for_exit() == 0
        assert terminal.lines[:4] == ["say> it works", "IT WORKS", "say>", ""]
        assert b"\x1b[6n" not in terminal.output
    assert read_learned_lines("prose")[-1] == "it works"


def test_resizing_leaves_one_prompt_and_one_strip():
    script = f"seq 8; exec {sys.executable} {EXAMPLE}"
    with TmuxPane("sh", "-c", script, columns=100, rows=15) as pane:
        pane.wait_for("↓")
        pane.send("this line has sixty characters in it, or very nearly that ")
        pane.wait_for_cursor("nearly that ")
        # tmux rewraps before it resizes the pty, and a frame written in between is misplaced.
        pane.wait_for("↓")
        for columns, row in ((40, "or very nearly that "), (30, "at "), (100, "that ")):
            pane.resize_window(columns, 15)
            pane.wait_for(lambda: pane.text.count("↓") == pane.text.count("say>") == 1)
            pane.wait_for_cursor(row)
            rows = 1 + 63 // columns
            pane.wait_for(lambda rows=rows: len(pane.text.splitlines()) == 8 + rows + 1)
        assert pane.text.split()[:9] == [*"12345678", "say>"]


def start_ipython(directory, *wrapper):
    argv = *wrapper, sys.executable, "-m", "IPython", "--no-banner", "--no-confirm-exit"
    env = {"IPYTHONDIR": str(directory), "PROMPT_TOOLKIT_NO_CPR": "1"}
    terminal = EmulatedTerminal(*argv, "--IPCompleter.use_jedi=False", env=env, rows=20)
    wait_for_text_before_cursor(terminal, "In [1]: ")
    terminal.send("%load_ext termkb\r")
    wait_for_text_before_cursor(terminal, "In [2]: ")
    return terminal, "In [3]: "


def start_ptpython(directory, *wrapper):
    config = directory / "config.py"
    config.write_text("from termkb import configure_ptpython as configure\n")
    file_options = "--config-file", config, "--history-file", directory / "history"
    env = {"PROMPT_TOOLKIT_NO_CPR": "1", "HOME": str(directory), "XDG_CACHE_HOME": str(directory)}
    terminal = EmulatedTerminal(
        *wrapper, sys.executable, "-m", "ptpython", *file_options, env=env, rows=20
    )
    wait_for_text_before_cursor(terminal, ">>> ")
    return terminal, ">>> "


@pytest.mark.parametrize("wrapper", [(), (TERMKB,)], ids=["bare", "wrapped"])
@pytest.mark.parametrize("start_host", [start_ipython, start_ptpython])
def test_a_plug_in_suggests_and_learns_once_beside_the_hosts_completions(
    tmp_path, start_host, wrapper
):
    learn_lines("python", LINE, LINE)
    terminal, next_prompt = start_host(tmp_path, *wrapper)
    with terminal:
        type_in_chunks(terminal, "quokka_t")
        terminal.wait_for(lambda: LINE in terminal.text and "↓" in get_row_below_cursor(terminal))
        assert terminal.text.count("↓") == 1
        terminal.send("\x1b[C")
        wait_for_text_before_cursor(terminal, LINE)
        terminal.send("\r")
        wait_for_text_before_cursor(terminal, next_prompt)
        if not wrapper:
            type_in_chunks(terminal, "ZeroDivi")
            terminal.send("\t")
            row_readers = (
                get_text_before_cursor,
                get_row_below_cursor,
            )  # the completed name, or a menu with it
            terminal.wait_for(
                lambda: any("ZeroDivisionError" in read_row(terminal) for read_row in row_readers)
            )
            terminal.send("\x03")
            wait_for_text_before_cursor(terminal, next_prompt)
        terminal.send("exit()\r")
        assert terminal.wait_for_exit() == 0
    assert read_learned_lines("python").count(LINE) == 3
