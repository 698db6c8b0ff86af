"""Decodes the kitty keyboard protocol, and xterm's modified and `modifyOtherKeys` sequences.

Each key is reduced to one encoding: its legacy bytes if they identify it, and otherwise its
shortest CSI sequence. Lock modifiers, repeats and the keypad's own codes make no difference.
"""

import re
import sys
from typing import NamedTuple

_SHIFT, _ALT, _CONTROL, _CAPS_LOCK, _NUM_LOCK = 1, 2, 4, 64, 128
_RELEASE_EVENT = 3
_TAB, _ENTER, _ESCAPE, _SPACE, _BACKSPACE = 9, 13, 27, 32, 127

_MODIFIERS_PATTERN = rb"(?:;(?P<modifiers>\d{0,3})(?::(?P<event>\d?))?"
_KITTY_KEY_PATTERN = (
    rb"\x1b\[(?P<code>\d{1,7})(?::(?P<shifted>\d{0,7})(?::(?P<base>\d{0,7}))?)?"
    + _MODIFIERS_PATTERN
    + rb"(?:;(?P<text>(?:\d{1,7}:?)*+))?)?u"
)
_XTERM_KEY_PATTERN = rb"\x1b\[27;(?P<modifiers>\d{1,3});(?P<code>\d{1,7})~"
_FUNCTIONAL_KEY_PATTERN = (
    rb"\x1b[\[O](?P<number>\d{0,5})" + _MODIFIERS_PATTERN + rb")?(?P<final>[~A-FHP-S])"
)

#: kitty's codes for keys that are no Unicode character.
_PRIVATE_USE_CODES = range(57344, 63744)
#: Caps Lock, Scroll Lock and Num Lock; then Shift, Ctrl, Alt and the other modifier keys.
_MODIFIER_KEY_CODES = frozenset([*range(57358, 57361), *range(57441, 57455)])
#: KP_0 to KP_SEPARATOR, as the codes of the equivalent main keys.
_CODE_BY_KEYPAD_CODE = dict(enumerate(b"0123456789./*-+\r=,", 57399))
#: KP_LEFT to KP_DELETE, as the number and final byte of the equivalent main keys.
_FUNCTIONAL_KEY_BY_KEYPAD_CODE = {
    code: (int(key[:1]), key[1:])
    for code, key in enumerate(b"1D 1C 1A 1B 5~ 6~ 1H 1F 2~ 3~".split(), 57417)
}
#: The keys that Ctrl turns into a C0 code. Programs distinguish Ctrl with a digit from those.
_CONTROL_CODE_BY_CODE = {
    **{code: code & 0x1F for code in b"abcdefghijklmnopqrstuvwxyz@[\\]^_ "},
    ord("/"): 0x1F,
}
#: For terminals that do not report the shifted key: the US layout's, where Ctrl gives a C0 code.
_DEFAULT_SHIFTED_CODES = {ord("-"): ord("_"), ord("6"): ord("^"), ord("2"): ord("@")}


class DecodedKey(NamedTuple):
    #: The key's one encoding. Empty for a key release or a lone modifier key.
    key: bytes
    #: The text that the key types.
    text: str = ""


def decode_key(raw: bytes) -> DecodedKey:
    """Decode the escape sequence `raw`. One that is in neither encoding is its own key."""
    match = (
        re.fullmatch(_XTERM_KEY_PATTERN, raw)
        or re.fullmatch(_FUNCTIONAL_KEY_PATTERN, raw)
        or re.fullmatch(_KITTY_KEY_PATTERN, raw)
    )
    if not match:
        return DecodedKey(raw)
    fields = match.groupdict(b"")
    code, shifted_code, base_code, event, number = (
        int(fields.get(name) or 0) for name in ("code", "shifted", "base", "event", "number")
    )
    all_modifiers = max(int(fields["modifiers"] or 1) - 1, 0)
    if event == _RELEASE_EVENT or code in _MODIFIER_KEY_CODES:
        return DecodedKey(b"")
    if raw[1:2] == b"O" and number and not fields["modifiers"]:  # old xterm: SS3 modifier final
        number, all_modifiers = 1, number - 1
    modifiers = all_modifiers & ~(_CAPS_LOCK | _NUM_LOCK)
    if "final" in fields:
        return DecodedKey(_encode_functional_key(number or 1, fields["final"], modifiers))
    if functional_key := _FUNCTIONAL_KEY_BY_KEYPAD_CODE.get(code):
        return DecodedKey(_encode_functional_key(*functional_key, modifiers))

    code = _CODE_BY_KEYPAD_CODE.get(code, code)
    text = _decode_text([int(field) for field in fields.get("text", b"").split(b":") if field])
    if not text and not modifiers & ~_SHIFT:
        text = _get_key_text(code, shifted_code, all_modifiers)
    if text:
        return DecodedKey(raw, text)
    if code > _BACKSPACE and base_code:  # a shortcut on a non-Latin layout
        code, shifted_code = base_code, 0
    legacy_key = _encode_legacy_key(code, shifted_code, modifiers)
    return DecodedKey(legacy_key or b"\x1b[%d;%du" % (code, modifiers + 1))


def _encode_functional_key(number: int, final: bytes, modifiers: int) -> bytes:
    if modifiers:
        return b"\x1b[%d;%d%b" % (number, modifiers + 1, final)
    if final == b"~":
        return b"\x1b[%d~" % number
    return (b"\x1bO" if final in b"PQRS" else b"\x1b[") + final


def _decode_text(codes: list[int]) -> str:
    """Return the characters with `codes`, or "" if one of them is no text."""
    is_text = all(
        _SPACE <= code <= sys.maxunicode
        and not _BACKSPACE <= code < 0xA0
        and not 0xD800 <= code < _PRIVATE_USE_CODES.stop
        for code in codes
    )
    return "".join(map(chr, codes)) if is_text else ""


def _get_key_text(code: int, shifted_code: int, modifiers: int) -> str:
    """Return what the key `code` types, with at most Shift and the locks in `modifiers`."""
    text, is_shifted = _decode_text([code]), bool(modifiers & _SHIFT)
    if text.isalpha() and text.islower() and modifiers & _CAPS_LOCK:
        return text if is_shifted else text.upper()
    if not is_shifted or not text:
        return text
    return _decode_text([shifted_code]) or text.upper()


def _encode_legacy_key(code: int, shifted_code: int, modifiers: int) -> bytes:
    """Return the legacy bytes for a key that types no text, or b"" if they mean another key."""
    if code > _BACKSPACE or modifiers & ~(_SHIFT | _ALT | _CONTROL):
        return b""
    if code == _TAB and modifiers == _SHIFT:
        return b"\x1b[Z"
    if code == _BACKSPACE and not modifiers & _CONTROL:
        modifiers &= ~_SHIFT
    elif code in (_TAB, _ENTER, _ESCAPE, _BACKSPACE) and modifiers:
        return b""
    elif modifiers & _SHIFT:
        code = shifted_code or _DEFAULT_SHIFTED_CODES.get(code, bytes([code]).upper()[0])
    if modifiers & _CONTROL:
        code = _CONTROL_CODE_BY_CODE.get(code, -1)
    prefix = b"\x1b" if modifiers & _ALT else b""
    return prefix + bytes([code]) if 0 <= code <= _BACKSPACE else b""
