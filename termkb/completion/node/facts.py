"""The names that are valid in a Node.js line: variables, globals, members and built-in modules."""

import re
from collections.abc import Iterator, Sequence
from typing import override

from termkb.completion.node.scanner import (
    GLOBALS_KEY,
    KEYWORDS,
    MODULE_LOADERS,
    NodeResolver,
    NodeScanner,
    find_local_names,
)
from termkb.completion.repl_facts import NameCandidate, Validity
from termkb.completion.symbols.name_groups import NameGroup, complete_prefix
from termkb.completion.symbols.object_facts import ObjectFacts, is_assigned
from termkb.completion.symbols.scanner import NameUse, Operand
from termkb.completion.symbols.scope_table import MODULES_KEY, ScopeTable, get_table_path
from termkb.completion.symbols.symbol import UNKNOWN, Scope, Symbol, create_ranked_table

#: The key of the scope of the REPL's dot commands, such as `.exit`.
COMMANDS_KEY = "<commands>"
_DECLARING_KEYWORDS = ("const", "let", "var", "function", "class")
_DESTRUCTURING = re.compile(r"\b(?:const|let|var)\s*(?P<pattern>\{[^{}]*\}|\[[^\[\]]*\])\s*=")
_PATTERN_ELEMENT = re.compile(r"(?:([\w$]+)\s*:\s*)?([\w$]+)[^,]*")
_MAX_VARIABLE_COUNT = 2000
# The weights of the groups of names, where a variable may follow.
_VARIABLE_WEIGHT = 1.5
_GLOBAL_WEIGHT = 1.0
_KEYWORD_WEIGHT = 0.5
_OTHER_NAME_WEIGHT = 0.5


class NodeFacts(ObjectFacts):
    def __init__(self) -> None:
        self._table = ScopeTable(get_table_path("node"))
        resolver = NodeResolver(self._table)
        node_scanner = NodeScanner(resolver)
        self._variables = node_scanner.variables
        self._keyword_group = NameGroup(create_ranked_table(KEYWORDS), _KEYWORD_WEIGHT)
        super().__init__(resolver, node_scanner)

    @override
    def close(self) -> None:
        self._table.close()

    @override
    def _bind_names(self, line: str) -> None:
        for name, symbol in self._iter_bindings(line):
            self._variables.pop(name, None)
            self._variables[name] = symbol
        while len(self._variables) > _MAX_VARIABLE_COUNT:
            del self._variables[next(iter(self._variables))]

    @override
    def _clear_bindings(self) -> None:
        self._variables.clear()

    @override
    def _is_exit_command(self, line: str) -> bool:
        return line == ".exit" or line.startswith("process.exit(")

    @override
    def _check_use(self, line: str, use: NameUse) -> Validity | None:
        name = line[use.start : use.end]
        if use.is_string:
            if not _is_module_name(use):
                return None
            if name in self._get_scope(MODULES_KEY).members:
                return Validity.VALID
            return Validity.INVALID if name.startswith("node:") else Validity.UNVERIFIED
        if use.receiver:
            return self._check_member(_get_receiver(line, use), name)
        if use.previous_token in _DECLARING_KEYWORDS:
            return None
        is_known = (
            name in self._scanner.keywords
            or name in self._variables
            or name in self._get_scope(GLOBALS_KEY).members
            or name in find_local_names(line)
        )
        return Validity.VALID if is_known else Validity.UNVERIFIED

    @override
    def _complete_use(self, text: str, use: NameUse) -> Sequence[NameCandidate]:
        prefix = text[use.start :]
        if use.is_string:
            if not _is_module_name(use):
                return ()
            table, suffix = self._get_scope(MODULES_KEY).member_table, f"{text[use.start - 1]})"
            group = NameGroup(table, get_suffix=lambda _: suffix)
            return complete_prefix(prefix, [group], _OTHER_NAME_WEIGHT)
        if use.receiver:
            return self._complete_member(_get_receiver(text, use), prefix)
        if not prefix or use.previous_token in _DECLARING_KEYWORDS:
            return ()
        names = [name for name in reversed(self._variables) if name.startswith(prefix)]
        global_scope = self._get_scope(GLOBALS_KEY)
        groups = [
            NameGroup(
                create_ranked_table(names),
                _VARIABLE_WEIGHT,
                lambda name: self._variables[name].suffix,
            ),
            NameGroup(
                global_scope.member_table,
                _GLOBAL_WEIGHT,
                lambda name: global_scope.members[name].suffix,
            ),
            self._keyword_group,
        ]
        return complete_prefix(prefix, groups, _OTHER_NAME_WEIGHT)

    def _get_scope(self, key: str) -> Scope:
        return self._resolver.get_scope(key) or Scope()

    def _iter_bindings(self, line: str) -> Iterator[tuple[str, Symbol]]:
        """Yield each top-level variable that `line` binds. The caller adds each in turn."""
        for use in self._scanner.scan_line(line).names:
            if use.depth or use.receiver:
                continue
            name = line[use.start : use.end]
            if is_assigned(line, use):
                yield name, self._evaluate_text(line[line.index("=", use.end) + 1 :])
            elif use.previous_token in _DECLARING_KEYWORDS and name != "extends":
                yield name, UNKNOWN
        for match in _DESTRUCTURING.finditer(line):
            is_object = match["pattern"].startswith("{")
            source = self._evaluate_text(line[match.end() :]) if is_object else UNKNOWN
            for member, name in _PATTERN_ELEMENT.findall(match["pattern"]):
                yield name, self._resolver.get_attribute(source, member or name)

    def _evaluate_text(self, text: str) -> Symbol:
        return self._scanner.scan_line(text).first_value._replace(is_hidden=False)


def _is_module_name(use: NameUse) -> bool:
    return use.callee is not None and use.callee.label in MODULE_LOADERS


def _get_receiver(line: str, use: NameUse) -> Operand:
    """Return the receiver of the member `use`. A dot that starts `line` starts a command."""
    is_command = use.start == 1 and line.startswith(".")
    return Operand(Symbol(scope_key=COMMANDS_KEY)) if is_command else use.receiver or Operand()
