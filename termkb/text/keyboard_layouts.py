"""The geometry of keyboard layouts, and the keys that a touch may hit instead of its target."""

import math
import re
from functools import cache
from typing import Literal

type LayoutName = Literal["qwerty", "azerty", "qwertz", "dvorak", "colemak"]

ROWS_BY_LAYOUT: dict[LayoutName, tuple[str, str, str]] = {
    "qwerty": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    "azerty": ("azertyuiop", "qsdfghjklm", "wxcvbn'"),
    "qwertz": ("qwertzuiopü", "asdfghjklöä", "yxcvbnm"),
    "dvorak": ("',.pyfgcrl", "aoeuidhtns", ";qjkxbmwvz"),
    "colemak": ("qwfpgjluy", "arstdhneio", "zxcvbkm"),
}
#: An entry with a region takes precedence over that of its language.
_LAYOUT_BY_LOCALE: dict[str, LayoutName] = {
    **dict.fromkeys(("fr", "br", "wa", "nl_be"), "azerty"),
    **dict.fromkeys(("de", "cs", "sk", "hu", "sl", "hr", "bs", "sq", "fr_ch", "it_ch"), "qwertz"),
    "fr_ca": "qwerty",
}
#: All lengths are in key widths. The offsets are between those of a phone and of a full keyboard.
_ROW_OFFSETS = (0.0, 0.4, 1.15)
_SPACE_BAR_START, _SPACE_BAR_END = 3.0, 7.0
#: The standard deviation of a touch around the center of its key.
_TOUCH_DEVIATION = 0.65
_MAX_NEIGHBOR_DISTANCE = 1.7


def get_locale_layout(locale: str) -> LayoutName:
    """Return the usual layout for a `locale` such as `fr_FR.UTF-8` or `de-CH`."""
    language, *rest = re.split("[-_.@]", locale.lower())
    regional_layout = _LAYOUT_BY_LOCALE.get("_".join([language, *rest[:1]]))
    return regional_layout or _LAYOUT_BY_LOCALE.get(language, "qwerty")


@cache
def compute_neighbor_weights(layout: LayoutName) -> dict[str, dict[str, float]]:
    """Return, for each key and the space bar, the relative frequency of hitting each neighbor.

    The relation is symmetric. The weights of a key's neighbors sum to 1 on average.
    """
    centers = {
        key: (column + _ROW_OFFSETS[row], row)
        for row, keys in enumerate(ROWS_BY_LAYOUT[layout])
        for column, key in enumerate(keys)
    }
    densities: dict[str, dict[str, float]] = {key: {} for key in (*centers, " ")}
    for key, center in centers.items():
        nearest_space = min(max(center[0], _SPACE_BAR_START), _SPACE_BAR_END), len(_ROW_OFFSETS)
        for neighbor, position in (*centers.items(), (" ", nearest_space)):
            if 0 < (distance := math.dist(center, position)) < _MAX_NEIGHBOR_DISTANCE:
                density = math.exp(-((distance / _TOUCH_DEVIATION) ** 2) / 2)
                densities[key][neighbor] = densities[neighbor][key] = density
    mean_total = sum(sum(row.values()) for row in densities.values()) / len(densities)
    return {
        key: {neighbor: density / mean_total for neighbor, density in row.items()}
        for key, row in densities.items()
    }
