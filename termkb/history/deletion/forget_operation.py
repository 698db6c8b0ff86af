"""Erases a text from the logs, the index and the drafts, while other runs keep writing."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from termkb.errors import TermkbError
from termkb.history.deletion.eraser import Eraser, ForgetTarget
from termkb.history.deletion.forget_channel import ForgetMessage, send_message
from termkb.history.deletion.tombstones import Tombstone, append_tombstones, create_tombstones
from termkb.history.entry import LogEntry
from termkb.history.importers.default_locations import find_default_histories
from termkb.history.importers.format_detection import read_history
from termkb.history.importers.imported_line import ImportedLine
from termkb.history.schemas.schema_files import erase_schema_names
from termkb.history.storage.data_store import DataStore
from termkb.history.storage.epoch import lock_log_directory
from termkb.history.storage.log_files import (
    NewerLogError,
    list_log_files,
    read_entries_with_neighbors,
)
from termkb.system.atomic_write import write_file_atomically

_INDEX_LOCK_TIMEOUT_SECONDS = 2.0


def find_matching_entries(store: DataStore, target: ForgetTarget) -> list[LogEntry]:
    """Return the entries of all logs whose line matches `target`."""
    return list(filter(target.matches_entry, store.read_all_entries(target.may_match_bytes)))


def find_matching_drafts(store: DataStore, target: ForgetTarget) -> list[Path]:
    """Return the drafts of `termkb write` that contain the text; none if `target` is exact."""
    paths = [] if target.exact else sorted(store.directory.glob("drafts/*"))
    return [path for path in paths if path.is_file() and _is_text_in_file(target.text, path)]


def forget_target(store: DataStore, target: ForgetTarget) -> int:
    """Erase the entries that match `target`, and all data that reveals them. Return their count.

    Raise `TermkbError` if a file that may contain the text could not be changed.
    """
    # Runs do not wait for the lock, so they must have the text before it is acquired.
    epoch = store.epoch.read_current()
    send_message(store.directory, ForgetMessage(target.text, target.exact, epoch, epoch))
    try:
        tombstones = list(_create_history_file_tombstones(target))
        with lock_log_directory(store.log_directory, blocking=True):
            matching_entries = find_matching_entries(store, target)
            eraser = Eraser(target, matching_entries)
            if matching_entries:
                tombstones += _create_log_tombstones(store, target)
            try:
                append_tombstones(store.directory, tombstones)
            except OSError as error:  # a full disk must not prevent the erasure
                eraser.errors.append(error)
            try:
                sql_lines = [entry.line for entry in matching_entries if entry.profile == "sql"]
                erase_schema_names(
                    store.directory, None if target.exact else target.text, sql_lines
                )
            except OSError as error:
                eraser.errors.append(error)
            if store.directory.is_dir():
                _erase_from_logs_and_index(store, eraser, target)
        for path in find_matching_drafts(store, target):
            with suppress(FileNotFoundError):  # the editor deletes its draft when it saves
                write_file_atomically(path, remove_matching_lines(path.read_bytes(), target.text))
        if eraser.errors:
            raise eraser.errors[0]
    except (NewerLogError, OSError) as error:
        raise TermkbError(f"forget is incomplete: {error}") from error
    return len(matching_entries)


def remove_matching_lines(data: bytes, text: str) -> bytes:
    """Return `data` without the lines that contain `text`, which may span lines."""
    lines = data.replace(os.fsencode(text), b"\0").splitlines(keepends=True)
    return b"".join(line for line in lines if b"\0" not in line)


def _create_log_tombstones(store: DataStore, target: ForgetTarget) -> Iterator[Tombstone]:
    for path in list_log_files(store.log_directory):
        candidates = store.read_log_entries(path, record_filter=target.may_match_bytes)
        if any(map(target.matches_entry, candidates)):
            entries = read_entries_with_neighbors(path, target.may_match_bytes)
            yield from create_tombstones(entries, target.matches_entry)


def _create_history_file_tombstones(target: ForgetTarget) -> Iterator[Tombstone]:
    """Yield tombstones for the matches in other programs' histories, imported or not."""
    for location in find_default_histories():
        with suppress(TermkbError):
            history = read_history(location.path, location.profile, location.format)
            yield from create_tombstones(
                history.items, partial(_matches_item, target, history.profile)
            )


def _matches_item(target: ForgetTarget, profile: str, item: ImportedLine) -> bool:
    return target.matches_line(profile, item.line)


def _erase_from_logs_and_index(store: DataStore, eraser: Eraser, target: ForgetTarget) -> None:
    """Erase `target` and advance the epoch, repeatedly until the logs have no new match."""
    known_sizes: dict[str, int] = {}
    eraser.erase_from_logs(_poll_resized_files(store.log_directory, known_sizes))
    # Open runs keep appending entries, though without their suggestions.
    while True:
        with store.override_lock_timeout(_INDEX_LOCK_TIMEOUT_SECONDS):
            if not (store.query_index(eraser.erase_from_index) and store.rewrite_index()):
                store.discard_index()
        old_epoch, new_epoch = store.epoch.read_current(), store.epoch.compute_next()
        message = ForgetMessage(target.text, target.exact, old_epoch, new_epoch)
        send_message(store.directory, message)
        store.epoch.advance(new_epoch)
        if not eraser.erase_from_logs(_poll_resized_files(store.log_directory, known_sizes)):
            return


def _poll_resized_files(directory: Path, known_sizes: dict[str, int]) -> list[Path]:
    """Return the files whose size differs from `known_sizes`, and update `known_sizes`.

    Every file in `directory` counts, since it may be an editor's backup of a log.
    """
    if not directory.is_dir():
        return []
    with os.scandir(directory) as files:
        sizes = {file.name: file.stat().st_size for file in files if file.is_file()}
    resized_paths = [
        directory / name for name, size in sizes.items() if known_sizes.get(name) != size
    ]
    known_sizes.update(sizes)
    return resized_paths


def _is_text_in_file(text: str, path: Path) -> bool:
    with suppress(FileNotFoundError):  # the editor deletes its draft when it saves
        return os.fsencode(text) in path.read_bytes()
    return False
