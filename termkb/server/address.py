"""The socket of a shared server: its path, and the checks that keep it private to one user.

The path is a hash of all that a client and its server must have in common, so a client cannot
reach a mismatched server. It is in /tmp, which is local, has a short name, and is the same in all
of a user's sessions; none of that holds for the data directory or XDG_RUNTIME_DIR.
"""

import _socket  # `socket` takes four times as long to import
import os
import resource
import stat
import struct
import sys
from _blake2 import blake2b  # `hashlib` would load OpenSSL
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from termkb.system import procfs

_PACKAGE_DIRECTORY = os.path.dirname(os.path.dirname(__file__))
#: One pane's `ulimit` must not keep the others from storing lines or loading a model.
_INHERITED_LIMITS = (resource.RLIMIT_FSIZE, resource.RLIMIT_AS)
#: `struct ucred`: the pid, the user id and the group id.
_CREDENTIALS_FORMAT = "iII"


def get_socket_path(data_directory: Path) -> str | None:
    """Return the path for the server of `data_directory`, or None if none can be shared."""
    if not hasattr(_socket, "SO_PEERCRED"):
        return None
    directory = get_socket_directory()
    try:
        with suppress(FileExistsError):
            os.mkdir(directory, 0o700)
        status = os.lstat(directory)
        identity = repr((os.path.realpath(data_directory), *_iter_identity()))
    except OSError:
        return None
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        return None
    return f"{directory}/{blake2b(identity.encode(), digest_size=12).hexdigest()}"


def get_socket_directory() -> str:
    parent = "/tmp" if os.access("/tmp", os.W_OK) else os.environ.get("TMPDIR", "/tmp")
    return os.path.abspath(f"{parent}/termkb-{os.geteuid()}")


def get_peer_pid(connection: _socket.socket) -> int:
    """Return the pid at the other end. Raises PermissionError unless it is this user's process."""
    credentials = connection.getsockopt(
        _socket.SOL_SOCKET, _socket.SO_PEERCRED, struct.calcsize(_CREDENTIALS_FORMAT)
    )
    pid, uid, _ = struct.unpack(_CREDENTIALS_FORMAT, credentials)
    if uid != os.geteuid() or pid <= 0:  # the pid is 0 in another pid namespace
        raise PermissionError(f"the peer has uid {uid} and pid {pid}")
    return int(pid)


def _iter_identity() -> Iterator[object]:
    """Yield what determines the server's code, its limits, and its view of files and processes."""
    yield sys.prefix, sys.version, sys.getfilesystemencoding(), _PACKAGE_DIRECTORY
    yield os.uname().nodename, os.getegid(), sorted(os.getgroups()), os.environ.get("HOME")
    yield os.nice(0), [resource.getrlimit(limit) for limit in _INHERITED_LIMITS]
    yield procfs.read_own_namespaces()
    yield sorted(_iter_file_versions(_PACKAGE_DIRECTORY))


def _iter_file_versions(directory: str) -> Iterator[tuple[int, int]]:
    """Yield the ctime and size of each file: an upgrade need not change the version number."""
    with os.scandir(directory) as entries:
        for entry in entries:
            if not entry.is_dir():
                status = entry.stat(follow_symlinks=False)
                yield status.st_ctime_ns, status.st_size
            elif entry.name != "__pycache__":
                yield from _iter_file_versions(entry.path)
