"""Gives each command's spec: the shipped one, then the man page, then the user's file."""

import stat
from functools import lru_cache
from typing import NamedTuple
lazy import sqlite3

from termkb.completion.background_cache import BackgroundCache, SharedValues
from termkb.completion.command_spec import CommandSpec
from termkb.completion.environment import ShellEnvironment
from termkb.system.paths import get_config_path
lazy from termkb.completion.specs.database import SpecDatabase, get_database_path
lazy from termkb.completion.specs.man_files import InstalledPage, load_installed_page
lazy from termkb.completion.specs.merging import inherit_options, merge_man_page
lazy from termkb.completion.specs.spec_file import read_spec_file
lazy from termkb.completion.specs.spec_table import SpecTable, apply_table

_MAX_CACHED_COMMANDS = 128

type _Command = tuple[str, ...]
#: A command, and the subcommands of its shipped spec.
type _PageKey = tuple[_Command, _Command]

_shared_pages: SharedValues[_PageKey, InstalledPage | None] = SharedValues(_MAX_CACHED_COMMANDS)


class _ShippedSpec(NamedTuple):
    #: None if the database lacks the command.
    spec: CommandSpec | None
    uses_man_page: bool = True
    #: Whether the man page, once loaded, may confirm that there are no others.
    may_have_all_options: bool = True
    may_have_all_subcommands: bool = False


class _MergedSpec:
    """A spec with its inputs. A NamedTuple would resolve the lazy import in its annotations."""

    def __init__(
        self,
        spec: CommandSpec | None,
        installed_page: InstalledPage | None,
        parent: CommandSpec | None,
    ) -> None:
        self.spec = spec
        self.installed_page = installed_page
        self.parent = parent


class SpecRepository:
    """For one querying thread. With `local=False` it reads no man page."""

    def __init__(self, *, local: bool) -> None:
        #: Changes whenever an earlier result of `get_spec` may be out of date, and with each
        #: result that a man page that is still loading may change.
        self.revision = 0
        self._is_local = local
        self._search_path: str | None = None
        self._database: SpecDatabase | None = None
        self._is_database_corrupt = False
        self._get_shipped_spec = lru_cache(_MAX_CACHED_COMMANDS)(self._read_shipped_spec)
        self._pages = BackgroundCache(self._load_page, _MAX_CACHED_COMMANDS, _shared_pages)
        self._merged_specs: dict[_Command, _MergedSpec] = {}
        self._user_tables: dict[_Command, list[SpecTable]] = {}
        self._user_file_signature: tuple[int, ...] | None = None
        self._errors: list[str] = []

    def start_prompt(self, environment: ShellEnvironment | None) -> None:
        """Note a new prompt, before which a command may have changed any file."""
        self._search_path = environment.search_path if environment else None
        self._pages.invalidate()
        self._reload_user_file()
        self.revision += 1

    def get_spec(self, command: tuple[str, ...]) -> CommandSpec | None:
        """Return the spec of a program or subcommand, such as `("git", "commit")`."""
        if not command:
            return None
        if self._user_file_signature is None:
            self._reload_user_file()
        parent = self.get_spec(command[:-1])
        installed_page = self._get_installed_page(command) if self._is_local else None
        merged = self._merged_specs.get(command)
        if not merged or merged.installed_page is not installed_page or merged.parent is not parent:
            if len(self._merged_specs) >= _MAX_CACHED_COMMANDS:
                del self._merged_specs[next(iter(self._merged_specs))]
            spec = self._build_spec(command, installed_page, parent)
            merged = self._merged_specs[command] = _MergedSpec(spec, installed_page, parent)
        return merged.spec

    def take_errors(self) -> list[str]:
        """Return the error messages since the last call."""
        errors, self._errors = self._errors, []
        return errors

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _build_spec(
        self, command: _Command, installed_page: InstalledPage | None, parent: CommandSpec | None
    ) -> CommandSpec | None:
        shipped = self._get_shipped_spec(command)
        spec = shipped.spec
        if spec is None and parent and command[-1] in parent.subcommands:
            spec = apply_table(None, {})
        if installed_page:
            page = installed_page.page
            if not shipped.may_have_all_options:
                page = page._replace(is_authoritative=False)
            spec = merge_man_page(spec, page)
            if shipped.may_have_all_subcommands and page.is_authoritative and page.subcommands:
                spec = spec._replace(has_all_subcommands=True)
        if spec and parent:
            spec = inherit_options(spec, parent)
        for table in self._user_tables.get(command, ()):
            spec = apply_table(spec, table)
        return spec

    def _read_shipped_spec(self, command: _Command) -> _ShippedSpec:
        if self._is_database_corrupt:
            return _ShippedSpec(None)
        try:
            self._database = self._database or SpecDatabase()
            table = self._database.read_table(command)
            program, _, minor_version = command[0].rpartition(".")
            if table is None and minor_version.isdigit():  # as in `python3.15`
                table = self._database.read_table((program, *command[1:]))
        except sqlite3.Error as error:
            self._is_database_corrupt = True
            self._errors.append(f"{get_database_path()}: {error}; reinstall termkb")
            table = None
        if table is None:
            return _ShippedSpec(None)
        return _ShippedSpec(
            apply_table(None, {**table, "has_all_options": False, "has_all_subcommands": False}),
            table.get("uses_man_page", True),
            table.get("has_all_options", True),
            table.get("has_all_subcommands", False),
        )

    def _get_installed_page(self, command: _Command) -> InstalledPage | None:
        shipped = self._get_shipped_spec(command)
        uses_man_page = shipped.uses_man_page
        for table in self._user_tables.get(command, ()):
            uses_man_page = table.get("uses_man_page", uses_man_page)
        if not uses_man_page:
            return None
        key = (command, tuple(shipped.spec.subcommands) if shipped.spec else ())
        self._pages.prefetch(key)
        if not self._pages.is_current(key):
            self.revision += 1
            # `get_value` would wait, and one key may look up many commands.
            merged = self._merged_specs.get(command)
            return merged.installed_page if merged else None
        return self._pages.get_value(key)

    def _load_page(self, key: _PageKey, previous: InstalledPage | None) -> InstalledPage | None:
        return load_installed_page(*key, self._search_path, previous)

    def _reload_user_file(self) -> None:
        path = get_config_path().with_name("specs.toml")
        try:
            status = path.stat()
            is_file = stat.S_ISREG(status.st_mode)
            signature = (status.st_mtime_ns, status.st_ctime_ns, status.st_size) if is_file else ()
        except OSError:
            signature = ()
        if signature == self._user_file_signature:
            return
        self._user_file_signature = signature
        self._user_tables, error_message = read_spec_file(path) if signature else ({}, "")
        self._merged_specs.clear()
        if error_message:
            self._errors.append(error_message)
