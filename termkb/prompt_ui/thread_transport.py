"""Carries the queries and responses between a `SuggestionState` and an `EngineThread`."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

from prompt_toolkit.application import Application

from termkb.frontend.refinement import is_late_result_useful
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery, SuggestionState
from termkb.prompt_ui.completer import QueryResult
from termkb.prompt_ui.engine_thread import EngineThread

#: A response within this time is rendered in the same frame as its key, which avoids flicker.
_SAME_FRAME_TIMEOUT_SECONDS = 0.012


def request_redraw(app: Application[Any]) -> None:
    """Redraw `app` from any thread. `invalidate` itself raises if `app` exits during the call."""
    if loop := app.loop:
        with suppress(RuntimeError):  # the loop has been closed since
            loop.call_soon_threadsafe(app.invalidate)


class ThreadTransport:
    """`request_redraw` is called, on any thread, when there is a new result to poll for."""

    def __init__(self, engine_thread: EngineThread, request_redraw: Callable[[], None]) -> None:
        self.state = SuggestionState()
        self._engine_thread = engine_thread
        self._request_redraw = request_redraw
        self._response_future: Future[QueryResult | None] | None = None
        self._sent_text = ""
        #: The neural model's pending scores, and then the repeated query that uses them.
        self._pending_future: Future[Any] | None = None
        self._refined_future: Future[QueryResult | None] | None = None

    def poll_suggestions(self, query: SuggestionQuery, timeout_seconds: float = 0) -> SuggestionSet:
        """Return the suggestions for `query`, waiting up to `timeout_seconds` for its response."""
        deadline = time.monotonic() + timeout_seconds
        self._poll_response(0)
        self._send_query(query)
        while not self.state.has_response(query) and (now := time.monotonic()) < deadline:
            self._poll_response(deadline - now)
            self._send_query(query)
        self._poll_refinement(query)
        return self.state.get_suggestions(query)

    def _send_query(self, query: SuggestionQuery) -> None:
        """Submit `query` if the state needs it, replacing a stale one that has not started."""
        earlier_future = self._response_future
        if earlier_future and query != self.state.pending_query and earlier_future.cancel():
            self._response_future = None
            self.state.abandon_request()
        if not self.state.start_request(query, time.monotonic()):
            return
        self._sent_text, self._pending_future, self._refined_future = query.text, None, None
        self._response_future = self._engine_thread.submit_query(query)
        # After a cancellation the engine is known to be busy, so waiting would only delay the key.
        self._poll_response(0 if earlier_future else _SAME_FRAME_TIMEOUT_SECONDS)
        if self._response_future:
            self._response_future.add_done_callback(self._handle_future_done)

    def _poll_response(self, timeout_seconds: float) -> None:
        if not self._response_future or not wait([self._response_future], timeout_seconds).done:
            return
        result = self._response_future.result() or QueryResult(SuggestionSet(self._sent_text))
        self._response_future, now = None, time.monotonic()
        self.state.receive_response(result.suggestions, now)
        if result.pending_future and self._can_use_refinement(now):
            self._pending_future = result.pending_future
            result.pending_future.add_done_callback(self._handle_future_done)

    def _poll_refinement(self, query: SuggestionQuery) -> None:
        """Repeat `query` once the pending future is done, and pass the result to the state."""
        if not self._pending_future or not self._pending_future.done():
            return
        now = time.monotonic()
        if not self._can_use_refinement(now):
            self._pending_future = None
        elif self._refined_future is None:
            self._refined_future = self._engine_thread.submit_query(query)
            self._refined_future.add_done_callback(self._handle_future_done)
        elif self._refined_future.done() and (result := self._refined_future.result()):
            self.state.receive_refinement(result.suggestions, now)
            self._pending_future = None

    def _can_use_refinement(self, now: float) -> bool:
        return self.state.can_refine(now) or is_late_result_useful(self._engine_thread.profile)

    def _handle_future_done(self, _: object) -> None:
        self._request_redraw()
