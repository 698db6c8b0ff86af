"""Loads each profile's fitted weights. scripts/fit_commands generates those of the commands."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from termkb.arrays import Float32Array
from termkb.errors import TermkbError

COMMAND_WEIGHTS_PATH = Path(__file__).with_name("weights.json")
PROSE_WEIGHTS_PATH = COMMAND_WEIGHTS_PATH.parent / "prose" / "weights.json"


class Weights(dict[str, dict[str, float]]):
    """Weights by group name and weight name."""

    @classmethod
    def from_profile(cls, profile: str, overrides: Mapping[str, float]) -> Weights:
        """Return the fitted weights of `profile`, or the shell's if it has none.

        `overrides` replaces weights by `group.name`. An unknown name raises `TermkbError`.
        """
        path = PROSE_WEIGHTS_PATH if profile == "prose" else COMMAND_WEIGHTS_PATH
        weights_by_profile = json.loads(path.read_bytes())
        weights = cls(weights_by_profile.get(profile) or weights_by_profile["shell"])
        for qualified_name, value in overrides.items():
            group, _, name = qualified_name.partition(".")
            if name not in weights.get(group, ()):
                raise TermkbError(f"the {profile} profile has no weight named {qualified_name!r}")
            weights[group][name] = value
        return weights

    def get_matrix(self, groups: tuple[str, ...], names: tuple[str, ...]) -> Float32Array:
        """Return a matrix with a row per group and a column per name, cached by `groups`."""
        if groups not in self._matrix_cache:
            rows = [[self[group][name] for name in names] for group in groups]
            self._matrix_cache[groups] = np.array(rows, np.float32)
        return self._matrix_cache[groups]

    @cached_property
    def _matrix_cache(self) -> dict[tuple[str, ...], Float32Array]:
        return {}
