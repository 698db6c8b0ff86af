"""Runs the wrapped program in its own pty and session.

A session leader's process group is orphaned, so Ctrl-Z could not stop a program that led the
session. A monitor process leads it instead, runs the program as a job, and reports each wait
status through a pipe. If the wrapper itself leads a session, as in a tmux pane, then the program
would have led it without the wrapper, so it does lead its own and needs no monitor.
"""

import fcntl
import os
import signal
import termios
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from termkb.system.child_watcher import iter_wait_statuses, start_watched_child
from termkb.terminal.console import Console
from termkb.wrapper.environment import build_wrapper_variables
from termkb.wrapper.program_exec import ExecError, exec_program

_INTEGER_BYTES = 4


class ChildProcess:
    """The wrapped program and its pty."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], console: Console) -> None:
        """Start `argv` in a pty with the mode and size of `console`.

        Raises ExecError if the program cannot be executed.
        """
        # The slave stays open here too: reading the master fails while no slave is open.
        self.master, self._slave_fd = os.openpty()
        self.tty = os.ttyname(self._slave_fd)
        termios.tcsetattr(self._slave_fd, termios.TCSANOW, console.saved_mode)
        console.copy_size_to(self.master)
        env = {**env, **build_wrapper_variables(self.tty)}
        #: Readable when `read_wait_status` would not block.
        self.status_fd, status_write_fd = os.pipe()
        os.set_blocking(self.master, False)
        if os.getsid(0) == os.getpid() and signal.getsignal(signal.SIGCHLD) != signal.SIG_IGN:
            start = partial(_start_program, argv, env, partial(_start_session, self._slave_fd))
            self.pid = start_watched_child(start, partial(_write_integer, status_write_fd))
            return
        if not os.fork():
            try:
                for fd in (self.master, self.status_fd, console.fd):
                    os.close(fd)
                _run_monitor(argv, env, self._slave_fd, status_write_fd)
            finally:
                os._exit(1)
        os.close(status_write_fd)
        self.pid = _read_integer(self.status_fd) or 0
        if self.pid <= 0:
            self.close_pty()
            if self.pid:
                raise ExecError(argv[0], -self.pid)
            raise OSError(f"the monitor process exited before starting {argv[0]}")

    def read_wait_status(self) -> int:
        """Return the wait status of the program's next stop or exit; SIGHUP if the monitor died."""
        status = _read_integer(self.status_fd)
        return signal.SIGHUP if status is None else status

    def send_signal(self, signal_number: int) -> None:
        """Signal the program's process group, if it still exists."""
        with suppress(OSError):
            os.killpg(self.pid, signal_number)

    def close_pty(self) -> None:
        """Close the pty and the status pipe, which hangs up the program's session."""
        for fd in (self.master, self._slave_fd, self.status_fd):
            os.close(fd)


def _run_monitor(
    argv: Sequence[str], env: Mapping[str, str], slave_fd: int, status_fd: int
) -> None:
    """Lead a new session on `slave_fd`, and run `argv` as its foreground job.

    Writes to `status_fd` the program's pid or the negated errno of exec, then each wait status.
    """
    _start_session(slave_fd)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)

    def start_job() -> None:
        os.setpgid(0, 0)
        os.tcsetpgrp(slave_fd, os.getpid())
        signal.signal(signal.SIGTTOU, signal.SIG_DFL)

    try:
        pid = _start_program(argv, env, start_job)
    except ExecError as error:
        _write_integer(status_fd, -error.errno)
        return

    def forward_hangup(*_: object) -> None:
        # The kernel signals only the session leader, and on its exit the foreground group.
        # A shell that is running a job is neither.
        with suppress(OSError):
            os.kill(pid, signal.SIGHUP)
            os.killpg(pid, signal.SIGCONT)
        os._exit(0)

    signal.signal(signal.SIGHUP, forward_hangup)
    _write_integer(status_fd, pid)
    for status in iter_wait_statuses(pid):
        if not os.WIFSTOPPED(status):
            # The leader's exit sends SIGHUP to the foreground group, which may have other jobs.
            with suppress(OSError):
                os.tcsetpgrp(slave_fd, os.getpid())
        _write_integer(status_fd, status)


def _start_session(slave_fd: int) -> None:
    """Make this process lead a session whose terminal and standard streams are `slave_fd`."""
    os.setsid()
    fcntl.ioctl(slave_fd, termios.TIOCSCTTY, 0)
    for fd in filter(os.isatty, (0, 1, 2)):  # a redirected stream keeps its target
        os.dup2(slave_fd, fd)


def _start_program(argv: Sequence[str], env: Mapping[str, str], prepare: Callable[[], None]) -> int:
    """Return the pid of a child that has called `prepare` and executed `argv`.

    Raises ExecError if exec has failed, and OSError if an earlier step has.
    """
    errno_read_fd, errno_write_fd = os.pipe()  # closed by a successful exec
    if not (pid := os.fork()):
        exec_errno = 0
        try:
            prepare()
            exec_program(argv, env)
        except ExecError as error:
            exec_errno = error.errno
        finally:
            _write_integer(errno_write_fd, exec_errno)
            os._exit(1)
    os.close(errno_write_fd)
    reported_errno = _read_integer(errno_read_fd)
    os.close(errno_read_fd)
    if reported_errno is None:
        return pid
    if reported_errno:
        raise ExecError(argv[0], reported_errno)
    raise OSError(f"cannot give {argv[0]} a terminal")


def _write_integer(fd: int, value: int) -> None:
    os.write(fd, value.to_bytes(_INTEGER_BYTES, signed=True))


def _read_integer(fd: int) -> int | None:
    """Return the next integer from the pipe `fd`, or None at end of file."""
    data = os.read(fd, _INTEGER_BYTES)
    return int.from_bytes(data, signed=True) if data else None
