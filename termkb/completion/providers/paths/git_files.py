"""Reads a repository's tracked, changed and staged files."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from termkb.completion.providers.git_runner import find_work_tree, run_git
from termkb.completion.providers.paths.path_keys import add_slash, split_path
from termkb.completion.providers.paths.path_table import PathEntry, PathTable, read_entry
from termkb.completion.providers.throttle import compute_next_scan_time, iter_throttled

_TIMEOUT_SECONDS = 5.0
_MAX_STATUS_RECORD_COUNT = 20_000
_STATUS_ARGUMENTS = ("status", "-z", "--no-renames", "--untracked-files=all")


class GitStatus(NamedTuple):
    #: Each has the files, and the directories that contain them.
    changed: PathTable
    staged: PathTable
    #: False if git failed or timed out, or if it reported too many files.
    is_complete: bool
    #: On the monotonic clock.
    next_scan_time: float


def find_repository_root(cwd: str) -> str | None:
    """Return the physical path of the work tree that contains `cwd`, with a final slash."""
    root = find_work_tree(cwd)
    return None if root is None else add_slash(root)


def load_git_status(cwd: str, _previous: GitStatus | None) -> GitStatus | None:
    if (root := find_repository_root(cwd)) is None:
        return None
    start_time = time.monotonic()
    output = run_git(root, *_STATUS_ARGUMENTS, timeout_seconds=_TIMEOUT_SECONDS)
    # A record is a status letter for the index, one for the work tree, a space and the path.
    records = list(iter_throttled(islice(_iter_records(output or b""), _MAX_STATUS_RECORD_COUNT)))
    changed = (record[3:] for record in records if record[1] != " ")
    staged = (record[3:] for record in records if record[0] not in " ?")
    return GitStatus(
        PathTable(_iter_entries(root, changed)),
        PathTable(_iter_entries(root, staged)),
        is_complete=output is not None and len(records) < _MAX_STATUS_RECORD_COUNT,
        next_scan_time=compute_next_scan_time(start_time),
    )


def read_tracked_files(root: str) -> bytes | None:
    """Return the NUL-terminated paths of the tracked files; None if git fails."""
    arguments = ("ls-files", "-z", "--cached", "--recurse-submodules")
    return run_git(root, *arguments, timeout_seconds=_TIMEOUT_SECONDS)


def iter_tracked_entries(root: str, tracked_files: bytes) -> Iterator[PathEntry]:
    """Yield the entries of the result of `read_tracked_files`, and those of their directories."""
    return _iter_entries(root, _iter_records(tracked_files))


def read_index_signature(root: str) -> tuple[int, int] | None:
    """Return a value that changes whenever git writes the index of the work tree `root`."""
    git_directory = f"{root}.git"
    try:
        if os.path.isfile(git_directory):  # a linked work tree or a submodule
            with open(git_directory, "rb") as file:
                target = os.fsdecode(file.readline(4096)).removeprefix("gitdir: ").rstrip("\r\n")
            git_directory = os.path.join(root, target)
        status = os.stat(f"{git_directory}/index")
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def _iter_records(output: bytes) -> Iterator[str]:
    return (os.fsdecode(match[0]) for match in re.finditer(rb"[^\0]+", output))


def _iter_entries(root: str, relative_paths: Iterable[str]) -> Iterator[PathEntry]:
    """Yield the entry of each of `relative_paths`, and once that of each ancestor below `root`."""
    seen_directories = {""}
    for path in relative_paths:
        yield read_entry(root + path)
        while (path := split_path(path)[0]) not in seen_directories:
            seen_directories.add(path)
            yield read_entry(root + path)
