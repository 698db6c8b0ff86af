"""Detects the moment at which every process of the current test is blocked.

A screen does not show whether a program is ready for a key: it may print its prompt, and be
preempted before it enters raw mode, calls exec or redraws. Such a program is runnable, however long
the load of the machine delays it. Without /proc, every process counts as blocked.
"""

import os
import time
from contextlib import contextmanager, suppress
from itertools import chain

lazy from termkb.system import procfs

#: A program that never blocks delays each step of a test by this time, and does not fail it.
_TIMEOUT_SECONDS = 10
_MIN_POLL_INTERVAL_SECONDS = 0.002
_MAX_POLL_INTERVAL_SECONDS = 0.03
#: Running or runnable, and waiting for the disk.
_ACTIVE_STATES = (b"R", b"D")
_STATUS_SIZE_BYTES = 8192


class _ProcessTracker:
    """Finds the descendants of this process, and the daemons whose home is in `directory`."""

    def __init__(self, directory):
        self._directory = directory
        self._is_tracked_by_pid = dict.fromkeys(procfs.list_process_ids(), False)
        #: The thread that ended the last scan, if any. Checking it first saves most scans.
        self._active_threads = []

    def _iter_threads(self):
        self._is_tracked_by_pid = {pid: self._is_tracked(pid) for pid in procfs.list_process_ids()}
        for pid, is_tracked in self._is_tracked_by_pid.items():
            if is_tracked:
                yield from procfs.list_threads(pid)

    def read_switch_counts(self):
        """Return each thread's context switch counts, or None if one is active or has exited."""
        counts, last_active_threads, self._active_threads = {}, self._active_threads, []
        with suppress(FileNotFoundError, ProcessLookupError):
            for thread in chain(last_active_threads, self._iter_threads()):
                status = _read_status(thread)
                if status.partition(b"\nState:\t")[2].startswith(_ACTIVE_STATES):
                    self._active_threads = [thread]
                    return None
                counts[thread] = status.partition(b"\nvoluntary_ctxt_switches:")[2]
            return counts
        return None

    def _is_tracked(self, pid):
        if pid in self._is_tracked_by_pid:
            return self._is_tracked_by_pid[pid]
        if not (parent_pid := procfs.read_parent_pid(pid)):
            return False
        is_descendant = parent_pid == os.getpid() or self._is_tracked(parent_pid)
        return is_descendant or has_home_in(pid, self._directory)


_trackers = []


@contextmanager
def track_processes(directory):
    """Make `wait_until_blocked` consider the processes that start within this context."""
    _trackers.append(_ProcessTracker(directory))
    try:
        yield
    finally:
        _trackers.pop()


def has_home_in(pid, directory):
    """Return whether the HOME or the TERMKB_HOME of `pid` is in `directory`."""
    environment = procfs.read_initial_environment(pid)
    paths = (environment.get(name, "") for name in ("HOME", "TERMKB_HOME"))
    return any(f"{path}/".startswith(f"{directory}/") for path in paths)


def wait_until_blocked(read_output=lambda: False):
    """Wait until the test's processes are all blocked, and `read_output()` finds no output."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    interval_seconds = _MIN_POLL_INTERVAL_SECONDS
    while time.monotonic() < deadline:
        # A scan is not atomic. Equal counts in two scans show that no thread has run in between.
        switch_counts = _read_switch_counts()
        if read_output():
            continue
        if switch_counts is not None and switch_counts == _read_switch_counts():
            return
        time.sleep(interval_seconds)
        interval_seconds = min(1.5 * interval_seconds, _MAX_POLL_INTERVAL_SECONDS)


def _read_switch_counts():
    return _trackers[-1].read_switch_counts() if _trackers else {}


def _read_status(thread):
    with open(f"/proc/{thread}/status", "rb", buffering=0) as file:
        return file.read(_STATUS_SIZE_BYTES)
