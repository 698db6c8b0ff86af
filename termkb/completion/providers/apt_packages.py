"""Debian packages, from apt's lists and dpkg's status file."""

import os
import re
from collections.abc import Iterable, Iterator

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import NameListProvider
from termkb.completion.providers.name_table import (
    HIDDEN,
    MAX_NAME_COUNT,
    NameTable,
    get_length_weight,
)
from termkb.completion.providers.process_runner import iter_process_output
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader

LISTS_DIRECTORY = "/var/lib/apt/lists"
STATUS_PATH = "/var/lib/dpkg/status"

#: Decompresses every format that apt writes. Python has no module for lz4, the usual one.
_DECOMPRESS_COMMAND = ("/usr/lib/apt/apt-helper", "cat-file")
_MAX_LINE_BYTES = 2**20
_LIST_NAME = re.compile(r".*_Packages(\.(?:bz2|gz|lz4|lzma|xz|zst))?")
_FIELD = re.compile(rb"\n(Package|Provides|Status): *([^\r\n]*)", re.IGNORECASE)
#: A name with an optional architecture, version or release, as opposed to a pattern or a file.
_PACKAGE_ARGUMENT = re.compile(r"([a-z0-9][a-z0-9+.-]*+)(?:[:=/].*)?")


class _PackageProvider(NameListProvider[str]):
    timeout_seconds = 20.0

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        match = _PACKAGE_ARGUMENT.fullmatch(request.text)
        if match is None or request.text.endswith((".deb", "+", "-")):
            return None
        return value.check_name(match[1])


class AptPackageProvider(_PackageProvider):
    argument_types = (ArgumentType.APT_PACKAGE,)

    def get_key(self, context: CompletionContext) -> str:
        return LISTS_DIRECTORY

    def load_weights(self, key: str, reader: SourceReader) -> dict[str, float]:
        weights: dict[str, float] = {}
        for entry in list(reader.iter_directory(key)):
            if match := _LIST_NAME.fullmatch(entry.name):
                path = entry.path
                blocks = (
                    _iter_decompressed_blocks(path, reader)
                    if match[1]
                    else reader.iter_blocks(path)
                )
                _add_packages(blocks, weights, reader)
        if not weights:  # before the first `apt update`
            reader.mark_incomplete()
        _add_packages(reader.iter_blocks(STATUS_PATH), weights, reader)
        return weights


class InstalledPackageProvider(_PackageProvider):
    argument_types = (ArgumentType.APT_INSTALLED_PACKAGE,)

    def get_key(self, context: CompletionContext) -> str:
        return STATUS_PATH

    def load_weights(self, key: str, reader: SourceReader) -> dict[str, float]:
        weights: dict[str, float] = {}
        name = ""
        for field, value in _iter_fields(reader.iter_blocks(key), reader):
            if field == b"package":
                name = value
            elif field == b"status" and value.endswith(" config-files"):  # can still be purged
                weights.setdefault(name, HIDDEN)
            elif field == b"status" and not value.endswith(" not-installed"):
                weights[name] = get_length_weight(name)
        if not weights:
            reader.mark_incomplete()
        return weights


def _add_packages(blocks: Iterable[bytes], weights: dict[str, float], reader: SourceReader) -> None:
    for field, value in _iter_fields(blocks, reader):
        if len(weights) > MAX_NAME_COUNT:
            return
        if field == b"package":
            weights[value] = get_length_weight(value)
        elif field == b"provides":
            for virtual_package in reader.iter_items(value.split(",")):
                weights.setdefault(virtual_package.partition("(")[0].strip(), HIDDEN)


def _iter_decompressed_blocks(path: str, reader: SourceReader) -> Iterator[bytes]:
    reader.track_path(path)
    try:
        yield from iter_process_output([*_DECOMPRESS_COMMAND, path], os.sep, {}, reader.deadline)
    except OSError:
        reader.mark_failed()


def _iter_fields(blocks: Iterable[bytes], reader: SourceReader) -> Iterator[tuple[bytes, str]]:
    """Yield the lowercase name and the value of each `_FIELD` in a control file."""
    for match in reader.iter_items(_iter_field_matches(blocks)):
        yield match[1].lower(), match[2].strip().decode(errors="surrogateescape")


def _iter_field_matches(blocks: Iterable[bytes]) -> Iterator[re.Match[bytes]]:
    unfinished_line = b"\n"
    for block in blocks:
        content = unfinished_line + block
        end = max(content.rfind(b"\n"), 0)
        yield from _FIELD.finditer(content, 0, end)
        unfinished_line = content[end : end + _MAX_LINE_BYTES]
    yield from _FIELD.finditer(unfinished_line)
