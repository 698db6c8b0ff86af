"""A row of a process listing. It is apart from `procfs`, which start-up needs without `typing`."""

from typing import NamedTuple


class ProcessSummary(NamedTuple):
    pid: int
    #: At most 15 bytes of the executable's name, unless the process has changed it.
    name: str
    uid: int
    #: The start time, in clock ticks since boot.
    start_ticks: int
    is_kernel_thread: bool
