"""`termkb stats`: report keystroke savings and the acceptance rate of suggestions."""

import json
import math
from collections.abc import Mapping
from contextlib import closing
from datetime import date

lazy from rich.console import Console
lazy from rich.table import Table

from termkb.cli.arguments import CommandParser
from termkb.cli.output import escape_unprintable, open_data_store
from termkb.history.storage.index_reader import IndexReader
from termkb.history.usage_statistics import (
    AcceptanceRate,
    KeystrokeSavings,
    UsageStatistics,
    compute_usage_statistics,
)

_LABEL_COLUMN_WIDTH = 11
_MAX_BAR_WIDTH = 20
_TARGET_LABELS = {"1": "slot 1", "2": "slot 2", "3": "slot 3", "word": "ghost word"}


def run_command(argv: list[str]) -> int:
    parser = CommandParser(
        prog="termkb stats", description="Show the keystrokes that suggestions saved."
    )
    parser.add_argument("--json", action="store_true", help="print a JSON object")
    options = parser.parse_args(argv)

    store = open_data_store()
    with closing(IndexReader(store.directory, store.add_notice)) as reader:
        statistics = reader.query_index(lambda index: compute_usage_statistics(index, date.today()))
    if options.json:
        print(json.dumps(_to_json_value(statistics)))
    elif statistics.overall.lines:
        _print_tables(statistics)
    else:
        print("No keys saved yet: nothing has been\ntyped through termkb.")
    return 0


def _to_json_value(value: object) -> object:
    """Return `value` with its named tuples converted to dicts, and all keys to strings."""
    if isinstance(value, UsageStatistics | KeystrokeSavings | AcceptanceRate):
        value = value._asdict()
    if isinstance(value, dict):
        return {str(key): _to_json_value(item) for key, item in value.items()}
    return value


def _print_tables(statistics: UsageStatistics) -> None:
    """Print the totals last, since a small screen shows only the end of the output."""
    console = Console(markup=False, emoji=False, highlight=False)
    savings_by_period = {
        "today": statistics.today,
        "this week": statistics.week,
        "overall": statistics.overall,
    }
    if active_days := {day: savings for day, savings in statistics.days.items() if savings.lines}:
        bar_glyph = "#" if console.options.ascii_only else "█"
        console.print(_build_trend_table(active_days, bar_glyph), "")
    console.print(_build_acceptance_table(statistics.slots), "")
    console.print(_build_savings_table("Profile", statistics.profiles), "")
    console.print(_build_savings_table("Keys", savings_by_period))


def _create_table(label_heading: str, *number_headings: str) -> Table:
    """Return an empty table with one label column, then right-aligned number columns."""
    table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(label_heading, width=_LABEL_COLUMN_WIDTH, overflow="fold")
    for heading in number_headings:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _build_savings_table(heading: str, savings_by_label: Mapping[str, KeystrokeSavings]) -> Table:
    table = _create_table(heading, "  pressed", "    saved", " rate")
    for label, savings in savings_by_label.items():
        cells = f"{savings.pressed:,}", f"{savings.saved:,}", f"{savings.percent:.0f}%"
        table.add_row(escape_unprintable(label), *cells)
    return table


def _build_acceptance_table(rate_by_target: Mapping[str, AcceptanceRate]) -> Table:
    table = _create_table("Suggestions", "    shown", " accepted", " kept")
    for target, rate in rate_by_target.items():
        label = _TARGET_LABELS.get(target, target)
        table.add_row(label, f"{rate.shown:,}", f"{rate.taken:,}", f"{rate.percent:.0f}%")
    return table


def _build_trend_table(savings_by_day: Mapping[date, KeystrokeSavings], bar_glyph: str) -> Table:
    """Return a bar chart of the keystrokes saved per day, scaled to the largest value."""
    table = _create_table("Trend", "saved")
    table.add_column(style="cyan", no_wrap=True)
    max_saved_count = max(1, *(savings.saved for savings in savings_by_day.values()))
    for day, savings in savings_by_day.items():
        bar_width = math.ceil(_MAX_BAR_WIDTH * savings.saved / max_saved_count)
        table.add_row(f"{day:%a %d}", f"{savings.saved:,}", bar_glyph * bar_width)
    return table
