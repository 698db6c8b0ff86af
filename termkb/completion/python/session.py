"""The variables that the lines entered in a Python REPL have bound."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import override

from termkb.completion.python.definitions import STAR, Deletion, Import, iter_definitions
from termkb.completion.python.evaluator import Binding, TypeEvaluator
from termkb.completion.python.module_repository import ModuleRepository
from termkb.completion.python.parsing import parse_input
from termkb.completion.symbols.symbol import LOADING_SCOPE, PENDING, UNKNOWN, Kind, Scope, Symbol

_MAIN_MODULE = "__main__"
_MAX_BINDING_COUNT = 2000
_MAX_BLOCK_LINE_COUNT = 100
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")


class Session(TypeEvaluator):
    """Resolves the session's variables, and all else through `modules`."""

    def __init__(self, modules: ModuleRepository) -> None:
        super().__init__()
        self._modules = modules
        self.clear_bindings()

    def clear_bindings(self) -> None:
        #: The most recently bound come last.
        self.bindings: dict[str, Binding] = {}
        #: The modules of `from module import *`, latest first.
        self.star_modules: list[str] = []
        #: The lines of the last statement, which a later line may continue.
        self._block_lines: list[str] = []
        self._bindings_before_block: dict[str, Binding] = {}
        self._classes.clear()
        self._class_scopes: dict[str, Scope | None] = {}

    def record_input(self, text: str) -> None:
        """Bind the names of `text`, which is a whole input or the next line of a block."""
        self._class_scopes.clear()
        statements = None
        is_continuation = text[:1].isspace() or _CLAUSE.match(text)
        if is_continuation and 0 < len(self._block_lines) < _MAX_BLOCK_LINE_COUNT:
            self._block_lines.append(text)
            if (statements := parse_input("\n".join(self._block_lines))) is None:
                return
            self.bindings = dict(self._bindings_before_block)
        else:
            self._block_lines, self._bindings_before_block = [text], dict(self.bindings)
            statements = parse_input(text)
        for name, binding in self._iter_bindings(statements or (), self.bindings):
            self.bindings.pop(name, None)
            if name == STAR and isinstance(binding.definition, Import):
                self.star_modules = [
                    *dict.fromkeys([binding.definition.module, *self.star_modules])
                ]
            elif not isinstance(binding.definition, Deletion):
                self.bindings[name] = binding
        while len(self.bindings) > _MAX_BINDING_COUNT:
            del self.bindings[next(iter(self.bindings))]

    def read_local_bindings(self, text: str) -> dict[str, Binding]:
        """Return what `text`, the start of the line being typed, would bind."""
        namespace, local_bindings = dict(self.bindings), {}
        for name, binding in self._iter_bindings(parse_input(text) or (), namespace):
            namespace[name] = local_bindings[name] = binding
        return local_bindings

    def prefetch_scopes(self) -> None:
        """Start loading the scopes of the variables that the last statement has bound."""
        for name, binding in self.bindings.items():
            is_new = self._bindings_before_block.get(name) is not binding
            if is_new and (key := self.evaluate_binding(binding).scope_key):
                self.get_scope(key)

    def find_variable(self, name: str) -> Symbol | None:
        """Return the value of `name` if a line has bound it."""
        if binding := self.bindings.get(name):
            return self.evaluate_binding(binding)
        return self._find_star_import(name)

    @override
    def get_unbound_name(self, name: str) -> Symbol:
        """A standard module's name means that module: a start-up file may have imported it."""
        symbol = self._find_star_import(name) or super().get_unbound_name(name)
        if symbol == UNKNOWN and self._modules.standard_modules.submodule_table.check_name(name):
            return Symbol(Kind.MODULE, name)
        return symbol

    @override
    def get_scope(self, key: str) -> Scope | None:
        if not key.startswith(f"{_MAIN_MODULE}:"):
            return self._modules.get_scope(key)
        scope = self._class_scopes.get(key) or self._build_class_scope(key)
        if scope and scope is not LOADING_SCOPE and PENDING not in scope.members.values():
            self._class_scopes[key] = scope
        return scope

    def _find_star_import(self, name: str) -> Symbol | None:
        for module in self.star_modules:
            member = (self.get_scope(module) or Scope()).members.get(name)
            if member and not member.is_hidden:
                return member
        return None

    def _iter_bindings(
        self, statements: Iterable[ast.stmt], namespace: Mapping[str, Binding]
    ) -> Iterator[tuple[str, Binding]]:
        """Yield the bindings of `statements`. The caller adds each to `namespace` in turn."""
        with suppress(RecursionError):
            for statement in statements:
                # It keeps the earlier values of only the names that it uses: `x = x.strip()`.
                used_names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                is_compound = hasattr(statement, "body")
                values = {name: namespace[name] for name in used_names & namespace.keys()}
                for name, definition in iter_definitions([statement]):
                    binding = Binding(definition, values, _MAIN_MODULE)
                    yield name, binding
                    if is_compound:
                        values = values | {name: binding}
