"""Tokenization of command examples from documentation, with their placeholders masked."""

import re
from collections.abc import Iterable, Iterator

from termkb.text.tokenizer import END_TOKEN, UNKNOWN_TOKEN, tokenize_command

_PLACEHOLDER_MARKER = "\0"
_FLAG_ALTERNATIVES_PATTERN = re.compile(r"\{\{\[([^|\]]*)\|([^\]]*)\]\}\}")
_PLACEHOLDER_PATTERN = re.compile(
    r"""
      \{\{.*?\}\}+
    | <[A-Za-z][\w\ ./|:-]*(?<!\ )>
    | (?-i:\[[A-Z][A-Z_.|\ -]+\]|\b(?:YOUR|MY|EXAMPLE)[A-Z_]*)
    | [\w./~-]*\bpath/to\b[\w./*-]*
    | [\w.@:/-]*\bexample\.(?:com|org|net)\b[\w./-]*
    | \b(?:foo|bar|baz|qux|foobar|spam|eggs|xxx+|file\d|dir\d|file_?name)(?![a-z])[\w.-]*
    | \b(?:my|your|some)[_-][\w.-]+
    | \bmy(?:app|dir|file|table|schema|db|func|user|image|container|project|script)\w*
    """,
    re.VERBOSE | re.IGNORECASE,
)


def tokenize_examples(lines: Iterable[str], model_name: str) -> list[str]:
    """Return the tokens of `lines`, with lines terminated and placeholders as UNKNOWN_TOKEN."""
    tokens = []
    for line in lines:
        for variant in _expand_flag_alternatives(" ".join(line.split())):
            text = variant.lower() if model_name == "sql" else variant
            line_tokens = tokenize_command(
                _PLACEHOLDER_PATTERN.sub(_PLACEHOLDER_MARKER, text) + " "
            )
            tokens += [
                UNKNOWN_TOKEN if token == _PLACEHOLDER_MARKER else token for token in line_tokens
            ]
            tokens.append(END_TOKEN)
    return tokens


def _expand_flag_alternatives(line: str) -> Iterator[str]:
    """Expand tldr's `{{[-s|--long]}}` into one line with short flags and one with long flags."""
    if line:
        variants = (_FLAG_ALTERNATIVES_PATTERN.sub(group, line) for group in (r"\1", r"\2"))
        yield from dict.fromkeys(variants)
