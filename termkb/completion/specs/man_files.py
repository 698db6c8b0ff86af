"""Finds and reads the files of installed man pages. It runs no program."""

import gzip
import os
import re
import shutil
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from termkb.completion.specs.man_page import ManPage, parse_man_page, parse_summary

_SYSTEM_MAN_DIRECTORY = "/usr/share/man"
_SYSTEM_PROGRAM_DIRECTORIES = ("/usr/bin", "/usr/sbin", "/bin", "/sbin", "/usr/games")
_MAX_SOURCE_BYTES = 2**21
_SUMMARY_BYTES = 2**13
_MAX_LINK_COUNT = 4
_MAX_SUMMARY_COUNT = 300
_PAGE_NAME = re.compile(r"\w[\w.+-]{0,99}")
_LINK = re.compile(r"""(?:[.']\\".*\n|\s)*\.so +(\S+)\s*""")


class InstalledPage(NamedTuple):
    page: ManPage
    #: Changes when the page has to be parsed again.
    signature: tuple[object, ...]


def load_installed_page(
    command: tuple[str, ...],
    subcommands: Collection[str],
    search_path: str | None,
    previous: InstalledPage | None,
) -> InstalledPage | None:
    """Return the page of `command`, which is `previous` if its file is unchanged.

    Each of `subcommands` that the page does not describe gets the summary of its own page.
    """
    directories = list_man_directories(search_path)
    if (path := find_page_file(command, directories)) is None:
        return None
    # A program in a virtual environment or a version manager is not the one that the system's
    # page describes.
    program = shutil.which(command[0], path=search_path)
    matches_program = (
        program is None
        or not path.is_relative_to(_SYSTEM_MAN_DIRECTORY)
        or os.path.dirname(program) in _SYSTEM_PROGRAM_DIRECTORIES
        or os.path.dirname(os.path.realpath(program)) in _SYSTEM_PROGRAM_DIRECTORIES
    )
    status = path.stat()
    signature = (path, status.st_mtime_ns, status.st_size, matches_program)
    if previous and previous.signature == signature:
        return previous
    page = parse_man_page(read_page_source(path), command)
    names = [name for name in (*subcommands, *page.subcommands) if name not in page.descriptions]
    for name in names[:_MAX_SUMMARY_COUNT]:
        if subcommand_path := find_page_file((*command, name), [str(path.parents[1])]):
            with suppress(OSError, ValueError):
                source = read_page_source(subcommand_path, _SUMMARY_BYTES)
                if summary := parse_summary(source, command[0]):
                    page.descriptions[name] = summary
    return InstalledPage(page._replace(is_authoritative=matches_program), signature)


def list_man_directories(search_path: str | None) -> list[str]:
    """Return the directories of MANPATH. An empty entry stands for those that PATH implies."""
    path_entries = (search_path or os.environ.get("PATH", "")).split(os.pathsep)
    prefixes = [os.path.dirname(entry.rstrip("/")) for entry in path_entries]
    defaults = [os.path.join(prefix, name) for prefix in prefixes for name in ("share/man", "man")]
    defaults += ["/usr/local/share/man", _SYSTEM_MAN_DIRECTORY]
    directories = dict.fromkeys(
        directory
        for entry in os.environ.get("MANPATH", "").split(os.pathsep)
        for directory in ([entry] if entry else defaults)
    )
    return [name for name in directories if os.path.isabs(name) and os.path.isdir(name)]


def find_page_file(command: tuple[str, ...], directories: Sequence[str]) -> Path | None:
    if not _PAGE_NAME.fullmatch(name := "-".join(command)):
        return None
    paths = (
        f"{directory}/man{section}/{name}.{section}{suffix}"
        for directory in directories
        for section in "186"
        for suffix in (".gz", "")
    )
    return next(map(Path, filter(os.path.isfile, paths)), None)


def read_page_source(path: Path, max_bytes: int = _MAX_SOURCE_BYTES) -> str:
    """Return the roff source at `path`, following `.so` links. Raises OSError or ValueError."""
    for _ in range(_MAX_LINK_COUNT):
        try:
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                source = file.read(max_bytes).decode(errors="replace").replace("\r\n", "\n")
        except (EOFError, zlib.error) as error:
            raise ValueError(f"{path}: corrupt gzip data") from error
        if not (link := _LINK.fullmatch(source)):
            return source
        target = (path.parents[1] if "/" in link[1] else path.parent) / link[1]
        path = target if target.is_file() else Path(f"{target}.gz")
    raise ValueError(f"{path}: more than {_MAX_LINK_COUNT} levels of .so links")
