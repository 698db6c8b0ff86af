"""Suggests at any position in the editor's text, and tracks which lines the user has typed."""

import re
from typing import Any, NamedTuple, override

from prompt_toolkit.application import Application
from prompt_toolkit.document import Document

from termkb.config.settings import Config
from termkb.editor.text_area import WrappedTextControl
from termkb.editor.word_wrap import find_block_start
from termkb.frontend.key_recorder import KeyRecorder, TextEdit
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.prompt_ui.buffer_controller import BufferController
from termkb.prompt_ui.engine_thread import EngineThread
from termkb.suggestion import CLOSING_PUNCTUATION
lazy from termkb.engine.engine import Engine

#: How many characters of the earlier lines the engine receives.
_MAX_CONTEXT_LENGTH = 2000
_WORD_SUFFIX = re.compile(r"[\w'’]{1,100}")
#: `git commit --verbose` puts its diff below this line.
_SCISSORS_LINE = re.compile(r"(?m)^\S+ -{24} >8 -{24}$")


class _LineRecord(NamedTuple):
    recorder: KeyRecorder
    is_private: bool


class EditorController(BufferController):
    def __init__(
        self,
        app: Application[Any],
        control: WrappedTextControl,
        engine_thread: EngineThread,
        config: Config,
    ) -> None:
        super().__init__(app, control, engine_thread, config, bind_tab=True)
        #: Keyed by each line's text when the cursor left it. Other lines are not learned.
        self._record_by_line: dict[str, _LineRecord] = {}

    @override
    def build_query(self, document: Document) -> SuggestionQuery | None:
        text, cursor = document.text, document.cursor_position
        start = find_block_start(text, cursor)
        mode = self.config.mode
        next_character = text[cursor : cursor + 1]
        # A ghost cannot be displayed inside a line, and Right must not accept one while navigating.
        if next_character and (self.has_moved or next_character != "\n"):
            if mode == "ghost-only":
                return None
            mode = "strip-only"
        context = text[max(start - _MAX_CONTEXT_LENGTH, 0) : start]
        return SuggestionQuery(text[start:cursor], mode, context=context)

    @override
    def apply_edit(self, edit: TextEdit) -> None:
        """Apply `edit`, and adjust its trailing space to the text after the cursor."""
        text, cursor = self.buffer.text, self.buffer.cursor_position
        end = cursor
        if edit.added in CLOSING_PUNCTUATION:
            if edit.erased and text[cursor : cursor + 1].isalnum():
                edit = edit._replace(added=edit.added + " ")
        else:
            # The user has moved into a word to correct it, so the suggestion replaces all of it.
            is_in_word = self.has_moved and text[cursor - 1 : cursor].isalnum()
            if is_in_word and (suffix := _WORD_SUFFIX.match(text, cursor)):
                end = suffix.end()
            next_character = text[end : end + 1]
            if next_character in CLOSING_PUNCTUATION:
                edit = edit._replace(added=edit.added.removesuffix(" "))
            elif next_character == " " and edit.added.endswith(" "):
                end += 1
        self.buffer.delete(end - cursor)
        super().apply_edit(edit)

    @override
    def record_buffer_change(self, before: Document, after: Document) -> None:
        old_start, new_start = _find_line_start(before), _find_line_start(after)
        if new_start == old_start:
            super().record_buffer_change(before, after)
            return
        has_text_changed = after.text != before.text
        length_delta = len(after.text) - len(before.text)
        is_line_break = new_start > old_start and has_text_changed and length_delta >= 0
        self._save_line_record(_get_line_at(after if is_line_break else before, old_start))

        new_line = _get_line_at(after, new_start)
        has_private_text = self.is_private and has_text_changed and new_line != ""
        if self.is_private and length_delta > 1:  # a multi-line paste
            for line in after.text[old_start : after.cursor_position].split("\n")[1:]:
                self._record_by_line[line.rstrip()] = _LineRecord(KeyRecorder(), is_private=True)
        self.begin_line()
        record = self._record_by_line.get(new_line)
        self.is_private = has_private_text or bool(record and record.is_private)
        self.has_moved = not is_line_break

    def drop_accepted_space(self) -> None:
        """Delete the trailing space of a word that was just accepted at the end of a line."""
        text, cursor = self.buffer.text, self.buffer.cursor_position
        if self.recorder.can_undo and text[cursor - 1 : cursor + 1] in (" ", " \n"):
            self.buffer.delete_before_cursor()

    def handle_strip_tap(self, column: int, row: int) -> None:
        """Accept the suggestion at `column` and `row` of the strip, if there is one."""
        rows = self.get_strip_rows(self.app.output.get_size().columns)
        if row < len(rows) and (target := rows[row].find_target_at(column)):
            self.buffer.save_to_undo_stack()
            self.dispatcher.select_target(target)

    def learn_typed_lines(self) -> None:
        """Learn the lines that the user has typed and kept, except comments."""
        document = self.buffer.document
        self._save_line_record(_get_line_at(document, _find_line_start(document)))
        message = _SCISSORS_LINE.split(document.text, maxsplit=1)[0]
        records = {
            line: self._record_by_line.pop(line)
            for line in map(str.rstrip, message.split("\n"))
            if line in self._record_by_line
        }

        def learn_lines(engine: Engine) -> None:
            for line, (recorder, is_private) in records.items():
                if not is_private and not line.startswith("#"):
                    engine.learn(line, shown=recorder.impressions, keys=recorder.keys)

        self.engine_thread.submit_job(learn_lines)

    def _save_line_record(self, line: str) -> None:
        """Store the current recorder for `line`, if the line was edited or is private."""
        is_edited = any(key.action != "other" for key in self.recorder.keys)
        if line and (is_edited or self.is_private):
            self._record_by_line[line] = _LineRecord(self.recorder, self.is_private)


def _find_line_start(document: Document) -> int:
    """Return the index at which the cursor's line starts."""
    return document.text.rfind("\n", 0, document.cursor_position) + 1


def _get_line_at(document: Document, start: int) -> str:
    """Return the line that starts at index `start`, without trailing whitespace."""
    end = document.text.find("\n", start)
    return document.text[start : end if end >= 0 else None].rstrip()
