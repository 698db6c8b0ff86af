"""The suggestions for one text, and the rules that keep each in its slot as the text grows."""

import re
from collections.abc import Container
from typing import NamedTuple

from termkb.keystrokes import AcceptTarget, Impression
from termkb.suggestion import GHOST_WORD_PATTERN, SLOT_COUNT, Suggestion

#: Accepting one word must not leave an UPDATE or DELETE executable without its WHERE clause.
_THROUGH_WHERE_PATTERN = r"(?is).*\bwhere\b ?"
_EMPTY_SLOTS = (None,) * SLOT_COUNT


class KeypadWord(NamedTuple):
    """A word that is being typed on the keypad."""

    #: The number of digits at the end of the text that belong to the word.
    digit_count: int
    #: The number of candidate words that the user has skipped with `*`.
    skip_count: int


class SearchView(NamedTuple):
    """The slots hold matches of the history search."""

    #: The index of slot 1's match among all matches.
    top_index: int
    #: None while the response is pending.
    match_count: int | None


class ForgetView(NamedTuple):
    """The user is asked whether to erase the history line of one of the suggestions."""

    #: "" if the suggestion is not from the history, and None while the response is pending.
    line: str | None
    has_alternatives: bool


class SuggestionSet(NamedTuple):
    """The ghost text and the strip's slots for `text`, the text before the cursor."""

    text: str = ""
    ghost: str = ""
    slots: tuple[Suggestion | None, ...] = _EMPTY_SLOTS
    #: The ghost's equivalent of `Suggestion.is_destructive`.
    is_ghost_destructive: bool = False
    #: The ghost's equivalent of `Suggestion.description`.
    ghost_description: str = ""
    #: The word that ends `text`, and the correction that a space applies to it; or both "".
    autocorrection: tuple[str, str] = ("", "")
    #: The open dialog, which is displayed in the strip's place.
    dialog: SearchView | ForgetView | None = None
    #: Only in the response to a forget dialog: the history line of each suggestion.
    source_lines: tuple[str, ...] = ()

    @property
    def top_line(self) -> str:
        """The accepted line of the ghost, or else of the first filled slot, or else ""."""
        return self.get_accepted_line("ghost") or next(filter(None, self.to_impression()[1]), "")

    def get_accepted_line(self, target: AcceptTarget) -> str:
        """Return `text` as it would be after accepting `target`, or "" if `target` is empty."""
        if target == "ghost":
            return self.ghost and self.text + self.ghost
        if target == "word":
            match = self.is_ghost_destructive and re.match(_THROUGH_WHERE_PATTERN, self.ghost)
            word_match = match or GHOST_WORD_PATTERN.match(self.ghost)
            return self.text + word_match[0] if word_match else ""
        suggestion = self.slots[int(target) - 1]
        return suggestion.apply(self.text) if suggestion else ""

    def to_impression(self) -> Impression:
        return self.text, [self.get_accepted_line(target) for target in ("1", "2", "3", "ghost")]

    def advance_to(self, text: str) -> SuggestionSet:
        """Return the suggestions that are still valid for `text`, each in its current slot."""
        if text == self.text:
            return self
        if isinstance(self.dialog, SearchView):
            words = text.lower().split()
            matches = tuple(
                match if match and all(word in match.text.lower() for word in words) else None
                for match in self.slots
            )
            return SuggestionSet(text, slots=matches, dialog=SearchView(0, None))
        if self.dialog or not text.startswith(self.text):
            return SuggestionSet(text)
        added = text[len(self.text) :]
        ghost = self.ghost[len(added) :] if self.ghost.startswith(added) else ""
        slots = tuple(
            suggestion if suggestion and self._is_still_valid(suggestion, text) else None
            for suggestion in self.slots
        )
        advanced = self._replace(text=text, ghost=ghost, slots=slots, autocorrection=("", ""))
        if " " in added:  # the described word has ended
            advanced = advanced.drop_descriptions()
        return advanced if ghost else advanced.drop_ghost()

    def copy_descriptions(self, source: SuggestionSet) -> SuggestionSet:
        """Return a copy with the descriptions that `source` has for the same suggestions."""
        by_line = {slot.apply(source.text): slot.description for slot in source.slots if slot}
        by_line[source.text + source.ghost] = source.ghost_description
        slots = tuple(
            slot and slot._replace(description=by_line.get(slot.apply(self.text), ""))
            for slot in self.slots
        )
        description = by_line.get(self.text + self.ghost, "") if self.ghost else ""
        return self._replace(slots=slots, ghost_description=description)

    def drop_descriptions(self) -> SuggestionSet:
        slots = tuple(slot and slot._replace(description="") for slot in self.slots)
        return self._replace(slots=slots, ghost_description="")

    def drop_ghost(self) -> SuggestionSet:
        return self._replace(ghost="", is_ghost_destructive=False, ghost_description="")

    def drop_slots(self) -> SuggestionSet:
        """Return a copy without anything that is displayed in the strip's rows."""
        return self._replace(slots=_EMPTY_SLOTS, ghost_description="", dialog=None)

    def drop_hidden_slots(self, visible_slots: Container[AcceptTarget]) -> SuggestionSet:
        """Return a copy without the slots that are not in `visible_slots`."""
        slots = list(self.slots)
        for index, suggestion in enumerate(slots):
            if suggestion and str(index + 1) not in visible_slots:
                slots[index] = None
        return self._replace(slots=tuple(slots))

    def merge_response(self, response: SuggestionSet) -> SuggestionSet:
        """Return `response`, rearranged so that each displayed suggestion keeps its slot.

        A phone's screen lags, so the user may choose a suggestion from a few keys ago. One that
        is still valid stays even if `response` lacks it. New ones fill the other slots, best first.
        """
        unplaced_by_line = {
            suggestion.apply(response.text).rstrip(): suggestion
            for suggestion in response.slots
            if suggestion
        }
        valid_slots = self.advance_to(response.text).slots
        kept_slots = [
            displayed and unplaced_by_line.pop(displayed.apply(self.text).rstrip(), still_valid)
            for displayed, still_valid in zip(self.slots, valid_slots, strict=True)
        ]
        unplaced = iter(unplaced_by_line.values())
        return response._replace(slots=tuple(kept or next(unplaced, None) for kept in kept_slots))

    def _is_still_valid(self, suggestion: Suggestion, text: str) -> bool:
        """Return whether `suggestion` applies to `text`, which extends `self.text`."""
        if suggestion.corrects(self.text):
            # The user is still typing the misspelled word, and the correction has those letters.
            suffix = text[len(self.text) - 1 :]
            is_same_word = suffix.isalnum() and " " not in text[suggestion.start :]
            return is_same_word and suffix in suggestion.text
        accepted_line = suggestion.apply(self.text)
        return accepted_line.startswith(text) and bool(accepted_line[len(text) :].strip())
