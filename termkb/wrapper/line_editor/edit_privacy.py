"""Decides which lines `--edit` must not learn, and redacts them from the program's output."""

from termkb.profiles import is_shell_profile, resolve_profile
from termkb.terminal.input_parser import InputParser
from termkb.text.prompt_patterns import (
    is_ambiguous_prompt,
    is_question,
    is_repl_prompt,
    normalize_prompt,
)
from termkb.wrapper.line_editor.edit_session import LineDraft
from termkb.wrapper.line_editor.printed_prompt import PrintedPrompt
from termkb.wrapper.tracking.continuation_detector import ContinuationDetector, SubmittedLine
from termkb.wrapper.tracking.input_taint import InputTaint
from termkb.wrapper.tracking.typed_input import CTRL_C, MAX_INPUT_LENGTH, TypedInput


class EditPrivacy:
    """The privacy state of one `--edit` run."""

    def __init__(self, encoding: str) -> None:
        self._input_parser = InputParser(encoding)
        #: The keys since the last Enter that bypassed the editor.
        self._typed_input = TypedInput()
        self._taint = InputTaint()
        self._continuation = ContinuationDetector()
        self._is_continuation = False
        self._last_prompt_id: str | None = None
        #: The prompts that have appeared again directly after a line was entered at them.
        self._repeated_prompt_ids: set[str] = set()
        #: Whether the output begins with the echo of a line from the editor.
        self._has_echo = False
        self._is_output_private = False

    def add_unedited_keys(self, draft_text: str, keys: bytes) -> None:
        """Taint `keys`, which bypass the editor, and `draft_text`, which precedes them."""
        self._typed_input.text += draft_text
        for press in self._input_parser.parse_keys(keys):
            self._typed_input.add_press(press)
            text = self._typed_input.text
            if press.kind == "enter":
                self._continuation.add_line(SubmittedLine(text), starts_command=False)
            elif press.key == CTRL_C:
                self._continuation.abandon_command()
            if press.kind in ("enter", "interrupt") or len(text) > MAX_INPUT_LENGTH:
                self._taint_typed_input()

    def add_edited_line(self, draft: LineDraft, prompt: PrintedPrompt, profile: str) -> None:
        """Record a line that was entered in the editor."""
        text = draft.document.text
        self._has_echo = True
        self._is_output_private = draft.is_private or (
            is_shell_profile(profile) and text.startswith(" ")
        )
        if self._is_output_private:
            self._taint.add(text)
        else:
            self._taint.release_line(text)
        self._last_prompt_id = normalize_prompt(prompt.text)
        line = SubmittedLine(text, prompt_id=self._last_prompt_id)
        self._continuation.add_line(line, starts_command=not self._is_continuation)

    def is_private_prompt(
        self, prompt: PrintedPrompt, profile: str, *, is_configured: bool
    ) -> bool:
        """Return whether `prompt` continues a shell command or is a script's question.

        `is_configured` is true if the config's `[prompts]` table matches `prompt`.
        """
        prompt_id = normalize_prompt(prompt.text)
        if prompt_id == self._last_prompt_id:
            self._repeated_prompt_ids.add(prompt_id)
        self._is_continuation = profile == "shell" and self._continuation.is_continuation(
            prompt.text, prompt_id, follows_input=not self._get_command_output(prompt)
        )
        if self._is_continuation or is_configured or resolve_profile((), prompt.text) != "shell":
            return self._is_continuation
        if not is_repl_prompt(prompt.text):
            return prompt.text.rstrip().endswith((":", "?")) and any(map(str.isalpha, prompt.text))
        if is_ambiguous_prompt(prompt.text) and prompt_id not in self._repeated_prompt_ids:
            return True
        return is_question(prompt.text, self.read_label(prompt))

    def read_label(self, prompt: PrintedPrompt) -> str:
        """Return the last non-blank line of output above `prompt`."""
        return self._get_command_output(prompt).rstrip().rpartition("\n")[2].strip()

    def read_screen_text(self, prompt: PrintedPrompt) -> str:
        """Return the output of the last command, without tainted input."""
        self._taint_typed_input()
        if self._is_output_private:
            return ""
        return self._taint.redact_text(self._get_command_output(prompt))

    def _get_command_output(self, prompt: PrintedPrompt) -> str:
        output = prompt.preceding_output
        return output.partition("\n")[2] if self._has_echo else output

    def _taint_typed_input(self) -> None:
        for text in self._typed_input.get_versions():
            self._taint.add(text)
        self._typed_input = TypedInput()
