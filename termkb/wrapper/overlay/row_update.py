"""Renders the difference between two versions of one of the overlay's rows."""

from collections.abc import Sequence

from termkb.frontend.theme import Span, Theme
from termkb.terminal.escape import ERASE_TO_LINE_END, format_cursor_forward
from termkb.terminal.width import is_single_width
from termkb.text.prefix_search import get_common_prefix_length


def render_row_update(old_row: Sequence[Span], new_row: Sequence[Span], theme: Theme) -> str:
    """Return the text that replaces `old_row` with `new_row` in the cursor's row."""
    if old_row == new_row:
        return ""
    if not new_row:
        return "\r" + ERASE_TO_LINE_END if old_row else ""
    old_text, new_text = ("".join([span.text for span in row]) for row in (old_row, new_row))
    if not is_single_width(old_text + new_text):
        return "\r" + ERASE_TO_LINE_END + theme.render_spans(new_row)

    # The first letter of each column's role, so that roles can be compared as strings.
    old_roles = "".join([role[0] * len(text) for role, text in old_row])
    changed_spans: list[Span] = []
    span_start = cursor_column = 0
    for role, text in new_row:
        unchanged_length = get_common_prefix_length(text, old_text[span_start:])
        if text.isspace():  # spaces are invisible in any color, so the color is not switched
            role = changed_spans[-1].role if changed_spans else role
        else:
            new_roles = role[0] * unchanged_length
            unchanged_length = get_common_prefix_length(new_roles, old_roles[span_start:])
        if unchanged_length < len(text):
            move = format_cursor_forward(span_start + unchanged_length - cursor_column)
            changed_spans.append(Span(role, move + text[unchanged_length:]))
            cursor_column = span_start + len(text)
        span_start += len(text)
    erasure = ""
    if len(old_text) > len(new_text):
        erasure = format_cursor_forward(len(new_text) - cursor_column) + ERASE_TO_LINE_END
    if not changed_spans and not erasure:
        return ""
    return "\r" + theme.render_spans(changed_spans) + erasure
