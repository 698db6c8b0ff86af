"""Reads a provider's source files within limits, and detects when they have changed."""

import math
import os
import stat
import time
from collections.abc import Iterable, Iterator
lazy import fnmatch

from termkb.completion.providers.throttle import iter_throttled

_MAX_FILE_BYTES = 2**20
_MAX_TRACKED_PATH_COUNT = 2000
#: A file may change again without a new timestamp for this long; FAT has the coarsest ones.
_TIMESTAMP_RESOLUTION_SECONDS = 2.0
#: How long the partial result of a load that timed out is used.
_TIMEOUT_RETRY_SECONDS = 60.0

type _Signature = tuple[int, int, int, int] | None


class SourceReader:
    """The file access of one load, in a background thread. A missing file reads as empty."""

    def __init__(self, timeout_seconds: float) -> None:
        self.deadline = time.monotonic() + timeout_seconds
        #: False if a source was unreadable or truncated, or defines names that cannot be listed.
        self.is_complete = True
        self._expiry_time = math.inf
        self._signatures: dict[str, _Signature] = {}

    def mark_incomplete(self) -> None:
        self.is_complete = False

    def mark_volatile(self) -> None:
        """Note that the result depends on more than the tracked paths, so it is never reused."""
        self._expiry_time = -math.inf

    def mark_failed(self) -> None:
        """Note an error that may be temporary: the result is incomplete, and it expires."""
        self.mark_incomplete()
        self._expiry_time = min(self._expiry_time, time.monotonic() + _TIMEOUT_RETRY_SECONDS)

    def is_unchanged(self) -> bool:
        """Return whether the same load would give the same result now."""
        return time.monotonic() < self._expiry_time and all(
            _get_signature(_read_status(path)) == signature
            for path, signature in self._signatures.items()
        )

    def iter_items[Item](self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield `items` until the deadline, and release the GIL at short intervals."""
        for item in iter_throttled(items):
            if time.monotonic() > self.deadline:
                self.mark_failed()
                return
            yield item

    def track_path(self, path: str) -> os.stat_result | None:
        """Make the result depend on `path`, and return its status if it exists."""
        if len(self._signatures) >= _MAX_TRACKED_PATH_COUNT:
            self.mark_failed()
            return None
        status = _read_status(path)
        self._signatures.setdefault(path, _get_signature(status))
        if status and abs(time.time() - status.st_ctime) < _TIMESTAMP_RESOLUTION_SECONDS:
            self.mark_volatile()
        return status

    def find_file(self, directory: str, names: Iterable[str]) -> str | None:
        """Return the path of the first of `names` that exists in `directory`."""
        return next(
            filter(self.track_path, (os.path.join(directory, name) for name in names)), None
        )

    def find_nearest_file(self, directory: str, names: tuple[str, ...]) -> str | None:
        """Like `find_file`, but also search the ancestors of the physical `directory`."""
        self.track_path(directory)
        directory = os.path.realpath(directory)
        while (path := self.find_file(directory, names)) is None and directory != os.sep:
            directory = os.path.dirname(directory)
        return path

    def iter_directory(self, directory: str) -> Iterator[os.DirEntry[str]]:
        if self.track_path(directory) is None:
            return
        try:
            with os.scandir(directory) as entries:
                yield from self.iter_items(entries)
        except NotADirectoryError:
            pass
        except OSError:
            self.mark_incomplete()

    def expand_glob(self, pattern: str) -> list[str]:
        """Return the paths that match `pattern`, or `pattern` itself if it has no wildcard."""
        if not any(character in pattern for character in "*?["):
            return [pattern]
        parent_pattern, name_pattern = os.path.split(pattern)
        return sorted(
            entry.path
            for parent in self.iter_items(self.expand_glob(parent_pattern))
            for entry in self.iter_directory(parent)
            if fnmatch.fnmatchcase(entry.name, name_pattern)
            and (entry.name[0] != "." or name_pattern[0] == ".")
        )

    def iter_blocks(self, path: str, block_bytes: int = 2**16) -> Iterator[bytes]:
        """Yield the content of `path`. Only a regular file is opened, since a FIFO would block."""
        if (status := self.track_path(path)) is None:
            return
        if not stat.S_ISREG(status.st_mode):
            self.mark_incomplete()
            return
        try:
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
                yield from self.iter_items(iter(lambda: file.read(block_bytes) or b"", b""))
        except OSError:
            self.mark_failed()

    def read_text(self, path: str) -> str:
        """Return the complete lines in the first MiB of `path`, with `\\n` as the line ending."""
        content = bytearray()
        for block in self.iter_blocks(path):
            content += block
            if len(content) > _MAX_FILE_BYTES:
                del content[content.rfind(b"\n") + 1 :]
                self.mark_incomplete()
                break
        if b"\0" in content:  # binary or UTF-16
            self.mark_incomplete()
            return ""
        text = content.decode("utf-8-sig", "surrogateescape")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def iter_lines(self, path: str) -> Iterator[str]:
        return self.iter_items(self.read_text(path).split("\n"))


def _read_status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _get_signature(status: os.stat_result | None) -> _Signature:
    if status is None:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
