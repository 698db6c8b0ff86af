"""The interface between `Engine` and the model of a profile."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from termkb.engine.prompt_context import PromptContext
from termkb.engine.selector import SelectionParameters
from termkb.history.profile_history import HistoryLine
from termkb.suggestion import Suggestion


class ProfileModel(ABC):
    """Generates the candidates of one profile, and learns from its history."""

    selection_parameters: SelectionParameters

    @abstractmethod
    def generate_candidates(self, text: str, limit: int = ...) -> list[Suggestion]:
        """Return enough candidates after `text` for the ghost text and `limit` slots.

        One candidate may be a prefix of another.
        """

    @abstractmethod
    def learn_lines(self, lines: Sequence[HistoryLine]) -> None:
        """Update the model with `lines`, which were just added to the history."""

    @abstractmethod
    def reload_history(self) -> None:
        """Rebuild all state derived from the history, after a deletion or an import."""

    # Only models of executable lines override the remaining methods.

    def recall_line(self, text: str) -> str:
        """Return `text` with the words that the ghost text must add and a space; "" if none."""
        return ""

    def filter_unsafe(self, text: str, suggestions: list[Suggestion]) -> list[Suggestion]:
        """Return the `suggestions` that may be shown after `text`, whatever their source."""
        return suggestions

    def filter_unsafe_keypad(
        self, before: str, digits: str, suggestions: list[Suggestion]
    ) -> list[Suggestion]:
        """Apply `filter_unsafe` to keypad words, counting the letters of `digits` as typed."""
        typed_length = len(before) + len(digits)
        safe_suggestions = []
        for suggestion in suggestions:
            typed_text = suggestion.apply(before)[:typed_length]
            safe_suggestions += self.filter_unsafe(typed_text, [suggestion])
        return safe_suggestions

    def set_prompt_context(self, context: PromptContext) -> None:
        """Set the `context` of the next line. Its screen text is already redacted."""
        return

    def release_unused(self) -> None:
        """Release the data that the last query did not use, and data that reloads quickly."""
        return

    def release_history(self) -> None:
        """Release what is derived from the stored history, if it can be restored quickly."""
        return

    def pop_notices(self) -> list[str]:
        """Return and clear the pending one-line messages for the user."""
        return []

    def close(self) -> None:
        """Release the files that the model has opened."""
        return

    def find_referenced_files(self, line: str, cwd: str | None) -> list[str]:
        """Return the arguments of `line` that name existing files, relative to `cwd`."""
        return []

    def record_outcome(self, line: str, *, failed: bool) -> None:
        """Record whether the entered `line` `failed`. Called before `learn_lines`."""
        return

    def record_entered_line(self, line: str, *, has_failed: bool) -> None:
        """Record a `line` that was entered at this engine's prompt, if it may be stored."""
        return
