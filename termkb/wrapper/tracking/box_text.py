"""Reads the text of a box, which wraps at spaces, indents its rows, and may scroll."""

from collections.abc import Iterator, Sequence

from termkb.wrapper.tracking.input_area import InputArea

#: This many visible characters identify the end of a text whose start has scrolled out of view.
_MIN_SCROLLED_LENGTH = 8


def iter_box_texts(
    box: InputArea, prompt: str, expected_text: str | None, verified_length: int
) -> Iterator[str]:
    """Yield each interpretation of the text between `prompt` and the caret, most probable first.

    The screen does not show how many spaces a row break stands for, so `expected_text` decides.
    Its first `verified_length` characters were displayed earlier, and need not be visible now.
    """
    row_texts = [row.get_full_text() for row in box.rows[: box.y]] + [box.row.get_text(0, box.x)]
    label = prompt.strip()
    starts = [y for y, text in enumerate(row_texts) if text.lstrip().startswith(label)]
    interpretations = [
        [row_texts[y].lstrip().removeprefix(label), *row_texts[y + 1 :]]
        for y in (reversed(starts) if label else starts[:1])
    ]
    if expected_text and any(
        _displays_text(parts, expected_text, verified_length)
        for parts in (*interpretations, row_texts)
    ):
        yield expected_text
    for *full_parts, last_part in interpretations:
        yield " ".join([*filter(None, map(str.strip, full_parts)), last_part.lstrip()])


def read_text_after_caret(box: InputArea) -> str:
    """Return the text from the caret on, without a placeholder."""
    if read_placeholder(box):
        return ""
    rows_below = (row.get_undimmed_text().strip() for row in box.rows[box.y + 1 :])
    return " ".join([box.row.get_undimmed_text(box.x), *rows_below]).rstrip()


def read_placeholder(box: InputArea) -> str:
    """Return the dim text at the caret, whose first character a drawn caret may highlight."""
    is_dim = (
        box.row.get_text(box.x + 1).strip() and not box.row.get_undimmed_text(box.x + 1).strip()
    )
    return box.row.get_text(box.x).strip() if is_dim else ""


def _displays_text(parts: Sequence[str], text: str, verified_length: int) -> bool:
    """Return whether the rows `parts` end like `text`, and lack at most `verified_length` of it."""
    if parts[-1].strip() and parts[-1].endswith(" ") != text.endswith(" "):
        return False
    visible_text, whole_text = _remove_spaces("".join(parts)), _remove_spaces(text)
    if visible_text == whole_text:
        return True
    is_long_enough = len(visible_text) >= max(
        _MIN_SCROLLED_LENGTH, len(_remove_spaces(text[verified_length:]))
    )
    return is_long_enough and whole_text.endswith(visible_text)


def _remove_spaces(text: str) -> str:
    return "".join(text.split())
