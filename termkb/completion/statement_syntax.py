"""Finds where text from another line makes a Python or SQL line a syntax error."""

import re

_ASSIGNMENT = re.compile(r"\w+ (?P<invalid>=)(?!=)")
_DATA_STATEMENT = re.compile(r"(?i)\s*(?:select|insert|update|delete)\b")
_COLUMN_DEFINITION = re.compile(
    r"(?i)\b(?!(?:as|by|select|where|and|or|set)\b)\w+ (?P<invalid>(?:big|small)?(?:int|serial)"
    r"|integer|text|(?:var)?char|real|numeric|boolean|timestamp|date)\b"
)
_BRACKET = re.compile(r"[()\[\]]")


def find_syntax_error(line: str, start: int, profile: str) -> int | None:
    """Return the index of the first syntax error that `line[start:]` adds, or None.

    Examples: the `=` in `print(total =`, the type in `select payee text`, an unmatched bracket.
    """
    depth = sum(map(line[:start].count, "([")) - sum(map(line[:start].count, ")]"))
    if profile == "python":
        definition = _ASSIGNMENT.match(line, start) if depth > 0 else None
    elif profile == "sql" and _DATA_STATEMENT.match(line):
        definition = _COLUMN_DEFINITION.search(line, start)
    else:
        return None
    end = definition.start("invalid") if definition else len(line)
    for bracket in _BRACKET.finditer(line, start, end):
        depth += 1 if bracket[0] in "([" else -1
        if depth < 0 and bracket[0] in ")]":
            return bracket.start()
    return end if definition else None
