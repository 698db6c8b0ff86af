"""The prompt_toolkit completer, through which every front end gets the engine's suggestions.

The wrapper's server imports this module too, and needs only the two base classes from
prompt_toolkit. So its other imports from prompt_toolkit are lazy.
"""

import threading
from collections.abc import AsyncGenerator, Callable, Iterator
from functools import partial
from typing import Any, NamedTuple
lazy import asyncio
lazy from concurrent.futures import Future

from prompt_toolkit.auto_suggest import AutoSuggest
from prompt_toolkit.auto_suggest import Suggestion as ToolkitSuggestion
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
lazy from prompt_toolkit.buffer import Buffer
lazy from prompt_toolkit.document import Document

from termkb.frontend.key_recorder import CONTROL_CHARACTER, TextEdit
from termkb.frontend.suggestion_set import KeypadWord, SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.suggestion import SLOT_COUNT, Suggestion
lazy from termkb.engine.command.destructive.classifier import extends_operation
lazy from termkb.engine.engine import Engine
lazy from termkb.frontend.autocorrection import find_autocorrection
lazy from termkb.frontend.history_queries import answer_dialog_request
lazy from termkb.prompt_ui.focused_input import can_show_ghost, can_show_menu_label, is_input_masked


class QueryResult(NamedTuple):
    suggestions: SuggestionSet
    #: Set while the neural model is scoring. Once it is done, the same query gives a better result.
    pending_future: Future[Any] | None = None


class TermkbCompleter(Completer):
    """Yields up to `limit` completions, corrections and next words, best first."""

    def __init__(self, engine: Engine, limit: int = SLOT_COUNT) -> None:
        self.engine = engine
        self.limit = limit
        self._runner = _LatestQueryRunner()

    def offers(
        self, text: str, mode: str = "both", keypad_word: KeypadWord | None = None
    ) -> SuggestionSet:
        """Return the ghost text and the strip's slots for `text`, the text before the cursor.

        `mode` is "both", "ghost-only" or "strip-only". With `keypad_word`, the slots hold the
        words that match the digits at the end of `text`.
        """
        description = ""
        if keypad_word:
            ghost, suggestions = "", self._get_keypad_suggestions(text, keypad_word)
        else:
            ghost = "" if mode == "strip-only" else self._get_ghost(text)
            has_strip = mode != "ghost-only"
            if ghost and has_strip:
                description = self.engine.get_ghost_description(text, ghost)
            suggestions = self._get_suggestions(text, SLOT_COUNT, ghost) if has_strip else []
        slots = (*suggestions, *[None] * SLOT_COUNT)[:SLOT_COUNT]
        return SuggestionSet(
            text, ghost, slots, self._is_ghost_destructive(text, ghost), description
        )

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        if is_input_masked():
            return
        text = document.text_before_cursor
        for suggestion in self._get_suggestions(text, self.limit):
            if suggestion.is_destructive and not can_show_menu_label(suggestion.text):
                continue
            notes = ("correction" if suggestion.corrects(text) else "", suggestion.description)
            yield Completion(
                suggestion.text,
                start_position=suggestion.start - len(text),
                display=suggestion.text.strip(),
                display_meta=CONTROL_CHARACTER.sub(" ", ": ".join(filter(None, notes))),
            )

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion]:
        completions = await self._runner.run_query(
            lambda: list(self.get_completions(document, complete_event))
        )
        for completion in completions or ():
            yield completion

    def _get_ghost(self, text: str) -> str:
        """Return the continuation of `text`, up to its first control character.

        A destructive continuation is never truncated, so it is dropped instead.
        """
        ghost = self.engine.continuation(text)
        printable_prefix = CONTROL_CHARACTER.split(ghost, maxsplit=1)[0]
        if printable_prefix != ghost and self._is_ghost_destructive(text, ghost):
            return ""
        return printable_prefix

    def _is_ghost_destructive(self, text: str, ghost: str) -> bool:
        if not ghost or self.engine.profile == "prose":
            return False
        return extends_operation(text, text + ghost, self.engine.profile)

    def _get_suggestions(self, text: str, limit: int, ghost: str | None = None) -> list[Suggestion]:
        """Return the typeable suggestions for `text` that complement the displayed `ghost`."""
        return [
            suggestion
            for suggestion in self.engine.suggest(text, limit, beside=ghost)
            if TextEdit.from_texts(text[suggestion.start :], suggestion.text).is_typeable
        ]

    def _get_keypad_suggestions(self, text: str, word: KeypadWord) -> list[Suggestion]:
        """Return the matches for `word` after the skipped ones, wrapping around at the end."""
        start = len(text) - word.digit_count
        suggestions = self.engine.keypad(text[:start], text[start:], word.skip_count + SLOT_COUNT)
        return suggestions[word.skip_count % max(len(suggestions), 1) :]


class TermkbAutoSuggest(AutoSuggest):
    """Provides the ghost text: the most probable continuation of the line."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._runner = _LatestQueryRunner()

    def get_suggestion(self, buffer: Buffer, document: Document) -> ToolkitSuggestion | None:
        # prompt_toolkit displays ghost text only at the end of the input.
        if not document.is_cursor_at_the_end or is_input_masked():
            return None
        suggestions = TermkbCompleter(self.engine).offers(document.text, "ghost-only")
        ghost = suggestions.ghost
        if not ghost or (suggestions.is_ghost_destructive and not can_show_ghost(document, ghost)):
            return None
        return ToolkitSuggestion(ghost)

    async def get_suggestion_async(
        self, buff: Buffer, document: Document
    ) -> ToolkitSuggestion | None:
        return await self._runner.run_query(lambda: self.get_suggestion(buff, document))


def answer_query(completer: TermkbCompleter, query: SuggestionQuery) -> QueryResult:
    """Return the result of `completer.offers` for `query`, without waiting for the neural model."""
    engine = completer.engine
    if query.dialog_request:
        return QueryResult(answer_dialog_request(engine, query.text, query.dialog_request))
    autocorrection = ("", "")
    if query.is_autocorrect_enabled:
        autocorrection = find_autocorrection(engine, query.context + query.text)
    suggestions, pending_future = engine.at_once(
        partial(completer.offers, query.context + query.text, query.mode, query.keypad_word)
    )
    suggestions = suggestions._replace(autocorrection=autocorrection)
    if query.context:
        suggestions = _remove_context(suggestions, len(query.context))
    # A keypad key accepts slot 1, which must still be the word that the user has read.
    return QueryResult(suggestions, None if query.keypad_word else pending_future)


def _remove_context(suggestions: SuggestionSet, context_length: int) -> SuggestionSet:
    """Rebase `suggestions` on the text after the context, and drop those that start inside it."""
    slots = tuple(
        suggestion._replace(start=suggestion.start - context_length)
        if suggestion and suggestion.start >= context_length
        else None
        for suggestion in suggestions.slots
    )
    return suggestions._replace(text=suggestions.text[context_length:], slots=slots)


class _LatestQueryRunner:
    """Runs queries on a thread, one at a time, and skips those that a newer one has superseded."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest_token = object()

    async def run_query[T](self, query: Callable[[], T]) -> T | None:
        """Return the result of `query`, or None if it has been superseded."""
        self._latest_token = token = object()

        def run_if_latest() -> T | None:
            with self._lock:
                return query() if self._latest_token is token else None

        result = await asyncio.to_thread(run_if_latest)
        return result if self._latest_token is token else None
