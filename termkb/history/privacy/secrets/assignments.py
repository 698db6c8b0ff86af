"""Finds a value next to a secret's name, in the syntax of any language or configuration file."""

import re

from termkb.history.privacy.secrets.literal_values import is_secret_value
from termkb.history.privacy.secrets.randomness import is_password_like, is_weak_password
from termkb.history.privacy.secrets.secret_names import NAME_HINT, Secrecy, classify_name

#: What follows a name: its closing quote, a type annotation, an operator and a value.
_OPERATOR_AND_VALUE = r"""(?x)
    (?P<closer>\\?["'`]?\]?) (?::\ ?(?:str|string|bytes)(?=\ ?=))?
    (?P<operator>\s{0,40}(?:=>|:=|<-|[?+!]?={1,3}|:|,)\s{0,40}|\ is\ |\ to\ |>|[ \t]{1,40})
    (?: (?:[bru]{1,2}|\$|(?:String|Buffer\.from|SecretStr|md5|sha\d{0,3}|crypt)\()?
        \\?(?P<quote>"{3}|'{3}|["'])(?P<quoted>(?:(?!\\?(?P=quote)).){0,200})
      | (?P<bare>[^\s"';|)]{1,200}) )
"""
_TYPE_NAME = r"(?i)(?:str|string|bytes|int|bool|text|varchar|optional|any|secretstr)\b"
#: A call, a subscript, a collection, or a variable in an argument list.
_CODE = r"[A-Za-z_][\w.]{0,80}[(\[]|[(\[]|\{\}|[a-z_.]{1,80}(?:\)|, )"
#: Commands after which a name and a value are separate words, as in `set -x NAME value`.
_SETTER = r"(?i)(?:\bset(?:env|x)?|\bconfig)(?: +(?:-[\w-]{1,20}|set)){0,4} +(?!set-)[\w./:@-]*$"
_SETTER_CALL = r"""(?i)(?:env|set\w*|put\w*|define|header|fill|type)\((?:[^(),]+, ?)?["']\#?$"""
_HEADER_OPTION = r"""(?:-H|--header)[ =]?["']$"""
_PREPOSITIONS = frozenset(("for", "to", "on", "in", "is", "and", "of"))
_LOOKBEHIND_LENGTH = 120


def has_secret_assignment(text: str) -> bool:
    """Return whether `text` gives a literal value to a secret's name."""
    for name in re.finditer(r"[\w.-]+", text):
        if not re.search(NAME_HINT, name[0].lower()) or not classify_name(name[0][-80:]):
            continue
        rest = re.compile(_OPERATOR_AND_VALUE).match(text, name.end())
        before = text[max(name.start() - _LOOKBEHIND_LENGTH, 0) : name.start()]
        if rest and _is_secret_pair(before, name[0][-80:], rest):
            return True
    return False


def has_password_near_name(text: str) -> bool:
    """Return whether `text` has a secret's name and, anywhere after it, a password-like word."""
    is_secret = None
    for word in re.findall(r"""[^\s"'`(),;=:<>\[\]{}|]+""", text):
        if is_secret and is_secret(word) and "/" not in word:
            return True
        if re.fullmatch(r"[\w.-]{2,80}", word) and classify_name(word) is Secrecy.CERTAIN:
            names_password = is_secret is is_weak_password or re.search(r"(?i)pass.|pw", word)
            is_secret = is_weak_password if names_password else is_password_like
    return False


def _is_secret_pair(before: str, name: str, rest: re.Match[str]) -> bool:
    """Return whether `rest`, a match of `_OPERATOR_AND_VALUE`, gives `name` a secret value."""
    operator, is_quoted = rest["operator"].strip(), rest["quote"] is not None
    value = rest["quoted"] if is_quoted else rest["bare"]
    if operator == ">":
        is_element = before.endswith("<") and not value.startswith("<")
        return is_element and is_secret_value(name, value.partition("<")[0])
    if operator and not is_quoted and re.compile(_CODE).match(rest.string, rest.start("bare")):
        return False
    if is_quoted and before.count(rest["quote"]) % 2 and re.match(r"[),;+\s]", value):
        return False  # the quote closes a prompt, as in `input("Password: ")`
    if not is_secret_value(name, value, expands=rest["quote"] != "'"):
        return False
    if operator == ",":
        is_pair = rest["closer"] and is_quoted
        return bool(is_pair and (re.search(_SETTER_CALL, before) or is_weak_password(value)))
    if operator in ("", "to"):
        return not rest["closer"] and _is_secret_operand(before, name, value)
    if is_quoted:
        return operator != "is" or not before.endswith("-")
    if rest["operator"] == "=":
        return True
    return _is_secret_bare_value(before, name, rest)


def _is_secret_operand(before: str, name: str, value: str) -> bool:
    """Return whether `value` is a secret when only blanks separate it from `name`."""
    if value[0] in "-=<>&" or value.lower() in _PREPOSITIONS:
        return False
    if re.search(_SETTER, before):
        return True
    if before.endswith("/") or classify_name(name.rpartition(".")[2]) is Secrecy.NONE:
        return False
    if re.search(r"(?i)(?:^|\.)psk$|\.password$", name):
        return True
    if classify_name(name) is Secrecy.CERTAIN:
        return is_weak_password(value) or re.fullmatch(r"\d{6,}", value) is not None
    return is_password_like(value) or name.startswith("-")


def _is_secret_bare_value(before: str, name: str, rest: re.Match[str]) -> bool:
    """Return whether the unquoted value in `rest` is data, and neither prose nor code."""
    value = rest["bare"]
    if re.match(_TYPE_NAME, value):
        return False
    if rest["operator"].startswith(":") and re.search(_HEADER_OPTION, before):
        return True
    if len(value) < 4:
        return False
    if re.match(r"[^.:/]{0,40}[\d!@#&*]", value):
        return True
    # A line of YAML or a header: `password: swordfish`.
    ends_line = rest.string[rest.end() : rest.end() + 1] in ("", "\n", '"', "'")
    starts_line = re.search(r"""(?:^|["'\n])[\s-]*$""", before) is not None
    is_mapping = rest["operator"].startswith(": ") and not value.endswith(",")
    return is_mapping and starts_line and ends_line and value != name
