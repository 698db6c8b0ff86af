"""Carries the queries and responses between a `SuggestionState` and the relay's request queue."""

from termkb.frontend.suggestion_set import KeypadWord, SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery, SuggestionState
from termkb.suggestion import Suggestion
from termkb.wrapper.foreground_process import ForegroundProcess
from termkb.wrapper.overlay.program_ui import has_program_ghost, has_program_menu, is_menu_trigger
from termkb.wrapper.tracking.input_line import InputLine
from termkb.wrapper.tracking.line_tracker import LineTracker

_MAX_QUERY_LENGTH = 20_000


class PipeTransport:
    """Appends queries to `tracker.requests`, and drops suggestions that cannot be typed."""

    def __init__(
        self, tracker: LineTracker, foreground: ForegroundProcess, mode: str, encoding: str
    ) -> None:
        self.state = SuggestionState()
        #: The line that `state` belongs to.
        self.line: InputLine | None = None
        self._is_server_running = True
        self._query = SuggestionQuery("", mode)
        self._tracker = tracker
        self._foreground = foreground
        self._configured_mode = mode
        self._encoding = encoding

    def poll_suggestions(
        self, line: InputLine, text: str, keypad_word: KeypadWord | None, now: float
    ) -> SuggestionSet | None:
        """Return the suggestions for `text` on `line`, or None while the response is pending."""
        if line is not self.line:
            self.line = line
            self.state.reset()
        mode = "strip-only" if keypad_word else self._select_mode(line, text)
        if not mode or len(text) > _MAX_QUERY_LENGTH:
            return SuggestionSet(text)
        self._tracker.send_prompt_context(line)
        if not self._is_server_running:
            return SuggestionSet(text)
        self._query = query = self.state.extend_query(SuggestionQuery(text, mode, keypad_word))
        if self.state.start_request(query, now):
            self._tracker.requests.append(query)
        return self.state.get_suggestions(query) if self.state.has_response(query) else None

    def get_interim_suggestions(self) -> SuggestionSet:
        """Return the earlier suggestions that are still valid for the last polled text."""
        return self.state.get_suggestions(self._query)

    def receive_response(self, response: SuggestionSet, now: float) -> None:
        self.state.receive_response(self._drop_untypeable(response), now)

    def receive_refinement(self, response: SuggestionSet, now: float) -> None:
        self.state.receive_refinement(self._drop_untypeable(response), now)

    def reset_connection(self, *, is_server_running: bool) -> None:
        """Discard the state after the server has stopped or has been replaced."""
        self._is_server_running = is_server_running
        self.state.abandon_request()
        self.state.reset()

    def _select_mode(self, line: InputLine, text: str) -> str | None:
        """Return the configured mode, reduced by the program's own ghost text and menu.

        Return None if neither the ghost nor the strip can be displayed.
        """
        area, is_completing = self._tracker.find_area(), line.last_key_kind == "complete"
        has_menu = has_program_menu(area, line)
        if (is_completing and has_menu) or is_menu_trigger(area, text):
            return None
        allows_ghost = self._configured_mode != "strip-only" and not has_program_ghost(area)
        if self._configured_mode == "ghost-only" or is_completing or has_menu:
            return "ghost-only" if allows_ghost else None
        return "both" if allows_ghost else "strip-only"

    def _drop_untypeable(self, response: SuggestionSet) -> SuggestionSet:
        if not self._can_encode(response.ghost):
            response = response.drop_ghost()
        slots = tuple(
            suggestion if suggestion and self._can_type(suggestion, response.text) else None
            for suggestion in response.slots
        )
        return response._replace(slots=slots)

    def _can_type(self, suggestion: Suggestion, text: str) -> bool:
        """Return whether `suggestion` is encodable, and backspace can erase what it replaces."""
        if not self._can_encode(suggestion.text):
            return False
        return not suggestion.corrects(text) or self._foreground.can_erase(text[suggestion.start :])

    def _can_encode(self, text: str) -> bool:
        return text.encode(self._encoding, "replace").decode(self._encoding) == text
