"""The background caches from which paths are completed."""

import os
import time
from collections.abc import Sequence

from termkb.completion.background_cache import BackgroundCache, SharedValues
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.paths.directory_listing import DirectoryListing, load_listing
from termkb.completion.providers.paths.existence_cache import ExistenceCache
from termkb.completion.providers.paths.git_files import (
    GitStatus,
    find_repository_root,
    load_git_status,
)
from termkb.completion.providers.paths.path_keys import add_slash
from termkb.completion.providers.paths.path_table import PathTable
from termkb.completion.providers.paths.path_usage import MAX_LINE_COUNT, PathUsage, build_usage
from termkb.completion.providers.paths.project_index import ProjectIndex, load_project_index
from termkb.completion.providers.paths.working_set import build_working_set
from termkb.history.profile_history import HistoryLine

_MAX_LISTING_COUNT = 64
#: By root. The directories of one repository share its index, and so do a server's panes.
_shared_indexes = SharedValues[str, ProjectIndex](max_size=3)


class PathSources:
    """Every method returns at once. A value is None until its first load ends."""

    def __init__(self) -> None:
        self.environment = ShellEnvironment("/")
        self._history: Sequence[HistoryLine] = ()
        self._latest_index: ProjectIndex | None = None
        self._latest_status_by_cwd: dict[str, GitStatus | None] = {}
        #: The result of a slow `git status`, which only a request for a git type runs again.
        self._reused_status: GitStatus | None = None
        self._listings = BackgroundCache(load_listing, _MAX_LISTING_COUNT)
        self._existence = ExistenceCache()
        self._indexes = BackgroundCache(self._load_index, 3)
        self._statuses = BackgroundCache(self._load_status, 3)
        self._usages = BackgroundCache(self._load_usage, 3)
        self._working_sets = BackgroundCache(self._load_working_set, 3)

    def start_prompt(self, environment: ShellEnvironment, history: Sequence[HistoryLine]) -> None:
        self.environment, self._history = environment, history[-MAX_LINE_COUNT:]
        cwd = add_slash(environment.cwd)
        self._existence.invalidate()
        self._statuses.invalidate()
        status = self._latest_status_by_cwd.get(cwd)
        is_postponed = status and time.monotonic() < status.next_scan_time
        self._reused_status = status if is_postponed else None
        if not is_postponed:
            self._statuses.prefetch(cwd)
        for cache in (self._listings, self._usages, self._indexes, self._working_sets):
            cache.invalidate()
            cache.prefetch(cwd)

    @property
    def _cwd(self) -> str:
        return add_slash(self.environment.cwd)

    def get_listing(self, directory: str) -> tuple[DirectoryListing | None, bool]:
        """Return the listing of the absolute `directory`, and whether it is current."""
        return _get_current(self._listings, add_slash(directory))

    def get_loaded_listing(self, directory: str) -> DirectoryListing | None:
        """Return the listing of `directory` if it is current, without starting a load."""
        return self._listings.get_value(directory) if self._listings.is_current(directory) else None

    def find_existing_path(self, path: str) -> str | None:
        """Return the result of `ExistenceCache.find_path`."""
        return self._existence.find_path(path)

    def get_index(self) -> tuple[ProjectIndex | None, bool]:
        """Return the project's index, and whether it is current."""
        index, is_current = _get_current(self._indexes, self._cwd)
        return index, is_current and not (index and index.is_stale)

    def get_git_status(self, *, is_required: bool) -> tuple[GitStatus | None, bool]:
        """Return the repository's status, and whether it is current."""
        if not is_required and self._reused_status:
            return self._reused_status, False
        return _get_current(self._statuses, self._cwd)

    def get_usage(self) -> PathUsage:
        return self._usages.get_value(self._cwd) or PathUsage()

    def get_working_set(self) -> tuple[PathTable | None, bool]:
        """Return the paths from the history, and whether their existence is current."""
        return _get_current(self._working_sets, self._cwd)

    def _load_index(self, cwd: str, previous: ProjectIndex | None) -> ProjectIndex:
        root = find_repository_root(cwd) or add_slash(os.path.realpath(cwd))
        index = load_project_index(cwd, _shared_indexes.get_value(root) or previous)
        _shared_indexes.store_value(root, index)
        self._latest_index = index
        return index

    def _load_status(self, cwd: str, previous: GitStatus | None) -> GitStatus | None:
        status = load_git_status(cwd, previous)
        self._latest_status_by_cwd = {cwd: status}
        return status

    def _load_usage(self, cwd: str, _previous: PathUsage | None) -> PathUsage:
        return build_usage(self._history, cwd, self.environment.aliases or {})

    def _load_working_set(self, cwd: str, _previous: PathTable | None) -> PathTable:
        """Separate from the usage, since a path in the history may be on a hung mount."""
        index = self._latest_index
        return build_working_set(self._load_usage(cwd, None), index.table if index else None)


def _get_current[Value](cache: BackgroundCache[str, Value], key: str) -> tuple[Value | None, bool]:
    """Return the value of `key`, and whether it was loaded at this prompt."""
    value = cache.get_value(key)
    # A load may end between two calls, so a current value is read after the check.
    return (cache.get_value(key), True) if cache.is_current(key) else (value, False)
