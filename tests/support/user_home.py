"""A temporary home directory with shell start-up files, and helpers that type at a prompt."""

import json
import os
import subprocess

from emulated_terminal import TERMKB, EmulatedTerminal

RC_FILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}
RIGHT, DOWN = "\x1b[C", "\x1b[B"
_PROMPT_COMMANDS = {
    "bash": "PS1='me$ '",
    "zsh": "PS1='me$ '",
    "fish": "set fish_greeting; function fish_prompt; printf 'me$ '; end",
}
_RENDER_IDLE_SECONDS = 0.1


class UserHome:
    """The directory `home`, and the complete environment `env` of a simulated user."""

    def __init__(self, home):
        self.home = home
        self.data = home / "termkb"
        self.env = {
            "HOME": str(home),
            "TERMKB_HOME": str(self.data),
            "PATH": os.defpath,
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "SQLITE_HISTORY": os.devnull,  # sqlite3 ignores HOME
        }
        # Without these, fish parses every man page on its first start.
        for directory in (".local/share/fish", ".cache/fish"):
            (home / directory / "generated_completions").mkdir(parents=True, exist_ok=True)
        self.write_file(".profile", ". ~/.bashrc")
        for shell in RC_FILES:
            self.configure_shell(shell)

    def write_file(self, relative_path, *lines):
        path = self.home / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n")

    def install_program(self, name):
        """Put a program `name` on this user's PATH, so that lines that run it are suggested."""
        self.env["PATH"] = create_program(self.home / "programs", name, self.env["PATH"])

    def configure_shell(self, shell, *lines):
        """Write the start-up file of `shell`: it sets the prompt `me$ `, then runs `lines`."""
        self.write_file(RC_FILES[shell], _PROMPT_COMMANDS[shell], "cd", *lines)

    def open_terminal(self, *argv, columns=40, rows=15, **variables):
        """Return a terminal that runs `argv` with only this user's environment and `variables`."""
        assignments = [f"{name}={value}" for name, value in (self.env | variables).items()]
        terminal = EmulatedTerminal(
            "env", "-i", *assignments, *argv, columns=columns, rows=rows, cwd=self.home
        )
        terminal.screen.write_process_input = terminal.child.send  # fish 4 waits for replies
        return terminal

    def run_termkb(self, *args):
        """Run termkb without a terminal, and return its output. It must succeed."""
        options = {"env": self.env, "capture_output": True, "text": True, "check": True}
        return subprocess.run([TERMKB, *args], **options).stdout

    def import_lines(self, *lines, profile="shell"):
        """Add `lines` to the history of `profile` with `termkb import`."""
        self.write_file("known.txt", *lines)
        self.run_termkb("import", "--profile", profile, self.home / "known.txt")

    def read_history(self, profile="shell"):
        """Return the lines that `termkb history` lists for `profile`."""
        entries = json.loads(self.run_termkb("history", "--json", "--profile", profile))
        return [entry["line"] for entry in entries]


def create_program(directory, name, search_path):
    """Create a no-op program `name` in `directory`. Return `search_path` with that appended."""
    directory.mkdir(exist_ok=True)
    (directory / name).write_text("#!/bin/sh\n")
    (directory / name).chmod(0o755)
    return f"{search_path}{os.pathsep}{directory}"


def get_text_before_cursor(terminal):
    cursor = terminal.screen.cursor
    return terminal.screen.display[cursor.y][: cursor.x]


def get_text_after_cursor(terminal):
    cursor = terminal.screen.cursor
    return terminal.screen.display[cursor.y][cursor.x :].rstrip()


def wait_for_empty_prompt(terminal, prompt="me$ "):
    _wait_for_exact_input(terminal, prompt)


def type_keys(terminal, text):
    """Send `text` one character at a time, and wait for the echo of each."""
    expected_text = get_text_before_cursor(terminal)
    for character in text:
        terminal.send(character)
        expected_text += character
        _wait_for_exact_input(terminal, expected_text)


def type_and_enter_line(terminal, line, prompt="me$ "):
    """Type `line`, press Enter, and wait for `prompt`."""
    type_keys(terminal, line)
    terminal.send("\r")
    wait_for_empty_prompt(terminal, prompt)


def type_and_accept_ghost(terminal, prefix, ghost):
    """Type `prefix`, wait until the ghost text equals `ghost`, and accept it."""
    type_keys(terminal, prefix)
    expected_text = get_text_before_cursor(terminal) + ghost
    terminal.wait_for(lambda: get_text_after_cursor(terminal) == ghost)
    terminal.wait_until_idle(_RENDER_IDLE_SECONDS)  # a slow link may be in the middle of the frame
    terminal.send(RIGHT)
    terminal.wait_for(lambda: get_text_before_cursor(terminal).rstrip() == expected_text)


def _wait_for_exact_input(terminal, expected_text):
    terminal.wait_for(lambda: get_text_before_cursor(terminal) == expected_text)
