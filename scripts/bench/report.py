"""Timing helpers, and the formatting of results as Markdown tables."""

import statistics
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

#: Formatted cells by column label.
type Row = dict[str, str]


def time_call(function: Callable[..., object], /, *args: object, **kwargs: object) -> float:
    """Call `function` with `args` and `kwargs`, and return the elapsed seconds."""
    start_time = time.perf_counter()
    function(*args, **kwargs)
    return time.perf_counter() - start_time


def format_ms(seconds: float) -> str:
    """Format `seconds` as milliseconds, with at least three significant digits."""
    return f"{seconds * 1000:.3g}" if seconds < 0.1 else f"{seconds * 1000:,.0f}"


def format_median_ms(durations: Iterable[float]) -> str:
    return format_ms(statistics.median(durations))


def format_percentile_ms(durations: Iterable[float], percentile: int) -> str:
    sorted_durations = sorted(durations)
    return format_ms(sorted_durations[len(sorted_durations) * percentile // 100])


def summarize_latencies(durations: Sequence[float]) -> Row:
    return {
        "median, ms": format_median_ms(durations),
        "99th percentile, ms": format_percentile_ms(durations, 99),
    }


def prefix_labels(prefix: str, row: Row) -> Row:
    return {prefix + label: cell for label, cell in row.items()}


def print_table(title: str, rows: Mapping[str, Row], *, transpose: bool = False) -> None:
    """Print `rows` as a Markdown table with `title` in its top-left cell."""
    labels = list(dict.fromkeys(label for row in rows.values() for label in row))
    grid = [[title, *labels]]
    grid += [[name, *(row.get(label, "") for label in labels)] for name, row in rows.items()]
    if transpose:
        grid = [list(column) for column in zip(*grid, strict=True)]
    header, *body = (f"| {' | '.join(cells)} |" for cells in grid)
    separator = "|---|" + "--:|" * (len(grid[0]) - 1)
    print(header, separator, *body, "", sep="\n", flush=True)


def check_installed(name: str, is_installed: bool) -> bool:
    """Return `is_installed`. If it is false, report on standard error that `name` is skipped."""
    if not is_installed:
        print(f"skipping {name}: not installed", file=sys.stderr)
    return is_installed
