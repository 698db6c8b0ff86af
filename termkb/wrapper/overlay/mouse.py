"""Tap mode: mouse reporting is enabled while the strip is visible, and until a tap
misses it or the user scrolls. Termux neither scrolls nor raises its keyboard during reporting.
"""

import re
from collections import deque
from typing import NamedTuple

from termkb.terminal.escape import (
    DISABLE_MOUSE_REPORTING,
    ENABLE_MOUSE_REPORTING,
    REQUEST_CURSOR_POSITION,
)

_MOUSE_REPORT = re.compile(rb"\x1b\[<(?P<button>\d+);(?P<column>\d+);(?P<row>\d+)(?P<final>[mM])")
_CURSOR_POSITION_REPORT = re.compile(rb"\x1b\[(?P<row>\d+);\d+R")
_LEFT_BUTTON = 0
_WHEEL_FLAG = 64


class TapPosition(NamedTuple):
    #: 0-based.
    column: int
    #: Relative to the cursor's row.
    row: int


class MouseHandler:
    def __init__(self, *, is_enabled: bool) -> None:
        #: Whether the program has enabled mouse reporting itself.
        self.is_used_by_program = False
        self._is_enabled = is_enabled
        self._is_reporting = False
        self._is_suspended = False
        #: The 1-based column and row of each tap that awaits a cursor position report.
        self._pending_taps: deque[tuple[int, int]] = deque()

    def update_reporting(self, *, is_strip_visible: bool) -> str:
        """Return the sequence that enables or disables mouse reporting, or "" for no change."""
        is_available = self._is_enabled and not self._is_suspended and not self.is_used_by_program
        was_reporting, self._is_reporting = self._is_reporting, is_available and is_strip_visible
        if self._is_reporting == was_reporting:
            return ""
        return ENABLE_MOUSE_REPORTING if self._is_reporting else DISABLE_MOUSE_REPORTING

    def suspend_reporting(self) -> str:
        """Return the mouse to the terminal until `resume_reporting`. Return that sequence."""
        self._is_suspended = True
        return self.update_reporting(is_strip_visible=False)

    def resume_reporting(self) -> None:
        self._is_suspended = False

    def is_own_reply(self, reply: bytes) -> bool:
        """Return whether `reply` is for termkb. A report can arrive after reporting is disabled."""
        if _MOUSE_REPORT.fullmatch(reply):
            return self._is_enabled and not self.is_used_by_program
        return bool(self._pending_taps and _CURSOR_POSITION_REPORT.fullmatch(reply))

    def handle_reply(self, reply: bytes) -> str | TapPosition:
        """Return the position of the tap that `reply` completes, or else text for the terminal."""
        if cursor_report := _CURSOR_POSITION_REPORT.fullmatch(reply):
            column, row = self._pending_taps.popleft()
            return TapPosition(column - 1, row - int(cursor_report["row"]))
        report = _MOUSE_REPORT.fullmatch(reply)
        assert report
        button, is_press = int(report["button"]), report["final"] == b"M"
        if button & _WHEEL_FLAG:
            return self.suspend_reporting()
        if button == _LEFT_BUTTON and is_press and self._is_reporting:
            self._pending_taps.append((int(report["column"]), int(report["row"])))
            return REQUEST_CURSOR_POSITION
        return ""
