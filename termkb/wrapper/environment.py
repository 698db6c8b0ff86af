"""The environment variables through which a wrapper and the `termkb init` line communicate."""

import os
from collections.abc import Mapping
lazy import json

lazy from termkb.system import procfs

TTY_VARIABLE = "TERMKB_TTY"
PID_VARIABLE = "TERMKB_PID"
#: A JSON object: the original value of each variable that changed before the `init` line ran.
UNDO_VARIABLE = "TERMKB_UNDO"
#: The second word of the process title that the wrapper sets in tmux.
TITLE_MARKER = "(termkb)"


def build_wrapper_variables(tty_path: str) -> dict[str, str]:
    """Return the variables that identify this process as the wrapper of `tty_path`."""
    return {TTY_VARIABLE: tty_path, PID_VARIABLE: str(os.getpid())}


def is_inside_wrapper() -> bool:
    """Return whether the terminal on standard input belongs to a running wrapper.

    The device path alone is not sufficient: a tmux server passes its initial environment to
    every later pane, and a pane may reuse the path of a closed pty.
    """
    if not os.isatty(0) or os.environ.get(TTY_VARIABLE) != os.ttyname(0):
        return False
    try:
        os.kill(int(os.environ.get(PID_VARIABLE, "")), 0)
    except PermissionError:
        return True  # another user's process, after `su`
    except ProcessLookupError, ValueError:
        return False
    return True


def is_in_wrapper_session() -> bool:
    """Return whether a wrapper has created this session. `su -` clears only the environment."""
    leader_pid = os.getsid(0)
    # The leader is the wrapper's monitor, which is a fork of it, or else the wrapped program.
    argv = procfs.read_leading_arguments(procfs.read_parent_pid(leader_pid) or leader_pid)
    if argv[1:2] == [TITLE_MARKER]:
        return True
    names = [os.path.basename(argument) for argument in argv[:3]]
    return "termkb" in names[1:] and names[0].startswith("python")


def undo_startup_changes(env: Mapping[str, str]) -> dict[str, str]:
    """Return `env` without the changes that start-up files made before the `init` line.

    The wrapped shell runs those files again. It would otherwise duplicate PATH entries, or skip
    a file that exports an include guard.
    """
    if UNDO_VARIABLE not in env:
        return dict(env)
    restored = {**env, **json.loads(env[UNDO_VARIABLE]), UNDO_VARIABLE: None}
    return {name: value for name, value in restored.items() if value is not None}
