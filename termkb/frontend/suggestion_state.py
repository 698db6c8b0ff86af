"""Decides when to query the engine, and which of its responses to display.

A transport carries the messages: a pipe in the wrapper, a thread in prompt_toolkit applications.
"""

from typing import NamedTuple

from termkb.frontend.dialogs import Dialog, DialogRequest
from termkb.frontend.refinement import is_refinement_allowed
from termkb.frontend.suggestion_set import KeypadWord, SuggestionSet


class SuggestionQuery(NamedTuple):
    #: The text before the cursor, which the suggestions complete.
    text: str
    #: "both", "ghost-only" or "strip-only".
    mode: str
    keypad_word: KeypadWord | None = None
    #: Earlier lines, which the engine reads but no suggestion may change.
    context: str = ""
    #: If set, the response is that of `answer_dialog_request`.
    dialog_request: DialogRequest | None = None
    #: Whether the response needs its `autocorrection`.
    is_autocorrect_enabled: bool = False


class SuggestionState:
    """The suggestions for one input. At most one request is pending at a time.

    Before each frame, pass the query through `extend_query`, and send it if `start_request`
    returns True. Pass each response to `receive_response`, and display `get_suggestions`. Times
    are monotonic seconds.
    """

    def __init__(self) -> None:
        #: When the pending request was sent, or None if there is none.
        self.request_time: float | None = None
        #: The pending request's query, or None if its response must be ignored.
        self.pending_query: SuggestionQuery | None = None
        self._answered_query: SuggestionQuery | None = None
        self._response_time = 0.0
        #: The response to `_answered_query`, until that query is displayed. It may never be.
        self._unmerged_response: SuggestionSet | None = None
        #: The displayed suggestions, after and before the last merge.
        self._merged = self._previous = SuggestionSet()
        self.is_autocorrect_enabled = False
        self.dialog: Dialog | None = None
        #: Whether a frame has been built for `dialog`. At an unverified prompt there is none.
        self.is_dialog_visible = False

    def set_dialog(self, dialog: Dialog | None) -> None:
        """Open `dialog`, or close the current one."""
        if dialog is not self.dialog:
            self.dialog, self.is_dialog_visible = dialog, False
            self.pending_query = self._answered_query = self._unmerged_response = None

    def extend_query(self, query: SuggestionQuery) -> SuggestionQuery:
        """Return `query` with the fields that the open dialog, or else autocorrect, needs."""
        if query.keypad_word:
            return query
        if self.dialog:
            self.is_dialog_visible = True
            return query._replace(dialog_request=self.dialog.request)
        return query._replace(is_autocorrect_enabled=self.is_autocorrect_enabled)

    def reset(self) -> None:
        """Discard all suggestions and the pending response, for a new line or changed history."""
        self.pending_query = self._answered_query = self._unmerged_response = None
        self._merged = self._previous = SuggestionSet()

    def start_request(self, query: SuggestionQuery, now: float) -> bool:
        """Return whether the caller must send `query`. If so, it becomes the pending request."""
        if self.request_time is not None or self.has_response(query):
            return False
        self.pending_query, self.request_time = query, now
        return True

    def abandon_request(self) -> None:
        """Record that the pending request will get no response."""
        self.pending_query = self.request_time = None

    def has_response(self, query: SuggestionQuery) -> bool:
        return query == self._answered_query

    def receive_response(self, response: SuggestionSet, now: float) -> None:
        """Store `response` as the result of the pending request."""
        self._answered_query, self._unmerged_response = self.pending_query, response
        self._response_time = now
        self.abandon_request()

    def can_refine(self, now: float) -> bool:
        """Return whether the last response may still be replaced by the neural model's."""
        return self._is_response_current and is_refinement_allowed(now - self._response_time)

    @property
    def _is_response_current(self) -> bool:
        return self._answered_query is not None and self.request_time is None

    def receive_refinement(self, response: SuggestionSet, now: float) -> None:
        """Replace the last response with `response`, unless the user may have read it.

        In that case, only fill an empty display or add descriptions, so no key changes its effect.
        """
        if not self._is_response_current or self.dialog:
            return
        if self._unmerged_response is not None:
            if self.can_refine(now):
                self._unmerged_response = response
        elif self.can_refine(now):
            self._merged = self._previous.merge_response(response)
        elif self._merged.ghost or any(self._merged.slots):
            self._merged = self._merged.copy_descriptions(response)
        else:
            self._merged = self._merged.merge_response(response)

    def get_suggestions(self, query: SuggestionQuery) -> SuggestionSet:
        """Return the suggestions to display for `query`, restricted to its mode.

        Until its response arrives, these are the earlier suggestions that are still valid.
        """
        response = None
        if self.has_response(query):
            response, self._unmerged_response = self._unmerged_response, None
        if self.dialog and query.dialog_request:
            if response is not None:
                self.dialog.receive_response(response)
            return self.dialog.get_suggestions(query.text)
        if response is not None:
            self._previous = self._merged
            # The keypad's `*` key rotates the words, so they must not keep their slots.
            self._merged = response if query.keypad_word else self._merged.merge_response(response)
        suggestions = self._merged.advance_to(query.text)
        if query.mode == "ghost-only":
            return suggestions.drop_slots()
        return suggestions.drop_ghost() if query.mode == "strip-only" else suggestions
