"""Keeps inserted text from becoming syntax at the position where it is inserted."""

import re
from functools import lru_cache

from termkb.text.shell_lexer import parse_line
from termkb.text.shell_syntax import Role

#: An ASCII character that some shell treats specially in an unquoted word.
_SPECIAL = re.compile(r"(?=[\0-\x7f])[^\w@%+:,./-]")
#: For each open quote: the characters that bash, zsh or fish treats specially inside it.
_SPECIAL_IN_QUOTES = {'"': re.compile(r'["$`\\!]'), "'": re.compile(r"['\\]")}
_QUOTING_CHARACTERS = "'\"\\"
_SHELL_OPERATOR = re.compile(r"[;&|<>()`]|\$\(")
_STRING_LITERAL = re.compile(r"""(['"])((?:\\.?|(?!\1).)*+)\1?""", re.DOTALL)


def is_plain(text: str) -> bool:
    """Return whether `text` needs no quoting at any position of a shell line."""
    return text.isprintable() and not _SPECIAL.search(text)


def quote_literal(before: str, literal: str) -> str | None:
    """Return the text that appends `literal` to the shell word at the end of `before`.

    The result means the same to bash, zsh and fish. It is None if there is no such text: where the
    word is evaluated again or has an expansion, or if `literal` has a control character.
    """
    line = parse_line(before)
    if line.has_open_escape or not literal.isprintable():
        return None
    if is_plain(literal):
        return literal
    is_literal_position = parse_line(f"{before}x").roles[-1] == Role.LITERAL
    if not is_literal_position or (line.open_word and line.open_word.has_substitution):
        return None
    if quote := line.open_quote:
        # The shells agree on no escape inside quotes, so the quotes are closed around it.
        return _SPECIAL_IN_QUOTES[quote].sub(rf"{quote}\\\g<0>{quote}", literal)
    return _SPECIAL.sub(r"\\\g<0>", literal)


def cut_changed_syntax(before: str, added: str, source: str, start: int, *, is_shell: bool) -> str:
    """Return the longest prefix of `added` that means after `before` what it meant in `source`.

    `added` was copied from index `start` of the line `source`. A literal character of `source`
    must not become an operator, a substitution or a word separator, and quotes must stay quotes.
    """
    if source[:start] == before or not _SPECIAL.search(added):
        return added
    get_roles = _get_shell_roles if is_shell else _get_string_roles
    source_roles = get_roles(source)[start:]
    target_roles = get_roles(before + added)[len(before) :]
    for special in _SPECIAL.finditer(added):
        index, character = special.start(), special[0]
        old_role, new_role = source_roles[index], target_roles[index]
        if old_role == new_role and new_role in (Role.CODE, Role.AMBIGUOUS):
            # The quotes of the second evaluation are not tracked, so the prefixes must be equal.
            is_safe = _get_open_word(source[:start]) == _get_open_word(before)
        elif character in _QUOTING_CHARACTERS:
            # A closing quote must not become an opening one.
            was_quoted = is_inside_quotes(source[: start + index], is_shell=is_shell)
            is_quoted = is_inside_quotes(before + added[:index], is_shell=is_shell)
            is_safe = old_role == new_role and was_quoted == is_quoted
        else:
            is_safe = old_role == Role.SYNTAX or new_role == Role.LITERAL
        if not is_safe:
            return added[: index + (character == " ")]  # a final space adds no word
    return added


def cut_operators(before: str, added: str) -> str:
    """Return `added` up to the first operator or substitution that it has after `before`."""
    for operator in _SHELL_OPERATOR.finditer(added):
        if _get_shell_roles(before + added)[len(before) + operator.start()] != Role.LITERAL:
            return added[: operator.start()]
    return added


def is_inside_quotes(before: str, *, is_shell: bool) -> bool:
    """Return whether the text `before` ends inside a quoted string."""
    if "'" not in before and '"' not in before:
        return False
    if is_shell:
        return bool(parse_line(before).open_quote)
    return _get_string_roles(f"{before}x")[-1] == Role.LITERAL


def _get_shell_roles(text: str) -> str:
    return parse_line(text).roles


@lru_cache(256)
def _get_string_roles(text: str) -> str:
    """Return a `Role` for each character of `text`, in a language with quoted string literals."""
    roles = ""
    for string in _STRING_LITERAL.finditer(text):
        roles = roles.ljust(string.start(2), Role.SYNTAX) + Role.LITERAL * len(string[2])
    return roles.ljust(len(text), Role.SYNTAX)


def _get_open_word(text: str) -> str:
    word = parse_line(text).open_word
    return word.raw if word else ""
