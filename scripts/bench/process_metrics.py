"""Metrics from /proc for some processes, their descendants, and the engine server of their HOME."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from termkb.system import procfs

#: Not imported, since this process should share few pages with the measured ones.
_SERVER_TITLE = "termkb-server"
_server_pid_by_home: dict[str, int] = {}


def is_busy(*pids: int) -> bool:
    """Return whether any thread is running or in uninterruptible sleep."""
    with suppress(OSError):
        stat_paths = _glob_processes(pids, "task/*/stat")
        return any(path.read_text().rpartition(") ")[2][0] in "RD" for path in stat_paths)
    return True  # a process has just exited


def read_pss_megabytes(*pids: int, digit_count: int | None = None) -> float:
    """Return the proportional set size, which counts a shared page once in total."""
    return round(_sum_field(pids, "smaps_rollup", "Pss:") * 1024 / 1e6, digit_count)


def read_anonymous_megabytes(*pids: int) -> float:
    """Return the PSS without mapped files, whose share depends on unrelated processes."""
    return round(_sum_field(pids, "smaps_rollup", "Pss_Anon:") * 1024 / 1e6, 1)


def count_wakeups(*pids: int) -> int:
    return _sum_field(pids, "task/*/status", "voluntary_ctxt_switches:")


def get_cpu_seconds(*pids: int) -> float:
    schedstat_paths = _glob_processes(pids, "task/*/schedstat")
    return sum(int(field) for path in schedstat_paths for field in _read_fields(path)[:1]) / 1e9


def stop_server(home: Path) -> None:
    """Terminate the server that wrappers with this `home` have started, and wait for its exit."""
    if pid := _find_server_pid(str(home)):
        os.kill(pid, signal.SIGTERM)
        while procfs.is_process_alive(pid):
            time.sleep(0.01)


def _find_server_pid(home: str) -> int | None:
    if not _is_server(_server_pid_by_home.get(home, 0), home):
        pids = (pid for pid in procfs.list_process_ids() if _is_server(pid, home))
        _server_pid_by_home[home] = next(pids, 0)
    return _server_pid_by_home[home] or None


def _is_server(pid: int, home: str) -> bool:
    return procfs.read_leading_arguments(pid) == [_SERVER_TITLE] and _read_home(pid) == home


def _read_home(pid: int) -> str:
    return procfs.read_initial_environment(pid).get("HOME", "")


def _read_fields(path: Path) -> list[str]:
    """Return the fields of the /proc file `path`, or [] if its thread has exited."""
    with suppress(OSError):
        return path.read_text().split()
    return []


def _iter_process_tree(pid: int) -> Iterator[int]:
    yield pid
    for children_path in Path(f"/proc/{pid}").glob("task/*/children"):
        for child_pid in _read_fields(children_path):
            yield from _iter_process_tree(int(child_pid))


def _glob_processes(pids: tuple[int, ...], pattern: str) -> Iterator[Path]:
    """Yield the files that match `pattern` in the /proc directories of the measured processes."""
    is_wrapper = any("termkb" in argument for argument in procfs.read_arguments(pids[0])[:3])
    server_pid = _find_server_pid(_read_home(pids[0])) if is_wrapper else None
    root_pids = filter(None, (*pids, server_pid))
    for pid in {pid for root_pid in root_pids for pid in _iter_process_tree(root_pid)}:
        yield from Path(f"/proc/{pid}").glob(pattern)


def _sum_field(pids: tuple[int, ...], pattern: str, field_name: str) -> int:
    total = 0
    for path in _glob_processes(pids, pattern):
        with suppress(OSError):
            rows = [line.split() for line in path.read_text().splitlines()]
            total += sum(int(row[1]) for row in rows if row[0] == field_name)
    return total
