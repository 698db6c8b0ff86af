"""The `readings` table of a Chinese bundle, which maps characters to pinyin syllables."""

import re
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from termkb.bundle.database import READINGS_TABLE_QUERY
from termkb.bundle.reader import Bundle

_SYLLABLE_PATTERN = re.compile("[a-z]{1,6}")


class PinyinReading(NamedTuple):
    """One pronunciation of a Chinese character."""

    character: str
    #: Pinyin without its tone, and with `v` for `ü`.
    syllable: str
    #: P(syllable | character).
    probability: float


def write_readings(connection: sqlite3.Connection, readings: Iterable[PinyinReading]) -> None:
    """Create the `readings` table from the `readings` whose syllables are ASCII letters."""
    connection.execute(
        "CREATE TABLE readings (character TEXT, syllable TEXT, share REAL NOT NULL,"
        " PRIMARY KEY (character, syllable)) WITHOUT ROWID"
    )
    rows = (reading for reading in readings if _SYLLABLE_PATTERN.fullmatch(reading.syllable))
    connection.executemany("INSERT INTO readings VALUES (?, ?, ?)", rows)


def load_readings(bundle: Bundle) -> list[PinyinReading]:
    """Return the readings of `bundle`; an empty list if it has no such table."""
    if not bundle.fetch_rows(READINGS_TABLE_QUERY):
        return []
    query = "SELECT character, syllable, share FROM readings"
    rows = bundle.fetch_rows(query, column_types=(str, str, float))
    readings = list(map(PinyinReading._make, rows))
    bundle.check_integrity(all(map(_is_valid_reading, readings)), "a reading is malformed")
    return readings


def _is_valid_reading(reading: PinyinReading) -> bool:
    character, syllable, probability = reading
    is_one_letter = len(character) == 1 and character.isalpha()
    return is_one_letter and 0 < probability <= 1 and syllable.isascii()
