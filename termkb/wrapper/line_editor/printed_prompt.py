"""Extracts the prompt of a program without a line editor: its unterminated last line of output."""

import re
from typing import NamedTuple

from termkb.frontend.key_recorder import CONTROL_CHARACTER
from termkb.text.prompt_patterns import is_secret_prompt

_SGR_SEQUENCE = re.compile(r"\x1b\[[\d;]*m")
#: Window titles, mode changes and erasures, which a pager or an editor emits as it exits.
_NON_PRINTING_SEQUENCE = re.compile(
    r"\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\x1b\[(?:[?>][\d;]*[hlm]|[\d;]*[JKt])|\x1b(?:[=>]|\(B)"
    r"|[\x01\x02\a]"
)
#: Cursor home, as `clear` sends it, or leaving the alternate screen. Earlier output is not visible.
_SCREEN_RESET = re.compile(r"\x1b\[(?:H|\?1049l)")
_CSI_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


class PrintedPrompt(NamedTuple):
    #: With its SGR sequences.
    styled_text: str
    text: str
    preceding_output: str


def parse_printed_prompt(output: str) -> PrintedPrompt | None:
    """Return the prompt at the end of `output`.

    Return None if it asks for a secret, or if it moves the cursor and so cannot be redrawn.
    """
    visible_output = _NON_PRINTING_SEQUENCE.sub("", _SCREEN_RESET.split(output)[-1])
    preceding_output, _, last_line = visible_output.rpartition("\n")
    preceding_output = _CSI_SEQUENCE.sub("", preceding_output).replace("\r", "")
    styled_text = last_line.rpartition("\r")[2].expandtabs()
    text = _SGR_SEQUENCE.sub("", styled_text)
    label = text if text.strip() else preceding_output.rpartition("\n")[2]
    if is_secret_prompt(label) or CONTROL_CHARACTER.search(text):
        return None
    return PrintedPrompt(styled_text, text, preceding_output)
