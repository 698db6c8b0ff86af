"""The tasks and scripts of the nearest pyproject.toml."""

import os
from typing import Any
lazy import tomllib

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import (
    NameListProvider,
    get_option_paths,
    get_program_name,
)
from termkb.completion.providers.name_table import HIDDEN
from termkb.completion.providers.source_reader import SourceReader

_ENTRY_POINT_TABLES = ("project.scripts", "project.gui-scripts")
#: By runner, the tables whose keys it runs. Any other runner has `_ENTRY_POINT_TABLES`.
_TASK_TABLES = {
    "hatch": (*_ENTRY_POINT_TABLES, "tool.hatch.envs.default.scripts"),
    "pdm": (*_ENTRY_POINT_TABLES, "tool.pdm.scripts"),
    "pixi": (*_ENTRY_POINT_TABLES, "tool.pixi.tasks"),
    "poe": ("tool.poe.tasks",),
    "poetry": (*_ENTRY_POINT_TABLES, "tool.poetry.scripts"),
    "rye": (*_ENTRY_POINT_TABLES, "tool.rye.scripts"),
    "task": ("tool.taskipy.tasks",),
}

#: The project's directory or one below it, and the runner.
type _Key = tuple[str, str]


class PyprojectTaskProvider(NameListProvider[_Key]):
    argument_types = (ArgumentType.PYPROJECT_TASK,)

    def get_key(self, context: CompletionContext) -> _Key:
        directories = get_option_paths(context, ("-C", "--directory", "--project"))
        return os.path.join(self.environment.cwd, *directories), get_program_name(context)

    def load_weights(self, key: _Key, reader: SourceReader) -> dict[str, float]:
        directory, runner = key
        path = reader.find_nearest_file(directory, ("pyproject.toml",))
        document = tomllib.loads(reader.read_text(path)) if path else {}
        # Other runners also run any program, and other poe settings may include more tasks.
        if runner != "poe" or _get_table(document, "tool.poe").keys() != {"tasks"}:
            reader.mark_incomplete()
        return {
            name: HIDDEN if name.startswith("_") else 1.0
            for table_name in _TASK_TABLES.get(runner, _ENTRY_POINT_TABLES)
            for name in _get_table(document, table_name)
        }


def _get_table(document: dict[str, Any], dotted_name: str) -> dict[str, Any]:
    for name in dotted_name.split("."):
        document = table if isinstance(table := document.get(name), dict) else {}
    return document
