"""Fixtures that open engines in an empty working directory."""

import pytest

from termkb import Engine
from termkb.completion import background_cache
from termkb.completion.providers import throttle
from termkb.completion.providers.paths import existence_cache


class EngineSession:
    """An engine whose suggestions are returned as the lines that accepting them would produce."""

    def __init__(self, engine):
        self.engine = engine

    def learn_lines(self, *lines, **metadata):
        for line in lines:
            self.engine.learn(line, **metadata)

    def get_suggested_lines(self, text, limit=3):
        return [suggestion.apply(text).rstrip() for suggestion in self.engine.suggest(text, limit)]

    def get_all_lines(self, text):
        """Return 20 suggestions and the ghost text, to assert that a line is never suggested."""
        return [*self.get_suggested_lines(text, 20), text + self.engine.continuation(text)]


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """The working directory, initially empty."""
    directory = tmp_path / "here"
    directory.mkdir()
    monkeypatch.chdir(directory)
    # Under load, the defaults would let a query return before a directory is listed or a path is
    # checked, and would postpone the next scan of a directory.
    monkeypatch.setattr(background_cache, "LOAD_WAIT_SECONDS", 30)
    monkeypatch.setattr(existence_cache, "_MAX_BUDGET_SECONDS", 30)
    monkeypatch.setattr(throttle, "BACKOFF_FACTOR", 0)
    return directory


@pytest.fixture
def session(working_directory):
    """A factory of `EngineSession`s, which are closed after the test."""
    engines = []

    def open_session(profile="shell", **options):
        engines.append(Engine.open(profile, **options))
        return EngineSession(engines[-1])

    yield open_session
    for engine in engines:
        engine.close()


@pytest.fixture
def shell(session):
    """An `EngineSession` for the shell profile."""
    return session()


@pytest.fixture
def remote_shell(session):
    """The same behind ssh, where no file, ref or program is known to be missing."""
    return session(local=False)


@pytest.fixture(scope="module")
def prose_engine(tmp_path_factory):
    """A read-only prose engine with an empty history."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERMKB_HOME", str(tmp_path_factory.mktemp("home")))
        engine = Engine.open(learn=False)
    with engine:
        yield engine
