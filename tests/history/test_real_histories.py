"""Importing the files that real programs write."""

import os
import socket
import threading

import pexpect
import pytest
from data_directory import (
    load_history_lines,
    run_history_command,
    snapshot_directory,
)
from executables import require_executable
from process_activity import wait_until_blocked

from termkb.cli import main

CJK_LINE = "echo 中文测试 ッ"
LOOP_LINES = ["for x in a b", "do echo $x", "done"]


@pytest.fixture
def user_home(tmp_path, monkeypatch):
    """An empty home directory, with no environment variable that points outside it."""
    (directory := tmp_path / "user").mkdir()
    for name in os.environ:
        if name.startswith(("XDG_", "ZDOTDIR", "IPYTHON", "ATUIN")) or "HIST" in name:
            monkeypatch.delenv(name)
    for name, value in {"HOME": str(directory), "LC_ALL": "C.UTF-8", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    return directory


@pytest.fixture
def type_and_import(user_home, capsys):
    """A function that types `lines` into a program, and returns what `termkb import` finds."""

    def run_program_and_import(argv, prompt, lines):
        child = pexpect.spawn(argv[0], argv[1:], cwd=user_home, encoding="utf-8", timeout=60)
        for line in lines:
            child.expect(prompt)
            wait_until_blocked()
            child.send(f"{line}\r")
            child.expect("\n")
        child.expect(pexpect.EOF)
        child.close()
        initial_snapshot = snapshot_directory(user_home)
        assert main(["import"]) == 0
        assert snapshot_directory(user_home) == initial_snapshot
        return run_history_command(capsys)

    return run_program_and_import


@pytest.mark.parametrize("has_timestamps", [False, True])
def test_bash_history_is_imported(user_home, type_and_import, has_timestamps):
    settings = "HISTTIMEFORMAT=%F; shopt -s lithist" * has_timestamps
    (user_home / ".bashrc").write_text(f"PS1='go> ' PS2='go> '\n{settings}")
    loop = "\n".join(LOOP_LINES) if has_timestamps else "for x in a b; do echo $x; done"
    entries = type_and_import([require_executable("bash")], "go> ", [CJK_LINE, *LOOP_LINES, "exit"])
    assert entries == [CJK_LINE, loop, "exit"]


@pytest.mark.parametrize("option", ["extendedhistory", "noextendedhistory"])
def test_zsh_history_is_imported(user_home, type_and_import, option):
    settings = f"PS1='go> ' PS2='go> ' HISTFILE=~/.zsh_history SAVEHIST=99\nsetopt {option}"
    (user_home / ".zshrc").write_text(settings)
    lines = [CJK_LINE, r"echo a\\", ": 1:2;echo b"]
    entries = type_and_import(
        [require_executable("zsh"), "-d"], "go> ", [*lines, *LOOP_LINES, "exit"]
    )
    assert b"\x83" in (user_home / ".zsh_history").read_bytes()
    assert entries == [*lines, "\n".join(LOOP_LINES), "exit"]
    assert load_history_lines() == [*lines, LOOP_LINES[0], "exit"]


@pytest.mark.parametrize("fish", ["fish", "fish4"])
def test_fish_history_is_imported(user_home, type_and_import, fish, monkeypatch):
    monkeypatch.setenv("TERM", "dumb")  # or fish 4 waits for the terminal's responses
    (user_home / ".local/share/fish/generated_completions").mkdir(parents=True)
    (user_home / ".cache/fish/generated_completions").mkdir(parents=True)
    lines = [CJK_LINE, r"echo 'a\nb: \\' # c", "echo 'two\nlines'", "exit"]
    argv = [require_executable(fish), "-C", "function fish_prompt; echo 'go> '; end"]
    assert type_and_import(argv, "go>", ["\r".join(lines)]) == lines


def test_python_readline_history_is_imported(type_and_import, monkeypatch):
    monkeypatch.setenv("PYTHON_BASIC_REPL", "1")
    lines = ["if '中文':", "    print('a\\n')", "", "exit()"]
    assert type_and_import([require_executable("python3")], r">>> |\.\.\. ", lines) == [
        *lines[:2],
        "exit()",
    ]
    assert load_history_lines("python") == [*lines[:2], "exit()"]


def test_python_pyrepl_history_is_imported(type_and_import):
    # On exit, Python may drop the first entry of a new file.
    entries = type_and_import(
        [require_executable("python3.15")], ">>> ", ["pass\rif '中文':\rprint(1)\r\rexit()"]
    )
    assert [entry.rstrip() for entry in entries[-2:]] == ["if '中文':\n    print(1)", "exit()"]
    assert load_history_lines("python")[-3:] == ["if '中文':", "    print(1)", "exit()"]


def test_ipython_history_is_imported(type_and_import):
    lines = ["%pwd", "x = '中文'"]
    assert (
        type_and_import(
            [require_executable("ipython"), "--simple-prompt"], r"In \[", [*lines, "exit()"]
        )
        == lines
    )
    assert load_history_lines("python") == lines


def test_node_history_is_imported(type_and_import):
    # node saves its history asynchronously after each line, and not while it exits.
    wait_statement = "while (!fs.readFileSync('.node_repl_history', 'utf8').includes('while')) await fs.promises.stat('.')"  # noqa: E501
    entries = type_and_import(
        [require_executable("node")],
        "> ",
        ["let a = '中文'", "a + 1", f"{wait_statement}; process.exit()"],
    )
    assert entries[:2] == ["let a = '中文'", "a + 1"] == load_history_lines("node")[:2]


def test_sqlite3_history_is_imported(user_home, type_and_import, monkeypatch):
    monkeypatch.setenv("SQLITE_HISTORY", str(user_home / ".sqlite_history"))  # it ignores HOME
    lines = ["select '中文';", ".tables", ".quit"]
    assert (
        type_and_import([require_executable("sqlite3")], "sqlite> ", lines)
        == lines
        == load_history_lines("sql")
    )


def test_psql_history_is_imported(type_and_import, postgres):
    argv = [*postgres[:-1], "-v", "HISTFILE=~/.psql_history", postgres[-1]]
    entries = type_and_import(argv, "postgres.# ", ["select 1", "  as a;", r"\q"])
    assert entries == ["select 1\n  as a;", r"\q"]
    assert load_history_lines("sql") == ["select 1 as a;", r"\q"]


def serve_mysql_ok_packets(server):
    """Send a MySQL handshake, and then an OK packet for each request, so that a prompt appears."""
    greeting = b"\x0a5.7.0\0" + bytes(4) + b"saltsalt\0\x01\x82\x21\x02\0" + bytes(13)
    with server.accept()[0] as client, client.makefile("rwb", buffering=0) as stream:
        reply, sequence_id = greeting + b"saltsaltsalt\0", 0
        while stream.write(len(reply).to_bytes(3, "little") + bytes([sequence_id]) + reply):
            header = stream.read(4)
            if not header or stream.read(int.from_bytes(header[:3], "little")) == b"\x01":
                return
            reply, sequence_id = b"\0\0\0\x02\0\0\0", header[3] + 1


def test_mariadb_history_is_imported(type_and_import):
    client = require_executable("mariadb")
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve_mysql_ok_packets, args=[server], daemon=True).start()
        connection_options = ["--host=127.0.0.1", f"--port={server.getsockname()[1]}", "--skip-ssl"]
        lines = [r"select '中文 é', 'a\\040';"]
        assert (
            type_and_import(
                [client, "--no-defaults", *connection_options], r"\]> ", [*lines, "quit"]
            )
            == lines
        )
