"""Python's tokens and literals, and the variables that the line being typed binds."""

import keyword
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import override

from termkb.completion.python.evaluator import Binding, get_builtin_key
from termkb.completion.python.session import Session
from termkb.completion.symbols.scanner import Bracket, LineScanner
from termkb.completion.symbols.symbol import UNKNOWN, Symbol, create_instance

_LOCAL_NAMES = re.compile(
    r"\bfor\s+([\w\s,()]+?)\s+in\b|\blambda\b([^:]*)|\bdef\s+\w+\(([^)]*)|\bas\s+(\w+)"
)
_LEADING_STATEMENTS = re.compile(r".*;|\s*(?:for|with)\b.*:")
_MAX_CACHED_LINE_COUNT = 32


class PythonScanner(LineScanner):
    token_pattern = re.compile(
        r"""(?P<string>(?i:[rbfut]|[bft]r|r[bft])?(?P<quote>'''|\"\"\"|['"])
                (?P<content>(?:\\.?|(?!(?P=quote))[^\\])*+)(?P=quote)?)
            |(?P<comment>\#.*)
            |(?P<literal>\d\w*(?:\.\d*\w*)?|\.\d\w*|\.\.\.)
            |(?P<name>\w+)|(?P<dot>\.)|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<operator>\S)""",
        re.VERBOSE,
    )
    keywords = frozenset(keyword.kwlist)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._read_bindings = lru_cache(_MAX_CACHED_LINE_COUNT)(session.read_local_bindings)
        self.get_local_variables = lru_cache(_MAX_CACHED_LINE_COUNT)(self._find_local_variables)

    def clear_caches(self) -> None:
        """Call this after the session's bindings have changed."""
        self._read_bindings.cache_clear()
        self.get_local_variables.cache_clear()

    @override
    def get_variable(self, name: str, line: str) -> Symbol:
        if name in (local_variables := self.get_local_variables(line)):
            binding = local_variables[name]
            return self._session.evaluate_binding(binding) if binding else UNKNOWN
        return self._session.find_variable(name) or self._session.get_unbound_name(name)

    @override
    def get_literal(self, token: str) -> Symbol:
        if token[0].isdigit() or token[0] == ".":
            is_float = re.fullmatch(r"\d*\.\d+", token)
            return create_instance(get_builtin_key("float")) if is_float else UNKNOWN
        prefix = re.split("['\"]", token, maxsplit=1)[0].lower()
        if "t" in prefix:
            return create_instance("string.templatelib:Template")
        return create_instance(get_builtin_key("bytes" if "b" in prefix else "str"))

    @override
    def get_display(self, bracket: Bracket, content: str) -> Symbol:
        if bracket.character == "[":
            class_name = "list"
        elif bracket.character == "{":
            is_dictionary = not content or ":" in bracket.operators or content.startswith("**")
            class_name = "dict" if is_dictionary else "set"
        elif not content or ("," in bracket.operators and " for " not in content):
            class_name = "tuple"
        else:
            return UNKNOWN
        return create_instance(get_builtin_key(class_name))

    def _find_local_variables(self, line: str) -> Mapping[str, Binding | None]:
        """Return the variables that `line` itself binds. None is a value of unknown type."""
        declarations = " ".join(map("".join, _LOCAL_NAMES.findall(line)))
        variables: dict[str, Binding | None] = dict.fromkeys(re.findall(r"\w+", declarations))
        if match := _LEADING_STATEMENTS.match(line):
            variables |= self._read_bindings(match[0])
        return variables
