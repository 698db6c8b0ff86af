"""Tells the user, once ever, why termkb stays silent where they can change that."""

from collections import Counter
from collections.abc import Iterable, MutableSequence

from termkb.history.known_prompts import compute_prompt_id, load_known_prompts
from termkb.server.protocol import PromptRecognized, Request
from termkb.wrapper.shell_integration.history_policy import DISABLED_REASONS
from termkb.wrapper.tracking.prompt_detector import NO_PROMPT_REASON, QUESTION_REASON

#: A script's question, or a briefly disabled history, affects fewer lines than this.
_MIN_LINE_COUNT = 3
_MAX_QUOTED_PROMPT_LENGTH = 30


class SilenceHints:
    """A hint's checksum is saved among the known prompts, through `requests`."""

    def __init__(self, requests: MutableSequence[Request]) -> None:
        self._requests = requests
        self._checked_hints: set[str] = set()
        self._pending_hints: list[str] = []

    def check_suppressions(self, suppressions: Iterable[tuple[str, str]]) -> None:
        """Queue a hint for each cause that recurs in `suppressions`, the prompts and reasons."""
        hint_counts = Counter(_format_hint(prompt, reason) for prompt, reason in suppressions)
        for hint, line_count in hint_counts.items():
            if hint and line_count >= _MIN_LINE_COUNT and hint not in self._checked_hints:
                self._checked_hints.add(hint)
                if (hint_id := compute_prompt_id("hint", hint)) not in load_known_prompts():
                    self._requests.append(PromptRecognized(hint_id))
                    self._pending_hints.append(hint)

    def pop_hints(self) -> list[str]:
        hints, self._pending_hints = self._pending_hints, []
        return hints


def _format_hint(prompt: str, reason: str) -> str:
    """Return the message for a line that was ignored at `prompt`, or "" if there is no fix."""
    if reason in DISABLED_REASONS:
        return f"termkb: lines are {reason}"
    # A pager's or a menu's last row rarely ends with a space, and a progress line is not repeated.
    is_prompt = prompt.endswith(" ") and bool(prompt.strip()) and prompt.isprintable()
    if reason not in (NO_PROMPT_REASON, QUESTION_REASON) or not is_prompt:
        return ""
    return (
        f"termkb was silent at {prompt[-_MAX_QUOTED_PROMPT_LENGTH:]!r}. For suggestions there, "
        "run `termkb config --edit` and name it under [prompts]."
    )
