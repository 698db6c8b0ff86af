"""Checks single paths in the background."""

import os
import stat
import time

from termkb.completion.background_cache import BackgroundCache
from termkb.completion.providers.paths.path_keys import add_slash

_MAX_PATH_COUNT = 64
#: A token bucket limits the time that the querying thread spends on loads, however many paths
#: one key checks: its capacity, and the seconds that it gains per second.
_MAX_BUDGET_SECONDS = 0.004
_BUDGET_REFILL_RATE = 0.2


class ExistenceCache:
    def __init__(self) -> None:
        self._paths = BackgroundCache(_load_existing_path, _MAX_PATH_COUNT)
        self._budget_seconds = _MAX_BUDGET_SECONDS
        self._refill_time = 0.0

    def invalidate(self) -> None:
        self._paths.invalidate()

    def find_path(self, path: str) -> str | None:
        """Return `path`, with a final slash for a directory; "" if missing; None if unknown."""
        if not self._paths.is_current(path):
            start_time = time.monotonic()
            refill_seconds = _BUDGET_REFILL_RATE * (start_time - self._refill_time)
            self._budget_seconds = min(self._budget_seconds + refill_seconds, _MAX_BUDGET_SECONDS)
            if self._budget_seconds > 0:
                self._paths.get_value(path)
            self._refill_time = time.monotonic()
            self._budget_seconds -= self._refill_time - start_time
        return self._paths.get_value(path) if self._paths.is_current(path) else None


def _load_existing_path(path: str, _previous: str | None) -> str:
    try:
        return add_slash(path) if stat.S_ISDIR(os.stat(path).st_mode) else path
    except FileNotFoundError, NotADirectoryError:
        return path if os.path.islink(path) else ""
