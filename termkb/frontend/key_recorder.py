"""Text edits, and the record of the keys and impressions of one line."""

import re
import time
import unicodedata
from typing import NamedTuple

from termkb.frontend.suggestion_set import SuggestionSet
from termkb.keystrokes import AcceptTarget, Impression, Key
from termkb.suggestion import CLOSING_PUNCTUATION
from termkb.text.prefix_search import get_common_prefix_length

#: Characters that a program would interpret as commands, or that no encoding can represent.
CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
#: Each impression holds five copies of the text, so memory use is quadratic in the line length.
_MAX_IMPRESSION_TEXT_LENGTH = 1000
#: The Unicode categories of combining marks and joiners.
_ZERO_WIDTH_CATEGORIES = ("Mn", "Me", "Cf")


class TextEdit(NamedTuple):
    """Removes `erased`, which is directly before the cursor, and then inserts `added`."""

    erased: str
    added: str

    @classmethod
    def from_texts(cls, before: str, after: str) -> TextEdit:
        """Return the shortest edit that turns `before` into `after`."""
        prefix_length = get_common_prefix_length(before, after)
        return cls(before[prefix_length:], after[prefix_length:])

    def apply_to(self, text: str) -> str:
        return text[: len(text) - len(self.erased)] + self.added

    @property
    def is_typeable(self) -> bool:
        """Whether its keystrokes have the same effect in every line editor, and execute nothing.

        Editors differ in how many backspaces erase a combining mark or a joiner.
        """
        if any(unicodedata.category(char) in _ZERO_WIDTH_CATEGORIES for char in self.erased):
            return False
        return not CONTROL_CHARACTER.search(self.erased + self.added)

    def to_keystrokes(self, backspace: str = "\x7f") -> str:
        """Return the input that applies this edit in a program whose erase key is `backspace`."""
        return backspace * len(self.erased) + self.added


class KeyRecorder:
    """Collects `keys` and `impressions` for `Engine.learn`. Create one for each line.

    Its methods also compute the edits of accepts, undos and typed punctuation.
    """

    def __init__(self, *, is_prose: bool = False) -> None:
        self.keys: list[Key] = []
        self.impressions: list[Impression] = []
        self.is_prose = is_prose
        self._start_time = 0.0

    @property
    def can_undo(self) -> bool:
        return self._build_undo_edit() is not None

    def record_impression(self, suggestions: SuggestionSet) -> None:
        """Record the displayed `suggestions`, replacing the last record if it has the same text."""
        if suggestions.dialog:
            return
        if self.impressions and self.impressions[-1][0] == suggestions.text:
            self.impressions.pop()
        if len(suggestions.text) <= _MAX_IMPRESSION_TEXT_LENGTH:
            self.impressions.append(suggestions.to_impression())

    def record_character(self, character: str) -> TextEdit:
        """Record a typed `character`, and return its edit.

        In prose, closing punctuation replaces the trailing space of an accepted word.
        """
        erased = ""
        if self.is_prose and character in CLOSING_PUNCTUATION:
            accept_key = self._get_last_accept()
            erased = " " if accept_key and accept_key.added.endswith(" ") else ""
        self._append_key(Key(0, "type", character, erased))
        return TextEdit(erased, character)

    def record_erase(self, erased: str) -> None:
        self._append_key(Key(0, "erase", erased=erased))

    def record_other_key(self) -> None:
        """Record a key that the program handles, such as Tab, Up or a cursor move."""
        self._append_key(Key(0, "other"))

    def record_accept(self, suggestions: SuggestionSet, target: AcceptTarget) -> TextEdit | None:
        """Record and return the edit that accepts `target`, or None if it is empty or unsafe."""
        accepted_line = suggestions.get_accepted_line(target)
        edit = TextEdit.from_texts(suggestions.text, accepted_line)
        if not accepted_line or not edit.is_typeable:
            return None
        self._append_key(Key(0, "take", edit.added, edit.erased, target))
        return edit

    def record_undo(self) -> TextEdit | None:
        """Record and return the edit that reverts the last key, or None if it was no accept."""
        edit = self._build_undo_edit()
        if edit:
            self._append_key(Key(0, "undo", edit.added, edit.erased))
        return edit

    def _build_undo_edit(self) -> TextEdit | None:
        if not (accept_key := self._get_last_accept()):
            return None
        edit = TextEdit(erased=accept_key.added, added=accept_key.erased)
        return edit if edit.is_typeable else None

    def _get_last_accept(self) -> Key | None:
        """Return the last key if it accepted a suggestion."""
        return self.keys[-1] if self.keys and self.keys[-1].action == "take" else None

    def _append_key(self, key: Key) -> None:
        """Append `key` with its `elapsed_ms` set."""
        now = time.monotonic()
        if not self.keys:
            self._start_time = now
        self.keys.append(key._replace(elapsed_ms=round(1000 * (now - self._start_time))))
