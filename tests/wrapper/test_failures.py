"""After any fault the program runs and receives every key. Bad input gets a one-line error."""

import subprocess
from importlib.resources import files

import pytest
from emulated_terminal import TERMKB
from user_home import get_text_after_cursor, type_and_enter_line, type_keys, wait_for_empty_prompt
from wrapper_support import LINE, build_faulty_argv


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise_in_engine", "no suggestions: division by zero"),
        ("hang_engine_query", "not responding"),
        ("hang_engine_startup", "not responding"),
        ("crash_engine", "engine stopped"),
        ("block_import numpy", "numpy"),
        ("block_import prompt_toolkit", "prompt_toolkit"),
        ("raise_in_overlay", "off after an error"),
        ("block_import termkb.wrapper.overlay.controller", "without suggestions"),
        ("block_import termkb.wrapper.relay", "without suggestions"),
        ("block_import termkb.config.settings", "without suggestions"),
        ("fail_thread_start", "without suggestions"),
        ("fail_openpty", "without suggestions"),
    ],
)
def test_a_fault_is_reported_once_and_typing_continues(seeded_user, fault, message):
    seeded_user.configure_shell("bash", "echo started >>starts")
    with seeded_user.open_terminal(*build_faulty_argv(fault), "bash", columns=200) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "echo one!")
        terminal.wait_for(message)
        for word in ("two", "three"):
            type_and_enter_line(terminal, f"echo {word}")
        terminal.send("exit 7\r")
        assert terminal.wait_for_exit() == 7
        notice_rows = [row for row in terminal.lines if row.startswith("termkb: ")]
        assert len(notice_rows) == 1 and message in notice_rows[0]
        other_rows = [row for row in terminal.lines if row and row not in notice_rows]
        expected_rows = [
            row for word in ("one!", "two", "three") for row in (f"me$ echo {word}", word)
        ]
        assert other_rows == [*expected_rows, "me$ exit 7", "exit"]
    assert (seeded_user.home / "starts").read_text() == "started\n"


def test_a_stale_response_is_dropped(seeded_user):
    with seeded_user.open_terminal(
        *build_faulty_argv("delay_response"), "--ghost-only", "bash"
    ) as terminal:
        terminal.wait_for("is-for-0")
        terminal.send("late")
        wait_for_empty_prompt(terminal, "me$ late")
        terminal.wait_for(lambda: not get_text_after_cursor(terminal))
        terminal.send("\r")
        terminal.wait_for("not found")
        wait_for_empty_prompt(terminal)
        type_keys(terminal, "later")
        seeded_user.write_file("go")
        terminal.wait_for("is-for-5")
        assert b"is-for-4" not in terminal.output


def test_a_config_error_is_reported_and_suggestions_still_work(seeded_user):
    seeded_user.write_file("termkb/config.toml", "tap = false", "mode = 'sideways'")
    with seeded_user.open_terminal(TERMKB, "bash", columns=200) as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE)
        terminal.wait_for("line 2")
        type_and_enter_line(terminal, "echo fine")
        terminal.wait_for(lambda: "line 2" in terminal.lines[1] and terminal.lines[2] == "fine")


def test_a_config_error_is_reported_although_the_program_has_no_prompt(seeded_user):
    seeded_user.write_file("termkb/config.toml", "mode = 'sideways'")
    with seeded_user.open_terminal(TERMKB, "printf", "output", columns=200) as terminal:
        assert terminal.wait_for_exit() == 0
        assert terminal.lines[0] == "output" and "line 1" in terminal.lines[1]


def test_a_missing_configured_bundle_is_reported(seeded_user):
    seeded_user.write_file("termkb/config.toml", "[bundles]", "shell = 'gone.sqlite'")
    with seeded_user.open_terminal(TERMKB, "bash", columns=200) as terminal:
        terminal.wait_for("gone.sqlite")
        type_and_enter_line(terminal, "echo fine")


@pytest.mark.parametrize(
    ("args", "status", "expected_text"),
    [
        (["no-such-program"], 127, "no-such-program"),
        (["histroy"], 127, "did you mean `termkb history`?"),
        (["./foreign"], 126, "foreign"),
        ([""], 127, "no such program"),
        (["--bundle", "missing", "true"], 1, "missing"),
        (["--bundle", "foreign", "true"], 1, "foreign"),
        (["--bundle", "truncated", "true"], 1, "truncated"),
        (["--sideways", "true"], 2, "--sideways"),
        (["--strip-only", "--ghost-only"], 2, "--ghost-only"),
    ],
)
def test_bad_input_gets_a_one_line_error(seeded_user, args, status, expected_text):
    seeded_user.write_file("foreign", "not a bundle")
    with (files("termkb.model") / "termkb.sqlite").open("rb") as bundle:
        (seeded_user.home / "truncated").write_bytes(bundle.read(100_000))
    with seeded_user.open_terminal(TERMKB, *args, columns=300) as terminal:
        assert terminal.wait_for_exit() == status
        (line,) = terminal.text.splitlines()
        assert line.startswith("termkb") and expected_text in line


def test_without_a_terminal_it_only_runs_the_program(home):
    script = "cat; exit 3"
    result = subprocess.run([TERMKB, "sh", "-c", script], input=b"a\x1b[C\n", capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (3, b"a\x1b[C\n", b"")
    assert not home.exists()


def test_a_redirection_of_stderr_is_preserved(seeded_user):
    with seeded_user.open_terminal(
        "sh", "-c", f"{TERMKB} sh -c 'echo out; echo err >&2' 2>log"
    ) as terminal:
        terminal.wait_for_exit()
        assert (terminal.text, (seeded_user.home / "log").read_text()) == ("out", "err\n")


def test_a_wrapper_inside_a_wrapper_suggests_and_learns_once(seeded_user):
    with seeded_user.open_terminal(TERMKB, TERMKB, "bash") as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE)
        type_and_enter_line(terminal, "echo nested")
        terminal.send("\x04")
        terminal.wait_for_exit()
        assert terminal.text == "me$ echo nested\nnested\nme$\nexit"
    assert seeded_user.read_history().count("echo nested") == 1
