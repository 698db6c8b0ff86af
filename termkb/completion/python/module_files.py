"""Locates modules on a search path, as the import system would, by reading directories."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

#: A stub describes a module better than its source.
_SOURCE_SUFFIXES = (".pyi", ".py")
_MODULE_SUFFIXES = (*_SOURCE_SUFFIXES, ".so", ".pyc")


class ModuleFiles(NamedTuple):
    #: None for a namespace package.
    source_path: str | None
    #: A package's directories.
    directories: Sequence[str] = ()


def find_module(name: str, search_path: Sequence[str]) -> ModuleFiles | None:
    """Return the files of the module `name`, or None if it has neither a stub nor source."""
    top_name, *subnames = parts = name.split(".")
    if not all(part.isidentifier() for part in parts):
        return None
    namespace_directories = []
    for directory_name in (f"{top_name}-stubs", top_name):
        for root in search_path:
            base = os.path.join(root, directory_name, *subnames)
            is_directory = os.path.isdir(base)
            if is_directory and (path := _find_source(os.path.join(base, "__init__"))):
                return ModuleFiles(path, [base])
            if path := _find_source(base):
                return ModuleFiles(path)
            namespace_directories += [base] * is_directory
    return ModuleFiles(None, namespace_directories) if namespace_directories else None


def list_submodules(directories: Iterable[str]) -> list[str]:
    """Return the modules and regular packages in `directories`, shortest name first."""
    names = set()
    for directory in directories:
        with suppress(OSError), os.scandir(directory) as entries:
            for entry in entries:
                if (name := get_module_name(entry)) and not is_namespace_package(entry):
                    names.add(name)
    return sorted(names - {"__init__", "__main__"}, key=lambda name: (len(name), name))


def get_module_name(entry: os.DirEntry[str]) -> str | None:
    """Return the name under which `entry` can be imported, if any."""
    name, dot, _ = entry.name.partition(".")
    is_importable = entry.name.endswith(_MODULE_SUFFIXES) if dot else entry.is_dir()
    return name if is_importable and name.isidentifier() else None


def is_namespace_package(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir() and not _find_source(os.path.join(entry.path, "__init__"))


def _find_source(base: str) -> str | None:
    """Only a regular file qualifies, since opening a FIFO would block."""
    return next(filter(os.path.isfile, (base + suffix for suffix in _SOURCE_SUFFIXES)), None)
