"""A program on a pseudo-terminal, whose output is timestamped before it is emulated."""

import os
import select
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

import pexpect
import pyte
from environments import PROMPT, Environment
from process_metrics import is_busy
from report import Row, summarize_latencies

#: Rows and columns.
PHONE_DIMENSIONS = 15, 40
KILL_LINE_KEY = "\x15"
#: A repaint is complete after this long without output, if no process is running.
_IDLE_SECONDS = 0.015
#: Sends the keys in its argument to the terminal on its standard input, 1 ms apart.
_KEY_REPEATER = """
import itertools, os, select, sys, time
for key in itertools.cycle(sys.argv[1]):
    os.write(0, key.encode())
    time.sleep(0.001)
    while select.select([0], [], [], 0)[0]:
        os.read(0, 65536)
"""


class KeyTiming(NamedTuple):
    """The delays from a key to the first and the last byte of its output, and the output's size."""

    echo_seconds: float
    repaint_seconds: float
    byte_count: int


class TimedTerminal:
    """Runs `argv` in `environment`, and measures how long it takes to respond to keys."""

    def __init__(
        self,
        argv: Sequence[object],
        environment: Environment,
        dimensions: tuple[int, int] = PHONE_DIMENSIONS,
    ) -> None:
        row_count, column_count = dimensions
        self._screen = pyte.Screen(column_count, row_count)
        self._stream = pyte.ByteStream(self._screen)
        self._pending_output = b""
        self._received_byte_count = 0
        program, *args = map(str, argv)
        self._child = pexpect.spawn(
            program, args, env=environment.variables, cwd=environment.home, dimensions=dimensions
        )
        # pexpect.spawn returns when the child calls exec.
        self._launch_time = self.last_input_time = self._last_output_time = time.perf_counter()
        self.pid, self.fd = self._child.pid, self._child.child_fd
        self._child.delaybeforesend = None
        self._screen.write_process_input = self._child.send  # type: ignore[method-assign]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.close(force=True)

    @property
    def startup_seconds(self) -> float:
        """The delay from the launch to the most recent output."""
        return self._last_output_time - self._launch_time

    @property
    def response_seconds(self) -> float:
        """The delay from the most recent input to the most recent output."""
        return self._last_output_time - self.last_input_time

    def send_keys(self, keys: str) -> None:
        self.last_input_time = time.perf_counter()
        data = keys.encode()
        while data := data[os.write(self.fd, data[:1000]) :]:
            self.read_output(timeout_seconds=0)  # or a long paste would deadlock with its echo

    def send_and_wait(self, keys: str) -> None:
        self.send_keys(keys)
        self.wait_until_idle()

    def send_and_drain(self, keys: str) -> None:
        """Like `send_and_wait`, but do not wait for the processes to be idle."""
        self.send_keys(keys)
        while self.read_output(4 * _IDLE_SECONDS):
            pass

    @contextmanager
    def repeat_keys(self, keys: str) -> Iterator[None]:
        """Have another process type `keys` in a loop, and discard the output."""
        with subprocess.Popen(
            [sys.executable, "-c", _KEY_REPEATER, keys], stdin=self.fd
        ) as process:
            try:
                yield
            finally:
                process.kill()

    def read_output(self, timeout_seconds: float) -> bool:
        """Read one chunk of output. Return False if none arrives within `timeout_seconds`."""
        if not select.select([self.fd], [], [], timeout_seconds)[0]:
            return False
        try:
            data = os.read(self.fd, 65536)
        except OSError:
            last_output = self._pending_output[-500:]
            raise SystemExit(f"{self._child.args} exited after output {last_output!r}") from None
        self._last_output_time = time.perf_counter()
        self._received_byte_count += len(data)
        self._pending_output += data
        return True

    def discard_output(self) -> None:
        """Drop the output that has been read but not yet emulated."""
        self._pending_output = b""

    def is_displayed(self, text: str) -> bool:
        """Emulate the pending output, and return whether `text` is on the screen."""
        self._stream.feed(self._pending_output)
        self._pending_output = b""
        return text in "".join(self._screen.display)

    def wait_until_idle(self) -> None:
        """Read until output stops and no process is running, as between a user's keys."""
        while self.read_output(_IDLE_SECONDS) or is_busy(self.pid) or self.read_output(0.002):
            pass

    def wait_until_loaded(self) -> None:
        """Wait for the first output, and then for background loading to finish."""
        self.read_output(timeout_seconds=20)
        while self.read_output(timeout_seconds=0.3) or is_busy(self.pid):
            pass

    def wait_for_text(self, text: str = PROMPT, timeout_seconds: float = 20) -> bool:
        """Read until `text` is displayed. Return False after `timeout_seconds` without output."""
        while self.read_output(timeout_seconds):
            # Emulation is slow, and would delay the timestamp of the next chunk.
            if text[-3:].encode() in self._pending_output and self.is_displayed(text):
                return True
        return False

    def measure_typing(self, text: str) -> list[KeyTiming]:
        """Type `text` one key at a time, and return the timing of each key."""
        timings = []
        for key in text:
            start_byte_count = self._received_byte_count
            self.send_keys(key)
            self.read_output(timeout_seconds=5)
            echo_seconds = self.response_seconds
            self.wait_until_idle()
            byte_count = self._received_byte_count - start_byte_count
            timings.append(KeyTiming(echo_seconds, self.response_seconds, byte_count))
        return timings

    def measure_lines(self, lines: Iterable[str]) -> list[KeyTiming]:
        """Type and then erase each of `lines`, so that none is executed."""
        timings = []
        for line in lines:
            timings += self.measure_typing(line)
            self.send_and_wait(KILL_LINE_KEY)
        return timings


def summarize_output_size(timings: Sequence[KeyTiming]) -> Row:
    mean_byte_count = sum(timing.byte_count for timing in timings) / len(timings)
    return {"bytes per key": f"{mean_byte_count:.0f}"}


def summarize_repaints(timings: Sequence[KeyTiming]) -> Row:
    durations = [timing.repaint_seconds for timing in timings]
    return summarize_latencies(durations) | summarize_output_size(timings)
