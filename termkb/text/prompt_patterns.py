"""Classifies a prompt by its text: a REPL's, a script's question, or a request for a secret."""

import re

_SECRET_WORD_PATTERN = re.compile(
    r"pass ?(?:word|phrase|code|key)|passwd|api[ _-]?key|(?:private|access|recovery)[ _-]key"
    r"|(?<![a-z])(?:secret|token|pin|t?otp|[2m]fa|(?:verification|security|auth\w*) code)(?![a-z])"
    r"|(?:seed|recovery|backup) (?:phrase|words?|codes?)|mnemonic|credential|card number"
    r"|(?:digit|sms|access|login|reset|one.time) code|(?-i:^Code\b)|\bcv[vc]\b"
    r"|passwort|kennwort|mot de passe|contraseña|senha|wachtwoord|lösenord|hasło|пароль"
    r"|密码|密碼|口令|パスワード|비밀번호|암호",
    re.IGNORECASE,
)
_REPL_SUFFIX_PATTERN = re.compile(r"(?:[$#%>❯»➜λ]|\([\w+.-]+\)|\]:|\.\.\.:?|^(?:[\w.-]+ )?D) +$")
_PERCENTAGE_PATTERN = re.compile(r"(?<![\w.-])[\d.]+ ?% +$")
_DIRECTORY_PATTERN = re.compile(r"[~/][^\s$#%>:)\]]*")
_PLAIN_PROMPT_PATTERN = r"[\w '\u2019,?:()\[\]-]*(?:[>❯»)]|\]:|\.\.\.) +"
_REQUEST_PATTERN = r"(?i:please|enter|re-?enter|type|paste|input|provide|confirm|your|what|which)\b"
_CHAT_PROMPT_PATTERN = r"(?i)\W*(?:you|human) ?[:>❯›] +"
_CHAT_PLACEHOLDER_PATTERN = r"(?i)\b(?:message|ask|chat|prompt|reply|question)\b"
_MAX_HEADING_WORD_COUNT = 3
_MAX_SUFFIX_LENGTH = 80
_DEFAULT_PROMPTS = (">>> ", "... ", "> ", "$ ", "# ")


def is_secret_prompt(prompt: str) -> bool:
    """Return whether `prompt` names a secret, ignoring any directory in a REPL prompt."""
    text = _DIRECTORY_PATTERN.sub("/", prompt) if is_repl_prompt(prompt) else prompt
    return bool(_SECRET_WORD_PATTERN.search(text))


def is_repl_prompt(prompt: str) -> bool:
    """Return whether `prompt` ends like a shell or REPL prompt. `Name: ` and `45% ` do not."""
    suffix = prompt[-_MAX_SUFFIX_LENGTH:]
    return bool(_REPL_SUFFIX_PATTERN.search(suffix)) and not _PERCENTAGE_PATTERN.search(suffix)


def is_ambiguous_prompt(prompt: str) -> bool:
    """Return whether `prompt` could be a script's question as well as a REPL's: `db> `, `> `."""
    return not prompt.startswith("(") and bool(re.fullmatch(_PLAIN_PROMPT_PATTERN, prompt))


def is_question(prompt: str, label: str) -> bool:
    """Return whether `prompt`, or else `label`, the output line above it, asks for one answer."""
    if not is_ambiguous_prompt(prompt):
        return False
    if re.search(r"\w", prompt):
        return bool(re.match(rf" *(?:{_REQUEST_PATTERN}|[A-Z][a-z]\S*) +[\w(\[]", prompt))
    return label.endswith((":", "?"))


def has_secret_label(prompt: str, label: str) -> bool:
    """Return whether `label`, the output line above a wordless `prompt`, asks for a secret."""
    is_heading = len(label.split()) <= _MAX_HEADING_WORD_COUNT
    is_request = is_heading or label.endswith((":", "?")) or bool(re.match(_REQUEST_PATTERN, label))
    return is_request and not re.search(r"\w", prompt) and is_secret_prompt(label)


def is_chat_prompt(prompt: str) -> bool:
    """Return whether `prompt` names the user's turn in a conversation, as `You: ` does."""
    return bool(re.fullmatch(_CHAT_PROMPT_PATTERN, prompt[-_MAX_SUFFIX_LENGTH:]))


def is_chat_placeholder(text: str) -> bool:
    """Return whether `text`, the placeholder or the title of a text box, asks for a message."""
    return bool(re.search(_CHAT_PLACEHOLDER_PATTERN, text))


def is_arrow_prompt(prompt: str) -> bool:
    """Return whether `prompt` is one arrow, as in the text box of a chat program."""
    return prompt.strip() in (">", "❯", "›", "»")


def is_default_prompt(prompt: str) -> bool:
    """Return whether `prompt` is the unconfigured prompt of a common shell or REPL."""
    return prompt in _DEFAULT_PROMPTS


def normalize_prompt(prompt: str) -> str:
    """Return `prompt` without its variable parts: directories, counters and indentation."""
    return re.sub(r"\d+", "0", re.sub(r" +", " ", _DIRECTORY_PATTERN.sub("/", prompt)))
