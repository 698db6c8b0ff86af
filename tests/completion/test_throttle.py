"""A long scan pauses while a query runs."""

import itertools
import threading
import time

from polling import wait_until

from termkb.completion import background_cache
from termkb.completion.providers import throttle


def test_a_long_scan_makes_no_progress_during_a_query(monkeypatch):
    monkeypatch.setattr(throttle, "LOAD_WAIT_SECONDS", 0)
    monkeypatch.setattr(background_cache, "LOAD_WAIT_SECONDS", 30)
    is_stopped, is_paused = threading.Event(), threading.Event()
    scanned_count = 0

    def wait_for_queries():
        is_paused.set()
        background_cache.wait_for_queries()

    def scan():
        nonlocal scanned_count
        for scanned_count in throttle.iter_throttled(itertools.count()):  # noqa: B007
            if is_stopped.is_set():
                return

    def query():
        scanner.start()
        is_paused.wait()
        count_at_pause = scanned_count
        time.sleep(0.02)
        return count_at_pause, scanned_count

    monkeypatch.setattr(throttle, "wait_for_queries", wait_for_queries)
    scanner = threading.Thread(target=scan, daemon=True)
    (count_at_pause, count_at_end), _ = background_cache.run_with_load_future(query)
    wait_until(lambda: scanned_count > count_at_end)
    is_stopped.set()
    assert count_at_end == count_at_pause
