"""Extracts the names that statements bind. Function bodies are discarded."""

import ast
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

STAR = "*"
#: The private members that are listed, because inference reads them or users type them.
SPECIAL_NAMES = (
    *("__init__", "__new__", "__enter__", "__iter__", "__getitem__", "__getattr__"),
    *("__version__", "__file__", "__name__"),
)
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
#: Parts of the names of the decorators that turn a method into an attribute.
_PROPERTY_MARKERS = ("property", "readonly", "lazy_attribute", "_magic_enum_attr")
#: The base classes and decorators that generate a constructor from annotations.
_RECORD_MODIFIERS = {"dataclass", "define", "NamedTuple", "TypedDict", "BaseModel"}


class Import(NamedTuple):
    module: str
    #: The member of `module`, which may be `STAR`. Empty for the module itself.
    name: str = ""
    #: Whether it has the form `import a as a`, which marks a re-export.
    is_reexport: bool = False


class Annotation(NamedTuple):
    """A value of the type `node`."""

    node: ast.expr


class LoopItem(NamedTuple):
    iterable: ast.expr


class Function(NamedTuple):
    returns: ast.expr | None
    keywords: tuple[str, ...]
    accepts_other_keywords: bool
    parameter_count: int
    required_count: int
    is_overload: bool


class Class(NamedTuple):
    name: str
    bases: Sequence[ast.expr]
    members: dict[str, Definition]
    #: Whether its annotated members are its constructor's parameters, as in a dataclass.
    has_generated_constructor: bool


class Deletion(NamedTuple):
    pass


#: An expression is an assigned value, and None a value of unknown type.
type Definition = Import | Annotation | LoopItem | Function | Class | Deletion | ast.expr | None
type _Definitions = Iterator[tuple[str, Definition]]


def iter_definitions(
    statements: Iterable[ast.stmt], package: str = "", *, is_class_body: bool = False
) -> _Definitions:
    """Yield each bound name with its definition. A later one replaces an earlier one.

    `package` is the base of relative imports. A name may have overloads, which are yielded merged.
    """
    overloads: dict[str, Function] = {}
    for name, definition in _iter_block(statements, package, is_class_body):
        if isinstance(definition, Function) and name in overloads:
            definition = _merge_overloads(overloads[name], definition)
        if isinstance(definition, Function) and definition.is_overload:
            overloads[name] = definition
        yield name, definition


def get_last_name(node: ast.expr) -> str:
    """Return `b` for `b`, `a.b`, `a.b(c)` and `a.b[c]`, or else ""."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
        case ast.Call(operand) | ast.Subscript(operand):
            return get_last_name(operand)
    return ""


def _iter_block(statements: Iterable[ast.stmt], package: str, is_class_body: bool) -> _Definitions:
    for statement in statements:
        match statement:
            case ast.Import() | ast.ImportFrom():
                yield from _iter_imports(statement, package)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield from _iter_function(statement, is_class_body)
            case ast.ClassDef():
                yield statement.name, _read_class(statement, package)
            case ast.Assign(targets, value):
                for target in targets:
                    yield from _iter_targets(target, value)
            case ast.AnnAssign(ast.Name(name), annotation, value):
                is_inferred = isinstance(annotation, ast.Name | ast.Attribute) and (
                    get_last_name(annotation) in ("TypeAlias", "Final")
                )
                yield name, value if is_inferred else Annotation(annotation)
            case ast.TypeAlias(ast.Name(name), _, value):
                yield name, value
            case ast.Delete(targets):
                yield from ((item.id, Deletion()) for item in targets if isinstance(item, ast.Name))
            case ast.Expr(value) | ast.If(value) | ast.While(value):
                for node in ast.walk(value):
                    if isinstance(node, ast.NamedExpr):
                        yield node.target.id, node.value
            case ast.For(target, iterable):
                yield from _iter_targets(target, LoopItem(iterable))
            case ast.With(items):
                for item in items:
                    value = ast.Call(ast.Attribute(item.context_expr, "__enter__"))
                    yield from _iter_targets(item.optional_vars, value)
        yield from _iter_block(list_nested_statements(statement), package, is_class_body)


def list_nested_statements(statement: ast.stmt) -> list[ast.stmt]:
    """Return the statements of a compound `statement`. The most probable branch comes last."""
    match statement:
        case ast.If(test, body, alternative):
            is_true = _evaluate_condition(test)
            return [*alternative, *body] if is_true is None else body if is_true else alternative
        case ast.Try(body, handlers, alternative, final):
            fallbacks = [nested for handler in handlers for nested in handler.body]
            return [*fallbacks, *body, *alternative, *final]
        case ast.For(body=body) | ast.While(body=body) | ast.With(body=body):
            return body
    return []


def _evaluate_condition(test: ast.expr) -> bool | None:
    """Evaluate a test of the version, the platform or `__name__`. Return None for any other."""
    match test:
        case ast.BoolOp(boolean_operator, operands):
            results = set(map(_evaluate_condition, operands))
            decisive_result = isinstance(boolean_operator, ast.Or)
            if decisive_result in results:
                return decisive_result
            return None if None in results else not decisive_result
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return False
        case ast.Compare(
            ast.Attribute(ast.Name("sys"), "version_info" | "platform" as name), [symbol], [operand]
        ):
            try:
                return _COMPARISONS[type(symbol)](getattr(sys, name), ast.literal_eval(operand))
            except KeyError, TypeError, ValueError:
                return None
    return None


def _iter_imports(statement: ast.Import | ast.ImportFrom, package: str) -> _Definitions:
    for alias in statement.names:
        is_reexport = alias.asname == alias.name
        if isinstance(statement, ast.Import):
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            yield alias.asname or module, Import(module, "", is_reexport)
        else:
            base = package.rsplit(".", statement.level - 1)[0] if statement.level else ""
            module = ".".join(filter(None, (base, statement.module)))
            yield alias.asname or alias.name, Import(module, alias.name, is_reexport)


def _iter_targets(target: ast.expr | None, value: Definition) -> _Definitions:
    match target:
        case ast.Name(name):
            yield name, value
        case ast.Starred(inner_target):
            yield from _iter_targets(inner_target, ast.List())
        case ast.Tuple(targets) | ast.List(targets):
            values = value.elts if isinstance(value, ast.Tuple) else []
            for index, inner_target in enumerate(targets):
                inner_value = values[index] if len(values) == len(targets) else None
                yield from _iter_targets(inner_target, inner_value)


def _iter_function(node: ast.FunctionDef | ast.AsyncFunctionDef, is_method: bool) -> _Definitions:
    decorators = [get_last_name(decorator) for decorator in node.decorator_list]
    if "setter" in decorators or "deleter" in decorators:
        return
    returns = node.returns if isinstance(node, ast.FunctionDef) else None
    if any(marker in name for name in decorators for marker in _PROPERTY_MARKERS):
        yield node.name, returns and Annotation(returns)
        return
    arguments = node.args
    bound_count = int(is_method and "staticmethod" not in decorators)
    positional = [*arguments.posonlyargs, *arguments.args][bound_count:]
    named = positional[max(len(arguments.posonlyargs) - bound_count, 0) :] + arguments.kwonlyargs
    variadic_count = bool(arguments.vararg) + bool(arguments.kwarg)
    required_count = len(positional) - len(arguments.defaults)
    # A required parameter is rarely passed by name, so it is ranked last.
    required = positional[: max(required_count, 0)]
    yield (
        node.name,
        Function(
            returns,
            tuple(argument.arg for argument in sorted(named, key=required.__contains__)),
            accepts_other_keywords=bool(arguments.kwarg),
            parameter_count=len(positional) + len(arguments.kwonlyargs) + variadic_count,
            required_count=required_count + arguments.kw_defaults.count(None),
            is_overload="overload" in decorators,
        ),
    )


def _merge_overloads(first: Function, second: Function) -> Function:
    """Return a function with the parameters of both, and the result of the simpler call."""
    # The result of an implementation is the union of those of its overloads.
    is_simpler = second.is_overload and second.required_count < first.required_count
    simpler = second if is_simpler else first
    return simpler._replace(
        keywords=tuple(dict.fromkeys((*first.keywords, *second.keywords))),
        accepts_other_keywords=first.accepts_other_keywords or second.accepts_other_keywords,
        parameter_count=max(first.parameter_count, second.parameter_count),
    )


def _read_class(node: ast.ClassDef, package: str) -> Class:
    members: dict[str, Definition] = {}
    for statement in node.body:
        if isinstance(statement, ast.FunctionDef) and statement.name == "__init__":
            members |= _iter_instance_attributes(statement)
    is_enum = any(get_last_name(base).endswith(("Enum", "Flag")) for base in node.bases)
    for name, definition in iter_definitions(node.body, package, is_class_body=True):
        if isinstance(definition, Deletion):
            members.pop(name, None)
        elif is_enum and isinstance(definition, ast.expr):
            members[name] = Annotation(ast.Name("Self"))
        elif not (isinstance(definition, ast.Constant) and definition.value is None):
            members[name] = definition
        else:
            members.setdefault(name, None)
    modifiers = set(map(get_last_name, (*node.bases, *node.decorator_list)))
    return Class(node.name, node.bases, members, bool(modifiers & _RECORD_MODIFIERS))


def _iter_instance_attributes(constructor: ast.FunctionDef) -> _Definitions:
    parameters = (*constructor.args.args, *constructor.args.kwonlyargs)
    annotations = {parameter.arg: parameter.annotation for parameter in parameters}
    statements = constructor.body[::-1]
    while statements:
        match statement := statements.pop():
            case ast.AnnAssign(ast.Attribute(ast.Name("self"), name), annotation):
                yield name, Annotation(annotation)
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], ast.Name(variable)):
                parameter_type = annotations.get(variable)
                yield name, parameter_type and Annotation(parameter_type)
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], value):
                yield name, value
        statements += list_nested_statements(statement)[::-1]
