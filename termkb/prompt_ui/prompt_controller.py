"""Suggestions at a prompt: that of a `TermkbSession`, or of a host such as IPython."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, override

from prompt_toolkit.application import Application
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import (
    AnyDimension,
    BufferControl,
    ConditionalContainer,
    Dimension,
    Float,
    FloatContainer,
    FormattedTextControl,
    Window,
    to_dimension,
)
from prompt_toolkit.layout.processors import Processor, Transformation, TransformationInput

from termkb.config.settings import Config
from termkb.engine.prompt_context import PromptContext
from termkb.frontend.description import RESERVED_ROW_COUNT
from termkb.frontend.key_recorder import KeyRecorder
from termkb.frontend.strip import StripRow
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.prompt_ui.buffer_controller import BufferController
from termkb.prompt_ui.engine_thread import EngineThread
from termkb.prompt_ui.focused_input import is_input_masked
from termkb.terminal.escape import TERMKB_EDITOR_ACTIVE


class PromptController(BufferController):
    """Adds ghost text and the strip to the focused input of `app`, and learns each entered line."""

    def __init__(
        self, app: Application[Any], engine_thread: EngineThread, config: Config, *, bind_tab: bool
    ) -> None:
        window = app.layout.current_window
        assert isinstance(window.content, BufferControl)
        super().__init__(app, window.content, engine_thread, config, bind_tab=bind_tab)
        self.is_enabled = True
        #: Whether each prompt tells an enclosing wrapper not to suggest or learn.
        self.mutes_wrapper = True
        #: Returns whether the prompt requests a secret, even if its input is not masked.
        self.is_secret_prompt: Callable[[], bool] = lambda: False
        #: Returns whether the host uses the row below the cursor.
        self.is_strip_row_occupied: Callable[[], bool] = lambda: False
        #: Returns the prompt's working directory and the output above it.
        self.get_prompt_context: Callable[[], PromptContext] = get_process_context
        #: Completes when the last entered line has been learned.
        self.learn_future: Future[Any] | None = None
        self._cwd: str | None = None
        self._is_line_finished = False
        self._window = window

        processors = self.control.input_processors or ()
        self.control.input_processors = [*processors, _GhostProcessor(self)]
        self._add_strip_window()
        app.on_reset += self._handle_new_prompt
        app.before_render += self._mute_wrapper
        app.after_render += self._learn_finished_line

    @property
    def is_secret(self) -> bool:
        return is_input_masked() or self.is_secret_prompt()

    @property
    @override
    def is_active(self) -> bool:
        return super().is_active and self.is_enabled and not self.is_secret

    @override
    def build_query(self, document: Document) -> SuggestionQuery | None:
        menu = self.buffer.complete_state
        if not document.is_cursor_at_the_end or (menu and menu.current_completion):
            return None
        # Each line of a multi-line input is completed separately, without its indentation.
        earlier_lines, newline, line = document.text.rpartition("\n")
        text = line.lstrip() if newline else line
        context = earlier_lines + newline if self.engine_thread.profile in ("prose", "sql") else ""
        if not menu and not self.is_strip_row_occupied():
            return SuggestionQuery(text, self.config.mode, context=context)
        if self.config.mode == "strip-only":
            return None
        return SuggestionQuery(text, "ghost-only", context=context)

    @override
    def drop_hidden_slots(self) -> None:
        if self.suggestions.is_ghost_destructive or self.suggestions.ghost_description:
            with_ghost, row_count_with_ghost = self.suggestions, self._count_wrapped_rows()
            self.suggestions = with_ghost.drop_ghost()
            if row_count_with_ghost == self._count_wrapped_rows():
                self.suggestions = with_ghost
            elif not with_ghost.is_ghost_destructive:
                # The description would cover one of the ghost's rows.
                self.suggestions = with_ghost.drop_descriptions()
            elif self._can_show_rows(row_count_with_ghost):
                # The strip would cover the ghost's second row.
                self.suggestions = with_ghost.drop_slots()
        super().drop_hidden_slots()

    def _count_wrapped_rows(self) -> int:
        """Return how many rows the input and the ghost occupy if long lines wrap."""
        size, get_prefix = self.app.output.get_size(), self._window.get_line_prefix
        render_info = self._window.render_info
        column_count = min(render_info.window_width, size.columns) if render_info else size.columns
        return self.control.preferred_height(column_count, size.rows, True, get_prefix) or 1

    def _can_show_rows(self, row_count: int) -> bool:
        """Return whether `row_count` rows of input would all be visible."""
        is_covered = self.message or self.buffer.complete_state or self.is_strip_row_occupied()
        terminal_row_count = self.app.output.get_size().rows
        max_row_count = min(to_dimension(self._window.height).max, terminal_row_count - 2)
        return self._window.wrap_lines() and not is_covered and row_count <= max_row_count

    def _add_strip_window(self) -> None:
        """Add the strip as a float below the cursor, and reserve its rows in the input window.

        A toolbar would be on the terminal's last row, and would need a cursor position report.
        """
        original_height = self._window.height
        self._window.height = lambda: self._get_window_height(original_height)
        window = Window(FormattedTextControl(self._format_strip), dont_extend_height=True)
        container = ConditionalContainer(window, Condition(self._is_strip_visible))
        strip_float = Float(container, left=0, right=0, ycursor=True, attach_to_window=self._window)
        self.app.layout.container = FloatContainer(self.app.layout.container, [strip_float])

    def _get_window_height(self, original_height: AnyDimension) -> Dimension:
        """Return `original_height`, with a preferred height that includes the strip."""
        height = to_dimension(original_height)
        if not self.is_active:
            return height
        size = self.app.output.get_size()
        input_row_count = self.control.preferred_height(
            size.columns, size.rows, self._window.wrap_lines(), self._window.get_line_prefix
        )
        reserved_row_count = RESERVED_ROW_COUNT if self.shows_descriptions else 1
        row_count = (input_row_count or 1) + max(len(self._layout_strip()), reserved_row_count)
        return Dimension(min=height.min, max=height.max, preferred=row_count)

    def _layout_strip(self) -> list[StripRow]:
        return self.get_strip_rows(self.app.output.get_size().columns)

    def _format_strip(self) -> StyleAndTextTuples:
        fragments: StyleAndTextTuples = []
        for row in self._layout_strip():
            fragments += [("", "\n"), *self.to_fragments(row)]
        return fragments[1:]

    def _is_strip_visible(self) -> bool:
        is_row_free = self.buffer.document.is_cursor_at_the_end and not self.buffer.complete_state
        may_show = bool(self.banner or self.message or is_row_free)
        return self.is_active and may_show and bool(self._layout_strip())

    def _handle_new_prompt(self, _: object) -> None:
        self.begin_line()
        self.has_moved = self._is_line_finished = False
        context = self.get_prompt_context()
        self._cwd = context.cwd
        self.engine_thread.submit_job(lambda engine: engine.set_prompt_context(context))

    def _mute_wrapper(self, _: object) -> None:
        is_first_frame = not (self.app.renderer.last_rendered_screen or self.app.is_done)
        if is_first_frame and self.is_enabled and self.mutes_wrapper:
            self.app.output.write_raw(TERMKB_EDITOR_ACTIVE)

    def _learn_finished_line(self, _: object) -> None:
        """Submit the line for learning, once, after the application has set its result."""
        future = self.app.future
        if self._is_line_finished or not self.is_enabled or not future or not future.done():
            return
        self._is_line_finished = True
        line = None if future.cancelled() or future.exception() else future.result()
        if not isinstance(line, str) or self.is_private or self.is_paused or self.is_secret:
            return
        # Keys and impressions refer to single lines, so they are omitted for a multi-line input.
        recorder = KeyRecorder() if "\n" in line else self.recorder
        cwd, impressions, keys = self._cwd, recorder.impressions, recorder.keys
        self.learn_future = self.engine_thread.submit_job(
            lambda engine: engine.learn(line, cwd=cwd, shown=impressions, keys=keys)
        )


class _GhostProcessor(Processor):
    """Appends the ghost text to the last line of the input."""

    def __init__(self, controller: BufferController) -> None:
        self._controller = controller

    @override
    def apply_transformation(self, line: TransformationInput) -> Transformation:
        is_last_line = line.lineno == line.document.line_count - 1
        ghost = self._controller.suggestions.ghost if is_last_line else ""
        return Transformation([*line.fragments, (self._controller.styles["ghost"], ghost)])


def get_process_context() -> PromptContext:
    with suppress(OSError):  # the working directory was deleted
        return PromptContext(os.getcwd())
    return PromptContext()
