"""The state machine that follows the input line through key presses and output.

It performs no I/O. Requests for the engine accumulate in `requests`; `line_learner.py` decides
which submitted lines they include.
"""

from termkb.profiles import is_remote_command
from termkb.server.protocol import ForgetRequest
from termkb.terminal.input_parser import KeyPress
from termkb.terminal.output_filter import strip_private_markers
from termkb.terminal.output_parser import OutputEvent, parse_local_directory
from termkb.terminal.screen import SYNCHRONIZED_OUTPUT_MODE, Screen
from termkb.wrapper.foreground_process import ForegroundProcess
from termkb.wrapper.shell_integration.history_policy import HistoryPolicy
from termkb.wrapper.tracking.area_finder import AreaFinder
from termkb.wrapper.tracking.continuation_detector import ContinuationDetector, SubmittedLine
from termkb.wrapper.tracking.history_picker import PICKER_KEYS, HistoryPicker
from termkb.wrapper.tracking.input_area import InputArea
from termkb.wrapper.tracking.input_line import DetectedPrompt, InputLine
from termkb.wrapper.tracking.line_learner import LineLearner
from termkb.wrapper.tracking.line_locator import iter_typed_suffixes, remove_input, verify_line
from termkb.wrapper.tracking.multiplexer_keys import MultiplexerKeys, is_mouse_button, may_be_prefix
from termkb.wrapper.tracking.nesting import NestingDetector
from termkb.wrapper.tracking.prompt_detector import (
    BUSY_REASON,
    FULLSCREEN_REASON,
    NO_PROMPT_REASON,
    SECRET_REASON,
    TYPEAHEAD_REASON,
    PromptDetector,
    PromptHints,
)
from termkb.wrapper.tracking.screen_text import (
    is_directly_below_input,
    iter_line_candidates,
    mark_input_rows,
)
from termkb.wrapper.tracking.submission import Submission
from termkb.wrapper.tracking.typed_input import CTRL_C, CTRL_D, MAX_INPUT_LENGTH, TypedInput
lazy from termkb.wrapper.tracking.area_rules import has_footer

_PASTE_REASON = "the line was pasted"
_NESTED_REASON = "a nested termkb handles this prompt"
#: Ends a frame of synchronized output.
_FRAME_END = b"\x1b[?2026l"


class LineTracker:
    """Maintains `line`, the input line at a detected prompt, and submits it at Enter."""

    def __init__(
        self, screen: Screen, foreground: ForegroundProcess, detector: PromptDetector
    ) -> None:
        self._area_finder = AreaFinder(screen, foreground)
        self._learner = LineLearner(screen, self._area_finder, detector, HistoryPolicy(foreground))
        self.screen = screen
        self.line: InputLine | None = None
        self.requests = self._learner.requests
        self.suppressions = self._learner.suppressions
        self.is_paused = False
        self.is_fullscreen = False
        self.hints = PromptHints()
        #: Whether the last `find_verified_line` found a prompt at which no program was reading.
        self.is_program_busy = False
        self._foreground = foreground
        self._detector = detector
        #: Whether input is ignored until the next Enter, interrupt or prompt marker.
        self._is_suppressed = False
        #: The last line, from its Enter key until the program's newline.
        self._submission: Submission | None = None
        #: The keys since the last Enter. They are tainted unless their line is learned.
        self._typed_input = TypedInput()
        self._continuation = ContinuationDetector()
        #: Whether a marker or a mode change indicates that a new prompt may have replaced `line`.
        self._may_be_stale = False
        self._nesting = NestingDetector(foreground)
        self._multiplexer_keys = MultiplexerKeys()
        self._picker: HistoryPicker | None = None
        #: Where the caret of a pane or a box was at the last key, if a prompt elsewhere would begin
        #: a new line.
        self._caret_at_last_key: tuple[int, int, str] | None = None

    @property
    def is_awaiting_newline(self) -> bool:
        return self._submission is not None

    @property
    def is_after_prefix(self) -> bool:
        """Whether the next key may be a multiplexer's, and so must be forwarded."""
        return self._multiplexer_keys.is_after_prefix

    @property
    def is_nested(self) -> bool:
        """Whether another termkb, inside the program, handles the current line."""
        return self._nesting.is_nested()

    def find_area(self) -> InputArea:
        """Return the part of the screen that has the caret."""
        area = self._area_finder.find_area()
        if area.has_nested_overlay and not self._multiplexer_keys.may_be_switching:
            self._nesting.record_overlay()
        return area

    def process_output(self, data: bytes, events: list[OutputEvent]) -> None:
        """Apply `data`, which must not end inside a sequence, and its `events`, in order."""
        start = 0
        for event in events:
            segment = data[start : event.end]
            # An alias must never be read as screen text or as an error message.
            self._update_screen(
                strip_private_markers(segment) if event.kind == "names" else segment
            )
            self._handle_event(event)
            start = event.end
        self._update_screen(data[start:])
        if self.line:
            self.line.mark_output_received()

    def process_key(self, press: KeyPress) -> InputLine | None:
        """Track a key that is forwarded to the program. Return the line that it edits, if any."""
        if press.kind == "reply":
            if is_mouse_button(press) and self._area_finder.is_screen_owned:
                self._interrupt_line()
                self._caret_at_last_key = None
            return None
        self._follow_picker(press)
        is_ignored = self._follow_multiplexer(press)
        if len(self._typed_input.text) > MAX_INPUT_LENGTH:
            self._split_input()
        self._typed_input.add_press(press)
        if is_ignored:
            return None
        self._learner.is_output_private |= self.is_paused
        self._reject_superseded_submission()
        if press.kind == "paste":
            self.suppress_line(_PASTE_REASON)
        elif press.kind == "interrupt" or (press.key == CTRL_D and self._is_line_empty()):
            self._cancel_line(press)
        elif self._submission and press.kind != "enter":
            self.suppress_line(TYPEAHEAD_REASON)
        elif not self._is_suppressed and not self._submission:
            self._prepare_line_for_key()
        if press.kind == "enter":
            self._submit_line()
        if self.line:
            self.line.is_private |= self.is_paused
            if press.key in PICKER_KEYS and not self._picker:
                self._picker = HistoryPicker(self.line)
        return self.line

    def find_verified_line(self) -> InputLine | None:
        """Return the line at the cursor if it is safe to request suggestions for it now."""
        self.is_program_busy = False
        self._reject_superseded_submission()
        area, keys = self.find_area(), self._multiplexer_keys
        if self._submission:
            return None
        self._resynchronize(area)
        if self._is_suppressed or keys.may_be_switching:
            return None
        if self.line and self.line.has_input:
            self._revalidate_line(self.line, area)
        self._may_be_stale = False
        if not (self._is_suppressed or (self.line and self.line.has_input)):
            self.is_program_busy = self._open_line() == BUSY_REASON
        line = self.line
        if not line or self._foreground.get_terminal_mode().is_password_mode:
            return None
        if line.text is None or line.prompt.match_level == "unproven":
            return None
        if self._learner.has_recalled_taint(line.text, self._typed_input):
            return None
        return line if line.is_verified_input(line.text) else None

    def send_prompt_context(self, line: InputLine) -> None:
        """Queue the context in which `line` is typed, once per line."""
        self._learner.send_prompt_context(line)

    def toggle_pause(self) -> bool:
        """Pause or resume. Return False, and do neither, if the key belongs to the program."""
        self.find_verified_line()
        if self._multiplexer_keys.may_be_switching:
            is_at_prompt = not isinstance(self._detect_prompt(self.find_area()), str)
        else:
            is_at_prompt = self.hints.has_line_editor and not (self.is_fullscreen or self.is_nested)
        if not self.line and not is_at_prompt:
            return False
        self.is_paused = not self.is_paused
        if self.line:
            self.line.is_private |= self.is_paused and self.line.has_input
        return True

    def forget_suggestion(self, suggested_line: str) -> None:
        """Request the deletion of `suggested_line`, and discard the output, which may show it."""
        self.requests.append(ForgetRequest(suggested_line))
        self.discard_screen_text()

    def discard_screen_text(self) -> None:
        """Never send the output so far to the engine, and send the current context again."""
        self._learner.discard_screen_text()

    def taint_lines(self, lines: list[str]) -> None:
        """Never send the text of `lines` to the engine, even if it is printed again."""
        for line in lines:
            self._learner.taint.add(line)

    def suppress_line(self, reason: str) -> None:
        """Ignore the rest of the current line, and record `reason` for `termkb doctor`."""
        if not self._is_suppressed:
            area = self.find_area()
            self._typed_input.is_document |= self._is_document(area)
            text = self.line.prompt.text if self.line else area.get_text_before_cursor()
            text = "" if reason == TYPEAHEAD_REASON else self._learner.taint.redact_text(text)
            if not self._typed_input.is_document:  # an editor's lines would displace all others
                self.suppressions.append((text, reason))
        self._typed_input.is_secret |= reason == SECRET_REASON
        self._is_suppressed, self.line = True, None

    def _prepare_line_for_key(self) -> None:
        """Revalidate the current line or open a new one; suppress it if neither is possible."""
        if self.line and self.line.has_input:
            if self._foreground.get_terminal_mode().is_password_mode:
                self.suppress_line(SECRET_REASON)
            elif self.line.text is None or self._may_be_stale:
                self.find_verified_line()
            if self.line or self._is_suppressed:
                return
        if reason := self._open_line():
            self.suppress_line(reason)

    def _follow_multiplexer(self, press: KeyPress) -> bool:
        """Track `press` as a multiplexer would take it. Return whether it belongs to no line."""
        area, keys = self.find_area(), self._multiplexer_keys
        if area.kind == "line":
            return False
        if not self._submission:
            self._resynchronize(area)
        if keys.is_after_prefix:
            self._interrupt_line()
        elif self._area_finder.is_screen_owned and may_be_prefix(press):
            keys.is_after_prefix = True
        # After an arrow key, tmux takes further ones without a prefix.
        may_resume = keys.typed_text is None or press.kind == "text"
        self._caret_at_last_key = _locate_caret(area) if may_resume else None
        if keys.typed_text is None or press.kind in ("enter", "interrupt"):
            return False
        keys.record_key(press)
        if not self._is_at_input_row(area):  # text that is typed ahead must not be recovered
            keys.typed_text = ""
        return True

    def _resynchronize(self, area: InputArea) -> None:
        """Find the line again in a pane or a box, after keys that may not have reached it."""
        keys = self._multiplexer_keys
        if keys.is_after_prefix and self.line:
            keys.check_cursor_move(self.line, area)
        if area.kind != "line" and not keys.is_after_prefix:
            self._resume_at_new_prompt(area)
        if keys.typed_text:
            self._recover_line(area, keys.typed_text)

    def _is_at_input_row(self, area: InputArea) -> bool:
        """Return whether the caret is in a box, or in a pane's line that begins with a prompt."""
        if area.kind == "box" or area.rows[area.find_line_start(area.y)].is_input:
            return True
        if isinstance(prompt := self._detect_prompt(area), str):
            return False
        self._area_finder.record_prompt(prompt.text)
        return True

    def _interrupt_line(self) -> None:
        """Abandon the line, because the following keys may go to a multiplexer or another pane."""
        self._multiplexer_keys.interrupt_line(self.line)
        if self._submission:
            self._learner.reject_submission(self._submission)
        if self.line:
            self._learner.exit_status.report_from_screen()
        self._learner.discard_pane_output()
        self._nesting.forget_overlay()
        self._continuation.may_have_switched_shell = True
        self._submission = self._picker = None
        self._require_known_prompt()

    def _resume_at_new_prompt(self, area: InputArea) -> None:
        """Begin a line if a known prompt has appeared since the last key, which had no line.

        A multiplexer forwards no marker, and a pager or a command to it may end without Enter.
        """
        line, keys = self.line, self._multiplexer_keys
        if line:
            is_lost = line.has_input and not self._picker and not _is_prompt_visible(line, area)
        else:
            is_lost = self._is_suppressed or keys.typed_text is not None
        if is_lost and self._caret_at_last_key not in (None, _locate_caret(area)):
            prompt = self._detect_prompt(area, requires_known_prompt=True)
            # In an editor, the user may have typed what looks like a prompt.
            if not isinstance(prompt, str) and not self._typed_input.has_text(prompt.text):
                keys.typed_text = None
                self._require_known_prompt()

    def _recover_line(self, area: InputArea, typed_text: str) -> None:
        """Begin a line if the end of `typed_text` has been echoed after a known prompt.

        The first keys may have been a multiplexer's, and the line may have been begun earlier.
        """
        keys = self._multiplexer_keys
        for suffix in iter_typed_suffixes(area, typed_text):
            for earlier_text in ("", *keys.interrupted_texts):
                empty_area = remove_input(area, earlier_text + suffix)
                if empty_area and not self._open_line(empty_area) and (line := self.line):
                    keys.typed_text = None
                    self._learner.taint.add(self._typed_input.text.removesuffix(suffix))
                    self._typed_input.text = earlier_text + suffix
                    line.record_echoed_text(earlier_text + suffix)
                    return

    def _follow_picker(self, press: KeyPress) -> None:
        """Before `press`, resume the line if a picker has returned to it."""
        if not (picker := self._picker):
            return
        if line := picker.find_restored_line(self.find_area()):
            self._end_input()
            self.line, self._is_suppressed, self._submission = line, False, None
            self._typed_input.text, self._typed_input.may_recall = picker.typed_text, True
        if line or picker.has_seen_enter or press.kind == "interrupt":
            self._picker = None
        picker.record_key(press)

    def _revalidate_line(self, line: InputLine, area: InputArea) -> None:
        """Verify the echo of `line`, or drop it if another prompt or termkb has replaced it."""
        if line.text is None:
            verify_line(line, area)
        if self.is_nested:
            self.suppress_line(_NESTED_REASON)
        elif self._may_be_stale and not _is_prompt_visible(line, area):
            self._require_known_prompt()

    def _detect_prompt(
        self, area: InputArea, *, requires_known_prompt: bool = False
    ) -> DetectedPrompt | str:
        if area.has_nested_overlay or self.is_nested:
            return _NESTED_REASON
        hints = self.hints._replace(requires_known_prompt=True) if requires_known_prompt else None
        return self._detector.detect_prompt(area, hints or self.hints)

    def _open_line(self, area: InputArea | None = None) -> str | None:
        """Set `line` for the prompt at the caret, or return the reason why there is none.

        The existing line is kept if its prompt is unchanged.
        """
        area = area or self.find_area()
        prompt = self._detect_prompt(area)
        if isinstance(prompt, str):
            if prompt == SECRET_REASON:
                self._learner.discard_deferred_line()
            self.line = None
            return prompt
        if area.kind == "pane":
            self._area_finder.record_prompt(prompt.text)
        if prompt.profile == "shell" and self._continuation.is_continuation(
            prompt.text,
            prompt.prompt_id,
            follows_input=is_directly_below_input(area) and self.hints.marker != "own",
        ):
            prompt = prompt._replace(is_continuation=True)
        if self._learner.learn_deferred_line(prompt):
            prompt = prompt._replace(match_level="known")
        if not self.line or self.line.prompt != prompt:
            self.line = InputLine(prompt)
        verify_line(self.line, area)
        return None

    def _submit_line(self) -> None:
        """Handle Enter: wait for the echo of the line, or taint its keys if there is no line."""
        line, typed_input, submission = self.line, self._typed_input, self._submission
        prompt_id = line.prompt.prompt_id if line else None
        submitted_line = SubmittedLine(typed_input.text, typed_input.may_recall, prompt_id)
        if line and line.prompt.profile != "shell":
            self._continuation.abandon_command()
        elif not (typed_input.is_secret or typed_input.is_document):
            starts_command = line is not None and not line.prompt.is_continuation
            self._continuation.add_line(submitted_line, starts_command=starts_command)
        if not line:
            self._learner.discard_pane_output()
        if line and not line.has_input:
            mark_input_rows(self.find_area(), line.prompt.text)
        elif line and not submission:
            submission = Submission(line, typed_input, submitted_line, self.find_area())
            submission.expects_status = self.hints.marker == "own"
            self._learner.begin_submission(submission)
            self._typed_input = TypedInput()
        self._end_line()
        self._nesting.record_enter()
        is_answered = typed_input.is_secret and typed_input.text
        secret_prompt = self.find_area().get_text_before_cursor().strip() if is_answered else ""
        self.hints = self.hints._replace(
            is_hook_current=False, answered_secret_prompt=secret_prompt
        )
        self._submission = submission

    def _cancel_line(self, press: KeyPress) -> None:
        """Handle a signal key or end of file: taint the line and any pending submission."""
        if self._submission:
            self._learner.taint_input(self._submission.typed_input)
        if press.key == CTRL_C:
            self._continuation.abandon_command()
        self._end_line()

    def _end_line(self) -> None:
        self._end_input()
        self.line, self._is_suppressed, self._submission = None, False, None
        self._multiplexer_keys.typed_text = None
        self.hints = self.hints._replace(marker="", requires_known_prompt=False)

    def _end_input(self) -> None:
        self._learner.taint_input(self._typed_input)
        self._typed_input = TypedInput()

    def _split_input(self) -> None:
        """Taint the keys so far, although there was no Enter. The next prompt may receive them."""
        typed_input = self._typed_input
        if "\n" in typed_input.text and not typed_input.is_document:
            # the program may have read these pasted lines
            self._continuation.add_line(SubmittedLine(typed_input.text), starts_command=False)
        self._end_input()
        self._typed_input.may_recall = typed_input.may_recall or bool(typed_input.text)

    def _is_document(self, area: InputArea) -> bool:
        """Return whether keys go to a full-screen program, rather than to a shell in a pane."""
        if area.kind != "pane":
            return area.kind == "none"
        return has_footer(area) or not is_remote_command(self._foreground.get_program().argv)

    def _is_line_empty(self) -> bool:
        return not self.line or not self.line.has_input or self.line.text == ""

    def _require_known_prompt(self) -> None:
        """Discard the current line, and open the next one only at a known prompt."""
        self._split_input()
        self.line, self._is_suppressed = None, False
        self.hints = self.hints._replace(requires_known_prompt=True)

    def _expect_prompt(self) -> None:
        if self._is_suppressed:
            self._require_known_prompt()
        self._may_be_stale = True

    def _update_screen(self, data: bytes) -> None:
        """Queue `data` for the screen, and search it for the echo of a submitted line."""
        while (submission := self._submission) and data:
            separator = b"\n" if submission.awaits_newline else _FRAME_END
            part, separator, data = data.partition(separator)
            submission.remaining_bytes -= len(part)
            if submission.awaits_newline:
                self.screen.queue_output(part)
                if separator or submission.remaining_bytes < 0:
                    self._check_submission_echo(submission)
                self.screen.queue_output(separator)
            else:
                self.screen.queue_output(part + separator)
                self._check_submission_echo(submission)
        self.screen.queue_output(data)
        self._learner.exit_status.scan_output(data, is_fullscreen=self.is_fullscreen)
        self._learner.output_recorder.record_output(data)

    def _check_submission_echo(self, submission: Submission) -> None:
        area = self.find_area()
        if not submission.awaits_newline and self.screen.is_mid_frame:
            return
        if submission.match_echo(area):
            self._submission = None
            if submission.text is not None:
                self._picker = None
            self.screen.uses_absolute_rows = False
            submission.line.is_private |= self._nesting.has_seen_overlay
            self._learner.finish_submission(submission)

    def _reject_superseded_submission(self) -> None:
        """Stop waiting for a line's echo once another prompt has appeared below it."""
        if self._submission and self._submission.has_mismatched_row:
            prompt = self._detector.detect_prompt(self.find_area(), self.hints)
            if prompt not in (NO_PROMPT_REASON, FULLSCREEN_REASON):
                self._learner.reject_submission(self._submission)
                self._submission = None

    def _handle_event(self, event: OutputEvent) -> None:
        is_enabled = event.value == "h"
        match event.kind:
            case "fullscreen" if is_enabled != self.is_fullscreen:
                self._switch_screen(is_fullscreen=is_enabled)
            case "paste":
                self.hints = self.hints._replace(has_line_editor=is_enabled)
                if not is_enabled:
                    self._nesting.record_editor_exit()
                elif not self.is_fullscreen:  # a multiplexer sets the mode whenever it redraws
                    self._expect_prompt()
            case "prompt":
                self._handle_prompt_marker(is_own=event.value == "own")
            case "status" if self._learner.exit_status.pending_profile == "shell":
                self._learner.exit_status.report_status(int(event.value))
            case "history":
                self._learner.record_history_report(event.value, self._submission)
            case "names":
                self._learner.name_reports.record_report(event.value)
            case "directory":
                self.hints = self.hints._replace(directory=parse_local_directory(event.value))
            case "path":
                self._learner.search_path = event.value
            case "termkb" if event.value != "why":
                self._nesting.record_message(event.value)

    def _switch_screen(self, *, is_fullscreen: bool) -> None:
        """Handle a change between the primary and the alternate screen."""
        self.screen.process_backlog()
        self._split_input()
        self.is_fullscreen = is_fullscreen
        self._multiplexer_keys = MultiplexerKeys()
        self._nesting.forget_overlay()
        self._learner.discard_pane_output()
        if self._submission and not self._submission.awaits_newline:
            self._learner.reject_submission(self._submission)
            self._submission = None
        self._expect_prompt()

    def _handle_prompt_marker(self, *, is_own: bool) -> None:
        if is_own:  # any full-screen program has exited, even if it did not restore the screen
            if self.is_fullscreen:
                self._switch_screen(is_fullscreen=False)
            self.screen.process_backlog()
            self.screen.leave_alternate_screen()
            self.screen.modes.discard(SYNCHRONIZED_OUTPUT_MODE)
            self.screen.uses_absolute_rows = self.screen.uses_scroll_region = False
            self.hints = self.hints._replace(is_hook_current=True)
        self.hints = self.hints._replace(marker="own" if is_own else self.hints.marker or "foreign")
        self._expect_prompt()


def _is_prompt_visible(line: InputLine, area: InputArea) -> bool:
    return area.kind == line.prompt.area_kind and any(iter_line_candidates(area, line.query))


def _locate_caret(area: InputArea) -> tuple[int, int, str]:
    """Return the caret's column, its row index and the text before it."""
    return area.left + area.x, area.top + area.y, area.get_text_before_cursor()
