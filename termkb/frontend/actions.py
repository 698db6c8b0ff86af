"""The actions that keys trigger, and the interface through which they reach a front end."""

from abc import ABC, abstractmethod

from termkb.frontend.key_recorder import KeyRecorder, TextEdit
from termkb.frontend.keypad import Keypad
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.keystrokes import AcceptTarget
lazy from termkb.engine.engine import Engine

_MAX_QUOTED_LINE_LENGTH = 60


class FrontEnd(ABC):
    """The input line that actions operate on: a wrapped program's, or a prompt_toolkit buffer."""

    keypad: Keypad

    @abstractmethod
    def get_recorder(self) -> KeyRecorder | None:
        """Return the current line's recorder, or None if the line must not be edited now."""

    @abstractmethod
    def get_acceptable_suggestions(self) -> SuggestionSet:
        """Return the displayed suggestions that are still valid for the current text."""

    @abstractmethod
    def apply_edit(self, edit: TextEdit) -> None:
        """Apply `edit`, which is already recorded, at the cursor."""

    def apply_accept(self, edit: TextEdit) -> None:
        """Apply the `edit` that accepts a suggestion."""
        self.apply_edit(edit)

    def apply_undo(self, edit: TextEdit) -> None:
        """Apply the `edit` that reverts the last accept."""
        self.apply_edit(edit)

    def has_program_menu(self) -> bool:
        """Return whether the program's own menu is open, or may open for the next arrow key."""
        return False

    @abstractmethod
    def update_frame(self) -> None:
        """Redraw the suggestions after a change that produces no echo."""

    @abstractmethod
    def toggle_pause(self) -> bool:
        """Pause or resume suggestions. Return False if that is not possible now."""

    @abstractmethod
    def toggle_keypad(self) -> bool:
        """Enable or disable `keypad`. Return False if that is not possible now."""

    @abstractmethod
    def request_forget(self, line: str, /) -> None:
        """Have the engine run `forget_suggestion`, and discard the current suggestions."""


def accept_suggestion(
    front_end: FrontEnd, suggestions: SuggestionSet, target: AcceptTarget
) -> TextEdit | None:
    """Record and apply the accept of `target`. Return its edit, or None if there is none."""
    recorder = front_end.get_recorder()
    edit = recorder.record_accept(suggestions, target) if recorder else None
    if edit:
        front_end.apply_accept(edit)
    return edit


def forget_suggestion(engine: Engine, line: str) -> str:
    """Erase the history `line`, which the user has confirmed, and return a message for them."""
    if engine.forget(line, exact=True):
        return f"forgot: {line[:_MAX_QUOTED_LINE_LENGTH]}"
    return "that line is no longer in the history"


def undo_accept(front_end: FrontEnd) -> bool:
    """Revert the last key if it accepted a suggestion, and return whether it did."""
    recorder = front_end.get_recorder()
    edit = recorder.record_undo() if recorder else None
    if edit:
        front_end.apply_undo(edit)
    return edit is not None
