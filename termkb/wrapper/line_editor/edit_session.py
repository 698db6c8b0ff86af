"""Edits one line at the wrapped program's prompt, until a key or the program ends the edit."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, override

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.input.typeahead import get_typeahead
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent

from termkb.config.settings import Config
from termkb.engine.prompt_context import PromptContext
from termkb.prompt_ui.compat import trigger_resize
from termkb.prompt_ui.engine_thread import EngineThread
from termkb.prompt_ui.session import TermkbSession

_ENTER, _END_OF_FILE = "\r", "\x04"


class LineDraft(NamedTuple):
    """A line that has not been sent to the program yet."""

    document: Document = Document()
    is_private: bool = False


class EditResult(NamedTuple):
    draft: LineDraft
    #: Enter, or a key for the terminal driver such as Ctrl-C. "" if the program interrupted.
    end_key: str
    #: The keys that were read after `end_key`.
    typeahead: str


class _EditEnded(Exception):
    def __init__(self, end_key: str) -> None:
        self.end_key = end_key


class _GuardedInput(Vt100Input):
    """Leaves input unread, for the relay to forward, once `may_read` returns False."""

    may_read: Callable[[], bool]

    @override
    def read_keys(self) -> list[KeyPress]:
        if self.may_read():
            return super().read_keys()
        _end_edit()
        return []


class LineEditor:
    """Holds one `TermkbSession` per profile, all of which read from stdin."""

    def __init__(self, config: Config, profile: str, bundle: str | None, learn: bool) -> None:
        self._config = config
        self._create_engine_thread = partial(
            EngineThread, config=config, bundle=bundle, learn=learn
        )
        self._input = _GuardedInput(sys.stdin)
        self._session_by_profile: dict[str, TermkbSession] = {}
        #: Entered lines that were not learned. They stay private when Up or Ctrl-R recalls them.
        self._private_lines: set[str] = set()
        self._previous_text = ""
        self._get_session(profile)  # its engine loads while the program starts

    def edit_line(
        self,
        prompt: str,
        draft: LineDraft,
        profile: str,
        context: PromptContext,
        may_read: Callable[[], bool],
        interrupt_fds: Sequence[int],
    ) -> EditResult:
        """Edit `draft` after `prompt`, starting at the cursor's row.

        Return when a key ends the line, `may_read` returns False before a read, or one of
        `interrupt_fds` becomes readable.
        """
        session = self._get_session(profile)
        session.controller.get_prompt_context = lambda: context
        self._input.may_read = may_read
        initial_size = session.output.get_size()

        def handle_interrupt() -> None:
            if session.output.get_size() != initial_size and session.app.is_running:
                trigger_resize(session.app)
            _end_edit()

        def prepare_prompt() -> None:
            session.controller.is_private = draft.is_private
            for fd in interrupt_fds:
                asyncio.get_running_loop().add_reader(fd, handle_interrupt)

        end_key = _ENTER
        try:
            # On a thread, prompt_toolkit installs no signal handlers, so the relay keeps its own.
            session.prompt(
                ANSI(prompt), default=draft.document, pre_run=prepare_prompt, in_thread=True
            )
        except _EditEnded as ended:
            end_key = ended.end_key
        except EOFError:
            end_key = _END_OF_FILE
        edited_draft = LineDraft(session.default_buffer.document, session.controller.is_private)
        if end_key == _ENTER and edited_draft.is_private and edited_draft.document.text:
            self._private_lines.add(edited_draft.document.text)
        typeahead = "".join(key_press.data for key_press in get_typeahead(self._input))
        return EditResult(edited_draft, end_key, typeahead)

    def close(self) -> None:
        for session in self._session_by_profile.values():
            session.close()

    def _get_session(self, profile: str) -> TermkbSession:
        """Return the session for `profile`, which the first call creates."""
        if profile not in self._session_by_profile:
            session = self._session_by_profile[profile] = TermkbSession(
                engine=self._create_engine_thread(profile),
                config=self._config,
                key_bindings=_create_signal_bindings(),
                erase_when_done=True,
                input=self._input,
            )
            # The relay has already muted any enclosing wrapper for the whole run.
            session.controller.mutes_wrapper = False
            handle_change = partial(self._keep_recalled_line_private, session)
            session.default_buffer.on_text_changed += handle_change
        return self._session_by_profile[profile]

    def _keep_recalled_line_private(self, session: TermkbSession, buffer: Buffer) -> None:
        is_typed = buffer.text[:-1] == self._previous_text
        session.controller.is_private |= not is_typed and buffer.text in self._private_lines
        self._previous_text = buffer.text


def _end_edit(end_key: str = "") -> None:
    """Make the running prompt raise `_EditEnded`."""
    app = get_app()
    if app.is_running and not app.is_done:
        app.exit(exception=_EditEnded(end_key))


def _create_signal_bindings() -> KeyBindings:
    """Return bindings that end the edit at the keys for SIGINT, SIGTSTP and SIGQUIT."""
    bindings = KeyBindings()

    @bindings.add("c-c")
    @bindings.add("c-z")
    @bindings.add("c-\\")
    def handle_signal_key(event: KeyPressEvent) -> None:
        _end_edit(event.data)

    return bindings
