"""Tells a prompt from the same text in an editor, a pager, a picker or copy mode.

Behind a multiplexer or ssh the program is unknown, so the layout around the caret is the evidence.
"""

import re

from termkb.text.prompt_patterns import is_repl_prompt, normalize_prompt
from termkb.wrapper.tracking.box_text import read_placeholder
from termkb.wrapper.tracking.input_area import InputArea
from termkb.wrapper.tracking.screen_text import read_footer_rows

#: tmux's position indicator in copy mode.
_COPY_MODE_PATTERN = r"\[\d+/\d+\]$"
#: The number of matches and of items, as fzf and other pickers show them beside their prompt.
_MATCH_COUNT_PATTERN = r"(?:^\W*|\s\s|< )\d+ ?/ ?\d+(?: \(\d+\))?(?: [+-]\w)?[\s─]*$"
#: vim's mode message, such as `-- INSERT --`, or its mark for a row after the end of the file.
_EDITOR_ROW_PATTERN = r"-- .+ --|~$"
#: What an editor repeats at the start of a comment's next line, after a line number.
_COMMENT_LEADER_PATTERN = r"[\d ]*[#%>] +"


def is_pane_prompt(pane: InputArea, text: str) -> bool:
    """Return whether `text`, which ends at the caret, is laid out like a prompt without input."""
    if pane.row.get_undimmed_text(pane.x, pane.x + 1).strip():
        return False
    if len(pane.rows) == 1 and pane.row.get_style(0).fill:  # the multiplexer's own command line
        return False
    if re.search(_COPY_MODE_PATTERN, pane.rows[0].get_full_text()):
        return not pane.rows[0].styles[-1].fill
    if re.fullmatch(_COMMENT_LEADER_PATTERN, text) and pane.y:
        previous_text = pane.rows[pane.y - 1].get_text(0, pane.x)
        return normalize_prompt(previous_text) != normalize_prompt(text)
    return is_repl_prompt(text) or any(map(str.isalpha, text)) or not text.isascii()


def has_footer(pane: InputArea) -> bool:
    """Return whether the pane has text below the caret, as an editor has and a prompt has not."""
    rows = read_footer_rows(pane)
    next_rows = [*pane.rows[pane.y + 1 :], *pane.rows_below[:2]]
    if any(re.match(_EDITOR_ROW_PATTERN, row.get_full_text()) for row in next_rows):
        return True
    # The screen's last row may be a status line that has no background color.
    return bool(rows) and (bool(pane.rows_below) or rows != pane.rows[-1:])


def is_picker(area: InputArea) -> bool:
    """Return whether the caret is in the query of a list whose items the arrow keys select."""
    rows = area.rows[max(area.y - 1, 0) : area.y + 2]
    return any(re.search(_MATCH_COUNT_PATTERN, row.get_full_text()) for row in rows)


def is_empty_box(box: InputArea) -> bool:
    """Return whether the box has nothing but its prompt and a placeholder."""
    if box.row.get_text(box.x, box.x + 2).strip() and not read_placeholder(box):
        return False
    other_rows = (row for row in box.rows if row is not box.row)
    return not box.is_bordered or not any(row.get_undimmed_text().strip() for row in other_rows)
