"""How long an entered line waits for its exit status before it is stored without one.

The privacy filter needs the status to drop a line that the program rejected as unknown, and no
timeout covers every link and command-not-found handler. So only a line that is recognized as a
command has one, and any other waits until its command ends.
"""

import os
import re
import shutil
from collections.abc import Callable

from termkb.profiles import is_shell_profile
from termkb.server.protocol import LineEntered
from termkb.text.shell_lexer import parse_line

#: An error message may first have to cross a link, or come from a database server.
_LOCAL_TIMEOUT_SECONDS, _REMOTE_TIMEOUT_SECONDS = 1.0, 5.0
#: Reserved words and builtins that can run for long, or end the shell.
_SHELL_WORD_PATTERN = (
    r"\.|begin|builtin|case|cd|command|eval|exec|exit|export|fg|for|if|logout|read|repeat|select"
    r"|source|time|until|wait|while"
)
#: Per REPL profile: what marks a line as code.
_STATEMENT_PATTERNS = {
    "python": r"\w\(.*\)|^(?:import|from) \w",
    "node": r"\w\(.*\)",
    "sql": r"(?i)^\s*(?:[.\\]\w|(?:alter|analyze|call|copy|create|delete|drop|explain|insert"
    r"|refresh|reindex|select|truncate|update|vacuum|with)\b)",
}


def get_status_timeout(
    entered: LineEntered, search_path: str | None, is_in_history: Callable[[str], bool]
) -> float | None:
    """Return the timeout for `entered` in seconds, or None for no timeout.

    `search_path` is the shell's PATH. `is_in_history` returns whether a stored line starts with a
    command name, which covers aliases, functions and another machine's programs.
    """
    if entered.profile == "prose":
        return 0.0
    if not is_shell_profile(entered.profile):
        statement = _STATEMENT_PATTERNS.get(entered.profile)
        is_statement = statement and re.search(statement, entered.line)
        return (
            _REMOTE_TIMEOUT_SECONDS
            if is_statement or is_in_history(entered.line.split()[0])
            else None
        )
    names = {
        command.words[0].value for command in parse_line(entered.line).commands if command.words
    }
    missing_names = [name for name in names if not _is_command(name, entered.cwd, search_path)]
    if not all(map(is_in_history, missing_names)):
        return None
    return _REMOTE_TIMEOUT_SECONDS if missing_names or not entered.cwd else _LOCAL_TIMEOUT_SECONDS


def _is_command(name: str, cwd: str | None, search_path: str | None) -> bool:
    program = os.path.join(cwd or "", os.path.expanduser(name)) if "/" in name else name
    return bool(re.fullmatch(_SHELL_WORD_PATTERN, name) or shutil.which(program, path=search_path))
