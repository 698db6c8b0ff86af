"""Sends requests to the server without blocking, and replaces it if it dies or hangs."""

import os
import select
import time

from termkb.config.settings import Config
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.server.address import get_socket_path
from termkb.server.connection import ServerConnection
from termkb.server.journal import Journal
from termkb.server.protocol import (
    ClientMessage,
    EngineOptions,
    ForgetRequest,
    JobDone,
    JobStarted,
    LineEntered,
    Reply,
    Request,
    ServerStopped,
    SessionStarted,
    drop_optional_data,
)
from termkb.server.wire_format import MessageError
from termkb.system.paths import get_data_directory

#: Restarts per entered line, so that a crash loop ends while the user is idle.
MAX_RESTART_COUNT = 4
#: A server that exits after this uptime is not in a crash loop.
_STABLE_UPTIME_SECONDS = 60.0
#: The timeout of a query. It doubles with each consecutive hang, for slow machines.
_HANG_TIMEOUT_SECONDS = 12.0
#: While a query is pending, the interval between checks for a stopped server.
_STOP_CHECK_SECONDS = 1.0
#: A forget request rewrites logs, and may wait for their lock.
_FORGET_TIMEOUT_SECONDS = 300.0
#: How long `close` waits for a server to store the last lines.
_SHUTDOWN_TIMEOUT_SECONDS = 3.0


class EngineClient:
    """The relay's connection to the server, which the constructor starts if it is not running."""

    def __init__(self, config: Config, options: EngineOptions) -> None:
        self._data_directory = get_data_directory()
        self._socket_path = get_socket_path(self._data_directory)
        environment = dict(os.environ)
        if environment.get("TERMKB_HOME"):  # it may be relative
            environment["TERMKB_HOME"] = str(self._data_directory)
        self._first_message = SessionStarted(config, options, environment)
        self._journal = Journal(options.profile)
        #: The last server that has ended the connection without a reason, or 0.
        self._exited_pid = 0
        #: None from a server's exit until its restart.
        self._connection: ServerConnection | None = self._connect()
        self._restart_count = 0
        self._hang_timeout_seconds = _HANG_TIMEOUT_SECONDS
        #: While a query is pending: when it was sent, or when the server last made progress.
        self._wait_start_time: float | None = None
        self._last_check_time = 0.0
        self._exit_reply = ServerStopped()

    @property
    def deadline(self) -> float | None:
        """The monotonic time at which `kill_hung_server` must be called."""
        if self._wait_start_time is None:
            return None
        return max(self._wait_start_time, self._last_check_time) + _STOP_CHECK_SECONDS

    @property
    def read_fds(self) -> list[int]:
        """If one is readable, call `receive_replies`."""
        return [self._connection.fd] if self._connection else []

    @property
    def write_fds(self) -> list[int]:
        """If one is writable, call `send_requests`."""
        return self.read_fds if self._connection and self._connection.backlog else []

    def send_requests(self, requests: list[Request]) -> None:
        """Empty `requests`, and write as much as the socket will hold."""
        for request in requests:
            message = self._journal.record_request(request)
            if isinstance(request, LineEntered | ForgetRequest):
                self._restart_count = 0
            if self._connection:
                self._queue_message(message)
                if isinstance(request, SuggestionQuery):
                    self._wait_start_time = time.monotonic()
        requests.clear()
        if self._connection:
            self._connection.flush_backlog()

    def receive_replies(self) -> list[Reply]:
        """Read the server's replies. `ServerStopped` is among them only if no restart is due."""
        assert self._connection
        messages = self._connection.read_messages()
        if messages is None:
            if self._exit_reply == ServerStopped():
                self._exited_pid = self._connection.server_pid
            if time.monotonic() - self._connection.start_time > _STABLE_UPTIME_SECONDS:
                self._restart_count = 0
            self._connection = self._wait_start_time = None
            return [self._exit_reply] if self._restart_count >= MAX_RESTART_COUNT else []
        replies: list[Reply] = []
        for message in messages:
            if isinstance(message, JobStarted | JobDone):
                self._journal.record_progress(message)
                self._wait_start_time = self._wait_start_time and time.monotonic()
            elif isinstance(message, ServerStopped):
                self._exit_reply = message
            else:
                replies.append(message)
                if isinstance(message, SuggestionSet):
                    self._wait_start_time, self._hang_timeout_seconds = None, _HANG_TIMEOUT_SECONDS
        return replies

    def kill_hung_server(self) -> None:
        """Kill the server if it is stopped or has timed out. `receive_replies` sees it exit."""
        now, start_time = time.monotonic(), self._wait_start_time
        if not self._connection or start_time is None or now < (self.deadline or 0):
            return
        self._last_check_time = now
        is_forgetting = self._journal.is_forgetting
        timeout_seconds = _FORGET_TIMEOUT_SECONDS if is_forgetting else self._hang_timeout_seconds
        if now >= start_time + timeout_seconds:
            self._hang_timeout_seconds *= 2
        elif not self._connection.is_server_stopped():
            return
        self._connection.kill_server()
        self._wait_start_time = None

    def restart_server(self) -> bool:
        """If the connection has ended, make a new one and resend the jobs. Return True if so."""
        while not self._connection and self._restart_count < MAX_RESTART_COUNT:
            self._restart_count += 1
            try:
                self._connection = self._connect()
            except OSError:  # no memory, process or file descriptor is available
                continue
            self._exit_reply = ServerStopped()
            for message in self._journal.prepare_resend():
                self._queue_message(message)
            return True
        return False

    def pop_excluded_lines(self) -> list[str]:
        """Return the lines that were rejected or forgotten since the last call."""
        lines = list(self._journal.excluded_lines)
        self._journal.excluded_lines.clear()
        return lines

    def close(self) -> None:
        """Wait for the unacknowledged jobs, so that the next command finds their lines."""
        self._restart_count = 0
        may_kill = True
        while self._journal.has_jobs and (self._connection or self.restart_server()):
            if self._wait_for_session_end():
                continue
            if not may_kill or self._journal.is_forgetting:
                break  # the server finishes on its own
            assert self._connection
            may_kill = False
            self._connection.kill_server()
        if self._connection:
            if self._connection.is_server_stopped():  # it would never exit
                self._connection.kill_server()
            self._connection.close()

    def _connect(self) -> ServerConnection:
        connection = ServerConnection(self._socket_path, self._data_directory, self._exited_pid)
        connection.queue_message(self._first_message)
        connection.flush_backlog()
        return connection

    def _queue_message(self, message: ClientMessage) -> None:
        """Queue `message`, without its optional data if it exceeds the size limit."""
        assert self._connection
        try:
            self._connection.queue_message(message)
        except MessageError:
            self._connection.queue_message(drop_optional_data(message))

    def _wait_for_session_end(self) -> bool:
        """End the requests, and read the replies. Return False on a timeout."""
        deadline = time.monotonic() + _SHUTDOWN_TIMEOUT_SECONDS
        while connection := self._connection:
            if not connection.backlog:
                connection.end_requests()
            timeout = max(deadline - time.monotonic(), 0)
            readable, writable, _ = select.select(self.read_fds, self.write_fds, [], timeout)
            if not readable and not writable:
                return False
            connection.flush_backlog()
            if readable:
                self.receive_replies()
        return True
