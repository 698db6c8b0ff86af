"""Applies a keypad key to a front end's line."""

from collections.abc import Callable

from termkb.frontend.actions import FrontEnd, accept_suggestion
from termkb.frontend.key_recorder import TextEdit
from termkb.frontend.keypad import NO_EDIT
from termkb.frontend.suggestion_set import SuggestionSet


def handle_keypad_key(
    front_end: FrontEnd, key: str, text: str, get_suggestions: Callable[[], SuggestionSet | None]
) -> TextEdit | None:
    """Apply `key`, which `Keypad.handle_literal_key` has rejected, after `text`.

    A key that ends a word first accepts slot 1 of `get_suggestions()`. If that call returns None,
    because the response is pending, nothing changes and None is returned: call again later.
    Otherwise return the key's own edit, which may be empty.
    """
    keypad, recorder = front_end.keypad, front_end.get_recorder()
    if recorder is None:
        return NO_EDIT
    accept_edit = None
    if keypad.is_word_terminator(key, text):
        if (suggestions := get_suggestions()) is None:
            return None
        if accept_edit := accept_suggestion(front_end, suggestions, "1"):
            text = accept_edit.apply_to(text)
    edit = keypad.convert_key(key, text, recorder, has_accepted=accept_edit is not None)
    if edit != NO_EDIT:
        front_end.apply_edit(edit)
    return edit
