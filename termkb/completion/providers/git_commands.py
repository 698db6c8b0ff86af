"""Git's subcommands: its own, its aliases, and the `git-*` programs on PATH."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import CachedProvider
from termkb.completion.providers.git_repository import (
    get_git_directory,
    iter_git_records,
    read_git_config,
)
from termkb.completion.providers.name_table import HIDDEN, NameTable, get_length_weight
from termkb.completion.providers.provider import Request
from termkb.completion.providers.search_path import iter_programs, split_search_path
from termkb.completion.providers.source_reader import SourceReader

_GIT_CONTEXT = CompletionContext(("git",), None, None)
#: The weight of one of git's own commands, relative to one that the user added.
_BUILTIN_FACTOR = 0.3

#: The directory in which git runs, and the directories of PATH.
type _Key = tuple[str, tuple[str, ...]]


class GitCommands(NamedTuple):
    table: NameTable
    aliases: Mapping[str, str]


class GitCommandProvider(CachedProvider[_Key, GitCommands]):
    argument_types = (ArgumentType.GIT_COMMAND,)

    def get_aliases(self) -> Mapping[str, str]:
        """Return the expansion of each alias that git would use in the shell's directory."""
        snapshot, _ = self.get_snapshot(_GIT_CONTEXT)
        return snapshot.value.aliases if snapshot else {}

    def get_key(self, context: CompletionContext) -> _Key | None:
        directory = get_git_directory(self.environment.cwd, context)
        return None if directory is None else (directory, split_search_path(self.environment))

    def load_value(self, key: _Key, reader: SourceReader) -> GitCommands:
        directory, search_path = key
        weights = {
            name: HIDDEN if "--" in name else _BUILTIN_FACTOR * get_length_weight(name)
            for name in iter_git_records(os.sep, reader, "--list-cmds=main")
        }
        for program in iter_programs(search_path, reader, prefix="git-"):
            name = program.removeprefix("git-")
            weights.setdefault(name, get_length_weight(name))
        aliases = {
            name: expansion
            for setting, expansion in read_git_config(directory, reader).items()
            if (name := setting.removeprefix("alias.")) != setting
            and name not in weights  # git ignores an alias that hides a command
        }
        weights |= {name: get_length_weight(name) for name in aliases}
        return GitCommands(NameTable(weights), aliases)

    def get_table(self, value: GitCommands, request: Request) -> NameTable:
        return value.table

    def check_unlisted_value(self, value: GitCommands, request: Request) -> bool | None:
        return request.text.lower() in value.aliases  # config keys ignore letter case
