"""All use of prompt_toolkit's private API, and the workarounds for slow links and resizing.

tests/prompt_ui/test_compat.py fails if a private attribute that is used here changes.
"""

import math
import os
from functools import partial
from typing import Any

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.data_structures import Point
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.layout.screen import Screen
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.renderer import CPR_Support

from termkb.terminal.escape import (
    CURSOR_BACKWARD,
    CURSOR_FORWARD,
    ERASE_TO_LINE_END,
    ERASE_TO_SCREEN_END,
)

LONE_ESCAPE_TIMEOUT_SECONDS = 0.2
_EMACS_ESCAPE_TIMEOUT_SECONDS = 3600
_ERASE_DOWN_FROM_NEXT_CELL = (
    ERASE_TO_LINE_END + CURSOR_FORWARD + ERASE_TO_SCREEN_END + CURSOR_BACKWARD
)


def set_escape_timeout(app: Application[Any]) -> None:
    """Keep an escape sequence that a slow link splits from being parsed as text.

    Only vi mode needs a lone Esc, so only it gets a short timeout.
    """
    is_vi = app.editing_mode == EditingMode.VI
    app.ttimeoutlen = LONE_ESCAPE_TIMEOUT_SECONDS if is_vi else _EMACS_ESCAPE_TIMEOUT_SECONDS


def disable_cursor_position_requests(app: Application[Any]) -> None:
    """Keep `app` from requesting a cursor position report, which may be late or lost."""
    app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED
    # Toolbars are hidden while this is 0.
    app.renderer._min_available_height = 1


def trigger_resize(app: Application[Any]) -> None:
    """Erase and redraw `app`, as its SIGWINCH handler does."""
    app._on_resize()


def trim_undo_stack(buffer: Buffer, max_entry_count: int) -> None:
    """Keep the latest `max_entry_count` undo entries of `buffer`, and at least one."""
    del buffer._undo_stack[: -max(max_entry_count, 1)]


def patch_resize_for_reflow(app: Application[Any]) -> None:
    """Make a resize also erase the extra rows that the terminal has created by rewrapping."""
    if "XTERM_VERSION" in os.environ or os.environ.get("TERM", "").startswith(("linux", "vt")):
        return  # these terminals truncate long rows
    original_handler = app._on_resize

    def move_cursor_as_rewrapped() -> None:
        renderer, column_count = app.renderer, max(app.output.get_size().columns, 1)
        if screen := renderer.last_rendered_screen:
            x, y = renderer._cursor_pos
            rows_above = sum(_count_rewrapped_rows(screen, row, column_count) for row in range(y))
            renderer._cursor_pos = Point(x, rows_above + x // column_count)

    def handle_resize() -> None:
        move_cursor_as_rewrapped()
        original_handler()

    def erase_if_resized(_: object) -> None:
        """Handle a resize that a frame, such as one for a late response, sees before SIGWINCH."""
        if app.renderer._last_size not in (None, app.output.get_size()):
            move_cursor_as_rewrapped()
            app.renderer.erase(leave_alternate_screen=False)

    app._on_resize = handle_resize  # type: ignore[method-assign]
    app.before_render += erase_if_resized


def patch_erase_down(app: Application[Any]) -> None:
    """Start "erase below" one cell to the right of the cursor.

    In the top left cell, tmux treats it as `clear` and copies the screen to the scrollback.
    """
    output = app.output
    if isinstance(output, Vt100_Output):
        erase_down = partial(output.write_raw, _ERASE_DOWN_FROM_NEXT_CELL)
        output.erase_down = erase_down  # type: ignore[method-assign]


def _count_rewrapped_rows(screen: Screen, row_index: int, column_count: int) -> int:
    """Return how many rows of `column_count` columns row `row_index` of `screen` occupies."""
    cells = screen.data_buffer[row_index].items()
    last_column = max((column for column, cell in cells if cell.char != " "), default=0)
    return math.ceil((last_column + 1) / column_count)
