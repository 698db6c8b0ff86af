"""Splits terminal input into key presses. No byte is buffered until a later read."""

import codecs
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

lazy from termkb.terminal.extended_keys import decode_key

type KeyKind = Literal[
    "text",
    "erase",
    "enter",
    "interrupt",  # Ctrl-C, Ctrl-Z and Ctrl-\ discard the line
    "kill",  # Ctrl-U and Ctrl-W, which canonical mode implements too, and Ctrl-Backspace
    "complete",  # Tab
    "browse",  # history navigation, a search, or a prefix key
    "escape",  # the program may now be in vi's command mode
    "other",
    "paste",
    "reply",  # the terminal's response to a query, a focus or mouse report, or a key release
]

_ESC = b"\x1b"
_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
#: A longer read is a paste.
_MAX_TYPED_BYTES = 1000
_KEY_PRESS = re.compile(
    rb"(?P<text>[^\x00-\x1f\x7f]+)"
    # No key has a private parameter string, which starts with one of `<=>?`.
    rb"|(?P<reply>\x1b\[(?:[<=>?][0-?-]*[ -/]*[@-~]|\d+;\d+R|[\d;]+(?:[nt]|\$y|M)|[IO]|M...)"
    rb"|\x1b[\]P_][^\x07\x1b]+(?:\x07|\x1b\\))"
    rb"|(?P<sequence>\x1b\[\[?[0-?]*[ -/]*[@-~]|\x1bO[\d;]*[@-~])"
    rb"|\x1b\x1b\[\[?[0-?]*[ -/]*[@-~]|\x1b[^\x00-\x1f]|\r\n|.",
    re.DOTALL,
)
_KEY_KINDS: dict[bytes, KeyKind] = {
    b"": "reply",
    **dict.fromkeys((b"\x7f", b"\x08"), "erase"),
    **dict.fromkeys((b"\r", b"\n", b"\r\n", b"\x1bOM"), "enter"),
    **dict.fromkeys((b"\x03", b"\x1a", b"\x1c"), "interrupt"),
    **dict.fromkeys((b"\x15", b"\x17", b"\x1b[127;5u"), "kill"),
    **dict.fromkeys((b"\t", b"\x1b[Z"), "complete"),
    **dict.fromkeys((b"\x10", b"\x0e", b"\x12", b"\x13", b"\x16", b"\x18", b"\x1d"), "browse"),
    **dict.fromkeys((b"\x1b[A", b"\x1bOA", b"\x1b[B", b"\x1bOB", b"\x1b[5~", b"\x1b[6~"), "browse"),
}


class KeyPress(NamedTuple):
    """One key, a run of text, a part of a paste, or a reply of the terminal."""

    kind: KeyKind
    #: The bytes as received, which are forwarded to the program.
    raw: bytes
    #: The same bytes whichever keyboard protocol is active. Empty for plain text.
    key: bytes = b""
    text: str = ""


class InputParser:
    """An incremental parser: a character or a bracketed paste may span several reads."""

    def __init__(self, encoding: str = "utf-8") -> None:
        self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        #: The last bytes of an unterminated bracketed paste; None outside a paste.
        self._paste_tail: bytes | None = None

    def parse_keys(self, data: bytes) -> Iterator[KeyPress]:
        """Yield the key presses in one read. Their `raw` fields concatenate to `data`."""
        while data:
            if self._paste_tail is None:
                unbracketed, start_marker, data = data.partition(_PASTE_START)
                yield from self._parse_unbracketed(unbracketed)
                if start_marker:
                    self._paste_tail = b""
                    yield KeyPress("paste", start_marker)
            else:
                pasted = self._paste_tail + data
                _, end_marker, remainder = pasted.partition(_PASTE_END)
                self._paste_tail = None if end_marker else pasted[-len(_PASTE_END) :]
                raw = data[: len(data) - len(remainder)]
                yield KeyPress("paste", raw, text=self._decode_paste(raw.removesuffix(_PASTE_END)))
                data = remainder

    def _decode_paste(self, data: bytes) -> str:
        return self._decoder.decode(data).replace("\r\n", "\n").replace("\r", "\n")

    def _parse_unbracketed(self, data: bytes) -> Iterator[KeyPress]:
        if len(data) > _MAX_TYPED_BYTES or re.search(rb"[\r\n][^\x00-\x1f]", data):
            # An unbracketed paste. Its last line may be unterminated.
            pasted = data.rstrip(b"\r\n")
            yield KeyPress("paste", pasted, text=self._decode_paste(pasted))
            data = data[len(pasted) :]
        for match in _KEY_PRESS.finditer(data):
            raw = match[0]
            if match.lastgroup == "text":
                yield KeyPress("text", raw, text=self._decoder.decode(raw))
            elif match.lastgroup == "reply":
                yield KeyPress("reply", raw)
            elif match.lastgroup == "sequence":
                key, text = decode_key(raw)
                yield KeyPress("text" if text else _classify_key(key), raw, key, text)
            else:
                yield KeyPress(_classify_key(raw), raw, raw)


def _classify_key(key: bytes) -> KeyKind:
    # A program cannot distinguish Alt with a key from Esc followed by that key.
    is_escape = key.startswith(_ESC) and (len(key) <= 2 or key[1:2] == _ESC)
    return _KEY_KINDS.get(key, "escape" if is_escape else "other")
