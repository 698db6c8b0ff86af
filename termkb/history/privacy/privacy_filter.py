"""The privacy filter, which decides for every typed, imported or API line whether it is stored."""

import re
from collections.abc import Callable, Sequence
lazy import shutil

from termkb.history.entry import UNPRINTABLE_PATTERN, is_plain_text
from termkb.history.line_splitting import MAX_LINE_LENGTH
from termkb.profiles import is_shell_profile
lazy from termkb.history.privacy.history_searches import is_history_search
lazy from termkb.history.privacy.secrets.detector import find_secret, find_structured_secret
lazy from termkb.history.privacy.secrets.randomness import has_random_word, is_password_like
lazy from termkb.history.privacy.unknown_lines import (
    HistoryLookup,
    is_sql_passphrase,
    is_unknown_shell_line,
    is_unknown_statement,
)

COMMAND_NOT_FOUND_STATUS = 127

# These patterns are compiled at their first use, which is after the first suggestion.
#: Storing such a line would store the text that it erases.
_FORGET_COMMAND_PATTERN = r"termkb\s+forget\s"
#: A word that is too short to be a password, and so is a command or an alias.
_SHORT_WORD_PATTERN = r"[^\W\d][\w.+-]{0,4}|\W{1,5}|!\w{1,4}|[-:,.\\][a-z]{1,2}"
_PATH_PATTERN = (
    r"(?:\w+=)?(?:~|\.{0,2}|\$\w+|[.A-Z]?[a-z_][a-z\d_.-]*)/[\w./~*+-]*"
    r"|[\w.-]+\.(?:sh|py|exe)|cd[./~-]+"
)
#: A lower-case name, which is typical of commands but may also be a weak password.
_LOWERCASE_NAME_PATTERN = r"[a-z]+(?:[_.|;-][a-z]+\d?)*;?"
#: An assignment, an attribute, a magic or meta-command, or a short binary operation.
_REPL_EXPRESSION_PATTERN = r"[\w.]+=.*|[a-z_]\w*\.[\w.]+|[%!.].*|\w{1,3}\W{1,2}\w{1,3}"
_VERSION_SUFFIX_PATTERN = r"[23](\.\d+)?$"
#: Builtins and commands that often run without arguments, and that the local PATH may lack.
_STANDALONE_COMMANDS = frozenset(
    """bash deactivate disown exit hostname history ifconfig ipython iptables jupyter logout
    neofetch node poweroff printenv pytest python reboot rehash screen shutdown sqlite startx
    suspend ulimit uptime whoami""".split()  # noqa: SIM905
)


def has_secret(text: str) -> bool:
    """Return whether any rule of secret detection matches `text`."""
    return find_secret(text) is not None


class PrivacyFilter:
    """The built-in rules, together with `user_patterns` from the configuration."""

    def __init__(self, user_patterns: Sequence[re.Pattern[str]]) -> None:
        self._user_patterns = user_patterns

    def filter_safe_texts(self, texts: set[str]) -> set[str]:
        """Return the `texts` that are printable and not private."""
        return {
            text
            for text in texts
            if not (UNPRINTABLE_PATTERN.search(text) or self.is_private(text))
        }

    def is_private(self, text: str) -> bool:
        """Return whether `text` matches a user pattern or contains a secret."""
        return self._matches_user_pattern(text) or has_secret(text)

    def find_rejection_reason(
        self,
        line: str,
        profile: str,
        exit_code: int | None,
        is_repeated: Callable[[str], bool],
        history: HistoryLookup | None = None,
    ) -> str | None:
        """Return why `line` must not be stored, or None. `termkb import` prints the reasons.

        `is_repeated` returns whether a single-word line was entered more than once.
        """
        if is_history_search(line):
            return "searches termkb's history"
        if len(line) > MAX_LINE_LENGTH:
            return "too long"
        if not line.strip():
            return "blank"
        if is_shell_profile(profile) and line[0] == " ":
            return "leading space"
        if not is_plain_text(line):
            return "not plain text"
        if self._matches_user_pattern(line):
            return "your patterns"
        if re.search(_FORGET_COMMAND_PATTERN, line):
            return "names text to forget"
        if find_structured_secret(line):
            return "secret"
        is_lone_shell_word = is_shell_profile(profile) and len(line.split(maxsplit=1)) == 1
        if is_lone_shell_word and not _is_shell_command(line.strip(), exit_code, is_repeated):
            return "lone unknown word"
        if has_random_word(line):
            return "secret"
        if is_lone_shell_word or profile == "prose" or exit_code == 0:
            return None
        history = history or HistoryLookup()
        if _is_lone_password(line, history):
            return "lone unknown word"
        return "unknown command" if _is_unknown_line(line, profile, exit_code, history) else None

    def _matches_user_pattern(self, text: str) -> bool:
        """Return whether a user pattern matches in `text`, or in one of its lines on its own."""
        return any(
            pattern.search(part)
            for pattern in self._user_patterns
            for part in {text, *text.split("\n")}
        )


def _is_lone_password(line: str, history: HistoryLookup) -> bool:
    """Return whether the REPL `line` is one password-like word that no stored line defines."""
    word = line.strip().removesuffix(";")
    is_expression = re.fullmatch(_REPL_EXPRESSION_PATTERN, word)
    return is_password_like(word) and not is_expression and not history.find_words([word])


def _is_unknown_line(
    line: str, profile: str, exit_code: int | None, history: HistoryLookup
) -> bool:
    """Return whether the program of `profile` rejected `line`, and it is no typo of a command."""
    if exit_code is None:
        return profile == "sql" and is_sql_passphrase(line)
    if is_shell_profile(profile):
        was_not_found = exit_code == COMMAND_NOT_FOUND_STATUS
        return is_unknown_shell_line(line, history, was_not_found=was_not_found)
    return is_unknown_statement(line, profile, history)


def _is_shell_command(word: str, exit_code: int | None, is_repeated: Callable[[str], bool]) -> bool:
    """Return whether `word` is a command, and not a password that was typed at the shell."""
    if exit_code == COMMAND_NOT_FOUND_STATUS:
        return False
    if re.fullmatch(_SHORT_WORD_PATTERN, word) or re.fullmatch(_PATH_PATTERN, word):
        return True
    # `a#b`, `a=b` and `a&` can succeed without being commands, so exit code 0 is not sufficient.
    if exit_code == 0 and re.fullmatch(r"[\w.+-]+|[A-Z_]+=\S*", word):
        return True
    if re.sub(_VERSION_SUFFIX_PATTERN, "", word) in _STANDALONE_COMMANDS:
        return True
    if re.fullmatch(_LOWERCASE_NAME_PATTERN, word) and (exit_code is not None or is_repeated(word)):
        return True
    return shutil.which(word) is not None
