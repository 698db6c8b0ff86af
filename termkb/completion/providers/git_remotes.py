"""Git's remotes."""

from collections import Counter

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import NameListProvider
from termkb.completion.providers.git_repository import (
    get_git_directory,
    is_in_repository,
    list_remotes,
    read_git_config,
)
from termkb.completion.providers.name_table import HIDDEN, NameTable
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader


class GitRemoteProvider(NameListProvider[str]):
    argument_types = (ArgumentType.GIT_REMOTE,)

    def get_key(self, context: CompletionContext) -> str | None:
        return get_git_directory(self.environment.cwd, context)

    def load_weights(self, key: str, reader: SourceReader) -> dict[str, float]:
        """Weight each remote by the number of branches that track it."""
        config = read_git_config(key, reader) if is_in_repository(key, reader) else {}
        counts = Counter(
            value for name, value in config.items() if name.endswith((".remote", ".pushdefault"))
        )
        groups = (name.removeprefix("remotes.") for name in config if name.startswith("remotes."))
        weights = {name: 1.0 + (name == "origin") + counts[name] for name in list_remotes(config)}
        return dict.fromkeys(groups, HIDDEN) | weights

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        is_url_or_path = "/" in request.text or ":" in request.text or "." in request.text
        return None if is_url_or_path else False
