"""The names of a shell's aliases, functions and variables, as the shell has reported them."""

import os
from abc import abstractmethod
from collections.abc import Collection, Sequence

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.cached_provider import NameListProvider, get_program_name
from termkb.completion.providers.name_table import NameTable, get_length_weight
from termkb.completion.providers.provider import Request
from termkb.completion.providers.source_reader import SourceReader
from termkb.history.profile_history import HistoryLine

#: The factor of the weight of a name that starts with `_`.
_PRIVATE_FACTOR = 0.001
#: The operand of these must exist. Other commands may define the name.
_LOOKUP_COMMANDS = ("printenv", "unalias", "unfunction", "unset")


class _ShellNameProvider(NameListProvider[frozenset[str]]):
    def __init__(self) -> None:
        super().__init__()
        self._names: frozenset[str] | None = None

    @abstractmethod
    def get_names(self, environment: ShellEnvironment) -> Collection[str] | None:
        """Return the names in `environment`; None if they are unknown."""

    def start_prompt(self, environment: ShellEnvironment, history: Sequence[HistoryLine]) -> None:
        names = self.get_names(environment)
        self._names = None if names is None else frozenset(names)
        super().start_prompt(environment, history)

    def get_key(self, context: CompletionContext) -> frozenset[str] | None:
        return self._names

    def load_weights(self, key: frozenset[str], reader: SourceReader) -> dict[str, float]:
        return {
            name: get_length_weight(name) * (_PRIVATE_FACTOR if name.startswith("_") else 1)
            for name in reader.iter_items(key)
        }

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        return False if get_program_name(request.context) in _LOOKUP_COMMANDS else None


class AliasProvider(_ShellNameProvider):
    argument_types = (ArgumentType.ALIAS,)

    def get_names(self, environment: ShellEnvironment) -> Collection[str] | None:
        return environment.aliases


class FunctionProvider(_ShellNameProvider):
    argument_types = (ArgumentType.FUNCTION,)

    def get_names(self, environment: ShellEnvironment) -> Collection[str] | None:
        return environment.function_names


class VariableProvider(_ShellNameProvider):
    """Until the shell reports its variables, those of this process are proposed."""

    argument_types = (ArgumentType.VARIABLE,)

    def get_names(self, environment: ShellEnvironment) -> Collection[str] | None:
        return os.environ if environment.variable_names is None else environment.variable_names

    def check_unlisted_value(self, value: NameTable, request: Request) -> bool | None:
        if self.environment.variable_names is None:
            return None
        return super().check_unlisted_value(value, request)
