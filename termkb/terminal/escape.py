"""The control sequences that termkb writes, with their ECMA-48 and xterm mnemonics."""

CSI = "\x1b["

SAVE_CURSOR = "\x1b7"  # DECSC; also saves the graphic rendition
RESTORE_CURSOR = "\x1b8"  # DECRC
CURSOR_FORWARD = CSI + "C"  # CUF
CURSOR_BACKWARD = CSI + "D"  # CUB
REQUEST_CURSOR_POSITION = CSI + "6n"  # DSR 6; the terminal replies with CPR
ERASE_TO_LINE_END = CSI + "K"  # EL 0
ERASE_TO_SCREEN_END = CSI + "J"  # ED 0
RESET_ATTRIBUTES = CSI + "m"  # SGR 0
ENABLE_AUTOWRAP = CSI + "?7h"  # DECAWM
DISABLE_AUTOWRAP = CSI + "?7l"
RESET_SCROLL_REGION = CSI + "r"  # DECSTBM; also moves the cursor to the first row
RESET_COLUMN_MARGINS = CSI + "s"  # DECSLRM, if left and right margins are enabled
ENABLE_INSERT_MODE = CSI + "4h"  # IRM
DISABLE_INSERT_MODE = CSI + "4l"
DISABLE_ORIGIN_MODE = CSI + "?6l"  # DECOM
SELECT_ASCII = "\x0f\x1b(B"  # SI and SCS
#: xterm's button reports (mode 1000) in the SGR encoding (mode 1006).
ENABLE_MOUSE_REPORTING = CSI + "?1000h" + CSI + "?1006h"
DISABLE_MOUSE_REPORTING = CSI + "?1006l" + CSI + "?1000l"

# OSC 7373 is termkb's private protocol, which terminals ignore. Unlike an environment variable,
# a message also reaches a wrapper on the other side of ssh.

#: Sent by termkb's own line editors before they enable bracketed paste. An enclosing wrapper
#: neither suggests nor learns until bracketed paste is disabled again.
TERMKB_EDITOR_ACTIVE = "\x1b]7373;termkb\x07"
#: Sent by `termkb doctor`. The wrapper prints why it suppressed suggestions at recent prompts.
DIAGNOSTICS_REQUEST = "\x1b]7373;why\x07"
#: Sent at the start and end of a nested wrapper's run. The enclosing one is inactive in between.
WRAPPER_STARTED = "\x1b]7373;wrapper\x07"
WRAPPER_EXITED = "\x1b]7373;done\x07"


def format_cursor_up(row_count: int) -> str:
    """Return CUU, or "" unless `row_count` is positive."""
    return _format_counted_sequence(row_count, "A")


def format_cursor_down(row_count: int) -> str:
    """Return CUD, or "" unless `row_count` is positive."""
    return _format_counted_sequence(row_count, "B")


def format_cursor_position(row_index: int, column_index: int = 0) -> str:
    """Return CUP for the zero-based `row_index` and `column_index`."""
    return f"{CSI}{row_index + 1}{f';{column_index + 1}' if column_index else ''}H"


def format_scroll_region(rows: range) -> str:
    """Return DECSTBM for the zero-based `rows`."""
    return f"{CSI}{rows.start + 1};{rows.stop}r"


def format_column_margins(columns: range) -> str:
    """Return DECSLRM for the zero-based `columns`."""
    return f"{CSI}{columns.start + 1};{columns.stop}s"


def format_cursor_forward(column_count: int) -> str:
    """Return CUF, or "" unless `column_count` is positive."""
    return _format_counted_sequence(column_count, "C")


def format_erase_characters(column_count: int) -> str:
    """Return ECH, which does not move the cursor, or "" unless `column_count` is positive."""
    return _format_counted_sequence(column_count, "X")


def format_cursor_column(column_index: int) -> str:
    """Return CHA for the zero-based `column_index`."""
    return f"{CSI}{column_index + 1}G"


def format_graphic_rendition(parameters: str) -> str:
    """Return SGR for the semicolon-separated `parameters`."""
    return f"{CSI}{parameters}m"


def format_private_mode_reset(mode: str) -> str:
    """Return DECRST for the decimal `mode`."""
    return f"{CSI}?{mode}l"


def _format_counted_sequence(count: int, final: str) -> str:
    # Terminals read a parameter of 0 as 1, which is also the default.
    return f"{CSI}{count if count > 1 else ''}{final}" if count > 0 else ""
