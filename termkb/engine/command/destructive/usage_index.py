"""An index of the destructive operations that the user has run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from termkb.engine.command.destructive.classifier import find_operations
from termkb.history.profile_history import HistoryLine


@dataclass(slots=True)
class CommandUsage:
    """The history of one destructive command."""

    argument_values: set[str] = field(default_factory=set)
    #: The token values of each UPDATE or DELETE, with its terminator if it had one.
    statements: set[tuple[str, ...]] = field(default_factory=set)
    scanned_line_count: int = 0


class UsageIndex:
    """Indexes a command at its first lookup. `entries` may grow, but only by appending."""

    def __init__(self, entries: Sequence[HistoryLine], profile: str) -> None:
        self.entries = entries
        self._profile = profile
        self._usages: dict[str, CommandUsage] = {}

    def get_usage(self, name: str) -> CommandUsage:
        """Return the usage of the command with the canonical `name`, such as `git reset`."""
        usage = self._usages.setdefault(name, CommandUsage())
        verb = name.rpartition(" ")[2]
        new_lines = {entry.line for entry in self.entries[usage.scanned_line_count :]}
        usage.scanned_line_count = len(self.entries)
        for line in new_lines:
            if verb not in line.lower():
                continue
            for operation in find_operations(line, self._profile):
                if operation.name == name:
                    usage.argument_values.update(argument.value for argument in operation.arguments)
                    usage.statements.add(tuple(token.value for token in operation.tokens))
        return usage
