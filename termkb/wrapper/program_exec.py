"""Executes a program. This is also the fallback if the wrapper fails, so it has few imports."""

import errno
import os
import signal
from collections.abc import Mapping, Sequence
lazy from typing import NoReturn

from termkb.errors import TermkbError


class ExecError(TermkbError):
    """`program` could not be executed."""

    def __init__(self, program: str, error_number: int) -> None:
        is_missing = error_number == errno.ENOENT
        reason = "no such program" if is_missing else os.strerror(error_number)
        super().__init__(f"{program}: {reason}")
        self.errno = error_number
        #: The exit code that a POSIX shell uses for this error.
        self.exit_code = 127 if is_missing else 126


def exec_program(argv: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    """Replace this process by `argv`, or raise ExecError."""
    # Python ignores these signals, and exec would preserve that disposition.
    for signal_number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(signal_number, signal.SIG_DFL)
    if not argv[0]:
        raise ExecError("''", errno.ENOENT)
    try:
        os.execvpe(argv[0], list(argv), env)
    except OSError as error:
        raise ExecError(argv[0], error.errno or errno.EINVAL) from error
