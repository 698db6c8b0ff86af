"""The graphic rendition of a cell, and the SGR parameters that change it."""

import re
from functools import lru_cache
from typing import NamedTuple

BOLD, FAINT, INVERSE, CONCEALED = "1", "2", "7", "8"

#: An extended color with its arguments, or else one parameter with its subparameters.
_SGR_PARAMETER_PATTERN = r"(?:^|;)([345]8;(?:5;\d*|2;\d*;\d*;\d*)|[\d:]*)"
_MAX_SGR_LENGTH = 200
_GRAY_PALETTE_INDICES = {8, 59, 102, 145, *range(234, 251)}
_ATTRIBUTE_CODES = {*"123456789", "21", "53"}
#: For each SGR code that resets attributes, the codes that set them.
_RESET_ATTRIBUTES = {
    "22": {BOLD, FAINT},
    "23": {"3"},
    "24": {"4", "21"},
    "25": {"5", "6"},
    "27": {INVERSE},
    "28": {CONCEALED},
    "29": {"9"},
    "55": {"53"},
}


class Style(NamedTuple):
    """Colors and attributes as SGR parameters. A default color is ""."""

    foreground: str = ""
    background: str = ""
    attributes: frozenset[str] = frozenset()

    @property
    def is_dim(self) -> bool:
        """Whether text is faint or gray, as a program's own ghost text or placeholder is."""
        return FAINT in self.attributes or _is_gray(self.foreground)

    @property
    def fill(self) -> str:
        """Identifies the color that a space is displayed in; "" for the default background."""
        return f"{INVERSE};{self.foreground}" if INVERSE in self.attributes else self.background

    def format_parameters(self) -> str:
        """Return the SGR parameters that select this style, starting from the default one."""
        return ";".join(filter(None, (*sorted(self.attributes), self.foreground, self.background)))

    def format_change(self, previous: Style) -> str:
        """Return short SGR parameters that select this style after the different `previous`."""
        parameters = [
            *(["27"] if INVERSE in previous.attributes - self.attributes else []),
            *sorted(self.attributes - previous.attributes),
            *([self.foreground or "39"] if self.foreground != previous.foreground else []),
            *([self.background or "49"] if self.background != previous.background else []),
        ]
        if self != DEFAULT_STYLE and previous.attributes - self.attributes <= {INVERSE}:
            return ";".join(parameters)
        return f"0;{self.format_parameters()}" if self != DEFAULT_STYLE else ""


DEFAULT_STYLE = Style()
#: The style of a space by which one termkb shows another that it handles a line. It is invisible,
#: and crosses a multiplexer or mosh, which drop OSC 7373.
MARKER_STYLE = Style("38;5;53", "", frozenset(BOLD))


@lru_cache(maxsize=256)
def apply_graphic_rendition(style: Style, parameters: str) -> Style:
    """Return `style` as SGR with `parameters` changes it."""
    foreground, background, attributes = style
    for parameter in re.findall(_SGR_PARAMETER_PATTERN, parameters[:_MAX_SGR_LENGTH]):
        parameter = "24" if parameter == "4:0" else parameter.lstrip("0")
        code = parameter.replace(":", ";").partition(";")[0]
        if not code:
            foreground, background, attributes = DEFAULT_STYLE
        elif code in _ATTRIBUTE_CODES:
            attributes |= {code}
        elif code in _RESET_ATTRIBUTES:
            attributes -= _RESET_ATTRIBUTES[code]
        elif code[:-1] in ("3", "9"):
            foreground = "" if code == "39" else parameter
        elif code[:-1] in ("4", "10"):
            background = "" if code == "49" else parameter
    return Style(foreground, background, attributes)


@lru_cache(maxsize=64)
def _is_gray(foreground: str) -> bool:
    match [int(number) for number in re.findall(r"\d+", foreground)]:
        case [38, 5, palette_index]:
            return palette_index in _GRAY_PALETTE_INDICES
        case [38, 2, *_, red, green, blue]:
            brightness = max(red, green, blue)
            return brightness - min(red, green, blue) < 32 and 48 < brightness < 192
    return foreground == "90"
