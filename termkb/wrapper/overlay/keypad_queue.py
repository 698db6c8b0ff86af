"""Delays the wrapper's keypad keys until they can be converted safely.

A key is converted only on a line whose input the program has been seen to echo. Until the echo
and the engine's response have arrived, that key and all later ones wait in order.
"""

import re
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator

from termkb.frontend.actions import FrontEnd
from termkb.frontend.key_recorder import TextEdit
from termkb.frontend.keypad import KEYPAD_KEYS, NO_EDIT
from termkb.frontend.keypad_handler import handle_keypad_key
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.terminal.input_parser import KeyPress
from termkb.wrapper.tracking.input_line import InputLine

_ECHO_TIMEOUT_SECONDS = 1.5
_RESPONSE_TIMEOUT_SECONDS = 10.0  # the engine may still be loading
_KEYPAD_KEY_PATTERN = f"([{re.escape(KEYPAD_KEYS)}])"


class EchoFrontEnd(FrontEnd):
    """A front end that knows its line only from the wrapped program's echo."""

    #: The monotonic time at which the front end must next be updated without an event.
    deadline: float | None

    @abstractmethod
    def handle_key(self, key_press: KeyPress) -> None:
        """Perform the action that `key_press` is bound to, or else forward it to the program."""

    @abstractmethod
    def get_editable_line(self) -> InputLine | None:
        """Return the current line, unless it is paused, not echoed or in a modal state."""

    @abstractmethod
    def get_echoed_line(self) -> InputLine | None:
        """Return the editable line, if the screen shows all of its input."""

    @abstractmethod
    def poll_suggestions(self, line: InputLine, text: str) -> SuggestionSet | None:
        """Return the suggestions for `text` on `line`, or None while the response is pending."""

    @abstractmethod
    def update_frame(self) -> None:
        """Redraw the suggestions, unless an echo or a response is expected soon."""


class KeypadQueue:
    def __init__(self, front_end: EchoFrontEnd) -> None:
        self._front_end = front_end
        self._keypad = front_end.keypad
        self._queued_keys: deque[KeyPress] = deque()
        #: When the first queued key began to wait.
        self._wait_start_time: float | None = None
        #: Whether that key has been forwarded unchanged, to test whether the program echoes it.
        self._is_probing = False
        #: A line at which the wait for an echo has timed out. No key waits there again.
        self._unechoed_line: InputLine | None = None

    def enqueue_key(self, key_press: KeyPress, now: float) -> bool:
        """Queue and process `key_press`. Return False, and do neither, if the keypad is idle."""
        if not self._keypad.is_enabled and not self._queued_keys:
            return False
        if key_press.kind == "interrupt":  # it abandons the line, and must never wait
            self._queued_keys.clear()
            self._wait_start_time, self._is_probing = None, False
        self._queued_keys += _split_keypad_keys(key_press)
        self.process_queue(now)
        return True

    def process_queue(self, now: float) -> None:
        """Process the queued keys, up to the first one that must still wait."""
        while self._queued_keys:
            key_press = self._queued_keys.popleft()
            start_time = now if self._wait_start_time is None else self._wait_start_time
            if timeout_seconds := self._process_key(key_press, now - start_time):
                self._queued_keys.appendleft(key_press)
                self._wait_start_time = start_time
                deadline = start_time + timeout_seconds
                self._front_end.deadline = min(self._front_end.deadline or deadline, deadline)
                return
            self._wait_start_time, self._is_probing = None, False

    def _process_key(self, key_press: KeyPress, waited_seconds: float) -> float | None:
        """Process `key_press` and return None, or return the timeout of its wait in seconds."""
        keypad, front_end = self._keypad, self._front_end
        if key_press.kind != "text":
            front_end.handle_key(key_press)
            if key_press.kind == "erase":
                keypad.handle_backspace()
            else:
                keypad.reset_word()
            return None
        if keypad.handle_literal_key(key_press.text):
            front_end.handle_key(key_press)
            return None

        echoed_line, line = front_end.get_echoed_line(), front_end.get_editable_line()
        if echoed_line and echoed_line.text:
            return self._convert_key(key_press.text, echoed_line, echoed_line.text, waited_seconds)
        if echoed_line and not self._is_probing:
            self._is_probing = True
            front_end.handle_key(key_press)
            return _ECHO_TIMEOUT_SECONDS
        if line and line.text is None and line is not self._unechoed_line:
            if waited_seconds < _ECHO_TIMEOUT_SECONDS:
                return _ECHO_TIMEOUT_SECONDS
            self._unechoed_line = line
        keypad.reset_word()
        if not self._is_probing:
            front_end.handle_key(key_press)
        return None

    def _convert_key(
        self, key: str, line: InputLine, text: str, waited_seconds: float
    ) -> float | None:
        """Apply `key` after the echoed `text`. The result is as for `_process_key`."""
        if self._is_probing:  # `text` is only the probe's echo
            line.recorder.record_other_key()
            self._front_end.apply_edit(TextEdit(text, ""))
            text = ""

        def poll_until_timeout() -> SuggestionSet | None:
            suggestions = self._front_end.poll_suggestions(line, text)
            has_timed_out = suggestions is None and waited_seconds >= _RESPONSE_TIMEOUT_SECONDS
            return SuggestionSet(text) if has_timed_out else suggestions

        edit = handle_keypad_key(self._front_end, key, text, poll_until_timeout)
        if edit == NO_EDIT:  # no echo will trigger the redraw
            self._front_end.update_frame()
        return _RESPONSE_TIMEOUT_SECONDS if edit is None else None


def _split_keypad_keys(key_press: KeyPress) -> Iterator[KeyPress]:
    """Yield each keypad key separately, since a slow link delivers several as one text."""
    if key_press.kind != "text" or key_press.key:  # an escape sequence encodes one key
        yield key_press
        return
    raw_parts = re.split(_KEYPAD_KEY_PATTERN.encode(), key_press.raw)
    text_parts = re.split(_KEYPAD_KEY_PATTERN, key_press.text)
    for raw, text in zip(raw_parts, text_parts, strict=True):
        if raw:
            yield KeyPress("text", raw, text=text)
