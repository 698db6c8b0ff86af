"""Classifies the name of a variable, key, option or function by the words that it is made of."""

import re
from enum import IntEnum
from functools import lru_cache


class Secrecy(IntEnum):
    """What a name says about its value."""

    NONE = 0
    #: The value is a secret if it looks like one, as after `key` or `token_name`.
    POSSIBLE = 1
    #: Any literal value is a secret.
    CERTAIN = 2


#: Matches in the lower-case form of every name whose secrecy is not `NONE`.
NAME_HINT = (
    "pass|pw|psw|secret|token|cred|key|auth|psk|pat(?![a-z])|otp|pin(?![a-z])|pincode|mnemonic"
    "|seed|salt|cookie|session|bearer|jwt|mfa|licen|hmac|signature|phrase|cvv"
)
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_KEY_QUALIFIER = (
    "api|access|secret|private|priv|auth|account|app|encryption|enc|master|licen[cs]e|signing"
    "|client|shared|preshared|session|admin|service|subscription|unseal|recovery|aes|hmac|jwt"
)
#: One word, which may be fused from several, as `dbpass` is.
_SECRET_WORD = (
    r"\w*(?:pass(?:word|wd|wrd|phrase|code)|pswd|secret(?!ar|s$)|token(?!i[sz]|s$)|credential)\w*"
    r"|(?!(?:by|com|sur|tres|over|under|ask|multi|low|high|band|render)pass)\w+pass"
    rf"|(?!oldpwd|[cg]etpw)\w{{2,}}pwd?|\w*(?:{_KEY_QUALIFIER})key|masterauth|creds|psk|t?otp|mnemonic|cvv"
)
#: These have other meanings, so they are certain only at the end of a name or in upper case.
_AMBIGUOUS_WORDS = frozenset(("pass", "pw", "pwd", "auth", "pat"))
_POSSIBLE_WORD = (
    r"\w*key|secrets|cred|pin|pincode|seed|salt|cookie|session|sessionid|bearer|jwt|mfa|hmac"
    r"|licen[cs]e|signature|authorization|oauth"
)
#: With one of these first or last, a name describes a secret and does not hold it.
_METADATA_PREFIX = "max|min|num|n|is|has|eos|pad|bos"
_METADATA_SUFFIX = (
    "file|path|dir|directory|url|uri|endpoint|name|id|ids|arn|ref|type|kind|length|len|count|size"
    "|ttl|timeout|expiry|days|age|policy|stdin|fd|env|command|cmd|helper|store|provider|method"
    "|mode|format|field|column|prompt|label|enabled|required|limit|index|list|pattern|regex|sock"
    "|authentication|header|user|username|backend|encryption|rate|version|manager"
)


@lru_cache(4096)
def classify_name(name: str) -> Secrecy:
    """Return the secrecy of `name`, which is split at punctuation, digits and camelCase."""
    words = [word.lower() for word in re.findall(_WORD, name)]
    if not words or name in ("PWD", "OLDPWD"):
        return Secrecy.NONE
    if not _has_secret_word(name, words):
        is_possible = any(
            word in _AMBIGUOUS_WORDS or re.fullmatch(_POSSIBLE_WORD, word) for word in words
        )
        return Secrecy.POSSIBLE if is_possible else Secrecy.NONE
    is_metadata = re.match(
        rf"(?i)-*(?:\w+\.)*(?:{_METADATA_PREFIX})(?-i:[_-]|(?<=[a-z])[A-Z])", name
    ) or (re.fullmatch(_METADATA_SUFFIX, words[-1]) and words[-2:] != ["secret", "id"])
    return Secrecy.POSSIBLE if is_metadata else Secrecy.CERTAIN


def _has_secret_word(name: str, words: list[str]) -> bool:
    if any(re.fullmatch(_SECRET_WORD, word) for word in words):
        return True
    if re.search(rf"\b(?:(?:{_KEY_QUALIFIER}) key|(?:seed|recovery) phrase)\b", " ".join(words)):
        return True
    if name in ("pat", "auth"):
        return False
    if re.search(r"_KEY(?:_?\d*|_(?:PROD|DEV|TEST|OLD|NEW))$", name):
        return True
    if name.isupper():
        return not _AMBIGUOUS_WORDS.isdisjoint(words)
    return words[-1] in _AMBIGUOUS_WORDS
