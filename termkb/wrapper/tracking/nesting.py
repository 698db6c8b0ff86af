"""Detects another termkb inside the wrapped program. The inner one suggests and learns."""

from termkb.wrapper.foreground_process import ForegroundProcess

#: An inner overlay appears only after its prompt, so it is assumed for the next line too.
_OVERLAY_LIFETIME_LINES = 2


class NestingDetector:
    """Uses OSC 7373 where it arrives, and behind a multiplexer the marker on the screen."""

    def __init__(self, foreground: ForegroundProcess) -> None:
        self._foreground = foreground
        #: The payload of the inner instance's message: "termkb" for a line editor, or "wrapper".
        self._kind = ""
        #: The foreground process group when that message arrived.
        self._group_id = 0
        self._remaining_line_count = 0

    @property
    def has_seen_overlay(self) -> bool:
        return self._remaining_line_count > 0

    def is_nested(self) -> bool:
        if self._kind and self._group_id != self._foreground.get_group_id():
            self._kind = ""
        return bool(self._kind) or self.has_seen_overlay

    def record_message(self, payload: str) -> None:
        """Record the OSC 7373 message with which an instance starts or ends."""
        self._kind = "" if payload == "done" else payload
        self._group_id = self._foreground.get_group_id()

    def record_editor_exit(self) -> None:
        """Record that bracketed paste was disabled, which ends termkb's line editor."""
        self._kind = "" if self._kind == "termkb" else self._kind

    def record_overlay(self) -> None:
        self._remaining_line_count = _OVERLAY_LIFETIME_LINES

    def forget_overlay(self) -> None:
        self._remaining_line_count = 0

    def record_enter(self) -> None:
        self._remaining_line_count -= 1
