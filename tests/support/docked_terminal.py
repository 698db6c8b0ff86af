"""Runs a multiplexer or a text box in tmux, and reads the docked strip in the last row."""

import re
import shlex
import sys
from pathlib import Path

import pytest
from executables import require_executable
from polling import wait_until_stable
from tmux import TmuxPane
from user_home import RIGHT

PROGRAMS_DIRECTORY = Path(__file__).parents[1] / "programs"
#: The stub engine's suggestions at any text.
STRIP_PATTERN = r"⇟.*seco"
_TMUX_CONFIG = (
    "set -g default-command bash",
    "set -g status-right ''",
    "set -g automatic-rename off",
    "set -g assume-paste-time 0",
    "set -s escape-time 0",
    "set -s exit-unattached on",
)


def build_multiplexer_argv(name, user):
    """Return the command that runs bash in tmux, screen or mosh, which ends with its terminal."""
    program = require_executable(name)
    if name == "tmux":
        user.write_file(".tmux.conf", *_TMUX_CONFIG)
        return [program, "-u", "-S", "socket", "-f", ".tmux.conf", "new", "-n", "main"]
    if name == "screen":
        settings = ("startup_message off", "autodetach off", "deflogin off", "altscreen on")
        user.write_file(".screenrc", *settings, "msgwait 0", "msgminwait 0")
        (user.home / "sockets").mkdir(0o700, exist_ok=True)
        return ["env", "SCREENDIR=" + str(user.home / "sockets"), program, "-U", "bash"]
    # The server must time out if the test fails before the client exits.
    server = shlex.join(["env", "MOSH_SERVER_NETWORK_TMOUT=30", require_executable("mosh-server")])
    return [program, "--local", f"--server={server}", "127.0.0.1", "--", "bash"]


def build_chat_argv(library, *arguments):
    """Return the command of the chat program in tests/programs that uses `library`."""
    if library != "ink":
        return [sys.executable, PROGRAMS_DIRECTORY / f"{library}_chat.py", *arguments]
    if not (PROGRAMS_DIRECTORY / "node_modules").exists():
        pytest.skip("Ink is not installed: run `npm install` in tests/programs")
    return [require_executable("node"), PROGRAMS_DIRECTORY / "ink_chat.mjs", *arguments]


class DockedTerminal(TmuxPane):
    """A pane that runs `argv` with only the environment of `user`."""

    def __init__(self, user, *argv, columns=40, rows=15):
        variables = {**user.env, "TERM": "tmux-256color", "SHELL": require_executable("bash")}
        assignments = [f"{name}={value}" for name, value in variables.items()]
        super().__init__(
            "env", "-i", *assignments, *argv, columns=columns, rows=rows, cwd=user.home
        )

    @property
    def rows(self):
        """The screen, without the scrollback."""
        return self.run_tmux("capture-pane", "-p").splitlines()

    @property
    def has_strip(self):
        return bool(re.search(STRIP_PATTERN, self.rows[-1]))

    @property
    def is_docked(self):
        """Whether the last row is excluded from scrolling."""
        bottom, height = self.run_tmux(
            "display", "-p", "#{scroll_region_lower} #{pane_height}"
        ).split()
        return int(bottom) == int(height) - 2

    def wait_for_strip(self):
        self.wait_for(lambda: self.has_strip)

    def wait_for_row(self, pattern):
        """Wait until the regular expression `pattern` matches in a row of the screen."""
        wait_until_stable(
            lambda: any(re.search(pattern, row) for row in self.rows),
            lambda: f"no row matches {pattern!r}:\n{self.text}",
        )

    def type_text(self, text):
        """Type `text` at a real cursor, and wait for its echo."""
        # A multiplexer hides the cursor while it redraws, and termkb tracks no line begun then.
        self.wait_for(lambda: self.run_tmux("display", "-p", "#{cursor_flag}").strip() == "1")
        self.send(text)
        self.wait_for_cursor(text[-3:])

    def accept_ghost(self, prefix, ghost):
        """Type `prefix` at a real cursor, wait for `ghost`, and accept it."""
        self.type_text(prefix[:-1])
        self.wait_for_strip()
        self.type_text(prefix[-1])  # its echo follows the redraw that docking causes
        self.wait_for(lambda: self.view.after.startswith(ghost) and self.has_strip)
        self.send(RIGHT)
        self.wait_for_cursor(ghost[-3:])
