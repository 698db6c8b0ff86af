"""Synchronizes a forget operation with the open runs.

The operation holds the lock on the log directory throughout, and ends by starting a new epoch. A
run logs the text of suggestions only under that lock, and only if they date from the current epoch.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

#: The coarsest resolution of modification times, which is that of FAT.
_RESOLUTION_NS = 2 * 10**9


class ForgetEpoch:
    """A counter that all processes share, stored as the modification time of a marker file."""

    def __init__(self, marker_path: Path) -> None:
        self._marker_filename = str(marker_path)  # a Path would double the cost of a stat

    def read_current(self) -> int:
        """Return the current epoch, which is 0 if nothing was ever forgotten."""
        return get_mtime_ns(self._marker_filename)

    def compute_next(self) -> int:
        """Return a later epoch that every file system stores exactly."""
        return (max(time.time_ns(), self.read_current()) // _RESOLUTION_NS + 1) * _RESOLUTION_NS

    def advance(self, epoch: int | None = None) -> None:
        """Start `epoch`, by default the next one. Readers never see an intermediate value."""
        epoch = epoch or self.compute_next()
        temporary_path = Path(f"{self._marker_filename}.{os.urandom(4).hex()}")
        temporary_path.touch(0o600)
        os.utime(temporary_path, ns=(epoch, epoch))
        temporary_path.replace(self._marker_filename)


@contextmanager
def lock_log_directory(
    log_directory: Path, *, shared: bool = False, blocking: bool = False
) -> Iterator[bool]:
    """Lock `log_directory`, and yield whether the lock was acquired.

    Appending to a log needs a shared lock, and rewriting one needs an exclusive lock.
    """
    try:
        descriptor = os.open(log_directory, os.O_RDONLY)
    except FileNotFoundError:
        yield True
        return
    operation = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        yield _acquire_lock(descriptor, operation if blocking else operation | fcntl.LOCK_NB)
    finally:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing is not enough if another thread forked
        os.close(descriptor)


def get_mtime_ns(path: Path | str) -> int:
    """Return the modification time of `path`, or 0 if it is missing or inaccessible."""
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def _acquire_lock(descriptor: int, operation: int) -> bool:
    """Call `flock`, and return False only if another holder has a conflicting lock."""
    try:
        fcntl.flock(descriptor, operation)
    except BlockingIOError:
        return False
    except OSError:
        pass  # some network file systems have no locks
    return True
