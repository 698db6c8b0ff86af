"""Delivers the entries of one profile: first the most recent ones, then each new one."""

import time
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from termkb.history.entry import LogEntry
from termkb.history.storage.data_store import EMPTY_CHANGE_STAMP, ChangeStamp, DataStore
from termkb.history.storage.index_sync import (
    UnindexedLog,
    find_unindexed_logs,
    index_logs,
    list_logs_as_unindexed,
)
from termkb.history.storage.maintenance import MaintenanceThread
from termkb.history.storage.sqlite_index import HistoryIndex

#: A larger backlog is indexed by the maintenance thread, and not synchronously.
_MAX_SYNCHRONOUS_BYTES = 200_000
#: The fixed cost of indexing one log, expressed in bytes of backlog.
_LOG_OVERHEAD_BYTES = 1000
#: How much of the end of an unindexed log is read for its recent entries.
_MAX_TAIL_BYTES = 1_000_000
#: Another run's write locks the index for much less than this.
_LOCK_TIMEOUT_SECONDS = 0.02
#: With more new entries than this, or one that predates the previous delivery by more than the
#: tolerance, the caller must reload.
_MAX_NEW_ENTRY_COUNT = 200
_ORDER_TOLERANCE_SECONDS = 60.0
_INVALID_EPOCH = -1


class _Checkpoint(NamedTuple):
    """A state of the data directory: the forget epoch, and the index's inode and last serial."""

    epoch: int
    inode: int = 0
    serial: int = 0


class FeedPosition(NamedTuple):
    """How far a feed has read, for another feed of the same profile to continue from."""

    checkpoint: _Checkpoint
    time: float
    #: Of the latest entry up to the checkpoint: a new index may reuse an inode and a serial.
    last_entry_id: str | None


class EntryFeed:
    """Tracks which entries of `profile` the caller has received."""

    def __init__(self, store: DataStore, maintenance: MaintenanceThread, profile: str) -> None:
        self._store = store
        self._maintenance = maintenance
        self._profile = profile
        #: The entries that the caller received before they were in the index.
        self._delivered_ids: set[str] = set()
        #: The change stamp at the last poll that found no change.
        self._unchanged_stamp: ChangeStamp | None = None
        with store.override_lock_timeout(_LOCK_TIMEOUT_SECONDS):
            self.sync_index()
            checkpoint = store.query_index(self._read_checkpoint)
        self._checkpoint = checkpoint or _Checkpoint(store.epoch.read_current())
        self._checkpoint_time = time.time()

    @property
    def epoch(self) -> int:
        """The latest forget epoch that was reported to the caller."""
        return self._checkpoint.epoch

    def load_recent_entries(self, limit: int, substring: str) -> list[LogEntry]:
        """Return the last `limit` entries whose line contains `substring`, oldest first.

        `poll_new_entries` continues from this point, but still reports an earlier forget operation,
        because the caller may not be the only holder of the forgotten line.
        """
        read_snapshot = partial(self._read_snapshot, limit, substring)
        with self._store.override_lock_timeout(_LOCK_TIMEOUT_SECONDS):
            for _ in range(2):  # the first pass detects a corrupt index, and the second rebuilds it
                unindexed_logs = self.sync_index()
                if snapshot := self._store.query_index(read_snapshot):
                    break
        if not snapshot:
            # The index may have become unavailable after `sync_index` found it complete.
            unindexed_logs = list_logs_as_unindexed(self._store)
        checkpoint, entries = snapshot or (_Checkpoint(epoch=0), [])
        self._checkpoint = checkpoint._replace(epoch=self.epoch)
        self._checkpoint_time = time.time()
        self._unchanged_stamp = None
        unindexed_entries = self._read_log_tails(unindexed_logs, limit)
        self._delivered_ids = set(unindexed_entries)
        if not unindexed_entries:
            return entries
        entries += [entry for entry in unindexed_entries.values() if substring in entry.line]
        entries_by_id = {entry.id: entry for entry in entries}
        entries = sorted(entries_by_id.values(), key=lambda entry: entry.time)
        return entries[max(0, len(entries) - limit) :]

    def poll_new_entries(self) -> list[LogEntry] | None:
        """Return the entries that other writers added since the last call.

        None means that the caller must call `load_recent_entries` again.
        """
        stamp = self._store.get_change_stamp()
        if stamp is not None and stamp == self._unchanged_stamp:
            return []
        previous = self._checkpoint
        index_checkpoint = self._store.query_index(self._read_checkpoint)
        current = index_checkpoint or previous._replace(epoch=self._store.epoch.read_current())
        if current == previous:
            # A locked index may have new entries, so the next poll must query it again.
            is_conclusive = index_checkpoint or stamp == EMPTY_CHANGE_STAMP
            self._unchanged_stamp = stamp if is_conclusive else None
            return []
        is_index_replaced = previous.inode and current.inode != previous.inode
        is_backlog_large = current.serial - previous.serial > _MAX_NEW_ENTRY_COUNT
        if current.epoch != previous.epoch or is_index_replaced or is_backlog_large:
            self._checkpoint = current
            return None
        return self._advance_checkpoint(current)

    def get_position(self) -> FeedPosition | None:
        """Return None unless all delivered entries came from the index."""
        if self._delivered_ids or not self._checkpoint.inode:
            return None
        last_entry_id = self._find_last_entry_id(self._checkpoint.serial)
        return FeedPosition(self._checkpoint, self._checkpoint_time, last_entry_id)

    def resume_from(self, position: FeedPosition) -> list[LogEntry] | None:
        """Return the entries after `position`, or None if `load_recent_entries` must be called."""
        old = position.checkpoint
        with self._store.override_lock_timeout(_LOCK_TIMEOUT_SECONDS):
            current = None if self.sync_index() else self._store.query_index(self._read_checkpoint)
            if (
                not current
                or not old.epoch == current.epoch == self.epoch
                or old.inode != current.inode
                or not 0 <= current.serial - old.serial <= _MAX_NEW_ENTRY_COUNT
                or self._find_last_entry_id(old.serial) != position.last_entry_id
            ):
                return None
            self._checkpoint, self._checkpoint_time = old, position.time
            self._delivered_ids, self._unchanged_stamp = set(), None
            return self._advance_checkpoint(current)

    def mark_delivered(self, entry: LogEntry) -> None:
        """Exclude `entry`, which the caller wrote, from `poll_new_entries`."""
        self._delivered_ids.add(entry.id)

    def request_reload(self) -> None:
        """Make the next `poll_new_entries` return None."""
        self._checkpoint = self._checkpoint._replace(epoch=_INVALID_EPOCH)
        self._unchanged_stamp = None

    def sync_index(self) -> list[UnindexedLog]:
        """Index the backlog if it is small, and return the logs that remain unindexed."""
        unindexed_logs = find_unindexed_logs(self._store)
        if not self._store.writable:
            return unindexed_logs
        backlog_bytes = sum(log.size - log.offset + _LOG_OVERHEAD_BYTES for log in unindexed_logs)
        if backlog_bytes <= _MAX_SYNCHRONOUS_BYTES and index_logs(self._store, unindexed_logs):
            unindexed_logs = []
        if self._store.log_directory.is_dir():
            self._maintenance.start(immediately=bool(unindexed_logs))
        return unindexed_logs

    def _advance_checkpoint(self, checkpoint: _Checkpoint) -> list[LogEntry] | None:
        """Return the undelivered entries up to `checkpoint`, or None if they are out of order."""
        previous_serial = self._checkpoint.serial
        entries = self._store.query_index(
            lambda index: index.get_entries_between(
                previous_serial, checkpoint.serial, self._profile
            )
        )
        if entries is None:
            return []
        new_entries = [entry for entry in entries if entry.id not in self._delivered_ids]
        self._delivered_ids.difference_update(entry.id for entry in entries)
        min_time = self._checkpoint_time - _ORDER_TOLERANCE_SECONDS
        self._checkpoint, self._checkpoint_time = checkpoint, time.time()
        if any(entry.imported or entry.time < min_time for entry in new_entries):
            return None
        return new_entries

    def _find_last_entry_id(self, serial: int) -> str | None:
        entries = self._store.query_index(
            lambda index: index.get_latest_entries(self._profile, 1, serial, "")
        )
        return entries[0].id if entries else None

    def _read_log_tails(self, logs: Iterable[UnindexedLog], limit: int) -> dict[str, LogEntry]:
        """Return the last entries of `logs` by ID, reading no further log after `limit` entries."""
        entries_by_id: dict[str, LogEntry] = {}
        remaining_bytes = 2 * _MAX_TAIL_BYTES
        for log in logs:
            if len(entries_by_id) >= limit or remaining_bytes <= 0:
                break
            offset = max(log.offset, log.size - _MAX_TAIL_BYTES)
            remaining_bytes -= log.size - offset
            for entry in self._store.read_log_entries(log.path, offset):
                if entry.profile == self._profile:
                    entries_by_id[entry.id] = entry
        return entries_by_id

    def _read_snapshot(
        self, limit: int, substring: str, index: HistoryIndex
    ) -> tuple[_Checkpoint, list[LogEntry]]:
        """Return the current checkpoint, and the last `limit` matching entries up to it."""
        checkpoint = self._read_checkpoint(index)
        entries = index.get_latest_entries(self._profile, limit, checkpoint.serial, substring)
        return checkpoint, entries

    def _read_checkpoint(self, index: HistoryIndex) -> _Checkpoint:
        return _Checkpoint(self._store.epoch.read_current(), index.inode, index.get_last_serial())
