"""Infers the type of a binding from literals, constructors and annotations, on demand."""

import ast
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, override

from termkb.completion.python.definitions import (
    SPECIAL_NAMES,
    Annotation,
    Class,
    Definition,
    Function,
    Import,
    LoopItem,
    get_last_name,
)
from termkb.completion.python.parsing import parse_source
from termkb.completion.symbols.resolver import SELF_KEY, SymbolResolver
from termkb.completion.symbols.symbol import (
    LOADING_SCOPE,
    PENDING,
    UNKNOWN,
    Kind,
    Scope,
    Symbol,
    create_instance,
)

BUILTINS = "builtins"
_MAX_NESTED_BINDING_COUNT = 40
_TYPE_BY_NODE = {
    ast.List: "list",
    ast.ListComp: "list",
    ast.Dict: "dict",
    ast.DictComp: "dict",
    ast.Set: "set",
    ast.SetComp: "set",
    ast.Tuple: "tuple",
    ast.JoinedStr: "str",
}
#: Names from `typing` that stand for a built-in class.
_TYPE_BY_TYPING_NAME = {
    **{name: name.lower() for name in ("List", "Dict", "Set", "FrozenSet", "Tuple")},
    **dict.fromkeys(("AnyStr", "LiteralString", "Text"), "str"),
}
#: Their first argument is the type.
_TYPE_QUALIFIERS = ("Optional", "Final", "ClassVar", "Annotated", "Required", "NotRequired")
#: Their first argument is the type of their items.
_CONTAINERS = ("list", "set", "deque", "iterator", "iterable", "generator", "sequence")
#: They have no members of their own, or only those of a type checker.
_OPAQUE_TYPES = ("Any", "Incomplete", "MaybeNone", "object", "type", "Type", "Callable", "Literal")


@dataclass(slots=True, eq=False)
class Binding:
    definition: Definition
    #: The bindings that the names in `definition` refer to.
    namespace: Mapping[str, Binding]
    #: The key of the module or class that contains it.
    owner_key: str
    symbol: Symbol | None = None


class _ClassMembers(NamedTuple):
    members: Mapping[str, Binding]
    binding: Binding


def get_builtin_key(class_name: str) -> str:
    return f"{BUILTINS}:{class_name}"


class TypeEvaluator(SymbolResolver):
    """A module's key is its name, and a class's is `module:Class`. A subclass supplies modules."""

    def __init__(self) -> None:
        self._classes: dict[str, _ClassMembers] = {}
        self._visiting_keys: set[str] = set()
        self._nested_binding_count = 0

    def evaluate_binding(self, binding: Binding) -> Symbol:
        if binding.symbol is not None:
            return binding.symbol
        if self._nested_binding_count >= _MAX_NESTED_BINDING_COUNT:
            return UNKNOWN
        binding.symbol = symbol = UNKNOWN  # what a cyclic reference sees
        self._nested_binding_count += 1
        try:
            symbol = self._evaluate_definition(binding)
        except RecursionError:  # an expression that is nested too deeply
            pass
        finally:
            self._nested_binding_count -= 1
        binding.symbol = None if symbol.kind == Kind.PENDING else symbol
        return symbol

    @override
    def find_member(self, key: str, name: str) -> Symbol | None:
        if key not in self._classes:
            return super().find_member(key, name)
        if binding := self._classes[key].members.get(name):
            return self.evaluate_binding(binding)
        if key in self._visiting_keys:
            return None
        self._visiting_keys.add(key)
        try:
            base_keys = (base.scope_key for base in self._list_bases(key) if base.scope_key)
            return next(filter(None, (self.find_member(base, name) for base in base_keys)), None)
        finally:
            self._visiting_keys.discard(key)

    @override
    def get_subscript(self, container: Symbol, *, is_slice: bool) -> Symbol:
        if container.kind != Kind.INSTANCE:  # `list[int]` is still the class
            return container if container.kind in (Kind.CLASS, Kind.PENDING) else UNKNOWN
        if is_slice and container.scope_key.startswith(get_builtin_key("")):
            return container
        if container.item_key:
            return create_instance(container.item_key)
        return self.get_result(self.get_attribute(container, "__getitem__"))

    def _build_class_scope(self, key: str) -> Scope | None:
        """Return the scope of a class that a binding has defined, or None for any other `key`."""
        if key not in self._classes or key in self._visiting_keys:
            return None
        members = {
            name: self.evaluate_binding(binding)
            for name, binding in self._classes[key].members.items()
            if not name.startswith("_") or name in SPECIAL_NAMES
        }
        self._visiting_keys.add(key)
        try:
            for base in self._list_bases(key):
                scope = self.get_scope(base.scope_key) if base.scope_key else None
                if base.kind == Kind.PENDING or scope is LOADING_SCOPE:
                    return LOADING_SCOPE
                for name, member in scope.members.items() if scope else ():
                    members.setdefault(name, member)
        finally:
            self._visiting_keys.discard(key)
        return Scope(members)

    def _list_bases(self, key: str) -> list[Symbol]:
        binding = self._classes[key].binding
        assert isinstance(binding.definition, Class)
        bases = [self._evaluate_node(base, binding) for base in binding.definition.bases]
        return [base for base in bases if base.kind in (Kind.CLASS, Kind.PENDING)]

    def _evaluate_definition(self, binding: Binding) -> Symbol:
        match definition := binding.definition:
            case Import(module, ""):
                return Symbol(Kind.MODULE, module)
            case Import(module, name):
                return self.get_attribute(Symbol(Kind.MODULE, module), name)._replace(
                    is_hidden=False
                )
            case Annotation(node):
                return self._evaluate_annotation(node, binding)
            case LoopItem(node):
                iterable = self._evaluate_node(node, binding)
                if not iterable.item_key:
                    iterable = self.get_result(self.get_attribute(iterable, "__iter__"))
                return PENDING if iterable == PENDING else create_instance(iterable.item_key)
            case Function(returns, keywords, accepts_other_keywords, parameter_count):
                result = self._evaluate_annotation(returns, binding) if returns else UNKNOWN
                return Symbol(
                    Kind.FUNCTION,
                    result_key=result.scope_key,
                    item_key=result.item_key,
                    keywords=keywords,
                    accepts_other_keywords=accepts_other_keywords,
                    has_parameters=parameter_count > 0,
                )
            case Class():
                return self._evaluate_class(definition, binding)
            case ast.expr():
                return self._evaluate_node(definition, binding)._replace(is_hidden=False)
        return UNKNOWN

    def _evaluate_class(self, definition: Class, binding: Binding) -> Symbol:
        key = f"{binding.owner_key}{'.' if ':' in binding.owner_key else ':'}{definition.name}"
        members: dict[str, Binding] = {}
        class_namespace = ChainMap(members, binding.namespace)  # type: ignore[arg-type]
        for name, member in definition.members.items():
            is_alias = isinstance(member, ast.Name)  # `__radd__ = __add__`
            members[name] = Binding(member, class_namespace if is_alias else binding.namespace, key)
        self._classes[key] = _ClassMembers(members, binding)
        binding.symbol = symbol = Symbol(Kind.CLASS, key, key)  # its members may refer to it
        if "__init__" not in members and "__new__" not in members:
            fields = [name for name in members if isinstance(members[name].definition, Annotation)]
            if fields and definition.has_generated_constructor:
                return symbol._replace(keywords=fields)
        for name in sorted(("__init__", "__new__"), key=lambda name: name not in members):
            if (constructor := self.find_member(key, name)) and constructor.keywords:
                return symbol._replace(
                    keywords=constructor.keywords,
                    accepts_other_keywords=constructor.accepts_other_keywords,
                )
        return symbol

    def _evaluate_node(self, node: ast.expr, binding: Binding) -> Symbol:
        """Return the value of `node`, which is a part of the definition of `binding`."""
        match node:
            case ast.Name(name) if name in binding.namespace:
                return self.evaluate_binding(binding.namespace[name])
            case ast.Name(name):
                return self.get_unbound_name(name)
            case ast.Attribute(operand, name):
                return self.get_attribute(self._evaluate_node(operand, binding), name)
            case ast.Call(operand):
                return self.get_result(self._evaluate_node(operand, binding))
            case ast.Subscript(operand, index):
                container = self._evaluate_node(operand, binding)
                return self.get_subscript(container, is_slice=isinstance(index, ast.Slice))
            case ast.Constant(str() | bytes() | int() | float() | complex() as value):
                return create_instance(get_builtin_key(type(value).__name__))
            case ast.UnaryOp(ast.USub(), ast.Constant() as operand):
                return self._evaluate_node(operand, binding)
            case ast.BinOp(left, operator, _):
                return self._evaluate_operation(self._evaluate_node(left, binding), operator)
            case ast.List([ast.Constant(first), *others]) if all(
                isinstance(item, ast.Constant) and type(item.value) is type(first)
                for item in others
            ):
                item_key = self._evaluate_node(ast.Constant(first), binding).scope_key
                return create_instance(get_builtin_key("list"), item_key)
        class_name = _TYPE_BY_NODE.get(type(node))
        return create_instance(get_builtin_key(class_name)) if class_name else UNKNOWN

    def get_unbound_name(self, name: str) -> Symbol:
        return self.find_member(BUILTINS, name) or UNKNOWN

    def _evaluate_operation(self, left: Symbol, operator: ast.operator) -> Symbol:
        """Return `left` for an operation whose result has its type, whatever the other operand."""
        if isinstance(operator, ast.Div):
            is_closed = left.scope_key.startswith("pathlib")
        else:
            is_closed = left.scope_key in map(get_builtin_key, ("str", "bytes", "list"))
        return left if left == PENDING or (is_closed and left.kind == Kind.INSTANCE) else UNKNOWN

    def _evaluate_annotation(self, node: ast.expr, binding: Binding) -> Symbol:
        """Return an instance of the type `node`."""
        name = get_last_name(node)
        match node:
            case ast.Constant(str(source)):
                match parse_source(source.strip()):
                    case [ast.Expr(parsed_node)]:
                        return self._evaluate_annotation(parsed_node, binding)
                return UNKNOWN
            case ast.BinOp(left, ast.BitOr(), right):
                return self._evaluate_union([left, right], binding)
            case ast.Subscript(_, ast.Tuple(members)) if name == "Union":
                return self._evaluate_union(members, binding)
            case ast.Subscript(generic, index):
                arguments = index.elts if isinstance(index, ast.Tuple) and index.elts else [index]
                if name in _TYPE_QUALIFIERS:
                    return self._evaluate_annotation(arguments[0], binding)
                symbol = self._evaluate_annotation(generic, binding)
                if symbol.scope_key and name.lower() in _CONTAINERS:
                    item_key = self._evaluate_annotation(arguments[0], binding).scope_key
                    return symbol._replace(item_key=item_key)
                return symbol
        if name == "Self":
            return create_instance(SELF_KEY)
        if name in _OPAQUE_TYPES:
            return UNKNOWN
        if name in _TYPE_BY_TYPING_NAME and not _is_defined_as_class(name, binding):
            return create_instance(get_builtin_key(_TYPE_BY_TYPING_NAME[name]))
        symbol = self._evaluate_node(node, binding)
        return self.get_result(symbol) if symbol.kind in (Kind.CLASS, Kind.PENDING) else UNKNOWN

    def _evaluate_union(self, members: list[ast.expr], binding: Binding) -> Symbol:
        """Return the type of `members` if they have only one, apart from `None` and `Any`."""
        symbols = [
            self._evaluate_annotation(member, binding)
            for member in members
            if not (isinstance(member, ast.Constant) and member.value is None)
            and get_last_name(member) not in ("Any", "MaybeNone")
        ]
        return symbols[0] if len({symbol.scope_key for symbol in symbols}) == 1 else UNKNOWN


def _is_defined_as_class(name: str, binding: Binding) -> bool:
    """Return whether `name`, such as `Text`, is a class of the module's and not from `typing`."""
    match (other := binding.namespace.get(name)) and other.definition:
        case Class():
            return True
        case Import(module):
            return not module.startswith(("typing", "_typeshed"))
    return False
