"""Hashes a path and the groups that it belongs to, so that arrays can join them with history."""

import os
from functools import lru_cache
from zlib import crc32

#: The groups of `compute_keys`, in order.
KEY_NAMES = ("path", "directory", "parent", "extension", "stem")
_TEST_PREFIXES = ("test_", "test-")
_TEST_SUFFIXES = ("tests", "test", "_spec", "-spec")


def split_path(path: str) -> tuple[str, str]:
    """Return the directory of `path` with its final slash, and the name with its own, if any."""
    index = path.rfind("/", 0, -1) + 1
    return path[:index], path[index:]


def add_slash(directory: str) -> str:
    return directory if directory.endswith("/") else f"{directory}/"


def compute_path_key(path: str) -> int:
    """Return the key of the absolute `path`, which is the same with and without a final slash."""
    return _compute_hash(path.removesuffix("/"), 0)


def compute_directory_key(directory: str) -> int:
    """Return the key that the entries of `directory` share."""
    return _compute_hash(directory, 1)


def compute_extension_key(name: str) -> int:
    """Return the key of the last extension of `name`. All directories share one key."""
    extension = "/" if name.endswith("/") else name[name.rfind(".") :] if "." in name else ""
    return _compute_hash(extension.lower(), 3)


def compute_keys(directory: str, name: str) -> tuple[int, int, int, int, int]:
    """Return a key for each of `KEY_NAMES`. The arguments are as `split_path` returns them."""
    return (
        compute_path_key(directory + name),
        *_compute_directory_keys(directory),
        compute_extension_key(name),
        _compute_hash(_get_stem(name), 4),
    )


@lru_cache(64)
def _compute_directory_keys(directory: str) -> tuple[int, int]:
    return compute_directory_key(directory), _compute_hash(split_path(directory)[0], 2)


def _get_stem(name: str) -> str:
    """Return what a source file's name shares with those of its header and its tests."""
    stem = name.lstrip(".").partition(".")[0].lower()
    for prefix in _TEST_PREFIXES:
        stem = stem.removeprefix(prefix)
    for suffix in _TEST_SUFFIXES:
        stem = stem.removesuffix(suffix)
    return stem.strip("_-/")


def _compute_hash(text: str, seed: int) -> int:
    return crc32(os.fsencode(text), seed)
