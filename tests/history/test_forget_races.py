"""A forget operation that races with another run, with the order of their steps forced."""

import fcntl
import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from data_directory import (
    build_impression_arguments,
    extract_lines,
    find_files_containing,
    load_history_lines,
    open_history,
    read_logged_entries,
    record_lines,
)

from termkb import Engine
from termkb.cli import main
from termkb.history.deletion import forget_operation
from termkb.history.deletion.eraser import Eraser
from termkb.history.storage.entry_feed import EntryFeed
from termkb.history.storage.log_files import LogWriter

SECRET_LINE = "echo zq9word"
FORGET_ARGV = ["forget", "zq9word", "--yes"]


@pytest.fixture
def open_run():
    record_lines(SECRET_LINE)
    with open_history() as history:
        yield history


def run_before_next_call(monkeypatch, owner, name, callback):
    """Call `callback` just before the next call of `owner.name`."""
    original = getattr(owner, name)

    def call_after_callback(*args):
        monkeypatch.setattr(owner, name, original)
        callback()
        return original(*args)

    monkeypatch.setattr(owner, name, call_after_callback)


def test_forget_between_the_last_check_and_the_write_of_a_run(home, open_run, monkeypatch):
    forget_blocked_or_finished = threading.Event()
    flock = fcntl.flock

    def lock_and_signal_if_blocked(descriptor, operation):
        if operation != fcntl.LOCK_EX:
            return flock(descriptor, operation)
        try:
            return flock(descriptor, operation | fcntl.LOCK_NB)
        except BlockingIOError:
            forget_blocked_or_finished.set()
            return flock(descriptor, operation)

    def start_forget():
        futures.append(pool.submit(main, FORGET_ARGV))
        futures[0].add_done_callback(lambda _: forget_blocked_or_finished.set())
        assert forget_blocked_or_finished.wait(60)

    futures = []
    monkeypatch.setattr(fcntl, "flock", lock_and_signal_if_blocked)
    run_before_next_call(monkeypatch, LogWriter, "append_entries", start_forget)
    with ThreadPoolExecutor() as pool:
        open_run.record_line("echo one", **build_impression_arguments(SECRET_LINE))
    assert futures[0].result() == 0
    assert not find_files_containing(home, "9word")
    assert load_history_lines() == ["echo one"]


def test_line_entered_during_forget_neither_blocks_nor_logs_suggestions(
    home, open_run, monkeypatch
):
    def record_concurrent_line():
        open_run.record_line("echo one", **build_impression_arguments(SECRET_LINE))
        leaking_files.extend(find_files_containing(home / "logs", "9word"))

    leaking_files = []
    run_before_next_call(monkeypatch, Eraser, "erase_from_index", record_concurrent_line)
    assert main(FORGET_ARGV) == 0
    assert not leaking_files and not find_files_containing(home, "9word")
    assert load_history_lines() == ["echo one"]


def test_line_recorded_as_forget_starts_is_erased_from_later_suggestions(
    home, open_run, monkeypatch
):
    def record_concurrent_line():
        open_run.record_line(f"{SECRET_LINE} companion")
        open_run.record_line("echo one", **build_impression_arguments("echo companion"))

    original = fcntl.flock

    def record_then_lock(descriptor, operation):
        if operation == fcntl.LOCK_EX:
            monkeypatch.setattr(fcntl, "flock", original)
            record_concurrent_line()
        original(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", record_then_lock)
    assert main(FORGET_ARGV) == 0
    assert not find_files_containing(home, "companion")


def test_recent_lines_survive_an_index_lock_taken_after_indexing(home, open_run, monkeypatch):
    sync_index = EntryFeed.sync_index

    def sync_index_then_lock(feed):
        connection.rollback()
        unindexed_logs = sync_index(feed)
        connection.execute("BEGIN EXCLUSIVE")  # as the maintenance thread may at any time
        return unindexed_logs

    with (
        closing(sqlite3.connect(home / "index.sqlite")) as connection,
        monkeypatch.context() as patch,
    ):
        patch.setattr(EntryFeed, "sync_index", sync_index_then_lock)
        assert extract_lines(open_run.load_recent_lines(2)) == [SECRET_LINE]


def test_text_saved_after_forget_logs_no_earlier_suggestion(home):
    def collect_impressions(engine, text):
        return [(text, [suggestion.apply(text) for suggestion in engine.suggest(text)])]

    record_lines(*["meet at zqxmerger today"] * 3, profile="prose")
    with Engine.open("prose") as editor:
        impressions = collect_impressions(editor, "meet at ")
        assert "zqxmerger" in str(impressions)
        assert main(["forget", "zqxmerger", "--yes"]) == 0
        editor.suggest("more typing ")
        for line in "meet at noon", "meet at home", "meet at work":
            editor.learn(line, shown=impressions)
        impressions = collect_impressions(editor, "meet at ")
        editor.learn("meet at six", shown=impressions)
    assert not find_files_containing(home, "merger")
    assert read_logged_entries(home)[-1]["passed"], "later suggestions are logged again"


def test_open_run_drops_the_line_even_if_the_logs_were_deleted_first(home, open_run):
    assert extract_lines(open_run.load_recent_lines(9)) == [SECRET_LINE]
    for log_path in home.glob("logs/*"):
        log_path.unlink()
    (home / "logs").rmdir()
    assert main(FORGET_ARGV) == 0
    open_run.record_line("echo one", **build_impression_arguments(SECRET_LINE))
    assert not find_files_containing(home, "9word")


def test_incognito_run_drops_a_line_that_was_never_stored(home):
    with Engine.open("shell", learn=False) as engine:
        for _ in range(3):
            engine.learn(SECRET_LINE)
        assert "zq9word" in engine.continuation("ec")
        engine.forget("zq9word")
        assert "zq9word" not in engine.continuation("ec")
    assert not home.exists()


def test_draft_deleted_concurrently_does_not_abort_forget(home, monkeypatch):
    record_lines(SECRET_LINE)
    (home / "drafts").mkdir()
    for name in "saved.txt", ".termkb-left-by-a-crash":
        (home / "drafts" / name).write_text(SECRET_LINE)
    original = forget_operation.find_matching_drafts

    def find_drafts_then_delete_one(store, target):
        drafts = original(store, target)
        os.remove(home / "drafts" / "saved.txt")
        return drafts

    with open_history() as history:
        monkeypatch.setattr(forget_operation, "find_matching_drafts", find_drafts_then_delete_one)
        assert history.forget_text("zq9word") == 1
    assert not find_files_containing(home, "9word")
