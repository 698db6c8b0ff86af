"""Runs termkb in an isolated environment, through its public interface only."""

import json
import subprocess
import sys

import numpy as np
from emulated_terminal import TERMKB, EmulatedTerminal

#: NumPy's SIMD sort and partition routines order ties differently for each instruction set.
_OPTIONAL_CPU_FEATURES = np.show_config("dicts")["SIMD Extensions"].get("found", [])
_COMMAND_RUNNER = """
import json, runpy, sys
script, commands = sys.argv[1:]
for arguments in json.loads(commands):
    sys.argv = [script, *arguments]
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as error:
        assert not error.code, arguments
    print(end="\\0", flush=True)
"""


def build_environment(data_directory, **overrides):
    """Return a complete environment: nothing is inherited from the test process."""
    return {
        "TERMKB_HOME": str(data_directory),
        "HOME": str(data_directory.parent / "user"),
        "PATH": str(data_directory.parent / "bin"),
        "MANPATH": str(data_directory.parent / "man"),
        "TERM": "xterm-256color",
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        "PYTHONHASHSEED": "0",
        "NPY_DISABLE_CPU_FEATURES": " ".join(_OPTIONAL_CPU_FEATURES),
        "OPENBLAS_NUM_THREADS": "1",
    } | overrides


def run_program(data_directory, *argv, **overrides):
    """Run `argv` in the parent of `data_directory`, assert that it succeeds, and return stdout."""
    result = subprocess.run(
        argv,
        env=build_environment(data_directory, **overrides),
        cwd=data_directory.parent,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert (result.returncode, result.stderr.strip()) == (0, ""), result.stderr
    return result.stdout


def open_terminal(data_directory, *argv):
    """Return a terminal that runs `argv` in the parent of `data_directory`."""
    assignments = [f"{name}={value}" for name, value in build_environment(data_directory).items()]
    return EmulatedTerminal(
        "env", "-i", *assignments, *argv, columns=100, rows=40, cwd=data_directory.parent
    )


def run_commands(data_directory, *commands, **overrides):
    """Run each argument list in `commands` through `termkb`, and return each one's stdout.

    They share one process, which saves an interpreter start-up for each.
    """
    argv = sys.executable, "-c", _COMMAND_RUNNER, TERMKB, json.dumps(commands)
    return run_program(data_directory, *argv, **overrides).split("\0")[:-1]
