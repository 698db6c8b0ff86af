"""The server's end of one client's socket."""

import _socket
import select
import time
from collections import deque
from contextlib import suppress

from termkb.server.protocol import Job, Request, ServerMessage, SessionStarted
from termkb.server.wire_format import READ_SIZE_BYTES, MessageError, decode_messages, encode_message


class ClientChannel:
    """For one thread. Its methods block, and raise MessageError on an invalid message."""

    def __init__(self, connection: _socket.socket) -> None:
        self._socket = connection
        self._poller = select.poll()
        self._poller.register(connection, select.POLLIN)
        self._buffer = bytearray()
        self._messages: deque[object] = deque()
        self._has_ended = False

    def wait_for_message(self, timeout_seconds: float | None) -> bool:
        """Return whether a message, or the end of the messages, arrives in `timeout_seconds`."""
        deadline = None if timeout_seconds is None else time.monotonic() + timeout_seconds
        while not self._messages and not self._has_ended:
            timeout_ms = None if deadline is None else max(deadline - time.monotonic(), 0) * 1000
            if not self._poller.poll(timeout_ms):
                return False
            data = b""
            with suppress(ConnectionError):
                data = self._socket.recv(READ_SIZE_BYTES)
            self._has_ended = not data
            self._buffer += data
            self._messages.extend(decode_messages(self._buffer))
        return True

    def pop_start_message(self) -> SessionStarted | None:
        """Return the first message, or None if the client has sent none."""
        message = self._pop_message()
        if message is None or isinstance(message, SessionStarted):
            return message
        raise MessageError(f"expected SessionStarted, got {type(message).__name__}")

    def pop_request(self) -> Request | Job | None:
        """Return the next request, or None after the last one."""
        message = self._pop_message()
        if message is None or isinstance(message, Request | Job):
            return message
        raise MessageError(f"expected a request, got {type(message).__name__}")

    def send_message(self, message: ServerMessage) -> None:
        """Send `message`, unless the client has disconnected."""
        with suppress(ConnectionError):
            self._socket.sendall(encode_message(message))

    def _pop_message(self) -> object:
        self.wait_for_message(None)
        return self._messages.popleft() if self._messages else None
