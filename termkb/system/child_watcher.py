"""Waits for a child process on a thread, which needs no signal handler and works on any Unix."""

import _thread  # `threading` would delay the first prompt
import os
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


def iter_wait_statuses(pid: int) -> Iterator[int]:
    """Yield the wait status of each stop of the child `pid`, and then that of its exit."""
    while os.WIFSTOPPED(status := os.waitpid(pid, os.WUNTRACED)[1]):
        yield status
    yield status


def start_watched_child(fork: Callable[[], int], on_status: Callable[[int], object] = bool) -> int:
    """Return the pid from `fork`. A thread reaps it, and passes each wait status to `on_status`.

    The thread is started first, so that no child exists if that raises OSError.
    """
    pid, fork_lock = 0, _thread.allocate_lock()

    def report_statuses() -> None:
        with fork_lock, suppress(OSError):
            for status in iter_wait_statuses(pid) if pid else ():
                on_status(status)

    # The fork is safe: these threads hold nothing that the child uses.
    with fork_lock, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        with block_signals():  # the thread inherits the mask, so signals go to the main thread
            try:
                _thread.start_new_thread(report_statuses, ())
            except RuntimeError as error:
                raise OSError(str(error)) from error
        pid = fork()
    return pid


@contextmanager
def block_signals() -> Iterator[None]:
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
