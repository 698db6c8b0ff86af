"""What a front end knows about the program behind a prompt that is not a shell's."""

from collections.abc import Sequence
from typing import NamedTuple

#: Bounds the time for which redacting a line's output delays the next prompt's suggestions.
MAX_OUTPUT_BYTES = 131072


class ReplPrompt(NamedTuple):
    """Any field may contain a secret, so none is stored as it is."""

    #: The prompt itself, such as `shop=# `.
    text: str = ""
    #: The argv of the foreground process on this machine, which may be ssh.
    argv: Sequence[str] = ()
    #: The id of that process, or 0 if it is unknown.
    process_id: int = 0
    #: For SQL: the start of what the last learned line has printed, without control sequences.
    last_output: str = ""
    #: The line that has printed `last_output`. The privacy filter may have rejected it.
    last_line: str = ""
    #: The learned shell line that is still running. Behind ssh, it names the remote program.
    shell_line: str = ""
