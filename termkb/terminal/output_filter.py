"""Finds where a program's output may be split, and removes termkb's markers from it.

The first prompt is displayed with this module alone, before the rest of termkb is imported.
"""

import re

_PRIVATE_MARKER = re.compile(rb"\x1b\](?:133;[^\x07\x1b]*;aid=termkb|7373;[^\x07\x1b]+)\x07")
NAMES_INTRODUCER = b"\x1b]133;S;"
_NAMES_PAYLOAD_PATTERN = rb"(?<=\x1b\]133;S;)[^\x07\x1b]+"
_INCOMPLETE_SEQUENCE = re.compile(
    rb"\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x18\x1a\x1b]*\x1b?|[PX^_k][^\x18\x1a\x1b]*\x1b?|[ -/]*)\Z"
)
#: tmux's passthrough is a DCS whose payload has each ESC doubled.
_PASSTHROUGH_INTRODUCER = b"\x1bPtmux;"
_INCOMPLETE_PASSTHROUGH_PATTERN = rb"\x1bPtmux;(?:[^\x1b]++|\x1b\x1b)*+\x1b?\Z"


def strip_private_markers(data: bytes, pending_data: bytes = b"") -> bytes:
    """Remove termkb's markers from `data`: a terminal with shell integration would act on them.

    A marker that is split between reads remains, but that of a name report loses its payload, which
    may hold a secret. `pending_data` is the incomplete sequence that `data` continues.
    """
    if not pending_data and b"\x1b" not in data:
        return data
    prefix = pending_data[: len(NAMES_INTRODUCER)]
    data = prefix + _PRIVATE_MARKER.sub(b"", data)
    if NAMES_INTRODUCER in data:
        data = re.sub(_NAMES_PAYLOAD_PATTERN, b"", data)
    return data[len(prefix) :]


def find_incomplete_sequence(data: bytes) -> re.Match[bytes] | None:
    """Return the match of the unterminated sequence at the end of `data`, if there is one."""
    if _PASSTHROUGH_INTRODUCER in data and (
        passthrough := re.search(_INCOMPLETE_PASSTHROUGH_PATTERN, data)
    ):
        return passthrough
    # An ESC in the last byte may begin the string terminator of the previous sequence.
    return _INCOMPLETE_SEQUENCE.search(data, data.rfind(b"\x1b", 0, -1))


def drop_payload(sequence: bytes) -> bytes:
    """Shorten an unterminated `sequence`, such as an inline image, to what determines its end."""
    is_passthrough = sequence.startswith(_PASSTHROUGH_INTRODUCER)
    introducer = _PASSTHROUGH_INTRODUCER if is_passthrough else sequence[:2]
    escape_count = len(sequence) - len(sequence.rstrip(b"\x1b"))
    return introducer + b" " + b"\x1b" * (escape_count % 2)
