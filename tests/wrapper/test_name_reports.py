"""A shell's aliases, function names and variable names reach the engine, and nothing else."""

import json
import os
import signal
from pathlib import Path

import pytest
from data_directory import find_files_containing
from executables import require_executable
from polling import wait_until
from user_home import type_and_enter_line, wait_for_empty_prompt
from wrapper_support import build_faulty_argv

from termkb.terminal.output_filter import strip_private_markers
from termkb.terminal.output_parser import OutputParser
from termkb.wrapper.shell_integration.name_reports import NameReports

#: Needs several markers, and more than one read of the pty.
LONG_EXPANSION = "echo " + "quokka日本" * 900
POSIX_STARTUP = [
    f"alias long='{LONG_EXPANSION}' ll='ls -l; echo \"a=b\" \\x' bell='a\ab'",
    "greet() { :; }; _private() { :; }; MY_TOKEN=wombat; set -u",
]
FISH_STARTUP = [
    f"alias long='{LONG_EXPANSION}'; abbr -a ll 'ls -l; echo \"a=b\" \\x'; alias bell 'a b'",
    "function greet; end; function _private; end; set -g MY_TOKEN wombat",
]


def start_shell(user, shell, *startup_lines):
    user.configure_shell(shell.rstrip("4"), *startup_lines)
    argv = (*build_faulty_argv("log_shell_names"), require_executable(shell))
    return user.open_terminal(*argv, columns=100)


def wait_for_names(user, condition):
    """Return the last prompt's aliases, functions and variables once they satisfy `condition`."""
    path = user.home / "names"

    def read_names():
        text = path.read_text() if path.exists() else ""
        names = text.endswith("\n") and json.loads(text.splitlines()[-1])
        return names and condition(*names) and names

    return wait_until(read_names, lambda: path.read_text()[-2000:])


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "fish4"])
def test_names_reach_the_engine_at_the_prompts_of_their_shell(seeded_user, shell):
    user = seeded_user
    with start_shell(user, shell, *FISH_STARTUP if "fish" in shell else POSIX_STARTUP) as terminal:
        wait_for_empty_prompt(terminal)
        aliases, functions, variables = wait_for_names(user, lambda aliases, *_: aliases)
        assert aliases["long"] == LONG_EXPANSION
        assert (aliases["ll"], aliases["bell"]) == ('ls -l; echo "a=b" \\x', "a b")
        assert "greet" in functions
        assert {"MY_TOKEN", "HOME"} <= set(variables)
        assert not {"url", "exit_status", "function_names"} & set(variables)
        assert not any(name.startswith("_") for name in functions + variables)
        for expansion in ("one", "two"):
            type_and_enter_line(terminal, f"alias new='echo {expansion}'")
            wait_for_names(user, lambda aliases, *_, x=expansion: aliases.get("new") == f"echo {x}")
        type_and_enter_line(terminal, "env PS1='me$ ' bash --norc")
        wait_for_names(user, lambda *names: names == (None, None, None))
        type_and_enter_line(terminal, "exit")
        wait_for_names(user, lambda aliases, *_: aliases and "long" in aliases)
        terminal.send("exit\r")
        terminal.wait_for_exit()
        assert b"quokka" not in terminal.output
    assert "wombat" not in (user.home / "names").read_text()
    assert not find_files_containing(user.data, "quokka")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_list_over_the_size_limit_is_not_reported(seeded_user, shell):
    with start_shell(seeded_user, shell, f"alias long='echo {'x' * 65_000}'") as terminal:
        wait_for_empty_prompt(terminal)
        aliases, functions, _ = wait_for_names(seeded_user, lambda *names: names[2])
        assert aliases is None
        assert functions is not None


def test_bash_reports_each_kind_of_definition_at_the_next_prompt(seeded_user):
    seeded_user.write_file("library", "sourced() { :; }")
    lines = {
        "typed() { :; }": "typed",
        "source library": "sourced",
        "eval 'evaluated() { :; }'": "evaluated",
        "ASSIGNED=1": "ASSIGNED",
        "read -r READ <library": "READ",
    }
    with start_shell(seeded_user, "bash", "set -eu") as terminal:
        wait_for_empty_prompt(terminal)
        for line, name in lines.items():
            type_and_enter_line(terminal, "echo other")
            type_and_enter_line(terminal, line)
            wait_for_names(seeded_user, lambda *names, name=name: name in names[1] + names[2])


def test_names_survive_an_engine_restart(seeded_user):
    with start_shell(seeded_user, "bash", "alias ll='ls -l'") as terminal:
        expected = wait_for_names(seeded_user, lambda aliases, *_: aliases)
        (seeded_user.home / "names").unlink()
        pid = terminal.child.pid
        server_pid = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[1]
        os.kill(int(server_pid), signal.SIGKILL)
        assert wait_for_names(seeded_user, lambda *_: True) == expected


def test_payload_of_a_split_marker_is_not_forwarded():
    output = b"a\x1b]133;S;aliases;0;1;x\x1fQQQ;aid=termkb\x07b"
    for size in range(1, len(output)):
        parser, reports, forwarded = OutputParser(), NameReports(), b""
        for start in range(0, len(output), size):
            data = output[start : start + size]
            forwarded += strip_private_markers(data, parser.pending_data)
            for event in parser.parse_output(data)[1]:
                reports.record_report(event.value)
        assert forwarded in (b"ab", b"a\x1b]133;S;\x07b")
        assert reports.names.aliases == {"x": "QQQ"}


def test_incomplete_report_replaces_the_list_with_none():
    reports = NameReports()
    for report in ("functions;0;1;old", "functions;0;3;a", "functions;2;3;c", "malformed"):
        reports.record_report(report)
    assert reports.names.function_names is None
