"""Runs programs in a real tmux, and compares a wrapped program with an unwrapped one."""

import bisect
import itertools
import os
import re
import shlex
import subprocess
import tempfile
import termios
import tty
from typing import NamedTuple

from emulated_terminal import TERMKB
from executables import require_executable
from polling import wait_until, wait_until_stable
from process_activity import wait_until_blocked
from user_home import RIGHT, UserHome
from wrapper_support import SLOT_KEYS

from termkb.terminal.row import get_character_width

#: How much of the typed text is awaited at the cursor, as the start may have wrapped or scrolled.
_ECHO_SUFFIX_LENGTH = 3
_socket_numbers = itertools.count()


class PaneSnapshot(NamedTuple):
    """The scrollback and the screen, split into four parts at the cursor."""

    above: list[str]
    before: str
    after: str
    #: The non-empty rows only.
    below: list[str]


class TmuxPane:
    """One program in its own tmux server. The pane stays readable after the program exits."""

    def __init__(self, *argv, columns=40, rows=10, env=None, cwd=None):
        socket_name = f"termkb-tmux-{os.getpid()}-{next(_socket_numbers)}"
        self._socket_path = os.path.join(tempfile.gettempdir(), socket_name)
        self._column_count = columns
        self._env = {**os.environ, "LANG": "C.UTF-8", "SHELL": "/bin/sh", **(env or {})}
        self._env.pop("TMUX", None)
        command = f"{shlex.join(map(str, argv))}; echo ended $?; exec sleep 600"
        self.run_tmux(
            *("start", ";", "set", "-g", "status", "off", ";", "set", "-g", "escape-time", "0"),
            *(";", "new", "-d", "-x", columns, "-y", rows, "-c", cwd or os.getcwd()),
            *("sh", "-c", f"trap : INT; {command}"),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run_tmux("kill-server")
        os.unlink(self._socket_path)

    def run_tmux(self, *args):
        """Run a tmux command on this pane's server, and return its output."""
        server_options = ["-u", "-f", os.devnull, "-S", self._socket_path]
        argv = [require_executable("tmux"), *server_options, *map(str, args)]
        return subprocess.run(argv, env=self._env, capture_output=True, check=True).stdout.decode()

    def send(self, keys):
        """Send the bytes of `keys` without tmux's key name lookup, once the programs block."""
        wait_until_blocked()
        self.run_tmux("send-keys", "-H", *(f"{byte:x}" for byte in keys.encode()))

    def resize_window(self, columns, rows):
        """Resize the window, and wait until its tty reports the new size."""
        self._column_count = columns
        wait_until_blocked()
        self.run_tmux("resize-window", "-x", columns, "-y", rows)
        with self._open_tty() as tty_file:
            wait_until(lambda: os.get_terminal_size(tty_file.fileno()) == (columns, rows))

    @property
    def is_raw(self):
        with self._open_tty() as tty_file:
            return not termios.tcgetattr(tty_file)[tty.LFLAG] & termios.ICANON

    def _open_tty(self):
        path = self.run_tmux("display", "-p", "#{pane_tty}").strip()
        return open(os.open(path, os.O_RDONLY | os.O_NOCTTY), "rb")

    @property
    def text(self):
        """The scrollback and the screen, without trailing whitespace."""
        rows = self.run_tmux("capture-pane", "-p", "-S", "-").splitlines()
        return "\n".join(row.rstrip() for row in rows).rstrip()

    @property
    def view(self):
        """A `PaneSnapshot`. One tmux call reads both the cursor and the text, so they agree."""
        cursor_report, *rows = self.run_tmux(
            *("display", "-p", "#{cursor_x} #{cursor_y} #{history_size}"),
            *(";", "capture-pane", "-p", "-S", "-"),
        ).splitlines()
        cursor_x, cursor_y, scrollback_row_count = map(int, cursor_report.split())
        row_index = scrollback_row_count + cursor_y
        padded_row = rows[row_index] + " " * cursor_x
        end_columns = list(itertools.accumulate(map(get_character_width, padded_row)))
        cursor_index = bisect.bisect(end_columns, cursor_x)
        return PaneSnapshot(
            above=rows[:row_index],
            before=padded_row[:cursor_index],
            after=rows[row_index][cursor_index:],
            below=[row for row in rows[row_index + 1 :] if row],
        )

    @property
    def before_cursor(self):
        return self.view.before

    def wait_for(self, expected):
        """Wait until the text contains the string `expected`, or the predicate is true."""
        condition = expected if callable(expected) else lambda: expected in self.text
        wait_until_stable(condition, lambda: f"timed out waiting for {expected!r}:\n{self.text}")

    def wait_for_cursor(self, suffix):
        """Wait until the text before the cursor ends with `suffix`, which may span a line wrap."""

        def has_suffix():
            view = self.view
            previous_row = view.above[-1] if view.above else ""
            wrapped_text = previous_row if len(previous_row) >= self._column_count else ""
            return (wrapped_text + view.before).endswith(suffix)

        wait_until_stable(has_suffix, lambda: f"no {suffix!r} before the cursor:\n{self.text}")


class TerminalPair:
    """Runs `argv` in two panes, `bare` and `wrapped`, with identical home directories.

    Each step asserts that the text above and before the cursor is equal in both panes.
    `prepare(user, is_wrapped)` populates each home directory, and `wrapper` is termkb's argv.
    """

    def __init__(self, directory, argv, prompt, *, prepare, wrapper=(TERMKB,), env=None, **size):
        def start_pane(user, command):
            variables = {**user.env, "TERM": "tmux-256color", **(env or {})}
            assignments = [f"{name}={value}" for name, value in variables.items()]
            return TmuxPane("env", "-i", *assignments, *command, cwd=user.home, **size)

        self.prompt = prompt
        bare_user, self.user = UserHome(directory / "bare"), UserHome(directory / "wrapped")
        prepare(bare_user, is_wrapped=False)
        prepare(self.user, is_wrapped=True)
        self.bare = start_pane(bare_user, argv)
        self.wrapped = start_pane(self.user, [*wrapper, *argv])
        self.panes = [self.bare, self.wrapped]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for pane in self.panes:
            pane.__exit__()

    def send(self, keys, *, cursor="", shows=""):
        """Send `keys` to both panes, then call `expect_screen`."""
        for pane in self.panes:
            pane.send(keys)
        self.expect_screen(cursor=cursor, shows=shows)

    def expect_screen(self, *, cursor="", shows=""):
        """Wait until both panes contain `shows`, have `cursor` before the cursor, and are equal."""
        for pane in self.panes:
            if shows:
                pane.wait_for(shows)
            if cursor:
                pane.wait_for_cursor(cursor)
        self._wait_until_equal(_read_text_up_to_cursor)

    def paste_text(self, text):
        wait_until_blocked()
        for pane in self.panes:
            pane.run_tmux("set-buffer", text, ";", "paste-buffer", "-r")

    def type_text(self, text):
        self.send(text, cursor=text[-_ECHO_SUFFIX_LENGTH:])

    def enter_line(self, text="", *, prompt=None):
        """Type `text`, press Enter, and wait for `prompt` in a later row."""
        if text:
            self.type_text(text)
        row_count = len(self.bare.view.above)
        for pane in self.panes:
            pane.send("\r")
        self.bare.wait_for(lambda: len(self.bare.view.above) > row_count)
        self.expect_screen(cursor=self.prompt if prompt is None else prompt)

    def wait_for_ghost(self, ghost):
        self.wrapped.wait_for(lambda: self.wrapped.view.after.startswith(ghost))

    def wait_for_strip(self):
        pane = self.wrapped
        pane.wait_for(lambda: any(SLOT_KEYS.keys() & row for row in pane.view.below))

    def wait_for_slot_key(self, label):
        """Wait until the strip shows exactly `label`, and return the key of its slot."""
        pattern = re.compile(rf"([↓⇟⇞])[ *]{re.escape(label)} *(?:[↓⇟⇞]|$)", re.MULTILINE)
        pane = self.wrapped
        match = wait_until_stable(
            lambda: pattern.search("\n".join(pane.view.below)), lambda: pane.text
        )
        return SLOT_KEYS[match[1]]

    def accept_suggestion(self, key, *, equivalent_text):
        """Press `key` in the wrapped pane, and type `equivalent_text` in the bare one."""
        self.wrapped.send(key)
        self.bare.send(equivalent_text)
        self.expect_screen(cursor=equivalent_text[-_ECHO_SUFFIX_LENGTH:])

    def type_and_accept_ghost(self, prefix, ghost):
        self.type_text(prefix)
        self.wait_for_ghost(ghost)
        self.accept_suggestion(RIGHT, equivalent_text=ghost)

    def resize_window(self, columns, rows):
        for pane in self.panes:
            pane.resize_window(columns, rows)

    def exit_and_compare(self, keys="\x04"):
        """End both programs with `keys`, and assert equal screens, scrollback and exit codes."""
        self.send(keys, shows="ended ")
        self._wait_until_equal(lambda pane: pane.text)

    def _wait_until_equal(self, read_pane):
        wait_until_stable(
            lambda: read_pane(self.bare) == read_pane(self.wrapped),
            lambda: f"bare:\n{self.bare.text}\n\nwrapped:\n{self.wrapped.text}",
        )


def _read_text_up_to_cursor(pane):
    view = pane.view
    return view.above, view.before
