"""A terminal emulator for the text, styles and cursor of the screen, after ECMA-48 and xterm.

Output is emulated on demand, so bulk output is skipped.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from termkb.terminal.row import Row, get_character_width
from termkb.terminal.screen_buffer import ScreenBuffer
from termkb.terminal.style import CONCEALED, DEFAULT_STYLE, Style, apply_graphic_rendition
from termkb.terminal.width import is_single_width

# DEC private modes.
ORIGIN_MODE = 6
AUTOWRAP_MODE = 7
CURSOR_VISIBLE_MODE = 25
SYNCHRONIZED_OUTPUT_MODE = 2026
RESIZE_REPORT_MODE = 2048
_COLUMN_MARGIN_MODE = 69
_SAVE_CURSOR_MODE = 1048
_ALTERNATE_SCREEN_MODES = (47, 1047, 1049)
_DEFAULT_MODES = frozenset((AUTOWRAP_MODE, CURSOR_VISIBLE_MODE))

_TOKEN = re.compile(
    r"(?P<text>[^\x00-\x1f\x7f-\x9f]+)"
    r"|\x1b\[(?P<parameters>[0-?]*[ -/]*)(?P<final>[@-~])"
    # Control strings print nothing: tmux's passthrough; OSC; DCS, SOS, PM, APC and a window name.
    r"|\x1bPtmux;(?:[^\x1b]|\x1b\x1b)*+"
    r"|\x1b\][^\x07\x18\x1a\x1b]*|\x1b[PX^_k][^\x18\x1a\x1b]*"
    r"|(?P<control>\x1b[ -/]*[0-~]|.)",
    re.DOTALL,
)
_NUMERIC_PARAMETERS = re.compile(r"(\d{0,5})(?:;(\d{0,5}))?")
_PRIVATE_MODE_PATTERN = rb"\x1b\[\?[\d;]+[hl]"
_MARGIN_PATTERN = rb"\x1b\[[\d;]*r"
#: The line-drawing characters of the DEC Special Graphics set.
_LINE_DRAWING = str.maketrans("jklmnqtuvwx", "┘┐┌└┼─├┤┴┬│")
_TAB_WIDTH = 8
# The backlog and the rows are cut to these sizes when they exceed twice as much.
_RETAINED_BACKLOG_BYTES = 8192
#: A full-screen program does not repeat what is already displayed, so less of it may be skipped.
_RETAINED_FULL_SCREEN_BACKLOG_BYTES = 65536
_RETAINED_ROW_COUNT = 200


class _SavedCursor(NamedTuple):
    rows: list[Row]
    row: Row
    #: None if the position of `rows` was unknown.
    screen_row: int | None
    x: int
    style: Style
    uses_absolute_rows: bool


class Screen(ScreenBuffer):
    """Call `process_backlog` before reading any attribute."""

    def __init__(self, columns: int, height: int, encoding: str = "utf-8") -> None:
        super().__init__(columns, height)
        #: The enabled DEC private modes.
        self.modes = set(_DEFAULT_MODES)
        self.is_inserting = False
        #: Whether the program addresses absolute rows, so that the overlay must not scroll.
        self.uses_absolute_rows = False
        #: Whether the program has set a scroll region by row number since it last cleared the
        #: screen, as a multiplexer does even where it has no alternate screen.
        self.uses_scroll_region = False
        self._encoding = encoding
        #: Whether G0 and G1 are the line-drawing set, and which of them is invoked.
        self._line_drawing_flags = [False, False]
        self._charset_index = 0
        self._saved_cursor: _SavedCursor | None = None
        #: The primary screen, while the alternate one is displayed.
        self._primary: _SavedCursor | None = None
        self._backlog = bytearray()

    @property
    def autowrap(self) -> bool:
        return AUTOWRAP_MODE in self.modes

    @property
    def has_default_attributes(self) -> bool:
        return self.style == DEFAULT_STYLE

    @property
    def is_alternate(self) -> bool:
        return self._primary is not None

    @property
    def is_owned(self) -> bool:
        """Whether the program lays out the whole screen, as a multiplexer or an editor does."""
        return self.is_alternate or self.uses_scroll_region

    @property
    def is_mid_frame(self) -> bool:
        """Whether the program has hidden the cursor and not yet ended a synchronized update."""
        return SYNCHRONIZED_OUTPUT_MODE in self.modes and CURSOR_VISIBLE_MODE not in self.modes

    @property
    def is_line_drawing(self) -> bool:
        """Whether lowercase letters would be displayed as line-drawing characters."""
        return self._line_drawing_flags[self._charset_index]

    def queue_output(self, data: bytes) -> None:
        """Append `data`, which must not end inside a sequence, to the backlog."""
        self._backlog += data
        if len(self._backlog) > 2 * _RETAINED_BACKLOG_BYTES:
            self._trim_backlog()

    def process_backlog(self) -> None:
        """Emulate the queued output."""
        if self._backlog:
            text = self._backlog.decode(self._encoding, "replace")
            self._backlog.clear()
            self._emulate_text(text)

    def resize(self, columns: int, height: int) -> None:
        """Set the size. On the primary screen, reflow the cursor's line as most terminals do."""
        self.process_backlog()
        self.revision += 1
        if self.is_alternate and self.top is not None:
            self._crop_rows(self.top, columns, height)
        else:
            self.forget_position()
        text, has_new_width = self.get_text_before_cursor(), columns != self.columns
        self.columns, self.height = columns, height
        self.reset_margins()
        if self.is_alternate:
            self.x = min(self.x, columns)
        elif has_new_width:
            self.y, self.x = self.find_line_start(self.y), 0
            self.rows[self.y :] = [Row()]
            self._write_text(text)

    def leave_alternate_screen(self) -> None:
        if primary := self._primary:
            self._primary, self.uses_scroll_region = None, False
            self.revision += 1
            self._load_cursor(primary._replace(screen_row=None))

    def _crop_rows(self, top: int, columns: int, height: int) -> None:
        """Fit the screen's rows, from index `top`, to a new size. The cursor's row is kept."""
        self.top = top = max(top, self.y + 1 - height)
        del self.rows[top + height :]
        self.rows += [Row() for _ in range(top + height - len(self.rows))]
        for row in self.rows[top:]:
            row.truncate_cells(columns)

    def _trim_backlog(self) -> None:
        """Skip the start of the backlog, except for its changes to modes and margins."""
        backlog, is_owned = self._backlog, self.is_owned
        size = _RETAINED_FULL_SCREEN_BACKLOG_BYTES if is_owned else _RETAINED_BACKLOG_BYTES
        if len(backlog) <= 2 * size:
            return
        end = backlog.find(b"\n", -size) + 1 or max(backlog.find(b"\x1b[", -size), 0)
        end = end or len(backlog) - size
        if backlog.find(b"\x1b", 0, end) >= 0:
            skipped = bytes(backlog[:end])
            sequences = re.findall(_PRIVATE_MODE_PATTERN, skipped)
            sequences += re.findall(_MARGIN_PATTERN, skipped)[-1:] if is_owned else []
            last_occurrences = reversed(dict.fromkeys(reversed(sequences)))
            self._emulate_text(b"".join(last_occurrences).decode())
        del backlog[:end]
        if not self.is_owned:
            self.top = None
        self.reset_rows(is_unknown=True)
        self.x, self.style = 0, DEFAULT_STYLE

    def _emulate_text(self, text: str) -> None:
        self.revision += 1
        for token in _TOKEN.finditer(text):
            match token.lastgroup:
                case "text":
                    self._write_text(token[0])
                case "control" if handler := _CONTROL_HANDLERS.get(token[0]):
                    handler(self)
                case "final":
                    self._dispatch_csi(token["final"], token["parameters"])
        if self.is_alternate and self.top:
            self.discard_rows_above(self.top)
        elif len(self.rows) > 2 * _RETAINED_ROW_COUNT + self.height:
            self.discard_rows_above(min(self.y - _RETAINED_ROW_COUNT, self.first_visible_index))

    def _dispatch_csi(self, final: str, parameters: str) -> None:
        if final == "m" and not parameters.startswith(("?", ">")):
            self.style = apply_graphic_rendition(self.style, parameters)
        elif final in "hl":
            self._set_modes(parameters, is_enabled=final == "h")
        elif parameters + final == "!p":
            self._handle_soft_reset()
        elif numbers := _NUMERIC_PARAMETERS.fullmatch(parameters):
            first = int(numbers[1] or 0)
            if count_handler := _CSI_COUNT_HANDLERS.get(final):
                count_handler(self, min(first or 1, max(self.columns, self.height)))
            elif parameter_handler := _CSI_PARAMETER_HANDLERS.get(final):
                parameter_handler(self, first, int(numbers[2] or 0))

    # Printable characters.

    def _write_text(self, text: str) -> None:
        if self.is_line_drawing:
            text = text.translate(_LINE_DRAWING)
        if not (text.isascii() or is_single_width(text)):
            for char in text:
                self._write_character(char)
            return
        offset = 0
        while offset < len(text):
            self._wrap_if_needed(1)
            chunk = text[offset : offset + self.columns - self.x]
            self._write_cells(list(chunk))
            offset += len(chunk)

    def _write_character(self, char: str) -> None:
        if width := get_character_width(char):
            self._wrap_if_needed(width)
            self._write_cells([char, ""][:width])
        elif 0 < self.x <= len(self.row.cells):
            self.row.append_combining_character(self.x - 1, char)

    def _write_cells(self, cells: list[str]) -> None:
        if CONCEALED in self.style.attributes:  # not displayed, so it is no echo
            cells = [" "] * len(cells)
        if self.is_inserting:
            self._insert_characters(len(cells))
        self.row.replace_cells(self.x, self.x + len(cells), cells, self.style)
        self.row.uncover_columns(self.x, self.x + len(cells))
        self.x = min(self.x + len(cells), self.columns - (not self.autowrap))

    def _wrap_if_needed(self, width: int) -> None:
        """Move the cursor so that `width` cells fit in its row."""
        if self.x + width <= self.columns:
            return
        if self.autowrap:
            self.row.truncate_cells(self.x)
            self.row.is_wrapped = True
            self.index_row(1)
        self.x = 0 if self.autowrap else max(self.columns - width, 0)

    # Control functions, named as in ECMA-48 and xterm. The tables below map sequences to them.

    def _handle_carriage_return(self) -> None:
        left_margin = self.scroll_columns.start
        self.x = left_margin if self.x >= left_margin else 0

    def _handle_backspace(self) -> None:
        self.move_to_column(self.x - 1)

    def _move_tabs_forward(self, count: int = 1) -> None:
        self.move_to_column((self.x // _TAB_WIDTH + count) * _TAB_WIDTH)

    def _move_tabs_backward(self, count: int) -> None:
        self.move_to_column(((self.x - 1) // _TAB_WIDTH + 1 - count) * _TAB_WIDTH)

    def _handle_line_feed(self) -> None:
        self.row.is_wrapped = False
        self.index_row(1)
        self.move_to_column(self.x)  # cancels a pending wrap

    def _handle_next_line(self) -> None:
        self._handle_line_feed()
        self._handle_carriage_return()

    def _designate_charset(self, index: int, *, is_line_drawing: bool) -> None:
        self._line_drawing_flags[index] = is_line_drawing

    def _invoke_charset(self, index: int) -> None:
        self._charset_index = index

    def _capture_cursor(self) -> _SavedCursor:
        screen_row = None if self.top is None else self.y - self.top
        return _SavedCursor(
            self.rows, self.row, screen_row, self.x, self.style, self.uses_absolute_rows
        )

    def _load_cursor(self, saved: _SavedCursor) -> None:
        """Move to `saved`. If the position of its row is unknown, restore the rows around it."""
        if saved.screen_row is not None and self.top is not None:
            self.move_to_row(saved.screen_row)
        elif saved.row in saved.rows:
            self.rows, self.y = saved.rows, saved.rows.index(saved.row)
            self.has_left_row = True
            self.forget_position()
        self.x, self.style = min(saved.x, self.columns), saved.style
        self.uses_absolute_rows = saved.uses_absolute_rows

    def _save_cursor(self) -> None:
        self._saved_cursor = self._capture_cursor()

    def _restore_cursor(self, *_: int) -> None:
        if saved := self._saved_cursor:
            self._load_cursor(saved)

    def _handle_soft_reset(self) -> None:
        self.modes = self.modes - {ORIGIN_MODE, _COLUMN_MARGIN_MODE} | _DEFAULT_MODES
        self.style, self.is_inserting = DEFAULT_STYLE, False
        self._line_drawing_flags, self._charset_index = [False, False], 0
        self.reset_margins()

    def _reset_to_initial_state(self) -> None:
        self.modes, self._primary, self._saved_cursor = set(), None, None
        self._handle_soft_reset()
        self._handle_cursor_position(1, 1)
        self._erase_in_display(2, 0)

    def _set_modes(self, parameters: str, *, is_enabled: bool) -> None:
        modes = {int(number) for number in re.findall(r"\d{1,5}", parameters)}
        if not parameters.startswith("?"):
            self.is_inserting = is_enabled if 4 in modes else self.is_inserting  # IRM
            return
        self.modes = self.modes | modes if is_enabled else self.modes - modes
        if not modes.isdisjoint(_ALTERNATE_SCREEN_MODES):
            (self._enter_alternate_screen if is_enabled else self.leave_alternate_screen)()
        elif _SAVE_CURSOR_MODE in modes:
            (self._save_cursor if is_enabled else self._restore_cursor)()
        elif ORIGIN_MODE in modes:
            self._handle_cursor_position(1, 1)
        elif _COLUMN_MARGIN_MODE in modes:
            self.scroll_columns = range(self.columns)

    def _enter_alternate_screen(self) -> None:
        if not self._primary:
            self._primary, self._saved_cursor = self._capture_cursor(), None
            self.reset_rows()

    def _move_cursor_up(self, count: int) -> None:
        self._move_cursor_down(-count)

    def _move_cursor_down(self, count: int) -> None:
        self.move_down(count)
        self.move_to_column(self.x)  # cancels a pending wrap

    def _move_cursor_forward(self, count: int) -> None:
        self.move_to_column(self.x + count)

    def _move_cursor_backward(self, count: int) -> None:
        self.move_to_column(self.x - count)

    def _handle_cursor_next_line(self, count: int) -> None:
        self.move_down(count)
        self.x = 0

    def _handle_cursor_preceding_line(self, count: int) -> None:
        self._handle_cursor_next_line(-count)

    def _handle_cursor_character_absolute(self, column_number: int) -> None:
        self.move_to_column(column_number - 1)

    def _handle_cursor_position(self, row_number: int, column_number: int) -> None:
        self._handle_line_position_absolute(row_number, 0)
        self.move_to_column(column_number - 1)
        self.uses_absolute_rows |= column_number > 1

    def _handle_line_position_absolute(self, row_number: int, _: int) -> None:
        rows = self.scroll_rows if ORIGIN_MODE in self.modes else range(self.height)
        self.move_to_row(rows[min(max(row_number, 1), len(rows)) - 1])
        self.has_left_row = True
        self.uses_absolute_rows = row_number > 1

    def _set_row_margins(self, top_number: int, bottom_number: int) -> None:
        if rows := _parse_margins(top_number, bottom_number, self.height):
            self.scroll_rows = rows
            self._handle_cursor_position(1, 1)
            self.uses_absolute_rows = top_number > 1 or bottom_number > 1
            self.uses_scroll_region |= top_number > 0 and bottom_number > 0

    def _set_column_margins(self, left_number: int, right_number: int) -> None:
        """Handle DECSLRM, or SCOSC, which has the same final byte, if margins are disabled."""
        if _COLUMN_MARGIN_MODE not in self.modes:
            self._save_cursor()
        elif columns := _parse_margins(left_number, right_number, self.columns):
            self.scroll_columns = columns
            self._handle_cursor_position(1, 1)

    def _insert_characters(self, count: int) -> None:
        self.has_shifted_cells = True
        self.row.replace_cells(self.x, self.x, " " * count)
        self.row.truncate_cells(self.columns)

    def _delete_characters(self, count: int) -> None:
        self.has_shifted_cells = True
        self.row.replace_cells(self.x, self.x + count, "")

    def _erase_characters(self, count: int) -> None:
        self.erase_columns(self.x, self.x + count)

    def _repeat_character(self, count: int) -> None:
        if 0 < self.x <= len(self.row.cells):
            self._write_text(self.row.cells[self.x - 1] * count)

    def _erase_in_line(self, extent: int, _: int = 0) -> None:
        """Erase from the cursor (`extent` 0), up to the cursor (1), or the whole row (2)."""
        self.erase_columns(0 if extent else self.x, self.x + 1 if extent == 1 else self.columns)
        if not extent and not self.x and self.y:  # as when a line editor redraws after a resize
            self.rows[self.y - 1].is_wrapped = False

    def _erase_in_display(self, extent: int, _: int) -> None:
        """Erase below the cursor (`extent` 0), above it (1), all (2), or the scrollback (3)."""
        if extent == 0:
            self._erase_in_line(0)
            self.erase_rows(self.y + 1, len(self.rows))
        elif extent == 1:
            self._erase_in_line(1)
            self.erase_rows(self.top or 0, self.y)
        elif extent == 2:
            self.uses_scroll_region = False
            self.reset_rows()
            self.erase_rows(0, len(self.rows))


def _parse_margins(first_number: int, last_number: int, size: int) -> range | None:
    """Return the zero-based range between one-based margins, or None if they are invalid."""
    margins = range(max(first_number, 1) - 1, min(last_number or size, size))
    return margins if len(margins) > 1 else None


_CONTROL_HANDLERS: dict[str, Callable[[Screen], None]] = {
    "\b": Screen._handle_backspace,  # BS
    "\t": Screen._move_tabs_forward,  # HT
    "\n": Screen._handle_line_feed,  # LF
    "\v": Screen._handle_line_feed,  # VT
    "\f": Screen._handle_line_feed,  # FF
    "\r": Screen._handle_carriage_return,  # CR
    "\x0e": lambda screen: screen._invoke_charset(1),  # SO
    "\x0f": lambda screen: screen._invoke_charset(0),  # SI
    "\x1b(0": lambda screen: screen._designate_charset(0, is_line_drawing=True),  # SCS
    "\x1b(B": lambda screen: screen._designate_charset(0, is_line_drawing=False),
    "\x1b)0": lambda screen: screen._designate_charset(1, is_line_drawing=True),
    "\x1b)B": lambda screen: screen._designate_charset(1, is_line_drawing=False),
    "\x1b7": Screen._save_cursor,  # DECSC
    "\x1b8": Screen._restore_cursor,  # DECRC
    "\x1bD": Screen._handle_line_feed,  # IND
    "\x1bE": Screen._handle_next_line,  # NEL
    "\x1bM": lambda screen: screen.index_row(-1),  # RI
    "\x1bc": Screen._reset_to_initial_state,  # RIS
}
#: By final byte. The argument is the first parameter, from 1 to the screen's larger dimension.
_CSI_COUNT_HANDLERS: dict[str, Callable[[Screen, int], None]] = {
    "@": Screen._insert_characters,  # ICH
    "A": Screen._move_cursor_up,  # CUU
    "B": Screen._move_cursor_down,  # CUD
    "C": Screen._move_cursor_forward,  # CUF
    "D": Screen._move_cursor_backward,  # CUB
    "E": Screen._handle_cursor_next_line,  # CNL
    "F": Screen._handle_cursor_preceding_line,  # CPL
    "G": Screen._handle_cursor_character_absolute,  # CHA
    "I": Screen._move_tabs_forward,  # CHT
    "L": lambda screen, count: screen.delete_rows(-count),  # IL
    "M": Screen.delete_rows,  # DL
    "P": Screen._delete_characters,  # DCH
    "S": Screen.scroll_up,  # SU
    "T": lambda screen, count: screen.scroll_up(-count),  # SD
    "X": Screen._erase_characters,  # ECH
    "Z": Screen._move_tabs_backward,  # CBT
    "`": Screen._handle_cursor_character_absolute,  # HPA
    "a": Screen._move_cursor_forward,  # HPR
    "b": Screen._repeat_character,  # REP
    "e": Screen._move_cursor_down,  # VPR
}
#: By final byte. The arguments are the first two parameters, with 0 for an omitted one.
_CSI_PARAMETER_HANDLERS: dict[str, Callable[[Screen, int, int], None]] = {
    "H": Screen._handle_cursor_position,  # CUP
    "J": Screen._erase_in_display,  # ED
    "K": Screen._erase_in_line,  # EL
    "d": Screen._handle_line_position_absolute,  # VPA
    "f": Screen._handle_cursor_position,  # HVP
    "r": Screen._set_row_margins,  # DECSTBM
    "s": Screen._set_column_margins,  # DECSLRM or SCOSC
    "u": Screen._restore_cursor,  # SCORC
}
