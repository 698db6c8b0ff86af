"""Records what a SQL statement prints, from which the engine learns the schema.

The screen does not suffice: the description of a schema scrolls out of it.
"""

from termkb.completion.repl_prompt import MAX_OUTPUT_BYTES
from termkb.profiles import is_shell_profile
from termkb.wrapper.tracking.error_scanner import decode_plain_text

_RECORDED_PROFILE = "sql"
#: What less writes after a row that fills the terminal's width, to force the wrap.
_FORCED_WRAP = b" \b"


class OutputRecorder:
    """Holds the start of the last learned line's output in memory."""

    def __init__(self) -> None:
        #: The line whose output is recorded; "" if none is.
        self.last_line = ""
        #: The last learned shell line, until the caller clears it at a shell's prompt.
        self.shell_line = ""
        self._data = bytearray()

    def start_recording(self, profile: str, line: str) -> None:
        """Discard the output so far, and record what follows if lines of `profile` need it."""
        self._data.clear()
        self.last_line = line if profile == _RECORDED_PROFILE else ""
        if is_shell_profile(profile):
            self.shell_line = line

    def discard_output(self) -> None:
        self._data.clear()
        self.last_line = ""

    def record_output(self, data: bytes) -> None:
        if self.last_line:
            self._data += data[: MAX_OUTPUT_BYTES - len(self._data)]

    def get_text(self) -> str:
        """Return the complete rows of the output, which excludes the prompt that follows it."""
        rows = bytes(self._data).split(b"\n")[:-1]
        return decode_plain_text(b"".join(_remove_pager_text(row) + b"\n" for row in rows))


def _remove_pager_text(row: bytes) -> bytes:
    """Return `row` without forced wraps, and without a prompt that a carriage return overwrites."""
    parts = row.rstrip(b"\r").split(_FORCED_WRAP)
    return b"".join(part.rpartition(b"\r")[2] for part in parts)
