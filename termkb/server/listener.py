"""The listening socket of a shared server."""

import _socket
import os
from contextlib import suppress

from termkb.server.address import get_peer_pid

_BACKLOG_COUNT = 128


class Listener:
    def __init__(self, path: str) -> None:
        """Listen at `path`. The caller must hold its directory's lock. Raises OSError."""
        with suppress(FileNotFoundError):
            os.unlink(path)  # left by a killed server
        self._path = path
        self._socket = _socket.socket(_socket.AF_UNIX)
        self._socket.bind(path)
        self._file_status = os.stat(path)
        self._socket.listen(_BACKLOG_COUNT)
        self.fd = self._socket.fileno()

    def accept_client(self) -> _socket.socket | None:
        """Return the next connection, or None if it is another user's. Raises OSError."""
        connection = _socket.socket(fileno=self._socket._accept()[0])  # type: ignore[attr-defined]
        try:
            get_peer_pid(connection)
        except PermissionError:
            connection.close()
            return None
        return connection

    def close(self) -> None:
        """Remove the socket's file, unless it is another server's. Repeated calls do nothing."""
        # While this socket is open, no client replaces its file, but a cleaner of /tmp may.
        with suppress(OSError):
            if self._socket.fileno() >= 0 and os.path.samestat(
                os.stat(self._path), self._file_status
            ):
                os.unlink(self._path)
        self._socket.close()
