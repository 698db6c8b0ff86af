"""The server's main thread, which starts a session for each client and decides when to exit.

It runs no engine code. Exiting is always safe, since each client reconnects and resends its jobs,
so that is also how the server drops a hung thread, or what it has read from deleted files.
"""

import _socket
import os
import select
import signal
import sys
import threading
import time
import weakref
from collections import deque
from contextlib import suppress
from pathlib import Path

from termkb.engine.engine import Engine
from termkb.history.process_state import start_separate_run
from termkb.server.client_channel import ClientChannel
from termkb.server.client_session import ClientSession
from termkb.server.directory_watch import DirectoryWatch
from termkb.server.listener import Listener
from termkb.server.protocol import ServerStopped
from termkb.system.context_environment import set_context_environment
from termkb.system.memory_trim import trim_heap, use_single_malloc_arena

#: How long a shared server waits for a new client after its last one.
_IDLE_TIMEOUT_SECONDS = 60.0
#: During that time, the interval between checks for the deletion of the data directory.
_DIRECTORY_CHECK_SECONDS = 0.5
#: A session that has not ended this long after its client has disconnected is hung.
_ORPHAN_TIMEOUT_SECONDS = 30.0
#: A query releases the GIL hundreds of times. Beside a busy thread it waits this long after each.
_SHARED_SWITCH_SECONDS = 0.00002
_DEFAULT_SWITCH_SECONDS = sys.getswitchinterval()
#: This many engines keep their copy of the history. Others restore it in a few milliseconds.
_MAX_ACTIVE_ENGINE_COUNT = 2
_MAX_CAUSE_LENGTH = 200


class EngineServer:
    """Without a `listener` the server is private, and exits with its only client."""

    def __init__(self, data_directory: Path, listener: Listener | None) -> None:
        self._listener = listener
        self._directory_watch = DirectoryWatch(data_directory)
        self._poller = select.poll()
        self._socket_by_fd: dict[int, _socket.socket] = {}
        #: By descriptor, when each session whose client has disconnected must have ended.
        self._orphan_deadlines: dict[int, float] = {}
        #: Appended to by the threads of sessions, which then write to `_wakeup_write_fd`.
        self._ended_fds: deque[int] = deque()
        self._wakeup_read_fd, self._wakeup_write_fd = os.pipe()
        #: The most recently queried first.
        self._active_engines: list[weakref.ref[Engine]] = []
        self._activity_lock = threading.Lock()
        self._idle_deadline = 0.0
        self._must_exit = False

    def serve_clients(self, first_socket: _socket.socket) -> None:
        """Serve `first_socket` and later clients. After this returns, the process must exit."""
        use_single_malloc_arena()
        os.set_blocking(self._wakeup_write_fd, False)
        signal.set_wakeup_fd(self._wakeup_write_fd)
        signal.signal(signal.SIGTERM, lambda *_: self._request_exit())
        self._poller.register(self._wakeup_read_fd, select.POLLIN)
        if self._listener:
            self._poller.register(self._listener.fd, select.POLLIN)
        self._start_session(first_socket)
        while not self._should_exit():
            for fd, _ in self._poller.poll(self._get_timeout_ms()):
                self._handle_event(fd)
            while self._ended_fds:
                self._remove_session(self._ended_fds.popleft())

    def check_data_directory(self) -> None:
        """If the data directory was deleted, exit before its lines are suggested again."""
        if self._directory_watch.was_deleted():
            self._request_exit()
            threading.Event().wait()

    def record_activity(self, engine: Engine) -> None:
        """Note a query to `engine`, and shrink the engine that is now least recently used."""
        with self._activity_lock:
            references = [item for item in self._active_engines if item() is not engine]
            self._active_engines = [weakref.ref(engine), *references]
            for reference in self._active_engines[_MAX_ACTIVE_ENGINE_COUNT:]:
                if idle_engine := reference():
                    idle_engine.release_history()
            del self._active_engines[_MAX_ACTIVE_ENGINE_COUNT:]

    def _should_exit(self) -> bool:
        now = time.monotonic()
        if self._must_exit or any(now >= deadline for deadline in self._orphan_deadlines.values()):
            return True
        if self._socket_by_fd:
            return False
        watch = self._directory_watch
        is_useful = self._listener and not watch.was_deleted() and watch.has_existed
        return not is_useful or now >= self._idle_deadline

    def _get_timeout_ms(self) -> float | None:
        if not self._socket_by_fd:
            return 1000 * _DIRECTORY_CHECK_SECONDS
        if not self._orphan_deadlines:
            return None
        return 1000 * max(min(self._orphan_deadlines.values()) - time.monotonic(), 0)

    def _handle_event(self, fd: int) -> None:
        if fd == self._wakeup_read_fd:
            os.read(fd, 4096)
        elif fd in self._socket_by_fd:
            self._poller.unregister(fd)
            self._orphan_deadlines[fd] = time.monotonic() + _ORPHAN_TIMEOUT_SECONDS
        elif self._directory_watch.was_deleted():
            self._must_exit = True
        elif listener := self._listener:
            try:
                if connection := listener.accept_client():
                    self._start_session(connection)
            except OSError, RuntimeError:  # no descriptor or thread is available
                self._poller.unregister(listener.fd)
                listener.close()  # so the next client starts another server
                self._listener = None

    def _start_session(self, connection: _socket.socket) -> None:
        threading.Thread(target=self._run_session, args=[connection], daemon=True).start()
        self._socket_by_fd[connection.fileno()] = connection
        self._poller.register(connection, select.POLLHUP)
        self._update_switch_interval()

    def _remove_session(self, fd: int) -> None:
        if self._orphan_deadlines.pop(fd, None) is None:
            self._poller.unregister(fd)
        self._socket_by_fd.pop(fd).close()
        self._idle_deadline = time.monotonic() + _IDLE_TIMEOUT_SECONDS
        self._update_switch_interval()
        trim_heap()

    def _update_switch_interval(self) -> None:
        is_shared = len(self._socket_by_fd) > 1
        sys.setswitchinterval(_SHARED_SWITCH_SECONDS if is_shared else _DEFAULT_SWITCH_SECONDS)

    def _run_session(self, connection: _socket.socket) -> None:
        """Serve one client. This is the target of its thread, which has a context of its own."""
        channel = ClientChannel(connection)
        try:
            if start_message := channel.pop_start_message():
                set_context_environment(start_message.environment)
                start_separate_run()
                ClientSession(channel, start_message, self).serve_requests()
        except Exception as error:
            channel.send_message(ServerStopped(str(error)[:_MAX_CAUSE_LENGTH]))
        finally:
            self._ended_fds.append(connection.fileno())
            self._wake_main_thread()

    def _request_exit(self) -> None:
        self._must_exit = True
        self._wake_main_thread()

    def _wake_main_thread(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._wakeup_write_fd, b"\0")
