"""Infers the profile of a file from its lines, where neither its name nor its format tells."""

import re
from collections.abc import Sequence

from termkb.history.privacy.known_commands import get_common_commands

#: An option, a pipe, a redirection, or a program that is named by its path.
_SHELL_SYNTAX_PATTERN = re.compile(r"^[~.]{0,2}/\w|^[a-z][^,]*? (?:--?[a-zA-Z]|\| \w|&& |>> )")
_SQL_PATTERN = re.compile(
    r"(?is)\\[a-z]|select\b.*(?:\bfrom [\w.\"`]+(?:$|[^.])|;$)"
    r"|insert into|delete from|update \S+ set"
    r"|(?:create|alter|drop) (?:table|index|view|database)|(?:show|use|desc|begin|commit)\b.*;$"
)
#: A call, an assignment, an import, a meta-command, or a clause of a multi-line SQL statement.
_CODE_PATTERN = re.compile(
    r"\w\((?!s\))| = |^[\w.\[\]]+=|^(?:import|from) [\w.]+(?: import |$)|^\.[a-z]"
    r"|^(?:SELECT|FROM|WHERE|JOIN|AND|GROUP|ORDER|UNION)\b|^[()]+;?$"
)
#: A profile is chosen if this fraction of the lines is typical of it.
_MIN_TYPICAL_FRACTION = 0.5
#: In prose, fewer lines than this resemble any kind of code.
_MAX_CODE_FRACTION = 0.25
#: A longer line that starts with `make` or `find` is more probably a wrapped sentence.
_MAX_PLAIN_COMMAND_WORD_COUNT = 6
_MAX_SCANNED_LENGTH = 300


def detect_profile(lines: Sequence[str]) -> str | None:
    """Return "shell", "sql" or "prose" for the non-blank `lines`, or None if that is ambiguous."""
    lines = [line.strip()[:_MAX_SCANNED_LENGTH] for line in lines]
    sql_lines = [line for line in lines if _SQL_PATTERN.match(line)]
    shell_lines = [line for line in lines if _is_shell_command(line)]
    for profile, typical_lines in ("sql", sql_lines), ("shell", shell_lines):
        if len(typical_lines) > _MIN_TYPICAL_FRACTION * len(lines):
            return profile
    code_lines = {*sql_lines, *shell_lines, *filter(_CODE_PATTERN.search, lines)}
    code_count = sum(line in code_lines for line in lines)
    return "prose" if code_count <= _MAX_CODE_FRACTION * len(lines) else None


def _is_shell_command(line: str) -> bool:
    words = line.split()
    is_known_command = words[0] in get_common_commands("shell")
    if is_known_command and (len(words) <= _MAX_PLAIN_COMMAND_WORD_COUNT or "/" in line):
        return True
    return bool(_SHELL_SYNTAX_PATTERN.search(line))
