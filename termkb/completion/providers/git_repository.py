"""What the git providers share: the directory of a command, and git's output as records."""

import os
import time
from collections.abc import Iterator

from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import get_option_paths, has_option
from termkb.completion.providers.git_runner import find_work_tree, run_git
from termkb.completion.providers.source_reader import SourceReader

#: These have a `-C` of their own, which names no directory.
_COMMANDS_WITH_C_OPTION = frozenset(("blame", "branch", "commit", "notes", "rebase", "switch"))


def get_git_directory(cwd: str, context: CompletionContext) -> str | None:
    """Return the directory in which git would run; None if its repository is unknown."""
    directories = get_option_paths(context, ("-C",))
    is_ambiguous = directories and not _COMMANDS_WITH_C_OPTION.isdisjoint(context.command)
    if is_ambiguous or has_option(context, ("--git-dir",)):
        return None
    return os.path.join(cwd, *directories)


def is_in_repository(directory: str, reader: SourceReader) -> bool:
    """Return whether `directory` is in a work tree or may be a bare repository."""
    reader.mark_volatile()
    return find_work_tree(directory) is not None or os.path.exists(f"{directory}/HEAD")


def iter_git_records(
    directory: str, reader: SourceReader, *arguments: str, separator: bytes = b"\n"
) -> Iterator[str]:
    """Yield the output of `git ARGUMENTS`, split at `separator`; nothing if git fails."""
    reader.mark_volatile()
    timeout_seconds = reader.deadline - time.monotonic()
    if (output := run_git(directory, *arguments, timeout_seconds=timeout_seconds)) is None:
        reader.mark_incomplete()
        return iter(())
    return map(os.fsdecode, reader.iter_items(filter(None, output.split(separator))))


def read_git_config(directory: str, reader: SourceReader) -> dict[str, str]:
    records = iter_git_records(directory, reader, "config", "-z", separator=b"\0")
    return {key: value for key, _, value in (record.partition("\n") for record in records)}


def list_remotes(config: dict[str, str]) -> list[str]:
    return [
        key.removeprefix("remote.").removesuffix(".url")
        for key in config
        if key.startswith("remote.") and key.endswith(".url")
    ]
