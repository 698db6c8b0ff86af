"""Turns input, output and engine replies into bytes for the terminal and the program, without I/O.

The relay calls one `handle_` method per event, and then drains `to_terminal`, `to_program` and
`tracker.requests`. It calls `refresh_display` once output has been written, and `handle_timeout`
when `deadline` passes. It also serves `key_pacer`, and sizes the program's window by
`reserved_row_count`. Each `now` is in monotonic seconds.
"""

from functools import partial
from typing import override

from termkb.config.settings import Action, Config
from termkb.frontend.key_bindings import SLOT_ACTIONS
from termkb.frontend.key_dispatcher import KeyDispatcher
from termkb.frontend.key_recorder import KeyRecorder, TextEdit
from termkb.frontend.keypad import Keypad
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.server.protocol import Notice, RefinedResponse, Reply, ServerStopped
from termkb.terminal.input_parser import InputParser, KeyPress
from termkb.terminal.output_filter import strip_private_markers
from termkb.terminal.output_parser import OutputParser
from termkb.wrapper.foreground_process import ForegroundProcess
from termkb.wrapper.overlay import program_ui
from termkb.wrapper.overlay.display import Display
from termkb.wrapper.overlay.key_pacer import KeyPacer
from termkb.wrapper.overlay.keypad_queue import EchoFrontEnd, KeypadQueue
from termkb.wrapper.overlay.notices import NoticeQueue, format_diagnostics
from termkb.wrapper.overlay.pipe_transport import PipeTransport
from termkb.wrapper.overlay.silence_hints import SilenceHints
from termkb.wrapper.tracking.input_line import InputLine
from termkb.wrapper.tracking.line_tracker import LineTracker

#: After this time without a response, the user is notified.
RESPONSE_TIMEOUT_SECONDS = 10.0
#: After this time without output, a prompt or a redraw is considered complete.
_OUTPUT_IDLE_SECONDS = 0.008
#: After this time without a response or a line's first echo, the frame is considered stale.
_STALE_FRAME_SECONDS = 0.15
#: The wait for an echo once a line's first one has been verified, which allows for a slow link.
_ECHO_TIMEOUT_SECONDS = 1.0
#: A chunk of output of this size or more is not treated as an echo.
_MAX_ECHO_BYTES = 1024
#: The same for a text box or a multiplexer, which may redraw many rows for one key.
_MAX_DOCKED_ECHO_BYTES = 4000


class OverlayController(EchoFrontEnd):
    def __init__(
        self, tracker: LineTracker, foreground: ForegroundProcess, config: Config, encoding: str
    ) -> None:
        self._output_parser = OutputParser(utf8=encoding == "utf-8")
        self._display = Display(tracker, self._output_parser, config, encoding)
        self.tracker = tracker
        self.to_terminal = self._display.to_terminal
        self.to_program = bytearray()
        self.deadline = None
        self.keypad = Keypad(is_enabled=config.keypad)
        self.key_pacer = KeyPacer(self.to_program, foreground.has_unread_input)
        self._keypad_queue = KeypadQueue(self)
        self._transport = PipeTransport(tracker, foreground, config.mode, encoding)
        self._dispatcher = KeyDispatcher(self, self._transport.state, config)
        self._foreground = foreground
        self._encoding = encoding
        self._screen = tracker.screen
        self._input_parser = InputParser(encoding)
        self._notices = NoticeQueue()
        if config.error_message:
            self._notices.add_notice(Notice(f"termkb: {config.error_message}"))
        self._silence_hints = SilenceHints(tracker.requests)
        #: The foreground process group at the last frame. A docked strip ends with it.
        self._group_id = 0
        #: The time of the input or the refresh that is being handled.
        self._now = 0.0
        #: The back-off delay before a program that was not reading input is checked again.
        self._retry_delay_seconds = _OUTPUT_IDLE_SECONDS
        #: Whether the last output may be only the start of a prompt or a redraw.
        self._is_output_incomplete = False

    @property
    def reserved_row_count(self) -> int:
        """How many rows shorter than the terminal the program's window must be."""
        return int(self._display.dock.is_reserved)

    # Events from the relay

    def handle_input(self, data: bytes, now: float) -> None:
        self._now = now
        for key_press in self._input_parser.parse_keys(data):
            if key_press.kind == "reply" and self._display.mouse.is_own_reply(key_press.raw):
                self._handle_mouse_reply(key_press.raw)
            elif key_press.kind == "reply":
                self._forward_reply(key_press)
            elif not self._keypad_queue.enqueue_key(key_press, now):
                self.handle_key(key_press)

    def handle_output(self, data: bytes, now: float) -> None:
        pending_data = self._output_parser.pending_data
        complete_data, events = self._output_parser.parse_output(data)
        # Text may be inserted only between the rows of a program that prints line by line.
        may_print_notices = self.tracker.is_awaiting_newline and not self._display.is_docked
        update_screen = partial(self.tracker.process_output, complete_data, events)
        self._display.track_output(data, pending_data, update_screen)
        for event in events:
            if event.kind == "mouse":
                if len(complete_data) <= len(data):  # otherwise a sequence is partly written
                    self._display.write_text(
                        self._display.mouse.update_reporting(is_strip_visible=False)
                    )
                self._display.mouse.is_used_by_program = event.value == "h"
        if any(event.kind == "termkb" and event.value == "why" for event in events):
            report = format_diagnostics(self.tracker.suppressions, self._screen.columns)
            # The marker's final BEL is in this chunk, even if the marker was split.
            data = data.replace(b"\x07", b"\x07" + self._encode_text(report), 1)
        data = strip_private_markers(data, pending_data)
        if may_print_notices and not self.tracker.is_awaiting_newline and b"\r\n" in data:
            notices = self._encode_text(self._notices.pop_persistent_text())
            data = data.replace(b"\r\n", b"\r\n" + notices, 1)
        self._display.write_output(data)

        line = self.tracker.line
        max_size = _MAX_DOCKED_ECHO_BYTES if self._display.is_docked else _MAX_ECHO_BYTES
        is_echo = line and line.has_input and line.is_predictable and len(data) < max_size
        self._is_output_incomplete = not is_echo
        self.deadline, self._retry_delay_seconds = now + _OUTPUT_IDLE_SECONDS, _OUTPUT_IDLE_SECONDS

    def handle_replies(self, replies: list[Reply], now: float) -> None:
        for reply in replies:
            if isinstance(reply, Notice):
                self._notices.add_notice(reply)
            elif isinstance(reply, ServerStopped):
                self._transport.reset_connection(is_server_running=False)
                self._notices.add_notice(Notice(f"termkb: the engine stopped: {reply.cause}"))
            elif isinstance(reply, RefinedResponse):
                self._transport.receive_refinement(reply.suggestions, now)
            else:
                self._transport.receive_response(reply, now)
        self.refresh_display(now)

    def handle_timeout(self, now: float) -> None:
        request_time = self._transport.state.request_time
        if request_time is not None and now >= request_time + RESPONSE_TIMEOUT_SECONDS:
            message = "termkb: the engine is not responding; typing works as usual"
            self._notices.add_notice(Notice(message))
        self._is_output_incomplete = False
        self.refresh_display(now, has_timed_out=True)

    def handle_resize(self, column_count: int, row_count: int, now: float) -> None:
        old_size = self._screen.columns, self._display.dock.terminal_row_count
        if (column_count, row_count) != old_size:
            self._display.resize(column_count, row_count)
            self._is_output_incomplete = True  # the program may redraw
            self.deadline = now + _STALE_FRAME_SECONDS

    def reset_engine_state(self, excluded_lines: list[str], now: float) -> None:
        """Switch to a new engine process, which does not know of `excluded_lines`."""
        self._transport.reset_connection(is_server_running=True)
        self.tracker.taint_lines(excluded_lines)
        self.tracker.discard_screen_text()
        self.refresh_display(now)

    def refresh_display(self, now: float, *, has_timed_out: bool = False) -> None:
        """Update the frame, and process the keypad keys that were waiting for this event."""
        self._now = now
        self.update_frame(has_timed_out=has_timed_out)
        self._keypad_queue.process_queue(now)

    def report_window_size(self) -> None:
        """Tell a program that ignores SIGWINCH that `reserved_row_count` has changed."""
        self.to_program += self._display.dock.format_size_report()

    def release_terminal(self) -> None:
        """Erase everything that termkb has drawn, and give a reserved row back."""
        self._display.clear()
        self._display.stop_docking()

    def close(self, *, was_killed: bool) -> None:
        """Release the terminal. If the program `was_killed`, also reset its modes."""
        self.release_terminal()
        if was_killed:
            self._display.write_text(self._output_parser.build_mode_reset())
        for hint in self._silence_hints.pop_hints():
            self._notices.add_notice(Notice(hint))
        if text := self._notices.pop_persistent_text():  # no later line has printed it
            self._screen.process_backlog()
            self._display.write_text(("\r\n" if self._screen.x else "") + text)

    def recover_from_error(self) -> bytes:
        """Send the waiting keys, and return the bytes that remove the overlay in any state."""
        self.key_pacer.flush_keys()
        return self._display.render_error_cleanup()

    # The front end's interface

    @override
    def handle_key(self, key_press: KeyPress) -> None:
        action = self._display.key_table.action_by_sequence.get(key_press.key)
        if self._is_password_mode() or self._is_claimed_key(key_press, action):
            self._dispatcher.observe_program_key("other")
            self._forward_key(key_press)
        elif not self._dispatcher.dispatch_key(key_press, action):
            self._forward_key(key_press)

    @override
    def get_editable_line(self) -> InputLine | None:
        if self.tracker.is_paused or self._is_password_mode():
            return None
        return self._get_nonmodal_line()

    @override
    def get_echoed_line(self) -> InputLine | None:
        if self._is_output_incomplete and (line := self.tracker.line) and line.has_input:
            return None
        line = self.tracker.find_verified_line()
        return line if line and line.is_cursor_at_end and self.get_editable_line() else None

    @override
    def get_recorder(self) -> KeyRecorder | None:
        line = self._get_nonmodal_line()
        return line.recorder if line else None

    @override
    def get_acceptable_suggestions(self) -> SuggestionSet:
        line = self._get_nonmodal_line()
        if not line or line.text is None or line is not self._transport.line:
            return SuggestionSet()
        return self._display.get_visible_suggestions(line.text)

    @override
    def has_program_menu(self) -> bool:
        if not (line := self.tracker.line):
            return False
        is_completing = line.last_key_kind == "complete"
        return is_completing or program_ui.has_program_menu(self.tracker.find_area(), line)

    @override
    def poll_suggestions(self, line: InputLine, text: str) -> SuggestionSet | None:
        return self._transport.poll_suggestions(line, text, self.keypad.get_word(text), self._now)

    @override
    def apply_edit(self, edit: TextEdit) -> None:
        if (line := self.tracker.line) and self._foreground.can_erase(edit.erased):
            line.record_edit(edit)
            self._type_edit(line, edit)
            self._schedule_echo_timeout(line)

    @override
    def toggle_pause(self) -> bool:
        if not self.tracker.toggle_pause():
            return False
        self.update_frame()
        return True

    @override
    def toggle_keypad(self) -> bool:
        self.tracker.find_verified_line()  # detects a prompt that has just been printed
        if not self.get_editable_line():
            return False
        self.keypad.toggle_enabled()
        self.update_frame()
        return True

    @override
    def request_forget(self, suggested_line: str) -> None:
        self.tracker.forget_suggestion(suggested_line)
        self._transport.state.reset()
        self.update_frame()

    @override
    def update_frame(self, *, has_timed_out: bool = False) -> None:
        if self._is_output_incomplete:
            return
        self.deadline = None
        if self._output_parser.is_mid_sequence:
            return
        typed_line, line = self.tracker.line, self.tracker.find_verified_line()
        self._check_docking()
        if self._screen.is_mid_frame:
            return
        if line is None and typed_line and typed_line.has_input and not has_timed_out:
            self._schedule_echo_timeout(typed_line)
            return
        if line is None and self.tracker.is_program_busy:
            self._schedule_retry()
        paused_line = self._get_current_line() if self.tracker.is_paused else None
        if paused_line and paused_line.text is not None:
            notice = f"termkb paused; {self._display.key_table.format_key_names('pause')} resumes"
            self._display.show_suggestions(paused_line, SuggestionSet(), [notice])
        elif line and line.text is not None and line.is_cursor_at_end:
            self._update_line_frame(line, line.text)
        else:
            self._display.clear()

    # Helpers

    def _update_line_frame(self, line: InputLine, text: str) -> None:
        """Display the suggestions for `text`, or keep the frame briefly while they are pending."""
        if line.is_in_modal_state:
            self._display.clear()
            return
        suggestions = self.poll_suggestions(line, text)
        if suggestions is None:
            request_time = self._transport.state.request_time or self._now
            waited_seconds = self._now - request_time
            if waited_seconds < _STALE_FRAME_SECONDS:
                self.deadline = request_time + _STALE_FRAME_SECONDS
                return
            if waited_seconds < RESPONSE_TIMEOUT_SECONDS:
                self.deadline = request_time + RESPONSE_TIMEOUT_SECONDS
            suggestions = self._transport.get_interim_suggestions()
        if not line.prompt.needs_dock:  # one row is too short for a hint
            for hint in self._silence_hints.pop_hints():
                self._notices.add_notice(Notice(hint, is_persistent=False))
        hints = [self.keypad.hint] if self.keypad.is_enabled else []
        self._display.show_suggestions(line, suggestions, hints + self._notices.show_pending())
        line.recorder.record_impression(self._display.layout.suggestions._replace(text=text))

    def _check_docking(self) -> None:
        """Stop docking if the program that needed it has left, or another termkb serves it."""
        group_id = self._foreground.get_group_id()
        if group_id != self._group_id or self.tracker.is_nested:
            self._display.stop_docking()
        self._group_id = group_id

    def _is_claimed_key(self, key_press: KeyPress, action: Action | None) -> bool:
        """Return whether `key_press` is a multiplexer's, or a toolbar's function key."""
        if self.tracker.is_after_prefix:
            return True
        line, key_name = self.tracker.line, program_ui.get_function_key_name(key_press.key)
        if not (action and key_name and line and line.prompt.needs_dock):
            return False
        # A narrow toolbar does not name all of its keys, and a slot has other keys.
        is_spare = (
            action in SLOT_ACTIONS and self._display.key_table.key_names[action][0] != key_name
        )
        if is_spare and line.prompt.has_footer:
            return True
        return program_ui.is_named_in_footer(self.tracker.find_area(), key_name)

    def _type_edit(self, line: InputLine, edit: TextEdit) -> None:
        """Send the keystrokes of `edit` to the program."""
        keystrokes = edit.to_keystrokes(self._foreground.get_terminal_mode().backspace)
        prompt = line.prompt
        if prompt.area_kind == "box" or (prompt.needs_dock and prompt.profile == "prose"):
            self.key_pacer.send_generated_keys(list(map(self._encode_text, keystrokes)), self._now)
        else:
            self.key_pacer.send_typed_key(self._encode_text(keystrokes), self._now)

    def _forward_reply(self, reply: KeyPress) -> None:
        """Send the terminal's `reply` to the program. A click in a multiplexer ends the line."""
        had_line = self.tracker.line is not None
        self.tracker.process_key(reply)
        self.to_program += self._display.dock.translate_reply(reply.raw)
        if had_line and not self.tracker.line:
            self._display.clear()

    def _forward_key(self, key_press: KeyPress) -> None:
        """Send `key_press` to the program, and record it on the current line."""
        self._display.mouse.resume_reporting()
        if key_press.kind == "enter" and self.tracker.line and self.tracker.line.has_auto_space:
            self.apply_edit(TextEdit(" ", ""))
        line = self.tracker.process_key(key_press)
        if key_press.kind == "enter":
            self._silence_hints.check_suppressions(self.tracker.suppressions)
        if line:
            self._record_key(line, key_press)
        self.key_pacer.send_typed_key(key_press.raw, self._now, is_enter=key_press.kind == "enter")
        if not self._get_nonmodal_line() or key_press.kind == "complete":
            self._display.clear()
        if not line:
            self._notices.clear_visible()
        elif line.text is None:
            self._schedule_echo_timeout(line)

    def _record_key(self, line: InputLine, key_press: KeyPress) -> None:
        """Record `key_press` on `line`. Punctuation may first erase an accepted word's space."""
        if key_press.kind == "text":
            for index, character in enumerate(key_press.text):
                edit = line.recorder.record_character(character)
                line.record_edit(edit)
                if edit.erased and not index:
                    self._type_edit(line, TextEdit(edit.erased, ""))
        elif key_press.kind == "erase":
            line.record_backspace()
        else:
            line.record_other_key(key_press.kind)

    def _handle_mouse_reply(self, reply: bytes) -> None:
        result = self._display.mouse.handle_reply(reply)
        if isinstance(result, str):
            self._display.write_text(result)
            return
        target = self._display.layout.find_target_at(result.column, result.row, self._screen.x)
        if not target or not self._dispatcher.select_target(target):
            self._display.write_text(self._display.mouse.suspend_reporting())

    def _schedule_echo_timeout(self, line: InputLine) -> None:
        self._is_output_incomplete = False
        timeout_seconds = _ECHO_TIMEOUT_SECONDS if line.is_echo_verified else _STALE_FRAME_SECONDS
        self.deadline = self._now + timeout_seconds

    def _schedule_retry(self) -> None:
        """Check for a prompt again later, with exponential back-off up to the echo timeout."""
        if self._retry_delay_seconds < _ECHO_TIMEOUT_SECONDS:
            self._retry_delay_seconds *= 3
            self.deadline = self._now + self._retry_delay_seconds

    def _get_current_line(self) -> InputLine | None:
        return None if self.tracker.is_after_prefix else self.tracker.line

    def _get_nonmodal_line(self) -> InputLine | None:
        line = self._get_current_line()
        return line if line and not line.is_in_modal_state else None

    def _is_password_mode(self) -> bool:
        return self._foreground.get_terminal_mode().is_password_mode

    def _encode_text(self, text: str) -> bytes:
        return text.encode(self._encoding, "replace")
