"""Converts the config's styles, such as "bold cyan" or "244 on black", to SGR parameters."""

import re

_ATTRIBUTE_CODES = {"bold": "1", "faint": "2", "italic": "3", "underline": "4", "reverse": "7"}
_COLOR_NAMES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_FOREGROUND_CODES = {
    **{name: 30 + index for index, name in enumerate(_COLOR_NAMES)},
    **{f"bright-{name}": 90 + index for index, name in enumerate(_COLOR_NAMES)},
    **{"grey": 90, "gray": 90, "default": 39},
}
#: Followed by `5;INDEX` for the 256-color palette, or by `2;RED;GREEN;BLUE`.
_EXTENDED_FOREGROUND_CODE = 38
_BACKGROUND_CODE_OFFSET = 10


def parse_style(style: str, *, use_color: bool = True) -> str:
    """Return the SGR parameters of `style`; only its attributes unless `use_color`.

    Raises ValueError for an invalid color.
    """
    parameters = []
    for background_prefix, word in re.findall(r"(on\s+)?(\S+)", style.lower()):
        if word in _ATTRIBUTE_CODES and not background_prefix:
            parameters.append(_ATTRIBUTE_CODES[word])
        elif use_color:
            parameters.append(_parse_color(word, is_background=bool(background_prefix)))
    return ";".join(parameters)


def _parse_color(color: str, *, is_background: bool) -> str:
    offset = _BACKGROUND_CODE_OFFSET if is_background else 0
    if color in _FOREGROUND_CODES:
        return str(_FOREGROUND_CODES[color] + offset)
    if re.fullmatch("[0-9]{1,3}", color) and int(color) < 256:
        return f"{_EXTENDED_FOREGROUND_CODE + offset};5;{color}"
    if re.fullmatch("#[0-9a-f]{6}", color):
        red, green, blue = bytes.fromhex(color[1:])
        return f"{_EXTENDED_FOREGROUND_CODE + offset};2;{red};{green};{blue}"
    raise ValueError(f"invalid color {color!r}; try cyan, bright-red, 244, #808080 or bold")
