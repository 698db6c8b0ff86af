"""Systemd's units, from its unit directories."""

import os

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.providers.cached_provider import (
    NameListProvider,
    get_program_name,
    has_option,
)
from termkb.completion.providers.name_table import HIDDEN, NameTable, get_length_weight
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader

#: Each of these has the subdirectories `system` and `user`.
CONFIG_DIRECTORIES = (
    *("/etc/systemd", "/run/systemd", "/usr/local/lib/systemd"),
    *("/usr/lib/systemd", "/lib/systemd"),
)

_RUNTIME_SUBDIRECTORIES = ("transient", "generator", "generator.early", "generator.late")
#: The factor of the weight of each type of unit.
_SUFFIX_FACTORS = {".service": 1.0, ".timer": 0.3, ".socket": 0.2, ".target": 0.1, ".path": 0.1}
#: Units of these types may exist without a file.
_DYNAMIC_SUFFIXES = (".automount", ".device", ".mount", ".scope", ".slice", ".swap")
_OTHER_MACHINE_OPTIONS = ("-H", "--host", "-M", "--machine", "--root", "--image")


class SystemdUnitProvider(NameListProvider[tuple[str, ...]]):
    argument_types = (ArgumentType.SYSTEMD_UNIT,)

    def get_key(self, context: CompletionContext) -> tuple[str, ...] | None:
        if has_option(context, _OTHER_MACHINE_OPTIONS):
            return None
        if has_option(context, ("--user", "--global")) or context.preceding_option == "--user-unit":
            return _list_user_directories()
        return (
            *(f"{directory}/system" for directory in CONFIG_DIRECTORIES),
            *(f"/run/systemd/{name}" for name in _RUNTIME_SUBDIRECTORIES),
        )

    def load_weights(self, key: tuple[str, ...], reader: SourceReader) -> dict[str, float]:
        weights: dict[str, float] = {}
        for directory in key:
            for entry in reader.iter_directory(directory):
                if entry.name.endswith(".wants"):  # has the enabled instances of templates
                    for link in reader.iter_directory(entry.path):
                        if "@" in link.name:
                            _add_unit(link.name, weights)
                else:
                    _add_unit(entry.name, weights)
        if not weights:
            reader.mark_incomplete()
        return weights

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        text = request.text
        template, at_sign, _ = text.partition("@")
        if at_sign and value.check_name(f"{template}@"):
            return True
        is_plain_name = set(text).isdisjoint("@/*?[") and not text.isdecimal()
        if not is_plain_name or text.endswith(_DYNAMIC_SUFFIXES):
            return None
        # The journal keeps the entries of removed units, and `edit --force` creates a unit.
        is_systemctl = get_program_name(request.context) == "systemctl"
        return False if is_systemctl and "edit" not in request.context.command else None


def _add_unit(name: str, weights: dict[str, float]) -> None:
    stem, suffix = os.path.splitext(name)
    if suffix in _SUFFIX_FACTORS or suffix in _DYNAMIC_SUFFIXES:
        factor = HIDDEN if stem.endswith("@") else _SUFFIX_FACTORS.get(suffix, 0.05)
        weights[name] = factor * get_length_weight(stem)
    if suffix == ".service":
        weights.setdefault(stem, HIDDEN)


def _list_user_directories() -> tuple[str, ...]:
    config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    runtime_directory = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    parents = (config_home, data_home, "/etc/xdg", "/usr/local/share", "/usr/share")
    return (
        *(f"{parent}/systemd/user" for parent in parents),
        *(f"{directory}/user" for directory in CONFIG_DIRECTORIES),
        *(f"{runtime_directory}/systemd/{name}" for name in ("user", *_RUNTIME_SUBDIRECTORIES)),
    )
