"""`termkb doctor`: the report, the key test, and the wrapper's diagnostics."""

import subprocess
import termios

import pytest
from emulated_terminal import TERMKB
from user_home import DOWN, RIGHT, UserHome, type_and_enter_line, type_keys, wait_for_empty_prompt

from termkb.config.settings import DEFAULT_KEYS
from termkb.terminal.escape import DIAGNOSTICS_REQUEST
from termkb.terminal.key_sequences import KEYS


@pytest.fixture
def user(tmp_path):
    return UserHome(tmp_path / "user")


def run_doctor(user, **variables):
    """Run without a terminal. Return the exit code, and the report with one line per topic."""
    env = {**user.env, "SHELL": "/bin/bash", **variables}
    result = subprocess.run([TERMKB, "doctor"], env=env, input="", capture_output=True, text=True)
    assert result.stderr == ""
    assert "\x1b" not in result.stdout
    return result.returncode, result.stdout.replace("\n  ", " ")


def test_report_without_a_terminal_creates_no_files(user):
    exit_code, report = run_doctor(user)
    assert exit_code == 0
    assert "terminal: none" in report
    assert "shell engine: shipped bundle, no history" in report
    assert "start-up line: not in ~/.bashrc" in report
    assert not (user.home / "termkb").exists()


def test_report_detects_history_startup_line_and_locale(user):
    user.import_lines("make test")
    user.configure_shell("bash", user.run_termkb("init", "bash"))
    _, report = run_doctor(user, LC_ALL="C", NO_COLOR="1")
    assert "shell engine: shipped bundle, a history" in report
    assert "start-up line: in ~/.bashrc" in report
    assert "ASCII symbols; NO_COLOR" in report


@pytest.mark.parametrize(
    ("filename", "lines", "expected_error"),
    [
        ("termkb/config.toml", ["", "mode = 'böth'"], "config.toml, line 2"),
        ("termkb/config.toml", ["[bundles]", "sql = 'missing.sqlite'"], "missing.sqlite"),
        ("termkb", ["a file instead of the data directory"], "cannot write in ~/termkb"),
        ("broken/numpy.py", ["raise ImportError('numpy is missing')"], "numpy is missing"),
    ],
)
def test_failed_check_is_reported_and_sets_the_exit_code(filename, lines, expected_error, user):
    user.write_file(filename, *lines)
    exit_code, report = run_doctor(user, PYTHONPATH=str(user.home / "broken"), LC_ALL="C")
    assert exit_code == 1
    assert any("FAULT" in row and expected_error in row for row in report.splitlines())


def test_key_test_prints_names_and_actions_within_40_columns(user):
    user.write_file("termkb/config.toml", "[keys]", "second = 'ctrl-o'")
    expected_rows = {
        RIGHT: "right: accepts the ghost text",
        DOWN: "down: accepts suggestion 1",
        "\x0f": "ctrl-o: accepts suggestion 2",
        "\x1b[6~": "pgdn: goes to the program",
        "\x1b[29~": "Esc [29~: goes to the program",
        "hunter2": "text: goes to the program",
    }
    with user.open_terminal(TERMKB, "doctor", rows=40, TMUX="yes") as terminal:
        initial_mode = termios.tcgetattr(terminal.child.child_fd)
        terminal.wait_for("Enter ends")
        for key, expected_row in expected_rows.items():
            terminal.send(key)
            terminal.wait_for(lambda row=expected_row: row in terminal.lines)
        terminal.send("\r")
        assert terminal.wait_for_exit() == 0
        assert termios.tcgetattr(terminal.child.child_fd) == initial_mode
    assert "terminal: xterm-256color, 40x40, tmux" in terminal.lines
    printed_rows = terminal.output.replace(DIAGNOSTICS_REQUEST.encode(), b"").splitlines()
    assert max(map(len, printed_rows)) <= 40


@pytest.mark.parametrize("has_page_keys", [True, False])
def test_key_test_recommends_the_arrows_preset_without_page_keys(user, has_page_keys):
    with user.open_terminal(TERMKB, "doctor", rows=40) as terminal:
        terminal.wait_for("Enter ends")
        terminal.send(DOWN + "\x1b[6~" * has_page_keys + "\r")
        assert terminal.wait_for_exit() == 0
    assert ('preset = "arrows"' in terminal.text) != has_page_keys


def test_wrapper_reports_why_prompts_had_no_suggestions(user):
    user.write_file("ask", "read -p 'Name: ' name", "read -sp 'Password: ' word; echo")
    (user.home / "termkb-link").symlink_to(TERMKB)
    with user.open_terminal(TERMKB, "bash", rows=50) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "bash ask", "Name: ")
        type_and_enter_line(terminal, "Ada", "Password: ")
        terminal.send("fakepw99\r")
        wait_for_empty_prompt(terminal)
        type_keys(terminal, "./termkb-link doctor")
        terminal.send("\r")
        terminal.wait_for("Enter ends")
        terminal.send(DOWN)
        terminal.wait_for("down: accepts")
        terminal.send("\r")
        wait_for_empty_prompt(terminal)
    report = " ".join(terminal.text.split())
    assert "wrapped: yes silent at 'Name: ': not a REPL's prompt" in report
    assert "silent at 'Password: ': it asks for a secret Press the" in report
    assert b"fakepw99" not in terminal.output


def test_key_test_describes_every_default_action(user):
    with user.open_terminal(TERMKB, "doctor", rows=60) as terminal:
        terminal.wait_for("Enter ends")
        for action, (key_name, *_) in DEFAULT_KEYS.items():
            if action not in ("save", "cancel"):
                terminal.send(KEYS[key_name].sequences[0])
                terminal.wait_for(f"{key_name}: ")
        terminal.send("\r")
        assert terminal.wait_for_exit() == 0
    assert "goes to the program" not in terminal.text
