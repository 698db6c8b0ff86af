"""All wrappers of one data directory share a server, and nothing else."""

import os
import signal
import socket
import tempfile
from pathlib import Path

import pytest
from data_directory import read_logged_entries
from engine_servers import list_server_pids, wait_for_server_pid
from user_home import get_text_after_cursor, type_and_enter_line, type_keys, wait_for_empty_prompt
from wrapper_support import DEFAULT_HISTORY, LINE, read_lines_since_seeding

from termkb.server.protocol import CommandFinished, ServerStopped
from termkb.server.wire_format import MAX_MESSAGE_BYTES, decode_messages, encode_message
from termkb.system import procfs

KILL_LINE = "\x15"


@pytest.fixture
def socket_directory():
    """A private directory whose path is short enough for a socket, unlike `tmp_path`."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        yield Path(directory)


def wait_for_ghost(terminal, expected):
    terminal.wait_for(lambda: get_text_after_cursor(terminal) == expected)


def clear_line(terminal):
    terminal.send(KILL_LINE)
    wait_for_empty_prompt(terminal)


def exit_shell(terminal):
    terminal.send(f"{KILL_LINE}\x04")
    terminal.wait_for_exit()


def test_panes_that_start_at_once_share_one_server_and_their_lines(user, open_pane):
    first, second, third = panes = [open_pane() for _ in range(3)]
    for pane in panes:
        wait_for_ghost(pane, LINE)
    (pid,) = list_server_pids(user.home)
    open_paths = [procfs.read_descriptor_path(pid, fd) for fd in os.listdir(f"/proc/{pid}/fd")]
    assert not [path for path in open_paths if path and path.startswith(("/dev/pt", "/dev/tty"))]
    assert (procfs.read_working_directory(pid), os.getsid(pid)) == ("/", pid)

    type_and_enter_line(first, "echo zebra")
    exit_shell(first)
    type_and_enter_line(second, "echo giraffe")
    exit_shell(second)
    third.send("\r")
    third.wait_for(lambda: third.screen.cursor.y == 1)
    wait_for_empty_prompt(third)
    type_keys(third, "echo z")
    wait_for_ghost(third, "ebra")
    assert list_server_pids(user.home) == [pid]
    logs = [path.read_text() for path in user.data.glob("logs/*")]
    assert sorted(log.count('"line":') for log in logs) == [1, 1, len(DEFAULT_HISTORY)]


def test_the_directory_screen_and_incognito_lines_of_a_pane_are_its_own(user, open_pane):
    user.write_file("../secret/quokka.txt", "quokkaword")
    user.write_file("quota.txt")
    incognito, other = open_pane("--incognito"), open_pane()
    for pane in (incognito, other):
        wait_for_ghost(pane, LINE)
    for line in ("cd ../secret", "cat quokka.txt", "echo quokkaline", "cat quokka.txt"):
        type_and_enter_line(incognito, line)
    type_keys(incognito, "cat quo")
    wait_for_ghost(incognito, "kka.txt")

    for pane in (other, open_pane()):
        wait_for_ghost(pane, LINE)
        type_and_enter_line(pane, "echo quorum")
        for prefix, expected in (("cat quo", "ta.txt"), ("echo quo", "rum")):
            type_keys(pane, prefix)
            wait_for_ghost(pane, expected)
            clear_line(pane)
        assert b"kka" not in pane.output
    assert len(list_server_pids(user.home)) == 1
    exit_shell(incognito)
    assert "quokka" not in repr(read_logged_entries(user.data))


def test_each_pane_has_its_own_environment(user, open_pane):
    for value, variables in (("one", {"PANE": "one"}), ("two", {"PANE": "two"}), ("unset", {})):
        pane = open_pane(faults=["suggest_pane_variable"], **variables)
        wait_for_ghost(pane, f"{value} {value} {value}")
    assert len(list_server_pids(user.home)) == 1


def test_each_pane_has_its_own_config_and_bundle(user, open_pane):
    first = open_pane()
    wait_for_ghost(first, LINE)
    user.write_file("termkb/config.toml", "[privacy]", "patterns = ['hidden']")
    second = open_pane()
    wait_for_ghost(second, LINE)
    user.write_file("termkb/config.toml", "[bundles]", "shell = 'gone.sqlite'")
    open_pane().wait_for("gone.sqlite")
    for pane, word in ((second, "second"), (first, "first")):
        type_and_enter_line(pane, f"echo hidden {word}")
        exit_shell(pane)
    assert read_lines_since_seeding(user) == ["echo hidden first"]


def test_a_blocked_query_delays_no_other_pane(user, open_pane):
    blocked, other = (open_pane("--ghost-only", faults=["delay_response"]) for _ in range(2))
    for pane in (blocked, other):
        pane.wait_for("is-for-0")
    (pid,) = list_server_pids(user.home)
    blocked.send("late")
    wait_for_empty_prompt(blocked, "me$ late")
    for length in range(1, 4):
        type_keys(other, "x")
        other.wait_for(f"is-for-{length}")
    user.write_file("go")
    blocked.wait_for("is-for-4")
    assert list_server_pids(user.home) == [pid]


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_one_new_server_takes_over_the_lines_of_all_panes(user, open_pane, signal_number):
    panes = [open_pane(), open_pane()]
    for pane in panes:
        wait_for_ghost(pane, LINE)
    (pid,) = list_server_pids(user.home)
    os.kill(pid, signal_number)
    for index, pane in enumerate(panes):
        type_and_enter_line(pane, f"echo pane {index}")
    for pane in panes:
        type_keys(pane, "echo hel")
        wait_for_ghost(pane, "lo world")
    wait_for_server_pid(panes[0], user, other_than=pid)
    for pane in panes:
        exit_shell(pane)
    assert sorted(read_lines_since_seeding(user)) == ["echo pane 0", "echo pane 1"]


def test_deleting_the_data_directory_erases_the_memory_of_the_server(user, open_pane):
    pane = open_pane()
    wait_for_ghost(pane, LINE)
    (pid,) = list_server_pids(user.home)
    user.data.rename(user.home / "trash")  # atomic, unlike a deletion
    type_and_enter_line(pane, "echo helicopter")
    pane.output = b""
    wait_for_server_pid(pane, user, other_than=pid)
    type_keys(pane, "echo heli")
    wait_for_ghost(pane, "copter")
    assert b"world" not in pane.output

    exit_shell(pane)
    assert list_server_pids(user.home)
    user.data.rename(user.home / "more-trash")
    pane.wait_for(lambda: not list_server_pids(user.home))


@pytest.mark.parametrize("fault", ["stub_completer", "hang_engine_startup"])
def test_the_server_exits_after_its_last_client(user, open_pane, socket_directory, fault):
    faults = [fault, "shorten_server_timeouts", f"use_socket_directory {socket_directory}"]
    pane = open_pane(faults=faults)
    wait_for_empty_prompt(pane)
    pane.wait_for(lambda: os.listdir(socket_directory))
    exit_shell(pane)
    pane.wait_for(lambda: not list_server_pids(user.home))
    assert not os.listdir(socket_directory)


def test_an_unsafe_socket_directory_gives_each_pane_a_server(user, open_pane, socket_directory):
    socket_directory.chmod(0o755)
    panes = [open_pane(faults=[f"use_socket_directory {socket_directory}"]) for _ in range(2)]
    for pane in panes:
        wait_for_ghost(pane, LINE)
    assert (len(list_server_pids(user.home)), os.listdir(socket_directory)) == (2, [])
    for pane in panes:
        exit_shell(pane)
    panes[0].wait_for(lambda: not list_server_pids(user.home))


def test_a_long_or_relative_data_directory_is_shared(user, open_pane):
    relative_path = "d" * 200
    user.data.rename(user.home / relative_path)
    for path in (relative_path, user.home / relative_path):
        wait_for_ghost(open_pane(TERMKB_HOME=path), LINE)
    assert len(list_server_pids(user.home)) == 1


def test_an_invalid_message_ends_only_its_connection(user, open_pane, socket_directory):
    pane = open_pane(faults=[f"use_socket_directory {socket_directory}"])
    wait_for_ghost(pane, LINE)
    (pid,), (socket_path,) = list_server_pids(user.home), socket_directory.iterdir()
    for frame, expected_cause in [
        ((MAX_MESSAGE_BYTES + 1).to_bytes(4), "exceeds"),
        (b"\0\0\0\2\x80.", "malformed"),
        (encode_message(CommandFinished(0)), "expected SessionStarted"),
    ]:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(socket_path))
            connection.sendall(frame)
            with connection.makefile("rb") as replies:
                (reply,) = decode_messages(bytearray(replies.read()))
        assert isinstance(reply, ServerStopped) and expected_cause in reply.cause
    type_keys(pane, "echo hel")
    wait_for_ghost(pane, "lo world")
    assert list_server_pids(user.home) == [pid]


def test_a_query_is_repeated_after_each_late_load(open_pane):
    wait_for_ghost(open_pane(faults=["load_in_stages loaded"]), "loaded")


def test_an_error_in_a_repeated_query_is_reported(user, open_pane):
    pane = open_pane(faults=["load_in_stages raise"])
    pane.wait_for("no suggestions: the repeated query failed")
    type_and_enter_line(pane, "echo fine")
    exit_shell(pane)
    assert read_lines_since_seeding(user) == ["echo fine"]


def test_a_wrapper_that_leads_its_session_needs_no_monitor(user, open_pane):
    pane = open_pane(PYTHONWARNINGS="error")  # forking beside a thread is deprecated
    wait_for_ghost(pane, LINE)
    type_and_enter_line(pane, "echo parent $PPID")
    assert f"parent {pane.child.pid}" in pane.lines
    pane.send("kill -STOP $$; exit 7\r")
    assert pane.wait_for_exit() == 7


def test_the_prompt_appears_before_the_overlay_is_loaded(user, open_pane):
    pane = open_pane(faults=["delay_overlay"])
    wait_for_empty_prompt(pane)
    pane.send("echo hel")
    user.write_file("go")
    wait_for_ghost(pane, "lo world")
    assert pane.lines[0] == f"me$ {LINE}" and b"aid=termkb" not in pane.output
