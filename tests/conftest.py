import os
import signal

import pytest
from engine_servers import stop_servers
from hypothesis import settings
from process_activity import track_processes

pytest_plugins = ["executables", "servers", "toy_model"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The test's own TERMKB_HOME, which does not exist yet."""
    directory = tmp_path / "termkb-home"
    monkeypatch.setenv("TERMKB_HOME", str(directory))
    monkeypatch.setenv("SQLITE_HISTORY", os.devnull)  # sqlite3 ignores HOME
    return directory


@pytest.fixture(autouse=True)
def track_test_processes(tmp_path):
    with track_processes(tmp_path):
        yield


@pytest.fixture(autouse=True)
def stop_engine_servers(tmp_path_factory):
    """Stop the servers of this worker's tests, after the fixtures that run wrappers have ended."""
    yield
    stop_servers(tmp_path_factory.getbasetemp())


@pytest.fixture(autouse=True, scope="session")
def stop_last_engine_servers(tmp_path_factory):
    yield
    stop_servers(tmp_path_factory.getbasetemp())


@pytest.fixture(autouse=True, scope="session")
def reset_inherited_signals():
    """Give subprocesses default dispositions, even under nohup or in a background job."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    # Python itself ignores SIGPIPE and SIGXFSZ.
    for signal_number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ, signal.SIGCHLD}:
        if signal.getsignal(signal_number) == signal.SIG_IGN:
            # `exec` resets a handler to the default, while pytest itself still ignores the signal.
            signal.signal(signal_number, lambda *_: None)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
