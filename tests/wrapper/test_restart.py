"""No entered line is lost or stored twice when the server dies, and none for lack of a status."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest
from emulated_terminal import TERMKB
from engine_servers import list_server_pids, wait_for_server_pid
from polling import wait_until
from user_home import get_text_after_cursor, type_and_enter_line, type_keys, wait_for_empty_prompt
from wrapper_support import FORGET, LINE, PAUSE, read_lines_since_seeding

SLOW_LINK = Path(__file__).parents[1] / "support" / "slow_link.py"
#: Runs termkb with `patch` applied. `fail_once(action)` runs `action` only on its first call.
LAUNCHER = """
import os, signal, sys, time
from termkb.cli import main
from termkb.engine.engine import Engine
from termkb.server import client, client_session
learn = Engine.learn
def kill_self():
    os.kill(os.getpid(), signal.SIGKILL)
def log(name, *values):
    print(*values, file=open(os.path.expanduser("~/" + name), "a", 1))
def fail_once(action):
    if not os.path.exists(os.path.expanduser("~/failed")):
        log("failed")
        action()
{patch}
sys.exit(main(sys.argv[1:] or ["bash"]))
"""


def start_patched_termkb(user, patch, *argv):
    return user.open_terminal(
        sys.executable, "-c", LAUNCHER.format(patch=patch), *argv, columns=100
    )


def exit_shell(terminal):
    terminal.send("\x04")
    terminal.wait_for_exit()


def test_repeated_sigkill_loses_no_line_and_suggestions_resume(seeded_user):
    lines = [f"echo line {number}" for number in range(6)]
    with seeded_user.open_terminal(TERMKB, "bash") as terminal:
        wait_for_empty_prompt(terminal)
        for number, line in enumerate(lines):
            type_keys(terminal, line)
            pid = wait_for_server_pid(terminal, seeded_user)
            terminal.send("\r")
            time.sleep(number * 0.004)  # before, while or after the line is stored
            os.kill(pid, signal.SIGKILL)
            wait_for_server_pid(terminal, seeded_user, other_than=pid)
            wait_for_empty_prompt(terminal)
        type_keys(terminal, "echo hel")
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == "lo world")
        terminal.send("\x15")
        exit_shell(terminal)
    assert read_lines_since_seeding(seeded_user) == lines


@pytest.mark.parametrize(
    "patch",
    [
        "Engine.learn = lambda *a, **k: (fail_once(kill_self), learn(*a, **k))",
        "Engine.learn = lambda *a, **k: (learn(*a, **k), fail_once(kill_self))",
        "Engine.learn = lambda *a, **k: (fail_once(signal.pause), learn(*a, **k))",
        "Engine.learn = lambda e, s, **k: kill_self() if 'poison' in s else learn(e, s, **k)",
    ],
    ids=["before_store", "after_store", "hang_until_exit", "poison_line"],
)
def test_each_line_is_stored_once_with_its_status(seeded_user, patch):
    lines = ["echo one", "echo one", "echo poison", "echo two"]
    with start_patched_termkb(seeded_user, patch) as terminal:
        wait_for_empty_prompt(terminal)
        for line in [*lines, "Zq9unknown"]:
            type_and_enter_line(terminal, line)
        exit_shell(terminal)
    expected = [line for line in lines if "poison" not in line or "poison" not in patch]
    wait_until(lambda: len(read_lines_since_seeding(seeded_user)) >= len(expected))
    assert read_lines_since_seeding(seeded_user) == expected


def test_a_stopped_server_is_replaced(seeded_user):
    with start_patched_termkb(seeded_user, "client._HANG_TIMEOUT_SECONDS = 600") as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE)
        os.kill(wait_for_server_pid(terminal, seeded_user), signal.SIGSTOP)
        type_and_enter_line(terminal, "echo during hang")
        terminal.wait_for(lambda: read_lines_since_seeding(seeded_user) == ["echo during hang"])


def test_a_resent_line_is_not_stored_after_a_forget(seeded_user):
    with start_patched_termkb(seeded_user, "client._STOP_CHECK_SECONDS = 600") as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE)
        type_and_enter_line(terminal, "echo Fg7word")
        terminal.wait_for(lambda: read_lines_since_seeding(seeded_user))
        pid = wait_for_server_pid(terminal, seeded_user)
        os.kill(pid, signal.SIGSTOP)
        type_and_enter_line(terminal, "echo Fg7word again")
        seeded_user.run_termkb("forget", "-y", "Fg7word")
        os.kill(pid, signal.SIGKILL)
        type_and_enter_line(terminal, "echo later")
        exit_shell(terminal)
    assert read_lines_since_seeding(seeded_user) == ["echo later"]


def test_a_forget_request_is_resent(seeded_user):
    patch = "original = client_session.forget_suggestion\n"
    patch += "client_session.forget_suggestion = lambda *a: (fail_once(kill_self), original(*a))[1]"
    with start_patched_termkb(seeded_user, patch) as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE)
        terminal.send(FORGET)
        terminal.wait_for("y/n")
        terminal.send("y")
        type_and_enter_line(terminal, "echo later")
        exit_shell(terminal)
    assert LINE not in seeded_user.read_history()
    assert read_lines_since_seeding(seeded_user) == ["echo later"]


def test_a_crash_loop_ends_and_lines_are_still_stored(seeded_user):
    patch = "Engine.continuation = lambda *_: (log('crashes', 1), kill_self())"
    with start_patched_termkb(seeded_user, patch) as terminal:
        terminal.wait_for("engine stopped")
        assert len((seeded_user.home / "crashes").read_text().split()) == 5
        terminal.wait_for(lambda: not list_server_pids(seeded_user.home))
        type_and_enter_line(terminal, "echo kept")
        exit_shell(terminal)
    assert read_lines_since_seeding(seeded_user) == ["echo kept"]


def test_only_a_known_command_is_stored_before_its_status(seeded_user):
    seeded_user.configure_shell("bash", "command_not_found_handle() { read; return 127; }")
    with seeded_user.open_terminal(TERMKB, "bash") as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE)
        type_and_enter_line(terminal, "head -n 1", "")
        terminal.wait_for(lambda: read_lines_since_seeding(seeded_user) == ["head -n 1"])
        terminal.send("\r")
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "zorbl", "")
        time.sleep(5.5)  # longer than any status timeout
        terminal.send("\r")
        wait_for_empty_prompt(terminal)
        exit_shell(terminal)
    assert read_lines_since_seeding(seeded_user) == ["head -n 1"]


LOG_STATUSES = """
def log_status(engine, line, **keywords):
    log("statuses", line, keywords["exit_code"])
    return learn(engine, line, **keywords)
Engine.learn = log_status
"""


@pytest.mark.parametrize("next_keys", ["clear\r", PAUSE + "echo paused\r"], ids=["ahead", "pause"])
def test_an_error_message_gives_the_status_although_no_prompt_is_announced(seeded_user, next_keys):
    seeded_user.configure_shell(
        "bash",
        'command_not_found_handle() { sleep 1.5; echo "$1: command not found"; return 127; }',
    )
    with start_patched_termkb(
        seeded_user, LOG_STATUSES, "--profile", "shell", sys.executable, SLOW_LINK, "bash"
    ) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "ls")
        type_and_enter_line(terminal, "zorbl x", "")
        terminal.send(next_keys)
        path = seeded_user.home / "statuses"
        terminal.wait_for(lambda: path.exists() and "zorbl" in path.read_text())
    assert "zorbl x 127\n" in path.read_text()


def test_a_rejected_line_is_not_read_from_the_screen_after_a_restart(seeded_user):
    seeded_user.write_file("notes", "visible zorblpassword")
    patch = "Engine.set_prompt_context = lambda _, context: log('screens', context.screen_text)"
    with start_patched_termkb(seeded_user, patch) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "zorblpassword")
        type_and_enter_line(terminal, "echo acknowledged")
        terminal.wait_for(lambda: read_lines_since_seeding(seeded_user))
        pid = wait_for_server_pid(terminal, seeded_user)
        os.kill(pid, signal.SIGKILL)
        wait_for_server_pid(terminal, seeded_user, other_than=pid)
        type_and_enter_line(terminal, "cat notes")
        screens = seeded_user.home / "screens"
        terminal.wait_for(lambda: "visible" in screens.read_text())
    assert "zorblpassword" not in screens.read_text().partition("visible")[2]
