"""Atomic file replacement: a crash or a full disk leaves the previous contents intact."""

import os
from contextlib import suppress
from pathlib import Path
lazy import tempfile  # its import takes 10 ms

TEMPORARY_FILE_PREFIX = ".termkb-"


def write_file_atomically(
    path: Path, data: bytes, mode: int = 0o600, owner_stat: os.stat_result | None = None
) -> None:
    """Replace `path` by a file with `data`, `mode` and, if permitted, the owner in `owner_stat`."""
    fd, temporary_path = tempfile.mkstemp(prefix=TEMPORARY_FILE_PREFIX, dir=path.parent)
    try:
        with open(fd, "wb") as file:
            file.write(data)
            file.flush()
            if owner_stat:
                with suppress(PermissionError):
                    os.fchown(fd, -1, owner_stat.st_gid)
                    os.fchown(fd, owner_stat.st_uid, -1)
            with suppress(PermissionError):  # FAT and Android's shared storage have no modes
                os.fchmod(fd, mode)
            os.fsync(fd)
        os.replace(temporary_path, path)
    finally:
        Path(temporary_path).unlink(missing_ok=True)
