"""Adds the first suggestion's description to the strip's rows, in space that they leave free."""

from collections.abc import Sequence

from termkb.config.settings import Action, Config
from termkb.frontend.key_bindings import SLOT_ACTIONS, KeyTable
from termkb.frontend.strip import StripRow
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.theme import Span, Theme
from termkb.terminal.width import get_display_width, truncate_to_width

#: The height of a split strip. Where descriptions are enabled, a front end reserves this many rows
#: with or without one, so that a description never scrolls the screen.
RESERVED_ROW_COUNT = 2
#: In fewer columns, too little of a description would remain.
_MIN_WIDTH = 14
_GAP = "  "


def are_descriptions_enabled(config: Config, profile: str) -> bool:
    return config.descriptions and profile == "shell" and config.mode != "ghost-only"


def add_description(
    strip: Sequence[StripRow],
    suggestions: SuggestionSet,
    column_count: int,
    key_table: KeyTable,
    theme: Theme,
    row_count: int = RESERVED_ROW_COUNT,
) -> list[StripRow]:
    """Return `strip` padded to `row_count` rows, with the description at the end of the last one.

    The description follows the label of the key that accepts its suggestion.
    """
    rows = [*strip, *[StripRow(())] * (row_count - len(strip))]
    action, description = _find_first_description(suggestions)
    if not description or not rows:
        return rows
    spans = rows[-1].spans
    gap = _GAP if spans else ""
    free_width = column_count - 1 - get_display_width("".join(span.text for span in spans) + gap)
    if free_width < _MIN_WIDTH:
        return rows
    key_label = key_table.get_key_label(action)
    text = theme.sanitize_text(f"{key_label}: {description}" if key_label else description)
    if get_display_width(text) > free_width:
        text = truncate_to_width(text, free_width - len(theme.ellipsis)).rstrip() + theme.ellipsis
    rows[-1] = rows[-1]._replace(spans=(*spans, Span("notice", gap + text)))
    return rows


def _find_first_description(suggestions: SuggestionSet) -> tuple[Action, str]:
    """Return the accept action and the description of the ghost, or else of the first slot."""
    if not suggestions.ghost:
        for action, suggestion in zip(SLOT_ACTIONS, suggestions.slots, strict=True):
            if suggestion:
                return action, suggestion.description
    return "ghost", suggestions.ghost_description
