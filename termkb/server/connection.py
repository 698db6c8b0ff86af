"""A client's end of the socket to a server, which is started if none is listening."""

import _socket
import fcntl
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from termkb.server.address import get_peer_pid
from termkb.server.protocol import ClientMessage, ServerMessage
from termkb.server.wire_format import READ_SIZE_BYTES, MessageError, decode_messages, encode_message
from termkb.system import procfs
lazy from termkb.server.launcher import fork_server

#: A process holds the lock only from its fork until the new server listens.
_LOCK_TIMEOUT_SECONDS = 2.0
_LOCK_POLL_SECONDS = 0.002


class ServerConnection:
    """No method blocks, except that the constructor waits for a server that another starts."""

    def __init__(self, socket_path: str | None, data_directory: Path, exiting_pid: int) -> None:
        """Connect to the server at `socket_path`, or else to a private one. Raises OSError.

        The server `exiting_pid` is not used: an exit may close the listening socket last.
        """
        self._socket, self.server_pid = _open_socket(socket_path, data_directory, exiting_pid)
        self._socket.setblocking(False)
        self.fd = self._socket.fileno()
        #: Encoded requests that have not been written to the socket yet.
        self.backlog = bytearray()
        self.start_time = time.monotonic()
        self._read_buffer = bytearray()

    def queue_message(self, message: ClientMessage) -> None:
        """Append `message` to `backlog`. Raises MessageError if it is too large."""
        self.backlog += encode_message(message)

    def flush_backlog(self) -> None:
        """Write as much of `backlog` as the socket will hold."""
        try:
            del self.backlog[: self._socket.send(self.backlog) if self.backlog else 0]
        except BlockingIOError:
            pass
        except OSError:  # `read_messages` reports the end of the connection
            self.backlog.clear()

    def read_messages(self) -> list[ServerMessage] | None:
        """Return the complete messages, or None if the connection has ended. It is then closed."""
        with suppress(ConnectionError, MessageError):
            if data := self._socket.recv(READ_SIZE_BYTES):
                self._read_buffer += data
                messages = decode_messages(self._read_buffer)
                return [message for message in messages if isinstance(message, ServerMessage)]
        self.close()
        return None

    def end_requests(self) -> None:
        """Make the server finish this client's jobs, and then close the connection."""
        with suppress(OSError):
            self._socket.shutdown(_socket.SHUT_WR)

    def is_server_stopped(self) -> bool:
        return procfs.is_process_stopped(self.server_pid)

    def kill_server(self) -> None:
        """Kill the server. Each of its clients then reconnects, and resends its jobs."""
        with suppress(ProcessLookupError):
            os.kill(self.server_pid, signal.SIGKILL)

    def close(self) -> None:
        self._socket.close()


def _open_socket(
    socket_path: str | None, data_directory: Path, exiting_pid: int
) -> tuple[_socket.socket, int]:
    """Return a connected socket and the pid of its server."""
    if socket_path:
        with suppress(OSError):
            if connection := _connect(socket_path, exiting_pid):
                return connection
            with _lock_directory(os.path.dirname(socket_path)) as lock_fd:
                connection = _connect(socket_path, exiting_pid)
                return connection or fork_server(data_directory, socket_path, lock_fd)
    return fork_server(data_directory, None, None)


def _connect(socket_path: str, exiting_pid: int) -> tuple[_socket.socket, int] | None:
    """Return None if no server listens. Raises OSError if one does, but cannot be used."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.setblocking(False)  # a stopped server's queue may be full
        connection.connect(socket_path)
        if (pid := get_peer_pid(connection)) != exiting_pid:
            return connection, pid
    except FileNotFoundError, ConnectionRefusedError:
        pass
    except OSError:
        connection.close()
        raise
    connection.close()
    return None


@contextmanager
def _lock_directory(directory: str) -> Iterator[int]:
    """Yield a descriptor that holds the lock until it is closed here and in each forked child."""
    fd = os.open(directory, os.O_RDONLY)
    try:
        deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
        while not _try_lock(fd):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{directory} is still locked")
            time.sleep(_LOCK_POLL_SECONDS)
        yield fd
    finally:
        os.close(fd)


def _try_lock(fd: int) -> bool:
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
