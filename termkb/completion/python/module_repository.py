"""Supplies the scopes of the standard library and of the interpreter's other modules."""

import os
import sys
import threading
from collections.abc import Sequence
from typing import NamedTuple

from termkb.completion.background_cache import BackgroundCache
from termkb.completion.providers.name_table import HIDDEN, NameTable, get_rank_weight
from termkb.completion.providers.source_reader import SourceReader
from termkb.completion.python.interpreter import Interpreter, inspect_interpreter
from termkb.completion.python.module_files import find_module, get_module_name, is_namespace_package
from termkb.completion.python.scope_reader import read_scope
from termkb.completion.repl_prompt import ReplPrompt
from termkb.completion.symbols.scope_table import MODULES_KEY, ScopeTable, get_table_path
from termkb.completion.symbols.symbol import LOADING_SCOPE, Scope

#: The version that scripts/build_names/python_table.py has built the table from.
TABLE_VERSION = "3.15"
_LISTING_TIMEOUT_SECONDS = 5
_MAX_CACHED_SCOPE_COUNT = 32
#: An installed module has the weight of the standard library's module at this rank.
_INSTALLED_MODULE_RANK = 40


class _Process(NamedTuple):
    """A local REPL. For this process, `process_id` is 0 and `interpreter` is known."""

    process_id: int
    cwd: str
    interpreter: Interpreter | None = None


class ModuleIndex(NamedTuple):
    """The top-level modules of one interpreter."""

    interpreter: Interpreter
    names: NameTable
    is_complete: bool
    reader: SourceReader


class _LoadedScope(NamedTuple):
    scope: Scope | None
    reader: SourceReader


class ModuleRepository:
    """Reads other modules than the table's in the background, and only for a local REPL."""

    def __init__(self) -> None:
        self._table = ScopeTable(get_table_path("python"))
        #: The scope whose submodules are the standard library's top-level modules.
        self.standard_modules = self._table.get_scope(MODULES_KEY) or Scope()
        self._process: _Process | None = None
        self._indexes = BackgroundCache(self._load_index, max_size=2)
        self._scopes = BackgroundCache(self._load_scope, _MAX_CACHED_SCOPE_COUNT)
        #: The keys of `_scopes` that have had a value. A reload of one is usually quick.
        self._loaded_keys: set[tuple[tuple[str, ...], str]] = set()
        #: Held while a reading process runs, so that there is at most one.
        self._reader_lock = threading.Lock()
        self._is_closed = False

    def start_prompt(self, prompt: ReplPrompt, cwd: str | None) -> None:
        if cwd is None or (prompt.argv and not prompt.process_id):
            self._process = None
            return
        self._process = _Process(prompt.process_id, cwd)
        if not prompt.process_id:
            paths = tuple(os.path.join(cwd, path) for path in sys.path if isinstance(path, str))
            version = "{}.{}".format(*sys.version_info) if sys.platform == "linux" else ""
            self._process = _Process(0, cwd, Interpreter(paths, version))
        self._indexes.invalidate()
        self._scopes.invalidate()
        self._indexes.prefetch(self._process)

    @property
    def is_remote(self) -> bool:
        """Whether the interpreter's files are inaccessible."""
        return self._process is None

    def get_index(self) -> ModuleIndex | None:
        """Return None for a remote REPL, and until the index has loaded."""
        return self._indexes.get_value(self._process) if self._process else None

    def has_other_version(self) -> bool:
        """Return whether the interpreter is local, and may have names that the table lacks."""
        index = self.get_index()
        return index is not None and index.interpreter.version != TABLE_VERSION

    def get_scope(self, key: str) -> Scope | None:
        top_name = key.partition(":")[0].partition(".")[0]
        if (scope := self._table.get_scope(key)) or self._table.get_scope(top_name):
            return scope
        if not (index := self.get_index()):
            is_loading = self._process and not self._indexes.is_current(self._process)
            return LOADING_SCOPE if is_loading else None
        if index.names.check_name(top_name) is False:
            return None
        cache_key = index.interpreter.search_path, key
        self._scopes.prefetch(cache_key)
        # A first load takes longer than a query may wait, so no query waits for one.
        if not self._scopes.is_current(cache_key) and cache_key not in self._loaded_keys:
            return LOADING_SCOPE
        self._loaded_keys.add(cache_key)
        if loaded := self._scopes.get_value(cache_key):
            return loaded.scope
        return None if self._scopes.is_current(cache_key) else LOADING_SCOPE

    def close(self) -> None:
        self._is_closed = True
        self._table.close()

    def _load_index(self, process: _Process, previous: ModuleIndex | None) -> ModuleIndex:
        if previous and previous.reader.is_unchanged():
            return previous
        reader = SourceReader(_LISTING_TIMEOUT_SECONDS)
        interpreter = process.interpreter or inspect_interpreter(
            process.process_id, process.cwd, reader
        )
        weights = _weigh_modules(interpreter.search_path, reader)
        standard_names = self.standard_modules.submodules
        weights |= {name: get_rank_weight(rank) for rank, name in enumerate(standard_names)}
        # An editable installation may add an import hook, whose modules are in no directory.
        has_hook = any(name.startswith(("__editable__", "_editable_")) for name in weights)
        is_complete = reader.is_complete and bool(interpreter.search_path) and not has_hook
        return ModuleIndex(interpreter, NameTable(weights), is_complete, reader)

    def _load_scope(
        self, cache_key: tuple[tuple[str, ...], str], previous: _LoadedScope | None
    ) -> _LoadedScope:
        if previous and previous.reader.is_unchanged():
            return previous
        search_path, key = cache_key
        reader, scope = SourceReader(_LISTING_TIMEOUT_SECONDS), None
        if not find_module(key.partition(":")[0], search_path):
            reader.mark_volatile()
            return _LoadedScope(None, reader)
        try:
            with self._reader_lock:
                if not self._is_closed:
                    scope, paths = read_scope(key, search_path, self._table.path)
                    for path in paths:
                        reader.track_path(path)
        except OSError:
            reader.mark_failed()
        return _LoadedScope(scope, reader)


def _weigh_modules(search_path: Sequence[str], reader: SourceReader) -> dict[str, float]:
    """Return the modules in the directories of `search_path`, with their weights."""
    weights: dict[str, float] = {}
    for directory in search_path:
        is_site_directory = directory.endswith("-packages")
        for entry in reader.iter_directory(directory):
            if not (name := get_module_name(entry)) or weights.get(name):
                continue
            # Any directory can be imported, but few outside site-packages are meant to be.
            is_hidden = name[0] == "_" or (not is_site_directory and is_namespace_package(entry))
            weights[name] = HIDDEN if is_hidden else get_rank_weight(_INSTALLED_MODULE_RANK)
    return weights
