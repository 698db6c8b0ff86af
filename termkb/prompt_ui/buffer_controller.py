"""Adds ghost text, the strip and their key bindings to a buffer of a prompt_toolkit application."""

import re
import time
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, override

from prompt_toolkit.application import Application
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, Filter, emacs_insert_mode, vi_insert_mode, vi_mode
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent, merge_key_bindings
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import BufferControl

from termkb.config.settings import Action, Config
from termkb.frontend.actions import FrontEnd, forget_suggestion
from termkb.frontend.description import add_description, are_descriptions_enabled
from termkb.frontend.key_bindings import EDITOR_ACTIONS, KeyTable
from termkb.frontend.key_dispatcher import KeyDispatcher
from termkb.frontend.key_recorder import KeyRecorder, TextEdit
from termkb.frontend.keypad import KEYPAD_KEYS, Keypad
from termkb.frontend.keypad_handler import handle_keypad_key
from termkb.frontend.strip import StripRow, get_visible_slots, layout_notice, layout_strip
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.frontend.theme import Theme
from termkb.prompt_ui.compat import LONE_ESCAPE_TIMEOUT_SECONDS
from termkb.prompt_ui.engine_thread import EngineThread
from termkb.prompt_ui.thread_transport import ThreadTransport, request_redraw
from termkb.suggestion import CLOSING_PUNCTUATION
from termkb.terminal.escape import format_graphic_rendition
from termkb.terminal.input_parser import KeyPress

#: After a cursor move, these keys navigate instead of accepting, until a character is typed.
_NAVIGATION_KEYS = ("up", "down", "pgup", "pgdn")
#: More keys than this between two frames are treated as a paste, which is queried once, at its end.
_MAX_KEYS_PER_FRAME = 16
_PASTE_TIMEOUT_SECONDS = 0.08
#: How long a keypad key waits for its word, since the engine may still be loading.
_KEYPAD_TIMEOUT_SECONDS = 10.0
#: The keys that `KeyDispatcher` may handle although no action is bound to them.
_CONTEXTUAL_KEYS = {
    "backspace": KeyPress("erase", b""),
    "enter": KeyPress("enter", b""),
    "c-j": KeyPress("enter", b""),
    "escape": KeyPress("escape", b"", b"\x1b"),
    "c-g": KeyPress("other", b"", b"\x07"),
    "up": KeyPress("browse", b"", b"\x1b[A"),
    **{character: KeyPress("text", b"", text=character) for character in " yYnN"},
}
_ACTION_KEY = KeyPress("other", b"")
#: The rows that a dialog leaves for the input and a status bar.
_NON_DIALOG_ROW_COUNT = 3
_INSERT_MODE = emacs_insert_mode | vi_insert_mode


class BufferController(FrontEnd):
    """Subclasses build the query, render `suggestions`, and learn the entered lines.

    With `bind_tab`, Tab also accepts the first suggestion.
    """

    def __init__(
        self,
        app: Application[Any],
        control: BufferControl,
        engine_thread: EngineThread,
        config: Config,
        *,
        bind_tab: bool,
    ) -> None:
        self.app, self.control, self.buffer = app, control, control.buffer
        self.engine_thread, self.config = engine_thread, config
        self.theme = Theme(config)
        #: The prompt_toolkit style string of each color role.
        self.styles = {role: _to_style(sgr) for role, sgr in self.theme.sgr_by_role.items()}
        self.keypad = Keypad(is_enabled=config.keypad)
        #: The displayed suggestions.
        self.suggestions = SuggestionSet()
        #: Replaces the strip until the next key.
        self.message = self.keypad.hint
        #: Replaces the strip, and disables suggestions, while it is not empty.
        self.banner = ""
        self.is_paused = False
        #: Whether the user has moved the cursor or recalled history, and has not typed since.
        self.has_moved = False
        self.recorder = KeyRecorder()
        #: Whether the line must not be learned, because of a paste or of typing while paused.
        self.is_private = False

        key_table = KeyTable(config, supports_unicode=self.theme.supports_unicode)
        self._typing_key_table = key_table.exclude_keys(_find_bound_function_keys(app))
        self._navigation_key_table = self._typing_key_table.exclude_keys(
            _NAVIGATION_KEYS, bind_tab=bind_tab
        )
        self._transport = ThreadTransport(engine_thread, partial(request_redraw, app))
        self.dispatcher = KeyDispatcher(self, self._transport.state, config)
        self._document_before_key = self._document_before_accept = Document()
        self._document_after_key = self.buffer.document
        self._recorded_count_before_key = self._history_index_before_key = 0
        self._is_keypad_key = False
        #: Whether `dispatcher` has seen the current key, or the key is not complete yet.
        self._is_key_dispatched = False
        self._unrendered_key_count = 0
        self._paste_deadline = 0.0
        self._saved_escape_timeout: float | None = None
        self.begin_line()

        self.bindings = KeyBindings()
        self._bind_keys(bind_tab)
        app.key_bindings = merge_key_bindings([*filter(None, [app.key_bindings]), self.bindings])
        app.key_processor.before_key_press += self._handle_before_key
        app.key_processor.after_key_press += self._handle_after_key
        app.before_render += self._update_suggestions

    @abstractmethod
    def build_query(self, document: Document) -> SuggestionQuery | None:
        """Return the query for the cursor position of `document`, or None for no suggestions."""

    @property
    def is_active(self) -> bool:
        """Whether the buffer has the focus and accepts input."""
        return self.app.layout.current_control is self.control and not self.app.is_done

    @property
    def shows_descriptions(self) -> bool:
        return are_descriptions_enabled(self.config, self.engine_thread.profile)

    @property
    def key_table(self) -> KeyTable:
        return self._navigation_key_table if self.has_moved else self._typing_key_table

    def begin_line(self) -> None:
        """Reset the state that belongs to one line."""
        self.recorder = KeyRecorder(is_prose=self.engine_thread.profile == "prose")
        self.is_private = False
        self.keypad.reset_word()
        self._transport.state.set_dialog(None)
        self._transport.state.reset()

    def get_strip_rows(self, column_count: int) -> list[StripRow]:
        """Return the rows of the strip, or of the message that replaces it."""
        message = self.banner or self.message
        if not message and self.is_paused:
            message = f"paused ({self.key_table.format_key_names('pause')} resumes)"
        if message:
            return [layout_notice(message, column_count, self.theme)]
        rows = layout_strip(
            self.suggestions,
            column_count,
            self.key_table,
            self.theme,
            max_dialog_row_count=self.app.output.get_size().rows - _NON_DIALOG_ROW_COUNT,
        )
        if self.shows_descriptions:
            rows = add_description(rows, self.suggestions, column_count, self.key_table, self.theme)
        while rows and not rows[-1].spans:  # an empty row would hide the text below the cursor
            rows = rows[:-1]
        return rows

    def to_fragments(self, row: StripRow) -> StyleAndTextTuples:
        return [(self.styles[role], text) for role, text in row.spans]

    def drop_hidden_slots(self) -> None:
        """Remove the slots of `suggestions` that the strip omits, such as long destructive ones."""
        rows = self.get_strip_rows(self.app.output.get_size().columns)
        is_destructive = any(slot and slot.is_destructive for slot in self.suggestions.slots)
        if is_destructive or not self.message:
            self.suggestions = self.suggestions.drop_hidden_slots(get_visible_slots(rows))

    def record_buffer_change(self, before: Document, after: Document) -> None:
        """Record a key that changed the text or moved the cursor, unless its handler did."""
        if len(self.recorder.keys) == self._recorded_count_before_key:
            self._record_key(before, after)
        self.is_private |= self.is_paused and after.text != before.text

    def bind_action(
        self, action: Action, handler: Callable[[KeyPressEvent], None], condition: Filter
    ) -> None:
        """Bind the keys of `action` to `handler`, for as long as `condition` holds."""
        for keys in self._typing_key_table.get_toolkit_keys(action):
            # In vi mode, Esc and a letter is a command, with the same bytes as Alt and that letter.
            key_filter = condition & ~vi_mode if keys[0] == "escape" else condition
            if keys not in self._navigation_key_table.get_toolkit_keys(action):
                key_filter &= Condition(lambda: not self.has_moved)
            self.bindings.add(*keys, filter=key_filter)(handler)

    @override
    def get_recorder(self) -> KeyRecorder:
        return self.recorder

    @override
    def get_acceptable_suggestions(self) -> SuggestionSet:
        # Over a slow link, a few characters may arrive in the same read as the accept key.
        query = self._get_current_query()
        if query is None or self._is_pasting():
            return SuggestionSet()
        return self.suggestions.advance_to(query.text)

    @override
    def apply_edit(self, edit: TextEdit) -> None:
        text, cursor = self.buffer.text, self.buffer.cursor_position
        start = cursor - len(edit.erased)
        edited_text = text[:start] + edit.added + text[cursor:]
        self.buffer.document = Document(edited_text, start + len(edit.added))

    @override
    def apply_accept(self, edit: TextEdit) -> None:
        self._document_before_accept = self.buffer.document
        self.apply_edit(edit)
        self.has_moved = False

    @override
    def apply_undo(self, edit: TextEdit) -> None:
        # `edit` is not enough, since a subclass may also have changed the text after the cursor.
        self.buffer.document = self._document_before_accept

    @override
    def has_program_menu(self) -> bool:
        return self.buffer.complete_state is not None

    @override
    def update_frame(self) -> None:
        self._transport.state.is_dialog_visible = self._get_current_query() is not None
        self.app.invalidate()

    @override
    def toggle_pause(self) -> bool:
        self.is_paused = not self.is_paused
        return True

    @override
    def toggle_keypad(self) -> bool:
        self.keypad.toggle_enabled()
        self.message = self.keypad.hint or "keypad off"
        return True

    @override
    def request_forget(self, line: str) -> None:
        notices = self.engine_thread.notices
        self.engine_thread.submit_job(
            lambda engine: notices.append(forget_suggestion(engine, line))
        )
        self.recorder.impressions.clear()
        self._transport.state.reset()

    def _get_current_query(self) -> SuggestionQuery | None:
        if not self.is_active or self.is_paused or self.banner or not _INSERT_MODE():
            return None
        query = self.build_query(self.buffer.document)
        if query and (keypad_word := self.keypad.get_word(query.text)):
            return query._replace(mode="strip-only", keypad_word=keypad_word)
        return query

    def _update_suggestions(self, _: object) -> None:
        """Set `suggestions` and `message` for the frame that is about to be rendered."""
        if self._unrendered_key_count > _MAX_KEYS_PER_FRAME:
            self._paste_deadline = time.monotonic() + _PASTE_TIMEOUT_SECONDS
        self._unrendered_key_count = 0
        query = self._get_current_query()
        self.suggestions = SuggestionSet()
        paste_wait_seconds = self._paste_deadline - time.monotonic()
        if paste_wait_seconds > 0 and self.app.loop:
            self.app.loop.call_later(paste_wait_seconds, self.app.invalidate)
        elif query:
            query = self._transport.state.extend_query(query)
            self.suggestions = self._transport.poll_suggestions(query)
        self._update_escape_timeout()
        can_show_notice = self.is_active and not self.suggestions.dialog
        if self.engine_thread.notices and not self.message and can_show_notice:
            self.message = self.engine_thread.notices.popleft()
        if query and paste_wait_seconds <= 0:
            self.drop_hidden_slots()
            self.recorder.record_impression(self.suggestions)

    def _update_escape_timeout(self) -> None:
        """Shorten the application's timeout for a lone Esc while that key closes a dialog."""
        if self.suggestions.dialog and self.app.ttimeoutlen > LONE_ESCAPE_TIMEOUT_SECONDS:
            self._saved_escape_timeout = self.app.ttimeoutlen
            self.app.ttimeoutlen = LONE_ESCAPE_TIMEOUT_SECONDS
        elif not self.suggestions.dialog and self._saved_escape_timeout:
            self.app.ttimeoutlen, self._saved_escape_timeout = self._saved_escape_timeout, None

    def _is_pasting(self) -> bool:
        key_count = self._unrendered_key_count + len(self.app.key_processor.input_queue)
        return key_count > _MAX_KEYS_PER_FRAME or time.monotonic() < self._paste_deadline

    def _handle_before_key(self, _: object) -> None:
        self._document_before_key = self.buffer.document
        self._recorded_count_before_key = len(self.recorder.keys)
        self._history_index_before_key = self.buffer.working_index
        self._unrendered_key_count += 1
        self.message, self._is_key_dispatched = "", False

    def _handle_after_key(self, _: object) -> None:
        before, after = self._document_before_key, self.buffer.document
        is_incomplete = bool(self.app.key_processor.key_buffer)
        if not (self._is_key_dispatched or is_incomplete):
            is_recall = self.buffer.working_index != self._history_index_before_key
            is_text_key = after.text_after_cursor == before.text_after_cursor and not is_recall
            self.dispatcher.observe_program_key("text" if is_text_key else "other")
        self._update_keypad_word(self._document_after_key, after)
        self._document_after_key, self._is_keypad_key = after, False
        if (after.cursor_position, after.text) != (before.cursor_position, before.text):
            self.record_buffer_change(before, after)

    def _update_keypad_word(self, before: Document, after: Document) -> None:
        """Shorten or end the keypad's word if anything but a keypad key has changed the buffer."""
        if self._is_keypad_key or after == before:
            return
        cursor_delta = after.cursor_position - before.cursor_position
        if cursor_delta == -1 == len(after.text) - len(before.text):
            self.keypad.handle_backspace()
        else:
            self.keypad.reset_word()

    def _record_key(self, before: Document, after: Document) -> None:
        """Infer the kind of key from its effect on the buffer, and record it."""
        old_cursor, new_cursor = before.cursor_position, after.cursor_position
        is_recall = self.buffer.working_index != self._history_index_before_key
        length_delta = len(after.text) - len(before.text)
        is_edit_at_cursor = new_cursor - old_cursor == length_delta and not is_recall
        if is_edit_at_cursor and new_cursor == old_cursor + 1:
            self.recorder.record_character(after.text[old_cursor])
            self.has_moved = False
        elif is_edit_at_cursor and new_cursor < old_cursor:
            self.recorder.record_erase(before.text[new_cursor:old_cursor])
        else:
            self.recorder.record_other_key()
            self.has_moved = True

    def _bind_keys(self, bind_tab: bool) -> None:
        """Add the bindings. If several match a key, prompt_toolkit calls the last one added."""

        def can_handle(key_press: KeyPress, action: Action | None = None) -> Filter:
            return is_active & Condition(
                lambda: self.dispatcher.find_handler(key_press, action) is not None
            )

        is_active = Condition(lambda: self.is_active)
        is_last_key = Condition(lambda: not self.app.key_processor.input_queue)
        can_undo = is_active & Condition(lambda: self.recorder.can_undo)
        for action in self.config.keys.keys() - EDITOR_ACTIONS:
            condition = is_active if action == "forget" else can_handle(_ACTION_KEY, action)
            self.bind_action(action, partial(self._dispatch_key, _ACTION_KEY, action), condition)

        add_binding = self.bindings.add
        for key, key_press in _CONTEXTUAL_KEYS.items():
            handler = partial(self._dispatch_key, key_press, None)
            # Without `eager`, a lone Esc waits for the second key of an Alt combination.
            is_eager = is_last_key if key == "escape" else False
            add_binding(key, filter=can_handle(key_press) & _INSERT_MODE, eager=is_eager)(handler)
        if bind_tab:
            tab_action = self._typing_key_table.action_by_sequence.get(b"\t", "first")
            add_binding("tab", filter=is_active & _INSERT_MODE)(self._handle_unused_tab)
            handler = partial(self._dispatch_key, _ACTION_KEY, tab_action)
            add_binding("tab", filter=can_handle(_ACTION_KEY, tab_action))(handler)
        if self.engine_thread.profile == "prose":
            for character in CLOSING_PUNCTUATION:
                add_binding(character, filter=can_undo & _INSERT_MODE)(self._handle_punctuation)
        add_binding(Keys.BracketedPaste, filter=is_active)(self._handle_paste)
        # There is no query in a masked field or while paused, so keys are not converted there.
        is_keypad_active = Condition(
            lambda: self.keypad.is_enabled and self._get_current_query() is not None
        )
        for key in KEYPAD_KEYS:
            add_binding(key, filter=is_keypad_active)(self._handle_keypad_event)

    def _dispatch_key(self, key_press: KeyPress, action: Action | None, _: KeyPressEvent) -> None:
        self._is_key_dispatched = True
        if not self.dispatcher.dispatch_key(key_press, action) and action == "forget":
            self.message = "no suggestion to forget"

    def _handle_punctuation(self, event: KeyPressEvent) -> None:
        self.apply_edit(self.recorder.record_character(event.data))

    def _handle_unused_tab(self, _: KeyPressEvent) -> None:
        """Insert a tab, except after a word, where it was meant for a suggestion that is gone."""
        if self._is_pasting() or not self.buffer.document.current_line_before_cursor.strip():
            self.buffer.insert_text("\t")

    def _handle_paste(self, event: KeyPressEvent) -> None:
        self.is_private = True
        self.buffer.insert_text(re.sub("\r\n?", "\n", event.data))

    def _handle_keypad_event(self, event: KeyPressEvent) -> None:
        self._is_keypad_key = True
        if self.keypad.handle_literal_key(event.data):
            self.buffer.insert_text(event.data)
            return
        previous_mode, text = self.keypad.mode, self.buffer.document.text_before_cursor
        self.has_moved = False
        handle_keypad_key(self, event.data, text, self._wait_for_suggestions)
        if self.keypad.mode != previous_mode:
            self.message = self.keypad.hint

    def _wait_for_suggestions(self) -> SuggestionSet:
        """Return the suggestions for the current text, although they may not be displayed yet."""
        if not (query := self._get_current_query()):
            return SuggestionSet()
        self.suggestions = self._transport.poll_suggestions(query, _KEYPAD_TIMEOUT_SECONDS)
        self.drop_hidden_slots()
        return self.suggestions


def _to_style(sgr: str) -> str:
    """Return the prompt_toolkit style string for the SGR parameters `sgr`."""
    return to_formatted_text(ANSI(format_graphic_rendition(sgr) + " "))[0][0]


def _find_bound_function_keys(app: Application[Any]) -> list[str]:
    """Return the function keys that `app` binds itself, such as F2 for ptpython's menu."""
    bindings = app.key_bindings.bindings if app.key_bindings else []
    bound_keys = {binding.keys for binding in bindings}
    return [f"f{number}" for number in range(1, 13) if (Keys(f"f{number}"),) in bound_keys]
