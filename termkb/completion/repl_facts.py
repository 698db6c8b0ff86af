"""The interface to what is known about the names of one language: SQL, Python or JavaScript."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from termkb.completion.repl_prompt import ReplPrompt
from termkb.history.profile_history import HistoryLine


class Validity(Enum):
    VALID = auto()
    #: The names for this position are known, and this is none of them.
    INVALID = auto()
    #: The name must exist, but the list is unknown or incomplete. Only a guess is rejected.
    UNVERIFIED = auto()


class CheckedName(NamedTuple):
    """A name in a line. Names that the user is free to choose are not checked."""

    start: int
    end: int
    validity: Validity


class NameCandidate(NamedTuple):
    #: Replaces the typed part of the name, and is quoted as necessary. It may correct that part.
    name: str
    probability: float
    #: What always follows the name, such as `(` or a space.
    suffix: str = ""


class NameCompletions(NamedTuple):
    #: The index at which the name at the cursor starts.
    start: int
    #: Their probabilities sum to at most 1.
    candidates: Sequence[NameCandidate]


class NameCorrection(NamedTuple):
    """A valid `name` for the range `start` to `end` of a line."""

    start: int
    end: int
    name: str
    probability: float


class ReplFacts(ABC):
    """The names that exist in one REPL. No method may block on a file or run the user's code."""

    @abstractmethod
    def start_prompt(self, prompt: ReplPrompt, cwd: str | None, screen_text: str) -> None:
        """Note the current `prompt`, possibly again. Without a `cwd` the REPL is remote."""

    @abstractmethod
    def record_line(self, line: str, *, has_failed: bool) -> None:
        """Note that `line` was entered in this REPL, and has passed the privacy filter."""

    @abstractmethod
    def check_names(self, line: str, min_end: int) -> Iterable[CheckedName]:
        """Return the names of `line` that end at or after `min_end`, in order."""

    @abstractmethod
    def complete_name(self, text: str) -> NameCompletions | None:
        """Return the most probable valid names for the end of `text`, if a name belongs there."""

    def correct_names(self, line: str, *, has_failed: bool) -> Iterable[NameCorrection]:
        """Return corrections of the complete names of `line`.

        Unless it `has_failed`, it is still being typed, and its last name is for `complete_name`.
        """
        return ()

    def get_closing_text(self, line: str) -> str:
        """Return the quote and the brackets that would complete `line`, or "" if none may."""
        return ""

    def set_history(self, entries: Sequence[HistoryLine]) -> None:
        """Note the profile's recent `entries`, of any session. It precedes each `start_prompt`."""
        return

    def reload(self) -> None:
        """Discard all that may derive from forgotten lines."""
        return

    def close(self) -> None:
        """Release the files that were opened."""
        return
