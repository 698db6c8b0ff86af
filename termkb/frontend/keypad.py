"""The state machine of keypad mode, which maps a phone's numeric keys to edits.

A word's digits stay on the line as typed, until a key accepts a word that replaces them.
"""

from typing import Literal, NamedTuple

from termkb.frontend.key_recorder import KeyRecorder, TextEdit
from termkb.frontend.suggestion_set import KeypadWord
from termkb.text.key_maps import KEYPAD_DIGITS, KEYPAD_LETTERS

type KeypadMode = Literal["words", "abc", "123"]

_SPACE_KEY, _PUNCTUATION_KEY, _NEXT_KEY, _MODE_KEY = "0", "1", "*", "#"
KEYPAD_KEYS = f"{KEYPAD_DIGITS}{_SPACE_KEY}{_PUNCTUATION_KEY}{_NEXT_KEY}{_MODE_KEY} "
NO_EDIT = TextEdit("", "")

_NEXT_MODE: dict[KeypadMode, KeypadMode] = {"words": "abc", "abc": "123", "123": "words"}
_HINT_BY_MODE: dict[KeypadMode, str] = {
    "words": "keypad: 0 space  * next  1 .,?  # abc",
    "abc": "keypad abc: * ends a letter  # 123",
    "123": "keypad 123: # words",
}
_PROSE_PUNCTUATION = ".,?!'-:;\"()@/&%+=*#_"
_COMMAND_PUNCTUATION = "-./_~|\"'=$*,:;()<>&@#!?[]{}\\+%^`"
_ACCENTED_LETTERS = {"2": "åäàáâæç", "3": "éèêë", "4": "íìîï", "6": "öøóòôñ", "7": "ß", "8": "üúùû"}


class _MultiTap(NamedTuple):
    """A key that is being pressed repeatedly, and the index of its current character."""

    key: str
    character_index: int


class Keypad:
    def __init__(self, *, is_enabled: bool) -> None:
        self.is_enabled = is_enabled
        self.mode: KeypadMode = "words"
        self._digit_count = self._skip_count = 0
        self._multi_tap: _MultiTap | None = None

    @property
    def hint(self) -> str:
        """The help line for the current mode, or "" while the keypad is disabled."""
        return _HINT_BY_MODE[self.mode] if self.is_enabled else ""

    def toggle_enabled(self) -> None:
        self.is_enabled, self.mode = not self.is_enabled, "words"
        self.reset_word()

    def reset_word(self) -> None:
        """End the current word, so that the digits on the line become literal text."""
        self._set_digit_count(0)

    def handle_backspace(self) -> None:
        self._set_digit_count(max(self._digit_count - 1, 0))

    def get_word(self, text: str) -> KeypadWord | None:
        """Return the word whose digits end `text`, or None if no word is in progress."""
        if 0 < self._digit_count <= len(text) - len(text.rstrip(KEYPAD_DIGITS)):
            return KeypadWord(self._digit_count, self._skip_count)
        return None

    def handle_literal_key(self, key: str) -> bool:
        """Return whether `key` is typed unchanged. The state is updated only if it is."""
        if self.is_enabled and self.mode == "words" and key in KEYPAD_LETTERS:
            self._set_digit_count(self._digit_count + 1)
            return True
        converted_keys = _MODE_KEY if self.mode == "123" else KEYPAD_KEYS
        is_converted = self.is_enabled and len(key) == 1 and key in converted_keys
        if is_converted and (key != " " or self._digit_count):
            return False
        self.reset_word()
        return True

    def is_word_terminator(self, key: str, text: str) -> bool:
        """Return whether the first suggestion must be accepted before `convert_key` is called."""
        return key in (_SPACE_KEY, _PUNCTUATION_KEY, " ") and self.get_word(text) is not None

    def convert_key(
        self, key: str, text: str, recorder: KeyRecorder, *, has_accepted: bool
    ) -> TextEdit:
        """Record and return the edit for a non-literal `key` after `text`.

        `has_accepted` says that this key has just accepted a word.
        """
        word, multi_tap = self.get_word(text), self._multi_tap
        if key == _NEXT_KEY and word:
            self._skip_count += 1
            return NO_EDIT
        self.reset_word()
        if key == _MODE_KEY:
            self.mode = _NEXT_MODE[self.mode]
            return _record_replacement(recorder, text[-word.digit_count :], "") if word else NO_EDIT
        if key == _NEXT_KEY:
            return NO_EDIT if multi_tap else recorder.record_character(key)
        if key in (_SPACE_KEY, " "):
            return NO_EDIT if has_accepted else recorder.record_character(" ")

        characters = _get_key_characters(key, is_prose=recorder.is_prose)
        is_repeat = multi_tap is not None and multi_tap.key == key
        if multi_tap and is_repeat and text.endswith(characters[multi_tap.character_index]):
            next_index = (multi_tap.character_index + 1) % len(characters)
            self._multi_tap = _MultiTap(key, next_index)
            return _record_replacement(recorder, text[-1], characters[next_index])
        self._multi_tap = _MultiTap(key, 0)
        if has_accepted and text.endswith(" ") and not recorder.is_prose:
            return _record_replacement(recorder, " ", characters[0])
        return recorder.record_character(characters[0])

    def _set_digit_count(self, digit_count: int) -> None:
        self._digit_count, self._skip_count, self._multi_tap = digit_count, 0, None


def _get_key_characters(key: str, *, is_prose: bool) -> str:
    """Return the characters that repeated presses of `key` cycle through."""
    if key == _PUNCTUATION_KEY:
        return _PROSE_PUNCTUATION if is_prose else _COMMAND_PUNCTUATION
    letters, accented_letters = KEYPAD_LETTERS[key], _ACCENTED_LETTERS.get(key, "")
    return letters + letters.upper() + accented_letters + accented_letters.replace("ß", "").upper()


def _record_replacement(recorder: KeyRecorder, erased: str, added: str) -> TextEdit:
    """Return the edit, recorded as an "other" key so that the engine learns no typo from it."""
    recorder.record_other_key()
    return TextEdit(erased, added)
