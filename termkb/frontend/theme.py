"""The colors and symbols of termkb's text on the current terminal."""

import locale
import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from termkb.config.settings import ColorRole, Config
from termkb.frontend.key_recorder import CONTROL_CHARACTER
from termkb.terminal.colors import parse_style
from termkb.terminal.escape import RESET_ATTRIBUTES, format_graphic_rendition

#: Under NO_COLOR, these attributes distinguish termkb's text from the user's.
_MONOCHROME_SGR: Mapping[ColorRole, str] = {"ghost": "2;4", "key": "1", "correction": "4"}
_FOREGROUND_COLOR_SGR = re.compile(r"[39]\d|38;5;\d+")


class Span(NamedTuple):
    role: ColorRole
    text: str


class Theme:
    """The colors of `config`, subject to NO_COLOR. `supports_unicode` defaults to the locale's."""

    def __init__(self, config: Config, *, supports_unicode: bool | None = None) -> None:
        self.supports_unicode = _is_utf8_locale() if supports_unicode is None else supports_unicode
        self.ellipsis = "…" if self.supports_unicode else ".."
        use_color = not os.environ.get("NO_COLOR")
        #: The SGR parameters of each role.
        self.sgr_by_role: Mapping[ColorRole, str] = {
            role: parse_style(style, use_color=use_color) or _MONOCHROME_SGR.get(role, "")
            for role, style in config.colors.items()
        }

    def sanitize_text(self, text: str) -> str:
        """Replace the control characters in `text`, and those that the terminal cannot display."""
        text = CONTROL_CHARACTER.sub(" ", text)
        return text if self.supports_unicode else text.encode("ascii", "replace").decode()

    def render_spans(self, spans: Iterable[Span]) -> str:
        """Return `spans` with SGR sequences, starting and ending with the default attributes."""
        chunks = []
        current_sgr = ""
        for role, text in spans:
            sgr = self.sgr_by_role[role]
            if sgr != current_sgr:
                reset = "0;" if _is_reset_needed(current_sgr, sgr) else ""
                chunks.append(format_graphic_rendition(reset + sgr))
                current_sgr = sgr
            chunks.append(text)
        return "".join(chunks) + (RESET_ATTRIBUTES if current_sgr else "")


def _is_reset_needed(current_sgr: str, next_sgr: str) -> bool:
    """Return whether attributes of `current_sgr` could stay in effect after `next_sgr`."""
    if not current_sgr or not next_sgr:
        return False
    return not all(map(_FOREGROUND_COLOR_SGR.fullmatch, (current_sgr, next_sgr)))


def _is_utf8_locale() -> bool:
    # Python coerces the C locale to C.UTF-8 unless LC_ALL sets it, which suits ssh logins that
    # pass no locale.
    return locale.getencoding().lower().replace("-", "") == "utf8"
