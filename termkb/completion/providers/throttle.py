"""Limits how long a background scan holds the GIL, and how often a slow one is repeated."""

import threading
import time
from collections.abc import Iterable, Iterator

from termkb.completion.background_cache import LOAD_WAIT_SECONDS, wait_for_queries

_RUN_SECONDS = 0.0002
_SLEEP_SECONDS = 0.0002
#: A scan that takes longer is not repeated until `BACKOFF_FACTOR` times its duration has passed.
_MAX_QUICK_SCAN_SECONDS = 0.25
BACKOFF_FACTOR = 10


class _ThreadState(threading.local):
    #: Shared by nested iterators. With one each, a sleep in one would expire the other's, and so
    #: both would sleep after every item.
    next_sleep_time = 0.0

    def __init__(self) -> None:
        #: From then on, no query waits for this thread's result.
        self.detach_time = time.monotonic() + LOAD_WAIT_SECONDS


_thread_state = _ThreadState()


def iter_throttled[Item](items: Iterable[Item]) -> Iterator[Item]:
    """Yield `items`, and sleep at short intervals so that the querying thread can run.

    Without the sleep, that thread waits for the interpreter's 5 ms switch interval after each
    numpy call that releases the GIL. A long scan also pauses for as long as a query runs.
    """
    for item in items:
        yield item
        if (now := time.monotonic()) > _thread_state.next_sleep_time:
            time.sleep(_SLEEP_SECONDS)
            if now > _thread_state.detach_time:
                wait_for_queries()
            _thread_state.next_sleep_time = time.monotonic() + _RUN_SECONDS


def compute_next_scan_time(start_time: float) -> float:
    """Return the monotonic time before which a scan that has just ended should not be repeated."""
    duration = time.monotonic() - start_time
    delay = BACKOFF_FACTOR * duration if duration > _MAX_QUICK_SCAN_SECONDS else 0
    return start_time + delay
