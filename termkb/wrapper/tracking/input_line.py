"""One input line: the text that its keys should have produced, verified against the echo.

The class exposes only text that the program has displayed. That invariant, not the terminal's
mode, keeps a hidden password out of suggestions and logs.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from termkb.frontend.key_recorder import KeyRecorder, TextEdit
from termkb.terminal.input_parser import KeyKind
from termkb.text.prefix_search import get_common_prefix_length
from termkb.wrapper.tracking.input_area import AreaKind
from termkb.wrapper.tracking.screen_text import LineCandidate, LineQuery

#: What password prompts echo in place of a character.
_MASK_CHARACTERS = "*•●·∙#"
#: Excludes `#`, which also begins a comment.
_MASK_PREFIXES = tuple(_MASK_CHARACTERS.removesuffix("#"))

#: When suggestions appear at a prompt. "known": even on the empty line. "trusted": once the echo
#: is verified. "unproven": never, and the line is learned only if the prompt reappears.
type MatchLevel = Literal["known", "trusted", "unproven"]


class DetectedPrompt(NamedTuple):
    """A prompt at which termkb tracks input."""

    text: str
    #: The text to the right of the cursor before the first key, such as zsh's RPROMPT.
    right_prompt: str
    match_level: MatchLevel
    #: Identifies the prompt and its profile, whatever directory or counter it displays.
    prompt_id: str
    profile: str
    #: None if the directory is unknown or on another machine.
    cwd: str | None
    #: Whether the terminal is in canonical mode, so that the kernel edits and echoes the line.
    is_canonical: bool
    #: Whether a shell is reading a further line of a command or a here-document.
    is_continuation: bool = False
    #: Whether it is a prompt of the shell that has termkb's hook, not of a nested or remote one.
    is_hooked_shell: bool = False
    #: The foreground process.
    argv: Sequence[str] = ()
    process_id: int = 0
    area_kind: AreaKind = "line"
    #: Whether rows below the input were used before the first key, as by a toolbar.
    has_footer: bool = False
    #: How many of them could be mistaken for a menu's.
    menu_row_count: int = 0

    @property
    def needs_dock(self) -> bool:
        """Whether the rows below the input are the program's, so that the strip needs its own."""
        return self.area_kind != "line" or self.has_footer


class InputLine:
    """Predicts the line's text from its keys, and sets `text` when the screen confirms it.

    A key is opaque if only the screen shows its effect, as for Tab or an arrow key.
    """

    def __init__(self, prompt: DetectedPrompt) -> None:
        self.prompt = prompt
        self.recorder = KeyRecorder(is_prose=prompt.profile == "prose")
        #: The text before the cursor; None unless the screen reflects every key so far.
        self.text: str | None = None
        self.is_cursor_at_end = True
        self.has_input = False
        #: Whether the line must not be learned.
        self.is_private = prompt.is_continuation
        #: The kind of the last key; "text" for a character, a backspace or an accepted suggestion.
        self.last_key_kind: KeyKind = "text"
        #: Whether the program has echoed `_echo_probe`, and so is not masking the input.
        self.is_echo_verified = False
        #: The text before the cursor as predicted from the keys; None after an opaque key.
        self._expected_text: str | None = ""
        #: Like `_expected_text`, but assuming that a space does not expand an abbreviation, and
        #: set again when the screen shows the effect of an opaque key.
        self.assumed_text: str | None = ""
        #: The last value of `text` other than None, and the text after the cursor at that time.
        self.last_echo = LineCandidate("", "")
        #: The characters typed since the last opaque key.
        self._typed_suffix = ""
        #: The first two consecutively typed characters that are not both mask characters.
        self._echo_probe = ""
        #: Whether there has been no output since the last key.
        self._is_awaiting_output = False
        #: Whether an opaque key followed characters whose echo had not been verified.
        self._has_unverified_input = False
        self._may_have_moved_cursor = False
        self.has_erased = False
        self._may_be_in_command_mode = False

    @property
    def query(self) -> LineQuery:
        """Describes the line for a search on the screen."""
        verified_length = get_common_prefix_length(
            self._expected_text or "", self.last_echo.before_cursor
        )
        prompt = self.prompt
        return LineQuery(
            prompt.text, bool(prompt.right_prompt), self._expected_text, verified_length
        )

    @property
    def is_predictable(self) -> bool:
        """Whether the echo of the last key can be distinguished from a partial redraw."""
        return self._expected_text is not None or bool(self._typed_suffix)

    @property
    def is_in_modal_state(self) -> bool:
        """Whether the program may be in vi's command mode, in a search, or after a prefix key."""
        return self._may_be_in_command_mode or self.last_key_kind == "browse"

    @property
    def has_auto_space(self) -> bool:
        """Whether the line is prose that ends with the space inserted after an accepted word."""
        is_after_accept = self.recorder.can_undo and self.recorder.keys[-1].added.endswith(" ")
        return is_after_accept and self.prompt.profile == "prose"

    def record_edit(self, edit: TextEdit) -> None:
        """Record characters that the user, or an accepted suggestion, erased and inserted."""
        if self._may_be_in_command_mode or self._may_expand_abbreviation(edit):
            self._expected_text, self._typed_suffix = None, ""
        elif self.text is not None:
            self._expected_text = self.text
        if (expected := self._expected_text) is not None:
            self._expected_text = edit.apply_to(expected) if expected else edit.added
        if (assumed := self.assumed_text) is not None:
            self.assumed_text = edit.apply_to(assumed) if assumed else edit.added
        kept_length = max(len(self._typed_suffix) - len(edit.erased), 0)
        self._typed_suffix = self._typed_suffix[:kept_length] + edit.added
        if not self._echo_probe:
            probe = self._typed_suffix[:2]
            if len(probe) == 2 and probe.strip(_MASK_CHARACTERS):
                self._echo_probe = probe
        self.has_erased |= bool(edit.erased)
        self._mark_key_sent("text")

    def record_echoed_text(self, text: str) -> None:
        """Record `text`, which was typed and echoed before this line was found."""
        for character in text:
            self.record_edit(self.recorder.record_character(character))
        self.mark_output_received()

    def record_backspace(self) -> None:
        last_char = (self.text or self._expected_text or self._typed_suffix)[-1:]
        self.recorder.record_erase(last_char)
        if self.text == "":
            return
        if last_char and last_char.isascii():
            self.record_edit(TextEdit(last_char, ""))
        else:  # line editors differ in how much of a grapheme one backspace erases
            self._discard_prediction("text")

    def record_other_key(self, kind: KeyKind) -> None:
        """Record an opaque key."""
        self.recorder.record_other_key()
        # In canonical mode any other key becomes part of the line, echoed as text such as `^[[A`.
        self.is_private |= self.prompt.is_canonical and kind != "kill"
        self._may_have_moved_cursor = True
        self._may_be_in_command_mode |= kind == "escape"
        self._discard_prediction(kind)

    def mark_output_received(self) -> None:
        """Invalidate `text`, because the program's output may have changed the line."""
        self._is_awaiting_output = False
        self.text = None

    def verify_echo(self, candidates: Iterable[LineCandidate]) -> None:
        """Set `text` from the first of `candidates` that agrees with the keys, or to None."""
        self.text = None
        if self._is_awaiting_output:
            return
        for candidate in candidates:
            if self._matches_prediction(candidate.before_cursor):
                self._set_verified_text(candidate.before_cursor)
                self.last_echo = candidate
                self.is_cursor_at_end = not self._may_have_moved_cursor or (
                    candidate.after_cursor.strip() in ("", self.prompt.right_prompt)
                )
                if self._typed_suffix and self.is_cursor_at_end:
                    self._may_be_in_command_mode = False
                return
        if (text := self._get_canonical_mode_text()) is not None:
            self._set_verified_text(text)

    def find_submitted_text(self, candidates: Iterable[str]) -> str | None:
        """Return the first of `candidates` for the whole line that contains the typed input."""
        for text in candidates:
            if self.prompt.right_prompt:
                text = text.removesuffix("  " + self.prompt.right_prompt).rstrip()
            if self._contains_typed_input(text):
                self._check_echo_probe(text)
                return text
        return self._get_canonical_mode_text()

    def is_verified_input(self, text: str) -> bool:
        """Return whether `text`, which is on the screen, is the user's input and not a mask."""
        return self.is_echo_verified or (
            self.prompt.match_level == "known"
            and not self._has_unverified_input
            and not text.startswith(_MASK_PREFIXES)
        )

    def _may_expand_abbreviation(self, edit: TextEdit) -> bool:
        is_space = edit.added == " " and self.text is not None
        has_line_editor = not self.prompt.is_canonical and self.prompt.area_kind != "box"
        return is_space and self.is_echo_verified and has_line_editor

    def _matches_prediction(self, text: str) -> bool:
        if self._expected_text is None:
            return text.endswith(self._typed_suffix)
        return text == self._expected_text

    def _contains_typed_input(self, text: str) -> bool:
        if self._expected_text is None:
            return self._may_be_in_command_mode or self._typed_suffix.rstrip() in text
        expected = self._expected_text.rstrip()
        if self._may_have_moved_cursor:
            return text.startswith(expected)
        return text.rstrip() == expected

    def _get_canonical_mode_text(self) -> str | None:
        """Return the prediction if the echo may be wrong: the kernel cannot erase across a wrap."""
        is_prediction_valid = self.prompt.is_canonical and self.is_echo_verified
        return self._expected_text if is_prediction_valid and self.has_erased else None

    def _set_verified_text(self, text: str) -> None:
        self.text = self.assumed_text = text
        self._check_echo_probe(text)
        if self._typed_suffix and not self._may_be_in_command_mode:
            self._expected_text = text

    def _check_echo_probe(self, text: str) -> None:
        self.is_echo_verified |= bool(self._echo_probe) and self._echo_probe in text

    def _discard_prediction(self, kind: KeyKind) -> None:
        self._has_unverified_input |= self.text is None and bool(self._typed_suffix)
        self._expected_text, self.assumed_text, self._typed_suffix = None, None, ""
        self._mark_key_sent(kind)

    def _mark_key_sent(self, kind: KeyKind) -> None:
        self.last_key_kind = kind
        self.has_input = self._is_awaiting_output = True
        self.text = None
