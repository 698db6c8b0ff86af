"""The result of classification: one destructive operation and its position in a line."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Self


class ArgumentKind(Enum):
    #: An option, a process, a table: anything that cannot be looked up in the file system.
    OPAQUE = auto()
    #: A path whose contents are lost, as for `rm`.
    DELETED_PATH = auto()
    #: A path that may also be a new name, as for `mv` and `>`.
    WRITTEN_PATH = auto()


class Argument(NamedTuple):
    start: int
    end: int
    value: str
    kind: ArgumentKind = ArgumentKind.OPAQUE


class Operation(NamedTuple):
    #: The command in a canonical form, such as `git reset` or `update`.
    name: str
    verb_start: int
    verb_end: int
    #: Where the destructive part starts: at the verb of `rm x`, at the option of `sed -i`.
    trigger_start: int
    end: int
    #: The options and targets, which must not be guessed.
    arguments: tuple[Argument, ...] = ()
    #: Whether the operation is only a verb, which does nothing until more is typed.
    is_bare_verb: bool = False
    #: For UPDATE and DELETE: the normalized tokens.
    tokens: tuple[Argument, ...] = ()

    def make_paths_opaque(self) -> Self:
        """Return this operation for a working directory that is not the prompt's."""
        arguments = (argument._replace(kind=ArgumentKind.OPAQUE) for argument in self.arguments)
        return self._replace(arguments=tuple(arguments))

    def map_from_nested(self, offsets: Sequence[int]) -> Self:
        """Convert from indexes in nested code, whose character `i` is at `offsets[i]` in the line.

        The code may run on another host, so its paths become opaque.
        """

        def map_end(end: int) -> int:
            return offsets[end - 1] + 1

        def map_arguments(arguments: Sequence[Argument]) -> tuple[Argument, ...]:
            return tuple(
                Argument(offsets[argument.start], map_end(argument.end), argument.value)
                for argument in arguments
            )

        return self._replace(
            verb_start=offsets[self.verb_start],
            verb_end=map_end(self.verb_end),
            trigger_start=offsets[self.trigger_start],
            end=map_end(self.end),
            arguments=map_arguments(self.arguments),
            tokens=map_arguments(self.tokens),
        )
