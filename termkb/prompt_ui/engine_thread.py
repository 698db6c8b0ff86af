"""Runs the engine on a dedicated thread, so that a slow or broken engine never blocks a key."""

import threading
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any

from termkb.config.settings import Config
from termkb.frontend.error_handler import EngineErrorHandler
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.prompt_ui.completer import QueryResult, TermkbCompleter, answer_query
lazy from termkb.engine.engine import Engine

#: None is the sentinel that stops the thread.
type _JobQueue = SimpleQueue[tuple[Callable[[TermkbCompleter], Any], Future[Any]] | None]

#: The wait for queued jobs at exit. An executor would let a hung engine keep the process alive.
_SHUTDOWN_TIMEOUT_SECONDS = 10


class EngineThread:
    """Runs jobs on `engine` in submission order.

    If `engine` is a profile name, the thread opens it with `bundle` and `learn`, and closes it.
    """

    def __init__(
        self,
        engine: Engine | str,
        config: Config,
        *,
        bundle: str | None = None,
        learn: bool = True,
    ) -> None:
        self.profile = engine if isinstance(engine, str) else engine.profile
        self.owns_engine = isinstance(engine, str)
        #: One-line messages that have not been displayed yet.
        self.notices: deque[str] = deque()
        self._jobs: _JobQueue = SimpleQueue()
        open_options = {"bundle": bundle, "learn": learn, "neural": config.neural, "config": config}
        # The thread holds no reference to `self`, so that garbage collection can stop it.
        run_jobs = partial(_run_jobs, engine, open_options, self._jobs, self.notices)
        thread = threading.Thread(target=run_jobs, name="termkb", daemon=True)
        thread.start()
        #: Waits for the queued jobs, such as learning the last line. It also runs at exit.
        self.close = weakref.finalize(self, _stop_thread, self._jobs, thread)

    def submit_job[T](self, job: Callable[[Engine], T]) -> Future[T | None]:
        """Queue `job`. Its result is None if it raises, and the first error becomes a notice."""
        return self._enqueue_job(lambda completer: job(completer.engine))

    def submit_query(self, query: SuggestionQuery) -> Future[QueryResult | None]:
        """Queue `query` for the completer. Errors are handled as in `submit_job`."""
        return self._enqueue_job(partial(answer_query, query=query))

    def _enqueue_job[T](self, job: Callable[[TermkbCompleter], T]) -> Future[T | None]:
        future: Future[T | None] = Future()
        self._jobs.put((job, future))
        return future


def _run_jobs(
    source: Engine | str, open_options: dict[str, Any], jobs: _JobQueue, notices: deque[str]
) -> None:
    """Run `jobs` on `source`, an engine or a profile name, until the sentinel arrives."""
    error_handler = EngineErrorHandler(lambda cause: notices.append(f"termkb: {cause}"))
    completer = None
    with error_handler:
        engine = Engine.open(source, **open_options) if isinstance(source, str) else source
        completer = TermkbCompleter(engine)
    while queued_job := jobs.get():
        job, future = queued_job
        if future.set_running_or_notify_cancel():
            result = None
            if completer:
                with error_handler:
                    result = job(completer)
                with error_handler:
                    notices.extend(completer.engine.notices())
            future.set_result(result)
        del queued_job, job, future  # they would keep the `EngineThread` from being collected
    if completer and isinstance(source, str):
        with error_handler:
            completer.engine.close()


def _stop_thread(jobs: _JobQueue, thread: threading.Thread) -> None:
    jobs.put(None)
    if thread is not threading.current_thread():
        thread.join(_SHUTDOWN_TIMEOUT_SECONDS)
