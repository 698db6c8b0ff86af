"""The event loop between the user's terminal, the program's pty and the engine server.

It never blocks on any of them, and uses no timeout unless a deadline is pending. Without an
overlay, or after the overlay has raised an exception, it copies bytes unchanged.
"""

import os
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from termkb.terminal.console import Console
from termkb.wrapper.child_process import ChildProcess
from termkb.wrapper.process_title import ProcessTitle
lazy from termkb.server.client import EngineClient
lazy from termkb.terminal import output_filter
lazy from termkb.wrapper.overlay.controller import OverlayController

FLUSH_TIMEOUT_SECONDS = 1.0

# Both groups are forwarded to the program. The first also ends the run.
_TERMINATING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
_FORWARDED_SIGNALS = (signal.SIGTSTP, signal.SIGUSR1, signal.SIGUSR2)
#: The control characters that make a terminal signal its foreground process group.
_SIGNAL_KEYS = {signal.SIGINT: b"\x03", signal.SIGQUIT: b"\x1c", signal.SIGTSTP: b"\x1a"}
_READ_BUFFER_BYTES = 65536
#: One read of a pty returns at most 4 KB. A read of this size is repeated without a `select`.
_BULK_READ_BYTES = 1024
_MAX_CONSECUTIVE_READ_COUNT = 16
#: While more input than this is queued for the program, the terminal is not read.
_MAX_QUEUED_INPUT_BYTES = 1 << 20
#: Exceeds any pty's buffer. The limit is needed because a background job may write indefinitely.
_MAX_DRAINED_BYTES = 1 << 18


class Relay:
    """Copies input to the program and output to the terminal, through an optional overlay."""

    def __init__(self, console: Console, child: ChildProcess) -> None:
        self.child = child
        self._to_terminal = bytearray()
        self._to_program = bytearray()
        self._console = console
        self._overlay: OverlayController | None = None
        self._client: EngineClient | None = None
        #: The message that the overlay has failed. It is printed after the next newline.
        self._pending_error_message = b""
        self._last_input = b""
        self._working_directory: str | None = None
        self._title = ProcessTitle(child)
        self._signal_fd = -1
        #: How many rows shorter than the terminal the program's window is.
        self._reserved_row_count = 0
        #: What `forward_early_output` has read, for the overlay that is attached later.
        self._early_output = b""

    def attach_overlay(self, overlay: OverlayController, client: EngineClient) -> None:
        unwritten_output, self._overlay, self._client = self._to_terminal, overlay, client
        self._to_terminal, self._to_program = overlay.to_terminal, overlay.to_program
        if data := self._early_output:
            self._call_overlay(lambda overlay, now: overlay.handle_output(data, now))
        # An overlay that has drawn nothing changes output only by `strip_private_markers`.
        self._to_terminal[:] = unwritten_output

    def take_terminal(self, initial_output: bytes) -> None:
        """Handle signals, enter raw mode and queue `initial_output`, unless that has been done."""
        if self._signal_fd < 0:
            self._signal_fd = _create_signal_pipe()
            self._console.enter_raw_mode()
            self._to_terminal += initial_output

    def forward_early_output(self) -> None:
        """Display the output so far, usually the prompt. Call it only before `attach_overlay`."""
        self._title.update_title()
        # This precedes the read, so that no output is lost if the import fails.
        incomplete = output_filter.find_incomplete_sequence(self._early_output)
        data = _read_nonblocking(self.child.master) or b""
        self._early_output += data
        pending_data = incomplete[0] if incomplete else b""
        self._to_terminal += output_filter.strip_private_markers(data, pending_data)
        _write_nonblocking(self._console.fd, self._to_terminal)

    def report_error(self, message: str) -> None:
        """Print `message` after the next newline of the program, so that it splits no prompt."""
        self._pending_error_message = f"termkb: {message}\r\n".encode(errors="replace")

    def run_event_loop(self, initial_output: bytes) -> int:
        """Relay until the program exits or a signal ends the run, and return a wait status."""
        self.take_terminal(initial_output)
        self._sync_window_size()
        wait_status = None
        while wait_status is None:
            wait_status = self._process_events()
        was_killed = os.WIFSIGNALED(wait_status)
        self._call_overlay(lambda overlay, _: overlay.close(was_killed=was_killed))
        self._to_terminal += self._pending_error_message
        self._flush_terminal(FLUSH_TIMEOUT_SECONDS if was_killed else None)
        return wait_status

    def close(self) -> None:
        self.child.close_pty()
        if self._client:
            self._client.close()

    def propagate_interrupt(self, wait_status: int) -> None:
        """If Ctrl-C or Ctrl-\\ ended the program, signal termkb's process group too.

        The terminal is in raw mode and has not done so. A script that ran termkb would continue.
        """
        exit_code = os.waitstatus_to_exitcode(wait_status)
        for signal_number in (signal.SIGINT, signal.SIGQUIT):
            was_interrupted = exit_code in (-signal_number, 128 + signal_number)
            if was_interrupted and self._last_input.endswith(_SIGNAL_KEYS[signal_number]):
                os.killpg(0, signal_number)

    def _process_events(self) -> int | None:
        """Run one iteration of the loop. Return a wait status if the run has ended."""
        readable, writable = self._select_descriptors()
        wait_status = None
        if self._signal_fd in readable:
            wait_status = self._handle_signals()
        if self.child.master in readable or not readable:
            self._title.update_title()
        if self.child.master in readable:
            for _ in range(_MAX_CONSECUTIVE_READ_COUNT):
                if self._read_output() < _BULK_READ_BYTES or self._to_terminal:
                    break
        if self._console.fd in readable and not self._read_input():
            wait_status = signal.SIGHUP
        if client := self._client:
            if any(fd in readable for fd in client.read_fds):
                replies = client.receive_replies()
                self._call_overlay(lambda overlay, now: overlay.handle_replies(replies, now))
            else:
                client.kill_hung_server()
        if not readable and not writable:
            self._handle_timeout()
        if self.child.status_fd in readable and wait_status is None:
            wait_status = self._handle_child_status()
        self._send_queued_data()
        return wait_status

    def _select_descriptors(self) -> tuple[list[int], list[int]]:
        """Wait for I/O or the next deadline. Return the readable and the writable descriptors."""
        read_fds = [self._signal_fd, self.child.status_fd]
        write_fds = []
        timeout_seconds = None
        if len(self._to_program) < _MAX_QUEUED_INPUT_BYTES:
            read_fds.append(self._console.fd)
        if self._to_program:
            write_fds.append(self.child.master)
        if self._to_terminal:  # backpressure: read no output until the queue is empty
            write_fds.append(self._console.fd)
        else:
            read_fds.append(self.child.master)
            timeout_seconds = self._get_timeout_seconds()
        if self._client:
            read_fds += self._client.read_fds
            write_fds += self._client.write_fds
        readable, writable, _ = select.select(read_fds, write_fds, [], timeout_seconds)
        return readable, writable

    def _get_timeout_seconds(self) -> float | None:
        owners = (self._overlay, self._overlay and self._overlay.key_pacer, self._client)
        deadlines = [owner.deadline for owner in owners if owner]
        earliest = min((deadline for deadline in deadlines if deadline is not None), default=None)
        return None if earliest is None else max(earliest - time.monotonic(), 0)

    def _handle_timeout(self) -> None:
        deadline = self._overlay.deadline if self._overlay else None
        if deadline is not None and deadline <= time.monotonic():
            self._call_overlay(lambda overlay, now: overlay.handle_timeout(now))

    def _send_queued_data(self) -> None:
        """Write to the program, the terminal and the server whatever they accept now."""
        if self._reserved_row_count != self._get_reserved_row_count():
            self._sync_window_size()
            self._call_overlay(lambda overlay, _: overlay.report_window_size())
        self._call_overlay(lambda overlay, now: overlay.key_pacer.release_keys(now))
        _write_nonblocking(self.child.master, self._to_program)
        _write_nonblocking(self._console.fd, self._to_terminal)
        if client := self._client:
            self._send_requests(client)
            if client.restart_server():
                lines = client.pop_excluded_lines()
                self._call_overlay(lambda overlay, now: overlay.reset_engine_state(lines, now))
                self._send_requests(client)
        if self._overlay:
            self._sync_working_directory(self._overlay.tracker.hints.directory)

    def _send_requests(self, client: EngineClient) -> None:
        client.send_requests(self._overlay.tracker.requests if self._overlay else [])

    def _sync_working_directory(self, directory: str | None) -> None:
        """Change to the shell's `directory`: tmux and terminals open new tabs in the wrapper's."""
        if directory != self._working_directory:
            self._working_directory = directory
            with suppress(OSError, ValueError):
                os.chdir(directory or ".")

    def _read_input(self) -> bool:
        """Read and forward the terminal's input. Return False if the terminal has hung up."""
        if data := _read_nonblocking(self._console.fd):
            self._forward_input(data)
        return data != b""

    def _forward_input(self, data: bytes) -> None:
        self._last_input = data
        queue_length = len(self._to_program)
        if not self._call_overlay(lambda overlay, now: overlay.handle_input(data, now)):
            self._to_program[queue_length:] = data

    def _read_output(self) -> int:
        """Read and forward the program's output. Return the number of bytes read."""
        if data := _read_nonblocking(self.child.master):
            self._forward_output(data)
        return len(data or b"")

    def _forward_output(self, data: bytes) -> None:
        if self._call_overlay(lambda overlay, now: overlay.handle_output(data, now)):
            # Written first, so that rendering suggestions does not delay the echo.
            _write_nonblocking(self._console.fd, self._to_terminal)
            self._call_overlay(lambda overlay, now: overlay.refresh_display(now))
        elif self._pending_error_message and b"\r\n" in data:
            self._to_terminal += data.replace(b"\r\n", b"\r\n" + self._pending_error_message, 1)
            self._pending_error_message = b""
        else:
            self._to_terminal += data

    def _handle_signals(self) -> int | None:
        """Handle the pending signals. Return the number of one that ends the run, if any."""
        for signal_number in os.read(self._signal_fd, _READ_BUFFER_BYTES):
            if signal_number == signal.SIGWINCH:
                self._sync_window_size()
                continue
            self.child.send_signal(signal_number)
            if signal_number in _TERMINATING_SIGNALS:
                return signal_number
        return None

    def _handle_child_status(self) -> int | None:
        """Drain the program's output. Return its wait status, unless it has only stopped."""
        wait_status = self.child.read_wait_status()
        drained_bytes = 0
        while drained_bytes < _MAX_DRAINED_BYTES and (byte_count := self._read_output()):
            drained_bytes += byte_count
        if not os.WIFSTOPPED(wait_status):
            return wait_status
        self._suspend_with_program()
        return None

    def _suspend_with_program(self) -> None:
        """Stop this process, and continue the program when the user's shell continues termkb."""
        self._call_overlay(lambda overlay, _: overlay.release_terminal())
        self._send_queued_data()
        self._flush_terminal(FLUSH_TIMEOUT_SECONDS)
        self._console.restore_mode()
        previous_handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        # Ctrl-Z stops the whole process group, as it would have outside raw mode.
        was_stopped_by_key = self._last_input.endswith(_SIGNAL_KEYS[signal.SIGTSTP])
        os.kill(0 if was_stopped_by_key else os.getpid(), signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, previous_handler)
        self._console.enter_raw_mode()
        self._sync_window_size()
        reason = "the program was suspended"
        self._call_overlay(lambda overlay, _: overlay.tracker.suppress_line(reason))
        self.child.send_signal(signal.SIGCONT)

    def _sync_window_size(self) -> None:
        with suppress(OSError):
            columns, height = self._console.get_size()
            self._call_overlay(lambda overlay, now: overlay.handle_resize(columns, height, now))
            self._reserved_row_count = self._get_reserved_row_count()
            self._console.copy_size_to(self.child.master, self._reserved_row_count)

    def _get_reserved_row_count(self) -> int:
        return self._overlay.reserved_row_count if self._overlay else 0

    def _call_overlay(self, callback: Callable[[OverlayController, float], None]) -> bool:
        """Call `callback` with the overlay and the time, and detach the overlay if it raises.

        Return whether an overlay is attached afterwards.
        """
        if overlay := self._overlay:
            queue_length = len(self._to_terminal)
            try:
                callback(overlay, time.monotonic())
            except Exception as error:
                self._overlay = None
                self._to_terminal[queue_length:] = overlay.recover_from_error()
                self.report_error(f"off after an error ({type(error).__name__})")
        return self._overlay is not None

    def _flush_terminal(self, timeout_seconds: float | None) -> None:
        """Write all queued output, unless a write times out or a terminating signal arrives."""
        while self._to_terminal:
            signaled, writable, _ = select.select(
                [self._signal_fd], [self._console.fd], [], timeout_seconds
            )
            if not writable and (not signaled or self._handle_signals()):
                return
            _write_nonblocking(self._console.fd, self._to_terminal)


def _create_signal_pipe() -> int:
    """Install the signal handlers. Return a descriptor that yields one byte per signal number."""
    read_fd, write_fd = os.pipe()
    os.set_blocking(write_fd, False)
    signal.set_wakeup_fd(write_fd, warn_on_full_buffer=False)
    for signal_number in (*_TERMINATING_SIGNALS, *_FORWARDED_SIGNALS, signal.SIGWINCH):
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, lambda *_: None)
    return read_fd


def _read_nonblocking(fd: int) -> bytes | None:
    """Return the available bytes: None if the read would block, and b"" at end of file."""
    try:
        return os.read(fd, _READ_BUFFER_BYTES)
    except BlockingIOError:
        return None
    except OSError:
        return b""


def _write_nonblocking(fd: int, queue: bytearray) -> None:
    """Write as much of `queue` as `fd` accepts, and remove that part from `queue`."""
    if not queue:
        return
    try:
        del queue[: os.write(fd, queue)]
    except BlockingIOError:
        pass
    except OSError:  # the other end has closed
        queue.clear()
