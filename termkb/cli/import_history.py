"""`termkb import`: learn the history files of other programs, or plain text."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn

from termkb.cli.arguments import CommandParser
from termkb.cli.confirmation import ask_confirmation
from termkb.cli.log_selection import find_log
from termkb.cli.output import escape_unprintable, format_count, open_data_store, print_escaped
from termkb.cli.wrapped_output import abbreviate_home
from termkb.config.settings import load_config
from termkb.errors import TermkbError
from termkb.history.importers.default_locations import (
    HistoryLocation,
    find_default_histories,
    mark_import_hint_shown,
)
from termkb.history.importers.format_detection import HISTORY_FORMATS, ImportedHistory, read_history
from termkb.history.importers.importer import HistoryImporter, ImportReport
from termkb.history.importers.undo import delete_import_log, find_import_logs
from termkb.history.privacy.privacy_filter import PrivacyFilter
from termkb.history.storage.log_files import list_log_files
from termkb.profiles import resolve_profile

_PROGRESS_BAR_WIDTH = 20


def run_command(argv: list[str]) -> int:
    options = _parse_arguments(argv)
    if options.undo is not None:
        return _undo_import(options)
    config = load_config()
    if any(pattern.pattern == "" for pattern in config.privacy_patterns):
        raise TermkbError(config.error_message or "an empty privacy pattern matches every line")
    locations = _select_locations(options)
    if not locations:
        print("No history found. Name a file:\ntermkb import FILE")
        return 0
    exit_code = 0
    with (
        closing(open_data_store(writable=not options.dry_run)) as store,
        closing(HistoryImporter(store, PrivacyFilter(config.privacy_patterns))) as importer,
    ):
        for location in locations:
            try:
                _import_file(importer, location, is_dry_run=options.dry_run)
            except TermkbError as error:
                print(escape_unprintable(f"termkb: {location.path}: {error}"), file=sys.stderr)
                exit_code = 1
            except OSError as error:
                raise TermkbError(f"cannot save in {store.directory}: {error.strerror}") from error
    return exit_code


def _parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="termkb import", description="Learn history files or plain text.")
    parser.add_argument("files", nargs="*", metavar="FILE", help="default: standard history files")
    parser.add_argument("--profile", help="shell, python, sql, prose or a program's name")
    parser.add_argument(
        "--format", choices=HISTORY_FORMATS, metavar="F", help="override detection: %(choices)s"
    )
    parser.add_argument("-n", "--dry-run", action="store_true", help="report, but change nothing")
    parser.add_argument(
        "--undo", nargs="?", const="last", metavar="RUN", help="delete the last import, or RUN"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="undo without confirmation")
    options = parser.parse_intermixed_args(argv)
    if options.undo is not None and (options.files or options.profile or options.format):
        parser.error("--undo takes only a RUN from `termkb log`")
    if options.format and not options.files:
        parser.error("--format requires a FILE")
    profile = options.profile
    if profile is not None and not (profile.strip() and profile.isprintable()):
        parser.error(f"--profile requires a printable name, got {profile!r}")
    return options


def _undo_import(options: argparse.Namespace) -> int:
    with closing(open_data_store(writable=not options.dry_run)) as store:
        counts_by_path = find_import_logs(store)
        if not counts_by_path:
            raise TermkbError("there is no import to undo")
        path = next(reversed(counts_by_path))
        if options.undo != "last":
            path = find_log(list_log_files(store.log_directory), options.undo)
        if path not in counts_by_path:
            raise TermkbError(f"run {path.stem} is not an import")
        print_escaped(f"Import {path.stem}:")
        for profile, count in sorted(counts_by_path[path].items()):
            print_escaped(f"  {format_count(count, 'line')} in {profile}")
        if options.dry_run:
            return 0
        if not options.yes and not ask_confirmation("Undo it?", "nothing was undone"):
            print("Nothing was undone.")
            return 1
        delete_import_log(store, path)
    print(f"Removed {format_count(sum(counts_by_path[path].values()), 'line')}.")
    return 0


def _select_locations(options: argparse.Namespace) -> list[HistoryLocation]:
    """Return the files that `options` names, or else the standard history files of its profile."""
    if options.files:
        paths = map(Path, options.files)
        return [HistoryLocation(path, options.profile, options.format) for path in paths]
    locations = find_default_histories()
    return [location for location in locations if options.profile in (None, location.profile)]


def _import_file(importer: HistoryImporter, location: HistoryLocation, *, is_dry_run: bool) -> None:
    """Import one file, with a progress bar if standard error is a terminal, and report on it."""
    console = Console(stderr=True)
    columns = "importing", BarColumn(_PROGRESS_BAR_WIDTH), TaskProgressColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with progress:
        task_id = progress.add_task("", total=None)
        history = read_history(*location)
        report = importer.import_history(
            history, lambda fraction: progress.update(task_id, total=1, completed=fraction)
        )
    if not is_dry_run:
        mark_import_hint_shown()
    _print_report(location.path, history, report, "to import" if is_dry_run else "imported")


def _print_report(path: Path, history: ImportedHistory, report: ImportReport, verb: str) -> None:
    print_escaped(abbreviate_home(path))
    print_escaped(f"  {report.added_count} {verb} into {history.profile} ({history.format})")
    if report.duplicate_count:
        print(f"  {report.duplicate_count} already known")
    for reason, count in report.skipped_counts.most_common():
        print(f"  {count} skipped: {reason}")
    # No prompt would use a profile such as "bash", since that program resolves to "shell".
    if (resolved_profile := resolve_profile([history.profile.lower()])) != history.profile:
        print_escaped(f"  did you mean --profile {resolved_profile}?")
