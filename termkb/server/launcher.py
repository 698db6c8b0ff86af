"""Forks a server, and detaches it from the terminal, directory and environment of its parent."""

import _socket
import gc
import os
import signal
import sys
from contextlib import closing, suppress
from importlib import import_module
from itertools import pairwise
from pathlib import Path

from termkb.server.listener import Listener
from termkb.server.protocol import ServerStopped
from termkb.server.wire_format import encode_message
from termkb.system import procfs
from termkb.system.child_watcher import block_signals, start_watched_child
lazy from termkb.server.server import EngineServer
lazy from termkb.system.context_environment import enable_context_environments

PROCESS_TITLE = "termkb-server"
#: Bounds the loop of `os.closerange` on a system that has no call to close a range.
_MAX_FD_COUNT = 2**20


def fork_server(
    data_directory: Path, socket_path: str | None, lock_fd: int | None
) -> tuple[_socket.socket, int]:
    """Return a socket that is connected to a new server, and the pid of that server.

    With `socket_path`, it listens there for more clients, and then closes `lock_fd`.
    """
    client_socket, server_socket = _socket.socketpair()

    def fork() -> int:
        # Until the child has reset its handlers, a signal to it would wake the relay.
        with block_signals():
            # A fork avoids the start-up time of a second interpreter, and shares memory.
            if not (pid := os.fork()):
                _run_server(server_socket, data_directory, socket_path, lock_fd)
        return pid

    with closing(server_socket):
        return client_socket, start_watched_child(fork)


def _run_server(
    first_socket: _socket.socket, data_directory: Path, socket_path: str | None, lock_fd: int | None
) -> None:
    """Run the child's side of the fork. This never returns."""
    listener = None
    try:
        # Collecting the parent's objects would close descriptors whose numbers have been reused.
        gc.freeze()
        gc.disable()  # until the first response, since start-up allocations are permanent
        os.setsid()
        _reset_signals()
        _close_other_descriptors(first_socket.fileno(), lock_fd)
        with suppress(OSError, ValueError):
            procfs.overwrite_own_arguments(PROCESS_TITLE)
        if socket_path and lock_fd is not None:
            with suppress(OSError):
                listener = Listener(socket_path)
            os.close(lock_fd)
        sys.path[:] = map(os.path.abspath, sys.path)
        os.chdir("/")
        _import_completer()
        server = EngineServer(data_directory, listener)
        enable_context_environments()
        gc.freeze()
        server.serve_clients(first_socket)
    except Exception as error:  # usually a broken installation
        first_socket.send(encode_message(ServerStopped(str(error)[:200])))
    finally:
        try:
            if listener:
                listener.close()
        finally:
            os._exit(0)


def _import_completer() -> None:
    """Import the completer with all imports lazy, so that most of prompt_toolkit is not loaded.

    The setting applies to the whole process, so a library's host must never run this.
    """
    previous_mode = sys.get_lazy_imports()
    sys.set_lazy_imports("all")
    try:
        import_module("termkb.prompt_ui.completer")
    finally:
        sys.set_lazy_imports(previous_mode)


def _reset_signals() -> None:
    """Drop the relay's wake-up fd and handlers, and ignore the signals of a terminal."""
    signal.set_wakeup_fd(-1)
    for signal_number in signal.valid_signals():
        if callable(signal.getsignal(signal_number)):
            signal.signal(signal_number, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for signal_number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(signal_number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def _close_other_descriptors(*kept_fds: int | None) -> None:
    """Close all descriptors but `kept_fds`, so that no terminal or ssh connection is held open."""
    null_fd = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(null_fd, fd)
    limit = min(max(os.sysconf("SC_OPEN_MAX"), 1024), _MAX_FD_COUNT)
    for low_fd, high_fd in pairwise([2, *sorted(filter(None, kept_fds)), limit]):
        os.closerange(low_fd + 1, high_fd)
