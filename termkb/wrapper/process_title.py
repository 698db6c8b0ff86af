"""Sets the wrapper's process title to the name of the foreground program.

tmux names a window after the argv of its own foreground process, which is the wrapper. Without
this, every window would be named "python".
"""

import os
import time
from contextlib import suppress

from termkb.wrapper.child_process import ChildProcess
from termkb.wrapper.environment import TITLE_MARKER
lazy from termkb.system import procfs

#: Limits the reads of /proc during bulk output.
_MIN_UPDATE_INTERVAL_SECONDS = 0.005


class ProcessTitle:
    def __init__(self, child: ChildProcess) -> None:
        self._child = child
        self._is_enabled = "TMUX" in os.environ
        self._program_name = ""
        self._group_id = 0
        self._last_update_time = 0.0

    def update_title(self) -> None:
        """Follow the foreground program. Call it before relaying output, which triggers tmux."""
        if self._is_enabled:
            with suppress(ImportError, OSError, ValueError):
                self._follow_foreground_program()

    def _follow_foreground_program(self) -> None:
        group_id, now = os.tcgetpgrp(self._child.master), time.monotonic()
        is_recent = now - self._last_update_time < _MIN_UPDATE_INTERVAL_SECONDS
        if is_recent and group_id == self._group_id:
            return
        self._group_id, self._last_update_time = group_id, now
        argv = procfs.read_leading_arguments(group_id)
        if argv and argv[0] != self._program_name:
            self._program_name = argv[0]
            procfs.overwrite_own_arguments(f"{os.path.basename(argv[0])}\0{TITLE_MARKER}")
