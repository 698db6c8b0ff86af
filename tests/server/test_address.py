import os
import socket

import pytest

from termkb.server import address
from termkb.server.address import get_peer_pid, get_socket_path


@pytest.fixture(autouse=True)
def socket_directory(tmp_path, monkeypatch):
    directory = tmp_path / "sockets"
    monkeypatch.setattr(address, "get_socket_directory", lambda: str(directory))
    return directory


def test_the_path_depends_on_the_data_directory_but_not_on_its_name(tmp_path, socket_directory):
    (tmp_path / "link").symlink_to(tmp_path / "one")
    one, link, two = (get_socket_path(tmp_path / name) for name in ("one", "link", "two"))
    assert one == link != two
    assert socket_directory.stat().st_mode & 0o777 == 0o700


def test_an_upgrade_changes_the_path_and_compilation_does_not(tmp_path, home, monkeypatch):
    package = tmp_path / "package"
    (package / "engine" / "__pycache__").mkdir(parents=True)
    (package / "engine" / "module.py").write_text("old")
    monkeypatch.setattr(address, "_PACKAGE_DIRECTORY", str(package))
    old_path = get_socket_path(home)
    (package / "engine" / "__pycache__" / "module.pyc").touch()
    assert get_socket_path(home) == old_path
    (package / "engine" / "module.py").write_text("newer")
    assert get_socket_path(home) != old_path


def test_a_symbolic_link_is_no_socket_directory(tmp_path, home, socket_directory):
    (tmp_path / "target").mkdir(0o700)
    socket_directory.symlink_to(tmp_path / "target")
    assert get_socket_path(home) is None


def test_another_user_is_refused(home, monkeypatch):
    first, second = socket.socketpair()
    with first, second:
        assert get_peer_pid(first) == os.getpid()
        other_uid = os.geteuid() + 1
        monkeypatch.setattr(os, "geteuid", lambda: other_uid)
        with pytest.raises(PermissionError):
            get_peer_pid(first)
    assert get_socket_path(home) is None
