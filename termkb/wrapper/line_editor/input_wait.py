"""Detects whether a program without a line editor is blocked waiting for a line."""

import os
import select
import struct
from collections.abc import Sequence

from termkb.system import procfs
from termkb.wrapper.foreground_process import ForegroundProcess

# System call numbers by architecture.
_POLL_CALLS = {"x86_64": {7, 271}, "aarch64": {73}}
_SELECT_CALLS = {"x86_64": {23, 270}, "aarch64": {72}}
_EPOLL_CALLS = {"x86_64": {232, 281, 441}, "aarch64": {22, 441}}
_POLLFD = struct.Struct("ihh")
_MAX_DESCRIPTOR_COUNT = 256
_MAX_THREAD_COUNT = 32


class InputWaitDetector(ForegroundProcess):
    """Also inspects the arguments of poll, select and epoll, in which programs such as nc block."""

    def is_awaiting_echoed_line(self, *, if_unknown: bool) -> bool:
        """Return whether the program is blocked on the terminal in canonical mode with echo on.

        `if_unknown` is assumed if it cannot be determined whether the program is blocked.
        """
        # Checked first: a program may still be in the read that the previous line will complete.
        if self._has_unread_line():
            return False
        is_reading = self.is_reading()
        mode = self.get_terminal_mode()
        return mode.canonical and mode.echo and (if_unknown if is_reading is None else is_reading)

    def _has_unread_line(self) -> bool:
        slave_fd = os.open(self._tty_path, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            readable, _, _ = select.select([slave_fd], [], [], 0)
        finally:
            os.close(slave_fd)
        return bool(readable)

    def _is_process_reading(self, pid: int) -> bool | None:
        if os.uname().machine not in _POLL_CALLS or not procfs.is_available():
            return None
        try:
            return any(map(self._is_thread_reading, procfs.list_threads(pid)[:_MAX_THREAD_COUNT]))
        except PermissionError:  # another user's process, or a zombie
            return None if procfs.is_process_alive(pid) else False
        except OSError, ValueError, struct.error:  # it has exited, or has left the system call
            return False

    def _is_thread_reading(self, thread: procfs.TaskId) -> bool:
        if not (system_call := procfs.read_system_call(thread)):
            return False
        return self._is_terminal_read(thread, system_call) or any(
            self._is_terminal_descriptor(thread, fd)
            for fd in _list_polled_descriptors(thread, system_call)
        )


def _list_polled_descriptors(thread: procfs.TaskId, system_call: Sequence[int]) -> list[int]:
    """Return the descriptors that `system_call` polls for input, if it is poll, select or epoll."""
    call_number, *arguments = system_call
    machine = os.uname().machine
    if call_number in _POLL_CALLS[machine]:
        address, fd_count = arguments[0], min(arguments[1], _MAX_DESCRIPTOR_COUNT)
        entries = _POLLFD.iter_unpack(procfs.read_memory(thread, address, fd_count * _POLLFD.size))
        return [fd for fd, event_mask, _ in entries if fd >= 0 and event_mask & select.POLLIN]
    if call_number in _SELECT_CALLS[machine] and (address := arguments[1]):
        fd_count = min(arguments[0], _MAX_DESCRIPTOR_COUNT)
        fd_set = int.from_bytes(procfs.read_memory(thread, address, (fd_count + 7) // 8), "little")
        return [fd for fd in range(fd_count) if fd_set >> fd & 1]
    if call_number in _EPOLL_CALLS[machine]:
        events = procfs.read_epoll_events(thread, epoll_fd=arguments[0])
        return [fd for fd, event_mask in events if event_mask & select.POLLIN]
    return []
