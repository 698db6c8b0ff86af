"""The hosts in ssh's config and known_hosts files."""

import os
import re
from collections.abc import Iterator

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import (
    NameListProvider,
    get_option_paths,
    get_program_name,
)
from termkb.completion.providers.name_table import HIDDEN, NameTable
from termkb.completion.providers.provider import Completion, Request
from termkb.completion.providers.source_reader import SourceReader

SYSTEM_DIRECTORY = "/etc/ssh"

_KNOWN_HOST_WEIGHT = 0.1
#: These take `host:path`.
_COPY_PROGRAMS = ("rsync", "scp", "sshfs")
_DIRECTIVE = re.compile(r"\s*+(host|hostname|include)[\s=]++(.*)", re.IGNORECASE)
_WORD = re.compile(r'"([^"]*+)"|(#.*)|(\S+)')
_HOST_NAME = re.compile(r"\w[\w.:+-]*")
_LOOPBACK_NAME = re.compile(r"localhost\d?(?:\..*)?|ip6-.*|127\.[\d.]+", re.IGNORECASE)

#: The directory `~/.ssh`, and the value of `-F` or "".
type _Key = tuple[str, str]


class SshHostProvider(NameListProvider[_Key]):
    argument_types = (ArgumentType.SSH_HOST,)
    corrects_typos = False  # a similar name is usually another host

    def get_key(self, context: CompletionContext) -> _Key:
        paths = get_option_paths(context, ("-F",))
        config_path = os.path.join(self.environment.cwd, paths[-1]) if paths else ""
        return os.path.expanduser("~/.ssh"), config_path

    def load_weights(self, key: _Key, reader: SourceReader) -> dict[str, float]:
        user_directory, config_path = key
        weights: dict[str, float] = {}
        for path in f"{user_directory}/known_hosts", f"{SYSTEM_DIRECTORY}/ssh_known_hosts":
            for name in _iter_known_hosts(path, reader):
                weights[name] = HIDDEN if _LOOPBACK_NAME.fullmatch(name) else _KNOWN_HOST_WEIGHT
        directives = list(_iter_directives(config_path or "config", user_directory, reader))
        if not config_path:
            directives += _iter_directives("ssh_config", SYSTEM_DIRECTORY, reader)
        # The real name behind an alias would bypass the alias's user, port and key.
        weights |= {name: HIDDEN for keyword, name in directives if keyword == "hostname"}
        for keyword, name in directives:
            if keyword == "host" and _HOST_NAME.fullmatch(name):
                weights[name] = HIDDEN if _LOOPBACK_NAME.fullmatch(name) else 1.0
        return weights

    def get_name_start(self, request: Request) -> int:
        return request.text.rfind("@") + 1

    def get_completions(self, request: Request, limit: int) -> list[Completion]:
        completions = super().get_completions(request, limit)
        if not _takes_remote_path(request):
            return completions
        return [item._replace(value=f"{item.value}:", is_partial=True) for item in completions]

    def check_value(self, request: Request) -> bool | None:
        if _takes_remote_path(request):
            request = request._replace(text=request.text.partition(":")[0])
        return super().check_value(request)

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        return None  # DNS may resolve any name


def _takes_remote_path(request: Request) -> bool:
    context = request.context
    return get_program_name(context) in _COPY_PROGRAMS and not context.preceding_option


def _iter_directives(name: str, directory: str, reader: SourceReader) -> Iterator[tuple[str, str]]:
    """Yield each `Host` and `HostName` value of the config `name` and of its includes.

    Relative paths start in `directory`.
    """
    paths = [os.path.join(directory, name)]
    for path in reader.iter_items(paths):  # which grows with each `Include`
        for match in filter(None, map(_DIRECTIVE.match, reader.iter_lines(path))):
            keyword = match[1].lower()
            for word in filter(
                None, (quoted or bare for quoted, _, bare in _WORD.findall(match[2]))
            ):
                if keyword != "include":
                    yield keyword, word
                    continue
                included = reader.expand_glob(os.path.join(directory, os.path.expanduser(word)))
                paths += [item for item in included if item not in paths]


def _iter_known_hosts(path: str, reader: SourceReader) -> Iterator[str]:
    """Yield the names in `path`, without comments, markers, hashes, patterns and other ports."""
    for line in reader.iter_lines(path):
        if len(fields := line.split()) >= 3 and fields[0][0] not in "#@|":
            yield from filter(_HOST_NAME.fullmatch, fields[0].split(","))
