"""Distinguishes a literal value from a reference to one: a variable, a placeholder or a path."""

import re

from termkb.history.privacy.secrets.randomness import is_password_like, is_path
from termkb.history.privacy.secrets.secret_names import Secrecy, classify_name
from termkb.text.shell_syntax import Word

_VARIABLE = r"\\?\$(?:[A-Za-z_{(]|\d\b)|`|%\w{1,40}%"
_PLACEHOLDER = r"<[\w -]{1,40}>|%s$|%\(|\{[\w{}]|(?:\*+|\?|\.\.\.)$"
_FLAG_VALUE = r"(?i)true|false|none|null|nil|yes|no|on|off|[01]"


def is_literal(value: str, *, expands: bool = True) -> bool:
    """Return whether `value` is data. `expands` is false if it was in single quotes."""
    return bool(value.strip()) and not (
        (expands and re.match(_VARIABLE, value))
        or re.match(_PLACEHOLDER, value)
        or re.fullmatch(_FLAG_VALUE, value)
        or is_path(value)
    )


def is_literal_word(word: Word, start: int = 0) -> bool:
    """Return whether the value of the shell `word` is data from the index `start` on."""
    is_fish_substitution = word.has_substitution and word.value.startswith(("(", "<("), start)
    expands = word.has_substitution
    return not is_fish_substitution and is_literal(word.value[start:], expands=expands)


def is_secret_value(name: str, value: str, *, expands: bool = True) -> bool:
    """Return whether `value` is a secret when it is assigned to `name`."""
    secrecy = classify_name(name)
    if secrecy is Secrecy.NONE or not is_literal(value, expands=expands):
        return False
    if secrecy is Secrecy.CERTAIN:
        return True
    if re.search(r"(?i)(?:pin|mfa)(?:[_-]?code)?$", name):
        return re.fullmatch(r"\d{4,}", value) is not None or is_password_like(value)
    is_hexadecimal_key = re.search(r"(?i)key$", name) and re.fullmatch(r"[\da-f]{32,}", value)
    return bool(is_hexadecimal_key) or is_password_like(value)
