"""The terminal on standard input: its file descriptor, mode and window size."""

import fcntl
import os
import struct
import termios
import tty
from contextlib import suppress

_DEFAULT_COLUMN_COUNT = 80
_DEFAULT_ROW_COUNT = 24


class Console:
    """Standard input's terminal, reopened so that O_NONBLOCK affects no other process."""

    def __init__(self) -> None:
        flags = os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY
        try:
            self.fd = os.open(os.ttyname(0), flags)
        except OSError:  # after `su`, another user owns the device
            self.fd = os.open("/dev/tty", flags)
        #: The termios attributes that `restore_mode` applies.
        self.saved_mode = termios.tcgetattr(self.fd)

    def enter_raw_mode(self) -> None:
        """Save the current mode and switch to raw mode."""
        self.saved_mode = termios.tcgetattr(self.fd)
        tty.setraw(self.fd, termios.TCSANOW)  # TCSAFLUSH would discard typeahead

    def restore_mode(self) -> None:
        with suppress(termios.error):  # the terminal may have hung up
            termios.tcsetattr(self.fd, termios.TCSANOW, self.saved_mode)

    def get_size(self) -> tuple[int, int]:
        """Return (columns, rows), with defaults for a serial line that reports 0."""
        column_count, row_count = os.get_terminal_size(self.fd)
        return column_count or _DEFAULT_COLUMN_COUNT, row_count or _DEFAULT_ROW_COUNT

    def copy_size_to(self, fd: int, reserved_row_count: int = 0) -> None:
        """Give the terminal `fd` this terminal's size, also in pixels, less the reserved rows."""
        window_size = fcntl.ioctl(self.fd, termios.TIOCGWINSZ, bytes(struct.calcsize("4H")))
        row_count, column_count, width, height = struct.unpack("4H", window_size)
        if row_count > reserved_row_count:
            height -= height // row_count * reserved_row_count
            row_count -= reserved_row_count
        fcntl.ioctl(
            fd, termios.TIOCSWINSZ, struct.pack("4H", row_count, column_count, width, height)
        )
