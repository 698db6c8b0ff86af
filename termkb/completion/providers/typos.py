"""Generates the texts that are one edit away from a typed name."""

from collections.abc import Callable, Iterable

_MIN_TEXT_LENGTH = 3
_MAX_TEXT_LENGTH = 30


def generate_corrections(text: str, find_successors: Callable[[str], Iterable[str]]) -> list[str]:
    """Return the texts one edit away from `text` that may start a name.

    `find_successors` gives the characters that follow a prefix in any name. An edit is an
    insertion, a deletion, a substitution or a transposition. None adds a leading dot.
    """
    if not _MIN_TEXT_LENGTH <= len(text) <= _MAX_TEXT_LENGTH:
        return []
    corrections = []
    for index in range(len(text)):
        head, character, tail = text[:index], text[index], text[index + 1 :]
        corrections += [head + tail, head + tail[:1] + character + tail[1:]]
        if not (successors := list(find_successors(head))):
            break
        for successor in successors:
            corrections += [head + successor + tail, head + successor + character + tail]
    return [item for item in dict.fromkeys(corrections) if item[0] != "." or text[0] == "."]
