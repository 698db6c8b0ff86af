"""Decides which submitted lines and which screen text are sent to the engine.

Input that is not learned is tainted, so that it cannot reach the engine as screen text either.
"""

from collections import deque

from termkb.completion.repl_prompt import ReplPrompt
from termkb.profiles import is_shell_profile
from termkb.server.protocol import LineEntered, PromptRecognized, PromptStarted, Request, ShellNames
from termkb.terminal.screen import Screen
from termkb.wrapper.shell_integration.history_policy import (
    FILTER_REASON,
    HISTIGNORE_REASON,
    HistoryPolicy,
)
from termkb.wrapper.shell_integration.name_reports import NameReports
from termkb.wrapper.tracking.area_finder import AreaFinder
from termkb.wrapper.tracking.exit_status import ExitStatusReporter
from termkb.wrapper.tracking.input_line import DetectedPrompt, InputLine
from termkb.wrapper.tracking.input_taint import InputTaint
from termkb.wrapper.tracking.output_recorder import OutputRecorder
from termkb.wrapper.tracking.prompt_detector import PromptDetector
from termkb.wrapper.tracking.screen_text import mark_input_rows, read_command_outputs
from termkb.wrapper.tracking.submission import Submission
from termkb.wrapper.tracking.typed_input import TypedInput

_MAX_SUPPRESSION_COUNT = 5
_REJECTED_REASON = "the line was paused, continued another, or was not echoed as typed"
_UNPROVEN_REASON = "the prompt is new; it is trusted once it reappears"


class LineLearner:
    """Appends requests for the engine to `requests`, and performs no I/O."""

    def __init__(
        self,
        screen: Screen,
        area_finder: AreaFinder,
        detector: PromptDetector,
        history_policy: HistoryPolicy,
    ) -> None:
        self.requests: list[Request] = []
        #: The most recent prompts at which input was ignored, each with the reason.
        self.suppressions: deque[tuple[str, str]] = deque(maxlen=_MAX_SUPPRESSION_COUNT)
        self.taint = InputTaint()
        self.exit_status = ExitStatusReporter(area_finder, self.requests)
        self.output_recorder = OutputRecorder()
        #: Whether the last command was paused, excluded, or began with a space.
        self.is_output_private = False
        #: The PATH that a shell last reported. Its start-up files ran after termkb had started.
        self.search_path: str | None = None
        self.name_reports = NameReports()
        self._screen = screen
        self._area_finder = area_finder
        #: How many of the pane's last commands were learned. The output of no other is sent: a
        #: multiplexer draws it again, so it cannot be discarded.
        self._learned_command_count = 0
        #: Whether output was discarded that a program with a text box could draw again.
        self._has_discarded_output = False
        self._detector = detector
        self._history_policy = history_policy
        #: The last line, by prompt id, if its prompt is unproven.
        self._deferred_lines: dict[str, LineEntered] = {}
        #: An echoed line that is learned if the shell reports that it keeps it.
        self._awaiting_verdict: Submission | None = None
        #: The line for which the engine has the prompt context.
        self._context_line: InputLine | None = None

    def send_prompt_context(self, line: InputLine) -> None:
        """Queue the profile, directory and redacted screen text for `line`, once per line."""
        if self._context_line is line:
            return
        self._context_line = line
        self.exit_status.report_from_screen()
        screen_text = last_output = ""
        if not self.is_output_private:
            screen_text, last_output = map(self.taint.redact_text, self._read_output())
        prompt = line.prompt
        repl, recorder = ReplPrompt(), self.output_recorder
        if is_shell_profile(prompt.profile):
            recorder.shell_line = ""
        else:
            lines = recorder.last_line, recorder.shell_line
            repl = ReplPrompt(prompt.text, prompt.argv, prompt.process_id, last_output, *lines)
        names = self.name_reports.names if prompt.is_hooked_shell else ShellNames()
        self.requests.append(
            PromptStarted(prompt.profile, prompt.cwd, screen_text, self.search_path, names, repl)
        )

    def discard_screen_text(self) -> None:
        """Never send the output so far, and send the current line's context again."""
        self._discard_output_rows()
        self.output_recorder.discard_output()
        self._context_line = None

    def discard_pane_output(self) -> None:
        """Never send the pane's output so far: the pane changes, or a line is not learned."""
        self._learned_command_count = 0

    def begin_submission(self, submission: Submission) -> None:
        """Record in `submission` the shell's history settings at the time of its Enter key."""
        if not submission.awaits_newline:  # by the time of the echo, this line's output follows
            self.exit_status.report_from_screen()
        submission.exclusion_reason = self._history_policy.get_disabled_reason()
        submission.expects_verdict = self._history_policy.expects_verdict

    def finish_submission(self, submission: Submission) -> None:
        """Learn, defer or reject `submission`, after the search for its echo has ended."""
        line, text = submission.line, submission.text
        self.exit_status.report_from_screen()
        if submission.awaits_newline:
            mark_input_rows(self._screen, line.prompt.text)
        self.discard_deferred_line()
        if text is None:
            self.reject_submission(submission)
            return
        submission.submitted_line.text, submission.submitted_line.is_partial = text, False
        is_recalled = self.has_recalled_taint(text, submission.typed_input)
        if line.is_private or is_recalled or not line.is_verified_input(text):
            self.reject_submission(submission)
        elif text.strip():
            if line.prompt.profile == "shell" and self._history_policy.is_ignored(text):
                submission.exclusion_reason = submission.exclusion_reason or HISTIGNORE_REASON
            self._apply_history_policy(submission)

    def reject_submission(self, submission: Submission) -> None:
        """Taint the keys and the text of `submission`, and record why it is not learned."""
        self.output_recorder.discard_output()
        self.discard_pane_output()
        self.taint_input(submission.typed_input)
        self.taint.add(submission.submitted_line.text)
        reason = submission.exclusion_reason or _REJECTED_REASON
        self.suppressions.append((submission.line.prompt.text, reason))

    def record_history_report(self, report: str, unechoed: Submission | None) -> None:
        """Apply a shell hook's `report` to the last echoed line and to `unechoed`.

        Any report but `keep` excludes a line that expects a verdict: a syntax error gets none.
        """
        self._history_policy.record_report(report)
        echoed, self._awaiting_verdict = self._awaiting_verdict, None
        for submission in (echoed, unechoed):
            if submission and submission.expects_verdict:
                submission.expects_verdict = False
                if report != "keep":
                    submission.exclusion_reason = submission.exclusion_reason or FILTER_REASON
        if echoed:
            self._apply_history_policy(echoed)

    def learn_deferred_line(self, prompt: DetectedPrompt) -> bool:
        """Learn the line that was deferred until `prompt` reappeared. Return whether one was."""
        request = self._deferred_lines.pop(prompt.prompt_id, None)
        if request:
            self._learn_line(request, prompt)
            self.exit_status.report_from_screen()
        return request is not None

    def discard_deferred_line(self) -> None:
        self._deferred_lines.clear()

    def taint_input(self, typed_input: TypedInput) -> None:
        for text in typed_input.get_versions():
            self.taint.add(text, is_bulk=typed_input.is_document and not typed_input.is_secret)

    def has_recalled_taint(self, text: str, typed_input: TypedInput) -> bool:
        """Return whether the program has put tainted input into `text`, as from its history."""
        return typed_input.may_recall and self.taint.is_recalled_in(text, typed_input.text)

    def _apply_history_policy(self, submission: Submission) -> None:
        """Accept an echoed line, exclude it like a paused one, or wait for the shell's verdict."""
        if submission.exclusion_reason:
            self.reject_submission(submission)
            self.is_output_private = True
        elif submission.expects_verdict:
            self._awaiting_verdict = submission
        else:
            self._accept_line(submission.line, submission.submitted_line.text.rstrip())
            if not submission.expects_status:
                self.exit_status.start_scanning(
                    is_in_pane=submission.line.prompt.area_kind == "pane"
                )

    def _accept_line(self, line: InputLine, text: str) -> None:
        """Learn `text`, or defer it if the prompt of `line` is unproven."""
        prompt, recorder = line.prompt, line.recorder
        request = LineEntered(text, prompt.profile, prompt.cwd, recorder.keys, recorder.impressions)
        if prompt.match_level == "unproven":
            self._deferred_lines = {prompt.prompt_id: request}
            self.taint.add(text)
            self.suppressions.append((prompt.text, _UNPROVEN_REASON))
            return
        self.send_prompt_context(line)
        if self.is_output_private:
            self._discard_output_rows()
        self._learn_line(request, prompt)
        self.output_recorder.start_recording(prompt.profile, text)
        self.is_output_private = is_shell_profile(prompt.profile) and text.startswith(" ")
        if self.is_output_private:
            self.taint.add(text)

    def _learn_line(self, request: LineEntered, prompt: DetectedPrompt) -> None:
        if prompt.prompt_id not in self._detector.known_prompt_ids:
            self.requests.append(PromptRecognized(prompt.prompt_id))
        self._detector.record_verified_prompt(prompt)
        self.taint.release_line(request.line)
        self.requests.append(request)
        self._learned_command_count += 1
        self.exit_status.pending_profile = prompt.profile

    def _read_output(self) -> tuple[str, str]:
        """Return the output above the input, and all that the last line has printed."""
        area = self._area_finder.find_area()
        outputs = read_command_outputs(area.output_grid)
        if area.kind == "pane":
            outputs = outputs[-self._learned_command_count :] if self._learned_command_count else []
            return "".join(outputs), "".join(outputs[-1:] if self.output_recorder.last_line else ())
        if area.kind == "box" and self._has_discarded_output:
            return "", ""
        return "".join(outputs), self.output_recorder.get_text()

    def _discard_output_rows(self) -> None:
        self.discard_pane_output()
        area = self._area_finder.find_area()
        self._has_discarded_output = area.kind != "line"
        if area.kind == "line":
            self._screen.discard_rows_above(area.find_line_start(area.y))
        elif not self._area_finder.is_screen_owned:
            self._screen.discard_rows_above(area.top - 1)  # keeps the box's upper border
