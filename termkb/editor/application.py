"""The editor's full-screen application: layout, status bar, saving, canceling and drafts."""

import asyncio
import re
import signal
from collections.abc import Callable
from typing import Literal

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.filters import (
    Condition,
    has_focus,
    has_selection,
    vi_insert_mode,
    vi_mode,
    vi_navigation_mode,
)
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.input import Input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.mouse_events import MouseEvent, MouseEventType
from prompt_toolkit.output import Output
from prompt_toolkit.widgets import SearchToolbar

from termkb.config.settings import Config
from termkb.editor.drafts import DraftStore
from termkb.editor.editor_bindings import bind_cursor_keys, bind_keys, create_vi_command_line
from termkb.editor.editor_controller import EditorController
from termkb.editor.file_io import EditTarget
from termkb.editor.text_area import Decorations, WrappedTextControl
from termkb.editor.word_wrap import render_text
from termkb.errors import TermkbError
from termkb.frontend.strip import layout_notice
from termkb.prompt_ui.compat import set_escape_timeout, trim_undo_stack
from termkb.prompt_ui.engine_thread import EngineThread
from termkb.prompt_ui.prompt_controller import get_process_context
from termkb.terminal.width import elide_to_width, get_display_width

type ExitReason = Literal["saved", "canceled", "interrupted"]

_DRAFT_DELAY_SECONDS = 0.5
#: Canceling needs confirmation once this many characters have been changed.
_MIN_CHANGE_COUNT_TO_CONFIRM = 200
#: prompt_toolkit stores a full copy of the text for each undo step.
_MAX_UNDO_CHARACTER_COUNT = 64 * 1024 * 1024
#: git names its message files COMMIT_EDITMSG, MERGE_MSG, TAG_EDITMSG and so on.
_GIT_MESSAGE_NAME = re.compile("[A-Z]_(EDIT)?MSG$")
_COMMENT_START = re.compile(r"(?m)^#")


class Editor:
    """One editing session for `target`."""

    def __init__(
        self,
        target: EditTarget,
        drafts: DraftStore,
        engine_thread: EngineThread,
        config: Config,
        terminal_input: Input,
        terminal_output: Output,
    ) -> None:
        self._target = target
        self._drafts = drafts
        self._is_git_message = bool(_GIT_MESSAGE_NAME.search(target.name))
        draft_text = drafts.recover_draft(target.text)
        #: Whether the screen shows a recovered draft, and asks whether to restore it.
        self._is_recovery_pending = draft_text is not None
        self._draft_timer: asyncio.TimerHandle | None = None
        #: Each insertion counts its length, and any other edit counts 1.
        self._change_count = 0
        #: The text when cancel was last pressed. A second press on the same text confirms.
        self._text_at_cancel: str | None = None
        initial_text = target.text if draft_text is None else draft_text
        self._buffer = Buffer(multiline=True, document=self._create_document(initial_text))
        self._text_length = len(initial_text)
        self._buffer.on_text_changed += self._handle_text_change

        search_toolbar = SearchToolbar(vi_mode=config.editing_mode == "vi", ignore_case=True)
        control = WrappedTextControl(self._buffer, search_toolbar.control)
        bindings = KeyBindings()
        bind_cursor_keys(bindings, control)
        command_line = create_vi_command_line(bindings, control, self._execute_vi_command)
        status_bar = Window(FormattedTextControl(self._render_status), height=1, style="reverse")
        self._app: Application[ExitReason] = Application(
            Layout(HSplit([Window(control), search_toolbar, command_line, status_bar])),
            key_bindings=bindings,
            full_screen=True,
            editing_mode=EditingMode(config.editing_mode.upper()),
            enable_page_navigation_bindings=False,
            mouse_support=config.tap,
            input=terminal_input,
            output=terminal_output,
        )
        set_escape_timeout(self._app)
        self.controller = EditorController(self._app, control, engine_thread, config)
        context = get_process_context()._replace(is_commit_message=self._is_git_message)
        engine_thread.submit_job(lambda engine: engine.set_prompt_context(context))
        self.controller.has_moved = bool(initial_text[: self._find_comments_start()].strip())
        control.get_decorations = self._build_decorations
        control.on_strip_tap = self.controller.handle_strip_tap
        self._bind_editor_keys(bindings)

    def run_until_exit(self) -> ExitReason:
        """Run the event loop. However it ends, the text remains as a draft for the caller."""

        def install_signal_handlers() -> None:
            loop = asyncio.get_running_loop()
            for signal_number in (signal.SIGHUP, signal.SIGTERM):
                loop.add_signal_handler(signal_number, self._exit_editor, "interrupted")

        try:
            return self._app.run(install_signal_handlers, set_exception_handler=False)
        except EOFError, OSError:  # the terminal hung up
            return "interrupted"
        finally:
            self._update_draft()

    def _create_document(self, text: str) -> Document:
        """Return `text` with the cursor at its end, or after the subject line of a git message."""
        cursor = len(text.partition("\n")[0]) if self._is_git_message else len(text)
        return Document(text, cursor)

    def _find_comments_start(self) -> int:
        """Return the offset of a git message's comments, or one past the end if there are none."""
        match = self._is_git_message and _COMMENT_START.search(self._buffer.text, 1)
        return match.start() if match else len(self._buffer.text) + 1

    def _build_decorations(self, column_count: int) -> Decorations:
        controller = self.controller
        if self._is_recovery_pending:
            ghost_text = ""
            rows = [layout_notice("This draft was not saved.", column_count, controller.theme)]
        else:
            ghost_text = controller.suggestions.ghost
            rows = controller.get_strip_rows(column_count)
        return Decorations(
            ghost_text,
            strip_rows=[controller.to_fragments(row) for row in rows],
            dim_style=controller.styles["ghost"],
            comments_start=self._find_comments_start(),
        )

    def _render_status(self) -> StyleAndTextTuples:
        """Return the status bar: two buttons, and the title aligned to the right."""
        if self._is_recovery_pending:
            return [
                *_create_button("y restore", lambda: self._finish_recovery(should_restore=True)),
                *_create_button("n discard", lambda: self._finish_recovery(should_restore=False)),
            ]
        get_key_label = self.controller.key_table.get_key_label
        buttons = [
            *_create_button(f"{get_key_label('save')} save", self._save_and_exit),
            *_create_button(f"{get_key_label('cancel')} cancel", self._request_cancel),
        ]
        buttons_width = sum(get_display_width(text) for _, text, *_ in buttons)
        max_width = self._app.output.get_size().columns - buttons_width - 2
        title = self._format_title()
        title = elide_to_width(title, max_width, [len(title)], self.controller.theme.ellipsis)
        padding = " " * (max_width + 1 - get_display_width(title))
        return [*buttons, ("", padding + title)]

    def _format_title(self) -> str:
        """Return the file's name, followed by the vi and keypad modes that are active."""
        title = render_text(self._target.name)
        if vi_mode():
            title += " (insert)" if vi_insert_mode() else " (vi)"
        if self.controller.keypad.is_enabled:
            title += f" (keypad {self.controller.keypad.mode})"
        return title

    def _bind_editor_keys(self, bindings: KeyBindings) -> None:
        is_focused = has_focus(self._buffer)
        is_inserting = is_focused & ~vi_navigation_mode & ~has_selection
        bind_keys(bindings, "enter", is_inserting, self._insert_newline)
        bind_keys(bindings, "c-d", is_focused & Condition(self._is_at_end), self._save_and_exit)
        bind_keys(bindings, "c-z", is_focused, self._app.suspend_to_background)
        self.controller.bind_action("save", lambda _: self._save_and_exit(), is_focused)
        self.controller.bind_action("cancel", lambda _: self._request_cancel(), is_focused)
        is_recovering = Condition(lambda: self._is_recovery_pending)
        bind_any_key = self.controller.bindings.add(Keys.Any, filter=is_recovering, eager=True)
        bind_any_key(self._handle_recovery_key)

    def _is_at_end(self) -> bool:
        """Return whether only whitespace and git's comments follow the cursor."""
        cursor = self._buffer.cursor_position
        return not self._buffer.text[cursor : self._find_comments_start()].strip()

    def _insert_newline(self) -> None:
        self.controller.drop_accepted_space()
        self._buffer.insert_text("\n")

    def _execute_vi_command(self, command: str) -> None:
        if command in ("wq", "wq!", "x"):
            self._save_and_exit()
        elif command in ("q!", "cq") or (command == "q" and not self._change_count):
            self._exit_editor("canceled")
        else:
            self.controller.message = ":wq saves, :q! cancels"

    def _handle_recovery_key(self, event: KeyPressEvent) -> None:
        if event.data in ("y", "Y", "\r"):
            self._finish_recovery(should_restore=True)
        elif event.data in ("n", "N"):
            self._finish_recovery(should_restore=False)
        elif event.data == "\x03":  # Ctrl-C
            self._exit_editor("canceled")

    def _finish_recovery(self, *, should_restore: bool) -> None:
        """Continue with the recovered draft, or delete it and load the target's text."""
        self._drafts.adopt_recovered_draft()
        self._is_recovery_pending = False
        if should_restore:
            self._change_count = _MIN_CHANGE_COUNT_TO_CONFIRM
        else:
            self._buffer.reset(self._create_document(self._target.text))
            self._drafts.delete_draft()

    def _save_and_exit(self) -> None:
        """Save the text and exit. If saving fails, show the error and keep running."""
        self.controller.drop_accepted_space()
        try:
            self._target.save_text(self._buffer.text)
        except (OSError, TermkbError) as error:
            self.controller.message = f"not saved: {getattr(error, 'strerror', None) or error}"
            return
        self._exit_editor("saved")

    def _request_cancel(self) -> None:
        """Exit without saving, or ask for a second press if many changes would be lost."""
        text = self._buffer.text
        has_few_changes = self._change_count < _MIN_CHANGE_COUNT_TO_CONFIRM
        if has_few_changes or text in (self._target.text, self._text_at_cancel):
            self._exit_editor("canceled")
        else:
            self._text_at_cancel = text
            key_label = self.controller.key_table.get_key_label("cancel")
            self.controller.message = f"{key_label} again discards the text"

    def _exit_editor(self, reason: ExitReason) -> None:
        if not self._app.is_done:
            self._app.exit(result=reason)

    def _handle_text_change(self, _buffer: Buffer) -> None:
        """Count the change, bound the undo stack, and schedule a draft."""
        text_length = len(self._buffer.text)
        self._change_count += max(text_length - self._text_length, 1)
        self._text_length = text_length
        trim_undo_stack(self._buffer, _MAX_UNDO_CHARACTER_COUNT // (text_length + 1))
        if self._app.loop and not self._draft_timer:
            self._draft_timer = self._app.loop.call_later(_DRAFT_DELAY_SECONDS, self._update_draft)

    def _update_draft(self) -> None:
        """Save the text as a draft, or delete the draft if the text is unchanged."""
        self._draft_timer = None
        try:
            if self._buffer.text == self._target.text:
                self._drafts.delete_draft()
            elif not self._is_recovery_pending:
                self._drafts.save_draft(self._buffer.text)
        except OSError as error:
            self.controller.message = f"draft not saved: {error.strerror}"
            self._app.invalidate()


def _create_button(label: str, callback: Callable[[], None]) -> StyleAndTextTuples:
    """Return a fragment that shows `label` and calls `callback` when it is clicked."""

    def handle_mouse_event(event: MouseEvent) -> None:
        if event.event_type == MouseEventType.MOUSE_UP:
            callback()

    return [("", f" {label} ", handle_mouse_event)]
