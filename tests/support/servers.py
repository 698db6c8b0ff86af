"""Fixtures for servers that a test starts on loopback, with their own keys and data."""

import contextlib
import getpass
import os
import pwd
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from emulated_terminal import WAIT_TIMEOUT_SECONDS
from executables import require_executable

SLOW_LINK_ARGV = [sys.executable, str(Path(__file__).with_name("slow_link.py"))]
_POLL_INTERVAL_SECONDS = 0.02


class SshServer:
    """How to log in to a running sshd as the current user, with `home` as HOME."""

    def __init__(self, home, client_config_path):
        self.home = home
        #: The options that ssh and scp need.
        self.options = ["-F", str(client_config_path)]
        self.host = "127.0.0.1"

    def build_ssh_argv(self, *remote_argv, slow=False):
        """Return the ssh command that runs `remote_argv`, or else a login shell, on a remote pty.

        With `slow`, it runs behind slow_link.py.
        """
        if slow:
            remote_argv = [*SLOW_LINK_ARGV, *(remote_argv or ["bash", "-l"])]
        remote_command = [shlex.join(map(str, remote_argv))] if remote_argv else []
        return [require_executable("ssh"), *self.options, "-t", self.host, *remote_command]


@pytest.fixture
def sshd(tmp_path):
    """An `SshServer`, on which bash's prompt is `far$ `."""
    directory = tmp_path / "sshd"
    home = directory / "home"
    home.mkdir(parents=True)
    (home / ".bashrc").write_text("PS1='far$ '; cd\n")
    (home / ".profile").write_text(". ~/.bashrc\n")
    keygen_argv = [require_executable("ssh-keygen"), "-q", "-t", "ed25519", "-N", ""]
    for key_name in ("host", "user"):
        subprocess.run([*keygen_argv, "-f", directory / key_name], check=True)
    port = _find_free_port()
    host_key = (directory / "host.pub").read_text()
    (directory / "known_hosts").write_text(f"[127.0.0.1]:{port} {host_key}")
    (directory / "sshd_config").write_text(f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {directory}/host
        AuthorizedKeysFile {directory}/user.pub
        AuthenticationMethods publickey
        PidFile none
        LogLevel ERROR
        StrictModes no
        PermitUserRC no
        PrintMotd no
        PrintLastLog no
        Subsystem sftp internal-sftp
        SetEnv HOME={home} TERMKB_HOME={home}/termkb LANG=C.UTF-8 SQLITE_HISTORY=/dev/null
    """)
    (directory / "ssh_config").write_text(f"""
        Port {port}
        User {getpass.getuser()}
        IdentityFile {directory}/user
        IdentitiesOnly yes
        IdentityAgent none
        UserKnownHostsFile {directory}/known_hosts
        KexAlgorithms curve25519-sha256
        LogLevel QUIET
    """)
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # required for privilege separation
    server_argv = [require_executable("sshd"), "-D", "-e", "-f", directory / "sshd_config"]
    with _run_server(server_argv, lambda: _is_listening(port)):
        yield SshServer(home, directory / "ssh_config")


@pytest.fixture
def postgres(unprivileged_user):
    """The argv of a psql that connects to a new, empty server."""
    user_options, directory = unprivileged_user
    initdb_options = ["--no-sync", "--auth=trust", "--username=tester", "--no-locale"]
    initdb_argv = [require_executable("initdb"), *initdb_options, directory / "data"]
    subprocess.run(initdb_argv, check=True, capture_output=True, cwd=directory, **user_options)
    address_options = ["-h", "127.0.0.1", "-p", str(_find_free_port())]
    server_options = ["-D", directory / "data", "-k", directory, "-F", *address_options]
    client_options = ["-X", *address_options, "-U", "tester", "-v", "HISTFILE=/dev/null"]
    server_argv = [require_executable("postgres"), *server_options]
    probe_argv = [require_executable("pg_isready"), "-q", *address_options]

    def is_ready():
        return subprocess.run(probe_argv).returncode == 0

    with _run_server(server_argv, is_ready, cwd=directory, **user_options):
        yield [require_executable("psql"), *client_options, "postgres"]


@pytest.fixture
def mariadb(unprivileged_user):
    """The argv of a mariadb client that connects to a new server, which accepts any password."""
    user_options, directory = unprivileged_user
    port = _find_free_port()
    # Without grant tables, an empty data directory needs no `mariadb-install-db`.
    server_options = ["--no-defaults", "--skip-grant-tables", "--innodb=OFF", "--log-warnings=0"]
    server_options += ["--default-storage-engine=MyISAM", f"--datadir={directory}"]
    server_options += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={directory}/socket"]
    server_argv = [require_executable("mariadbd"), *server_options]
    client_argv = [require_executable("mariadb"), "--no-defaults", "-h", "127.0.0.1", f"-P{port}"]

    def is_ready():
        return subprocess.run([*client_argv, "-e", "do 1"], capture_output=True).returncode == 0

    with _run_server(server_argv, is_ready, cwd=directory, **user_options):
        yield client_argv


@pytest.fixture
def unprivileged_user():
    """The `subprocess` keywords that select a non-root user, and a directory owned by that user."""
    directory = Path(tempfile.mkdtemp(prefix="termkb-"))
    user_options = {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        user_options = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        os.chown(directory, nobody.pw_uid, nobody.pw_gid)
    yield user_options, directory
    shutil.rmtree(directory)


@contextlib.contextmanager
def _run_server(argv, is_ready, **popen_options):
    """Start `argv`, enter the context once `is_ready()` is true, and stop the server on exit."""
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, **popen_options) as server:
        try:
            deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
            while not is_ready():
                assert server.poll() is None, f"{argv[0]} exited with code {server.returncode}"
                assert time.monotonic() < deadline, f"timed out waiting for {argv[0]} to start"
                time.sleep(_POLL_INTERVAL_SECONDS)
            yield
        finally:
            server.send_signal(signal.SIGQUIT)  # on SIGTERM, postgres waits for its clients


def _find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
