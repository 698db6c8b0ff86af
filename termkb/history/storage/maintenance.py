"""Runs the slow maintenance of the data directory in a background thread."""

import threading
from contextlib import closing
from pathlib import Path

from termkb.history.storage.data_store import DataStore, NoticeCallback
from termkb.history.storage.index_sync import find_unindexed_logs, index_logs
from termkb.history.storage.retention import expire_keystroke_data

_INITIAL_DELAY_SECONDS = 1.0
_MAX_DELAY_SECONDS = 5.0
_LOCK_TIMEOUT_SECONDS = 0.2


class MaintenanceThread:
    """A restartable thread that indexes all logs, expires old keystroke data, and exits."""

    def __init__(
        self, data_directory: Path, add_notice: NoticeCallback, retention_days: float
    ) -> None:
        self._store = DataStore(
            data_directory, add_notice, lock_timeout_seconds=_LOCK_TIMEOUT_SECONDS
        )
        self._retention_days = retention_days
        self._stop_event = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, *, immediately: bool) -> None:
        """Start the thread, unless it is running or was stopped.

        Without `immediately`, it first sleeps so that it does not slow down start-up.
        """
        if self._stop_event.is_set() or (self._thread and self._thread.is_alive()):
            return
        delay_seconds = 0 if immediately else _INITIAL_DELAY_SECONDS
        self._thread = threading.Thread(
            target=self._run_maintenance, args=[delay_seconds], daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """Stop the thread permanently, and wait for it to exit."""
        self._stop_event.set()
        if self._thread:
            self._thread.join()

    def _run_maintenance(self, delay_seconds: float) -> None:
        """Retry with exponential back-off while the index is unavailable."""
        with closing(self._store) as store:
            while not self._stop_event.wait(delay_seconds):
                unindexed_logs = find_unindexed_logs(store, full_scan=True)
                if index_logs(store, unindexed_logs, self._stop_event.is_set):
                    expire_keystroke_data(store, self._retention_days, self._stop_event.is_set)
                    return
                delay_seconds = min(2 * delay_seconds, _MAX_DELAY_SECONDS) or _INITIAL_DELAY_SECONDS
