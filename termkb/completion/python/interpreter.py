"""Derives a running interpreter's `sys.path` from its process and its files, without running it."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
lazy import shutil

from termkb.completion.providers.source_reader import SourceReader
from termkb.system import procfs

_EXECUTABLE_NAME = r"(?:python|pypy)(\d\.\d+t?)?[\d.]*"
_LIBRARY_NAME = r"(?:python|pypy)(\d\.\d+t?)"
_MAX_LAUNCHER_DEPTH = 3
_MAX_ENVIRONMENT_BYTES = 2**18


class Interpreter(NamedTuple):
    search_path: tuple[str, ...] = ()
    #: Such as "3.15". Empty if it is unknown.
    version: str = ""


def inspect_interpreter(process_id: int, cwd: str, reader: SourceReader) -> Interpreter:
    """Return the interpreter that is the process `process_id`, or that it has launched."""
    if not (process := _find_interpreter_process(process_id, _MAX_LAUNCHER_DEPTH)):
        return Interpreter()
    process_id, executable = process
    environment = procfs.read_initial_environment(process_id, _MAX_ENVIRONMENT_BYTES)
    program, *arguments = procfs.read_leading_arguments(process_id) or [executable]
    flags = "".join(item for item in arguments if re.fullmatch(r"-[bBdEiIOPqsSuv]+", item))
    prefix = os.path.dirname(os.path.dirname(executable))
    if not (library := _find_standard_library(executable, prefix, reader)):
        return Interpreter()
    library_name = os.path.basename(library)

    directories = [] if {"I", "P"} & set(flags) else [cwd]
    if not {"I", "E"} & set(flags):
        directories += filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    directories += [library, os.path.join(library, "lib-dynload")]
    site_directories = []
    virtual_prefix, has_system_packages = _find_virtual_environment(
        program, cwd, environment, reader
    )
    if virtual_prefix:
        site_directories += _list_site_directories(virtual_prefix, library_name)
    if has_system_packages:
        if not {"I", "s"} & set(flags) and not environment.get("PYTHONNOUSERSITE"):
            default_base = os.path.join(environment.get("HOME", os.sep), ".local")
            user_base = environment.get("PYTHONUSERBASE") or default_base
            site_directories += _list_site_directories(user_base, library_name)
        site_directories += _list_site_directories(prefix, library_name)
    for directory in filter(reader.track_path, [] if "S" in flags else site_directories):
        directories += [directory, *_iter_pth_directories(directory, reader)]
    paths = (os.path.normpath(os.path.join(cwd, directory)) for directory in directories)
    return Interpreter(tuple(dict.fromkeys(paths)), re.sub(r"[a-z]", "", library_name))


def _find_interpreter_process(process_id: int, depth: int) -> tuple[int, str] | None:
    """Return the id and the executable of the process, or of a descendant as under `uv run`."""
    executable = (procfs.read_executable_path(process_id) or "").removesuffix(" (deleted)")
    if re.fullmatch(_EXECUTABLE_NAME, os.path.basename(executable)):
        return process_id, executable
    children = procfs.list_children(process_id) if depth else []
    processes = (_find_interpreter_process(child_id, depth - 1) for child_id in children)
    return next(filter(None, processes), None)


def _find_standard_library(executable: str, prefix: str, reader: SourceReader) -> str | None:
    """Return the directory of the standard library of `executable`."""
    prefixes = [prefix]
    # A virtual environment that was created with `--copies` has no standard library.
    if home := _read_environment_settings(prefix, reader).get("home"):
        prefixes.append(os.path.dirname(home))
    match = re.fullmatch(_EXECUTABLE_NAME, os.path.basename(executable))
    version = match[1] if match else None
    for directory in (os.path.join(base, name) for base in prefixes for name in ("lib", "lib64")):
        for entry in reader.iter_directory(directory):
            name_match = re.fullmatch(_LIBRARY_NAME, entry.name)
            has_version = name_match and version in (None, name_match[1])
            if has_version and reader.track_path(os.path.join(entry.path, "os.py")):
                return entry.path
    return None


def _find_virtual_environment(
    program: str, cwd: str, environment: Mapping[str, str], reader: SourceReader
) -> tuple[str | None, bool]:
    """Return the environment of `program`, if any, and whether the system's packages are visible.

    /proc resolves the executable's symbolic link, so only the name in argv identifies it.
    """
    if os.sep in program:
        path = os.path.join(cwd, program)
    else:
        path = shutil.which(program, path=environment.get("PATH", os.defpath)) or ""
    prefix = os.path.dirname(os.path.dirname(os.path.normpath(path)))
    if not path or not (settings := _read_environment_settings(prefix, reader)):
        return None, True
    return prefix, settings.get("include-system-site-packages", "").lower() == "true"


def _read_environment_settings(prefix: str, reader: SourceReader) -> dict[str, str]:
    rows = (line.partition("=") for line in reader.iter_lines(os.path.join(prefix, "pyvenv.cfg")))
    return {name.strip().lower(): value.strip() for name, separator, value in rows if separator}


def _list_site_directories(prefix: str, library_name: str) -> list[str]:
    """Return the candidates, including those of Debian and Fedora."""
    patterns = (
        "lib/{}/site-packages",
        "lib64/{}/site-packages",
        "local/lib/{}/site-packages",
        "local/lib64/{}/site-packages",
        "local/lib/{}/dist-packages",
        "lib/python3/dist-packages",
    )
    return [os.path.join(prefix, pattern.format(library_name)) for pattern in patterns]


def _iter_pth_directories(site_directory: str, reader: SourceReader) -> Iterator[str]:
    paths = [
        item.path for item in reader.iter_directory(site_directory) if item.name[-4:] == ".pth"
    ]
    for path in sorted(paths):
        for line in reader.iter_lines(path):
            if line.strip() and not line.startswith(("#", "import ", "import\t")):
                yield os.path.join(site_directory, line.rstrip())
