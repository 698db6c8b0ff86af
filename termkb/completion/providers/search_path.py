"""Lists the executable files on a shell's PATH."""

import os
from collections.abc import Iterable, Iterator

from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.source_reader import SourceReader


def split_search_path(environment: ShellEnvironment) -> tuple[str, ...]:
    """Return the distinct directories of the shell's PATH, as absolute paths."""
    search_path = environment.search_path
    entries = os.get_exec_path() if search_path is None else search_path.split(os.pathsep)
    paths = (os.path.expanduser(entry) if entry.startswith("~/") else entry for entry in entries)
    return tuple(dict.fromkeys(os.path.join(environment.cwd, path) for path in paths))


def iter_programs(
    directories: Iterable[str], reader: SourceReader, prefix: str = ""
) -> Iterator[str]:
    """Yield the name of each executable file in `directories` that starts with `prefix`."""
    for directory in directories:
        for entry in reader.iter_directory(directory):
            if not entry.name.startswith(prefix):
                continue
            if not os.access(entry.path, os.X_OK):
                reader.track_path(entry.path)  # `chmod +x` does not change the directory
            elif entry.is_file():
                yield entry.name
