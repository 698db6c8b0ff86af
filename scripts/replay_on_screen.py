"""Replay a history through the real wrapper, with a simulated user who reads only the screen.

The lines go to a program that discards them, so none is executed. The user accepts the suggestion
that appears to complete the most text. Every key counts, including those that revert a misread one.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import pexpect

from termkb.evaluation.history_replay import read_history_lines
from termkb.suggestion import CLOSING_PUNCTUATION, GHOST_WORD_PATTERN
from termkb.terminal.output_parser import OutputParser
from termkb.terminal.row import Row
from termkb.terminal.screen import Screen
from termkb.terminal.style import INVERSE

PROMPT = "$ "
READER_PROGRAM = f"""
import readline
readline.set_auto_history(False)
while True:
    input({PROMPT!r})
"""
ACCEPT_GHOST_KEY = "\x1b[C"
ACCEPT_WORD_KEY = "\x1bf"
UNDO_KEY = "\x1f"
BACKSPACE_KEY = "\x7f"
KEY_BY_SLOT_SYMBOL = {"↓": "\x1b[B", "⇟": "\x1b[6~", "⇞": "\x1b[5~"}
#: Does not match corrections, which have `*` instead of the space, and are not needed here.
SLOT_PATTERN = re.compile(r"([↓⇟⇞]) ([^↓⇟⇞]*)")
ROW_COUNT = 40
#: termkb draws between DECSC and DECRC, which none of these programs use.
OVERLAY_PATTERN = re.compile(rb"\x1b7.*?\x1b8", re.DOTALL)
TESTS_DIRECTORY = Path(__file__).resolve().parents[1] / "tests"
READER_ARGV = [sys.executable, "-c", READER_PROGRAM]
TMUX_ARGV = ["tmux", "-u", "-S", "../socket", "-f", "../tmux.conf", "new", *READER_ARGV]
#: The wrapped program of each choice of --through. `ssh` is the tests' 300 ms link.
ARGV_BY_SETTING = {
    "none": READER_ARGV,
    "tmux": TMUX_ARGV,
    "mosh": ["mosh", "--local", "127.0.0.1", "--", *READER_ARGV],
    "remote": [sys.executable, "../ssh", *READER_ARGV],
    "remote-tmux": [sys.executable, "../ssh", *TMUX_ARGV],
    "ink": ["node", str(TESTS_DIRECTORY / "programs" / "ink_chat.mjs")],
}


class ScreenState(NamedTuple):
    """The visible input. Trailing spaces of the ghost text cannot be seen."""

    typed_text: str
    ghost_text: str
    strip_text: str


class ReplayTerminal:
    """A program under the wrapper, with an empty history."""

    def __init__(self, directory: Path, args: argparse.Namespace) -> None:
        (directory / "empty").mkdir()
        (directory / "tmux.conf").write_text("set -s exit-unattached on\n")
        (directory / "ssh").symlink_to(TESTS_DIRECTORY / "support" / "slow_link.py")
        self._reads_path = directory / "empty" / "reads.jsonl"
        if args.through == "ink":
            self._reads_path.touch()
        argv = ["-m", "termkb", "--profile", args.profile, shutil.which("env")]
        argv.append(f"PATH={os.environ['PATH']}")
        self._child = pexpect.spawn(
            sys.executable,
            argv + ARGV_BY_SETTING[args.through],
            env={
                "TERMKB_HOME": str(directory / "home"),
                "PATH": str(directory / "empty"),
                "HOME": str(directory / "empty"),
                "TERM": "xterm-256color",
                "SHELL": "/bin/sh",
                "LANG": "C.UTF-8",
                "MOSH_SERVER_NETWORK_TMOUT": "30",
            },
            cwd=directory / "empty",
            dimensions=(ROW_COUNT, args.columns),
        )
        self._child.delaybeforesend = None
        self._screen, self._parser = Screen(args.columns, ROW_COUNT), OutputParser()
        self._screen.move_to_row(0)
        self._is_box = args.through == "ink"
        self._idle_seconds = args.glance
        self._output = bytearray()
        self._read_output(30)
        self._wait_until_idle(3.0)

    def count_overlay_bytes(self) -> int:
        return sum(map(len, OVERLAY_PATTERN.findall(self._output)))

    def press_key(self, key: str) -> None:
        """Send `key`, and wait until the input has changed and the screen is idle."""
        old_text = self.read_screen().typed_text
        self._child.send(key)
        suffix = key if key.isprintable() else ""  # punctuation may first erase a space
        while (text := self.read_screen().typed_text) == old_text or not text.endswith(suffix):
            self._read_output(30)
        self._wait_until_idle(3 * self._idle_seconds if key == "\r" else self._idle_seconds)

    def read_screen(self) -> ScreenState:
        rows = self._screen.rows
        x, y, typed_text = self._find_box_input() if self._is_box else self._find_line_input()
        ghost_text = ""
        # The ghost text can wrap onto further rows.
        for row in rows[y:]:
            ghost_text += (text := _read_dim_text(row, x))
            if x + len(text) < self._screen.columns - 1 or self._screen.is_alternate:
                break
            x = 0
        row_texts = map(Row.get_full_text, rows[y + 1 :])
        strip_text = " ".join(filter(SLOT_PATTERN.search, row_texts))
        return ScreenState(typed_text, ghost_text.rstrip(), strip_text)

    def close(self) -> None:
        self._child.close(force=True)

    def _find_line_input(self) -> tuple[int, int, str]:
        """Return the cursor's column and row index, and the text after the prompt."""
        screen = self._screen
        texts = [row.get_text(0, screen.columns) for row in screen.rows[: screen.y]]
        texts.append(screen.row.get_text(0, screen.x))
        start = max((y for y, text in enumerate(texts) if text.startswith(PROMPT)), default=0)
        return screen.x, screen.y, "".join(texts[start:]).removeprefix(PROMPT)

    def _find_box_input(self) -> tuple[int, int, str]:
        """Like `_find_line_input`, for the caret that the box draws.

        The text is that of the box's log, since a row break may or may not stand for a space.
        """
        text = ""
        for key in map(json.loads, self._reads_path.read_text().splitlines()):
            text = "" if key == "\r" else text + key if key else text[:-1]  # "" is Backspace
        for y, row in reversed(list(enumerate(self._screen.rows))):
            for x, style in enumerate(row.styles):
                if INVERSE in style.attributes:
                    return x, y, text
        return 0, 0, text

    def _read_output(self, timeout_seconds: float) -> None:
        data = self._child.read_nonblocking(65536, timeout_seconds)
        self._output += data
        self._screen.queue_output(self._parser.parse_output(data)[0])
        self._screen.process_backlog()

    def _wait_until_idle(self, idle_seconds: float) -> None:
        """Read output until there has been none for `idle_seconds`."""
        with suppress(pexpect.TIMEOUT):
            while True:
                self._read_output(idle_seconds)


def _read_dim_text(row: Row, start: int) -> str:
    """Return the ghost text that begins in column `start`."""
    end = start
    while row.get_style(end).is_dim and end < len(row.cells):
        end += 1
    return "" if SLOT_PATTERN.match(text := row.get_text(start, end)) else text


def find_matching_suggestions(line: str, state: ScreenState) -> dict[str, int]:
    """Map each key whose suggestion appears to match `line` to the offset at which it would end."""
    typed_length = len(state.typed_text)
    suggestion_by_key = {ACCEPT_GHOST_KEY: (typed_length, state.ghost_text)}
    if ghost_word := GHOST_WORD_PATTERN.match(state.ghost_text):
        suggestion_by_key[ACCEPT_WORD_KEY] = typed_length, ghost_word[0]
    word_start = state.typed_text.rfind(" ") + 1
    for symbol, label in SLOT_PATTERN.findall(state.strip_text):
        suggestion_by_key[KEY_BY_SLOT_SYMBOL[symbol]] = word_start, label.rstrip()
    end_by_key = {}
    for key, (start, text) in suggestion_by_key.items():
        pattern = ".+?".join(map(re.escape, text.replace("␣", " ").split("…")))
        if match := re.match(pattern, line[start:]):
            end_by_key[key] = start + match.end()
    return end_by_key


def choose_accept_key(line: str, state: ScreenState, misread: set[tuple[str, str]]) -> str | None:
    """Return the key of the longest matching suggestion; None if it would save no keystroke.

    `misread` has the pairs of typed text and key that have already given a wrong result.
    """
    end_by_key = {
        key: end
        for key, end in find_matching_suggestions(line, state).items()
        if (state.typed_text, key) not in misread
    }
    if not end_by_key:
        return None
    best_key = max(end_by_key, key=end_by_key.__getitem__)
    end = end_by_key[best_key]
    # Accepting a whole word also types the space after it.
    min_gain = 1 if line.startswith(" ", end) else 2
    return best_key if end - len(state.typed_text) >= min_gain else None


def type_line(
    terminal: ReplayTerminal, line: str, key_counts: Counter[str], *, is_prose: bool
) -> None:
    """Type and submit `line`, adding each key to its category in `key_counts`."""
    misread: set[tuple[str, str]] = set()

    def press_counted_key(key: str, category: str) -> str:
        key_counts[category] += 1
        terminal.press_key(key)
        return terminal.read_screen().typed_text

    while (state := terminal.read_screen()).typed_text not in (line, f"{line} "):
        if not line.startswith(state.typed_text):
            sys.exit(f"expected a prefix of {line!r} on the screen, got {state.typed_text!r}")
        if not (key := choose_accept_key(line, state, misread)):
            press_counted_key(line[len(state.typed_text)], "typed")
            continue
        new_text = press_counted_key(key, "accepted")
        if f"{line} ".startswith(new_text):
            continue
        next_char = line[len(new_text) - 1 :][:1]
        if is_prose and line.startswith(new_text[:-1]) and next_char in CLOSING_PUNCTUATION:
            press_counted_key(next_char, "typed")  # it replaces the accepted word's space
        elif line.startswith(new_text[:-1]):
            press_counted_key(BACKSPACE_KEY, "erased")
        else:
            misread.add((state.typed_text, key))
            press_counted_key(UNDO_KEY, "undone")
    press_counted_key("\r", "entered")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="one command per line")
    parser.add_argument("--lines", type=int, default=300)
    parser.add_argument("--profile", default="shell")
    parser.add_argument("--through", choices=ARGV_BY_SETTING, default="none")
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument(
        "--glance", type=float, default=0.05, help="seconds to wait for suggestions"
    )
    args = parser.parse_args()
    all_lines = read_history_lines(args.file, args.lines)
    lines = [line for line in all_lines if line.isprintable()]
    if skipped_count := len(all_lines) - len(lines):
        print(f"skipping {skipped_count} lines with control characters", file=sys.stderr)
    key_counts: Counter[str] = Counter()
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(ReplayTerminal(Path(directory), args)) as terminal,
    ):
        for line in lines:
            type_line(terminal, line, key_counts, is_prose=args.profile == "prose")
    savings = 1 - key_counts.total() / sum(len(line) + 1 for line in lines)
    print(
        f"{args.file.name}: saved {savings:.2%} of keys in {len(lines)} lines; {dict(key_counts)}"
    )
    print(f"termkb wrote {terminal.count_overlay_bytes() / key_counts.total():.1f} bytes per key")


if __name__ == "__main__":
    main()
