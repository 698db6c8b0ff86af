"""The caches of one process share what they have loaded, until its source changes."""

import subprocess
import threading
from contextlib import contextmanager
from unittest import mock

from termkb.completion.background_cache import BackgroundCache, SharedValues
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.paths import project_index
from termkb.completion.providers.paths.path_sources import PathSources


@contextmanager
def join_new_threads():
    old_threads = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - old_threads:
        thread.join()


def load_value(cache, key):
    with join_new_threads():
        cache.prefetch(key)
    return cache.get_value(key)


def load_index(directory):
    sources = PathSources()
    with join_new_threads():
        sources.start_prompt(ShellEnvironment(str(directory)), ())
    return sources.get_index()[0]


def test_a_new_cache_gets_only_the_latest_shared_values_as_previous_ones():
    shared_values = SharedValues(max_size=2)

    def create_cache(name):
        return BackgroundCache(lambda _, previous: previous or name, shared_values=shared_values)

    first, second = create_cache("first"), create_cache("second")
    assert [load_value(first, key) for key in "abc"] == ["first"] * 3
    assert [load_value(second, key) for key in "cba"] == ["first", "first", "second"]


def test_a_repository_is_indexed_once_until_it_changes(tmp_path, monkeypatch):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/old.py").touch()
    for arguments in (["init", "--quiet"], ["add", "src"]):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True)
    scan = mock.Mock(wraps=project_index.read_tracked_files)
    monkeypatch.setattr(project_index, "read_tracked_files", scan)
    monkeypatch.setattr(project_index, "compute_next_scan_time", lambda start_time: start_time)

    assert load_index(tmp_path) is load_index(tmp_path / "src")
    assert scan.call_count == 1
    subprocess.run(["git", "mv", "src/old.py", "src/new.py"], cwd=tmp_path, check=True)
    assert load_index(tmp_path).table.find_path(f"{tmp_path}/src/new.py")
