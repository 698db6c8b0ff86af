"""The scripts of the nearest package.json."""

import os
lazy import json

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import (
    NameListProvider,
    get_option_paths,
    get_program_name,
    has_option,
)
from termkb.completion.providers.name_table import HIDDEN, NameTable, get_rank_weight
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader

#: With these, the script belongs to another package of the workspace.
_WORKSPACE_OPTIONS = frozenset(
    ("-w", "--workspace", "--workspaces", "--workspace-root", "-F", "--filter", "-r", "--recursive")
)
#: The factor of the weight of a script that runs automatically before or after another.
_HOOK_FACTOR = 0.1


class NpmScriptProvider(NameListProvider[str]):
    argument_types = (ArgumentType.NPM_SCRIPT,)

    def get_key(self, context: CompletionContext) -> str | None:
        if has_option(context, _WORKSPACE_OPTIONS):
            return None
        directories = get_option_paths(context, ("-C", "--prefix", "--cwd", "--dir"))
        return os.path.join(self.environment.cwd, *directories[-1:])

    def load_weights(self, key: str, reader: SourceReader) -> dict[str, float]:
        if (path := reader.find_nearest_file(key, ("package.json",))) is None:
            return {}
        weights = {"env": HIDDEN}  # built into npm
        match json.loads(reader.read_text(path)):
            case {"scripts": dict(scripts)}:
                for rank, name in enumerate(reader.iter_items(scripts)):
                    base_name = name.removeprefix("pre").removeprefix("post")
                    factor = _HOOK_FACTOR if base_name != name and base_name in scripts else 1
                    is_comment = name.startswith(("//", "#"))
                    weights[name] = HIDDEN if is_comment else factor * get_rank_weight(rank) ** 0.5
        return weights

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        # yarn, pnpm and bun also run the programs of dependencies.
        return False if get_program_name(request.context) == "npm" else None
