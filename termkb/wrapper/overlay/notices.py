"""termkb's messages to the user, which are displayed below the input line."""

from collections.abc import Iterable
lazy from textwrap import wrap

from termkb.frontend.key_recorder import CONTROL_CHARACTER
from termkb.server.protocol import Notice

_MAX_QUOTED_PROMPT_LENGTH = 30
_MIN_WRAP_WIDTH = 20


class NoticeQueue:
    """A persistent notice is also printed into the scrollback, and is never repeated."""

    def __init__(self) -> None:
        self._seen_persistent_texts: set[str] = set()
        self._pending_notices: list[Notice] = []
        self._visible_texts: list[str] = []
        self._unprinted_texts: list[str] = []

    def add_notice(self, notice: Notice) -> None:
        text = CONTROL_CHARACTER.sub(" ", notice.text)
        if text in self._seen_persistent_texts:
            return
        self._pending_notices.append(notice._replace(text=text))
        if notice.is_persistent:
            self._seen_persistent_texts.add(text)
            self._unprinted_texts.append(text)

    def show_pending(self) -> list[str]:
        """Make the pending notices visible, and return the text of all visible ones."""
        self._visible_texts += [notice.text for notice in self._pending_notices]
        self._pending_notices.clear()
        return self._visible_texts.copy()

    def clear_visible(self) -> None:
        self._visible_texts.clear()

    def pop_persistent_text(self) -> str:
        """Return the unprinted persistent notices, as rows to insert after an entered line."""
        self._pending_notices = [
            notice for notice in self._pending_notices if not notice.is_persistent
        ]
        texts, self._unprinted_texts = self._unprinted_texts, []
        return "".join(f"{text}\r\n" for text in texts)


def format_diagnostics(suppressions: Iterable[tuple[str, str]], column_count: int) -> str:
    """Return the report for `termkb doctor`. Each of `suppressions` is a prompt and a reason."""
    messages = [
        f"silent at {repr(prompt[-_MAX_QUOTED_PROMPT_LENGTH:]) if prompt else 'a line'}: {reason}"
        for prompt, reason in suppressions
    ]
    return "".join(
        f"{row}\r\n"
        for message in dict.fromkeys(messages or ["not silent at any prompt so far"])
        for row in wrap(message, max(column_count, _MIN_WRAP_WIDTH), subsequent_indent="  ")
    )
