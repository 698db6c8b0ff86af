"""The targets of a makefile, found without running make."""

import os
import re
from typing import NamedTuple

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import CachedProvider, get_option_paths
from termkb.completion.providers.name_table import HIDDEN, NameTable, get_rank_weight
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader

_MAKEFILE_NAMES = ("GNUmakefile", "makefile", "Makefile")
#: From a file with one of these, a built-in rule makes the target without the extension.
_SOURCE_EXTENSIONS = (".c", ".cc", ".cpp", ".C", ".f", ".F", ".l", ".o", ".s", ".S", ".sh", ".y")
_IGNORED_DIRECTIVES = (
    *("ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"),
    *("export", "unexport", "undefine", "vpath"),
)
_MESSAGE_FUNCTIONS = ("$(info ", "$(warning ", "$(error ")
_MAX_EXPANSION_DEPTH = 5
_MAX_EXPANSION_LENGTH = 2**14
_MAX_PATTERN_COUNT = 100
#: The factor of the weight of a target that looks like a file's name.
_FILE_TARGET_FACTOR = 0.1

_DEFINE = re.compile(r"(?:(?:override|export)\s+)*define\s+([^\s:?+!=]+)")
_ASSIGNMENT = re.compile(r"(?:(?:override|export)\s+)*([^\s:?+!=]++)\s*+(:{0,3}=|[?+!]=)(.*)")
_RULE = re.compile(r"((?:\$\([^()]*+\)|\\.|[^:])++):(.*)")
_REFERENCE = re.compile(r"\$[({]([\w.-]++)[)}]")


class MakeTargets(NamedTuple):
    table: NameTable
    #: The text before and after the `%` of each pattern rule.
    patterns: tuple[tuple[str, str], ...]


#: The directory in which make runs, and the values of `-f`.
type _Key = tuple[str, tuple[str, ...]]


class MakeTargetProvider(CachedProvider[_Key, MakeTargets]):
    argument_types = (ArgumentType.MAKE_TARGET,)

    def get_key(self, context: CompletionContext) -> _Key:
        directories = get_option_paths(context, ("-C", "--directory"))
        makefiles = get_option_paths(context, ("-f", "--file", "--makefile"))
        return os.path.join(self.environment.cwd, *directories), makefiles

    def load_value(self, key: _Key, reader: SourceReader) -> MakeTargets:
        directory, makefiles = key
        parser = _MakefileParser(directory, reader)
        if not makefiles and (default_makefile := reader.find_file(directory, _MAKEFILE_NAMES)):
            makefiles = (default_makefile,)
        for makefile in makefiles:
            parser.read_makefile(os.path.join(directory, makefile), is_required=True)
        for entry in reader.iter_directory(directory):
            if entry.name.endswith(_SOURCE_EXTENSIONS):
                parser.weights.setdefault(os.path.splitext(entry.name)[0], HIDDEN)
        return MakeTargets(NameTable(parser.weights), tuple(parser.patterns))

    def get_table(self, value: MakeTargets, request: Request) -> NameTable:
        return value.table

    def check_unlisted_value(self, value: MakeTargets, request: Request) -> bool | None:
        text = request.text
        if "=" in text:
            return True
        may_match_rule = _is_file_name(text) or any(
            text.startswith(prefix) and text.endswith(suffix) for prefix, suffix in value.patterns
        )
        return None if may_match_rule else False


class _MakefileParser:
    """Reads both branches of each conditional, and expands variables that have one value."""

    def __init__(self, directory: str, reader: SourceReader) -> None:
        self.weights: dict[str, float] = {}
        self.patterns: set[tuple[str, str]] = set()
        self._directory = directory
        self._reader = reader
        self._visited_paths: set[str] = set()
        #: None if the value is computed, or is assigned more than once.
        self._variables: dict[str, str | None] = {"CURDIR": directory}

    def read_makefile(self, path: str, is_required: bool) -> None:
        if path in self._visited_paths:
            return
        self._visited_paths.add(path)
        if is_required and not self._reader.track_path(path):
            self._reader.mark_incomplete()  # a rule may generate it, or `-I` may find it
        define_depth = 0
        text = self._reader.read_text(path).replace("\\\n", " ")
        for raw_line in self._reader.iter_items(text.split("\n")):
            if raw_line.startswith("\t") or not (line := raw_line.partition("#")[0].strip()):
                continue
            if match := _DEFINE.match(line):
                self._variables[match[1]] = None
                define_depth += 1
            elif define_depth:
                define_depth -= line == "endef"
            else:
                self._parse_line(line)

    def _parse_line(self, line: str) -> None:
        directive = line.split(maxsplit=1)[0].partition("(")[0]
        if match := _ASSIGNMENT.match(line):
            name, operator, value = match.groups()
            is_known = operator != "!=" and name not in self._variables
            self._variables[name] = value.strip() if is_known else None
        elif directive in ("include", "-include", "sinclude"):
            for pattern in self._expand_words(line.removeprefix(directive)):
                for path in self._reader.expand_glob(os.path.join(self._directory, pattern)):
                    self.read_makefile(os.path.normpath(path), is_required=directive == "include")
        elif directive in _IGNORED_DIRECTIVES or line.startswith(_MESSAGE_FUNCTIONS):
            pass
        elif match := _RULE.match(line):
            self._parse_rule(match[1].removesuffix("&"), match[2].lstrip(":").strip())
        elif "$" in line:  # such as `$(eval ...)`
            self._reader.mark_incomplete()

    def _parse_rule(self, targets: str, prerequisites: str) -> None:
        if _ASSIGNMENT.match(prerequisites.partition(";")[0]):  # a target-specific variable
            return
        for target in self._expand_words(targets):
            if target == ".PHONY":
                for name in self._expand_words(prerequisites):
                    self.weights.setdefault(name, HIDDEN)
            elif target == ".DEFAULT" or len(self.patterns) >= _MAX_PATTERN_COUNT:
                self._reader.mark_incomplete()
            elif "%" in target:
                prefix, _, suffix = target.partition("%")
                self.patterns.add((prefix, suffix))
            elif not self.weights.get(target) and not target.startswith("."):
                factor = _FILE_TARGET_FACTOR if _is_file_name(target) else 1
                self.weights[target] = factor * get_rank_weight(len(self.weights)) ** 0.5

    def _expand_words(self, text: str) -> list[str]:
        """Return the words of `text`, up to the first that cannot be expanded."""
        for _ in range(_MAX_EXPANSION_DEPTH):
            values = (self._variables.get(name) or "" for name in _REFERENCE.findall(text))
            if sum(map(len, values)) > _MAX_EXPANSION_LENGTH:
                break
            text = _REFERENCE.sub(self._get_replacement, text)
        known_text, reference_start, _ = text.partition("$")
        words = known_text.replace("\\:", ":").split()
        if not reference_start:
            return words
        self._reader.mark_incomplete()
        return words if known_text[-1:].isspace() else words[:-1]

    def _get_replacement(self, reference: re.Match[str]) -> str:
        value = self._variables.get(reference[1])
        return reference[0] if value is None else value


def _is_file_name(target: str) -> bool:
    return "." in target or "/" in target
