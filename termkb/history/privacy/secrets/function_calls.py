"""Finds a secret among the string arguments of a function call."""

import re

from termkb.history.privacy.secrets.literal_values import is_literal
from termkb.history.privacy.secrets.randomness import is_password_like, is_weak_password
from termkb.history.privacy.secrets.secret_names import Secrecy, classify_name

#: A name and its arguments, which may contain strings and one level of parentheses.
_CALL = r"""(?x)
    (?<!\w)(?P<name>(?:(?:jwt|hmac|AES|DES3?|Hash)(?:\.|::))?\w{1,80}+)\ ?(?:=\ ?)?\(
    (?=(?P<arguments>(?:"[^"]{0,200}+"|'[^']{0,200}+'|\([^()]{0,80}+\)|[^()"']){0,200}+))
"""
_STRING = r"""(?P<keyword>\w ?[=:] ?)?[bru]?(?P<quote>["'])(?P<value>.*?)(?P=quote)(?P<key> ?:)?"""
#: These take a user name and then a password.
_LOGIN_FUNCTION = (
    r"(?i)\w*(?:log_?in|log_?on|sign_?in\w*|auth|authenticate|credentials?|bind_s)"
    r"|auth_?(?:plain|password)"
)
#: These take a password or a key as their first argument.
_PASSWORD_FUNCTION = (
    r"(?i)(?:hmac|aes|des3?|hash)\W+(?:new|make|digest)|hashpw|checkpw|[bs]?crypt|fernet|totp|hotp"
)
#: These take a key or a password after their first argument.
_KEYED_FUNCTION = (
    r"(?i)jwt\.(?:encode|decode|sign|verify)|create_?(?:hmac|(?:de)?cipher\w*|(?:super)?user)"
    r"|(?:aes|pgp_sym)_(?:en|de)crypt|pbkdf2_hmac"
)
_ALGORITHM = r"[HRE]S\d{3}|\S+@\S+\.\w+"
#: These take a password among other strings, such as a host name.
_CONNECT_FUNCTION = (
    r"(?i)\w*(?:connect|client|crypt|cipher|hash|hmac|pbkdf|unlock|verify|sign|user|session|auth"
    r"|ftp|smtp|imap|redis|ldap|bind|sequelize|database|keepass|mysql|mongo|ssh|engine|driver|wallet|account|digest|open_?db)\w*|md5|sha\d*|encode|decode|new"
)
#: These look a secret up by its name, or ask for one with a prompt.
_READER_FUNCTION = r"(?i)_*(?:get|read|load|fetch|find|ask|prompt|delete|list|count|is|has)\w*"


def has_secret_argument(text: str) -> bool:
    """Return whether `text` passes a literal to a function that takes a secret."""
    return any(
        _takes_secret(call["name"], call["arguments"])
        for call in re.finditer(_CALL, text)
        if "'" in call["arguments"] or '"' in call["arguments"]
    )


def _takes_secret(function_name: str, arguments: str) -> bool:
    strings = [
        string
        for string in re.finditer(_STRING, arguments)
        if not (string["keyword"] or string["key"]) and is_literal(string["value"], expands=False)
    ]
    secrecy = classify_name(function_name)
    is_login = re.fullmatch(_LOGIN_FUNCTION, function_name)
    if is_login and any("," in arguments[: string.start()] for string in strings):
        return True
    is_setter = secrecy is Secrecy.CERTAIN and not re.fullmatch(_READER_FUNCTION, function_name)
    if is_setter or re.fullmatch(_PASSWORD_FUNCTION, function_name):
        return bool(strings)
    if re.fullmatch(_KEYED_FUNCTION, function_name):
        return any(
            "," in arguments[: string.start()] and not re.fullmatch(_ALGORITHM, string["value"])
            for string in strings
        )
    if is_login or re.fullmatch(_CONNECT_FUNCTION, function_name):
        return any(is_weak_password(string["value"]) for string in strings)
    return bool(secrecy) and any(is_password_like(string["value"]) for string in strings)
