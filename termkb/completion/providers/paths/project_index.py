"""Indexes the files of the repository around a directory, or else a bounded part of its tree."""

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from termkb.completion.providers.paths.directory_listing import iter_entries
from termkb.completion.providers.paths.git_files import (
    find_repository_root,
    iter_tracked_entries,
    read_index_signature,
    read_tracked_files,
)
from termkb.completion.providers.paths.path_keys import add_slash, split_path
from termkb.completion.providers.paths.path_table import PathEntry, PathTable
from termkb.completion.providers.throttle import compute_next_scan_time

#: A larger index is not rebuilt only to update its modification times.
_MAX_RESCAN_ROW_COUNT = 10_000
_MAX_WALK_ENTRY_COUNT = 3000
_MAX_WALK_DEPTH = 6
#: The home directory and its ancestors are no project.
_MAX_HOME_WALK_DEPTH = 2
_GENERATED_DIRECTORIES = frozenset({"node_modules/", "__pycache__/", "venv/", "site-packages/"})


class ProjectIndex(NamedTuple):
    #: The physical path, with a final slash.
    root: str
    #: In a repository, only the tracked files. `GitStatus` has the untracked ones.
    table: PathTable
    #: Of git's index file, and of its list of paths. None if the tree was walked.
    signature: tuple[int, int] | None
    checksum: int | None
    #: On the monotonic clock.
    next_scan_time: float
    #: Whether a scan is due, but was postponed until `next_scan_time`.
    is_stale: bool = False


def load_project_index(cwd: str, previous: ProjectIndex | None) -> ProjectIndex:
    """Return the index for `cwd`. `previous` is reused if it has the same root and is current."""
    start_time = time.monotonic()
    repository_root = find_repository_root(cwd)
    root = repository_root or add_slash(os.path.realpath(cwd))
    signature = read_index_signature(root) if repository_root else None
    previous = previous if previous and previous.root == root else None
    if previous and signature and signature == previous.signature:
        return previous
    is_postponed = previous is not None and start_time < previous.next_scan_time
    if previous and previous.is_stale and is_postponed:
        return previous

    tracked_files = read_tracked_files(root) if repository_root else None
    checksum = None if tracked_files is None else crc32(tracked_files)
    if previous and checksum == previous.checksum and len(previous.table) > _MAX_RESCAN_ROW_COUNT:
        return previous._replace(signature=signature, is_stale=False)
    if previous and is_postponed:
        return previous._replace(is_stale=True)
    if tracked_files is None:
        signature, table = None, PathTable(islice(_walk_tree(root), _MAX_WALK_ENTRY_COUNT))
    else:
        table = PathTable(iter_tracked_entries(root, tracked_files))
    return ProjectIndex(root, table, signature, checksum, compute_next_scan_time(start_time))


def _walk_tree(root: str) -> Iterator[PathEntry]:
    """Yield entries breadth-first, without entering links, mounts and hidden directories."""
    contains_home = add_slash(os.path.realpath(os.path.expanduser("~"))).startswith(root)
    max_depth = _MAX_HOME_WALK_DEPTH if contains_home else _MAX_WALK_DEPTH
    device = os.stat(root).st_dev
    queue = deque([(root, 1)])
    while queue:
        directory, depth = queue.popleft()
        with suppress(OSError):
            # Without its final slash, a link reports its own status.
            path = directory.removesuffix("/") or "/"
            if os.path.islink(path) or os.stat(path).st_dev != device:
                continue
            for entry in iter_entries(directory):
                yield entry
                name = split_path(entry.path)[1]
                is_excluded = name.startswith(".") or name in _GENERATED_DIRECTORIES
                if name.endswith("/") and depth < max_depth and not is_excluded:
                    queue.append((entry.path, depth + 1))
