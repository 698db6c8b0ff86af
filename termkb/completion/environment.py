"""The state of the local shell in which a line is typed."""

from collections.abc import Collection, Mapping
from typing import NamedTuple


class ShellEnvironment(NamedTuple):
    """A field is None if the shell has not reported it."""

    cwd: str
    #: The shell's PATH. None means that of this process.
    search_path: str | None = None
    #: The expansion of each alias or abbreviation.
    aliases: Mapping[str, str] | None = None
    function_names: Collection[str] | None = None
    #: Only the names: values never leave the shell.
    variable_names: Collection[str] | None = None
