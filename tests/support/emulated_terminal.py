"""Runs a real program under pexpect, and interprets its output with a terminal emulator."""

import os
import sys
import time
from pathlib import Path

import pexpect
import pyte
from process_activity import wait_until_blocked

TERMKB = str(Path(sys.executable).with_name("termkb"))
#: Only a failing test waits this long.
WAIT_TIMEOUT_SECONDS = 60
_IDLE_SECONDS = 0.25
_POLL_INTERVAL_SECONDS = 0.05
_READ_SIZE_BYTES = 65536


class EmulatedTerminal:
    """A pty that runs `argv`, with `env` added to the test's environment."""

    def __init__(self, *argv, columns=40, rows=15, env=None, cwd=None):
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        #: All bytes read so far.
        self.output = b""
        env = {**os.environ, "TERM": "xterm-256color", "LANG": "C.UTF-8", **(env or {})}
        program, *args = map(str, argv)
        self.child = pexpect.spawn(program, args, dimensions=(rows, columns), env=env, cwd=cwd)
        self.child.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.child.close(force=True)
        except pexpect.ExceptionPexpect:  # it has sent SIGKILL, but waits only 0.1 s
            self.child.wait()
            self.child.close()

    @property
    def lines(self):
        """The screen's rows, without trailing spaces."""
        return [line.rstrip() for line in self.screen.display]

    @property
    def text(self):
        return "\n".join(self.lines).rstrip()

    def send(self, keys):
        """Send `keys` once the programs have processed all earlier events."""
        self.wait_until_blocked()
        self.child.send(keys)

    def read_output(self, timeout_seconds):
        """Feed the next output to the screen. Return False on timeout or at end of file."""
        try:
            data = self.child.read_nonblocking(_READ_SIZE_BYTES, timeout_seconds)
        except pexpect.TIMEOUT, pexpect.EOF:
            return False
        self.output += data
        self.stream.feed(data)
        return True

    def wait_until_blocked(self):
        """Read until the test's processes are all blocked. One may still be waiting for a timer."""
        wait_until_blocked(lambda: self.read_output(0))

    def wait_until_idle(self, idle_seconds=_IDLE_SECONDS):
        """Read until the processes are blocked, and the output has paused for `idle_seconds`."""
        while True:
            self.wait_until_blocked()
            output_size = len(self.output)
            self.read_output(idle_seconds)
            self.wait_until_blocked()
            if len(self.output) == output_size:
                return

    def wait_for(self, expected):
        """Read until the screen contains the string `expected`, or the predicate is true.

        It is checked while the programs are blocked, so no intermediate screen satisfies it.
        """

        def is_satisfied():
            self.wait_until_blocked()
            return expected() if callable(expected) else expected in "\n".join(self.screen.display)

        deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
        while not is_satisfied():
            assert time.monotonic() < deadline, f"timed out waiting for {expected!r}:\n{self.text}"
            self.read_output(_POLL_INTERVAL_SECONDS)

    def wait_for_exit(self):
        """Return the program's exit code, or the negated number of the signal that killed it."""
        self.wait_for(lambda: not self.child.isalive())
        while self.read_output(_POLL_INTERVAL_SECONDS):
            pass
        return -self.child.signalstatus if self.child.signalstatus else self.child.exitstatus
