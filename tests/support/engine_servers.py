"""Finds and stops the engine servers that tests have started."""

import os
import signal
from contextlib import suppress

from process_activity import has_home_in

from termkb.server.launcher import PROCESS_TITLE
from termkb.system import procfs


def list_server_pids(directory):
    """Return the running servers whose HOME or TERMKB_HOME is in `directory`."""
    pids = [
        pid
        for pid in procfs.list_process_ids()
        if procfs.read_leading_arguments(pid) == [PROCESS_TITLE] and has_home_in(pid, directory)
    ]
    # A server's child has the same title until it calls exec.
    return [pid for pid in pids if procfs.read_parent_pid(pid) not in (*pids, None)]


def stop_servers(directory):
    """Terminate the servers of `directory`, which would wait a minute for another client."""
    for pid in list_server_pids(directory):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
            os.kill(pid, signal.SIGCONT)


def wait_for_server_pid(terminal, user, *, other_than=None):
    """Return the pid of the only server of `user`, once that is not `other_than`."""
    pids = []

    def has_one_server():
        pids[:] = list_server_pids(user.home)
        return len(pids) == 1 and pids != [other_than]

    terminal.wait_for(has_one_server)
    return pids[0]
