"""Fits the suggestions and notices into the blank cells after and below the cursor."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from termkb.frontend.description import RESERVED_ROW_COUNT, add_description
from termkb.frontend.key_bindings import KeyTable
from termkb.frontend.strip import StripRow, get_visible_slots, layout_notice, layout_strip
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.theme import Span, Theme
from termkb.keystrokes import AcceptTarget
from termkb.terminal.grid import Grid
from termkb.terminal.screen import Screen
from termkb.terminal.width import truncate_to_width, wrap_to_width
from termkb.wrapper.overlay.renderer import Frame
from termkb.wrapper.tracking.input_area import InputArea
from termkb.wrapper.tracking.screen_text import count_used_rows_below

#: Terminals differ in the width of an emoji with a variation selector or a zero-width joiner.
_AMBIGUOUS_WIDTH_CHARACTER = re.compile("[\ufe0f\u200d]")
#: Those characters are looked for only when the cursor is this close to the right margin.
_RIGHT_MARGIN_COLUMNS = 8
#: This many rows of the input line are never scrolled off the screen by the overlay.
_MAX_RESERVED_INPUT_ROW_COUNT = 3


class Layout(NamedTuple):
    frame: Frame = Frame()
    #: The suggestions that `frame` displays. No others may be accepted.
    suggestions: SuggestionSet = SuggestionSet()
    strip: Sequence[StripRow] = ()
    #: The strip's first row, relative to the cursor's row.
    strip_offset: int = 0
    #: If the strip is docked, the ghost's row relative to the cursor's row.
    docked_ghost_offset: int | None = None

    def find_target_at(self, column: int, row: int, cursor_column: int) -> AcceptTarget | None:
        """Return what a tap at `column` accepts. `row` is relative to the cursor's row."""
        if 0 <= row - self.strip_offset < len(self.strip):
            return self.strip[row - self.strip_offset].find_target_at(column)
        if self.docked_ghost_offset is not None:
            is_on_ghost = row == self.docked_ghost_offset and column >= self.frame.caret[0]
            return "ghost" if is_on_ghost else None
        return "ghost" if (0, cursor_column) <= (row, column) < (self.strip_offset, 0) else None


def is_wrap_uncertain(screen: Screen) -> bool:
    """Return whether the terminal's cursor may be at the right margin while `screen.x` is not."""
    if screen.x < screen.columns - _RIGHT_MARGIN_COLUMNS:
        return False
    ambiguous_count = len(_AMBIGUOUS_WIDTH_CHARACTER.findall(screen.get_text_before_cursor()))
    return screen.x + 2 * ambiguous_count >= screen.columns > screen.x


def compute_layout(
    screen: Screen,
    suggestions: SuggestionSet,
    notices: Sequence[str],
    key_table: KeyTable,
    theme: Theme,
    *,
    shows_descriptions: bool = False,
) -> Layout:
    """Return the layout of the ghost, then the strip, then as many rows of `notices` as fit.

    Notices take the place of the description.
    """
    if is_wrap_uncertain(screen):
        return Layout()
    used_row_count = count_used_rows_below(screen)
    free_row_count = _count_free_rows(screen, used_row_count)

    inline_ghost = truncate_to_width(suggestions.ghost, _count_blank_columns(screen))
    ghost_rows = wrap_to_width(suggestions.ghost[len(inline_ghost) :].rstrip(), screen.columns)
    max_ghost_row_count = 0 if used_row_count else max(free_row_count - 1, 0)
    if len(ghost_rows) > max_ghost_row_count and suggestions.is_ghost_destructive:
        suggestions, inline_ghost, ghost_rows = suggestions.drop_ghost(), "", []
    elif len(ghost_rows) > max_ghost_row_count:
        ghost_rows = ghost_rows[:max_ghost_row_count]
        suggestions = suggestions._replace(ghost=inline_ghost + "".join(ghost_rows))

    rows: list[Sequence[Span] | None] = [None] * used_row_count
    rows += [(Span("ghost", text),) for text in ghost_rows]
    strip_offset = len(rows) + 1
    strip = []
    if free_row_count:
        strip_row_count = free_row_count - len(ghost_rows)
        strip = layout_strip(
            suggestions,
            screen.columns,
            key_table,
            theme,
            may_split=strip_row_count > 1,
            max_dialog_row_count=strip_row_count,
        )
    suggestions = _drop_hidden_slots(suggestions, strip)
    strip_rows = strip
    reserves_rows = shows_descriptions and not notices and bool(strip or suggestions.ghost)
    if reserves_rows:
        row_count = min(RESERVED_ROW_COUNT, free_row_count - len(ghost_rows))
        strip_rows = add_description(
            strip, suggestions, screen.columns, key_table, theme, row_count
        )
    rows += [row.spans for row in strip_rows]
    if notices and free_row_count and not strip:
        rows.append(())  # so that the notices do not move when a strip appears

    notice_rows = [
        text
        for notice in notices
        for text in wrap_to_width(notice, screen.columns - 1, at_spaces=True)
    ]
    max_notice_row_count = max(used_row_count + free_row_count - len(rows), 0)
    rows += [(Span("notice", text),) for text in notice_rows[:max_notice_row_count]]
    frame = Frame(inline_ghost, tuple(rows) if reserves_rows or any(rows) else ())
    return Layout(frame, suggestions, strip, strip_offset)


def compute_docked_layout(
    screen: Screen,
    area: InputArea,
    suggestions: SuggestionSet,
    notices: Sequence[str],
    key_table: KeyTable,
    theme: Theme,
    *,
    has_reserved_row: bool,
) -> Layout:
    """Return the layout of the ghost in the caret's row, and of the strip in the reserved row.

    The last of `notices` is displayed while there is no strip.
    """
    # A cell in the screen's last column could cause a wrap.
    width = min(_count_blank_columns(area), screen.columns - area.left - area.x - 1)
    ghost = truncate_to_width(suggestions.ghost, width)
    if ghost.rstrip() != suggestions.ghost.rstrip():
        ghost = "" if suggestions.is_ghost_destructive else ghost[: ghost.rfind(" ") + 1].rstrip()
        suggestions = suggestions._replace(ghost=ghost) if ghost else suggestions.drop_ghost()
    strip = []
    if has_reserved_row:
        strip = layout_strip(suggestions, screen.columns, key_table, theme, may_split=False)
    rows = strip or [layout_notice(text, screen.columns, theme) for text in notices[-1:]]
    frame = Frame(ghost, (rows[0].spans if rows else (),) if has_reserved_row else ())
    if ghost:
        frame = frame._replace(caret=(area.left + area.x, area.top + area.y))
    # If the cursor's position is unknown, this is the least possible distance to the strip.
    strip_offset = len(screen.rows) - screen.y
    ghost_offset = area.top + area.y - screen.y
    return Layout(frame, _drop_hidden_slots(suggestions, strip), strip, strip_offset, ghost_offset)


def _drop_hidden_slots(suggestions: SuggestionSet, strip: Sequence[StripRow]) -> SuggestionSet:
    if strip:
        return suggestions.drop_hidden_slots(get_visible_slots(strip))
    has_slots = any(suggestions.slots) or suggestions.dialog
    return suggestions.drop_slots() if has_slots else suggestions


def _count_free_rows(screen: Screen, used_row_count: int) -> int:
    """Return how many rows may be drawn below the program's `used_row_count` rows."""
    if screen.uses_absolute_rows:  # scrolling would invalidate the program's row numbers
        return 0
    input_row_count = screen.y - screen.find_line_start(screen.y) + 1
    reserved_row_count = min(input_row_count, _MAX_RESERVED_INPUT_ROW_COUNT) + used_row_count
    return max(screen.height - reserved_row_count - 1, 0)


def _count_blank_columns(grid: Grid) -> int:
    """Return the width for the ghost in the cursor's row, up to one column before other text."""
    text_after_cursor = grid.row.get_text(grid.x)
    if right_text := text_after_cursor.lstrip():
        return len(text_after_cursor) - len(right_text) - 1
    return grid.columns - grid.x
