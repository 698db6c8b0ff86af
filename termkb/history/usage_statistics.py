"""Aggregates keystroke savings and acceptance rates from the counters in the index.

The field names of the classes are the documented JSON keys of `termkb stats --json`.
"""

from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from termkb.history.privacy.suggestion_redaction import IMPRESSION_TARGETS
from termkb.history.storage.sqlite_index import HistoryIndex

_TREND_DAY_COUNT = 14


class KeystrokeSavings(NamedTuple):
    """The counts of lines, pressed keys and saved keys in one period or profile."""

    lines: int
    pressed: int
    saved: int
    #: The saved keys, as a percentage of the keys that the lines need without suggestions.
    percent: float


class AcceptanceRate(NamedTuple):
    """The counts of shown, accepted and undone suggestions for one accept target."""

    shown: int
    taken: int
    undone: int
    #: The suggestions that were accepted and not undone, as a percentage of those shown.
    percent: float


class UsageStatistics(NamedTuple):
    """Everything that `termkb stats` reports."""

    today: KeystrokeSavings
    #: Since Monday.
    week: KeystrokeSavings
    overall: KeystrokeSavings
    profiles: dict[str, KeystrokeSavings]
    slots: dict[str, AcceptanceRate]
    #: The last `_TREND_DAY_COUNT` days, oldest first.
    days: dict[date, KeystrokeSavings]


def compute_usage_statistics(index: HistoryIndex, today: date) -> UsageStatistics:
    """Return the statistics of the entries that have counters, which imported ones do not."""
    with index.begin_read():
        counts_by_profile = index.counters.get_totals_by_profile()
        counts_by_day = {
            day: index.counters.get_totals_between(
                _get_start_time(day), _get_start_time(day + timedelta(days=1))
            )
            for day in _list_last_days(today, _TREND_DAY_COUNT)
        }
    overall_counts = sum(counts_by_profile.values(), Counter[str]())
    week_days = _list_last_days(today, today.weekday() + 1)
    week_counts = sum((counts_by_day[day] for day in week_days), Counter[str]())
    return UsageStatistics(
        today=_compute_savings(counts_by_day[today]),
        week=_compute_savings(week_counts),
        overall=_compute_savings(overall_counts),
        profiles={
            profile: _compute_savings(counts)
            for profile, counts in sorted(counts_by_profile.items())
        },
        slots={
            target: _compute_acceptance_rate(overall_counts, target)
            for target in (*IMPRESSION_TARGETS, "word")
        },
        days={day: _compute_savings(counts) for day, counts in counts_by_day.items()},
    )


def _get_start_time(day: date) -> float:
    return datetime.combine(day, time.min).timestamp()


def _list_last_days(today: date, day_count: int) -> list[date]:
    return [today - timedelta(days=age) for age in reversed(range(day_count))]


def _compute_savings(counts: Counter[str]) -> KeystrokeSavings:
    pressed_count, saved_count = counts["pressed"], counts["saved"]
    percent = _compute_percentage(saved_count, pressed_count + saved_count)
    return KeystrokeSavings(counts["lines"], pressed_count, saved_count, percent)


def _compute_acceptance_rate(counts: Counter[str], target: str) -> AcceptanceRate:
    # The next word of the ghost text is shown whenever the ghost text is.
    shown_count = counts["shown ghost" if target == "word" else f"shown {target}"]
    accepted_count, undone_count = counts[f"taken {target}"], counts[f"undone {target}"]
    percent = _compute_percentage(accepted_count - undone_count, max(shown_count, accepted_count))
    return AcceptanceRate(shown_count, accepted_count, undone_count, percent)


def _compute_percentage(count: int, total: int) -> float:
    return round(100 * count / total, 1) if total else 0.0
