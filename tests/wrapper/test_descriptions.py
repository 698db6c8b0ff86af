"""Descriptions in a real tmux, in the wrapper and in a prompt_toolkit session."""

import sys
from pathlib import Path

import pytest
from emulated_terminal import TERMKB
from executables import require_executable
from tmux import TmuxPane
from wrapper_support import build_faulty_argv

SESSION_SCRIPT = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parents[1] / "support")!r})
import fault_injection, termkb
fault_injection.stub_descriptions()
session = termkb.TermkbSession("me$ ", engine="shell")
session.prompt()
"""
ARGV_BY_FRONT_END = {
    "wrapper": (*build_faulty_argv("stub_descriptions"), "bash"),
    "session": (sys.executable, "-Pc", SESSION_SCRIPT),
}
ROW_BY_COLUMN_COUNT = {
    40: "→: Search only files whose base name m…",
    100: "→: Search only files whose base name matches GLOB",
}


@pytest.mark.parametrize("front_end", ARGV_BY_FRONT_END)
@pytest.mark.parametrize(
    ("columns", "rows", "output_row_count"), [(40, 15, 0), (40, 15, 40), (100, 30, 40)]
)
def test_description_comes_and_goes_without_scrolling(
    seeded_user, front_end, columns, rows, output_row_count
):
    argv = ("sh", "-c", f'seq {output_row_count}; exec "$@"', "sh", *ARGV_BY_FRONT_END[front_end])
    options = {"env": seeded_user.env, "cwd": seeded_user.home}
    with TmuxPane(*argv, columns=columns, rows=rows, **options) as pane:

        def get_cursor_row():
            return pane.run_tmux("display", "-p", "#{cursor_y} #{history_size}")

        pane.wait_for("other")
        cursor_row = get_cursor_row()
        pane.send("grep --")
        pane.wait_for(lambda: pane.view.below[-1:] == [ROW_BY_COLUMN_COUNT[columns]])
        assert pane.view.after == "include="
        assert "--count" in pane.view.below[0]
        assert get_cursor_row() == cursor_row
        pane.send("c")
        pane.wait_for(lambda: "Search" not in pane.text)
        pane.send("\x7fi")
        pane.wait_for("Search")
        assert get_cursor_row() == cursor_row
        pane.send("\x03")
        pane.wait_for(lambda: "Search" not in pane.text)


def test_bash_shows_the_description_from_the_installed_man_page(seeded_user):
    require_executable("/usr/share/man/man1/grep.1.gz")
    # Over ssh, a result is always too late to replace the displayed suggestions.
    options = {"env": seeded_user.env | {"SSH_TTY": "/dev/null"}, "cwd": seeded_user.home}
    with TmuxPane(TERMKB, "bash", columns=40, rows=15, **options) as pane:
        pane.wait_for("hello world")
        pane.send("grep --incl")
        pane.wait_for(lambda: pane.view.below[-1:] == [ROW_BY_COLUMN_COUNT[40]])
        assert pane.view.after.startswith("ude")
