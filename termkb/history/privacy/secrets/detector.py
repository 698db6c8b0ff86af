"""The entry point of secret detection, which applies each rule to a text."""

import re

from termkb.history.privacy.secrets.assignments import has_password_near_name, has_secret_assignment
from termkb.history.privacy.secrets.command_arguments import has_secret_command
from termkb.history.privacy.secrets.function_calls import has_secret_argument
from termkb.history.privacy.secrets.randomness import has_random_word
from termkb.history.privacy.secrets.secret_names import NAME_HINT
from termkb.history.privacy.secrets.token_formats import find_secret_format


def find_secret(text: str) -> str | None:
    """Return the name of the first rule that finds a secret in `text`."""
    return find_structured_secret(text) or ("random word" if has_random_word(text) else None)


def find_structured_secret(text: str) -> str | None:
    """Like `find_secret`, but randomness alone does not make a word a secret."""
    if format_name := find_secret_format(text):
        return format_name
    if re.search(NAME_HINT, text.lower()) and (
        has_secret_assignment(text) or has_password_near_name(text)
    ):
        return "assignment"
    if "(" in text and ("'" in text or '"' in text) and has_secret_argument(text):
        return "function argument"
    return "command argument" if has_secret_command(text) else None
