"""The FIFOs through which `forget` passes its text to open runs, without writing it to disk.

The kernel buffers a message until the run reads it, so a run needs no thread or timer, and a
stopped run blocks nobody. The FIFOs are not in the data directory, which may be missing, read-only
or shared between hosts. Delivery is not guaranteed: a run detects a lost message by the epochs.
"""

import errno
import json
import os
import stat
import weakref
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_READ_SIZE = 65536


class ForgetMessage(NamedTuple):
    text: str
    exact: bool
    #: The epoch before and after this step of the forget operation. They may be equal.
    old_epoch: int
    new_epoch: int


class ForgetReceiver:
    """The read end of one run's FIFO. If the FIFO cannot be created, nothing is received."""

    def __init__(self, data_directory: Path) -> None:
        self._data_directory = data_directory
        self._buffer = b""
        self._descriptor: int | None = None
        directory, prefix = _get_fifo_location(data_directory)
        name = prefix + os.urandom(8).hex()
        self._path = f"{directory}/{name}"
        # The FIFO gets its name only once it has a reader; without one it counts as stale.
        temporary_path = f"{directory}/.{name}"
        with suppress(OSError):
            os.mkfifo(temporary_path, 0o600)
            self._descriptor = os.open(temporary_path, os.O_RDONLY | os.O_NONBLOCK)
            self._remove_fifo = weakref.finalize(self, _remove_fifo, self._path, os.getpid())
            os.rename(temporary_path, self._path)

    def is_reachable(self) -> bool:
        """Return whether the FIFO exists. Cleaners of temporary files may delete it."""
        return os.path.exists(self._path)

    def read_messages(self) -> list[ForgetMessage]:
        """Return the messages that arrived since the last call, without blocking."""
        with suppress(OSError):
            while self._descriptor is not None and (data := os.read(self._descriptor, _READ_SIZE)):
                self._buffer += data
        *records, self._buffer = self._buffer.split(b"\n")
        messages = []
        for record in records:
            with suppress(ValueError, TypeError):  # a full FIFO truncates a message
                messages.append(ForgetMessage(*json.loads(record)))
        return messages

    def close(self) -> None:
        """Remove this FIFO, and those of runs that were killed."""
        if self._descriptor is not None:
            self._remove_fifo()
            os.close(self._descriptor)
            self._descriptor = None
            count_receivers(self._data_directory)


def send_message(data_directory: Path, message: ForgetMessage) -> None:
    """Write `message` to the FIFO of every open run that uses `data_directory`."""
    for descriptor in _open_fifos(data_directory):
        with suppress(OSError):
            os.write(descriptor, f"\n{json.dumps(message)}\n".encode())


def count_receivers(data_directory: Path) -> int:
    """Return the number of open runs that use `data_directory`, and remove stale FIFOs."""
    return sum(1 for _ in _open_fifos(data_directory))


def _get_fifo_location(data_directory: Path) -> tuple[str, str]:
    """Return the directory and the name prefix of the FIFOs for `data_directory`."""
    # TMPDIR may differ between a user's sessions, so it serves only where /tmp cannot (Android).
    directory = "/tmp" if os.access("/tmp", os.W_OK) else os.environ.get("TMPDIR", "/tmp")
    checksum = zlib.crc32(os.fsencode(os.path.realpath(data_directory)))
    return directory, f"termkb-{os.geteuid()}-{checksum:08x}-"


def _open_fifos(data_directory: Path) -> Iterator[int]:
    """Yield a write descriptor for each FIFO that has a reader and is private to this user."""
    directory, prefix = _get_fifo_location(data_directory)
    paths = []
    with suppress(OSError):
        paths = [f"{directory}/{name}" for name in os.listdir(directory) if name.startswith(prefix)]
    for path in paths:
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        except OSError as error:
            if error.errno == errno.ENXIO:
                with suppress(OSError):
                    os.unlink(path)
            continue
        try:
            status = os.fstat(descriptor)
            is_private = status.st_uid == os.geteuid() and not status.st_mode & 0o077
            if is_private and stat.S_ISFIFO(status.st_mode):
                yield descriptor
        finally:
            os.close(descriptor)


def _remove_fifo(path: str, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # a forked child inherits the finalizer
        with suppress(OSError):
            os.unlink(path)
