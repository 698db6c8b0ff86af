"""Streams the output of a system program, with a deadline."""

import os
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
lazy import select
lazy import signal
lazy import subprocess

_READ_BYTES = 2**16
#: Lets the shell and the engine preempt the program.
_NICE_VALUE = 10


def iter_process_output(
    argv: Sequence[str], directory: str, environment: Mapping[str, str], deadline: float
) -> Generator[bytes]:
    """Run `argv` without stdin or a terminal, and yield its output in blocks.

    Raises OSError if it fails, or still runs at `deadline` (a value of `time.monotonic`). Its
    process group is killed then, and when the generator is closed.
    """
    with subprocess.Popen(
        argv,
        cwd=directory,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout is not None
            with suppress(OSError):  # it may have exited
                os.setpriority(os.PRIO_PROCESS, process.pid, _NICE_VALUE)
            yield from _iter_blocks(process.stdout.fileno(), deadline)
            if exit_code := process.wait(deadline - time.monotonic()):
                raise ChildProcessError(f"{argv[0]} exited with status {exit_code}")
        except subprocess.TimeoutExpired as error:
            raise TimeoutError(f"{argv[0]} did not exit before the deadline") from error
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)


def _iter_blocks(fd: int, deadline: float) -> Generator[bytes]:
    poller = select.poll()
    poller.register(fd, select.POLLIN)
    while (seconds := deadline - time.monotonic()) > 0 and poller.poll(1000 * seconds):
        if not (block := os.read(fd, _READ_BYTES)):
            return
        yield block
    raise TimeoutError("the output did not end before the deadline")
