"""The two dialogs that take the strip's place: the history search and the forget confirmation.

Neither has an input field. The search text is the input line itself, so a dialog reads only
text that the program has echoed.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from termkb.frontend.suggestion_set import ForgetView, SearchView, SuggestionSet
from termkb.keystrokes import AcceptTarget
from termkb.suggestion import SLOT_COUNT, Suggestion

#: In the order in which the forget key steps through them.
_FORGET_TARGETS: tuple[AcceptTarget, ...] = ("ghost", "1", "2", "3")


class DialogRequest(NamedTuple):
    """The part of a query that asks for a dialog's content instead of suggestions."""

    kind: Literal["search", "forget"]
    #: For "forget": the lines whose history entries are requested.
    suggested_lines: tuple[str, ...] = ()


class SearchDialog:
    """The history lines that match the input line, scrolled by `select_next`."""

    def __init__(self) -> None:
        self.request = DialogRequest("search")
        self._text: str | None = None
        self._matches: Sequence[Suggestion] = ()
        self._top_index = 0
        self._slots: Sequence[Suggestion | None] = ()

    def receive_response(self, response: SuggestionSet) -> None:
        """Store the matches in `response.slots`. One that is displayed keeps its slot."""
        matches = list(filter(None, response.slots))
        is_extension = bool(self._text) and response.text.startswith(self._text or "")
        kept_slots = [slot if is_extension and slot in matches else None for slot in self._slots]
        unplaced = (match for match in matches if match not in kept_slots)
        self._slots = [kept or next(unplaced, None) for kept in _pad_slots(kept_slots)]
        self._matches = [*filter(None, self._slots), *unplaced]
        self._text, self._top_index = response.text, 0

    def select_next(self) -> None:
        """Scroll by one match, and return to the first after the last."""
        self._top_index = (self._top_index + 1) % max(len(self._matches), 1)
        self._slots = self._matches[self._top_index : self._top_index + SLOT_COUNT]

    def get_suggestions(self, text: str) -> SuggestionSet:
        if self._text is None:
            return SuggestionSet(text, dialog=SearchView(0, None))
        view = SearchView(self._top_index, len(self._matches))
        suggestions = SuggestionSet(self._text, slots=_pad_slots(self._slots), dialog=view)
        return suggestions.advance_to(text)


class ForgetDialog:
    """Keeps `suggestions` on screen, and names the history line of the selected one."""

    def __init__(self, suggestions: SuggestionSet) -> None:
        self.suggestions = suggestions
        self._targets = list(filter(suggestions.get_accepted_line, _FORGET_TARGETS))
        self._selected_index = 0
        #: One for each of `_targets`, or None until the response.
        self._source_lines: Sequence[str] | None = None
        suggested_lines = tuple(map(suggestions.get_accepted_line, self._targets))
        self.request = DialogRequest("forget", suggested_lines)

    @property
    def selected_line(self) -> str | None:
        """The line to erase: "" if the suggestion is not from the history, None if unknown yet."""
        return self._source_lines[self._selected_index] if self._source_lines else None

    def receive_response(self, response: SuggestionSet) -> None:
        self._source_lines = response.source_lines or [""] * len(self._targets)

    def select_next(self) -> None:
        self._selected_index = (self._selected_index + 1) % len(self._targets)

    def select_target(self, target: AcceptTarget) -> None:
        """Select the suggestion at `target`, which must not be empty."""
        target = "ghost" if target == "word" else target
        self._selected_index = self._targets.index(target)

    def get_suggestions(self, text: str) -> SuggestionSet:
        view = ForgetView(self.selected_line, has_alternatives=len(self._targets) > 1)
        return self.suggestions.drop_descriptions()._replace(dialog=view).advance_to(text)


type Dialog = SearchDialog | ForgetDialog


def _pad_slots(slots: Sequence[Suggestion | None]) -> tuple[Suggestion | None, ...]:
    return (*slots, *[None] * SLOT_COUNT)[:SLOT_COUNT]
