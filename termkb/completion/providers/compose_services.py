"""The services of a Compose project."""

import os
import re

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import (
    NameListProvider,
    get_option_paths,
    has_option,
)
from termkb.completion.providers.name_table import NameTable
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader

_FILE_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
_OVERRIDE_FILE_NAMES = tuple(name.replace(".", ".override.") for name in _FILE_NAMES)
_KEY = re.compile(r"""(['"]?)([\w.-]++)\1\s*+:(?:\s++(?:[&!]\S++\s*+)?(.*)|$)""")

#: The project's directory or one below it, and the values of `--file`.
type _Key = tuple[str, tuple[str, ...]]


class ComposeServiceProvider(NameListProvider[_Key]):
    argument_types = (ArgumentType.COMPOSE_SERVICE,)

    def get_key(self, context: CompletionContext) -> _Key:
        cwd = self.environment.cwd
        paths = tuple(os.path.join(cwd, p) for p in get_option_paths(context, ("-f", "--file")))
        return os.path.join(cwd, *get_option_paths(context, ("--project-directory",))), paths

    def load_weights(self, key: _Key, reader: SourceReader) -> dict[str, float]:
        directory, paths = key
        if not paths:
            if "COMPOSE_FILE" in reader.read_text(os.path.join(directory, ".env")):
                reader.mark_incomplete()
            if path := reader.find_nearest_file(directory, _FILE_NAMES):
                override_path = reader.find_file(os.path.dirname(path), _OVERRIDE_FILE_NAMES)
                paths = (path, override_path) if override_path else (path,)
        return {name: 1.0 for path in paths for name in _read_services(path, reader)}

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        has_other_files = "COMPOSE_FILE" in (self.environment.variable_names or ())
        has_other_project = has_option(request.context, ("-p", "--project-name", "--env-file"))
        return None if has_other_files or has_other_project else False


def _read_services(path: str, reader: SourceReader) -> list[str]:
    """Return the keys of the block mapping `services`. Other YAML forms make it incomplete."""
    names = []
    section, service_indent = "", 0
    for line in reader.iter_lines(path):
        if not (content := line.strip()) or content[0] == "#":
            continue
        indent, match = len(line) - len(line.lstrip()), _KEY.match(content)
        if indent == 0:
            section, service_indent = match[2] if match else "", 0
            has_inline_value = match and (match[3] or "#")[0] != "#"
            if section == "include" or (section == "services" and has_inline_value):
                reader.mark_incomplete()
                section = ""
        elif section == "services" and indent == (service_indent := service_indent or indent):
            if match:
                names.append(match[2])
            else:  # such as the merge key `<<`
                reader.mark_incomplete()
    if not names:
        reader.mark_incomplete()
    return names
