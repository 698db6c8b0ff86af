"""Splits SQL, which may be unfinished, into tokens."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from termkb.completion.sql.dialects import MYSQL, SQLITE, Dialect
from termkb.completion.sql.keywords import QUOTED_KEYWORDS
from termkb.history.schemas.table import Table

#: Appended to a text, it makes the word at the cursor a name, even if it is empty or a keyword.
CURSOR = "\0"
#: The `Token.word` of a string or a parameter, of a number, and of a meta-command.
STRING, NUMBER, COMMAND = "'", "0", "\\"
_WORD_BY_KIND: dict[str | None, str] = {"string": STRING, "number": NUMBER}
_TERMINATORS = frozenset((";", r"\g", r"\G", r"\gx", r"\gset", r"\gexec"))
_BARE_NAME = r"(?:[^\W\d]|\0)[\w$\0]*"


class Identifier(NamedTuple):
    start: int
    end: int
    #: Without quotes, and in lower case if the dialect converts it.
    name: str
    is_quoted: bool = False


class Token(NamedTuple):
    start: int
    end: int
    #: A bare word in lower case, a symbol, or one of the three above; "" for any other name.
    word: str
    #: The parts of a possibly qualified name, or a meta-command.
    parts: tuple[Identifier, ...] = ()


def tokenize_sql(text: str, dialect: Dialect) -> list[Token]:
    """Return the tokens of `text` without comments. Every terminator has the word `;`."""
    token_pattern, part_pattern = _compile_patterns(dialect)
    tokens = []
    for match in token_pattern.finditer(text):
        (start, end), value, kind = match.span(), match[0], match.lastgroup
        if value in _TERMINATORS:
            tokens.append(Token(start, end, ";"))
        elif kind == "word":
            word = value.lower()
            part = Identifier(start, end, word if dialect.folds_names else value)
            tokens.append(Token(start, end, word, (part,)))
        elif kind == "name":
            parts = part_pattern.finditer(text, start, end)
            tokens.append(Token(start, end, "", tuple(_decode_part(p, dialect) for p in parts)))
        elif kind == "command":
            tokens.append(Token(start, end, COMMAND, (Identifier(start, end, value),)))
        elif kind != "comment":
            tokens.append(Token(start, end, _WORD_BY_KIND.get(kind, value)))
    return tokens


def split_tokens(tokens: Sequence[Token], separator: str) -> Iterator[Sequence[Token]]:
    """Yield the non-empty runs of `tokens` between the `separator`s outside of parentheses."""
    start = depth = 0
    for index, token in enumerate(tokens):
        depth += (token.word == "(") - (token.word == ")")
        if token.word == separator and (depth <= 0 or separator == ";"):
            if index > start:
                yield tokens[start:index]
            start = index + 1
    if start < len(tokens):
        yield tokens[start:]


def quote_name(name: str, dialect: Dialect, *, is_forced: bool = False) -> str:
    """Return `name` as it must be written in a statement."""
    is_bare = re.fullmatch(_BARE_NAME, name) and name.lower() not in QUOTED_KEYWORDS
    if is_bare and not is_forced and not (dialect.folds_names and name != name.lower()):
        return name
    quote = dialect.identifier_quote
    return quote + name.replace(quote, 2 * quote) + quote


def quote_table(table: Table, dialect: Dialect) -> str:
    return ".".join(quote_name(name, dialect) for name in (table.namespace, table.name) if name)


def _decode_part(match: re.Match[str], dialect: Dialect) -> Identifier:
    text = match[0]
    if (quote := text[0]) not in '"`[':
        return Identifier(*match.span(), text.lower() if dialect.folds_names else text)
    quote = quote.replace("[", "]")
    name = text[1:].removesuffix(quote).replace(2 * quote, quote)
    return Identifier(*match.span(), name, is_quoted=True)


@cache
def _compile_patterns(dialect: Dialect) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return the patterns of a token and of one part of a name."""
    comment = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
    part = rf"{_BARE_NAME}|`(?:[^`]|``)*+`?"
    if dialect is MYSQL:
        comment += r"|\#[^\n]*"
        string = r"""\w*'(?:[^'\\]|\\.|'')*+'?|"(?:[^"\\]|\\.|"")*+"?"""
    else:
        part += r'|"(?:[^"]|"")*+"?' + r"|\[[^\]]*\]?" * (dialect is SQLITE)
        string = r"[eE]'(?:[^'\\]|\\.|'')*+'?|[bBnNxX]?'(?:[^']|'')*+'?"
        string += r"|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?:(?P=tag)|\Z)"
    token = (
        rf"(?P<comment>{comment})|(?P<string>{string}|(?:[$?]|@@?|:)[\w\0]+|\?)"
        r"|(?P<number>\d[\w.\0]*)"
        rf"|(?P<word>(?>{_BARE_NAME})(?!\.))|(?P<name>(?:{part})(?:\.(?:{part}|\*))*)"
        r"|(?P<command>(?:\\|\A\.(?!\d))[\w+?!\0]*)|::|\S"
    )
    return re.compile(token, re.DOTALL), re.compile(rf"{part}|\*")
