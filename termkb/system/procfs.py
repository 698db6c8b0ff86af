"""All access to Linux's /proc.

Unless it documents OSError, a function returns an empty result if /proc is not mounted, the
process has exited, or access is denied.
"""

import os
lazy import re

lazy from termkb.system.process_summary import ProcessSummary

PROC_ROOT = "/proc"

#: A process id, "self", or a thread from `list_threads`.
type TaskId = int | str

_PAGE_BYTES = 4096
# Indices into the fields of /proc/PID/stat that follow the command name.
_STATE_FIELD = 0
_PARENT_PID_FIELD = 1
_FLAGS_FIELD = 6
_START_TIME_FIELD = 19
_ARGUMENT_RANGE_FIELDS = slice(45, 47)  # arg_start and arg_end
_KERNEL_THREAD_FLAG = 0x200000  # PF_KTHREAD


def is_available() -> bool:
    return os.path.exists(f"{PROC_ROOT}/self/environ")


def read_arguments(pid: TaskId) -> list[str]:
    """Return the complete argv of `pid`."""
    return _read_text(f"{pid}/cmdline").split("\0")[:-1]


def read_leading_arguments(pid: TaskId) -> list[str]:
    """Return the first 4 KB of the argv of `pid`, without the padding of a process title."""
    command_line = _read_text(f"{pid}/cmdline", _PAGE_BYTES).rstrip("\0")
    return command_line.split("\0") if command_line else []


def read_initial_environment(pid: TaskId, max_bytes: int = -1) -> dict[str, str]:
    """Return the environment of `pid` at its last exec. Later changes are not included."""
    entries = _read_text(f"{pid}/environ", max_bytes).split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)


def read_working_directory(pid: TaskId) -> str | None:
    return _read_link(f"{pid}/cwd")


def read_executable_path(pid: TaskId) -> str | None:
    """Return the resolved path of the executable of `pid`, which may no longer exist."""
    return _read_link(f"{pid}/exe")


def read_descriptor_path(pid: TaskId, fd: int) -> str | None:
    return _read_link(f"{pid}/fd/{fd}")


def read_parent_pid(pid: TaskId) -> int | None:
    fields = _read_stat_fields(pid)
    return int(fields[_PARENT_PID_FIELD]) if fields else None


def is_process_alive(pid: TaskId) -> bool:
    """Return whether `pid` exists and is not a zombie."""
    fields = _read_stat_fields(pid)
    return bool(fields) and fields[_STATE_FIELD] != "Z"


def is_process_stopped(pid: TaskId) -> bool:
    """Return whether a signal has stopped `pid`."""
    return _read_stat_fields(pid)[_STATE_FIELD:][:1] == ["T"]


def read_own_namespaces() -> list[str | None]:
    """Return the ids of the namespaces that determine the visible files, processes and users."""
    return [_read_link(f"self/ns/{kind}") for kind in ("mnt", "pid", "user")]


def list_process_ids() -> list[int]:
    try:
        return [int(name) for name in os.listdir(PROC_ROOT) if name.isdecimal()]
    except OSError:
        return []


def read_summary(pid: int) -> ProcessSummary | None:
    """Return None also for a zombie."""
    try:
        uid = os.stat(f"{PROC_ROOT}/{pid}").st_uid
    except OSError:
        return None
    if not (fields := _read_stat_fields(pid)) or fields[_STATE_FIELD] == "Z":
        return None
    name = _read_text(f"{pid}/comm", _PAGE_BYTES).removesuffix("\n")
    is_kernel_thread = bool(int(fields[_FLAGS_FIELD]) & _KERNEL_THREAD_FLAG)
    return ProcessSummary(pid, name, uid, int(fields[_START_TIME_FIELD]), is_kernel_thread)


def list_children(pid: int) -> list[int]:
    """Return the children of the main thread of `pid`."""
    return [int(child) for child in _read_text(f"{pid}/task/{pid}/children", _PAGE_BYTES).split()]


def list_threads(pid: int) -> list[TaskId]:
    """Return the threads of `pid`. Raises OSError."""
    return [f"{pid}/task/{thread_id}" for thread_id in os.listdir(f"{PROC_ROOT}/{pid}/task")]


def read_system_call(task: TaskId) -> list[int]:
    """Return the number and arguments of the call that blocks `task`, or [] if it is running.

    The number is -1 if `task` is blocked outside a system call. Raises OSError.
    """
    fields = _read_bytes(f"{task}/syscall", _PAGE_BYTES).split()
    return [int(field, 0) for field in fields] if len(fields) > 1 else []


def read_epoll_events(task: TaskId, epoll_fd: int) -> list[tuple[int, int]]:
    """Return each descriptor that `epoll_fd` monitors, with its event mask. Raises OSError."""
    entries = re.findall(rb"tfd: +(\d+) events: +(\w+)", _read_bytes(f"{task}/fdinfo/{epoll_fd}"))
    return [(int(fd), int(event_mask, 16)) for fd, event_mask in entries]


def read_memory(task: TaskId, address: int, byte_count: int) -> bytes:
    """Return `byte_count` bytes at `address` in the memory of `task`. Raises OSError."""
    with open(f"{PROC_ROOT}/{task}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), byte_count, address)


def overwrite_own_arguments(title: str) -> None:
    """Replace this process's argv, as `ps` shows it, by `title`, truncated to fit.

    `sys.argv` is a copy and does not change. Raises OSError, or ValueError without /proc.
    """
    start, end = map(int, _read_stat_fields("self")[_ARGUMENT_RANGE_FIELDS])
    with open(f"{PROC_ROOT}/self/mem", "r+b", buffering=0) as memory:
        memory.seek(start)
        memory.write(os.fsencode(title)[: end - start - 1].ljust(end - start, b"\0"))


def _read_stat_fields(pid: TaskId) -> list[str]:
    # The command name is in parentheses, and may itself contain spaces and parentheses.
    return _read_text(f"{pid}/stat", _PAGE_BYTES).rpartition(")")[2].split()


def _read_bytes(relative_path: str, max_bytes: int = -1) -> bytes:
    with open(f"{PROC_ROOT}/{relative_path}", "rb", buffering=0) as file:
        return file.read(max_bytes)


def _read_text(relative_path: str, max_bytes: int = -1) -> str:
    try:
        return os.fsdecode(_read_bytes(relative_path, max_bytes))
    except OSError:
        return ""


def _read_link(relative_path: str) -> str | None:
    try:
        return os.readlink(f"{PROC_ROOT}/{relative_path}")
    except OSError:
        return None
