"""The tokenizers shared by training and querying."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

#: Represents any out-of-vocabulary word. It is never suggested.
UNKNOWN_TOKEN = ""
#: Ends a command or a sentence, and so is also the context in which the next one starts.
END_TOKEN = "\n"
#: Represents every number in prose.
NUMBER_TOKEN = "0"

_COMMAND_TOKEN_PATTERN = re.compile(r"[-_]*(?:[^\W\d_]+|\d+)|[-_]+|.", re.DOTALL)

# Han and kana are written without spaces, so each character is a token.
_UNSPACED_RANGES = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "vs", "cf", "Inc", r"\w")
_SENTENCE_END_PATTERN = (
    r"(?m)([.!?。！？]"
    + "".join(
        rf"(?<![\s.]{abbreviation}\.)(?<!^{abbreviation}\.)" for abbreviation in _ABBREVIATIONS
    )
    + r"(?<!\.\.)[\"')]*)(?: +|(?<=[。！？]))"
)
_ASCII_REPLACEMENTS = {"’": "'", "‘": "'", "“": '"', "”": '"', "\xa0": " ", "\u202f": " "}
_MAX_OPEN_WORD_LENGTH = 100


class _ProsePatterns(NamedTuple):
    token: re.Pattern[str]
    open_word: re.Pattern[str]
    number: re.Pattern[str]


@cache
def _compile_patterns(is_ascii: bool) -> _ProsePatterns:
    """Return the patterns for ASCII if `is_ascii`. The Unicode ones take 20 ms to compile."""
    letter, joiner = r"\w", "'(?=\\w)"
    if not is_ascii:
        # `\w` excludes combining marks, which would split Indic words and decomposed accents.
        characters = map(chr, range(0x300, 0x2000))
        marks = (mark for mark in characters if unicodedata.category(mark)[0] == "M")
        letter = rf"[^\W{_UNSPACED_RANGES}]"
        joiner = rf"(?:[{''.join(marks)}]+|['’](?={letter}))"
    word = rf"{letter}+(?:{joiner}{letter}*)*"
    return _ProsePatterns(
        re.compile(rf"{word}|\n|\S"),
        re.compile(rf"(?:{word}['’]?)?\Z"),
        re.compile(rf"\d(?<!{letter}\d){letter}*(?:[.,:]\d+)*"),
    )


def tokenize_command(text: str) -> list[str]:
    """Split `text` into letter or digit runs, with any leading `-` or `_`, and other characters."""
    return _COMMAND_TOKEN_PATTERN.findall(text)


def normalize_text(text: str) -> str:
    """Return `text` in the bundle's form: NFC, with ASCII quotes and spaces."""
    if text.isascii():
        return text
    for character, replacement in _ASCII_REPLACEMENTS.items():
        text = text.replace(character, replacement)
    return unicodedata.normalize("NFC", text)


def tokenize_prose(text: str) -> list[str]:
    """Split `text` into words and punctuation, with `END_TOKEN` after each sentence and line."""
    text = normalize_text(text)
    patterns = _compile_patterns(text.isascii())
    text = re.sub(r" -+ |--+|[–—]", "–", patterns.number.sub(NUMBER_TOKEN, text))
    return patterns.token.findall(re.sub(_SENTENCE_END_PATTERN, "\\1\n", text))


def find_open_word(text: str) -> str:
    """Return the word at the end of `text`, which the next key may extend, or "" if none."""
    suffix = text[-_MAX_OPEN_WORD_LENGTH:].rpartition(" ")[2]
    match = _compile_patterns(suffix.isascii()).open_word.search(suffix)
    return match[0] if match else ""


def is_word(token: str) -> bool:
    """Return whether the prose `token` starts with a letter."""
    return token[:1].isalpha()


def is_unspaced(token: str) -> bool:
    """Return whether `token` is in a script that has no spaces between words."""
    return not token.isascii() and bool(re.match(f"[{_UNSPACED_RANGES}]", token))
