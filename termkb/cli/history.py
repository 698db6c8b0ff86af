"""`termkb history`: list the learned lines, or search them."""

import argparse
import json
import math
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import date, datetime, timedelta
from functools import partial
from itertools import batched, chain

from termkb.cli.arguments import CommandParser
from termkb.cli.output import escape_unprintable, open_data_store, print_escaped
from termkb.history.line_matching import fold_case
from termkb.history.storage.entry_listing import (
    EntryFilter,
    ListedEntry,
    list_entries,
    list_profiles,
)
from termkb.history.storage.index_reader import IndexReader
lazy from termkb.history.search import search_index

#: The default of `--last` if standard output is a terminal.
_TERMINAL_LINE_COUNT = 1000
_MAX_SIMILAR_LINE_COUNT = 20
_OUTPUT_BATCH_SIZE = 1000
_SECONDS_BY_UNIT = {"m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_AGE_IN_DAYS_BY_NAME = {"today": 0, "yesterday": 1}


def run_command(argv: list[str]) -> int:
    options = _parse_arguments(argv)
    entry_filter = _build_filter(options)
    is_terminal = sys.stdout.isatty() and not options.json
    store = open_data_store()
    with closing(IndexReader(store.directory, store.add_notice)) as reader:
        is_limit_implicit = is_terminal and options.last is None and not options.all
        limit = _TERMINAL_LINE_COUNT + 1 if is_limit_implicit else options.last
        entries = _find_entries(reader, entry_filter, limit)
        if entries is None and is_terminal:
            print_escaped(_explain_empty_result(reader, entry_filter))
        elif options.json:
            _print_json(entries or ())
        elif is_limit_implicit:
            latest_entries = list(entries or ())
            listed_entries = latest_entries[-_TERMINAL_LINE_COUNT:]
            if options.text and not options.long:
                listed_entries = _drop_earlier_duplicates(listed_entries)
            _print_lines(listed_entries, is_long=options.long)
            if len(latest_entries) > _TERMINAL_LINE_COUNT:
                print(f"(the last {_TERMINAL_LINE_COUNT:,}; --all lists all)", file=sys.stderr)
        else:
            _print_lines(entries or (), is_long=options.long)
    return 0


def _parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = CommandParser(
        prog="termkb history",
        description="List the learned lines, oldest first.",
        epilog="WHEN: today, yesterday, 2026-03-01, 2026-03-01T14:30, or an age: 30m, 2h, 3d, 1w.",
    )
    add_argument = parser.add_argument
    add_argument("text", nargs="*", metavar="TEXT", help="fragments of the line, or its initials")
    add_argument("--profile", help="list only this profile's lines")
    add_argument("--cwd", metavar="DIR", help="entered in DIR, or below it")
    add_argument("--since", metavar="WHEN", type=_parse_period, help="entered then or later")
    add_argument("--until", metavar="WHEN", type=_parse_period, help="entered then or earlier")
    status_group = parser.add_mutually_exclusive_group()
    status_group.add_argument("--exit", metavar="N", type=_parse_integer, help="with exit status N")
    status_group.add_argument("--failed", action="store_true", help="with a non-zero exit status")
    count_group = parser.add_mutually_exclusive_group()
    count_group.add_argument(
        "-n", "--last", metavar="N", type=_parse_integer, help="only the latest N lines"
    )
    count_group.add_argument("--all", action="store_true", help="every entry, even at a terminal")
    add_argument("-l", "--long", action="store_true", help="show the time and the exit status")
    add_argument("--json", action="store_true", help="print a JSON array")
    options = parser.parse_intermixed_args(argv)
    if options.last is not None and options.last < 1:
        parser.error(f"--last requires a positive number, got {options.last}")
    return options


def _parse_integer(argument: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,18}", argument):
        raise argparse.ArgumentTypeError(f"expected an integer, got {argument!r}")
    return int(argument)


def _parse_period(argument: str) -> tuple[float, float]:
    """Return the start and end time of the local day, or the instant, that `argument` names."""
    if match := re.fullmatch(r"([0-9]{1,9})([mhdw])", argument):
        instant = time.time() - int(match[1]) * _SECONDS_BY_UNIT[match[2]]
        return instant, instant
    with suppress(ValueError, OverflowError):
        if argument in _AGE_IN_DAYS_BY_NAME:
            day = date.today() - timedelta(_AGE_IN_DAYS_BY_NAME[argument])
        else:
            day = date.fromisoformat(argument)
        midnight = datetime.combine(day, datetime.min.time())
        return midnight.timestamp(), (midnight + timedelta(1)).timestamp()
    with suppress(ValueError, OverflowError):
        instant = datetime.fromisoformat(argument).timestamp()
        return instant, instant
    raise argparse.ArgumentTypeError(
        f"expected a date such as 2026-03-01, or an age such as 3d, got {argument!r}"
    )


def _build_filter(options: argparse.Namespace) -> EntryFilter:
    directories = []
    if options.cwd is not None:
        # A shell reports the logical path, and the process table the physical one.
        directory = os.path.expanduser(options.cwd)
        logical_path = os.path.abspath(os.path.join(_get_logical_cwd(), directory))
        directories = list({logical_path, os.path.realpath(directory)})
    return EntryFilter(
        profile=options.profile,
        fragments=fold_case(" ".join(options.text)).split(),
        directories=directories,
        start_time=options.since[0] if options.since else -math.inf,
        end_time=options.until[1] if options.until else math.inf,
        exit_code=options.exit,
        is_failed=options.failed,
    )


def _get_logical_cwd() -> str:
    """Return `$PWD` if it names the working directory, or else an empty string."""
    with suppress(KeyError, OSError):
        if os.path.samefile(os.environ["PWD"], os.curdir):
            return os.environ["PWD"]
    return ""


def _find_entries(
    reader: IndexReader, entry_filter: EntryFilter, limit: int | None
) -> Iterator[ListedEntry] | None:
    """Return the matching entries or, failing that, those that match by initials or with typos."""
    entries = list_entries(reader, entry_filter, limit)
    first_entry = next(entries, None)
    if not first_entry and (lines := _find_similar_lines(reader, entry_filter)):
        entries = list_entries(reader, entry_filter._replace(fragments=(), lines=lines), limit)
        if first_entry := next(entries, None):
            print("No exact match. Similar lines:", file=sys.stderr)
    return first_entry and chain([first_entry], entries)


def _find_similar_lines(reader: IndexReader, entry_filter: EntryFilter) -> list[str]:
    lines = []
    if query := " ".join(entry_filter.fragments):
        for profile in list_profiles(reader, entry_filter):
            search = partial(
                search_index, profile=profile, query=query, limit=_MAX_SIMILAR_LINE_COUNT
            )
            matches = reader.query_index(search)
            lines += [match.line for match in matches if match.kind in ("initials", "typo")]
    return lines


def _explain_empty_result(reader: IndexReader, entry_filter: EntryFilter) -> str:
    profiles = list_profiles(reader, EntryFilter())
    if not profiles:
        return "Nothing learned yet. Try: termkb import"
    if entry_filter.profile not in (None, *profiles):
        return f"None. Profiles with lines: {', '.join(profiles)}"
    return "No line matches."


def _drop_earlier_duplicates(entries: list[ListedEntry]) -> list[ListedEntry]:
    """Return the last entry of each distinct line, in the order of `entries`."""
    last_index_by_line = {entry.line: index for index, entry in enumerate(entries)}
    return [entries[index] for index in sorted(last_index_by_line.values())]


def _print_lines(entries: Iterable[ListedEntry], *, is_long: bool) -> None:
    lines = map(_format_long_line, entries) if is_long else (entry.line for entry in entries)
    for batch in batched(lines, _OUTPUT_BATCH_SIZE, strict=False):
        text = "".join(batch)
        is_plain = text.isascii() and text.isprintable()
        print("\n".join(batch if is_plain else map(escape_unprintable, batch)))


def _format_long_line(entry: ListedEntry) -> str:
    exit_code = "-" if entry.exit_code is None else entry.exit_code
    return f"{datetime.fromtimestamp(entry.time):%Y-%m-%d %H:%M} {exit_code:>3} {entry.line}"


def _print_json(entries: Iterable[ListedEntry]) -> None:
    """Print one JSON array, without holding all of `entries` in memory."""
    sys.stdout.write("[")
    batches = batched(map(_to_json_object, entries), _OUTPUT_BATCH_SIZE, strict=False)
    for batch_index, batch in enumerate(batches):
        sys.stdout.write(", " * bool(batch_index) + json.dumps(batch)[1:-1])
    print("]")


def _to_json_object(entry: ListedEntry) -> dict[str, object]:
    return {
        "line": entry.line,
        "profile": entry.profile,
        "time": entry.time,
        "cwd": entry.cwd,
        "exit_code": entry.exit_code,
        "imported": bool(entry.imported),
    }
