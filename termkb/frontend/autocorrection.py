"""Finds the correction that a space applies, if the config enables `autocorrect`."""

import re

lazy from termkb.engine.engine import Engine

#: In real text, most corrections below this replace a name or a technical term.
_MIN_PROBABILITY = 0.99
#: A lowercase word, or a capitalized one that starts a sentence. Any other may be a name or code.
_CORRECTABLE_WORD_PATTERN = r"(?:(?:^|[.!?] )[^\W\d_]|\s(?=\w))(?P<rest>[^\W\d_]+)\Z"
_MAX_SCANNED_LENGTH = 40


def find_autocorrection(engine: Engine, text: str) -> tuple[str, str]:
    """Return the word that ends `text` and its confident correction, or two empty strings."""
    match = re.search(_CORRECTABLE_WORD_PATTERN, text[-_MAX_SCANNED_LENGTH:])
    if engine.profile != "prose" or not match or not match["rest"].islower():
        return "", ""
    word, spaced_text = text.rsplit(maxsplit=1)[-1], text + " "
    start = len(text) - len(word)
    suggestions, _ = engine.at_once(lambda: engine.suggest(spaced_text))
    for suggestion in suggestions:
        line = suggestion.apply(spaced_text)
        is_correction = suggestion.corrects(spaced_text) and line.startswith(text[:start])
        if is_correction and suggestion.probability >= _MIN_PROBABILITY:
            return word, line[start:].rstrip()
    return "", ""
