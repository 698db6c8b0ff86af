"""The state that all profiles of one run share: the log, the exclusions and the notices.

A run is a process, or one client's session in the server.
"""

import os
import threading
from contextvars import ContextVar
from pathlib import Path
from typing import ClassVar

from termkb.history.entry import LogEntry
from termkb.history.privacy.exclusions import Exclusions
from termkb.history.storage.log_files import LogWriter

_run_token = ContextVar[object]("run_token", default=None)


def start_separate_run() -> None:
    """Give the histories that are opened in the current context a `ProcessState` of their own."""
    _run_token.set(object())


class ProcessState:
    """One reference-counted, thread-safe instance per run and data directory."""

    #: The key includes the process ID, so that a forked child does not write to its parent's log.
    _instances: ClassVar[dict[tuple[int, object, Path], ProcessState]] = {}
    _lock = threading.Lock()

    def __init__(self, data_directory: Path) -> None:
        self.exclusions = Exclusions(data_directory)
        self._instance_key = os.getpid(), _run_token.get(), data_directory
        self._reference_count = 0
        self._writer: LogWriter | None = None
        self._reported_categories: set[str] = set()
        self._pending_notices: list[str] = []

    @classmethod
    def acquire(cls, data_directory: Path) -> ProcessState:
        """Return this run's instance for `data_directory`. The caller must `release` it."""
        key = os.getpid(), _run_token.get(), data_directory
        with cls._lock:
            state = cls._instances[key] = cls._instances.get(key) or cls(data_directory)
            state._reference_count += 1
            return state

    def release(self) -> None:
        """Drop one reference. The last one closes the log and the exclusions."""
        with self._lock:
            self._reference_count -= 1
            if not self._reference_count:
                del self._instances[self._instance_key]
                self.exclusions.close()
                if self._writer:
                    self._writer.close()

    def append_entry(self, log_directory: Path, entry: LogEntry) -> Path:
        """Append `entry` to this run's log, creating it if needed, and return its path."""
        with self._lock:
            if self._writer and self._writer.is_deleted:
                self._writer.close()
                self._writer = None
            self._writer = self._writer or LogWriter(log_directory)
            self._writer.append_entries([entry])
            return self._writer.path

    def add_notice(self, category: str, message: str) -> None:
        """Queue `message`, unless a notice of the same `category` was queued before."""
        with self._lock:
            if category not in self._reported_categories:
                self._reported_categories.add(category)
                self._pending_notices.append(message)

    def pop_notices(self) -> list[str]:
        """Return the queued notices, and clear the queue."""
        with self._lock:
            notices, self._pending_notices = self._pending_notices, []
            return notices
