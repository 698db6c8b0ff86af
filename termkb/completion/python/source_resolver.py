"""Builds the scopes of modules and classes from their stubs or source, which are only parsed."""

import ast
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import override

from termkb.completion.python.definitions import (
    SPECIAL_NAMES,
    STAR,
    Class,
    Deletion,
    Function,
    Import,
    iter_definitions,
    list_nested_statements,
)
from termkb.completion.python.evaluator import Binding, TypeEvaluator
from termkb.completion.python.module_files import ModuleFiles, find_module, list_submodules
from termkb.completion.python.outline import iter_outline
from termkb.completion.symbols.scope_table import ScopeTable
from termkb.completion.symbols.symbol import UNKNOWN, Kind, Scope, Symbol

_MAX_FILE_BYTES = 2**22


@dataclass(slots=True)
class _Module:
    files: ModuleFiles
    bindings: dict[str, Binding] = field(default_factory=dict)
    #: Its `__all__`, as far as that consists of literals.
    exported_names: list[str] = field(default_factory=list)
    #: The names that an import binds only for a type checker.
    checker_names: set[str] = field(default_factory=set)


class SourceResolver(TypeEvaluator):
    """Reads the modules on `search_path` that `table` does not have.

    After `max_total_bytes` of source, further modules are unknown.
    """

    def __init__(
        self, search_path: Sequence[str], table: ScopeTable | None, max_total_bytes: float
    ) -> None:
        super().__init__()
        #: The files and package directories that the results depend on.
        self.read_paths: list[str] = []
        self._search_path = search_path
        self._table = table
        self._remaining_bytes = max_total_bytes
        self._modules: dict[str, _Module | None] = {}

    @override
    def get_scope(self, key: str) -> Scope | None:
        if self._table and (scope := self._table.get_scope(key)):
            return scope
        module_name, _, class_path = key.partition(":")
        if not class_path:
            module = self._load_module(key)
            return self._build_module_scope(key, module) if module else None
        symbol = Symbol(Kind.MODULE, module_name)
        for name in class_path.split("."):  # evaluating its binding defines the class
            symbol = self.get_attribute(symbol, name)
        return self._build_class_scope(key)

    @override
    def find_member(self, key: str, name: str) -> Symbol | None:
        if ":" in key or not (module := self._load_module(key)):
            return super().find_member(key, name)
        binding = module.bindings.get(name)
        if binding and not _is_submodule_import(binding, name):
            return self.evaluate_binding(binding)
        if module.files.directories and find_module(f"{key}.{name}", self._search_path):
            return Symbol(Kind.MODULE, f"{key}.{name}")
        return None

    def _build_module_scope(self, key: str, module: _Module) -> Scope:
        exported_names = set(module.exported_names)
        members = {}
        for name in dict.fromkeys((*module.exported_names, *module.bindings)):
            if name.startswith("_") and name not in SPECIAL_NAMES:
                continue
            if name in exported_names or _is_public(key, module, name):
                members[name] = self.find_member(key, name) or UNKNOWN
            else:
                members[name] = Symbol(is_hidden=True)

        def get_sort_key(name: str) -> tuple[bool, bool, int]:
            return name not in exported_names, name.isupper(), len(name)

        ranked_members = {name: members[name] for name in sorted(members, key=get_sort_key)}
        return Scope(ranked_members, list_submodules(module.files.directories))

    def _load_module(self, name: str) -> _Module | None:
        if name not in self._modules:
            self._modules[name] = None
            is_in_table = self._table and self._table.get_scope(name.partition(".")[0])
            if not is_in_table and (files := find_module(name, self._search_path)):
                self._modules[name] = module = _Module(files)
                self.read_paths += files.directories
                self._read_bindings(name, module)
        return self._modules[name]

    def _read_bindings(self, key: str, module: _Module) -> None:
        package = key if module.files.directories else key.rpartition(".")[0]
        statements = self._iter_statements(module)
        for name, definition in iter_definitions(statements, package):
            if isinstance(definition, Deletion):
                module.checker_names.add(name)  # annotations may still refer to it
            elif name == STAR and isinstance(definition, Import):
                for star_name in self._list_star_names(definition.module):
                    reexport = Import(definition.module, star_name, is_reexport=True)
                    module.bindings[star_name] = Binding(reexport, module.bindings, key)
            else:
                module.bindings[name] = Binding(definition, module.bindings, key)

    def _iter_statements(self, module: _Module) -> Iterator[ast.stmt]:
        """Yield the statements of `module`, and note its exported and checker-only names."""
        if (path := module.files.source_path) is None:
            return
        self.read_paths.append(path)
        try:
            if (size := os.path.getsize(path)) > min(_MAX_FILE_BYTES, self._remaining_bytes):
                return
            with open(path, "rb") as file:
                source = file.read().decode("utf-8-sig", "replace")
        except OSError:
            return
        self._remaining_bytes -= size
        for statement in iter_outline(source):
            module.exported_names += _list_exported_names(statement)
            match statement:
                case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(_, "TYPE_CHECKING"), body):
                    module.checker_names.update(dict(iter_definitions(body)))
            yield statement

    def _list_star_names(self, module_name: str) -> list[str]:
        if module := self._load_module(module_name):
            return module.exported_names or [
                name
                for name in module.bindings
                if not name.startswith("_") and _is_public(module_name, module, name)
            ]
        scope = self.get_scope(module_name) or Scope()
        return [name for name, member in scope.members.items() if not member.is_hidden]


def _is_submodule_import(binding: Binding, name: str) -> bool:
    """Return whether `binding` is a package's `from . import name`."""
    definition = binding.definition
    return isinstance(definition, Import) and definition[:2] == (binding.owner_key, name)


def _is_public(key: str, module: _Module, name: str) -> bool:
    """Return whether `name`, which is not in `__all__`, exists at run time and is meant for use."""
    definition = module.bindings[name].definition
    is_stub = (module.files.source_path or "").endswith(".pyi")
    if name in module.checker_names:
        return False
    if isinstance(definition, Import):
        is_own = definition.module.lstrip("_").startswith(key.partition(".")[0])
        is_package_member = is_own and bool(module.files.directories) and bool(definition.name)
        return definition.is_reexport or (is_package_member and not is_stub)
    if is_stub:  # it may declare aliases and protocols that only a type checker has
        is_declared = not isinstance(definition, ast.expr)
        return is_declared and (not module.exported_names or name in SPECIAL_NAMES)
    is_definition = isinstance(definition, Function | Class)
    return is_definition or not module.exported_names or name in SPECIAL_NAMES


def _list_exported_names(statement: ast.stmt) -> list[str]:
    match statement:
        case (
            ast.Assign([ast.Name("__all__")], value)
            | ast.AnnAssign(ast.Name("__all__"), _, ast.expr() as value)
            | ast.AugAssign(ast.Name("__all__"), ast.Add(), value)
            | ast.Expr(ast.Call(ast.Attribute(ast.Name("__all__"), "extend" | "append"), [value]))
        ):
            return _list_strings(value)
        case ast.If():
            nested_statements = list_nested_statements(statement)
            return [name for nested in nested_statements for name in _list_exported_names(nested)]
    return []


def _list_strings(node: ast.expr) -> list[str]:
    match node:
        case ast.Constant(str(name)) if name.isidentifier():
            return [name]
        case ast.List(items) | ast.Tuple(items):
            return [name for item in items for name in _list_strings(item)]
        case ast.BinOp(left, ast.Add(), right):
            return _list_strings(left) + _list_strings(right)
    return []
