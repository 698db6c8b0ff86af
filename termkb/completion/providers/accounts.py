"""Users and groups. They are read from /etc, since the name service may use the network."""

import os
from typing import NamedTuple

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import CachedProvider
from termkb.completion.providers.name_table import NameTable
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader

CONFIG_DIRECTORY = "/etc"

_REGULAR_IDS = range(1000, 60_000)
_LOCAL_NAME_SERVICES = frozenset(("files", "compat", "systemd"))


class Accounts(NamedTuple):
    users: NameTable
    groups: NameTable


class AccountProvider(CachedProvider[str, Accounts]):
    """A user may be followed by a group, as in chown's `user:group`."""

    argument_types = (ArgumentType.USER, ArgumentType.GROUP)

    def get_key(self, context: CompletionContext) -> str:
        return CONFIG_DIRECTORY

    def load_value(self, key: str, reader: SourceReader) -> Accounts:
        services = {
            service
            for line in reader.iter_lines(f"{key}/nsswitch.conf")
            if line.lstrip().startswith(("passwd:", "group:"))
            for service in line.partition("#")[0].partition(":")[2].split()
            if service[0] != "["
        }
        if not services or not services <= _LOCAL_NAME_SERVICES:
            reader.mark_incomplete()
        return Accounts(
            _read_accounts(f"{key}/passwd", os.getuid(), reader),
            _read_accounts(f"{key}/group", os.getgid(), reader),
        )

    def get_table(self, value: Accounts, request: Request) -> NameTable:
        is_group = request.argument_type == ArgumentType.GROUP or ":" in request.text
        return value.groups if is_group else value.users

    def get_name_start(self, request: Request) -> int:
        return max(request.text.rfind(":"), request.text.rfind(",")) + 1

    def check_value(self, request: Request) -> bool | None:
        user, colon, group = request.text.partition(":")
        if colon and user:
            is_user_valid = super().check_value(request._replace(text=user))
            if not is_user_valid or not group:
                return is_user_valid
        return super().check_value(request)

    def check_unlisted_value(self, value: Accounts, request: Request) -> bool | None:
        name = request.text[self.get_name_start(request) :]
        is_numeric_id = name.lstrip("#+").isdecimal()
        return None if is_numeric_id or name == "-" or "." in name else False


def _read_accounts(path: str, own_id: int, reader: SourceReader) -> NameTable:
    weights = {}
    for line in reader.iter_lines(path):
        match line.strip().split(":"):
            case [name, *_] if name.startswith(("+", "#")):
                if name[0] == "+":  # includes entries from NIS
                    reader.mark_incomplete()
            case [name, _, id_text, *_] if id_text.isdecimal():
                account_id = int(id_text)
                is_regular = account_id == 0 or account_id in _REGULAR_IDS
                weights[name] = 2.0 if account_id == own_id else 1.0 if is_regular else 0.1
    return NameTable(weights)
