"""The base of the providers whose values are a list of names, loaded in the background."""

import os
from abc import abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from termkb.completion.background_cache import BackgroundCache, SharedValues
from termkb.completion.context import CompletionContext
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.name_table import NameTable
from termkb.completion.providers.provider import Completion, Provider, Request
from termkb.completion.providers.source_reader import SourceReader
from termkb.history.profile_history import HistoryLine


class _Snapshot[Value](NamedTuple):
    value: Value
    reader: SourceReader


class CachedProvider[Key: Hashable, Value](Provider):
    """Loads a `Value` for each `Key`, and again at a later prompt if its sources have changed."""

    timeout_seconds: ClassVar[float] = 5.0
    corrects_typos: ClassVar[bool] = True
    #: If True, the value of an earlier prompt is never used, and none is prefetched.
    is_short_lived: ClassVar[bool] = False
    #: Set it only if a value depends on nothing but its key and the files that its load reads.
    shared_values: ClassVar[SharedValues[Any, Any] | None] = None

    def __init__(self) -> None:
        self.environment = ShellEnvironment(os.sep)
        self._cache = BackgroundCache[Key, _Snapshot[Value]](
            self._load_snapshot, shared_values=self.shared_values
        )
        #: The context of the latest request, which is prefetched at each prompt, and its key.
        self._context: CompletionContext | None = None
        self._key: Key | None = None

    @abstractmethod
    def get_key(self, context: CompletionContext) -> Key | None:
        """Return what the names depend on, without I/O; None if they cannot be listed."""

    @abstractmethod
    def load_value(self, key: Key, reader: SourceReader) -> Value:
        """Load the value of `key`. This runs in a background thread."""

    @abstractmethod
    def get_table(self, value: Value, request: Request) -> NameTable:
        """Return the names in `value` that `request` may take."""

    def get_name_start(self, request: Request) -> int:
        """Return the index in `request.text` at which the name starts, as after `user@`."""
        return 0

    def get_weight_factors(self, value: Value, request: Request) -> Mapping[str, float]:
        """Return a factor for each name whose weight depends on the command."""
        return {}

    def check_unlisted_value(self, value: Value, request: Request) -> bool | None:
        """Return whether `request.text` is valid although its name is not in the table."""
        return False

    def start_prompt(self, environment: ShellEnvironment, history: Sequence[HistoryLine]) -> None:
        self.environment = environment
        self._cache.invalidate()
        if self._context is not None:
            self._key = self.get_key(self._context)
            if self._key is not None and not self.is_short_lived:
                self._cache.prefetch(self._key)

    def prefetch(self, context: CompletionContext) -> None:
        """Start loading the names for `context`."""
        if (key := self._select_key(context)) is not None:
            self._cache.prefetch(key)

    def get_completions(self, request: Request, limit: int) -> list[Completion]:
        if (snapshot := self.get_snapshot(request.context)[0]) is None:
            return []
        name_start = self.get_name_start(request)
        head, text = request.text[:name_start], request.text[name_start:]
        factors = self.get_weight_factors(snapshot.value, request)
        table = self.get_table(snapshot.value, request)
        completions = table.find_completions(text, limit, factors, self.corrects_typos)
        return [item._replace(value=head + item.value) for item in completions]

    def check_value(self, request: Request) -> bool | None:
        snapshot, is_current = self.get_snapshot(request.context)
        if snapshot is None:
            return None
        name = request.text[self.get_name_start(request) :]
        is_valid = self.get_table(snapshot.value, request).check_name(name)
        if is_valid is False:
            is_valid = self.check_unlisted_value(snapshot.value, request)
        if is_valid is False and not (is_current and snapshot.reader.is_complete):
            return None
        return is_valid

    def get_snapshot(self, context: CompletionContext) -> tuple[_Snapshot[Value] | None, bool]:
        """Return the latest result for `context`, and whether it is from this prompt."""
        if (key := self._select_key(context)) is None:
            return None, False
        snapshot = self._cache.get_value(key)
        if self._cache.is_current(key):
            return self._cache.get_value(key), True  # the load may have ended just now
        return None if self.is_short_lived else snapshot, False

    def _select_key(self, context: CompletionContext) -> Key | None:
        if context is not self._context:
            self._context, self._key = context, self.get_key(context)
        return self._key

    def _load_snapshot(self, key: Key, previous: _Snapshot[Value] | None) -> _Snapshot[Value]:
        if previous is not None and previous.reader.is_unchanged():
            return previous
        reader = SourceReader(self.timeout_seconds)
        try:
            return _Snapshot(self.load_value(key, reader), reader)
        except RecursionError as error:
            raise ValueError(f"the sources of {key} are nested too deeply") from error


class NameListProvider[Key: Hashable](CachedProvider[Key, NameTable]):
    """A provider with one table for each key."""

    @abstractmethod
    def load_weights(self, key: Key, reader: SourceReader) -> Mapping[str, float]:
        """Return each name with its weight. This runs in a background thread."""

    def load_value(self, key: Key, reader: SourceReader) -> NameTable:
        return NameTable(self.load_weights(key, reader))

    def get_table(self, value: NameTable, request: Request) -> NameTable:
        return value


def get_program_name(context: CompletionContext) -> str:
    return context.command[0] if context.command else ""


def has_option(context: CompletionContext, names: Collection[str]) -> bool:
    return any(name in names for name, _ in context.options)


def get_option_paths(context: CompletionContext, names: Collection[str]) -> tuple[str, ...]:
    """Return the values of the options `names`, with a leading `~/` expanded."""
    return tuple(
        os.path.expanduser(value) if value.partition("/")[0] == "~" else value
        for name, value in context.options
        if value and name in names
    )
