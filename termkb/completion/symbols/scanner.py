"""Finds the names of a line that may be unfinished, each with the value that it belongs to.

A parser would reject the line at most keys, so this tracks only brackets and member chains.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from termkb.completion.symbols.resolver import SymbolResolver
from termkb.completion.symbols.symbol import UNKNOWN, Symbol

CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}


class Operand(NamedTuple):
    symbol: Symbol = UNKNOWN
    #: Its last name, and the opening bracket of a call or subscript after it: `groupby(`.
    label: str = ""


class NameUse(NamedTuple):
    """An identifier or a keyword, or the content of a string that is a call's first argument."""

    start: int
    end: int
    #: The text of the preceding token.
    previous_token: str
    #: The number of open brackets.
    depth: int
    #: The operand before the dot, for a member.
    receiver: Operand | None = None
    #: The operand that is called, if an argument starts here.
    callee: Operand | None = None
    is_string: bool = False


class ScannedLine(NamedTuple):
    names: list[NameUse]
    #: The value of the text before the first top-level `,` or `;`, if that has no operator.
    first_value: Symbol
    ends_in_operand: bool
    #: The quote and the brackets that would close the line, if it ends in an operand.
    closing_text: str


@dataclass(slots=True)
class Bracket:
    character: str
    #: The operand that is called or subscripted. None for a literal or a parenthesized expression.
    operand: Operand | None
    content_start: int
    #: The operators and separators directly inside it.
    operators: str = ""


class LineScanner(ABC):
    """The scanner of one language."""

    #: Its groups are `string` (with `content`), `literal`, `name`, `dot`, `open`, `close`,
    #: `comment` and `operator`.
    token_pattern: ClassVar[re.Pattern[str]]
    keywords: ClassVar[frozenset[str]]
    #: Keywords that do not change the value of the member chain after them.
    neutral_keywords: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, resolver: SymbolResolver) -> None:
        self._resolver = resolver

    @abstractmethod
    def get_variable(self, name: str, line: str) -> Symbol:
        """Return the value of the variable `name` in `line`."""

    @abstractmethod
    def get_literal(self, token: str) -> Symbol:
        """Return the value of a `string` or `literal` token."""

    @abstractmethod
    def get_display(self, bracket: Bracket, content: str) -> Symbol:
        """Return the value of a `bracket` that follows no operand, such as `[1, 2]`."""

    def get_call(self, callee: Operand, arguments: str) -> Symbol:
        return self._resolver.get_result(callee.symbol)

    def scan_line(self, line: str) -> ScannedLine:
        names: list[NameUse] = []
        brackets: list[Bracket] = []
        operand = receiver = first_value = kind = None
        previous = closing_text = ""
        for match in self.token_pattern.finditer(line):
            token, kind = match[0], match.lastgroup
            is_argument = bool(brackets) and brackets[-1].character == "(" and previous in "(,"
            callee = brackets[-1].operand if is_argument else None
            if kind == "name" or receiver:  # any other token after a dot is an invalid member
                names.append(NameUse(*match.span(), previous, len(brackets), receiver, callee))
            if kind == "name":
                if receiver:
                    operand = Operand(self._resolver.get_attribute(receiver.symbol, token), token)
                elif token not in self.keywords:
                    operand = Operand(self.get_variable(token, line), token)
                else:
                    operand = None
                    if not brackets and token not in self.neutral_keywords:
                        first_value = first_value or UNKNOWN
            elif kind in ("string", "literal"):
                if kind == "string" and callee and previous == "(":
                    span = match.span("content")
                    names.append(NameUse(*span, previous, len(brackets), None, callee, True))
                if kind == "string" and match.end("content") == len(line):
                    closing_text = match["quote"]
                operand = Operand(self.get_literal(token))
            elif kind == "open":
                brackets.append(Bracket(token, operand if token != "{" else None, match.end()))
                operand = None
            elif kind == "close":
                operand = self._close_bracket(brackets.pop(), match) if brackets else Operand()
            elif kind == "operator":
                if brackets:
                    brackets[-1].operators += token
                elif first_value is None:
                    first_value = operand.symbol if operand and token in ",;" else UNKNOWN
                operand = None
            receiver = (operand or Operand()) if kind == "dot" else None
            previous = token
        if first_value is None and operand and not brackets:
            first_value = operand.symbol
        if ends_in_operand := bool(operand) and not receiver and kind != "comment":
            closing_text += "".join(CLOSING_BRACKETS[item.character] for item in brackets[::-1])
        return ScannedLine(names, first_value or UNKNOWN, ends_in_operand, closing_text)

    def _close_bracket(self, bracket: Bracket, closing: re.Match[str]) -> Operand:
        content = closing.string[bracket.content_start : closing.start()].strip()
        if (operand := bracket.operand) is None:
            return Operand(self.get_display(bracket, content))
        if bracket.character == "(":
            symbol = self.get_call(operand, content)
        else:
            symbol = self._resolver.get_subscript(operand.symbol, is_slice=":" in bracket.operators)
        name = operand.label.rstrip("([")
        return Operand(symbol, name and name + bracket.character)
