"""The wrapper in real environments: slow links, mosh, databases, other shells and users."""

import shlex
import sys

import pytest
from emulated_terminal import TERMKB
from executables import require_executable
from tmux import TmuxPane
from user_home import (
    UserHome,
    get_text_before_cursor,
    type_and_accept_ghost,
    type_and_enter_line,
    type_keys,
    wait_for_empty_prompt,
)

from termkb.config.settings import load_config
from termkb.history.profile_history import ProfileHistory

HISTORY_LINES = ["echo from-history"] * 3


@pytest.fixture
def user(tmp_path):
    return UserHome(tmp_path / "user")


def send_eof_and_wait(terminal):
    terminal.send("\x04")
    terminal.wait_for_exit()


def test_the_profile_follows_the_foreground_process(user):
    (user.home / "python3").symlink_to(sys.executable)
    user.import_lines(*["print('old friend')"] * 3, profile="python")
    with user.open_terminal(TERMKB, "bash") as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "./python3 -q", ">>> ")
        type_and_accept_ghost(terminal, "print('ol", "d friend')")
        type_and_enter_line(terminal, "", ">>> ")
        type_and_enter_line(terminal, "total = 6 * 7", ">>> ")
        terminal.send("\x04")
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "sqlite3", "sqlite> ")
        type_and_enter_line(terminal, "select 1 + 1;", "sqlite> ")
        terminal.send("\x04")
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "echo back")
        send_eof_and_wait(terminal)
    assert user.read_history("shell") == ["./python3 -q", "sqlite3", "echo back"]
    assert user.read_history("python")[-2:] == ["print('old friend')", "total = 6 * 7"]
    assert user.read_history("sql") == ["select 1 + 1;"]


def test_behind_ssh_the_prompt_decides(user, sshd):
    (sshd.home / "python3").symlink_to(sys.executable)
    with user.open_terminal(TERMKB, *sshd.build_ssh_argv()) as terminal:
        wait_for_empty_prompt(terminal, "far$ ")
        type_and_enter_line(terminal, "./python3 -q", ">>> ")
        type_and_enter_line(terminal, "total = 6 * 7", ">>> ")
        type_and_enter_line(terminal, "print(total)", ">>> ")
        terminal.send("\x04")
        wait_for_empty_prompt(terminal, "far$ ")
        type_and_enter_line(terminal, require_executable("sqlite3"), "sqlite> ")
        type_and_enter_line(terminal, "select 1 + 1;", "sqlite> ")
        terminal.send("\x04")
        wait_for_empty_prompt(terminal, "far$ ")
        type_and_enter_line(terminal, "echo back", "far$ ")
        send_eof_and_wait(terminal)
    assert user.read_history("shell") == [
        "./python3 -q",
        require_executable("sqlite3"),
        "echo back",
    ]
    assert user.read_history("python") == ["total = 6 * 7", "print(total)"]
    assert user.read_history("sql") == ["select 1 + 1;"]


def test_the_config_names_a_prompt_and_its_profile(user):
    user.write_file("termkb/config.toml", "[prompts]", '"You: " = "prose"')
    user.write_file("chat.py", "import readline", "while input('You: ') != 'bye': pass")
    with user.open_terminal(TERMKB, sys.executable, "chat.py") as terminal:
        wait_for_empty_prompt(terminal, "You: ")
        type_and_enter_line(terminal, "see you at the station", "You: ")
        type_keys(terminal, "see you at the sta")
        terminal.wait_for(lambda: "".join(terminal.lines).count("tion") > 1)
        terminal.send("\x15bye\r")
        terminal.wait_for_exit()
    assert "see you at the station" in user.read_history("prose")


def test_psql_suggests_and_learns_but_not_a_password(user, postgres):
    prompt = "postgres=# "
    with user.open_terminal(TERMKB, *postgres) as terminal:
        wait_for_empty_prompt(terminal, prompt)
        type_and_enter_line(terminal, "select 6 * 7 as answer;", prompt)
        type_and_enter_line(terminal, "select 6 * 7 as answer;", prompt)
        type_and_accept_ghost(terminal, "select 6 * 7 as an", "swer;")
        type_and_enter_line(terminal, "", prompt)
        type_keys(terminal, "\\password")
        terminal.send("\r")
        for question in ("Enter new password", "again"):
            terminal.wait_for(question)
            terminal.send("fakepw99\r")
        wait_for_empty_prompt(terminal, prompt)
        send_eof_and_wait(terminal)
    assert user.read_history("sql")[:3] == ["select 6 * 7 as answer;"] * 3
    stored = b"".join(path.read_bytes() for path in user.home.rglob("*") if path.is_file())
    assert b"fakepw99" not in stored + terminal.output


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish4"])
def test_a_two_line_prompt_framework(shell, user):
    name = shell.rstrip("4")
    init = shlex.join([require_executable("starship"), "init", name])
    user.configure_shell(name, f"{init} | source" if name == "fish" else f'eval "$({init})"')
    user.import_lines(*HISTORY_LINES)
    with user.open_terminal(TERMKB, require_executable(shell)) as terminal:
        terminal.wait_for(lambda: get_text_before_cursor(terminal).endswith("❯ "))
        prompt = get_text_before_cursor(terminal)
        type_and_accept_ghost(terminal, "echo from-h", "istory")
        type_and_enter_line(terminal, "", prompt)
        type_and_enter_line(terminal, "echo learned", prompt)
        send_eof_and_wait(terminal)
    assert user.read_history()[-2:] == ["echo from-history", "echo learned"]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "fish4"])
def test_a_line_is_learned_with_its_directory_and_status(shell, user):
    (user.home / "a é").mkdir()
    with user.open_terminal(TERMKB, require_executable(shell)) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "cd a*")
        type_and_enter_line(terminal, "sh -c 'exit 7'")
        send_eof_and_wait(terminal)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERMKB_HOME", user.env["TERMKB_HOME"])
        history = ProfileHistory("shell", load_config(), record=False)
        learned = [
            (entry.line, entry.cwd, entry.exit_code) for entry in history.load_recent_lines(5)
        ]
        history.close()
    assert learned == [("cd a*", str(user.home), 0), ("sh -c 'exit 7'", str(user.home / "a é"), 7)]


@pytest.mark.parametrize("side", ["server", "client"])
def test_a_slow_link_that_splits_escape_sequences(side, sshd):
    user = UserHome(sshd.home)
    user.import_lines(*HISTORY_LINES)
    if side == "server":
        argv = sshd.build_ssh_argv(TERMKB, "bash", slow=True)
    else:
        argv = [TERMKB, *sshd.build_ssh_argv("bash", slow=True)]
    with user.open_terminal(*argv) as terminal:
        wait_for_empty_prompt(terminal)
        terminal.send("clear\r")
        terminal.wait_for(lambda: b"\x1b[2J" in terminal.output)
        wait_for_empty_prompt(terminal)
        type_and_accept_ghost(terminal, "echo fr", "om-history")
        type_and_enter_line(terminal, "")
        for char in "echo quick\r":  # the whole line is typed before the first echo
            terminal.send(char)
            terminal.read_output(0.02)
        terminal.wait_for(lambda: "quick" in terminal.lines)
        wait_for_empty_prompt(terminal)
        assert terminal.lines[:4] == [
            "me$ echo from-history",
            "from-history",
            "me$ echo quick",
            "quick",
        ]
        send_eof_and_wait(terminal)
    assert user.read_history()[-2:] == ["echo from-history", "echo quick"]


def test_mosh(sshd):
    user = UserHome(sshd.home)
    user.import_lines(*HISTORY_LINES)
    ssh = shlex.join([require_executable("ssh"), *sshd.options])
    # The server must time out if the test fails before the client exits.
    server = f"MOSH_SERVER_NETWORK_TMOUT=30 {require_executable('mosh-server')}"
    mosh = [
        require_executable("mosh"),
        f"--ssh={ssh}",
        f"--server={server}",
        "--bind-server=127.0.0.1",
    ]
    with user.open_terminal(*mosh, "--predict=never", sshd.host, "--", TERMKB, "bash") as terminal:
        wait_for_empty_prompt(terminal)
        type_keys(terminal, "echo f")
        terminal.wait_for("echo from-history")
        cursor = terminal.screen.cursor
        row = terminal.screen.buffer[cursor.y]
        assert row[cursor.x + 2].fg != row[cursor.x - 1].fg  # mosh drops faint, but not color
        type_and_accept_ghost(terminal, "r", "om-history")
        type_and_enter_line(terminal, "")
        type_and_enter_line(terminal, "echo learned")
        terminal.send("\x04")
        terminal.wait_for_exit()
    assert user.read_history()[-2:] == ["echo from-history", "echo learned"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_tmux_sees_the_name_and_the_directory_of_the_foreground_process(user):
    def get_pane_command_and_path():
        return pane.run_tmux(
            "display", "-p", "#{pane_current_command} #{pane_current_path}"
        ).strip()

    (user.home / "work").mkdir()
    with TmuxPane("sh", "-mc", '"$0" bash; true', TERMKB, env=user.env, cwd=user.home) as pane:
        pane.wait_for_cursor("me$ ")
        pane.send("cd work\r")
        pane.wait_for(lambda: get_pane_command_and_path() == f"bash {user.home}/work")
        pane.send(require_executable("sqlite3") + "\r")
        pane.wait_for(lambda: get_pane_command_and_path() == f"sqlite3 {user.home}/work")
        pane.send("\x04")
        pane.wait_for(lambda: get_pane_command_and_path() == f"bash {user.home}/work")
