"""Runs read-only git commands such that a repository's config cannot execute or fetch anything.

Every function blocks, so only background threads may call it.
"""

import os
import time
from collections.abc import Sequence
from contextlib import closing
lazy import shutil

from termkb.completion.providers.process_runner import iter_process_output

_MAX_OUTPUT_BYTES = 32 * 2**20

#: The permitted commands, each with the arguments that are inserted after its name. All are built
#: in, so no alias replaces them. Without `--ignore-submodules`, `status` would start git in each
#: submodule, whose config has its own filters.
_FORCED_ARGUMENTS = {
    "--list-cmds=main": (),
    "config": ("--list",),
    "diff-index": ("--no-ext-diff", "--no-textconv", "--ignore-submodules"),
    "for-each-ref": (),
    "log": ("--walk-reflogs", "--no-patch", "--no-show-signature"),
    "ls-files": (),
    "rev-list": (),
    "status": ("--porcelain", "--ignore-submodules=dirty"),
}
#: These may read files of the work tree, which git passes through the configured filters.
_FILTERING_COMMANDS = ("diff-index", "ls-files", "status")
_FILTER_OVERRIDES = ("clean=", "smudge=", "process=", "required=false")
_CONFIG_OVERRIDES = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "core.preloadIndex=false",  # its threads would occupy every core while the user types
    "status.submoduleSummary=false",
    "submodule.recurse=false",
)
_ENVIRONMENT_OVERRIDES = {
    "GIT_ALLOW_PROTOCOL": "",  # takes precedence over `protocol.*.allow`
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
_INHERITED_GIT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


def find_work_tree(cwd: str) -> str | None:
    """Return the nearest directory at or above the physical path of `cwd` that contains `.git`."""
    directory = os.path.realpath(cwd)
    while not os.path.exists(os.path.join(directory, ".git")):
        if (parent := os.path.dirname(directory)) == directory:
            return None
        directory = parent
    return directory


def run_git(directory: str, *arguments: str, timeout_seconds: float = 2.0) -> bytes | None:
    """Return the output of `git ARGUMENTS` in `directory`.

    Returns None if git is missing, fails, exceeds `timeout_seconds` or prints more than 32 MiB.
    Raises KeyError if the first of `arguments` is not a permitted command.
    """
    command, *options = arguments
    git_arguments = [command, *_FORCED_ARGUMENTS[command], *options]
    deadline = time.monotonic() + timeout_seconds
    overrides = list(_CONFIG_OVERRIDES)
    if command in _FILTERING_COMMANDS:
        if (filter_overrides := _build_filter_overrides(directory, timeout_seconds)) is None:
            return None
        overrides += filter_overrides
    config_arguments = [word for override in overrides for word in ("-c", override)]
    try:
        return _run_process(directory, ["--no-pager", *config_arguments, *git_arguments], deadline)
    except OSError:
        return None


def _build_filter_overrides(directory: str, timeout_seconds: float) -> list[str] | None:
    """Return the settings that disable every configured filter; None if that is impossible."""
    output = run_git(directory, "config", "-z", "--name-only", timeout_seconds=timeout_seconds)
    if output is None:
        return None
    keys = os.fsdecode(output).split("\0")
    sections = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    if any("=" in section for section in sections):  # `-c` ends the key at the first `=`
        return None
    return [f"{section}.{override}" for section in sections for override in _FILTER_OVERRIDES]


def _build_environment() -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in _INHERITED_GIT_VARIABLES
    }
    search_path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    return inherited | _ENVIRONMENT_OVERRIDES | {"PATH": search_path}


def _run_process(directory: str, arguments: Sequence[str], deadline: float) -> bytes | None:
    environment = _build_environment()
    if (executable := shutil.which("git", path=environment["PATH"])) is None:
        return None
    output = bytearray()
    argv = [executable, *arguments]
    with closing(iter_process_output(argv, directory, environment, deadline)) as blocks:
        for block in blocks:
            output += block
            if len(output) > _MAX_OUTPUT_BYTES:
                return None
    return bytes(output)
