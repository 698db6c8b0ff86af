"""The key names that the config accepts, and the byte sequences that terminals send for them."""

import string
from typing import NamedTuple


class KeyDefinition(NamedTuple):
    """One key, as the wrapper parses it, prompt_toolkit binds it and the strip labels it."""

    sequences: tuple[bytes, ...]
    toolkit_keys: tuple[str, ...]
    symbol: str
    ascii_label: str


def _define_escape_key(
    suffixes: str, toolkit_keys: tuple[str, ...], symbol: str, ascii_label: str
) -> KeyDefinition:
    """Define a key that is sent as ESC and one of the space-separated `suffixes`."""
    sequences = tuple(b"\x1b" + suffix.encode() for suffix in suffixes.split())
    return KeyDefinition(sequences, toolkit_keys, symbol, ascii_label)


# The suffixes are those of xterm's two cursor key modes, tmux, rxvt and the Linux console.
_NAMED_KEYS = {
    "tab": KeyDefinition((b"\t",), ("c-i",), "⇥", "Tab"),
    "up": _define_escape_key("[A OA", ("up",), "↑", "Up"),
    "down": _define_escape_key("[B OB", ("down",), "↓", "Dn"),
    "right": _define_escape_key("[C OC", ("right",), "→", "Rt"),
    "left": _define_escape_key("[D OD", ("left",), "←", "Lt"),
    "home": _define_escape_key("[H OH [1~ [7~", ("home",), "Home", "Home"),
    "end": _define_escape_key("[F OF [4~ [8~", ("end",), "End", "End"),
    "insert": _define_escape_key("[2~", ("insert",), "Ins", "Ins"),
    "delete": _define_escape_key("[3~", ("delete",), "Del", "Del"),
    "pgup": _define_escape_key("[5~", ("pageup",), "⇞", "PU"),
    "pgdn": _define_escape_key("[6~", ("pagedown",), "⇟", "PD"),
    "shift-tab": _define_escape_key("[Z", ("s-tab",), "⇤", "S-Tab"),
}
_FUNCTION_KEY_SUFFIXES = (
    *("OP [11~ [[A", "OQ [12~ [[B", "OR [13~ [[C", "OS [14~ [[D", "[15~ [[E"),
    *("[17~", "[18~", "[19~", "[20~", "[21~", "[23~", "[24~"),
)
_ARROW_FINAL_BYTES = {"up": "A", "down": "B", "right": "C", "left": "D"}
# Excludes H, I, J, M and [: terminals send those control codes for Backspace, Tab, Enter and Esc.
_CONTROL_CHARACTERS = "abcdefgklnopqrstuvwxyz]^_"
_ALT_CHARACTERS = string.ascii_lowercase + string.digits + ",./;'-="
_KEY_ALIASES = {"pageup": "pgup", "pagedown": "pgdn", "page-up": "pgup", "page-down": "pgdn"}


def _build_key_table() -> dict[str, KeyDefinition]:
    keys = dict(_NAMED_KEYS)
    for number, suffixes in enumerate(_FUNCTION_KEY_SUFFIXES, 1):
        name, label = f"f{number}", f"F{number}"
        keys[name] = _define_escape_key(suffixes, (name,), label, label)
    for name, final in _ARROW_FINAL_BYTES.items():
        arrow = _NAMED_KEYS[name]
        for modifier, suffixes, toolkit_keys, prefix in (
            ("shift", f"[1;2{final}", (f"s-{name}",), "S-"),
            ("alt", f"[1;3{final} [1;9{final} \x1b[{final}", ("escape", name), "M-"),
            ("ctrl", f"[1;5{final} O{final.lower()}", (f"c-{name}",), "^"),
        ):
            keys[f"{modifier}-{name}"] = _define_escape_key(
                suffixes, toolkit_keys, prefix + arrow.symbol, prefix + arrow.ascii_label
            )
    for char in _CONTROL_CHARACTERS:
        control_code, label = bytes([ord(char) & 0x1F]), f"^{char.upper()}"
        keys[f"ctrl-{char}"] = KeyDefinition((control_code,), (f"c-{char}",), label, label)
    for char in _ALT_CHARACTERS:
        keys[f"alt-{char}"] = _define_escape_key(char, ("escape", char), f"M-{char}", f"M-{char}")
    return keys


KEYS = _build_key_table()


def normalize_key_name(name: str) -> str:
    """Return the key of `KEYS` for `name`, such as `Ctrl+E` or `PageDown`, or raise ValueError."""
    normalized = name.lower().replace("+", "-")
    normalized = _KEY_ALIASES.get(normalized, normalized)
    if normalized not in KEYS:
        raise ValueError(f"no key is named {name!r}; try down, pgup, f1, ctrl-e or alt-1")
    return normalized
