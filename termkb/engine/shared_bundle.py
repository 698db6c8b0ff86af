"""One open bundle for all the engines of a server, which run on different threads."""

import os
import threading
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from termkb.bundle.database import get_shipped_bundle_path
from termkb.bundle.ngram_model import NgramModel
from termkb.bundle.reader import Bundle

_open_lock = threading.Lock()


class SharedBundle(Bundle):
    """A thread-safe bundle. Its connection is closed when it is garbage collected."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._connection_lock = threading.Lock()
        self._load_lock = threading.Lock()
        self._load_frequent_words = cache(super().load_frequent_words)

    def close(self) -> None:
        """Do nothing, since other engines use this bundle."""

    def get_model(self, name: str) -> NgramModel | None:
        if model := self._models.get(name):
            return model
        with self._load_lock:
            return super().get_model(name)

    def release_model(self, name: str) -> None:
        with self._load_lock:
            super().release_model(name)

    def load_frequent_words(self, limit: int) -> NgramModel | None:
        with self._load_lock:
            return self._load_frequent_words(limit)

    def iterate_rows(self, query: str, *parameters: object) -> Iterator[Any]:
        # The statement cache of `sqlite3` can give two threads the same statement.
        with self._connection_lock:
            return iter(list(super().iterate_rows(query, *parameters)))


def open_shared_bundle(path: str | os.PathLike[str] | None) -> Bundle:
    """Like `Bundle.open`, but return the same instance for as long as the file is unchanged."""
    resolved_path = get_shipped_bundle_path() if path is None else Path(path).expanduser()
    try:
        status = resolved_path.stat()
    except OSError:
        return Bundle(resolved_path)  # raises the error that names the cause
    with _open_lock:
        return _open_version(resolved_path, (status.st_ino, status.st_ctime_ns, status.st_size))


@lru_cache(4)
def _open_version(path: Path, _version: tuple[int, ...]) -> SharedBundle:
    return SharedBundle(path)
