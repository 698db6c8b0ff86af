"""Key maps for ambiguous input. Each converts a word to the key sequence that types it."""

import unicodedata
from collections.abc import Callable

type KeyMap = Callable[[str], str]

#: The letters of each digit on a phone keypad (ITU-T E.161).
KEYPAD_LETTERS = dict(
    zip("23456789", ["abc", "def", "ghi", "jkl", "mno", "pqrs", "tuv", "wxyz"], strict=True)
)
KEYPAD_DIGITS = "".join(KEYPAD_LETTERS)

_DIGIT_BY_LETTER = {
    letter: digit for digit, letters in KEYPAD_LETTERS.items() for letter in letters
}
#: The base letters of the letters that have no Unicode decomposition.
_BASE_LETTERS = dict(zip("æøœßðđþłħıŋ", "aoosddtlhin", strict=True))
#: These need no key press, so `3668` spells "don't", and `52` spells "-la".
_IGNORED_CHARACTERS = "'’-_"
_UNMAPPED_KEY = "?"


class _KeypadTable(dict[int, str]):
    """A `str.translate` table from code points to digits, filled on demand."""

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        if character in _IGNORED_CHARACTERS or unicodedata.combining(character):
            digit = ""
        else:
            letter = unicodedata.normalize("NFD", character)[0].lower()
            digit = _DIGIT_BY_LETTER.get(_BASE_LETTERS.get(letter, letter), _UNMAPPED_KEY)
        self[code_point] = digit
        return digit


_KEYPAD_TABLE = _KeypadTable()


def to_keypad_digits(word: str) -> str:
    """Return the digits that spell `word`. An accented letter maps to its base letter's digit."""
    return word.translate(_KEYPAD_TABLE)


def is_on_keypad(word: str) -> bool:
    """Return whether `word` can be typed with the keypad's digits."""
    return to_keypad_digits(word).isdigit()


def to_pinyin_keys(reading: str) -> str:
    """Return the pinyin `reading` as typed on a full keyboard, where `v` stands for `ü`."""
    return reading.replace("ü", "v")
