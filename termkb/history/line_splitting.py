"""Splits entered text, which may span lines, into the single lines that may be suggested."""

import re
from collections.abc import Iterable, Iterator

from termkb.history.entry import UNPRINTABLE_PATTERN
from termkb.profiles import is_shell_profile

MAX_LINE_LENGTH = 10_000

#: Parts of a compound shell command, which are not valid at the primary prompt.
_SHELL_FRAGMENTS = frozenset(
    ["do", "done", "then", "else", "fi", "esac", "end", ";;", "}", ")", "EOF"]
)
_PRIVATE_KEY_HEADER_PATTERN = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY"
_PRIVATE_KEY_FOOTER = "-----END "
#: A backslash-newline with whitespace beside it, which separates two words.
_SPACED_CONTINUATION_PATTERN = r"(?: \\\n\s*|\\\n\s+)"


def split_prose_lines(text: str) -> list[str]:
    """Return `iter_prose_lines` of one text."""
    return list(iter_prose_lines([text]))


def iter_prose_lines(texts: Iterable[str]) -> Iterator[str]:
    """Yield the non-blank lines of `texts`, with whitespace collapsed.

    A private key is reduced to its header line, which the privacy filter then rejects.
    """
    is_in_key = False
    for text in texts:
        for line in text.splitlines():
            if is_in_key:
                is_in_key = _PRIVATE_KEY_FOOTER not in line
                continue
            if header := re.search(_PRIVATE_KEY_HEADER_PATTERN, line):
                is_in_key = _PRIVATE_KEY_FOOTER not in line[header.end() :]
                yield " ".join(f"{line[: header.end()]}-----".split())
            elif words := line.split():
                yield " ".join(words)


def extract_suggestible_lines(profile: str, text: str) -> list[str]:
    """Return the lines of the entered `text` that may be suggested in `profile`.

    Accepting a suggestion types it, so it must have no newline, tab or other control character.
    """
    if len(text) > MAX_LINE_LENGTH:
        return []
    lines = [text]
    if UNPRINTABLE_PATTERN.search(text):
        lines = _split_multiline_text(profile, text)
        lines = [line for line in lines if not UNPRINTABLE_PATTERN.search(line)]
    return [line for line in lines if _is_self_contained(profile, line)]


def _split_multiline_text(profile: str, text: str) -> list[str]:
    if is_shell_profile(profile):
        joined_text = re.sub(_SPACED_CONTINUATION_PATTERN, " ", text).replace("\\\n", "")
        # The lines after the first are the body of a loop or a here-document, not commands.
        return joined_text.split("\n")[:1]
    if profile == "sql" and "--" not in text:
        stripped_lines = filter(None, map(str.strip, text.split("\n")))
        return [" ".join(stripped_lines).replace("\t", " ")]
    return text.expandtabs(4).split("\n")


def _is_self_contained(profile: str, line: str) -> bool:
    return bool(line.strip()) and not (profile == "shell" and line.strip() in _SHELL_FRAGMENTS)
