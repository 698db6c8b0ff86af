"""Estimates the edit cost of thousands of words at once, to select a few for the exact cost.

A word's estimate is a sum over its positions. Each adds the cost of the cheapest typed letter at or
near that position, so any number of errors is allowed, and a position takes one table lookup.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from termkb.arrays import Float32Array
from termkb.text.edit_distance import ErrorModel, to_code_point_matrix

type ByteArray = NDArray[np.uint8]

#: The number of characters of a word that are compared.
ROW_COUNT = 14
#: Estimates are bytes, in units of this cost.
COST_UNIT = 0.5
#: The following costs are in those units. The maximum keeps a sum over all rows within a byte.
_MAX_LETTER_COST = 13
#: For a typed letter that is one position away, and for one that is two away.
_NEAR_SHIFT_COST, _FAR_SHIFT_COST = 1, 4
#: For each letter by which a word is shorter than the typed text.
_SHORTER_COST = 9
#: An omitted letter matches nothing, which overestimates its cost. So all other words get this too.
ESTIMATE_OFFSET = 5
_MAX_SHIFT = 2
_PADDING = bytes([_MAX_LETTER_COST]) * 256 * _MAX_SHIFT


class LetterMatrix:
    """Row n of `matrix` has the last UTF-8 byte of character n of each word, or 0 past its end."""

    def __init__(self, matrix: ByteArray) -> None:
        self._rows = [row.tobytes() for row in matrix]

    @classmethod
    def from_words(cls, words: Sequence[str]) -> LetterMatrix:
        code_points = to_code_point_matrix(words, ROW_COUNT)
        last_bytes = np.where(code_points < 0x80, code_points, code_points & 0x3F | 0x80)
        return cls(last_bytes.astype(np.uint8))

    def estimate_costs(self, tables: Sequence[bytes]) -> ByteArray:
        """Return each word's cost in `COST_UNIT`s, given the result of `build_cost_tables`."""
        row_costs = b"".join(map(bytes.translate, self._rows, tables, strict=False))
        matrix = np.frombuffer(row_costs, np.uint8).reshape(len(tables), -1)
        return np.asarray(np.add.reduce(matrix, dtype=np.uint8))


def build_cost_tables(
    error_model: ErrorModel,
    typed: str,
    incomplete_cost: float,
    max_first_letter_cost: float = np.inf,
) -> list[bytes]:
    """Return, for each row, the cost of each byte if the lowercase `typed` is a typo of the word.

    `incomplete_cost` is as in `ErrorModel.compute_costs`.
    """
    typed = typed[: ROW_COUNT + _MAX_SHIFT]
    length = len(typed)
    has_end_rows = length + 2 <= ROW_COUNT
    row_count = length + 2 if has_end_rows else min(length, ROW_COUNT)
    letter_costs = [error_model.get_derived_table(_compute_byte_costs, letter) for letter in typed]
    padded_costs = b"".join([_PADDING, *letter_costs, _PADDING, _PADDING])
    costs = np.frombuffer(padded_costs, np.uint8).reshape(-1, 256)
    tables = np.minimum(costs[1 : row_count + 1], costs[3 : row_count + 3]) + _NEAR_SHIFT_COST
    far_costs = np.minimum(costs[:row_count], costs[4 : row_count + 4]) + _FAR_SHIFT_COST
    np.minimum(tables, far_costs, out=tables)
    np.minimum(tables, costs[2 : row_count + 2], out=tables)
    np.minimum(tables[0], _to_units(max_first_letter_cost), out=tables[0])
    tables[:length, 0] = _SHORTER_COST
    if has_end_rows:  # a longer word either ends in typed letters, or is incomplete
        np.minimum(tables[-2], _to_units(incomplete_cost), out=tables[-2])
        np.minimum(tables[-1], ESTIMATE_OFFSET + _to_units(incomplete_cost / 8), out=tables[-1])
        tables[-2:, 0] = ESTIMATE_OFFSET, 0
    return [row.tobytes() for row in tables]


def _to_units(cost: float) -> int:
    return round(min(max(cost / COST_UNIT, 0), _MAX_LETTER_COST))


def _compute_byte_costs(costs: Float32Array, letter: str) -> bytes:
    """Return the minimum of the `costs` of typing `letter` for the characters of each last byte."""
    byte_costs = np.full(256, np.inf)
    byte_costs[:0x80] = costs[:0x80]
    byte_costs[0x80:0xC0] = costs[0x80:0x240].reshape(-1, 0x40).min(axis=0)
    byte_costs[letter.encode(errors="replace")[-1]] = 0
    byte_costs[ord("A") : ord("Z") + 1] = byte_costs[ord("a") : ord("z") + 1]
    units = np.minimum(byte_costs / COST_UNIT, _MAX_LETTER_COST)
    return bytes(units.round().astype(np.uint8))
