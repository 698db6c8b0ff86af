"""Command lines that search termkb's own records.

A user runs one to check that a secret is gone, and storing the line would store the secret again.
"""

import re

_OUTPUT_COMMAND = r"""termkb['"]?\s+(?:history|log)\b"""
#: `termkb history` with nothing but options. Any other argument is a text to search for.
_PLAIN_LISTING = (
    r"""termkb['"]?\s+history(?:\s+(?:(?:-n|--(?:profile|cwd|since|until|exit|last))[\s=]*\S+"""
    r"""|-[hl]|--(?:failed|all|long|json|help)|>\s*\S+))*+['")\s]*$"""
)
_DATA_DIRECTORY = r"(?:\$\{?TERMKB_HOME|(?:share|Support|DATA_HOME\}?)/termkb)\b"
_SEARCH_PROGRAM = r"\b(?:[a-z]?grep|rg|ag|ack|awk|sed|jq|sqlite3)\s"


def is_history_search(line: str) -> bool:
    """Return whether `line` searches `termkb history`, `termkb log` or the data directory.

    It matches text and not parsed commands, because the command may be nested in a string, as
    after `ssh` or in Python.
    """
    if "termkb" not in line.lower():
        return False
    if re.search(_OUTPUT_COMMAND, line):
        listings = re.finditer(r"""termkb['"]?\s+history\b""", line)
        has_text = any(not re.match(_PLAIN_LISTING, line[match.start() :]) for match in listings)
        return has_text or bool(re.search(r"[|;`\n]|&&|[$<=]\(", line))
    return bool(re.search(_DATA_DIRECTORY, line) and re.search(_SEARCH_PROGRAM, line))
