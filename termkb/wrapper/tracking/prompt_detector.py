"""Decides whether the text before the cursor is a prompt at which termkb may track input."""

import os
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from termkb.history.known_prompts import compute_prompt_id
from termkb.profiles import (
    find_configured_profile,
    get_program_name,
    is_chat_command,
    is_editor_command,
    is_remote_command,
    resolve_profile,
)
from termkb.text.prompt_patterns import (
    has_secret_label,
    is_ambiguous_prompt,
    is_arrow_prompt,
    is_chat_placeholder,
    is_chat_prompt,
    is_default_prompt,
    is_question,
    is_repl_prompt,
    is_secret_prompt,
)
from termkb.wrapper.foreground_process import ForegroundProcess, ProgramInfo
from termkb.wrapper.tracking.input_area import InputArea
from termkb.wrapper.tracking.input_line import DetectedPrompt, MatchLevel
from termkb.wrapper.tracking.screen_text import count_menu_rows, read_footer_rows, read_label
lazy from termkb.wrapper.tracking.area_rules import (
    has_footer,
    is_empty_box,
    is_pane_prompt,
    is_picker,
)
lazy from termkb.wrapper.tracking.box_text import read_placeholder

# Why a prompt is rejected. `termkb doctor` prints these.
SECRET_REASON = "it asks for a secret"
BUSY_REASON = "the program was not waiting for input"
NO_PROMPT_REASON = "not a REPL's prompt; name it under [prompts] in the config"
QUESTION_REASON = "it matches a question; if it is a REPL's, name it under [prompts] in the config"
FULLSCREEN_REASON = "the screen is an editor's, a pager's or a menu's"
TYPEAHEAD_REASON = "keys were typed before it appeared"
#: Profiles that are selected by the name of a REPL's executable, never by that of a script.
_REPL_PROFILES = ("sql", "node")
_SECONDARY_PROMPT = re.compile(r"[a-z ]*> ")


class PromptHints(NamedTuple):
    """What the output so far indicates about the next prompt."""

    #: Whether bracketed paste is enabled, as line editors request.
    has_line_editor: bool = False
    #: The source of the OSC 133 prompt marker since the last Enter; "own" for termkb's shell hook.
    #: A "foreign" marker is weaker evidence: fish 4 also sends one before the prompt of `read`.
    marker: Literal["", "own", "foreign"] = ""
    #: Whether no line was entered since the last "own" marker. fish sends none after Ctrl-C.
    is_hook_current: bool = False
    #: The local directory from the last OSC 7 marker.
    directory: str | None = None
    #: Set if the echo of suppressed keys may be part of the text before the cursor.
    requires_known_prompt: bool = False
    #: The prompt at which the last line was entered, if that line was a secret.
    answered_secret_prompt: str = ""


class PromptDetector:
    """Classifies prompts by their text, the terminal mode and the foreground process."""

    def __init__(
        self,
        foreground: ForegroundProcess,
        known_prompt_ids: set[str],
        configured_prompts: Mapping[str, str],
        forced_profile: str | None = None,
    ) -> None:
        """`configured_prompts` is the `[prompts]` table. `forced_profile` applies to any prompt."""
        self.known_prompt_ids = known_prompt_ids
        self._foreground = foreground
        self._configured_prompts = configured_prompts
        self._forced_profile = forced_profile
        self._last_profile = "shell"
        self._has_seen_nonempty_prompt = False
        # The process group and the id of the last prompt with termkb's own marker.
        self._shell_group_id = 0
        self._shell_prompt_id = ""

    def detect_prompt(self, area: InputArea, hints: PromptHints) -> DetectedPrompt | str:
        """Return the prompt at the caret, or the reason why input is not tracked there."""
        if area.kind == "none":
            return FULLSCREEN_REASON
        if area.kind == "box":
            return self._detect_box_prompt(area, hints)
        return self._detect_line_prompt(area, hints)

    def _detect_line_prompt(self, area: InputArea, hints: PromptHints) -> DetectedPrompt | str:
        text = area.get_text_before_cursor()
        mode = self._foreground.get_terminal_mode()
        has_own_marker = hints.marker == "own"
        label = "" if has_own_marker else read_label(area)
        if label == hints.answered_secret_prompt:
            label = ""
        if mode.is_password_mode or _is_secret_request(text, label, has_own_marker=has_own_marker):
            return SECRET_REASON
        is_configured = self._is_configured(text)
        is_prompt_text = (
            is_configured or is_repl_prompt(text) or (has_own_marker and bool(text.strip()))
        )
        if not (is_prompt_text or self._is_fallback_prompt(text, hints, mode.canonical)):
            return NO_PROMPT_REASON

        program = self._foreground.get_program()
        profile = resolve_profile(program.argv, text, self._configured_prompts, self._last_profile)
        prompt_id = compute_prompt_id(profile, text)
        is_chat = is_chat_command(program.argv)
        is_configured |= is_chat and is_arrow_prompt(text[-2:])
        if area.kind == "pane" and (
            is_editor_command(program.argv)
            or not is_pane_prompt(area, text)
            or (has_footer(area) and not is_configured)
        ):
            return FULLSCREEN_REASON
        if is_arrow_prompt(text) and not has_own_marker and is_picker(area):
            return FULLSCREEN_REASON
        if mode.canonical:
            is_reading = self._foreground.is_reading()
            if is_reading is False or not (text or program.is_wrapped):
                return BUSY_REASON
            if not (text or is_reading or (profile == "prose" and not is_chat)):
                return NO_PROMPT_REASON
            is_trusted = bool(is_reading) or not text
        else:
            is_trusted = hints.has_line_editor
        is_trusted = is_trusted or is_configured or is_default_prompt(text)
        if hints.requires_known_prompt and prompt_id not in self.known_prompt_ids:
            return TYPEAHEAD_REASON
        is_default_repl_prompt = resolve_profile((), text) != "shell"
        is_trusted |= profile == "sql" == resolve_profile((), text)  # a SQL client's default prompt
        if not (is_configured or is_default_repl_prompt or has_own_marker):
            if is_question(text, label):
                return QUESTION_REASON
            # A script blocks on an answer as a REPL does, but only a REPL's prompt reappears.
            is_trusted &= profile in _REPL_PROFILES or not is_ambiguous_prompt(text)
            # In a pane, a line editor's modes may be those of the multiplexer or of an editor.
            is_trusted &= area.kind != "pane" or is_repl_prompt(text)

        match_level: MatchLevel = "trusted" if is_trusted else "unproven"
        if prompt_id in self.known_prompt_ids or (hints.marker and is_prompt_text and is_trusted):
            match_level = "known"
        if has_own_marker:
            self._shell_group_id, self._shell_prompt_id = self._foreground.get_group_id(), prompt_id
        return DetectedPrompt(
            text=text,
            right_prompt=area.row.get_undimmed_text(area.x).strip(),
            match_level=match_level,
            prompt_id=prompt_id,
            profile=self._forced_profile or profile,
            cwd=_resolve_working_directory(program, hints),
            is_canonical=mode.canonical,
            is_continuation=self._is_secondary_prompt(text, prompt_id),
            is_hooked_shell=hints.is_hook_current and program.is_wrapped,
            argv=program.argv,
            process_id=program.process_id,
            area_kind=area.kind,
            has_footer=bool(read_footer_rows(area)),
            menu_row_count=count_menu_rows(area),
        )

    def _detect_box_prompt(self, box: InputArea, hints: PromptHints) -> DetectedPrompt | str:
        """Return the prompt of an empty text box. Its text may be only the box's padding."""
        text, label = box.row.get_text(0, box.x), read_label(box.output_grid)
        caption = f"{box.title} {read_placeholder(box)}".strip()
        if is_secret_prompt(f"{caption} {text}") or has_secret_label("", label):
            return SECRET_REASON
        program = self._foreground.get_program()
        if is_editor_command(program.argv) or not is_empty_box(box) or is_picker(box):
            return FULLSCREEN_REASON
        profiles = (find_configured_profile(s, self._configured_prompts) for s in (text, caption))
        configured_profile = next(filter(None, profiles), None)
        is_named = bool(configured_profile) or is_chat_prompt(text)
        is_plain = is_arrow_prompt(text) or (box.is_bordered and not text.strip())
        if not (is_named or is_plain or is_repl_prompt(text)):
            return NO_PROMPT_REASON

        is_named |= is_plain and (is_chat_command(program.argv) or self._forced_profile == "prose")
        has_arrow = box.is_bordered and is_arrow_prompt(text)
        is_chat = is_named or has_arrow or is_chat_placeholder(caption)
        # A chat's last message may well be a question, but a form's label ends in a colon.
        if not is_named and (label.endswith(":") or (not is_chat and is_question("> ", label))):
            return QUESTION_REASON
        prompt_profile = resolve_profile((), text.lstrip())
        profile = configured_profile or ("prose" if prompt_profile == "shell" else prompt_profile)
        # Each field of a form has to prove itself, by reappearing empty after a line.
        identity = "" if is_chat else f"{get_program_name(program.argv)} {caption}"
        prompt_id = compute_prompt_id(profile, f"box {box.is_bordered} {identity} {text.strip()}")
        is_known = prompt_id in self.known_prompt_ids
        if hints.requires_known_prompt and not (is_known or is_named or is_plain):
            return TYPEAHEAD_REASON
        return DetectedPrompt(
            text=text,
            right_prompt="",
            match_level="known" if is_known else "trusted" if is_chat else "unproven",
            prompt_id=prompt_id,
            profile=self._forced_profile or profile,
            cwd=_resolve_working_directory(program, hints),
            is_canonical=False,
            argv=program.argv,
            process_id=program.process_id,
            area_kind="box",
            has_footer=bool(read_footer_rows(box)),
            menu_row_count=count_menu_rows(box),
        )

    def record_verified_prompt(self, prompt: DetectedPrompt) -> None:
        """Make `prompt` known, because a line was completely echoed at it."""
        self.known_prompt_ids.add(prompt.prompt_id)
        self._last_profile = prompt.profile
        self._has_seen_nonempty_prompt |= bool(prompt.text)

    def _is_configured(self, text: str) -> bool:
        """Return whether the config names the prompt `text`, or it is a chat's by default."""
        return is_chat_prompt(text) or bool(find_configured_profile(text, self._configured_prompts))

    def _is_fallback_prompt(self, text: str, hints: PromptHints, is_canonical: bool) -> bool:
        """Return whether `text` may be a prompt although it matches no prompt pattern."""
        if is_canonical:
            # A program that prints prompts is reading something else when it prints none.
            return not text and not self._has_seen_nonempty_prompt
        return hints.has_line_editor and text.endswith(" ") and bool(text.strip())

    def _is_secondary_prompt(self, text: str, prompt_id: str) -> bool:
        """Return whether a shell with termkb's hook has printed `text`, such as `> `, as PS2."""
        return (
            bool(_SECONDARY_PROMPT.fullmatch(text))
            and prompt_id != self._shell_prompt_id
            and self._foreground.get_group_id() == self._shell_group_id
        )


def _is_secret_request(text: str, label: str, *, has_own_marker: bool) -> bool:
    """Return whether the prompt `text`, or the `label` above it, asks for a secret."""
    if has_secret_label(text, label):
        return True
    # A shell's primary prompt may display a branch or a directory named `token`.
    is_shell_prompt = has_own_marker and not text.rstrip().endswith(":")
    return not is_shell_prompt and is_secret_prompt(text)


def _resolve_working_directory(program: ProgramInfo, hints: PromptHints) -> str | None:
    """Return the directory that the shell reported, else that of `program`; None if remote."""
    if is_remote_command(program.argv):
        return None
    reported = hints.directory if hints.marker else None
    return reported if reported and os.path.isabs(reported) else program.cwd
