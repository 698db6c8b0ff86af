"""Finds the tagged paragraphs of a man page, whichever tool generated it."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from termkb.completion.specs.roff_text import (
    ITALIC_MARKER,
    render_line,
    render_mdoc,
    replace_escapes,
    split_arguments,
    split_macro,
)

_MAX_DESCRIPTION_LENGTH = 160
_MAX_DESCRIPTION_LINES = 40
_LINES_PER_YIELD = 128
_PARAGRAPH_MACROS = frozenset(("PP", "P", "LP", "sp", "Pp"))
_ITEM_MACROS = frozenset(("TP", "TQ", "HP", "IP", "It"))
_BREAK_MACROS = _PARAGRAPH_MACROS | _ITEM_MACROS
_HEADING_MACROS = frozenset(("SH", "Sh", "SS", "Ss"))
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)(?<!\.)\.(?: |$)")
_BOLD_OPTION = re.compile(r"\\fB\\?-|\.B[IR]? +\"?\\?-")
_BULLETED_OPTION = re.compile(r"\\fB\\?-.*\\f[RP]:")
_COLUMN_GAP = re.compile(r"\s{2,}|\t")


class Item(NamedTuple):
    #: The upper-case title of the enclosing section.
    section: str
    #: Such as `-f, --file=NAME`. It may contain `ITALIC_MARKER`.
    tag: str
    #: The index of the first line of the body.
    body_index: int
    #: The body, if it is on the tag's line.
    inline_body: str = ""
    #: Whether it is inside the body of another item.
    is_nested: bool = False


class RoffDocument:
    def __init__(self, source: str, program: str) -> None:
        self._lines = source.replace("\\\n", "").split("\n")
        self._program = program

    def iter_items(self) -> Iterator[Item]:
        """Yield each tagged paragraph, and an item with an empty tag for each section."""
        section, is_preformatted, indent_level = "", False, 0
        for index, line in enumerate(self._lines):
            if index % _LINES_PER_YIELD == 0:
                time.sleep(0)  # releases the GIL to the thread that answers queries
            if not line.startswith("."):
                if is_preformatted and "OPTION" in section and line.startswith(("-", "\\-")):
                    tag, *body = _COLUMN_GAP.split(replace_escapes(line), maxsplit=1)
                    if body:
                        yield Item(section, tag, index + 1, body[0])
                continue
            macro, arguments = split_macro(line)
            tag, body_index = "", index + 1
            if macro in ("SH", "Sh"):
                title = " ".join(split_arguments(arguments)) or self._read_tag(index + 1)[0]
                section, indent_level = replace_escapes(title).upper(), 0
                yield Item(section, "", body_index)
            elif macro in ("RS", "RE"):
                indent_level = max(0, indent_level + (1 if macro == "RS" else -1))
            elif macro in ("nf", "fi"):
                is_preformatted = macro == "nf"
            elif macro in ("TP", "TQ", "HP"):
                tag, body_index = self._read_tag(index + 1)
            elif macro == "IP":
                tag = replace_escapes("".join(split_arguments(arguments)[:1]))
                if not tag and _BULLETED_OPTION.fullmatch(
                    "".join(self._lines[index + 1 : index + 2])
                ):
                    tag, body_index = self._read_tag(index + 1)
            elif macro == "It":
                tag, body_index = self._read_mdoc_tag(arguments, index + 1)
            elif macro in _PARAGRAPH_MACROS or macro in _HEADING_MACROS:
                tag, body_index = self._read_paragraph_tag(index + 1, "OPTION" in section)
            if tag := tag.strip():
                yield Item(section, tag, body_index, is_nested=indent_level > 0)

    def read_description(self, item: Item) -> str:
        """Return the first sentence of the body of `item` as one printable line."""
        text = item.inline_body or self.read_paragraph(item.body_index)
        text = " ".join(text.replace(ITALIC_MARKER, "").split())
        if not text.isprintable():
            text = "".join(filter(str.isprintable, text))
        text = _SENTENCE_END.split(text, maxsplit=1)[0].rstrip(":;, ")
        if len(text) > _MAX_DESCRIPTION_LENGTH:
            return text[:_MAX_DESCRIPTION_LENGTH].rpartition(" ")[0] + "…"
        return text

    def read_paragraph(self, start_index: int) -> str:
        """Return the text from `start_index` to the end of a sentence or of the paragraph."""
        parts: list[str] = []
        is_tag_line = is_in_mdoc_tag = False
        for line in self._lines[start_index : start_index + _MAX_DESCRIPTION_LINES]:
            macro, _ = split_macro(line)
            is_break = not line or macro in _BREAK_MACROS
            if macro in _HEADING_MACROS or macro == "RE" or (parts and is_break):
                break
            if macro in ("TP", "TQ", "HP"):  # consecutive tags share one body
                is_tag_line = True
            elif is_in_mdoc_tag or (macro == "It" and line.endswith("Xo")):
                is_in_mdoc_tag = macro != "Xc"
            elif text := render_line(line, self._program):
                if not is_tag_line:
                    parts.append(text)
                    if _SENTENCE_END.search(text):
                        break
                is_tag_line = False
        return " ".join(parts)

    def _read_tag(self, start_index: int) -> tuple[str, int]:
        """Return the next line of text, and the index after it."""
        tag = ""
        for index, line in enumerate(self._lines[start_index : start_index + 8], start_index):
            if text := render_line(line, self._program):
                tag += text
                if not line.rstrip('"').endswith("\\c"):
                    return tag, index + 1
        return tag, start_index

    def _read_mdoc_tag(self, arguments: str, start_index: int) -> tuple[str, int]:
        index = start_index
        if arguments.endswith("Xo"):
            for line in self._lines[start_index : start_index + 24]:
                index += 1
                if line.startswith(".Xc"):
                    break
                if not line.startswith(".Sm"):
                    arguments += " " + line.removeprefix(".")
        return render_mdoc(arguments, self._program), index

    def _read_paragraph_tag(self, start_index: int, is_options_section: bool) -> tuple[str, int]:
        """Return the tag of a paragraph whose body is indented with `.RS` or a tab, if any."""
        lines = self._lines[start_index : start_index + 6]
        for count, line in enumerate(lines):
            is_indented = line.startswith((".RS", "\t"))
            if count and is_indented and (count == 1 or _BOLD_OPTION.match(lines[0])):
                texts = (render_line(tag_line, self._program) for tag_line in lines[:count])
                tag = " ".join(filter(None, texts))
                return ("" if tag.endswith((":", ". ")) else tag), start_index + count
            if is_indented or split_macro(line)[0] in _BREAK_MACROS:
                break
        if is_options_section and lines and _BOLD_OPTION.match(lines[0]):
            tag = render_line(lines[0], self._program) or ""
            if tag.count(" ") <= 2 * tag.count(", -") + 1:
                return tag, start_index + 1
        return "", start_index
