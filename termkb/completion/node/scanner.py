"""JavaScript's tokens and literals, and the values of a session's variables."""

import re
from typing import override

from termkb.completion.symbols.resolver import SymbolResolver
from termkb.completion.symbols.scanner import Bracket, LineScanner, Operand
from termkb.completion.symbols.scope_table import MODULES_KEY, ScopeTable
from termkb.completion.symbols.symbol import UNKNOWN, Scope, Symbol, create_instance

GLOBALS_KEY = "globalThis"
#: The labels of the operands whose first argument is a module's name.
MODULE_LOADERS = ("require", "import")
#: The reserved words that are not values.
_KEYWORD_TEXT = """const let await new function async return typeof class for if else of in var
    while try catch finally throw delete instanceof extends switch case default break continue do
    yield void static debugger"""
KEYWORDS = tuple(_KEYWORD_TEXT.split())
_PARAMETERS = re.compile(
    r"([\w$]+)\s*=>|\(([^()]*)\)\s*=>|\b(?:function\b[\w$\s*]*|catch\s*)\(([^)]*)"
    r"|\b(?:const|let|var)\s+([\w$]+|[\[{][^\]}]*)"
)


class NodeResolver(SymbolResolver):
    def __init__(self, table: ScopeTable) -> None:
        self._table = table

    @override
    def get_scope(self, key: str) -> Scope | None:
        return self._table.get_scope(key)


class NodeScanner(LineScanner):
    token_pattern = re.compile(
        r"""(?P<string>(?P<quote>['"`])(?P<content>(?:\\.?|(?!(?P=quote))[^\\])*+)(?P=quote)?)
            |(?P<comment>//.*|/\*.*?(?:\*/|$))
            |(?P<literal>\d\w*(?:\.\d*\w*)?|\.\d\w*
                |(?:^|(?<=[(,=:\[!&|?])|(?<=[(,=:\[!&|?>][ ]))/(?:\\.?|[^\\/])++(?:/[a-z]*)?)
            |(?P<name>[\w$]+)|(?P<dot>\??\.(?!\.\.))|(?P<open>[(\[{])|(?P<close>[)\]}])
            |(?P<operator>\.\.\.|\S)""",
        re.VERBOSE,
    )
    keywords = frozenset(KEYWORDS)
    neutral_keywords = frozenset(("new", "await"))

    def __init__(self, resolver: SymbolResolver) -> None:
        super().__init__(resolver)
        #: The session's variables. The most recently bound come last.
        self.variables: dict[str, Symbol] = {}

    @override
    def get_variable(self, name: str, line: str) -> Symbol:
        if name in find_local_names(line):
            return UNKNOWN
        return self.variables.get(name) or self._resolver.find_member(GLOBALS_KEY, name) or UNKNOWN

    @override
    def get_literal(self, token: str) -> Symbol:
        if token[0] in "'\"`":
            return _create_builtin_instance("String")
        return _create_builtin_instance("RegExp") if token[0] == "/" else UNKNOWN

    @override
    def get_display(self, bracket: Bracket, content: str) -> Symbol:
        return _create_builtin_instance("Array") if bracket.character == "[" else UNKNOWN

    @override
    def get_call(self, callee: Operand, arguments: str) -> Symbol:
        if callee.label not in MODULE_LOADERS:
            return super().get_call(callee, arguments)
        return self._resolver.find_member(MODULES_KEY, arguments.strip("'\"`")) or UNKNOWN


def find_local_names(line: str) -> list[str]:
    """Return the parameters and variables that `line` declares."""
    return re.findall(r"[\w$]+", " ".join(map("".join, _PARAMETERS.findall(line))))


def _create_builtin_instance(class_name: str) -> Symbol:
    return create_instance(f"{class_name}.prototype")
