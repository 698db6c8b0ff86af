"""Keys in the legacy encoding, the kitty keyboard protocol and xterm's `modifyOtherKeys`."""

import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termkb.terminal.input_parser import InputParser
from termkb.terminal.key_sequences import KEYS

NAME_BY_SEQUENCE = {sequence: name for name, key in KEYS.items() for sequence in key.sequences}
CAPS_LOCK, NUM_LOCK = 64, 128


def parse_key(suffix):
    (key_press,) = InputParser().parse_keys(b"\x1b" + suffix.encode())
    return key_press


@pytest.mark.parametrize("locks", [0, CAPS_LOCK, NUM_LOCK, CAPS_LOCK | NUM_LOCK])
@pytest.mark.parametrize("event", ["", ":1", ":2"])
def test_locks_and_repeats_do_not_change_a_key(locks, event):
    encodings = {
        "down": [(1, 0, "B"), (57420, 0, "u")],
        "right": [(1, 0, "C"), (57418, 0, "u")],
        "end": [(1, 0, "F"), (8, 0, "~"), (57424, 0, "u")],
        "pgdn": [(6, 0, "~"), (57422, 0, "u")],
        "pgup": [(5, 0, "~"), (57421, 0, "u")],
        "f3": [(13, 0, "~")],
        "f4": [(1, 0, "S"), (14, 0, "~")],
        "f8": [(19, 0, "~")],
        "tab": [(9, 0, "u")],
        "shift-tab": [(9, 1, "u")],
        "ctrl-right": [(1, 4, "C"), (57418, 4, "u")],
        "alt-right": [(1, 2, "C")],
        "ctrl-_": [("45:95", 5, "u"), (45, 5, "u"), (95, 4, "u"), (47, 4, "u")],
        "ctrl-e": [(101, 4, "u"), ("1091::101", 4, "u")],
        "alt-z": [(122, 2, "u"), ("1103::122", 2, "u")],
        "alt-1": [(49, 2, "u"), (57400, 2, "u")],
    }
    for name, keys in encodings.items():
        for number, modifiers, final in keys:
            suffix = f"[{number};{1 + modifiers + locks}{event}{final}"
            assert NAME_BY_SEQUENCE.get(parse_key(suffix).key) == name, suffix


@pytest.mark.parametrize(
    ("suffix", "name"),
    [
        *[("[S", "f4"), ("[P", "f1"), ("OB", "down"), ("O5C", "ctrl-right"), ("[[D", "f4")],
        *[("[27;5;101~", "ctrl-e"), ("[27;6;95~", "ctrl-_"), ("[27;3;122~", "alt-z")],
        *[("[101;6u", None), ("[101;9u", None), ("[122:90;4u", None), ("[55;5u", None)],
        *[("[127;5u", None), ("[1;2S", None), ("[6;5~", None), ("[57376u", None)],
    ],
)
def test_only_the_same_key_has_a_keys_name(suffix, name):
    assert NAME_BY_SEQUENCE.get(parse_key(suffix).key) == name


@pytest.mark.parametrize(
    ("kind", "suffixes"),
    [
        ("enter", "[13u [13;129u [57414u [57414;129u OM [106;5u"),
        ("other", "[13;2u [13;5u [13;3u [27;2;13~ [52;5u [99;6u [9;5u [57428u [9999999u"),
        ("erase", "[127u [127;2u [127;129u [104;5u"),
        ("kill", "[127;5u [127;133u [27;5;127~ [117;5u"),
        ("interrupt", "[99;5u [99;133u [1089::99;5u [27;5;99~"),
        ("escape", "[27u [27;129u [91;5u"),
        ("browse", "[1;129A [57419u [114;69u"),
        ("reply", "[97;1:3u [1;1:3B [6;1:3~ [13;1:3u [57441;2u [57360u"),
        ("reply", "[?5u [?62;4c [>4;2m [?12;1R [12;1R [?997;1n [?2026;2$y [<0;-1;5m [32;1;1M [I"),
    ],
)
def test_key_kinds(kind, suffixes):
    kinds = {suffix: parse_key(suffix).kind for suffix in suffixes.split()}
    assert kinds == dict.fromkeys(kinds, kind)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        *[("[97u", "a"), ("[97;2u", "A"), ("[97;65u", "A"), ("[97;66u", "a"), ("[52:36;2u", "$")],
        *[("[97;3;229u", "å"), ("[0;;104:105u", "hi"), ("[1078u", "ж"), ("[32;2u", " ")],
        *[("[57400;129u", "1"), ("[57410u", "/"), ("[27;2;65~", "A")],
    ],
)
def test_an_encoded_character_is_text(suffix, text):
    key_press = parse_key(suffix)
    assert (key_press.kind, key_press.text) == ("text", text)


@given(
    st.lists(st.text(string.digits + ";:", max_size=16) | st.sampled_from([*"u~AR\x1bO", "\x1b["]))
)
def test_any_input_is_forwarded_unchanged_and_yields_no_control_text(parts):
    data = "".join(parts).encode()
    key_presses = list(InputParser().parse_keys(data))
    assert b"".join(key_press.raw for key_press in key_presses) == data
    assert all(character >= " " for key_press in key_presses for character in key_press.text)
