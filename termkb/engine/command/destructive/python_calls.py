"""Finds the Python calls that delete files, and the strings that are run as SQL or by a shell."""

import re
from collections.abc import Iterator

from termkb.engine.command.destructive.operation import Argument, Operation

_CALL = re.compile(
    r"(?:\b(?=rmtree)|\bos\.(?=remove)|\.(?=unlink|rmdir))"
    r"(?P<verb>rmtree|remove(?:dirs)?|unlink|rmdir)\b(?:\((?P<arguments>[^)\n]*)(?P<closer>\))?)?"
)
_NESTED_CODE = re.compile(
    r"""(?xm)
      \b(?:execute\w*|sql|text)\(\s*[rf]?(?P<sql_quote>"{3}|'{3}|["'])
        (?P<sql>(?s:.*?))(?:(?P=sql_quote)|\Z)
    | (?:\b(?:system|popen|Popen|run|call|check_output)\(\s*[rf]?(?P<quote>["'])|^\s*[!%])
        (?P<shell>.*?)(?:(?P=quote)|$)
    """
)


def find_python_operations(text: str) -> Iterator[Operation]:
    for call in _CALL.finditer(text):
        start, end = call.span("verb")
        value = call["arguments"]
        arguments = (Argument(*call.span("arguments"), value),) if value else ()
        is_bare_verb = not (value or call["closer"])
        yield Operation(call["verb"], start, end, start, call.end(), arguments, is_bare_verb)


def find_nested_strings(text: str) -> Iterator[tuple[str, range]]:
    """Yield the language and the index range of each string in `text` that is run as code."""
    for match in _NESTED_CODE.finditer(text):
        language = "shell" if match["sql"] is None else "sql"
        yield language, range(*match.span(language))
