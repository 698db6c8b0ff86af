"""Follows the keys that a multiplexer may take for itself, and the text that is typed after them.

The prefix key is configurable and may be on another machine. So every key that is not a common
line-editing key is assumed to be a prefix, or to switch the pane, until the screen shows otherwise.
"""

import re
from collections import deque

from termkb.terminal.input_parser import KeyPress
from termkb.terminal.key_sequences import KEYS
from termkb.wrapper.tracking.input_area import InputArea
from termkb.wrapper.tracking.input_line import InputLine
from termkb.wrapper.tracking.screen_text import iter_line_candidates

_EDITING_KEY_NAMES = (
    "up down left right home end delete pgup pgdn tab shift-tab ctrl-d ctrl-e ctrl-f ctrl-n ctrl-p"
    " ctrl-r ctrl-y ctrl-_ alt-b alt-d alt-f alt-."
)
_EDITING_KEYS = {b"\x1b", b"\x1b\x7f"}.union(
    *(KEYS[name].sequences for name in _EDITING_KEY_NAMES.split())
)
#: A report of a button or of the wheel, but not of motion.
_MOUSE_BUTTON_PATTERN = rb"\x1b\[(?:<(?:[12]?\d|6[4-9]|[78]\d);\d+;\d+M|M[ -?`-~])"
_MAX_INTERRUPTED_LINE_COUNT = 4
_MAX_TYPED_LENGTH = 1000


class MultiplexerKeys:
    def __init__(self) -> None:
        #: Whether the last key may have been a prefix, so that the next one is the multiplexer's.
        self.is_after_prefix = False
        #: The text that was typed since a prefix, while no line has been found for it; else None.
        self.typed_text: str | None = None
        #: The verified texts of the last lines that a prefix interrupted.
        self.interrupted_texts: deque[str] = deque(maxlen=_MAX_INTERRUPTED_LINE_COUNT)

    @property
    def may_be_switching(self) -> bool:
        """Whether the pane that the screen shows as active may not be the one that gets keys."""
        return self.is_after_prefix or self.typed_text is not None

    def interrupt_line(self, line: InputLine | None) -> None:
        """Begin to collect `typed_text`. The user may later return to `line`."""
        self.is_after_prefix, self.typed_text = False, ""
        if line and line.is_echo_verified and not line.is_private:
            self.interrupted_texts.append(line.last_echo.before_cursor)

    def record_key(self, press: KeyPress) -> None:
        """Apply `press` to `typed_text`."""
        text = self.typed_text or ""
        if press.kind == "text":
            self.typed_text = (text + press.text)[-_MAX_TYPED_LENGTH:]
        else:
            self.typed_text = text[:-1] if press.kind == "erase" else ""

    def check_cursor_move(self, line: InputLine, area: InputArea) -> None:
        """Take the supposed prefix for a key such as Ctrl-A, if it has moved within `line`."""
        before, after = line.last_echo
        for candidate in iter_line_candidates(area, line.query):
            is_same_text = "".join(candidate).rstrip() == (before + after).rstrip()
            if is_same_text and candidate.before_cursor != before:
                self.is_after_prefix = False


def may_be_prefix(press: KeyPress) -> bool:
    """Return whether `press` may be a multiplexer's prefix, or one of its keys that needs none."""
    return press.kind in ("other", "browse", "escape") and press.key not in _EDITING_KEYS


def is_mouse_button(press: KeyPress) -> bool:
    """Return whether `press` is a click or a wheel step, which may select a pane or scroll it."""
    return bool(re.match(_MOUSE_BUTTON_PATTERN, press.raw))
