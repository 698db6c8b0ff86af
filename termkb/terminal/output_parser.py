"""Extracts mode changes and OSC markers from a program's output.

All output passes through this module, so it costs one search for ESC and one regular expression.
"""

import os
import re
from typing import Literal, NamedTuple
lazy from urllib.parse import unquote

from termkb.terminal.escape import format_private_mode_reset
from termkb.terminal.output_filter import NAMES_INTRODUCER, drop_payload, find_incomplete_sequence

type OutputEventKind = Literal[
    "paste",
    "fullscreen",
    "mouse",
    "prompt",
    "status",
    "directory",
    "path",
    "history",
    "names",
    "termkb",
]

#: The event for each DEC private mode that termkb tracks.
_MODE_EVENT_KINDS: dict[bytes, OutputEventKind] = {
    b"2004": "paste",
    **dict.fromkeys((b"47", b"1047", b"1049"), "fullscreen"),
    **dict.fromkeys((b"9", b"1000", b"1002", b"1003"), "mouse"),
}
#: Reset after a killed program. Adds application cursor keys, focus reports and SGR mouse reports.
_RESETTABLE_MODES = {*_MODE_EVENT_KINDS, b"1", b"1004", b"1006"}
#: DECSET or DECRST; OSC 133, 7 or 7373; or RIS.
_EVENT_SEQUENCE = re.compile(
    rb"\x1b(?:\[\?([\d;]+)([hl])|\](133|7|7373);([^\x07\x1b]*)(?:\x07|\x1b\\)|c)"
)
_INCOMPLETE_UTF8 = re.compile(
    rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z"
)
_MAX_SEQUENCE_BYTES = 4096


class OutputEvent(NamedTuple):
    """A mode change or a marker in the output."""

    kind: OutputEventKind
    #: "h" (set) or "l" (reset) for a mode; otherwise the marker's payload.
    value: str
    #: The offset of the sequence's end in the bytes that `parse_output` returns.
    end: int


class OutputParser:
    """An incremental parser: the stream may be split at any byte."""

    def __init__(self, *, utf8: bool = True) -> None:
        self._is_utf8 = utf8
        #: The incomplete sequence or character at the end of the stream.
        self._pending = b""
        self._enabled_modes: set[bytes] = set()

    @property
    def is_mid_sequence(self) -> bool:
        """Whether a write to the terminal now would split a sequence or a character."""
        return bool(self._pending)

    @property
    def pending_data(self) -> bytes:
        """The start of the sequence or character that the next output continues."""
        return self._pending

    def parse_output(self, data: bytes) -> tuple[bytes, list[OutputEvent]]:
        """Return the output up to the end of its last complete sequence, and its events."""
        data = self._pending + data
        has_escape = b"\x1b" in data
        incomplete = find_incomplete_sequence(data) if has_escape else None
        if not incomplete and self._is_utf8:
            incomplete = _INCOMPLETE_UTF8.search(data, max(len(data) - 3, 0))
        split_offset = incomplete.start() if incomplete else len(data)
        data, self._pending = data[:split_offset], data[split_offset:]
        if len(self._pending) > _MAX_SEQUENCE_BYTES:
            self._pending = drop_payload(self._pending)
        matches = _EVENT_SEQUENCE.finditer(data) if has_escape else ()
        return data, [event for match in matches for event in self._parse_sequence(match)]

    def build_mode_reset(self) -> str:
        """Return the sequences that reset the modes which the program has left enabled."""
        modes = sorted(self._enabled_modes)
        return "".join(format_private_mode_reset(mode.decode()) for mode in modes)

    def _parse_sequence(self, match: re.Match[bytes]) -> list[OutputEvent]:
        mode_list, final, osc_number, payload = match.groups()
        end = match.end()
        if mode_list:
            return self._record_mode_change(mode_list.split(b";"), final.decode(), end)
        if match[0].startswith(NAMES_INTRODUCER) and payload.endswith(b";aid=termkb"):
            report = payload.removeprefix(b"S;").removesuffix(b";aid=termkb")
            return [OutputEvent("names", report.decode(errors="surrogateescape"), end)]
        if osc_number:
            event = _parse_marker(osc_number, payload.decode(errors="replace"), end)
            return [event] if event else []
        # RIS resets every mode.
        return [OutputEvent(kind, "l", end) for kind in dict.fromkeys(_MODE_EVENT_KINDS.values())]

    def _record_mode_change(self, modes: list[bytes], final: str, end: int) -> list[OutputEvent]:
        if final == "h":
            self._enabled_modes |= _RESETTABLE_MODES.intersection(modes)
        else:
            self._enabled_modes.difference_update(modes)
        return [OutputEvent(kind, final, end) for kind in map(_MODE_EVENT_KINDS.get, modes) if kind]


def _parse_marker(osc_number: bytes, payload: str, end: int) -> OutputEvent | None:
    """Return the event for OSC 7, 7373 or 133, or None if termkb does not use `payload`."""
    if osc_number == b"7":
        return OutputEvent("directory", payload, end)
    if osc_number == b"7373":
        if payload.startswith("path="):
            return OutputEvent("path", payload.removeprefix("path="), end)
        return OutputEvent("termkb", payload, end)
    # Not sent as OSC 7373: released wrappers read any unknown payload there as a nested termkb.
    if history := re.fullmatch(r"H;(.*);aid=termkb", payload):
        return OutputEvent("history", history[1], end)
    if status := re.match(r"D;(\d{1,3})\b", payload, re.ASCII):
        return OutputEvent("status", status[1], end)
    if payload.startswith("A"):
        return OutputEvent("prompt", "own" if payload.endswith("=termkb") else "", end)
    return None


def parse_local_directory(url: str) -> str | None:
    """Return the path in the OSC 7 `url`, or None if it is malformed or names another host."""
    match = re.fullmatch(r"[\w-]+://([^/]*)(/.*)", url)
    if not match:
        return None
    host, path = match.groups()
    if host not in ("", "localhost", os.uname().nodename):
        return None
    # The test avoids importing urllib for most paths.
    return unquote(path, errors="surrogateescape") if "%" in path else path
