"""Builds the error model for a user's keyboard, and adapts it to the typos in their history."""

from collections.abc import Iterable

from termkb.bundle.reader import Bundle
from termkb.history.profile_history import HistoryLine, ProfileHistory
from termkb.text.edit_distance import ErrorModel
from termkb.text.keyboard_layouts import get_locale_layout


def create_error_model(bundle: Bundle, history: ProfileHistory | None) -> ErrorModel:
    """Return a model with default rates for the configured layout, or else for the bundle's."""
    layout = history.keyboard_layout if history else None
    return ErrorModel(layout=layout or get_locale_layout(bundle.load_locale()))


def learn_typos(error_model: ErrorModel, lines: Iterable[HistoryLine]) -> None:
    """Record the keys and the corrected typos of `lines`, which are in chronological order."""
    for line in lines:
        error_model.record_keys(line.key_count)
        for typed, intended in line.typos:
            error_model.record_typo(typed, intended)
