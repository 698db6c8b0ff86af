"""The relay of `termkb --edit`, which runs a line editor at the program's prompts.

An editor displays a key before the program has received it. It therefore runs only while the
terminal would echo that key anyway and the program is blocked on it. Otherwise input is forwarded
unchanged.
"""

import locale
import re
import select
import time
from collections.abc import Sequence

from termkb.completion.repl_prompt import ReplPrompt
from termkb.engine.prompt_context import PromptContext
from termkb.frontend.key_recorder import CONTROL_CHARACTER
from termkb.profiles import find_configured_profile, is_remote_command, resolve_profile
from termkb.terminal.console import Console
from termkb.terminal.escape import format_cursor_up
from termkb.terminal.width import get_display_width
from termkb.text.prompt_patterns import has_secret_label, is_repl_prompt
from termkb.wrapper.child_process import ChildProcess
from termkb.wrapper.line_editor.edit_privacy import EditPrivacy
from termkb.wrapper.line_editor.edit_session import EditResult, LineDraft, LineEditor
from termkb.wrapper.line_editor.input_wait import InputWaitDetector
from termkb.wrapper.line_editor.printed_prompt import PrintedPrompt, parse_printed_prompt
from termkb.wrapper.options import WrapperOptions
from termkb.wrapper.relay import FLUSH_TIMEOUT_SECONDS, Relay

_RETAINED_OUTPUT_BYTES = 4096
# No event reports that a program has blocked, so poll with exponential backoff after any I/O.
_MIN_POLL_INTERVAL_SECONDS = 0.002
_MAX_POLL_INTERVAL_SECONDS = 2.0
#: The time for a program to go from printing its prompt to reading.
_PROMPT_TIMEOUT_MS = 3
#: The time for a program such as nc to wake up and block again.
_KEY_TIMEOUT_MS = 20
#: A longer read is bulk output, after which the relay does not wait for a prompt.
_MAX_PROMPT_OUTPUT_BYTES = 512
_MAX_EDIT_ATTEMPT_COUNT = 5
#: The keys after which the terminal's canonical-mode buffer has no partial line.
_LINE_ENDING_KEYS = b"\r\n\x03\x04\x15\x1a\x1c"
#: The terminal truncates a long line unless Ctrl-D flushes it in chunks. This size fits macOS too.
_LINE_CHUNK = re.compile(rb"[^\n]{1000}(?=[^\n])")


class EditingRelay(Relay):
    """A relay without an overlay that edits lines while the program is in canonical mode."""

    def __init__(
        self, console: Console, child: ChildProcess, argv: Sequence[str], options: WrapperOptions
    ) -> None:
        super().__init__(console, child)
        self._config = options.config
        self._forced_profile = options.profile
        self._foreground = InputWaitDetector(child.master, child.tty, child.pid, argv)
        initial_profile = options.profile or resolve_profile(argv)
        self._editor = LineEditor(options.config, initial_profile, options.bundle, options.learn)
        self._encoding = locale.getencoding()
        self._recent_output = b""
        self._draft = LineDraft()
        #: Whether forwarded keys have left a partial line in the terminal's buffer.
        self._has_partial_line = False
        #: Whether the program was observed blocked with no input pending. Otherwise, a key that
        #: is read late may be typeahead.
        self._was_blocked_before_input = False
        self._privacy = EditPrivacy(self._encoding)
        self._poll_interval_seconds = _MIN_POLL_INTERVAL_SECONDS
        self._has_editor_failed = False

    def close(self) -> None:
        super().close()
        self._editor.close()

    def _read_input(self) -> bool:
        # Several attempts, so that nearly continuous output does not make keys bypass the editor.
        for _ in range(_MAX_EDIT_ATTEMPT_COUNT):
            self._flush_terminal(FLUSH_TIMEOUT_SECONDS)
            if self._edit_if_at_prompt():
                return True
            if not self._read_output():
                break
        return super()._read_input()

    def _forward_input(self, data: bytes) -> None:
        self._privacy.add_unedited_keys(self._draft.document.text, data)
        self._send_draft_and_keys(data)

    def _forward_output(self, data: bytes) -> None:
        output = self._recent_output + data[-_RETAINED_OUTPUT_BYTES:]
        self._recent_output = output[-_RETAINED_OUTPUT_BYTES:]
        self._poll_interval_seconds = _MIN_POLL_INTERVAL_SECONDS
        if len(data) < _MAX_PROMPT_OUTPUT_BYTES and not self._was_blocked_before_input:
            # Sets `_was_blocked_before_input` before the user can see the prompt and respond.
            self._find_editable_prompt(_PROMPT_TIMEOUT_MS)
        super()._forward_output(data)

    def _get_timeout_seconds(self) -> float | None:
        is_polling = self._poll_interval_seconds < _MAX_POLL_INTERVAL_SECONDS
        return self._poll_interval_seconds if is_polling else None

    def _handle_timeout(self) -> None:
        self._poll_interval_seconds *= 2
        self._edit_if_at_prompt()

    def _suspend_with_program(self) -> None:
        super()._suspend_with_program()
        self._recent_output = b""  # the user's shell has printed since, so the prompt is stale

    def _send_draft_and_keys(self, data: bytes) -> None:
        """Send `data`, preceded by the draft if the terminal is in canonical mode with echo on."""
        mode = self._foreground.get_terminal_mode()
        if mode.canonical and mode.echo:
            self._to_program += self._encode_literal_input(self._draft.document.text)
        self._draft = LineDraft()
        self._has_partial_line = mode.canonical and data[-1] not in _LINE_ENDING_KEYS
        self._was_blocked_before_input = False
        self._poll_interval_seconds = _MIN_POLL_INTERVAL_SECONDS
        super()._forward_input(data)

    def _edit_if_at_prompt(self) -> bool:
        """Run the editor if there is an editable prompt, and return whether there was one."""
        prompt = None if self._to_terminal else self._find_editable_prompt()
        if prompt:
            try:
                self._edit_line(prompt)
            except Exception as error:
                self._has_editor_failed = True
                self._to_terminal += f"\r\ntermkb: line editor disabled: {error!r}\r\n".encode()
        return prompt is not None

    def _find_editable_prompt(self, timeout_ms: int = 0) -> PrintedPrompt | None:
        """Return the prompt if, within `timeout_ms`, the program blocks on a line to edit."""
        is_canonical = self._foreground.get_terminal_mode().canonical
        self._has_partial_line &= is_canonical
        if self._has_editor_failed or self._has_partial_line or self._to_program:
            return None
        if not is_canonical:
            return None
        prompt = parse_printed_prompt(self._recent_output.decode(self._encoding, "replace"))
        if not prompt or has_secret_label(prompt.text, self._privacy.read_label(prompt)):
            return None
        # If it is unknown whether the program is blocked, the prompt's text decides.
        matches_pattern = is_repl_prompt(prompt.text) or self._is_configured_prompt(prompt)
        for elapsed_ms in range(timeout_ms + 1):
            time.sleep(0.001 if elapsed_ms else 0)
            is_blocked = self._foreground.is_awaiting_echoed_line(if_unknown=matches_pattern)
            readable, _, _ = select.select([self.child.master, self._console.fd], [], [], 0)
            if self.child.master in readable:  # the rest of the prompt, or another prompt
                return None
            if is_blocked:
                self._was_blocked_before_input |= not readable
                return prompt if self._was_blocked_before_input else None
        return None

    def _is_configured_prompt(self, prompt: PrintedPrompt) -> bool:
        return find_configured_profile(prompt.text, self._config.prompts) is not None

    def _edit_line(self, prompt: PrintedPrompt) -> None:
        """Run the editor at `prompt` until a key ends the line or the program interrupts it."""

        def can_read_keys() -> bool:
            return self._find_editable_prompt(_KEY_TIMEOUT_MS) is not None

        program = self._foreground.get_program()
        profile = self._forced_profile or resolve_profile(
            program.argv, prompt.text, self._config.prompts
        )
        is_configured = self._is_configured_prompt(prompt)
        if self._privacy.is_private_prompt(prompt, profile, is_configured=is_configured):
            self._draft = self._draft._replace(is_private=True)
        cwd = None if is_remote_command(program.argv) else program.cwd
        repl = ReplPrompt(prompt.text, program.argv, program.process_id)
        context = PromptContext(cwd, self._privacy.read_screen_text(prompt), repl=repl)
        self._move_to_prompt_start(prompt)
        interrupt_fds = (self._signal_fd, self.child.status_fd, self.child.master)
        result = self._editor.edit_line(
            prompt.styled_text, self._draft, profile, context, can_read_keys, interrupt_fds
        )
        self._apply_edit_result(result, prompt, profile)

    def _move_to_prompt_start(self, prompt: PrintedPrompt) -> None:
        column_count, _ = self._console.get_size()
        wrapped_row_count = max(get_display_width(prompt.text) - 1, 0) // column_count
        self._to_terminal += b"\r" + format_cursor_up(wrapped_row_count).encode()
        self._flush_terminal(FLUSH_TIMEOUT_SECONDS)

    def _apply_edit_result(self, result: EditResult, prompt: PrintedPrompt, profile: str) -> None:
        """Redraw `prompt`, which the editor has erased, and send the line if a key ended it."""
        # The terminal's own echo then displays the line, exactly as without termkb.
        self._to_terminal += prompt.styled_text.encode(self._encoding, "replace")
        self._poll_interval_seconds = _MIN_POLL_INTERVAL_SECONDS
        self._draft = result.draft
        if result.end_key == "\r":
            self._recent_output = b""
            self._privacy.add_edited_line(result.draft, prompt, profile)
        elif result.end_key:  # a signal key makes the terminal discard the line and its echo
            text = result.draft.document.text
            self._privacy.add_unedited_keys(text, result.end_key.encode())
            self._draft = LineDraft()
            self._to_terminal += CONTROL_CHARACTER.sub(" ", text).encode(self._encoding, "replace")
        if result.end_key:
            self._send_draft_and_keys(result.end_key.encode())
        if result.typeahead:
            self._forward_input(result.typeahead.encode(self._encoding, "surrogateescape"))

    def _encode_literal_input(self, text: str) -> bytes:
        """Return the input that makes a terminal in canonical mode deliver exactly `text`."""
        data = text.replace("\0", "").encode(self._encoding, "surrogateescape")
        # NUL is a placeholder for Ctrl-D, so that Ctrl-V quotes only the text's control characters.
        chunked = _LINE_CHUNK.sub(b"\\g<0>\0", data)
        quoted = re.sub(rb"[\x01-\x08\x0b-\x1f\x7f]", b"\x16\\g<0>", chunked)
        return quoted.replace(b"\0", b"\x04")
