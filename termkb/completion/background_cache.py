"""Loads values in threads, so that a slow or hung file system delays no query."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
lazy from concurrent.futures import Future

#: How long after its start a load may still delay a query. A quick one is then used at once.
LOAD_WAIT_SECONDS = 0.03
_THREAD_NAME = "termkb-load"
#: The future of a load that takes longer completes without it.
_FUTURE_TIMEOUT_SECONDS = 1.0
#: The unfinished entries that the query under `run_with_load_future` has requested.
_requested_entries = ContextVar[list["_Entry[Any]"]]("requested_entries")
#: For each such query that is running, the event that is set at its end.
_running_queries: set[threading.Event] = set()


def run_with_load_future[T](query: Callable[[], T]) -> tuple[T, Future[None] | None]:
    """Return the result of `query`, and a future for the newest load that it did not wait for."""
    entries: list[_Entry[Any]] = []
    is_finished = threading.Event()
    _running_queries.add(is_finished)
    try:
        with _requested_entries.set(entries):
            result = query()
    finally:
        _running_queries.remove(is_finished)
        is_finished.set()
    if not entries:
        return result, None
    newest = max(entries, key=lambda entry: entry.start_time)
    future = Future[None]()

    def complete_future() -> None:
        newest.is_idle.wait(_FUTURE_TIMEOUT_SECONDS)
        future.set_result(None)

    threading.Thread(target=complete_future, daemon=True).start()
    return result, future


def wait_for_queries() -> None:
    """Block a loading thread until the running queries have ended, each for a bounded time."""
    for is_finished in _running_queries.copy():
        is_finished.wait(LOAD_WAIT_SECONDS)


def wait_for_loads(deadline: float) -> bool:
    """Wait until no load runs, at most until the `time.monotonic` value `deadline`.

    Return whether one was running and has ended, so that a repeated query may know more.
    """
    threads = [thread for thread in threading.enumerate() if thread.name == _THREAD_NAME]
    for thread in threads:
        thread.join(deadline - time.monotonic())
    return any(not thread.is_alive() for thread in threads)


@dataclass(slots=True)
class _Entry[Value]:
    value: Value | None = None
    #: The generation in which `value` was requested, and that of the latest request.
    loaded_generation: int = -1
    requested_generation: int = -1
    start_time: float = 0.0
    is_idle: threading.Event = field(default_factory=threading.Event)


def _record_if_loading(entry: _Entry[Any]) -> None:
    if not entry.is_idle.is_set():
        _requested_entries.get([]).append(entry)


class SharedValues[Key: Hashable, Value]:
    """The latest `max_size` values that some caches have loaded, for any thread of the process.

    A cache that has no value passes the shared one to `load` as the previous value, so a server's
    panes hold a single copy. The values must be immutable, and `load` must verify them.
    """

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._values = OrderedDict[Key, Value]()
        self._lock = threading.Lock()

    def get_value(self, key: Key) -> Value | None:
        return self._values.get(key)

    def store_value(self, key: Key, value: Value) -> None:
        with self._lock:
            self._values[key] = value
            self._values.move_to_end(key)
            if len(self._values) > self._max_size:
                self._values.popitem(last=False)


class BackgroundCache[Key: Hashable, Value]:
    """A least-recently-used cache of `load(key, previous_value)`, for one querying thread.

    Each key has at most one loading thread, and at most `max_size` threads run, so a hung mount
    costs a bounded number. A load that raises `OSError` or `ValueError` gives None.
    """

    def __init__(
        self,
        load: Callable[[Key, Value | None], Value],
        max_size: int = 8,
        shared_values: SharedValues[Key, Value] | None = None,
    ) -> None:
        self._load = load
        self._shared_values = shared_values or SharedValues(0)
        self._max_size = max_size
        self._entries: dict[Key, _Entry[Value]] = {}
        self._generation = 0

    def invalidate(self) -> None:
        """Mark every value as stale. Each is loaded again when it is next requested."""
        self._generation += 1

    def prefetch(self, key: Key) -> None:
        """Start loading `key` if its value is missing or stale."""
        if entry := self._request_entry(key):
            _record_if_loading(entry)

    def get_value(self, key: Key) -> Value | None:
        """Return the value of `key`, which may be stale; None before the first load ends."""
        if (entry := self._request_entry(key)) is None:
            return None
        if not entry.is_idle.is_set():
            entry.is_idle.wait(entry.start_time + LOAD_WAIT_SECONDS - time.monotonic())
        _record_if_loading(entry)
        return entry.value

    def is_current(self, key: Key) -> bool:
        """Return whether `key` was loaded since the last `invalidate`. Only then may it veto."""
        entry = self._entries.get(key)
        return entry is not None and entry.loaded_generation == self._generation

    def _request_entry(self, key: Key) -> _Entry[Value] | None:
        entry = self._entries.pop(key, None)
        if entry is None:
            if len(self._entries) >= self._max_size and not self._evict_idle_entry():
                return None
            entry = _Entry()
            entry.is_idle.set()
        self._entries[key] = entry
        if entry.requested_generation != self._generation and entry.is_idle.is_set():
            entry.requested_generation, entry.start_time = self._generation, time.monotonic()
            entry.is_idle.clear()
            threading.Thread(
                target=self._load_entry, args=(key, entry), name=_THREAD_NAME, daemon=True
            ).start()
        return entry

    def _evict_idle_entry(self) -> bool:
        for key, entry in self._entries.items():
            if entry.is_idle.is_set():
                del self._entries[key]
                return True
        return False

    def _load_entry(self, key: Key, entry: _Entry[Value]) -> None:
        try:
            previous = self._shared_values.get_value(key) if entry.value is None else entry.value
            entry.value = self._load(key, previous)
            self._shared_values.store_value(key, entry.value)
        except OSError, ValueError:
            entry.value = None
        finally:
            entry.loaded_generation = entry.requested_generation
            entry.is_idle.set()
