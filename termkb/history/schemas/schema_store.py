"""Stores learned schemas under the privacy filter, `forget` and incognito mode."""

import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from termkb.history.privacy.privacy_filter import PrivacyFilter
from termkb.history.schemas.schema_files import (
    DIRECTORY_NAME,
    SchemaRecords,
    append_data,
    encode_records,
    parse_records,
)
from termkb.history.storage.data_store import DataStore
from termkb.history.storage.epoch import lock_log_directory
from termkb.system.atomic_write import write_file_atomically

#: A file is compacted when it has this many records more than twice its number of tables.
_MAX_SUPERSEDED_RECORD_COUNT = 200


class SchemaStore:
    """The schema files in the directory of `data_store`. Any thread may call it.

    A disk error loses only learned names, and the history reports it, so none is raised.
    """

    def __init__(self, data_store: DataStore, privacy_filter: PrivacyFilter) -> None:
        self._data_store = data_store
        self._privacy_filter = privacy_filter

    def read_epoch(self) -> int:
        """Return the current forget epoch, for `append_records`."""
        return self._data_store.epoch.read_current()

    def load_records(
        self, database_key: str, throttle: Callable[[list[bytes]], Iterable[bytes]] = iter
    ) -> SchemaRecords:
        """Return the stored schema. Its lines are read through `throttle`."""
        path = self._get_path(database_key)
        try:
            data = path.read_bytes()
        except OSError:
            return SchemaRecords()
        lines = data.splitlines()
        records = parse_records(throttle(lines))
        max_record_count = 2 * len(list(records.tables)) + _MAX_SUPERSEDED_RECORD_COUNT
        if self._data_store.writable and len(lines) > max_record_count:
            self._replace_data(path, data, encode_records(records))
        return records

    def append_records(self, database_key: str, records: SchemaRecords, epoch: int) -> None:
        """Store the names of `records` that are not private.

        Nothing is stored if a forget operation has run since `epoch`, or is running.
        """
        if not self._data_store.writable:
            return
        data = encode_records(records.remove_names(self._privacy_filter.is_private))
        with (
            suppress(OSError),
            lock_log_directory(self._data_store.log_directory, shared=True) as has_lock,
        ):
            if data and has_lock and epoch == self.read_epoch():
                append_data(self._get_path(database_key), data)

    def _replace_data(self, path: Path, old_data: bytes, new_data: bytes) -> None:
        with suppress(OSError), lock_log_directory(self._data_store.log_directory) as has_lock:
            if has_lock and path.read_bytes() == old_data:
                write_file_atomically(path, new_data)

    def _get_path(self, database_key: str) -> Path:
        """Return a path that is named by a checksum, so that no host's name needs forgetting."""
        data = database_key.encode(errors="replace")
        name = f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}.jsonl"
        return self._data_store.directory / DIRECTORY_NAME / name
