"""Reserves the terminal's last row for the strip, where the program uses the rows below its input.

The program's window becomes one row shorter, and a scroll region keeps its output off that row.
Nothing of the program's is covered, so nothing has to be restored.
"""

import re

from termkb.terminal.escape import (
    ERASE_TO_LINE_END,
    RESET_ATTRIBUTES,
    RESET_SCROLL_REGION,
    RESTORE_CURSOR,
    SAVE_CURSOR,
    format_cursor_position,
    format_cursor_up,
    format_scroll_region,
)
from termkb.terminal.screen import ORIGIN_MODE, RESIZE_REPORT_MODE, Screen

_MIN_ROW_COUNT = 5
#: What could reach the reserved row: CUP, HVP or VPA; DECSTBM; DECSTR; a switch of screens or RIS.
_ROW_SEQUENCE_PATTERN = (
    rb"\x1b(?:\[(?:(?P<row>\d{1,9})(?P<address_end>(?:;\d*)?[Hf]|d)"
    rb"|(?P<top>\d*)(?:;(?P<bottom>\d{0,9}))?r|(?P<soft_reset>!p)"
    rb"|\?(?:\d*;)*(?:47|1047|1049)(?:;\d*)*[hl])|c)"
)
_INCOMPLETE_CSI_PATTERN = rb"\x1b(?:\[[0-?]{0,64}!?)?\Z"
#: The terminal's report of its size in characters: to XTWINOPS 18, or in mode 2048.
_SIZE_REPORT_PATTERN = rb"(\x1b\[4?8;)(\d{1,5})(?=;[\d;:]*t)"


class Dock:
    """Each method that returns text returns it for the terminal."""

    def __init__(self, screen: Screen) -> None:
        self.is_reserved = False
        #: The terminal's height. That of `screen` is the program's.
        self.terminal_row_count = screen.height
        self._screen = screen
        #: The start of a sequence that may have to be rewritten once it is complete.
        self._withheld_data = b""

    @property
    def program_row_count(self) -> int:
        return self.terminal_row_count - self.is_reserved

    @property
    def can_reserve(self) -> bool:
        screen = self._screen
        has_margins = len(screen.scroll_rows) < screen.height or ORIGIN_MODE in screen.modes
        return self.terminal_row_count >= _MIN_ROW_COUNT and not has_margins

    def reserve_row(self) -> str:
        """Free the last row as a terminal does when it shrinks, and exclude it from scrolling."""
        row_count = self._count_attached_rows() + 1
        self.is_reserved = True
        scroll = "\n" * row_count + format_cursor_up(row_count)
        return scroll + self._render_region(format_scroll_region(range(self.program_row_count)))

    def release_row(self) -> bytes:
        """Erase the reserved row, if there is one, and let it scroll again."""
        if not self.is_reserved:
            return b""
        self.is_reserved = False
        withheld_data, self._withheld_data = self._withheld_data, b""
        return self._render_region(RESET_SCROLL_REGION).encode() + withheld_data

    def resize(self, row_count: int) -> bytes:
        """Follow the terminal, which has reset the scroll region, to `row_count` rows."""
        self.terminal_row_count = row_count
        if self.is_reserved and row_count >= _MIN_ROW_COUNT:
            return self.reserve_row().encode()
        return self.release_row()

    def translate_output(self, data: bytes) -> bytes:
        """Return the program's `data`, confined to its rows. A switch of screens ends that."""
        if not self.is_reserved:
            return data
        data, self._withheld_data = self._withheld_data + data, b""
        if b"\x1b" not in data:
            return data
        data = re.sub(_ROW_SEQUENCE_PATTERN, self._translate_sequence, data)
        tail_start = max(data.rfind(b"\x1b"), 0)
        if self.is_reserved and re.match(_INCOMPLETE_CSI_PATTERN, data[tail_start:]):
            data, self._withheld_data = data[:tail_start], data[tail_start:]
        return data

    def translate_reply(self, reply: bytes) -> bytes:
        """Return the terminal's `reply`, with the program's height if it reports the size."""
        if self.is_reserved and (report := re.match(_SIZE_REPORT_PATTERN, reply)):
            return b"%s%d%s" % (report[1], max(int(report[2]) - 1, 1), reply[report.end() :])
        return reply

    def format_size_report(self) -> bytes:
        """Return the input that tells the size to a program that ignores SIGWINCH, if it does."""
        if RESIZE_REPORT_MODE not in self._screen.modes:
            return b""
        return b"\x1b[48;%d;%d;0;0t" % (self.program_row_count, self._screen.columns)

    def _translate_sequence(self, match: re.Match[bytes]) -> bytes:
        last_row = self.program_row_count
        if not self.is_reserved:
            return match[0]
        if match["row"]:
            return b"\x1b[%d%s" % (min(int(match["row"]), last_row), match["address_end"])
        if match["top"] is not None:
            bottom = min(int(match["bottom"] or 0) or last_row, last_row)
            return b"\x1b[%s;%dr" % (match["top"] or b"1", bottom)
        if match["soft_reset"]:
            region = SAVE_CURSOR + format_scroll_region(range(last_row)) + RESTORE_CURSOR
            return match[0] + region.encode()
        return self.release_row() + match[0]

    def _render_region(self, region: str) -> str:
        """Return the text that sets the scroll `region` and erases the last row."""
        last_row = format_cursor_position(self.terminal_row_count - 1)
        return (
            SAVE_CURSOR + region + last_row + RESET_ATTRIBUTES + ERASE_TO_LINE_END + RESTORE_CURSOR
        )

    def _count_attached_rows(self) -> int:
        """Return how many rows below the cursor must stay visible, such as a box's lower border."""
        screen = self._screen
        rows_below = [] if screen.is_owned else screen.rows[screen.y + 1 :]
        count = next((i for i, row in enumerate(rows_below) if row.is_blank), len(rows_below))
        count += 0 < count < len(rows_below)  # the program moves through the row after them
        return min(count, self.terminal_row_count - _MIN_ROW_COUNT) if count else 0
