"""Secrets in fixed formats: vendors' tokens, keys, URLs, headers and statements.

Every repeat is bounded, so a search is linear.
"""

import re
from typing import NamedTuple

from termkb.history.privacy.secrets.literal_values import is_literal


class SecretFormat(NamedTuple):
    name: str
    #: Lower-case strings, one of which is in any match. Most lines have none, so most patterns
    #: are never compiled or run.
    hints: tuple[str, ...]
    #: If it has a group named `value`, that group must be a literal.
    pattern: str


# Unlike a name made of words, a random token nearly always has a digit or a capital.
_RANDOM = r"(?=[\w-]{0,60}[\dA-Z])"
_BASE64 = r"[A-Za-z0-9+/]"
_VALUE = r"""["']?(?P<value>[^\s"';]{1,200})"""
PRIVATE_KEY_HEADER = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY"
_KEY_LINE = (
    r"(?m)^(?=.{0,75}[A-Z])(?=.{0,75}[a-z])(?=.{0,75}\d)(?!/\w{1,20}/)"
    rf"(?:{_BASE64}{{64}}|{_BASE64}{{70}}|{_BASE64}{{76}}|{_BASE64}{{18,75}}==?)$"
)


def _define_format(name: str, hints: str, pattern: str) -> SecretFormat:
    return SecretFormat(name, tuple(hints.split()), pattern)


def _define_token(name: str, hints: str, pattern: str) -> SecretFormat:
    return _define_format(name, hints, f"(?<![A-Za-z0-9])(?:{pattern})")


_TOKENS = (
    _define_token("AWS key", "akia asia", r"A[KS]IA[A-Z0-9]{16}\b"),
    _define_token(
        "GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ _pat_", r"(?:gh[pousr]|github_pat)_\w{20}"
    ),
    _define_token(
        "GitLab token",
        "glpat- glptt- glrt- gldt- glcbt- gloas-",
        r"gl(?:pat|ptt|rt|dt|cbt|oas)-[\w-]{20}",
    ),
    _define_token("Slack token", "xox xapp-", r"(?:xox[a-z]|xapp)-\d[\w-]{9}"),
    _define_token(
        "Stripe key", "k_live k_test whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16}"
    ),
    _define_token("OpenAI or Anthropic key", "sk-", rf"(?<![_-])sk-{_RANDOM}[\w-]{{20}}"),
    _define_token("Google key", "aiza ya29. gocspx-", r"AIza[\w-]{30}|(?:ya29\.|GOCSPX-)[\w-]{20}"),
    _define_token("npm token", "npm_", r"npm_[A-Za-z0-9]{30}"),
    _define_token("PyPI token", "pypi-ag", r"pypi-Ag[\w-]{20}"),
    _define_token("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30}"),
    _define_token("SendGrid key", "sg.", r"SG\.[\w-]{16,40}\.[\w-]{16}"),
    _define_token("Vault token", "hvs. hvb.", r"hv[sb]\.[\w-]{24}"),
    _define_token("Telegram token", ":aa", r"(?:bot)?\d{8,10}:AA[\w-]{30}"),
    _define_token("age key", "age-secret", r"AGE-SECRET-KEY-1\w{20}"),
    _define_token(
        "service token",
        "_v1_ dckr_ tskey- shp nfp_ pul- dapi lin_api gsk_ glsa_",
        r"(?:do[por]_v1_|shp(?:at|ss|ca)_|nfp_|pul-|dapi|lin_api_|gsk_|glsa_)[A-Za-z0-9]{32}"
        rf"|(?:dckr_pat_|tskey-){_RANDOM}[\w-]{{20}}",
    ),
    _define_token("JSON web token", "eyj", r"(?<![_-])eyJ[\w-]{10,2000}+\.[\w-]{10}"),
    _define_format(
        "webhook",
        "hooks",
        r"hooks\.slack\.com/services/T\w{1,20}/B\w{1,20}/\w{8}|/api/webhooks/\d{9,30}/[\w-]{20}",
    ),
    _define_format("private key", "-----begin", PRIVATE_KEY_HEADER),
    _define_format(
        "password hash",
        "$2 $5$ $6$ $y$ $argon $apr1$",
        r"\$(?:2[aby]|[56y]|apr1|argon2\w{1,2})\$[\w./$=,+]{20}",
    ),
)

_PROTOCOLS = (
    _define_format("URL password", "://", r"://[^\s/:@]{0,100}:(?P<value>[^\s/]{1,200})@"),
    _define_format(
        "URL token",
        "://",
        r"https?://(?=[\w-]{0,99}\d)(?P<value>(?=[a-z\d_-]{0,99}[A-Z])[\w-]{8,200}|\w{20,200})@",
    ),
    _define_format("Go data source", "@tcp( @unix(", r"\w:(?P<value>[^\s:]{1,99})@(?:tcp|unix)\("),
    _define_format(
        "signed URL", "sig= signature=", r"[?&](?:sig|(?:X-Amz-|X-Goog-)?Signature)=[\w%+/-]{20}"
    ),
    _define_format(
        "authorization header",
        "authorization",
        r"""(?i:authorization\\?["']?\]? ?[:=,] ?(?:f(?=["']))?+\\?+["']?+"""
        r"(?:(?:bearer|basic|token|bot|apikey)\b *)?+)"
        rf"""(?![a-z]{{1,12}}(?![^\s.,])|["'] ?[+%]){_VALUE}""",
    ),
    _define_format("OpenSSL password", "pass:", rf"-pass\w{{0,4}} {{1,9}}[\"']?pass:{_VALUE}"),
    _define_format("Wi-Fi QR code", "wifi:", r"WIFI:[^\n]{0,200}?\bP:(?P<value>[^;]{1,99});"),
    _define_format(
        "expect script", "assword", rf"assword.{{0,40}}\bsend(?:line\(| (?:-- )?)(?=[\"']){_VALUE}"
    ),
    _define_format("bearer token", "bearer", rf"\b[Bb]earer {_RANDOM}[\w.~+/-]{{16}}"),
    _define_format(
        "cookie header", "cookie:", rf"""(?im)(?:["']|^[<> ]{{0,2}})(?:set-)?cookie: ?{_VALUE}"""
    ),
    _define_format(
        ".netrc entry",
        "password",
        rf"(?m)(?:\b(?:machine|login) {{1,9}}\S{{1,200}} {{1,9}}password {{1,9}}"
        rf"|^\s{{0,9}}password (?=\S{{4,99}}$)(?!\w{{1,20}}[,(;]|text$)){_VALUE}",
    ),
    _define_format(
        ".pgpass entry",
        ":5432: :*:",
        r"(?<![\w.*-])[\w.*-]{1,99}:(?:5432|\*):[\w*-]{1,63}:[\w*-]{1,63}:" + _VALUE,
    ),
    _define_format(
        "FTP login",
        "user pass",
        r"(?m)^(?:user [\w.@-]{1,99}|(?:quote )?PASS|quote pass) (?![=-])(?P<value>\S{4,99})$",
    ),
    _define_format(
        "Redis password",
        "auth setuser",
        r"(?im)^(?:auth (?![=(+*-]|(?:is|in|and|or) )(?:\S{1,99} )?\S{1,200}$"
        r"|(?:hello \d|migrate .{1,200}) auth2? \S)|\bacl setuser .{1,200} ['\"]?[>#]\S",
    ),
    _define_format(
        "SQL password",
        "password identified pragma secret",
        r"""(?ix) \b(?:password|secret)(?:\s{1,9}[en]?|\s?\(\s?)'[^'\s]
        | \bpassword\s{1,9}(?:"[^"\s]{1,99}"\s?;|\$\w{0,9}\$\S)
        | \bidentified\s{1,9}(?:(?:with|via)\s{1,9}\S{1,40}\s{1,9})?(?:by|as|using)\s{0,9}
          (?:password\s?)?["'(]
        | \b(?:user|role|grant)\b.{0,200}\sidentified\s{1,9}by\s
        | \bpassword\s{1,9}for\s{1,9}\S{1,99}\s?=
        | \bset\s{1,9}\w{0,20}password\s?=\s?\w{1,20}\(\s?'
        | \binsert\s{1,9}into\s[^()]{1,99}\([^()]{0,200}\bpassword\b[^()]{0,200}\)\s{0,9}
          values\s{0,9}\([^']{0,200}'
        | \bpragma\s{1,9}(?:re|hex)?key\s?[=(]""",
    ),
)

SECRET_FORMATS = _TOKENS + _PROTOCOLS
_HINTS = "|".join(re.escape(hint) for entry in SECRET_FORMATS for hint in entry.hints)


def find_secret_format(text: str) -> str | None:
    """Return the name of the first format that occurs in `text`."""
    lower_text = text.lower()
    for name, hints, pattern in SECRET_FORMATS if re.search(_HINTS, lower_text) else ():
        if any(hint in lower_text for hint in hints):
            for match in re.finditer(pattern, text):
                if "value" not in match.re.groupindex or is_literal(match["value"]):
                    return name
    return "line of a key" if len(text) > 18 and re.search(_KEY_LINE, text) else None
