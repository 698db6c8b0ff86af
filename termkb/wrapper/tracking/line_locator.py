"""Finds an input line by its typed text, which ends at the caret, when its prompt is not known."""

from collections.abc import Iterable, Iterator

from termkb.terminal.width import get_display_width
from termkb.text.prompt_patterns import is_repl_prompt, is_secret_prompt
from termkb.wrapper.tracking.input_area import InputArea
from termkb.wrapper.tracking.input_line import InputLine
from termkb.wrapper.tracking.screen_text import LineQuery, iter_line_candidates

#: One character may be what a masked prompt reveals, or a coincidence.
_MIN_TYPED_LENGTH = 2
_PROMPT_SUFFIX_LENGTH = 2


def verify_line(line: InputLine, area: InputArea) -> None:
    """Verify the echo of `line`, following its prompt if the program has changed that."""
    line.verify_echo(iter_line_candidates(area, line.query))
    if line.text is None and area.kind != "box":
        candidates = iter_line_candidates(area, LineQuery(""))
        if relocate_prompt(line, (candidate.before_cursor for candidate in candidates)):
            line.verify_echo(iter_line_candidates(area, line.query))


def relocate_prompt(line: InputLine, screen_texts: Iterable[str]) -> bool:
    """Give `line` the prompt that precedes its text in one of `screen_texts`, if it has changed."""
    typed_text, old_prompt = line.assumed_text, line.prompt.text
    if not typed_text or not old_prompt:
        return False
    for text in screen_texts:
        prompt = text.removesuffix(typed_text)
        if prompt in (text, old_prompt):
            continue
        if prompt.startswith(old_prompt):  # the addition could be typeahead, or not yet erased
            is_redrawn = line.is_echo_verified and not line.has_erased
        else:
            is_redrawn = line.is_echo_verified or len(typed_text) >= _MIN_TYPED_LENGTH
        is_prompt = is_repl_prompt(prompt) or prompt.endswith(old_prompt[-_PROMPT_SUFFIX_LENGTH:])
        if (
            is_redrawn
            and is_prompt
            and (line.prompt.is_hooked_shell or not is_secret_prompt(prompt))
        ):
            line.prompt = line.prompt._replace(text=prompt)
            return True
    return False


def iter_typed_suffixes(area: InputArea, typed_text: str) -> Iterator[str]:
    """Yield each suffix of `typed_text` that ends at the caret, longest first."""
    screen_text = area.get_text_before_cursor()
    for length in range(min(len(typed_text), len(screen_text)), _MIN_TYPED_LENGTH - 1, -1):
        if screen_text.endswith(suffix := typed_text[-length:]):
            yield suffix


def remove_input(area: InputArea, text: str) -> InputArea | None:
    """Return a copy of `area` as it was before `text`, or None unless that ends at the caret."""
    if not area.get_text_before_cursor().endswith(text):
        return None
    row_offset, x = divmod(area.x - get_display_width(text), area.columns)
    if (y := area.y + row_offset) < 0:
        return None
    return area.copy_up_to(x, y)
