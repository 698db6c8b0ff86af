"""Waits for a condition that another process or thread makes true."""

import time

from emulated_terminal import WAIT_TIMEOUT_SECONDS
from process_activity import wait_until_blocked

_POLL_INTERVAL_SECONDS = 0.02


def wait_until(condition, describe_failure=lambda: "timed out"):
    """Poll `condition` until its result is true, and return that result."""
    deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, describe_failure()
        time.sleep(_POLL_INTERVAL_SECONDS)
    return result


def wait_until_stable(condition, describe_failure):
    """Like `wait_until`, but poll only while the test's processes are blocked."""

    def check_condition():
        wait_until_blocked()
        return condition()

    result = wait_until(check_condition, describe_failure)
    wait_until_blocked()  # a timer may have resumed a process before the last check
    return result
