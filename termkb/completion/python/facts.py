"""The names that are valid in a Python line: variables, members, imports and keyword arguments."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, override

from termkb.completion.providers.name_table import NameTable
from termkb.completion.python.evaluator import BUILTINS
from termkb.completion.python.module_repository import ModuleRepository
from termkb.completion.python.scanner import PythonScanner
from termkb.completion.python.session import Session
from termkb.completion.repl_facts import NameCandidate, Validity
from termkb.completion.repl_prompt import ReplPrompt
from termkb.completion.symbols.name_groups import NameGroup, complete_prefix
from termkb.completion.symbols.object_facts import ObjectFacts, is_assigned
from termkb.completion.symbols.scanner import NameUse
from termkb.completion.symbols.symbol import UNKNOWN, Kind, Scope, Symbol, create_ranked_table

_IMPORT = re.compile(
    r"""(?:^|[;:])\s*(?:lazy\s+)?(?:
        (?:from\s+|import\s+(?:[\w.]+(?:\s+as\s+\w+)?\s*,\s*)*)(?P<package>(?:\w+\.)*)
        |from\s+(?P<module>\w[\w.]*)\s+import\s+\(?\s*(?:\w+(?:\s+as\s+\w+)?\s*,\s*)*
    )$""",
    re.VERBOSE,
)
#: After this, a name may be a variable that an assignment or a comprehension binds.
_TARGET_CONTEXT = re.compile(r"\s*(?:\w+\s*,\s*)*|.*(?:[=(]\s*\[|\{|\bfor\s[\w\s,]*,)\s*")
#: In these places a function is passed, and not called.
_INSPECTED_VALUE = re.compile(
    r"(?:\b(?:help|dir|map|filter|signature)\(|\b(?:key|d?type)=|\bisinstance\(.*|^\s*del )[\w.]*$"
)
_IMPORT_KEYWORD_CONTEXT = re.compile(r"(?:^|[;:]|\blazy|\bfrom\s+[\w.]+)\s*$")
_EXIT_COMMAND = re.compile(r"(?:sys\.)?(?:exit|quit)(?:\(\d*\))?")
#: IPython's magic commands and shell escapes. Some of them need no prefix.
_ESCAPE = re.compile(r"\s*(?:[%!/]|(?:cd|ls|cat|less|run|pip|mkdir|cp|mv|rm) +[\w/~.-])")
_BLOCK_HEADER = re.compile(r"\s*(?:(?:el)?if|while|def|class|for .* in|with .* as)\b[^:]*")
#: The keywords that are proposed, most frequent first, with the text that follows them.
_STATEMENT_KEYWORDS = {
    **dict.fromkeys(("import", "from", "for", "def", "if", "class", "with", "while", "del"), " "),
    **dict.fromkeys(("return", "assert", "raise"), " "),
    **{"pass": "", "try": ":"},
}
_OPERAND_KEYWORDS = {"True": "", "False": "", "None": "", "lambda": " ", "not": " "}
#: The bundle's training text uses these. Where they cannot be read, it predicts their names.
_BUNDLE_PACKAGES = ("numpy", "pandas", "matplotlib")
#: After one of these, a name is new.
_DECLARING_KEYWORDS = ("as", "def", "class", "for", "lambda")
_CLAUSE_KEYWORDS = ("else", "elif", "except", "finally")
# The weights of the groups of names, where a variable may follow.
_VARIABLE_WEIGHT = 1.0
_BUILTIN_WEIGHT = 0.5
_KEYWORD_WEIGHT = 0.5
_KEYWORD_ARGUMENT_WEIGHT = 1.0
_OTHER_NAME_WEIGHT = 0.7
#: The first argument is rarely passed by name.
_FIRST_KEYWORD_ARGUMENT_WEIGHT = 0.15
_SUBMODULE_WEIGHT = 0.3
#: For an empty prefix, only the last few variables are proposed.
_RECENT_VARIABLE_COUNT = 3
_RECENT_VARIABLE_WEIGHT = 0.1


class _ImportPosition(NamedTuple):
    #: The module that contains the name. Empty for a top-level module.
    parent: str
    allows_members: bool


class PythonFacts(ObjectFacts):
    def __init__(self) -> None:
        self._modules = ModuleRepository()
        self._session = Session(self._modules)
        self._python_scanner = PythonScanner(self._session)
        #: Each parent module and name that the session has imported.
        self._imported_names: set[tuple[str, str]] = set()
        super().__init__(self._session, self._python_scanner)

    @override
    def start_prompt(self, prompt: ReplPrompt, cwd: str | None, screen_text: str) -> None:
        super().start_prompt(prompt, cwd, screen_text)
        self._modules.start_prompt(prompt, cwd)
        self._session.prefetch_scopes()

    @override
    def get_closing_text(self, line: str) -> str:
        if _ESCAPE.match(line):
            return ""
        is_header = _BLOCK_HEADER.fullmatch(line) and self._scanner.scan_line(line).ends_in_operand
        return super().get_closing_text(line) + ":" * bool(is_header)

    @override
    def close(self) -> None:
        self._modules.close()

    @override
    def _bind_names(self, line: str) -> None:
        for row in line.splitlines():
            for use in self._scanner.scan_line(row).names if "import" in row else ():
                if position := _find_import_position(row, use):
                    self._imported_names.add((position.parent, row[use.start : use.end]))
        self._session.record_input(line)
        self._python_scanner.clear_caches()

    @override
    def _clear_bindings(self) -> None:
        self._imported_names.clear()
        self._session.clear_bindings()
        self._python_scanner.clear_caches()

    @override
    def _is_exit_command(self, line: str) -> bool:
        return bool(_EXIT_COMMAND.fullmatch(line))

    @override
    def _is_proof_of_member(self, line: str, use: NameUse) -> bool:
        """An inferred type may be imprecise. A front end may also have missed a failure."""
        is_module = use.receiver is not None and use.receiver.symbol.kind == Kind.MODULE
        return is_assigned(line, use) or not is_module or self._modules.has_other_version()

    @override
    def _check_use(self, line: str, use: NameUse) -> Validity | None:
        name = line[use.start : use.end]
        if use.is_string or use.previous_token in _DECLARING_KEYWORDS or _ESCAPE.match(line):
            return None
        if position := _find_import_position(line, use):
            return self._check_import(position, name)
        if use.receiver:
            package = use.receiver.symbol.scope_key.partition(".")[0]
            is_predicted = package in _BUNDLE_PACKAGES and self._modules.is_remote
            return None if is_predicted else self._check_member(use.receiver, name)
        if use.callee and is_assigned(line, use):
            if name in use.callee.symbol.keywords:
                return Validity.VALID
            is_open = use.callee.symbol.accepts_other_keywords
            return Validity.UNVERIFIED if is_open else Validity.INVALID
        if name == "import" and not _IMPORT_KEYWORD_CONTEXT.search(line[: use.start]):
            return Validity.INVALID
        if name in _CLAUSE_KEYWORDS and not use.previous_token:
            return self._check_clause()
        is_known = (
            name in self._scanner.keywords
            or name in self._python_scanner.get_local_variables(line)
            or name in self._get_builtins().members
            or name in self._session.bindings
            or (use.callee and name in use.callee.symbol.keywords)
            or self._session.get_unbound_name(name) != UNKNOWN
        )
        if is_known:
            return Validity.VALID
        # An argument of a function whose parameters are unknown may start a keyword.
        may_be_keyword = use.callee and use.callee.symbol.kind == Kind.UNKNOWN
        is_operand = line.startswith(("(", ".", "["), use.end)
        is_new = may_be_keyword or _TARGET_CONTEXT.fullmatch(line, 0, use.start)
        return None if is_new and not is_operand else Validity.UNVERIFIED

    @override
    def _complete_use(self, text: str, use: NameUse) -> Sequence[NameCandidate]:
        prefix = text[use.start :]
        if use.is_string or use.previous_token in _DECLARING_KEYWORDS or _ESCAPE.match(text):
            return ()
        if position := _find_import_position(text, use):
            return complete_prefix(prefix, self._list_import_groups(position))
        if use.receiver:
            candidates = self._complete_member(use.receiver, prefix)
        else:
            candidates = self._complete_operand(text, use)
        if _INSPECTED_VALUE.search(text):
            return [candidate._replace(suffix="") for candidate in candidates]
        return candidates

    def _complete_operand(self, text: str, use: NameUse) -> list[NameCandidate]:
        """Return the variables, built-ins and keyword arguments for the prefix of `use`."""
        prefix = text[use.start :]
        groups = self._list_variable_groups(prefix) if prefix or _expects_operand(use) else []
        if prefix and _expects_operand(use):
            suffixes = _OPERAND_KEYWORDS | ({} if use.previous_token else _STATEMENT_KEYWORDS)
            table = create_ranked_table([name for name in suffixes if name.startswith(prefix)])
            groups.append(NameGroup(table, _KEYWORD_WEIGHT, suffixes.__getitem__))
        if use.callee and (keywords := use.callee.symbol.keywords):
            unused = [name for name in keywords if not re.search(rf"\b{name}\s*=(?!=)", text)]
            is_first = use.previous_token == "("
            weight = _FIRST_KEYWORD_ARGUMENT_WEIGHT if is_first else _KEYWORD_ARGUMENT_WEIGHT
            groups.append(NameGroup(create_ranked_table(unused), weight, lambda _: "="))
        return complete_prefix(prefix, groups, _OTHER_NAME_WEIGHT)

    def _check_clause(self) -> Validity:
        """A clause such as `except` continues a block, so it is invalid at the primary prompt."""
        prompt = self._prompt.text.rstrip()
        if prompt.endswith(">>>"):
            return Validity.INVALID
        return Validity.VALID if prompt.endswith(("...", "...:")) else Validity.UNVERIFIED

    def _check_import(self, position: _ImportPosition, name: str) -> Validity:
        is_imported = (position.parent, name) in self._imported_names
        if not position.parent:
            index = self._modules.get_index()
            table = index.names if index else self._modules.standard_modules.submodule_table
            is_predicted = name in _BUNDLE_PACKAGES and self._modules.is_remote
            is_listed = table.check_name(name) or is_predicted
            is_complete = index is not None and index.is_complete
        else:
            scope = self._session.get_scope(position.parent) or Scope()
            is_member = position.allows_members and name in scope.members
            is_listed = is_member or name in scope.submodules
            is_complete = bool(scope.members) and "__getattr__" not in scope.members
            if scope.is_complete and not self._modules.has_other_version():
                is_imported, is_complete = False, True
        if is_listed or is_imported:
            return Validity.VALID
        return Validity.INVALID if is_complete and name[0] != "_" else Validity.UNVERIFIED

    def _list_import_groups(self, position: _ImportPosition) -> list[NameGroup]:
        if not position.parent:
            index = self._modules.get_index()
            standard_names = self._modules.standard_modules.submodule_table
            return [NameGroup(index.names if index else standard_names)]
        if not (scope := self._session.get_scope(position.parent)):
            return []
        submodules = NameGroup(scope.submodule_table, _SUBMODULE_WEIGHT)
        return [submodules, *[NameGroup(scope.member_table)] * position.allows_members]

    def _list_variable_groups(self, prefix: str) -> list[NameGroup]:
        session = self._session
        names = [name for name in reversed(session.bindings) if name.startswith(prefix)]

        def get_suffix(name: str) -> str:
            return (session.find_variable(name) or UNKNOWN).suffix

        if not prefix:
            table = create_ranked_table(names[:_RECENT_VARIABLE_COUNT])
            return [NameGroup(table, _RECENT_VARIABLE_WEIGHT, get_suffix)]
        groups = [NameGroup(create_ranked_table(names), _VARIABLE_WEIGHT, get_suffix)]
        for module in (*session.star_modules, BUILTINS):
            if scope := session.get_scope(module):
                groups.append(_create_member_group(scope.member_table, scope.members))
        return groups

    def _get_builtins(self) -> Scope:
        return self._session.get_scope(BUILTINS) or Scope()


def _create_member_group(table: NameTable, members: Mapping[str, Symbol]) -> NameGroup:
    def get_suffix(name: str) -> str:
        """A lowercase class, such as `range`, is used like a function."""
        return "(" if members[name].kind == Kind.CLASS and name.islower() else members[name].suffix

    return NameGroup(table, _BUILTIN_WEIGHT, get_suffix)


def _expects_operand(use: NameUse) -> bool:
    return use.previous_token in ("", "(", "[", ",", "=", "in", "if", "not", "return", "del")


def _find_import_position(line: str, use: NameUse) -> _ImportPosition | None:
    """Return what `use` names in an import statement, or None if it is not imported."""
    if "import" not in line and "from" not in line:
        return None
    if not (match := _IMPORT.search(line[: use.start])):
        return None
    if match["module"]:
        return _ImportPosition(match["module"], allows_members=True)
    return _ImportPosition(match["package"].removesuffix("."), allows_members=False)
