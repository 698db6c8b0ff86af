"""Detects the deletion of the data directory, even if it has been created again."""

import os
import threading
from contextlib import suppress
from pathlib import Path


class DirectoryWatch:
    """Holds the directory open, so that no other gets its inode number. It is thread-safe."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._fd: int | None = None
        self.was_deleted()

    @property
    def has_existed(self) -> bool:
        """Whether the directory has existed at a call of `was_deleted`."""
        return self._fd is not None

    def was_deleted(self) -> bool:
        """Return whether the path no longer names the directory that an earlier call has found."""
        if self._fd is None:
            with self._lock, suppress(OSError):
                if self._fd is None:
                    self._fd = os.open(self._path, os.O_RDONLY | os.O_DIRECTORY)
            return False
        try:
            return not os.path.samestat(os.stat(self._path), os.fstat(self._fd))
        except OSError:
            return True
