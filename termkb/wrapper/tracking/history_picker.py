"""Follows a line through a picker, such as fzf on Ctrl-R, which has its own prompt and Enter."""

from termkb.terminal.input_parser import KeyPress
from termkb.wrapper.tracking.input_area import InputArea
from termkb.wrapper.tracking.input_line import InputLine
from termkb.wrapper.tracking.screen_text import LineQuery, iter_line_candidates

#: Ctrl-R and Ctrl-T.
PICKER_KEYS = (b"\x12", b"\x14")


class HistoryPicker:
    """The state from one of `PICKER_KEYS` until the first key after the picker's Enter."""

    def __init__(self, line: InputLine) -> None:
        self._prompt = line.prompt
        self._is_private = line.is_private
        #: The line's text and the picker's query. Both were typed visibly.
        self.typed_text = line.last_echo.before_cursor + " "
        #: Whether the caret has been away from the line's prompt.
        self.has_opened = False
        self.has_seen_enter = False

    def record_key(self, press: KeyPress) -> None:
        self.typed_text += press.text if press.kind == "text" else ""
        self.has_seen_enter |= press.kind == "enter"

    def find_restored_line(self, area: InputArea) -> InputLine | None:
        """Return a line for the picked text, if the caret has returned to the prompt."""
        candidates = list(iter_line_candidates(area, LineQuery(self._prompt.text)))
        self.has_opened |= not candidates
        if not self.has_opened or not candidates or not "".join(candidates[0]):
            return None
        line = InputLine(self._prompt)
        line.is_private = self._is_private
        line.record_other_key("other")
        line.mark_output_received()
        line.verify_echo(candidates)
        return line
