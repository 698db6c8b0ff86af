"""Detects the further lines of a shell command, such as a here-document's body, at any depth.

A nested or remote shell sends no prompt markers, so the evidence is the text of the lines.
"""

import re
from collections import deque

lazy from termkb.text.shell_lexer import parse_line

_MAX_LINE_COUNT = 500
#: The default PS2 of POSIX shells, and zsh's, which names the open constructs.
_SECONDARY_PROMPT = (
    r"(?:(?:for|foreach|while|until|repeat|select|if|then|elif|else|case|function|subsh|cursh"
    r"|array|[db]?quote|cmd(?:and|or|subst)|(?:err)?pipe|heredocd?|brace(?:param)?|math|cond) ?)*> "
)
_COMPOUND_KEYWORD = (
    r"(?:^|[;&|({\n]|\b(?:do|then|else)\b)\s*"
    r"(?:(?P<opener>if|for|while|until|case|select)|fi|done|esac)(?![^\s;&|()<>])"
    r"|(?<![^\s)])(?P<brace>\{)(?!\S)|(?<![^\s;])\}"
)


class SubmittedLine:
    """One line of a shell command."""

    def __init__(self, text: str, is_partial: bool = False, prompt_id: str | None = None) -> None:
        #: As typed, until the caller replaces it with the echo.
        self.text = text
        #: Whether `text` lacks what a key such as Up inserted.
        self.is_partial = is_partial
        #: None if the line was typed where termkb tracks no prompt.
        self.prompt_id = prompt_id


class ContinuationDetector:
    """Retains the lines of the current command, to test whether its syntax is complete."""

    def __init__(self) -> None:
        self._lines: deque[SubmittedLine] = deque(maxlen=_MAX_LINE_COUNT)
        #: The id of the prompt at which the last command began.
        self._primary_prompt_id: str | None = None
        #: Whether the cursor may have moved to another shell since then.
        self.may_have_switched_shell = False

    def add_line(self, line: SubmittedLine, *, starts_command: bool) -> None:
        """Record `line`, learned or not. `starts_command` if it was entered at a primary prompt."""
        if starts_command:
            self.abandon_command()
            self._primary_prompt_id, self.may_have_switched_shell = line.prompt_id, False
        self._lines.append(line)

    def abandon_command(self) -> None:
        self._lines.clear()

    def is_continuation(self, prompt: str, prompt_id: str, *, follows_input: bool) -> bool:
        """Return whether a shell that shows `prompt` is reading more of the last command.

        `follows_input` is true if nothing was printed between the last line and `prompt`.
        """
        if self.may_have_switched_shell and re.fullmatch(_SECONDARY_PROMPT, prompt):
            return True
        if not self._lines:
            return False
        last_line = self._lines[-1]
        text = "\n".join(line.text for line in self._lines)
        if prompt_id == self._primary_prompt_id:  # PS2 may equal PS1
            return follows_input and "<<" in text and bool(parse_line(text).open_here_documents)
        if re.fullmatch(_SECONDARY_PROMPT, prompt):
            is_repeated = last_line.prompt_id == prompt_id
            return is_repeated or last_line.is_partial or _is_incomplete_command(text)
        # Output ends the command, so that a line that the lexer misreads cannot stop learning.
        return (follows_input or last_line.prompt_id is None) and _is_incomplete_command(text)


def _is_incomplete_command(text: str) -> bool:
    """Return whether `text` has an unterminated construct, including a compound command."""
    parsed = parse_line(text)
    if parsed.is_incomplete:
        return True
    for start, end in reversed(parsed.here_document_spans):
        text = text[:start] + text[end:]
    keywords = re.finditer(_COMPOUND_KEYWORD, text)
    return sum(1 if keyword.lastgroup else -1 for keyword in keywords) > 0
