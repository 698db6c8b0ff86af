"""Locates the real programs that tests run. In CI, a missing one fails the test."""

import functools
import glob
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

#: Where .ci/run installs conda-forge's programs. It is not on PATH, so fish 3 and 4 can coexist.
TOOLS_DIRECTORY = os.environ.get("TERMKB_TEST_TOOLS") or str(Path(__file__).parents[2] / ".tools")
_SEARCH_DIRECTORIES = [
    str(Path(sys.executable).parent),
    *os.get_exec_path(),
    "/usr/sbin",
    *glob.glob("/usr/lib/postgresql/*/bin"),
    f"{TOOLS_DIRECTORY}/bin",
]
#: Maps a name to the program, and the text that its --version output must contain.
_VERSION_REQUIREMENTS = {
    "fish4": ("fish", "version 4."),
    "python3.11": ("python3.11", "Python 3.11"),
    "python3.15": ("python3.15", "Python 3.15"),
}


def require_executable(name):
    """Return the path for `name`, a program or an absolute path. Skip the test if it is missing."""
    return _find_executable(name) or pytest.skip(f"{name} is not installed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    return report if item.get_closest_marker("optional") else _fail_skip_in_ci(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skip_in_ci((yield))


def _fail_skip_in_ci(report):
    """Return `report`, with a skip changed to a failure in CI, which installs every program."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"unexpected skip in CI: {report.longrepr[-1]}"
    return report


@functools.cache
def _find_executable(name):
    if os.path.isabs(name):
        return name if os.path.exists(name) else None
    program, version_text = _VERSION_REQUIREMENTS.get(name, (name, None))
    # A version manager's shim may exist and yet fail to run, so shims are searched last.
    for directory in sorted(_SEARCH_DIRECTORIES, key=lambda entry: entry.endswith("shims")):
        path = shutil.which(program, path=directory)
        if path and (not version_text or version_text in _read_version(path)):
            return path
    return None


def _read_version(path):
    return subprocess.run([path, "--version"], capture_output=True, text=True).stdout
