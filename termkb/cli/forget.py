"""`termkb forget`: delete the stored lines that contain a text."""

import argparse
from collections import Counter
from contextlib import closing

from termkb.cli.arguments import CommandParser
from termkb.cli.confirmation import ask_confirmation
from termkb.cli.output import format_count, open_data_store, print_escaped
from termkb.history.deletion.eraser import ForgetTarget
from termkb.history.deletion.forget_channel import count_receivers
from termkb.history.deletion.forget_operation import (
    find_matching_drafts,
    find_matching_entries,
    forget_target,
)
from termkb.history.schemas.schema_files import has_schema_text
from termkb.system.paths import create_data_directory

_MAX_PREVIEW_LINE_COUNT = 20


def run_command(argv: list[str]) -> int:
    options = _parse_arguments(argv)
    target = ForgetTarget(options.text)
    with closing(open_data_store(writable=True)) as store:
        line_counts = Counter(entry.line for entry in find_matching_entries(store, target))
        draft_count = len(find_matching_drafts(store, target))
        _print_preview(line_counts)
        question = f"Forget {_describe_matches(line_counts.total(), draft_count)}?"
        if (
            (line_counts or draft_count)
            and not options.yes
            and not ask_confirmation(question, "nothing was forgotten")
        ):
            print("Nothing was forgotten.")
            return 1
        if open_run_count := count_receivers(store.directory):
            create_data_directory(store.directory)  # for the epoch, even if no line is stored yet
        is_in_schema = has_schema_text(store.directory, target.text)
        # Even if no line matches, an entry's directory or a corrupt record may.
        deleted_count = forget_target(store, target)
    if deleted_count or draft_count:
        print(f"Forgot {_describe_matches(deleted_count, draft_count)}.")
        print("Your shell's own history and copies on\nother machines are not changed.")
    elif is_in_schema:
        print("Forgot the table and column names\nthat contain that text.")
    elif open_run_count:
        print(f"Forgot that text in {format_count(open_run_count, 'open run')}.")
        print("It was not stored yet.")
    else:
        print("No line contains that text.")
    return 0


def _parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = CommandParser(
        prog="termkb forget", description="Permanently delete the lines that contain TEXT."
    )
    parser.add_argument("text", metavar="TEXT", help="case-sensitive; put -- before a leading -")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask for confirmation")
    parser.add_argument("extra_words", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args(argv)
    if options.extra_words:
        parser.error("put a TEXT of several words in quotes")
    return options


def _print_preview(line_counts: Counter[str]) -> None:
    """Print the most frequent of the matching lines."""
    for line, count in line_counts.most_common(_MAX_PREVIEW_LINE_COUNT):
        print_escaped(f"  {line}  ({count} times)" if count > 1 else f"  {line}")
    if len(line_counts) > _MAX_PREVIEW_LINE_COUNT:
        print(f"  and {len(line_counts) - _MAX_PREVIEW_LINE_COUNT:,} more")


def _describe_matches(line_count: int, draft_count: int) -> str:
    draft_clause = f", also from {format_count(draft_count, 'draft')}" if draft_count else ""
    return format_count(line_count, "line") + draft_clause
