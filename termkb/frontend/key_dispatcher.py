"""Decides which keys are termkb's, and what each one does. Every front end passes its keys here."""

from collections.abc import Callable
from functools import partial

from termkb.config.settings import Action, Config
from termkb.frontend.actions import FrontEnd, accept_suggestion, undo_accept
from termkb.frontend.dialogs import Dialog, ForgetDialog, SearchDialog
from termkb.frontend.key_bindings import ACCEPT_TARGET_BY_ACTION
from termkb.frontend.key_recorder import KeyRecorder
from termkb.frontend.suggestion_set import ForgetView, SuggestionSet
from termkb.frontend.suggestion_state import SuggestionState
from termkb.keystrokes import AcceptTarget, Key
from termkb.suggestion import Suggestion
from termkb.terminal.input_parser import KeyKind, KeyPress
from termkb.terminal.key_sequences import KEYS

#: Performs a key's action. If it returns False, nothing has changed and the key is the program's.
type KeyHandler = Callable[[], bool]

#: Esc and Ctrl-G, which close a dialog.
_CLOSE_KEYS = (b"\x1b", b"\x07")
_NEXT_MATCH_KEYS = KEYS["up"].sequences


class KeyDispatcher:
    """Applies keys to `front_end`, whose suggestions are those of `state`."""

    def __init__(self, front_end: FrontEnd, state: SuggestionState, config: Config) -> None:
        self._front_end = front_end
        self._state = state
        state.is_autocorrect_enabled = config.autocorrect
        #: Identifies the line at which the dialog was opened.
        self._dialog_recorder: KeyRecorder | None = None
        #: The accept of a search match, which is no correction although it erases text.
        self._search_accept_key: Key | None = None
        self._last_autocorrection: tuple[Key, str] | None = None
        #: The words whose autocorrection the user has reverted.
        self._protected_words: set[str] = set()

    def dispatch_key(self, key_press: KeyPress, action: Action | None) -> bool:
        """Handle `key_press`, which is bound to `action`. Return False if it is the program's."""
        if handler := self.find_handler(key_press, action):
            return handler()
        self.observe_program_key(key_press.kind)
        return False

    def observe_program_key(self, kind: KeyKind) -> None:
        """Close the dialog for a key that the program gets, unless it edits the search text."""
        is_search_edit = kind in ("text", "erase", "kill")
        if not (is_search_edit and isinstance(self.get_dialog(), SearchDialog)):
            self._state.set_dialog(None)

    def find_handler(self, key_press: KeyPress, action: Action | None) -> KeyHandler | None:
        """Return the function that handles `key_press`, or None. This changes no state."""
        if action == "pause":
            return self._toggle_pause
        if action == "keypad":
            return self._front_end.toggle_keypad
        if dialog := self.get_dialog():
            return self._find_dialog_handler(dialog, key_press, action)
        if not (recorder := self._front_end.get_recorder()):
            return None
        if action == "search":
            return partial(self._open_dialog, SearchDialog())
        if action == "undo" or (key_press.kind == "erase" and self._has_corrected(recorder)):
            return self._undo_accept if recorder.can_undo else None
        if action is None and key_press.text != " ":
            return None
        suggestions = self._front_end.get_acceptable_suggestions()
        if action is None:
            return self._find_autocorrection_handler(suggestions)
        if action == "forget" and suggestions.top_line:
            return partial(self._open_dialog, ForgetDialog(suggestions))
        target = self._resolve_target(action, suggestions)
        return partial(self.select_target, target) if target else None

    def select_target(self, target: AcceptTarget) -> bool:
        """Accept `target`, or select it in the forget dialog. Return False if it is empty."""
        dialog, suggestions = self.get_dialog(), self._get_selectable_suggestions()
        if not suggestions.get_accepted_line(target):
            return False
        if isinstance(dialog, ForgetDialog):
            dialog.select_target(target)
            self._front_end.update_frame()
            return True
        if not accept_suggestion(self._front_end, suggestions, target):
            return False
        if dialog and self._dialog_recorder:
            self._search_accept_key = self._dialog_recorder.keys[-1]
        self._state.set_dialog(None)
        return True

    def get_dialog(self) -> Dialog | None:
        """Return the dialog that is open at the current line."""
        is_current = self._front_end.get_recorder() is self._dialog_recorder
        return self._state.dialog if is_current else None

    def _get_selectable_suggestions(self) -> SuggestionSet:
        dialog, suggestions = self.get_dialog(), self._front_end.get_acceptable_suggestions()
        if isinstance(dialog, ForgetDialog):  # its question may have taken the strip's only row
            return dialog.suggestions
        # A frame from before the search has no matches.
        return suggestions if suggestions.dialog or not dialog else SuggestionSet()

    def _resolve_target(self, action: Action, suggestions: SuggestionSet) -> AcceptTarget | None:
        """Return what `action` accepts. If slot 1 is empty, its key takes the next suggestion."""
        if not (target := ACCEPT_TARGET_BY_ACTION.get(action)):
            return None
        targets: list[AcceptTarget] = [target]
        if target == "1" and (self.get_dialog() or not self._front_end.has_program_menu()):
            targets += ["2", "3", "ghost"]
        return next(filter(suggestions.get_accepted_line, targets), None)

    # Dialogs

    def _find_dialog_handler(
        self, dialog: Dialog, key_press: KeyPress, action: Action | None
    ) -> KeyHandler | None:
        if not self._state.is_dialog_visible:
            return None
        is_search, is_enter = isinstance(dialog, SearchDialog), key_press.kind == "enter"
        if action == dialog.request.kind or (is_search and key_press.key in _NEXT_MATCH_KEYS):
            return partial(self._select_next, dialog)
        # Enter must not run the search text, even while there is no match to accept.
        if is_search and (is_enter or action == "ghost"):
            return partial(self._select_in_dialog, "first")
        if action and action in ACCEPT_TARGET_BY_ACTION:
            return partial(self._select_in_dialog, action)
        if isinstance(dialog, ForgetDialog) and key_press.text in ("y", "Y"):
            return partial(self._confirm_forget, dialog)
        is_refusal = not is_search and (is_enter or key_press.text in ("n", "N"))
        is_close = is_refusal or action is not None or key_press.key in _CLOSE_KEYS
        return self._close_dialog if is_close else None

    def _open_dialog(self, dialog: Dialog) -> bool:
        self._dialog_recorder = self._front_end.get_recorder()
        if self._dialog_recorder and isinstance(dialog, SearchDialog):
            self._dialog_recorder.record_other_key()
        self._state.set_dialog(dialog)
        self._front_end.update_frame()
        return True

    def _close_dialog(self) -> bool:
        self._state.set_dialog(None)
        self._front_end.update_frame()
        return True

    def _select_next(self, dialog: Dialog) -> bool:
        dialog.select_next()
        self._front_end.update_frame()
        return True

    def _select_in_dialog(self, action: Action) -> bool:
        if target := self._resolve_target(action, self._get_selectable_suggestions()):
            self.select_target(target)
        return True

    def _confirm_forget(self, dialog: ForgetDialog) -> bool:
        """Erase the selected line, provided that it is on screen."""
        view, line = self._front_end.get_acceptable_suggestions().dialog, dialog.selected_line
        if not isinstance(view, ForgetView) or line is None or view.line != line:
            return True
        if not line:
            return self._close_dialog()
        self._state.set_dialog(None)
        self._front_end.request_forget(line)
        return True

    def _toggle_pause(self) -> bool:
        self._state.set_dialog(None)
        return self._front_end.toggle_pause()

    # Corrections

    def _has_corrected(self, recorder: KeyRecorder) -> bool:
        """Return whether the last key replaced typed text, other than a keypad's digits."""
        if not recorder.can_undo or self._front_end.keypad.is_enabled:
            return False
        return bool(recorder.keys[-1].erased) and recorder.keys[-1] is not self._search_accept_key

    def _undo_accept(self) -> bool:
        recorder = self._front_end.get_recorder()
        if recorder and self._last_autocorrection:
            accept_key, word = self._last_autocorrection
            if recorder.keys[-1] is accept_key:
                self._protected_words.add(word)
        return undo_accept(self._front_end)

    def _find_autocorrection_handler(self, suggestions: SuggestionSet) -> KeyHandler | None:
        recorder, (word, _) = self._front_end.get_recorder(), suggestions.autocorrection
        if not word or word in self._protected_words or self._front_end.keypad.is_enabled:
            return None
        is_typed = recorder and recorder.keys and recorder.keys[-1].action == "type"
        return partial(self._apply_autocorrection, suggestions) if is_typed else None

    def _apply_autocorrection(self, suggestions: SuggestionSet) -> bool:
        text, (word, correction) = suggestions.text, suggestions.autocorrection
        slots = (Suggestion(len(text) - len(word), correction + " "),)
        if not accept_suggestion(self._front_end, SuggestionSet(text, slots=slots), "1"):
            return False
        if recorder := self._front_end.get_recorder():
            self._last_autocorrection = recorder.keys[-1], word
        return True
