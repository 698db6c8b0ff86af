"""The draft format for private files: the edited text as a delta against the file's content.

The first line is the file's version. Each later line is one instruction: `=START,END` copies
characters from the file, `+TEXT` inserts text, and `/` inserts a line break. `termkb forget` can
therefore delete lines from a delta as it does from a plain draft.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

#: No run of this many characters of a line of the file appears in a delta.
_GRAM_LENGTH = 4
_COPY_INSTRUCTION = re.compile(r"=(\d{1,9}),(\d{1,9})")
_MISSING_TEXT = "[...]"


class DeltaCodec:
    """Converts between an edited text and its delta against `base_text`."""

    def __init__(self, base_text: str, base_version: str) -> None:
        """`base_version` must not be derived from the content, as a hash would confirm a guess."""
        self._base_text = base_text
        self._base_version = base_version

    def encode_delta(self, text: str) -> str:
        """Return the delta that turns the base text into `text`."""
        lines = ("\n".join(self._encode_line(line)) for line in text.split("\n"))
        return f"{self._base_version}\n" + "\n/\n".join(lines)

    def decode_delta(self, delta: str) -> str:
        """Return the text that `delta` encodes.

        If the file has changed since, its offsets are invalid. The result is then the file's
        current text followed by the edited lines, with a placeholder for each copied part.
        """
        version, *instructions = delta.split("\n")
        is_current = version == self._base_version
        lines, edited_indices = [""], set()
        for instruction in instructions:
            if instruction == "/":
                lines.append("")
            elif instruction.startswith("+"):
                lines[-1] += instruction[1:]
                edited_indices.add(len(lines) - 1)
            elif match := _COPY_INSTRUCTION.fullmatch(instruction):
                copied_text = self._base_text[int(match[1]) : int(match[2])]
                lines[-1] += copied_text if is_current else _MISSING_TEXT
        if not is_current:
            edited_lines = [lines[index] for index in sorted(edited_indices)]
            if not edited_lines:
                return self._base_text
            lines = [*self._base_text.removesuffix("\n").split("\n"), *edited_lines]
        return "\n".join(lines)

    def _encode_line(self, line: str) -> Iterator[str]:
        """Yield the copy and insert instructions that produce `line`."""
        if (start := self._line_offsets.get(line)) is not None:
            yield f"={start},{start + len(line)}"
            return
        # For each character, its offset in the base text minus its index; None if it is new.
        shifts: list[int | None] = [None] * len(line)
        for index in range(len(line) - _GRAM_LENGTH + 1):
            if (start := self._gram_offsets.get(line[index : index + _GRAM_LENGTH])) is not None:
                shifts[index : index + _GRAM_LENGTH] = [start - index] * _GRAM_LENGTH
        end = 0
        for shift, group in groupby(shifts):
            start, end = end, end + len(list(group))
            yield f"+{line[start:end]}" if shift is None else f"={start + shift},{end + shift}"

    @cached_property
    def _line_offsets(self) -> dict[str, int]:
        return {match[0]: match.start() for match in re.finditer(r"[^\n]+", self._base_text)}

    @cached_property
    def _gram_offsets(self) -> dict[str, int]:
        text = self._base_text
        return {text[index : index + _GRAM_LENGTH]: index for index in range(len(text))}
