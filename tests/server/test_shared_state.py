"""Engines that share a bundle and a history snapshot behave as engines that share nothing."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context

import pytest
from data_directory import record_lines

from termkb import Engine
from termkb.bundle.database import get_shipped_bundle_path
from termkb.cli import main
from termkb.engine.command.history_snapshot import HistoryWindow
from termkb.engine.shared_bundle import open_shared_bundle
from termkb.history.process_state import start_separate_run

LINES = ["git status", "make zebra target", "git push origin main", "make zebra all"] * 3
PREFIXES = ["", "m", "make ", "make z", "make zebra ", "git p", "echo ", "echo q", "mkae z"]


@pytest.fixture
def open_engine():
    """A factory of engines that are separate runs, and by default share as a server's do."""

    def open_in_new_run(*, is_shared=True, **options):
        start_separate_run()
        bundle = open_shared_bundle(None) if is_shared else None
        return stack.enter_context(Engine.open("shell", bundle=bundle, local=False, **options))

    with ExitStack() as stack:
        yield lambda **options: Context().run(open_in_new_run, **options)


def list_suggestions(engine):
    return [
        [(item.apply(prefix), round(item.probability, 5)) for item in engine.suggest(prefix)]
        for prefix in PREFIXES
    ]


def test_a_new_engine_copies_the_snapshot_and_reads_only_later_lines(open_engine, monkeypatch):
    record_lines(*LINES)
    list_suggestions(open_engine())
    record_lines("echo quince", "make zebra later")
    expected = list_suggestions(open_engine(is_shared=False))
    monkeypatch.setattr(HistoryWindow, "load", None)
    assert list_suggestions(open_engine()) == expected


def test_private_lines_do_not_reach_the_snapshot(open_engine):
    record_lines(*LINES)
    expected = list_suggestions(open_engine(is_shared=False))
    incognito = open_engine(learn=False)
    for line in ("make zebra quince", "echo quince zebra", "make zebra quince"):
        incognito.learn(line, exit_code=0)
    incognito.learn("mkae zebra quiet", exit_code=1)
    assert "quince" in repr(list_suggestions(incognito))
    assert list_suggestions(open_engine()) == expected


@pytest.mark.parametrize("is_recording", [True, False])
def test_releasing_the_history_changes_no_suggestion(open_engine, is_recording):
    record_lines(*LINES)
    engine = open_engine(learn=is_recording)
    engine.suggest("")
    engine.release_history()
    engine.learn("echo quince", exit_code=0)
    engine.learn("git sttaus", exit_code=1)
    expected = list_suggestions(engine)
    engine.release_history()
    assert list_suggestions(engine) == expected and "quince" in repr(expected)
    engine.release_history()
    record_lines("echo quarterly")
    assert "quarterly" in repr(list_suggestions(engine))


@pytest.mark.parametrize("change", ["forget", "import", "erase", "replace"])
def test_a_stale_snapshot_is_not_used(open_engine, home, tmp_path, change):
    record_lines(*LINES)
    with open_engine() as engine:
        old_suggestions = list_suggestions(engine)
    if change == "forget":
        assert main(["forget", "-y", "zebra"]) == 0
    elif change == "import":
        (tmp_path / "lines").write_text("#1000000000\necho quince\n")
        assert main(["import", "--profile", "shell", str(tmp_path / "lines")]) == 0
    else:
        shutil.rmtree(home)
        if change == "replace":
            record_lines(*(line.replace("zebra", "zinnia") for line in LINES))
    expected = list_suggestions(open_engine(is_shared=False))
    assert list_suggestions(open_engine()) == expected != old_suggestions


def test_threads_can_query_one_bundle_at_once(open_engine):
    record_lines(*LINES)
    expected = list_suggestions(open_engine(is_shared=False))
    with ThreadPoolExecutor(4) as executor:
        results = executor.map(list_suggestions, [open_engine() for _ in range(4)])
        assert list(results) == [expected] * 4


def test_a_replaced_bundle_file_is_opened_again(tmp_path):
    path = tmp_path / "bundle.sqlite"
    shutil.copy(get_shipped_bundle_path(), path)
    bundle = open_shared_bundle(path)
    assert open_shared_bundle(path) is bundle
    shutil.copy(path, tmp_path / "new")
    (tmp_path / "new").replace(path)
    assert open_shared_bundle(path) is not bundle
