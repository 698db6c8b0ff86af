"""Keypad mode and other input methods, on a plain string and in the editor."""

import pytest
from bundle_builder import CHINESE_SENTENCES, KOREAN_SENTENCES, SWEDISH_SENTENCES, train_from_lines
from emulated_terminal import TERMKB, EmulatedTerminal

from termkb import Engine, TermkbCompleter
from termkb.frontend.actions import FrontEnd
from termkb.frontend.key_recorder import KeyRecorder
from termkb.frontend.keypad import Keypad
from termkb.frontend.keypad_handler import handle_keypad_key

SAVE, TOGGLE = "\x13", "\x1b[20~"


class StringFrontEnd(FrontEnd):
    """A front end whose line is the string `text`."""

    def __init__(self, text, *, is_prose):
        self.text = text
        self.keypad = Keypad(is_enabled=True)
        self.recorder = KeyRecorder(is_prose=is_prose)

    def get_recorder(self):
        return self.recorder

    def apply_edit(self, edit):
        self.text = edit.apply_to(self.text)

    get_acceptable_suggestions = toggle_pause = toggle_keypad = request_forget = None
    update_frame = None


def type_on_keypad(keys, profile="prose", text=""):
    """Return the line after typing `keys` at the end of `text`. `<` is Backspace."""
    line = StringFrontEnd(text, is_prose=profile == "prose")
    with Engine.open(profile) as engine:

        def get_suggestions():
            word = line.keypad.get_word(line.text)
            return TermkbCompleter(engine).offers(line.text, "both", word)

        for key in keys:
            if key == "<":
                line.keypad.handle_backspace()
                line.text = line.text[:-1]
            elif line.keypad.handle_literal_key(key):
                line.apply_edit(line.recorder.record_character(key))
            else:
                handle_keypad_key(line, key, line.text, get_suggestions)
    return line.text


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ("4092680860460" + "46631", "I want to go home."),
        ("84265 968111", "Thank you?"),
        ("8426509681*1*1", "Thank you..."),
        ("84265096899<<0", "Thank you "),
        ("#99992222*2*0", "zAa "),
        ("8426#44", "h"),
        ("##2010*#0", "2010* "),
        ("##42#0", "42 "),
        ("77777777777770", "7777777777777 "),
    ],
)
def test_a_key_sequence_produces_its_text(keys, text):
    assert type_on_keypad(keys) == text


def test_the_next_key_cycles_through_the_words():
    words = [type_on_keypad(f"4663{'*' * skip_count}0") for skip_count in range(3)]
    assert sorted(words) == ["Gone ", "Good ", "Home "]


def test_existing_digits_are_not_converted():
    assert type_on_keypad("0", text="room 42") == "room 42 "


def test_a_command_profile_has_its_own_punctuation():
    assert type_on_keypad("570" + "152", "shell") == "ls -52"
    assert type_on_keypad("570" + "1520", "shell") == "ls -la "


def write_in_editor(path, *options, steps):
    """Return the saved text. Each of `steps` is keys to send and the screen text to wait for."""
    with EmulatedTerminal(TERMKB, "write", path, *options) as terminal:
        terminal.wait_for("^S save")
        for keys, expected_text in steps:
            terminal.send(keys)
            terminal.wait_for(expected_text)
        terminal.send(SAVE)
        assert terminal.wait_for_exit() == 0
    return path.read_text("utf-8")


def test_the_editor_converts_digits_until_the_keypad_is_disabled(tmp_path):
    steps = [
        ("4092680860460" + "4663", "gone"),
        ("\x7f3" + "10" + "#99", "(keypad abc)"),
        (TOGGLE + " 4663", "x 4663"),
    ]
    assert (
        write_in_editor(tmp_path / "a.txt", "--keypad", steps=steps)
        == "I want to go home. x 4663\n"
    )


@pytest.mark.parametrize(
    ("corpus", "steps", "text"),
    [
        (CHINESE_SENTENCES, [("zhongguo", "中国"), ("\tren", "*人"), ("\t", "中国人")], "中国人"),
        (
            SWEDISH_SENTENCES,
            [("Vi äter smöx\x7f", "smörgåsar"), ("\t", "Vi äter smörg")],
            "Vi äter smörgåsar",
        ),
        (KOREAN_SENTENCES, [("대한x\x7f", "국에서는"), ("\t", "대한민국에서")], "대한민국에서"),
    ],
    ids=["chinese", "swedish", "korean"],
)
def test_the_editor_in_other_languages(tmp_path, corpus, steps, text):
    bundle = train_from_lines(tmp_path, corpus)
    options = ("--bundle", bundle)
    (tmp_path / "termkb-home").mkdir()
    (tmp_path / "termkb-home/config.toml").write_text('mode = "strip-only"')
    assert write_in_editor(tmp_path / "a.txt", *options, steps=steps).startswith(text)
