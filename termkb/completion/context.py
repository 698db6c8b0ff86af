"""What a command expects at one position of a shell line."""

from typing import NamedTuple

from termkb.completion.command_spec import ArgumentSpec, CommandSpec


class CompletionContext(NamedTuple):
    """The position after some finished words."""

    #: The program and its subcommands, after aliases and launchers. Empty in command position.
    command: tuple[str, ...]
    #: The spec of `command`, with inherited options. None if there is no spec.
    spec: CommandSpec | None
    #: What a word that is no option or subcommand must be. None if no such word may follow.
    argument: ArgumentSpec | None
    #: The option whose value is expected; empty at an operand.
    preceding_option: str = ""
    #: The options so far, each with its value or "".
    options: tuple[tuple[str, str], ...] = ()
    operands: tuple[str, ...] = ()
    #: False at an option's value and after `--`.
    accepts_option: bool = True
    accepts_subcommand: bool = False
