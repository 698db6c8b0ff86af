"""Build model/python_names.sqlite from this interpreter's standard library.

The names and signatures come from the modules themselves, which are imported. The types come from
typeshed's stubs, as mypy ships them. Names are ordered by their use in the library's own source.
"""

import importlib
import importlib.util
import inspect
import pkgutil
import re
import subprocess
import sys
import sysconfig
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from math import inf
from pathlib import Path
from types import ModuleType

from termkb.completion.python.definitions import SPECIAL_NAMES
from termkb.completion.python.evaluator import BUILTINS, get_builtin_key
from termkb.completion.python.module_repository import TABLE_VERSION
from termkb.completion.python.source_resolver import SourceResolver
from termkb.completion.symbols.resolver import SELF_KEY
from termkb.completion.symbols.scope_table import MODULES_KEY, write_table
from termkb.completion.symbols.symbol import UNKNOWN, Kind, Scope, Symbol, create_instance

OUTPUT_PATH = Path(__file__).parents[2] / "model" / "python_names.sqlite"
#: Importing these has side effects, or they are applications and not libraries.
EXCLUDED_MODULES = {"antigravity", "this", "idlelib", "turtledemo", "test"}
#: Its submodules are codecs, which are looked up and not imported.
CODEC_PACKAGE = "encodings"
LITERAL_TYPES = (str, bytes, int, float, bool, list, dict, set, frozenset, tuple)
#: A value that is declared as one of their classes has more members than the class.
ABSTRACT_MODULES = ("typing", "_typeshed", "_collections_abc", "collections.abc", "abc", "numbers")
#: `site` adds these to the built-ins. They are instances, but are called without arguments.
EXIT_FUNCTIONS = ("exit", "quit")
#: In a REPL these are used far more than in the library's source.
INTERACTIVE_BUILTINS = ("print", "len", "type", "dir", "help", "exit", "quit")


class UsageCounts:
    """How often the standard library's source uses each name."""

    def __init__(self) -> None:
        self.qualified = Counter[tuple[str, str]]()
        self.members = Counter[str]()
        self.calls = Counter[str]()
        self.imports = Counter[str]()
        library = Path(sysconfig.get_path("stdlib"))
        for path in library.rglob("*.py"):
            if not {"site-packages", "test"} & set(path.relative_to(library).parts):
                self._count_names(path.read_text("utf-8", "replace"))

    def rank_members(self, key: str, members: dict[str, Symbol]) -> dict[str, Symbol]:
        def get_sort_key(name: str) -> tuple[float, int, bool, int, str]:
            if key == BUILTINS:
                count = inf if name in INTERACTIVE_BUILTINS else self.calls[name]
            else:
                count = self.qualified[re.split("[.:]", key)[-1], name] * (":" not in key)
            return -count, -self.members[name], name.isupper(), len(name), name

        return {name: members[name] for name in sorted(members, key=get_sort_key)}

    def rank_modules(self, names: list[str]) -> list[str]:
        return sorted(names, key=lambda name: (-self.imports[name], len(name), name))

    def _count_names(self, source: str) -> None:
        self.qualified.update(re.findall(r"\b(\w+)\.(?=(\w+))", source))
        self.members.update(re.findall(r"(?<!self)\.(\w+)", source))
        self.calls.update(re.findall(r"(?<![\w.])(\w+)\(", source))
        self.imports.update(re.findall(r"(?m)^\s*(?:lazy )?(?:import|from) ([\w.]+)", source))
        for module, names in re.findall(r"(?m)^\s*from (?:\w*\.)*(\w+) import (.*)", source):
            self.qualified.update((module, name) for name in re.findall(r"\w+", names))


class TableBuilder:
    def __init__(self) -> None:
        mypy = importlib.util.find_spec("mypy")
        if mypy is None or mypy.origin is None:
            raise SystemExit("mypy is not installed; its typeshed stubs are required")
        stub_directory = Path(mypy.origin).with_name("typeshed") / "stdlib"
        self._stubs = SourceResolver([str(stub_directory)], None, inf)
        self._usage = UsageCounts()
        self._scopes: dict[str, Scope] = {}

    def build_scopes(self) -> dict[str, Scope]:
        names = sorted(sys.stdlib_module_names - EXCLUDED_MODULES)
        public_names = [name for name in names if name[0] != "_" or name == "__future__"]
        modules = [name for name in public_names if self._add_module(name)]
        self._scopes[MODULES_KEY] = Scope({}, self._usage.rank_modules(modules), True)
        visited_keys = {"", SELF_KEY}
        while keys := set(self._iter_referenced_keys()) - self._scopes.keys() - visited_keys:
            visited_keys |= keys
            for key in sorted(keys):
                if ":" in key:
                    self._add_class(key)
        return self._scopes

    def _iter_referenced_keys(self) -> Iterator[str]:
        for scope in self._scopes.values():
            for symbol in scope.members.values():
                yield from (symbol.scope_key, symbol.result_key, symbol.item_key)

    def _add_module(self, key: str) -> bool:
        """Add the module `key` and its submodules. Return False if it cannot be imported here."""
        try:
            module = importlib.import_module(key)
        except Exception:  # a module for another platform may fail in any way
            return False
        declared = self._stubs.get_scope(key) or Scope()
        submodules = {*declared.submodules}
        submodules |= {item.name for item in pkgutil.iter_modules(getattr(module, "__path__", []))}
        public_submodules = [
            qualified_name.removeprefix(f"{key}.")
            for qualified_name in self._usage.rank_modules([f"{key}.{name}" for name in submodules])
            if "._" not in qualified_name and key != CODEC_PACKAGE
            if self._add_module(qualified_name)
        ]
        exported_names = getattr(module, "__all__", ())
        names = {*(list_initial_names(key) if submodules else dir(module)), *exported_names}
        members = {}
        for name in filter(is_listed_name, names):
            if (value := getattr(module, name, members)) is members:
                continue
            stub = self._stubs.find_member(key, name)
            is_declared = name in declared.members and not declared.members[name].is_hidden
            is_own = name in public_submodules or getattr(value, "__module__", None) == key
            is_public = is_declared or name in exported_names or name in SPECIAL_NAMES
            is_public |= is_own and (not declared.members or name in public_submodules)
            members[name] = describe_value(value, stub)._replace(is_hidden=not is_public)
        if key == BUILTINS:
            members |= dict.fromkeys(EXIT_FUNCTIONS, Symbol(Kind.FUNCTION, has_parameters=False))
        # Some names exist only in a REPL, after a call, or in another build: `sys.last_exc`.
        for name in declared.members.keys() - members.keys():
            if not declared.members[name].is_hidden and name not in submodules:
                members[name] = declared.members[name]._replace(is_hidden=True)
        ranked_members = self._usage.rank_members(key, members)
        self._scopes[key] = Scope(ranked_members, public_submodules, is_complete=True)
        return True

    def _add_class(self, key: str) -> None:
        if not (declared := self._stubs.get_scope(key)):
            return
        module_name, _, class_path = key.partition(":")
        try:
            value = reduce(getattr, class_path.split("."), importlib.import_module(module_name))
        except ImportError, AttributeError:
            value = None
        members, is_complete = dict(declared.members), False
        if isinstance(value, type):
            has_attribute_hook = self._stubs.find_member(key, "__getattr__")
            is_abstract = module_name in ABSTRACT_MODULES or inspect.isabstract(value)
            is_complete = not (has_attribute_hook or is_abstract or value in (object, type))
            has_instance_attributes = bool(value.__dictoffset__)
            for name, member in declared.members.items():
                is_instance_attribute = has_instance_attributes and member.kind != Kind.FUNCTION
                if not is_instance_attribute and not hasattr(value, name):
                    members[name] = member._replace(is_hidden=True)
            for name in dir(value):
                if not name.startswith("_") and name not in members:
                    is_method = callable(getattr(value, name, None))
                    members[name] = Symbol(Kind.FUNCTION) if is_method else UNKNOWN
        self._scopes[key] = Scope(self._usage.rank_members(key, members), (), is_complete)


def is_listed_name(name: str) -> bool:
    return not name.startswith("_") or name in SPECIAL_NAMES


def list_initial_names(package: str) -> list[str]:
    """Return the names of `package` in a new interpreter, where no submodule was imported yet."""
    program = "import importlib, sys; print(*dir(importlib.import_module(sys.argv[1])))"
    argv = [sys.executable, "-I", "-S", "-W", "ignore", "-c", program, package]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout.split()


def describe_value(value: object, stub: Symbol | None) -> Symbol:
    """Return the symbol of `value`. The types come from its `stub`, and the signature from it."""
    if isinstance(value, ModuleType):
        is_submodule = stub is not None and stub.kind == Kind.MODULE
        return stub if stub and is_submodule else Symbol(Kind.MODULE, value.__name__)
    symbol = stub or UNKNOWN
    if not isinstance(value, type) and not inspect.isroutine(value):
        if type(value) in LITERAL_TYPES and symbol.kind != Kind.INSTANCE:
            return create_instance(get_builtin_key(type(value).__name__))
        return symbol
    if symbol.kind not in (Kind.CLASS, Kind.FUNCTION):
        symbol = Symbol(Kind.CLASS if isinstance(value, type) else Kind.FUNCTION)
    try:
        parameters = inspect.signature(value).parameters.values()
    except ValueError, TypeError:
        return symbol
    if any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters) and symbol.keywords:
        return symbol._replace(accepts_other_keywords=True)  # the stub names what is passed on
    named = [
        parameter
        for parameter in parameters
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]
    named.sort(key=lambda parameter: parameter.default is parameter.empty)
    return symbol._replace(
        keywords=tuple(parameter.name for parameter in named if parameter.name[0] != "_"),
        accepts_other_keywords=any(item.kind == item.VAR_KEYWORD for item in parameters),
        has_parameters=bool(parameters),
    )


def main() -> None:
    if (version := "{}.{}".format(*sys.version_info)) != TABLE_VERSION:
        raise SystemExit(f"expected Python {TABLE_VERSION}, got {version}")
    warnings.simplefilter("ignore")
    scopes = TableBuilder().build_scopes()
    write_table(OUTPUT_PATH, scopes)
    name_count = sum(len(scope.members) for scope in scopes.values())
    print(f"{len(scopes):,} scopes, {name_count:,} names, {OUTPUT_PATH.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
