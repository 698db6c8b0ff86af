"""Finds a command's error message as its output arrives, for programs that report no status.

Reading the screen at the next prompt is not sufficient: after typeahead or a pause, the message
may have scrolled away by then, or may belong to another line.
"""

import re

from termkb.wrapper.tracking.error_messages import infer_exit_status

#: A program rejects a line before it prints much, so bulk output is not scanned.
MAX_SCANNED_BYTES = 16384
_CONTROL_SEQUENCE = (
    rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*\x07?|[PX^_k][^\x1b]*|[ -/]*[0-~])|\r"
)


class ErrorScanner:
    """Scans the output of one line of `profile`."""

    def __init__(self, profile: str) -> None:
        self._profile = profile
        self._remaining_bytes = MAX_SCANNED_BYTES
        self._partial_row = b""

    def scan_output(self, data: bytes) -> int | None:
        """Return the exit status implied by a row that `data` completes, if any."""
        if not (data := data[: self._remaining_bytes]):
            return None
        self._remaining_bytes -= len(data)
        rows, _, self._partial_row = (self._partial_row + data).rpartition(b"\n")
        text = decode_plain_text(rows)
        return infer_exit_status(self._profile, text) if text else None


def decode_plain_text(output: bytes) -> str:
    """Return `output` without control sequences and carriage returns."""
    return re.sub(_CONTROL_SEQUENCE, b"", output).decode(errors="replace")
