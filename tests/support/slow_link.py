"""`slow_link.py PROGRAM ARG...` runs a program behind a simulated mobile connection.

Input and output are each delayed by 150 ms, and output arrives in 5-byte chunks, which splits
escape sequences and UTF-8 characters. With `--seed N` before PROGRAM, each read is instead delayed
by a random time of up to 500 ms, and order is preserved.
"""

import contextlib
import os
import pty
import queue
import random
import signal
import sys
import termios
import threading
import time
import tty

FIXED_DELAY_SECONDS = 0.15
MAX_RANDOM_DELAY_SECONDS = 0.5
READ_SIZE_BYTES = 1024
OUTPUT_CHUNK_BYTES = 5


def create_delay_function(seed, direction):
    """Return a function that returns the next delay in seconds: constant if `seed` is None."""
    if seed is None:
        return lambda: FIXED_DELAY_SECONDS
    generator = random.Random(f"{seed} {direction}")
    return lambda: generator.uniform(0, MAX_RANDOM_DELAY_SECONDS)


def start_delayed_copy(source_fd, target_fd, chunk_size, get_delay):
    """Start copying `source_fd` to `target_fd`. Return a thread that ends when all is written."""
    pending_writes = queue.SimpleQueue()

    def read_source():
        with contextlib.suppress(OSError):
            while data := os.read(source_fd, READ_SIZE_BYTES):
                pending_writes.put((time.monotonic() + get_delay(), data))
        pending_writes.put(None)

    def write_target():
        for due_time, data in iter(pending_writes.get, None):
            time.sleep(max(0, due_time - time.monotonic()))
            for start in range(0, len(data), chunk_size):
                os.write(target_fd, data[start : start + chunk_size])
                time.sleep(0.001)

    threading.Thread(target=read_source, daemon=True).start()
    writer_thread = threading.Thread(target=write_target, daemon=True)
    writer_thread.start()
    return writer_thread


def main(argv):
    seed, argv = (argv[1], argv[2:]) if argv[0] == "--seed" else (None, argv)
    window_size = termios.tcgetwinsize(0)
    pid, master_fd = pty.fork()
    if not pid:
        termios.tcsetwinsize(0, window_size)
        os.execvp(argv[0], argv)

    def copy_window_size(*_):
        termios.tcsetwinsize(master_fd, termios.tcgetwinsize(0))

    signal.signal(signal.SIGWINCH, copy_window_size)
    saved_mode = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    start_delayed_copy(0, master_fd, READ_SIZE_BYTES, create_delay_function(seed, "keys"))
    get_output_delay = create_delay_function(seed, "output")
    start_delayed_copy(master_fd, 1, OUTPUT_CHUNK_BYTES, get_output_delay).join()
    termios.tcsetattr(0, termios.TCSADRAIN, saved_mode)
    _, wait_status = os.waitpid(pid, 0)
    return os.waitstatus_to_exitcode(wait_status)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
