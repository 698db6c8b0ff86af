"""The keystroke data of a line, as front ends pass it to `Engine.learn`."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

#: One display of suggestions: the text typed so far, and the line that each suggestion produces.
#: Front ends list the strip's three slots ("" for an empty one), then the ghost text.
type Impression = tuple[str, Sequence[str]]

#: What an accept key inserted: a slot of the strip, the whole ghost text, or its next word.
type AcceptTarget = Literal["1", "2", "3", "ghost", "word"]


class Key(NamedTuple):
    """One key press and its effect on the line."""

    #: The time since the line's first key press.
    elapsed_ms: int
    #: The values are part of the log format. "take" accepts a suggestion. "other" is a key that
    #: the program interprets, such as Tab, Up or a cursor movement.
    action: Literal["type", "erase", "take", "undo", "other"]
    #: The characters inserted at the cursor.
    added: str = ""
    #: The characters deleted left of the cursor, before the insertion.
    erased: str = ""
    accept_target: AcceptTarget | None = None
