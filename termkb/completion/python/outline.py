"""Parses a module one top-level statement at a time, without the bodies of its functions.

That takes a fraction of the time and memory of the whole syntax tree, and a statement with a
syntax error, as in a module for another version of Python, loses only its own names.
"""

import ast
import re
from collections.abc import Iterator

from termkb.completion.python.definitions import SPECIAL_NAMES
from termkb.completion.python.parsing import parse_source

_LONG_STRING = r"""(?s:'''(?:[^'\\]++|\\.|'(?!''))*+'''|\"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\")"""
_SHORT_STRING = r"""(?s:'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")"""
_STRING_OR_COMMENT = re.compile(rf"({_LONG_STRING})|({_SHORT_STRING})|#.*")
#: A definition's header, which ends in a colon, and then the lines that are indented further.
_FUNCTION = re.compile(
    r"^(?P<header>(?P<indent>[ \t]*+)(?:async )?def (?!__init__)"
    r"(?:[^\n]*\((?:[ \t]*\n(?:(?P=indent)[ \t].*\n|\n)*+(?P=indent)\).*:)|[^\n]*\)[^\n(]*:))"
    r"[ \t]*\n(?:(?P=indent)[ \t].*\n|[ \t]*\n)++",
    re.MULTILINE,
)
#: A private method or an operator, with its decorators. These are most of a numeric class's stub.
_PRIVATE_METHOD = re.compile(
    rf"^(?P<indent>[ \t]++)(?:@.*\n(?P=indent))*+def (?!(?:{'|'.join(SPECIAL_NAMES)})\b)_.*\n"
    r"(?:(?P=indent)[ \t)\]].*\n|[ \t]*\n)*+",
    re.MULTILINE,
)
_STATEMENT_START = re.compile(r"^(?=(?:def|class|async def) |@)", re.MULTILINE)


def iter_outline(source: str) -> Iterator[ast.stmt]:
    """Yield the statements of `source`. Only `__init__` methods are certain to have their body."""
    source = _STRING_OR_COMMENT.sub(_blank_text, source.replace("\r\n", "\n"))
    source = _PRIVATE_METHOD.sub("\\g<indent>def _omitted(): ...\n", source + "\n")
    source = _FUNCTION.sub("\\g<header> ...\n", source)
    decorators = ""
    for chunk in _STATEMENT_START.split(source):
        if chunk.startswith("@"):
            decorators += chunk
        else:
            yield from parse_source(decorators + chunk) or ()
            decorators = ""


def _blank_text(match: re.Match[str]) -> str:
    """Remove a comment, and empty a multi-line string. Short strings may be names or types."""
    return '""' if match[1] else match[2] or ""
