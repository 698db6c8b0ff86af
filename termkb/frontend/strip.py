"""Lays out the suggestion strip: three labels, each after its key, in one or two rows."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from termkb.config.settings import ColorRole
from termkb.frontend.key_bindings import ACCEPT_TARGET_BY_ACTION, SLOT_ACTIONS, KeyTable
from termkb.frontend.suggestion_set import SearchView, SuggestionSet
from termkb.frontend.theme import Span, Theme
from termkb.keystrokes import AcceptTarget
from termkb.suggestion import SLOT_COUNT, Suggestion
from termkb.terminal.width import elide_to_width, get_display_width
from termkb.text.prefix_search import get_common_prefix_length
from termkb.text.tokenizer import is_unspaced
lazy from termkb.frontend.dialog_layout import layout_forget, layout_search

#: Slots start this many columns apart, or a third of the row, if their labels are short enough.
#: A strip of short labels then still fits one row when a phone is rotated to portrait.
_MAX_SLOT_SPACING = 13
#: If the typed prefix of a word is longer than this, a label repeats only its last component.
_MAX_REPEATED_PREFIX_LENGTH = 12
_MAX_SCANNED_PREFIX_LENGTH = 40
_MAX_DIALOG_ROW_COUNT = 6
_LAST_COMPONENT = re.compile(r"[\w-]+\W*\Z")


class StripRow(NamedTuple):
    spans: tuple[Span, ...]
    #: For each slot, the 0-based columns in which a tap accepts it.
    targets: tuple[tuple[range, AcceptTarget], ...] = ()

    def find_target_at(self, column: int) -> AcceptTarget | None:
        return next((target for columns, target in self.targets if column in columns), None)


class _Slot(NamedTuple):
    slot_index: int
    key_label: str
    role: ColorRole
    label: str
    #: The display width of `key_label` and `label` together.
    width: int
    #: If true, `label` is never elided.
    is_destructive: bool


@lru_cache(1)  # prompt_toolkit calls this several times per frame
def layout_strip(
    suggestions: SuggestionSet,
    column_count: int,
    key_table: KeyTable,
    theme: Theme,
    *,
    may_split: bool = True,
    max_dialog_row_count: int = 2,
) -> list[StripRow]:
    """Return the strip's rows: at most two with `may_split`, and otherwise at most one.

    With `may_split`, an open dialog uses up to `max_dialog_row_count` rows instead. The last of
    the `column_count` columns stays empty, so that no row wraps.
    """
    if not (view := suggestions.dialog):
        return _layout_slots(suggestions, column_count, key_table, theme, may_split=may_split)
    max_row_count = max(min(max_dialog_row_count, _MAX_DIALOG_ROW_COUNT), 1) if may_split else 1
    width, slot_rows = column_count - 1, []
    if isinstance(view, SearchView):
        dialog_rows = layout_search(suggestions, view, width, max_row_count, key_table, theme)
    else:
        dialog_rows = layout_forget(view, width, max_row_count, key_table, theme)
        slot_rows = _layout_slots(suggestions, column_count, key_table, theme, may_split=True)
    rows = [
        StripRow(spans, ((range(column_count), target),) if target else ())
        for spans, target in dialog_rows
    ]
    return slot_rows + rows if len(slot_rows + rows) <= max_row_count else rows


def _layout_slots(
    suggestions: SuggestionSet,
    column_count: int,
    key_table: KeyTable,
    theme: Theme,
    *,
    may_split: bool,
) -> list[StripRow]:
    slots = [
        _create_slot(index, suggestion, suggestions.text, key_table, theme)
        for index, suggestion in enumerate(suggestions.slots)
        if suggestion and (suggestions.text or not key_table.is_history_key(SLOT_ACTIONS[index]))
    ]
    groups = _group_slots(slots, column_count, may_split=may_split)
    while overflowing_slots := _find_overflowing_slots(groups, column_count):
        slots.remove(max(overflowing_slots, key=lambda slot: slot.width))
        groups = _group_slots(slots, column_count, may_split=may_split)
    rows = [_layout_row(group, slots, column_count, theme) for group in groups]
    return rows if all(row.spans for row in rows) else []


def get_visible_slots(rows: Sequence[StripRow]) -> set[AcceptTarget]:
    return {target for row in rows for _, target in row.targets}


def layout_notice(message: str, column_count: int, theme: Theme) -> StripRow:
    """Return a row that displays `message` instead of the strip."""
    text = elide_to_width(theme.sanitize_text(message), column_count - 1, [], theme.ellipsis)
    return StripRow((Span("notice", text),))


def _create_slot(
    slot_index: int, suggestion: Suggestion, text: str, key_table: KeyTable, theme: Theme
) -> _Slot:
    is_correction = suggestion.corrects(text)
    plain_separator = " " if theme.supports_unicode else ":"
    separator = "*" if is_correction else plain_separator
    key_label = key_table.get_key_label(SLOT_ACTIONS[slot_index]) + separator
    label = _format_label(suggestion, text, theme)
    role: ColorRole = "correction" if is_correction else "offer"
    width = get_display_width(key_label + label)
    return _Slot(slot_index, key_label, role, label, width, suggestion.is_destructive)


def _format_label(suggestion: Suggestion, text: str, theme: Theme) -> str:
    """Return the text that `suggestion` adds, after the unchanged prefix of the current word."""
    common_length = get_common_prefix_length(text[suggestion.start :], suggestion.text)
    kept_end, added = suggestion.start + common_length, suggestion.text[common_length:]
    prefix = text[max(kept_end - _MAX_SCANNED_PREFIX_LENGTH, 0) : kept_end].rpartition(" ")[2]
    if is_unspaced(added):
        prefix = ""
    elif added.startswith(" ") and not prefix[-1:].isalnum():  # a new word after punctuation
        prefix, added = "", added[1:] if added.strip() else added
    elif len(prefix) > _MAX_REPEATED_PREFIX_LENGTH:
        component = _LAST_COMPONENT.search(prefix)
        if component and component.start():
            prefix = theme.ellipsis + component[0]
    label = theme.sanitize_text(prefix + added)
    return label.rstrip() or ("␣" if theme.supports_unicode else "_") * len(label)


def _group_slots(slots: list[_Slot], column_count: int, *, may_split: bool) -> list[list[_Slot]]:
    """Return the slots of each row, choosing the split that overflows least."""
    if may_split and len(slots) > 1 and _count_overflow(slots, column_count):
        splits = ([slots[:-1], slots[-1:]], [slots[:1], slots[1:]], [slots[::2], slots[1:2]])
        return min(
            splits, key=lambda split: sum(_count_overflow(group, column_count) for group in split)
        )
    return [slots] if slots else []


def _count_overflow(slots: Sequence[_Slot], column_count: int) -> int:
    """Return how many more columns one row would need to display `slots` without elision."""
    return max(sum(slot.width + 1 for slot in slots) - column_count, 0)


def _find_overflowing_slots(groups: Sequence[Sequence[_Slot]], column_count: int) -> list[_Slot]:
    """Return the destructive slots whose labels would have to be elided to fit their row."""
    return [
        slot
        for group in groups
        for slot, width in zip(group, _allocate_widths(group, column_count), strict=True)
        if slot.is_destructive and width < slot.width
    ]


def _allocate_widths(slots: Sequence[_Slot], column_count: int) -> list[int]:
    """Return a width for each slot. Short slots get theirs, and long ones divide the remainder."""
    free_width = column_count - len(slots)  # one blank column follows each slot
    widths = [0] * len(slots)
    shortest_first = sorted(range(len(slots)), key=lambda index: slots[index].width)
    for allocated_count, index in enumerate(shortest_first):
        widths[index] = min(slots[index].width, free_width // (len(slots) - allocated_count))
        free_width -= widths[index]
    return widths


def _layout_row(
    slots: Sequence[_Slot], all_slots: Sequence[_Slot], column_count: int, theme: Theme
) -> StripRow:
    """Return the row for `slots`, a subset of `all_slots`. It is empty if a label cannot fit."""
    usable_width = column_count - 1
    gap = 2 if sum(slot.width + 2 for slot in slots) - 2 <= usable_width else 1
    spacing = min(_MAX_SLOT_SPACING, column_count // SLOT_COUNT)
    leftmost_index = slots[0].slot_index if len(slots) < len(all_slots) else 0
    if _count_overflow(slots, column_count):
        slots = [
            _elide_slot(slot, width, all_slots, theme)
            for slot, width in zip(slots, _allocate_widths(slots, column_count), strict=True)
        ]
        if not all(slot.label for slot in slots):
            return StripRow(())

    spans: list[Span] = []
    targets = []
    end = min_start = 0
    max_start = usable_width + gap - sum(slot.width + gap for slot in slots)
    for slot in slots:
        # Fixed columns are easier to read and to tap, and cheaper to redraw.
        preferred_start = (slot.slot_index - leftmost_index) * spacing
        start = max(min(preferred_start, max_start), min_start)
        if start > end:
            spans.append(Span("key", " " * (start - end)))
        spans += [Span("key", slot.key_label), Span(slot.role, slot.label)]
        end = start + slot.width
        min_start, max_start = end + gap, max_start + slot.width + gap
        target = ACCEPT_TARGET_BY_ACTION[SLOT_ACTIONS[slot.slot_index]]
        targets.append((range(start, end + 1), target))
    return StripRow(tuple(spans), tuple(targets))


def _elide_slot(slot: _Slot, max_width: int, all_slots: Sequence[_Slot], theme: Theme) -> _Slot:
    """Return `slot` with its label elided, so that it fits `max_width`.

    The label keeps the positions where it diverges from the other labels, and its end, since an
    incorrect suggestion usually differs there.
    """
    other_labels = (other.label for other in all_slots if other is not slot)
    divergence_indices = sorted(
        (get_common_prefix_length(slot.label, label) for label in other_labels), reverse=True
    )
    anchors = [*divergence_indices[:1], len(slot.label), *divergence_indices[1:]]
    label_width = max_width - get_display_width(slot.key_label)
    label = elide_to_width(slot.label, label_width, anchors, theme.ellipsis)
    return slot._replace(label=label, width=get_display_width(slot.key_label + label))
