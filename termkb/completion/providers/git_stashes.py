"""Git's stash entries."""

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import NameListProvider
from termkb.completion.providers.git_repository import (
    get_git_directory,
    is_in_repository,
    iter_git_records,
)
from termkb.completion.providers.name_table import HIDDEN, NameTable, get_rank_weight
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader

_STASH_ARGUMENTS = ("log", "--format=%H", "--ignore-missing", "refs/stash", "--")


class GitStashProvider(NameListProvider[str]):
    argument_types = (ArgumentType.GIT_STASH,)
    corrects_typos = False  # `git stash drop` must not get a neighboring index

    def get_key(self, context: CompletionContext) -> str | None:
        return get_git_directory(self.environment.cwd, context)

    def load_weights(self, key: str, reader: SourceReader) -> dict[str, float]:
        weights: dict[str, float] = {}
        if is_in_repository(key, reader):
            for index, _ in enumerate(iter_git_records(key, reader, *_STASH_ARGUMENTS)):
                weights |= {f"stash@{{{index}}}": get_rank_weight(index), str(index): HIDDEN}
                weights["stash"] = HIDDEN
        return weights

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        index_text = request.text.removeprefix("stash@{").removesuffix("}")
        return False if index_text.isdecimal() else None  # a date or a commit
