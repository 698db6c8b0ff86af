"""`termkb log`: list the keystroke logs, or replay one."""

import sys
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

from termkb.cli.arguments import CommandParser
from termkb.cli.log_selection import find_log
from termkb.cli.output import escape_unprintable, format_count, open_data_store, print_escaped
from termkb.cli.wrapped_output import abbreviate_home, print_wrapped
from termkb.history.entry import LogEntry, LoggedSuggestion
from termkb.history.privacy.key_redaction import expand_logged_key, replay_logged_keys
from termkb.history.privacy.suggestion_redaction import (
    IMPRESSION_TARGETS,
    reconstruct_suggested_line,
)
from termkb.history.storage.data_store import DataStore
from termkb.history.storage.index_reader import IndexReader
from termkb.history.storage.log_files import list_log_files, read_entries
from termkb.history.storage.sqlite_index import HistoryIndex, LogProgress

#: The most placeholder dots that one key's redacted text is shown with.
_MAX_PLACEHOLDER_LENGTH = 40
_INDENTATION = " " * 5


def run_command(argv: list[str]) -> int:
    parser = CommandParser(prog="termkb log", description="List the keystroke logs, or replay one.")
    parser.add_argument(
        "run", nargs="?", metavar="RUN", help="a run's number, part of its name, or `last`"
    )
    options = parser.parse_args(argv)

    store = open_data_store()
    log_paths = list_log_files(store.log_directory)
    if options.run is None:
        _print_log_list(store, log_paths)
    else:
        for entry in read_entries(find_log(log_paths, options.run)):
            sys.stdout.writelines(f"{escape_unprintable(row)}\n" for row in _replay_entry(entry))
    return 0


def _print_log_list(store: DataStore, log_paths: list[Path]) -> None:
    """Print the number, name, line count and profiles of each log."""
    with closing(IndexReader(store.directory, store.add_notice)) as reader:
        progress_by_log = reader.query_index(HistoryIndex.get_progress_by_log)
    print_escaped(
        f"{format_count(len(log_paths), 'run')} in {abbreviate_home(store.log_directory)}"
    )
    for run_number, path in enumerate(log_paths, 1):
        entry_counts = progress_by_log.get(path.name, LogProgress()).entry_counts
        labels = [format_count(sum(entry_counts.values()), "line"), *sorted(entry_counts)]
        print_escaped(f"{run_number:<4} {path.stem}")
        print_wrapped(
            _INDENTATION + escape_unprintable(", ".join(labels)), indentation=_INDENTATION
        )


def _replay_entry(entry: LogEntry) -> Iterator[str]:
    """Yield the line, then each key with the resulting text and the suggestions shown for it.

    The rows are streamed, because their total size is quadratic in the size of `entry`.
    """
    yield from _format_header(entry)
    pending_suggestions = {
        offset: suggestions for offset, suggestions in entry.impressions if offset is not None
    }

    def format_suggestions(typed_text: str) -> Iterator[str]:
        if not f"{entry.line} ".startswith(typed_text):
            return
        suggestions = pending_suggestions.pop(len(typed_text), ())
        for target, suggestion in zip(IMPRESSION_TARGETS, suggestions, strict=False):
            if suggestion:
                yield f"{target:>14}: {_describe_suggestion(entry.line, suggestion)}"

    yield from format_suggestions("")
    typed_texts = replay_logged_keys(entry.keys, _MAX_PLACEHOLDER_LENGTH)
    for logged_key, typed_text in zip(entry.keys, typed_texts, strict=True):
        milliseconds, action, *_, accept_target = expand_logged_key(logged_key)
        action_label = f"{action} {accept_target}"
        yield f"{milliseconds / 1000:5.2f}s {action_label:8} {typed_text}"
        yield from format_suggestions(typed_text)
    # These were shown at a prefix of the line that no logged key produced.
    for offset in list(pending_suggestions):
        yield f"{'at':>9}       {entry.line[:offset]}"
        yield from format_suggestions(entry.line[:offset])
    yield ""


def _format_header(entry: LogEntry) -> Iterator[str]:
    """Yield the time, profile and exit code of `entry`, then its directory, then its line."""
    exit_field = "" if entry.exit_code is None else f"  exit {entry.exit_code}"
    yield f"{datetime.fromtimestamp(entry.time):%Y-%m-%d %H:%M:%S}  {entry.profile}{exit_field}"
    if entry.cwd:
        yield f"in {entry.cwd}"
    yield f"> {entry.line}"


def _describe_suggestion(line: str, suggestion: LoggedSuggestion) -> str:
    """Return the line that `suggestion` proposed, or its source if its text was redacted."""
    suggested_line = reconstruct_suggested_line(line, suggestion)
    if suggested_line is not None:
        return suggested_line
    source = suggestion[0]
    return f"({source or 'not kept'})"
