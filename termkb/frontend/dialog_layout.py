"""Lays out the search and forget dialogs, in as few as one row."""

from termkb.frontend.key_bindings import ACCEPT_TARGET_BY_ACTION, SLOT_ACTIONS, KeyTable
from termkb.frontend.suggestion_set import ForgetView, SearchView, SuggestionSet
from termkb.frontend.theme import Span, Theme
from termkb.keystrokes import AcceptTarget
from termkb.terminal.width import (
    elide_to_width,
    get_display_width,
    truncate_to_width,
    wrap_to_width,
)

#: The spans of a row, and what a tap on it accepts.
type DialogRow = tuple[tuple[Span, ...], AcceptTarget | None]

#: A match uses at most this many rows, and more than one only if it is destructive.
_MAX_MATCH_ROW_COUNT = 3
_MAX_FORGET_LINE_ROW_COUNT = 3
#: Bounds the cost of eliding a line.
_MAX_LINE_LENGTH = 400
_FORGET_QUESTION = "forget this line? y/n"
_SHORT_FORGET_QUESTION = "forget? y/n"


def layout_search(
    suggestions: SuggestionSet,
    view: SearchView,
    width: int,
    max_row_count: int,
    key_table: KeyTable,
    theme: Theme,
) -> list[DialogRow]:
    """Return a status row, and then the matches that fit. In one row, return only one match."""
    is_single_row = max_row_count == 1
    rows: list[DialogRow] = []
    for action, match in zip(SLOT_ACTIONS, suggestions.slots, strict=True):
        free_row_count = max(max_row_count - 1, 1) - len(rows)
        if not match or not free_row_count:
            continue
        # Up scrolls the list, so it accepts nothing here.
        label = "" if key_table.is_history_key(action) else key_table.get_key_label(action)
        prefix = f"{_format_search_heading(view) if is_single_row else ''}{label or ' '} "
        text_width = width - get_display_width(prefix)
        line = theme.sanitize_text(match.text)
        texts = wrap_to_width(line, text_width)
        if not match.is_destructive:
            texts = [_elide_match(line, suggestions.text, text_width, theme)]
        if texts and all(texts) and len(texts) <= min(free_row_count, _MAX_MATCH_ROW_COUNT):
            prefixes = [prefix, *[" " * get_display_width(prefix)] * (len(texts) - 1)]
            rows += [
                ((Span("key", row_prefix), Span("offer", text)), ACCEPT_TARGET_BY_ACTION[action])
                for row_prefix, text in zip(prefixes, texts, strict=True)
            ]
    if is_single_row and rows:
        return rows
    status = _join_hints(_list_search_hints(view, has_rows=bool(rows), theme=theme), width)
    return [((Span("notice", status),), None), *rows]


def layout_forget(
    view: ForgetView, width: int, max_row_count: int, key_table: KeyTable, theme: Theme
) -> list[DialogRow]:
    """Return the rows that show the line to erase and ask for confirmation."""
    next_key = key_table.format_key_names("forget") if view.has_alternatives else ""
    next_hint = next_key and f"{next_key}: next"
    if not view.line:
        message = "forget: looking up the line" if view.line is None else "not from your history"
        rows = [message, _join_hints([next_hint, "Esc: close"], width)]
        spans = [Span("notice", truncate_to_width(text, width)) for text in rows]
        return [((span,), None) for span in spans[:max_row_count]]
    line = theme.sanitize_text(view.line[:_MAX_LINE_LENGTH])
    if max_row_count == 1:
        question = f"{_SHORT_FORGET_QUESTION} "
        text = elide_to_width(line, width - len(question), [len(line)], theme.ellipsis)
        return [((Span("key", question), Span("correction", text)), None)] if text else []
    line_row_count = min(max_row_count - 1, _MAX_FORGET_LINE_ROW_COUNT)
    if len(texts := wrap_to_width(line, width)) > line_row_count:
        elided_line = elide_to_width(
            line, (width - 1) * line_row_count, [len(line)], theme.ellipsis
        )
        texts = wrap_to_width(elided_line, width)
    question = _FORGET_QUESTION if len(_FORGET_QUESTION) <= width else _SHORT_FORGET_QUESTION
    spans = [Span("key", _join_hints([question, next_hint], width))]
    spans += [Span("correction", text) for text in texts]
    return [((span,), None) for span in spans]


def _format_search_heading(view: SearchView) -> str:
    """Return the text before the match in a strip of one row: its position, if there are more."""
    has_more_matches = view.match_count and view.match_count > 1
    return f"[{view.top_index + 1}/{view.match_count}] " if has_more_matches else "search "


def _list_search_hints(view: SearchView, *, has_rows: bool, theme: Theme) -> list[str]:
    if not view.match_count:
        return ["search" if view.match_count is None else "search: no match", "Esc: close"]
    next_hint = f"{'↑' if theme.supports_unicode else 'Up'}: next" if view.match_count > 1 else ""
    position = f"search {view.top_index + 1}/{view.match_count}"
    return [position, next_hint, "Esc: close" if has_rows else "(too long)"]


def _elide_match(line: str, search_text: str, width: int, theme: Theme) -> str:
    """Return `line` elided to `width`, keeping the words that `search_text` matches."""
    line = line[:_MAX_LINE_LENGTH] + theme.ellipsis * (len(line) > _MAX_LINE_LENGTH)
    indices = [line.lower().find(word) for word in search_text.lower().split()]
    return elide_to_width(line, width, [index for index in indices if index >= 0], theme.ellipsis)


def _join_hints(hints: list[str], width: int) -> str:
    """Join the non-empty `hints`, omitting those after the first that do not fit in `width`."""
    text, *further_hints = filter(None, hints)
    for hint in further_hints:
        if get_display_width(joined_text := f"{text}  {hint}") <= width:
            text = joined_text
    return truncate_to_width(text, width)
