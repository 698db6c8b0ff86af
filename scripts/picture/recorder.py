"""Recording of a simulated user who types a few commands and accepts the matching suggestions."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import pexpect
import pyte
from pyte.screens import Char

COLUMN_COUNT, ROW_COUNT = 40, 8
PROMPT = "$ "
BASH_HISTORY = """\
git status -s
git checkout -b fix-login
git diff
git commit -am "Add the form"
git checkout main
git pull
git status -s
git log --oneline
git checkout fix-login
make test
git checkout fix-login
ls
"""
REPOSITORY_SETUP_SCRIPT = """
git init -qb main && echo > login.py && git add . && git commit -qm Begin
git branch fix-login && echo 1 > login.py
"""
#: Each line, and the keys that are typed before any suggestion is considered.
DEMO_LINES = [
    ("git checkout fix-login", "git ch"),
    ("git status -s", "gti"),
    ('git commit -am "Fix a few typos."', "git co"),
]
#: The escape sequence and the caption of each accept key, by its symbol.
ACCEPT_KEYS = {
    "→": ("\x1b[C", "Right accepts the gray ghost text"),
    "↓": ("\x1b[B", "Down accepts the first suggestion"),
    "⇟": ("\x1b[6~", "PgDn accepts the second suggestion"),
    "⇞": ("\x1b[5~", "PgUp accepts the third suggestion"),
}
BACKSPACE_KEY = "\x7f"
#: A repaint is complete after this long without output.
_IDLE_SECONDS = 0.3
_CAPTION_FRAME_SECONDS = 1.5
_TYPING_FRAME_SECONDS = 0.25


class Frame(NamedTuple):
    """One frame of the animation."""

    cells: list[list[Char]]
    #: Column and row.
    cursor: tuple[int, int]
    caption: str
    duration_seconds: float


class ScreenState(NamedTuple):
    """The visible input."""

    typed_text: str
    ghost_text: str
    strip_text: str


class TerminalRecorder:
    """`termkb bash` on an emulated terminal, from which frames are captured."""

    def __init__(self, environment: dict[str, str], working_directory: Path) -> None:
        self._screen = pyte.Screen(COLUMN_COUNT, ROW_COUNT)
        self._stream = pyte.ByteStream(self._screen)
        self._child = pexpect.spawn(
            sys.executable,
            ["-m", "termkb", "bash"],
            env=environment,
            cwd=working_directory,
            dimensions=(ROW_COUNT, COLUMN_COUNT),
        )

    def press_key(self, key: str) -> None:
        self._child.send(key)
        self.wait_for_repaint(_IDLE_SECONDS)

    def wait_for_repaint(self, idle_seconds: float) -> None:
        """Wait for output, and read until there has been none for `idle_seconds`."""
        self._stream.feed(self._child.read_nonblocking(65536, 30))
        with suppress(pexpect.TIMEOUT):
            while True:
                self._stream.feed(self._child.read_nonblocking(65536, idle_seconds))

    def read_screen(self) -> ScreenState:
        rows, cursor = self._screen.display, self._screen.cursor
        prompt_y = max(y for y in range(cursor.y + 1) if rows[y].startswith(PROMPT))
        text_before_cursor = "".join(rows[prompt_y : cursor.y]) + rows[cursor.y][: cursor.x]
        return ScreenState(
            typed_text=text_before_cursor.removeprefix(PROMPT),
            ghost_text=rows[cursor.y][cursor.x :].rstrip(),
            strip_text="".join(rows[cursor.y + 1 :]),
        )

    def capture_frame(self, caption: str, duration_seconds: float) -> Frame:
        screen = self._screen
        cells = [[screen.buffer[y][x] for x in range(COLUMN_COUNT)] for y in range(ROW_COUNT)]
        return Frame(cells, (screen.cursor.x, screen.cursor.y), caption, duration_seconds)

    def close(self) -> None:
        self._child.close()


def record_demo(home: Path) -> list[Frame]:
    """Set up a history and a git repository in `home`, and record `DEMO_LINES` being typed."""
    environment = {
        "HOME": str(home),
        "PATH": os.defpath,
        "TERM": "xterm-256color",
        "LANG": "C.UTF-8",
    }
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "ann", f"GIT_{role}_EMAIL": "ann"}
    repository = home / "shop"
    repository.mkdir()
    (home / ".bashrc").write_text(f"PS1='{PROMPT}'")
    (home / ".bash_history").write_text(BASH_HISTORY)
    subprocess.run(
        ["sh", "-ec", REPOSITORY_SETUP_SCRIPT], env=environment, cwd=repository, check=True
    )
    subprocess.run([sys.executable, "-m", "termkb", "import"], env=environment, check=True)
    frames: list[Frame] = []
    with closing(TerminalRecorder(environment, repository)) as recorder:
        recorder.wait_for_repaint(idle_seconds=3)
        for key in "ls\r\x0c":  # clears the first-run introduction
            recorder.press_key(key)
        for line, initial_keys in DEMO_LINES:
            frames += _record_line(recorder, line, initial_keys)
    return frames


def _record_line(recorder: TerminalRecorder, line: str, initial_keys: str) -> Iterator[Frame]:
    """Type and submit `line`, starting with `initial_keys`, and yield a frame before each key."""
    key_count = 0
    while (state := recorder.read_screen()).typed_text.rstrip() != line:
        caption = ""
        if key_count < len(initial_keys):
            key = initial_keys[key_count]
        elif symbol := _choose_suggestion(line, state):
            key, caption = ACCEPT_KEYS[symbol]
        elif line.startswith(state.typed_text):
            key = line[len(state.typed_text)]
        else:
            key = BACKSPACE_KEY
        duration_seconds = _CAPTION_FRAME_SECONDS if caption else _TYPING_FRAME_SECONDS
        yield recorder.capture_frame(caption, duration_seconds)
        recorder.press_key(key)
        key_count += 1
    summary = f"{len(line)} characters in {key_count} keys"
    yield recorder.capture_frame(summary, _CAPTION_FRAME_SECONDS)
    recorder.press_key("\r")


def _choose_suggestion(line: str, state: ScreenState) -> str | None:
    """Return the symbol of the key that completes the longest prefix of `line`, if any.

    The suggestion must add at least two characters, or else correct a typo.
    """
    typed_text = state.typed_text
    results = [("→", typed_text + state.ghost_text)]
    word_starts = [0, *(match.end() for match in re.finditer('[ "]', typed_text)), len(typed_text)]
    for symbol, label in re.findall(r"([↓⇟⇞])[ *]([^↓⇟⇞]*)", state.strip_text):
        results += [(symbol, typed_text[:start] + label.rstrip()) for start in word_starts]
    min_length = len(typed_text) + (2 if line.startswith(typed_text) else 0)
    matches = [
        (symbol, text)
        for symbol, text in results
        if line.startswith(text) and len(text) >= min_length
    ]
    return max(matches, key=lambda match: len(match[1]))[0] if matches else None
