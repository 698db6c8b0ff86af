"""The recipes of a justfile, found without running just."""

import os
import re

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import (
    NameListProvider,
    get_option_paths,
    has_option,
)
from termkb.completion.providers.name_table import HIDDEN, NameTable
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader

_JUSTFILE_NAMES = ("justfile", "Justfile", "JUSTFILE", ".justfile", ".Justfile", ".JUSTFILE")
_NAME = r"([A-Za-z_][\w-]*+)"
_IMPORT = re.compile(r"""import\??\s+['"](.+?)['"]""")
_ALIAS_OR_MODULE = re.compile(rf"(?:alias|mod\??)\s+{_NAME}\s*+(?::=|['\"#]|$)")
_RECIPE = re.compile(rf"""@?{_NAME}(?:"[^"]*+"|'[^']*+'|[^:'"#])*+:(?!=)""")
_PRIVATE_ATTRIBUTE = re.compile(r"[\[,]\s*+private\s*+[\],]")
_MULTILINE_DELIMITER = re.compile("'''|\"\"\"|```")

#: The shell's directory, and the values of `--justfile`.
type _Key = tuple[str, tuple[str, ...]]


class JustRecipeProvider(NameListProvider[_Key]):
    argument_types = (ArgumentType.JUST_RECIPE,)

    def get_key(self, context: CompletionContext) -> _Key | None:
        if has_option(context, ("-g", "--global-justfile")):
            return None
        return self.environment.cwd, get_option_paths(context, ("-f", "--justfile"))

    def load_weights(self, key: _Key, reader: SourceReader) -> dict[str, float]:
        directory, justfiles = key
        path = justfiles[-1] if justfiles else reader.find_nearest_file(directory, _JUSTFILE_NAMES)
        weights: dict[str, float] = {}
        paths = [os.path.join(directory, path)] if path else []
        for path in reader.iter_items(paths):  # which grows with each import
            imported_paths = _read_justfile(path, reader, weights)
            paths += [item for item in imported_paths if item not in paths]
        return weights

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        text = request.text
        if "=" in text:
            return True
        # A later word may be a recipe's argument, and a path selects another justfile.
        return None if request.context.operands or "::" in text or "/" in text else False


def _read_justfile(path: str, reader: SourceReader, weights: dict[str, float]) -> list[str]:
    """Add the recipes, aliases and modules of `path` to `weights`, and return its imports."""
    imported_paths = []
    is_private, open_delimiter = False, ""
    for line in reader.iter_items(reader.read_text(path).replace("\\\n", " ").split("\n")):
        if open_delimiter:
            open_delimiter = "" if open_delimiter in line else open_delimiter
        elif not line or line[0] in " \t#":
            continue
        elif line[0] == "[":
            is_private = is_private or bool(_PRIVATE_ATTRIBUTE.search(line))
        elif match := _IMPORT.match(line):
            imported_path = os.path.join(os.path.dirname(path), os.path.expanduser(match[1]))
            imported_paths.append(os.path.normpath(imported_path))
        elif match := _ALIAS_OR_MODULE.match(line) or _RECIPE.match(line):
            weights[match[1]] = HIDDEN if is_private or match[1][0] == "_" else 1.0
            is_private = False
        elif line.split()[:2] == ["set", "fallback"]:
            reader.mark_incomplete()
        else:
            delimiters = _MULTILINE_DELIMITER.findall(line)
            is_private, open_delimiter = False, delimiters[-1] if len(delimiters) % 2 else ""
    return imported_paths
