"""Inspects the pty's mode and its foreground process.

Without /proc, most properties of the process are unknown, and `tracking/prompt_detector.py`
then requires more evidence from the prompt's text.
"""

import os
import select
import termios
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from termkb.profiles import is_multiplexer_command
from termkb.system import procfs

_MAX_ANCESTOR_COUNT = 16
_MAX_DESCENDANT_DEPTH = 3
_MAX_CHILD_COUNT = 8
_MAX_ENVIRONMENT_BYTES = 1 << 18
_DEL = "\x7f"
#: By architecture, the system call numbers of read, readv and splice.
_READ_CALLS = {"x86_64": {0, 19, 275}, "aarch64": {63, 65, 76}}
#: Those of the poll, select and epoll families and of futex, which may or may not await input.
_WAIT_CALLS = {"x86_64": {7, 23, 202, 232, 270, 271, 281, 441}, "aarch64": {22, 72, 73, 98, 441}}


class TerminalMode(NamedTuple):
    """The termios settings that affect line editing."""

    canonical: bool
    echo: bool
    #: The character that erases the previous one.
    backspace: str = _DEL
    #: Whether `backspace` erases a single byte, as in canonical mode without IUTF8.
    erases_bytes: bool = False

    @property
    def is_password_mode(self) -> bool:
        """Whether the terminal is in canonical mode with echo off."""
        return self.canonical and not self.echo


class ProgramInfo(NamedTuple):
    """The leader of the foreground process group."""

    #: Empty if unknown.
    argv: Sequence[str]
    #: Whether it is the program that termkb started.
    is_wrapped: bool
    cwd: str | None = None
    process_id: int = 0


class ProcessInfo(NamedTuple):
    """The foreground process or one of its ancestors."""

    argv: Sequence[str]
    #: The initial environment. Empty if unknown.
    environment: Mapping[str, str]
    is_wrapped: bool


class ForegroundProcess:
    """Queries the process group that is in the pty's foreground at the time of each call."""

    def __init__(
        self, master_fd: int, tty_path: str, child_pid: int, child_argv: Sequence[str]
    ) -> None:
        """`child_argv` is used for the wrapped program if its argv cannot be read."""
        self._master_fd = master_fd
        self._tty_path = tty_path
        self._child_pid = child_pid
        self._child_argv = child_argv
        #: The last group id that `is_multiplexer` saw, and its result.
        self._multiplexer_check = (-1, False)

    def get_terminal_mode(self) -> TerminalMode:
        input_flags, _, _, local_flags, _, _, control_chars = termios.tcgetattr(self._master_fd)
        canonical = bool(local_flags & termios.ICANON)
        echo = bool(local_flags & termios.ECHO)
        backspace = control_chars[termios.VERASE].decode("latin-1") if canonical else _DEL
        erases_bytes = canonical and not input_flags & termios.IUTF8
        return TerminalMode(canonical, echo, backspace, erases_bytes)

    def can_erase(self, text: str) -> bool:
        """Return whether one backspace per character would erase `text`."""
        return text.isascii() or not self.get_terminal_mode().erases_bytes

    def get_group_id(self) -> int:
        """Return the id of the foreground process group, or 0 if there is none."""
        try:
            return os.tcgetpgrp(self._master_fd)
        except OSError:
            return 0

    def get_program(self) -> ProgramInfo:
        pid = self.get_group_id()
        is_wrapped = pid == self._child_pid
        argv = procfs.read_leading_arguments(pid) or (self._child_argv if is_wrapped else ())
        return ProgramInfo(argv, is_wrapped, procfs.read_working_directory(pid), pid)

    def is_multiplexer(self) -> bool:
        """Return whether the program is tmux, mosh or the like. It is read once for each group."""
        if (group_id := self.get_group_id()) != self._multiplexer_check[0]:
            self._multiplexer_check = group_id, is_multiplexer_command(self.get_program().argv)
        return self._multiplexer_check[1]

    def has_unread_input(self) -> bool:
        """Return whether input waits in the pty. If that is unknown, return False."""
        try:
            fd = os.open(self._tty_path, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        except OSError:
            return False
        try:
            return bool(select.select([fd], [], [], 0)[0])
        finally:
            os.close(fd)

    def iter_processes(self) -> Iterator[ProcessInfo]:
        """Yield the foreground process, then its ancestors up to the wrapped program."""
        pid = self.get_group_id()
        for _ in range(_MAX_ANCESTOR_COUNT):
            if pid == self._child_pid or (parent_pid := procfs.read_parent_pid(pid)) is None:
                break
            yield self._read_process_info(pid)
            pid = parent_pid
        yield self._read_process_info(self._child_pid)

    def is_reading(self) -> bool | None:
        """Return whether the program is blocked reading the terminal, or None if unknown."""
        results = {self._is_process_reading(pid) for pid in _iter_process_tree(self.get_group_id())}
        if True in results:
            return True
        return None if None in results else False

    def _read_process_info(self, pid: int) -> ProcessInfo:
        is_wrapped = pid == self._child_pid
        argv = procfs.read_leading_arguments(pid) or (self._child_argv if is_wrapped else ())
        environment = procfs.read_initial_environment(pid, _MAX_ENVIRONMENT_BYTES)
        return ProcessInfo(argv, environment, is_wrapped)

    def _is_process_reading(self, pid: int) -> bool | None:
        try:
            system_call = procfs.read_system_call(pid)
        except OSError:
            return None
        machine = os.uname().machine
        if not system_call or machine not in _WAIT_CALLS or system_call[0] in _WAIT_CALLS[machine]:
            return None
        return self._is_terminal_read(pid, system_call)

    def _is_terminal_read(self, task: procfs.TaskId, system_call: Sequence[int]) -> bool:
        """Return whether `system_call`, which blocks `task`, reads from the pty."""
        is_read = system_call[0] in _READ_CALLS[os.uname().machine]
        return is_read and self._is_terminal_descriptor(task, system_call[1])

    def _is_terminal_descriptor(self, task: procfs.TaskId, fd: int) -> bool:
        return procfs.read_descriptor_path(task, fd) in (self._tty_path, "/dev/tty")


def _iter_process_tree(pid: int, depth: int = _MAX_DESCENDANT_DEPTH) -> Iterator[int]:
    """Yield `pid` and its descendants to `depth`: a launcher script may have started the reader."""
    yield pid
    if depth:
        for child_pid in procfs.list_children(pid)[:_MAX_CHILD_COUNT]:
            yield from _iter_process_tree(child_pid, depth - 1)
