"""The state of a line from its Enter key until it is learned or rejected."""

from termkb.wrapper.tracking.continuation_detector import SubmittedLine
from termkb.wrapper.tracking.input_area import InputArea
from termkb.wrapper.tracking.input_line import InputLine
from termkb.wrapper.tracking.line_locator import relocate_prompt
from termkb.wrapper.tracking.screen_text import (
    LineQuery,
    iter_complete_lines,
    iter_line_candidates,
    iter_previous_lines,
    may_continue,
)
from termkb.wrapper.tracking.typed_input import TypedInput

#: How many rows a line editor may redraw after Enter before it displays the line itself.
_MAX_REDRAWN_ROW_COUNT = 3
_MAX_ECHO_BYTES = 65536


class Submission:
    """A line after its Enter key. Its echo may not have arrived yet."""

    def __init__(
        self,
        line: InputLine,
        typed_input: TypedInput,
        submitted_line: SubmittedLine,
        area: InputArea,
    ) -> None:
        self.line = line
        self.typed_input = typed_input
        self.submitted_line = submitted_line
        #: The whole line as the screen shows it; None until its echo is verified.
        self.text = line.text if line.is_cursor_at_end and not line.is_in_modal_state else None
        #: How much more output is searched for the echo.
        self.remaining_bytes = _MAX_ECHO_BYTES
        #: Why the shell's history settings exclude the line, if they do.
        self.exclusion_reason: str | None = None
        #: Whether the shell has yet to report if it keeps the line in its history.
        self.expects_verdict = False
        #: Whether the shell will report the line's exit status.
        self.expects_status = False
        self._mismatched_row_count = 0
        self._initial_area_text = "" if self.awaits_newline else _read_area_text(area)
        #: Until it has, an empty input means that the echo is still in transit.
        self._has_area_changed = False
        if not self.awaits_newline and line.text is not None:
            self.text = line.text + ("" if line.is_cursor_at_end else line.last_echo.after_cursor)

    @property
    def awaits_newline(self) -> bool:
        """Whether a newline ends the echo. A pane or a box is redrawn instead."""
        return self.line.prompt.area_kind == "line"

    @property
    def has_mismatched_row(self) -> bool:
        """Whether the program has completed a row that is not the line's echo."""
        return self._mismatched_row_count > 0

    def match_echo(self, area: InputArea) -> bool:
        """Set `text` if `area` shows the line. Return whether the search is over."""
        return self._match_row(area) if self.awaits_newline else self._match_frame(area)

    def _match_row(self, area: InputArea) -> bool:
        """Look for a line that ends in the cursor's row, before the program's newline."""
        if self.text is None:
            relocate_prompt(self.line, iter_complete_lines(area, LineQuery("")))
            self.text = self.line.find_submitted_text(iter_complete_lines(area, self.line.query))
        if self.text is not None:
            return True
        if not may_continue(area.row, area):
            self._mismatched_row_count += 1
        return self._mismatched_row_count >= _MAX_REDRAWN_ROW_COUNT or self.remaining_bytes <= 0

    def _match_frame(self, area: InputArea) -> bool:
        """Look for the line at the caret or above it, until the caret has left the line."""
        line, query = self.line, self.line.query
        texts = [candidate.before_cursor for candidate in iter_line_candidates(area, query)]
        self._has_area_changed |= bool(texts) and _read_area_text(area) != self._initial_area_text
        has_left = not texts or ("" in texts and self._has_area_changed)
        if self.text is None and query.expected_text in texts:
            self.text = line.find_submitted_text(texts)
        elif self.text is None and has_left and area.kind == "pane" and line.assumed_text:
            # Any other text could be an earlier line's.
            matches = set(iter_previous_lines(area, query)) & {line.assumed_text.rstrip()}
            self.text = line.find_submitted_text(matches)
        if has_left and self.text is not None:
            return True
        self._mismatched_row_count = int(has_left)
        if self.remaining_bytes <= 0:  # the program has not taken the line
            self.text = None
        return self.remaining_bytes <= 0


def _read_area_text(area: InputArea) -> str:
    return "\n".join(row.get_full_text() for row in area.rows).strip()
