"""Bounds the memory of a long-lived process by collecting garbage between requests."""

import ctypes
import gc
from collections.abc import Callable

_TRIM_INTERVAL_RESPONSES = 300
#: A parameter of glibc's `mallopt`.
_M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)


def use_single_malloc_arena() -> None:
    """Stop glibc from keeping a heap for each thread. Under the GIL they save no time."""
    if hasattr(_libc, "malloc_trim"):  # other C libraries number their parameters differently
        _libc.mallopt(_M_ARENA_MAX, 1)


def trim_heap() -> None:
    """Collect all garbage, and return the free pages to the system."""
    gc.collect()
    # glibc retains about 10 MB of freed pages inside its heap until malloc_trim is called.
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)


class HeapTrimmer:
    """Runs full collections: Python's thresholds count objects, so cycles of big arrays persist."""

    def __init__(self, release_caches: Callable[[], None]) -> None:
        """`release_caches` frees data that can be loaded again."""
        self._release_caches = release_caches
        self._response_count = 0

    def schedule_trim(self) -> None:
        """Make the next `record_response` trim the heap."""
        self._response_count = _TRIM_INTERVAL_RESPONSES

    def record_response(self) -> None:
        """Count a response and trim the heap if that is due. Enables the garbage collector."""
        self._response_count += 1
        if not gc.isenabled():
            gc.enable()
        elif self._response_count > _TRIM_INTERVAL_RESPONSES:
            self._response_count = 0
            self._release_caches()
            trim_heap()
