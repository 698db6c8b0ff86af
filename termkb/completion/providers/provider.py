"""The interface of every argument provider."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from termkb.completion.command_spec import ArgumentSpec, ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.environment import ShellEnvironment
from termkb.history.profile_history import HistoryLine


class Request(NamedTuple):
    argument_type: ArgumentType
    #: The word, or what is typed of it, after quote removal. A leading `~/` is not expanded.
    text: str
    argument: ArgumentSpec
    context: CompletionContext


class Completion(NamedTuple):
    #: The whole argument, unquoted. It need not start with the typed text.
    value: str
    #: Its probability among the values that match the typed text. The sum is at most 1.
    probability: float
    #: Whether the word goes on after it, as after `src/` or `root@`.
    is_partial: bool = False


class Provider(ABC):
    """No method blocks on I/O, opens a network connection or runs a project's code."""

    argument_types: ClassVar[tuple[ArgumentType, ...]]

    @abstractmethod
    def start_prompt(self, environment: ShellEnvironment, history: Sequence[HistoryLine]) -> None:
        """Note a new prompt, before which a command may have changed anything.

        `history` has the recent lines, oldest first.
        """

    @abstractmethod
    def get_completions(self, request: Request, limit: int) -> list[Completion]:
        """Return the `limit` most probable values for `request`; none while they are loading."""

    @abstractmethod
    def check_value(self, request: Request) -> bool | None:
        """Return whether `request.text` is a valid argument.

        None means unknown: the values are still loading, or this provider cannot list them all.
        """
