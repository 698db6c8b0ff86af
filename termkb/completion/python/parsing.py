"""Parses Python source without raising and without printing a warning."""

import ast
import re
import textwrap
import warnings

from termkb.completion.symbols.scanner import CLOSING_BRACKETS

#: The module that the compiler's warnings are attributed to, so that only these are filtered.
_MODULE_NAME = "termkb_parsed_source"
_BRACKET_OR_STRING = r"""[()\[\]{}]|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|#.*"""


def parse_source(source: str | bytes) -> list[ast.stmt] | None:
    """Return the statements of `source`, or None if it is invalid or nested too deeply."""
    # `catch_warnings` would also affect the other threads. An equal filter is not added twice.
    warnings.filterwarnings("ignore", module=_MODULE_NAME)
    try:
        return ast.parse(source, module=_MODULE_NAME).body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


def parse_input(text: str) -> list[ast.stmt] | None:
    """Like `parse_source`, but `text` may end inside brackets or before a block's body."""
    text = textwrap.dedent(text).rstrip()
    if (statements := parse_source(text)) is not None:
        return statements
    closers: list[str] = []
    for token in re.findall(_BRACKET_OR_STRING, text):
        if token in CLOSING_BRACKETS:
            closers.insert(0, CLOSING_BRACKETS[token])
        elif token in ")]}":
            del closers[:1]
    if closers:
        text += "\n" + "".join(closers)
    last_line = text.rpartition("\n")[2]
    body = f"\n{' ' * (len(last_line) - len(last_line.lstrip()))} pass"
    for suffix in ("", body, "\nfinally: pass", f"{body}\nfinally: pass"):
        if (statements := parse_source(text + suffix)) is not None:
            return statements
    return None
