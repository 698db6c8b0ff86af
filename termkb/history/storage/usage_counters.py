"""The sums of the entries' counters in the index, so that `termkb stats` reads no log."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable

from termkb.history.entry import LogEntry

COUNTER_SCHEMA = [
    """CREATE TABLE counters (period_start INTEGER, profile TEXT, name TEXT, total INTEGER,
       PRIMARY KEY (period_start, profile, name)) WITHOUT ROWID"""
]
#: Every time zone's offset is a multiple of this, so a period lies within one local day.
_PERIOD_SECONDS = 900
#: The `period_start` of the sums over all time.
_ALL_TIME = -1
#: The counters that are also summed by period.
_PERIOD_COUNTER_NAMES = ("lines", "pressed", "saved")
#: No real counter is near this. It keeps the sums of a corrupt log within 64 bits.
_MAX_COUNT = 2**31


class UsageCounters:
    """The table `counters`. The counter `lines` is the number of entries that have counters."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def update_totals(self, entries: Iterable[LogEntry], *, increment: int) -> None:
        """Add the counters of `entries` if `increment` is 1, and subtract them if it is -1."""
        totals: defaultdict[tuple[int, str, str], int] = defaultdict(int)
        for entry in entries:
            if entry.counts:
                period_start = int(entry.time) // _PERIOD_SECONDS * _PERIOD_SECONDS
                for name, count in {**entry.counts, "lines": 1}.items():
                    change = increment * min(count, _MAX_COUNT)
                    totals[_ALL_TIME, entry.profile, name] += change
                    if name in _PERIOD_COUNTER_NAMES:
                        totals[period_start, entry.profile, name] += change
        self._connection.executemany(
            "INSERT INTO counters VALUES (?, ?, ?, ?) ON CONFLICT (period_start, profile, name)"
            " DO UPDATE SET total = total + excluded.total",
            [(*key, total) for key, total in totals.items()],
        )
        if totals and increment < 0:
            self._connection.execute("DELETE FROM counters WHERE total <= 0")

    def get_totals_by_profile(self) -> dict[str, Counter[str]]:
        totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
        query = "SELECT profile, name, total FROM counters WHERE period_start = ?"
        for profile, name, total in self._connection.execute(query, (_ALL_TIME,)):
            totals[profile][name] = total
        return dict(totals)

    def get_totals_between(self, start_time: float, end_time: float) -> Counter[str]:
        """Return the sums of `_PERIOD_COUNTER_NAMES` from one local midnight up to another."""
        query = (
            "SELECT name, sum(total) FROM counters WHERE period_start >= ? AND period_start < ?"
            " GROUP BY name"
        )
        return Counter(dict(self._connection.execute(query, (max(start_time, 0), end_time))))
