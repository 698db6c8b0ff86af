"""Serves one client, on a thread of its own, with engines of its own.

A session outlives a killed client for long enough to store the entered lines.
"""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any, Protocol
lazy from concurrent.futures import Future

from termkb.config.settings import Config
from termkb.engine.engine import Engine
from termkb.engine.prompt_context import PromptContext
from termkb.engine.shared_bundle import open_shared_bundle
from termkb.frontend.actions import forget_suggestion
from termkb.frontend.error_handler import EngineErrorHandler
from termkb.frontend.key_bindings import KeyTable
from termkb.frontend.refinement import is_late_result_useful, is_refinement_allowed
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.frontend.suggestion_state import SuggestionQuery
from termkb.history.known_prompts import is_first_run, save_known_prompt
from termkb.history.profile_history import ProfileHistory
from termkb.history.storage.epoch import ForgetEpoch
from termkb.profiles import is_shell_profile
from termkb.server.client_channel import ClientChannel
from termkb.server.protocol import (
    CommandFinished,
    ForgetRequest,
    Job,
    JobDone,
    JobStarted,
    LineEntered,
    Notice,
    PromptRecognized,
    PromptStarted,
    RefinedResponse,
    Request,
    SessionStarted,
)
from termkb.system.memory_trim import HeapTrimmer
from termkb.system.paths import get_data_directory
lazy from termkb.history.importers.default_locations import consume_import_hint
lazy from termkb.prompt_ui.completer import QueryResult, TermkbCompleter, answer_query
lazy from termkb.server.status_timeout import get_status_timeout

_MAX_SEARCHED_LINE_COUNT = 200
#: The interval between checks for the result of the neural model or of a load.
_POLL_INTERVAL_SECONDS = 0.002
#: A repeated query may start another load, as a man page's follows that of the program list.
_MAX_REPEAT_COUNT = 5


class SessionHost(Protocol):
    """The methods of the server that the thread of a session calls."""

    def check_data_directory(self) -> None: ...

    def record_activity(self, engine: Engine) -> None: ...


class ClientSession:
    """Handles the requests on `channel`, which follow `start_message`."""

    def __init__(
        self, channel: ClientChannel, start_message: SessionStarted, host: SessionHost
    ) -> None:
        self._channel = channel
        self._send_message = channel.send_message
        self._host = host
        self._config = start_message.config
        self._options = options = start_message.options
        #: None for a profile whose engine has failed to open.
        self._completer_by_profile: dict[str, TermkbCompleter | None] = {}
        self._profile = options.profile
        #: The job of the line whose command is running, and until when it waits for a status.
        self._running_job: Job | None = None
        self._status_deadline: float | None = None
        self._search_path: str | None = None
        self._has_prompt = False
        self._epoch = ForgetEpoch(get_data_directory() / "forgotten")
        #: For each `ForgetRequest` that has run here: the epoch before it, and the epoch after it.
        self._own_epoch_changes: dict[int, int] = {}
        self._is_first_run = options.learn and is_first_run()
        self._error_handler = EngineErrorHandler(self._report_error)
        self._heap_trimmer = HeapTrimmer(self._release_unused_models)

    def serve_requests(self) -> None:
        """Handle requests until the client ends them, and then close the engines."""
        try:
            if engine := self._get_engine(self._profile):
                with self._error_handler:
                    _ = engine.model  # loads it while the client is still starting
            self._handle_requests()
        finally:
            for engine in self._list_open_engines():
                with self._error_handler:
                    engine.close()

    def _handle_requests(self) -> None:
        while request := self._wait_for_request():
            with self._error_handler:
                self._handle_request(request)
        job = self._running_job
        if job and is_shell_profile(job.profile) and self._status_deadline is None:
            # The line is not a known command, and its exit status will never arrive.
            self._send_message(JobDone(job.id))
        else:
            self._store_running_line(None)

    def _wait_for_request(self) -> Request | Job | None:
        """Return the next request, None at EOF, or `CommandFinished` at the status deadline."""
        deadline = self._status_deadline
        timeout_seconds = None if deadline is None else max(deadline - time.monotonic(), 0)
        if not self._channel.wait_for_message(timeout_seconds):
            return CommandFinished(None)
        return self._channel.pop_request()

    def _handle_request(self, request: Request | Job) -> None:
        match request:
            case PromptStarted(profile, cwd, screen_text, search_path, shell_names, repl):
                self._store_running_line(None)  # first, since the screen may show a rejected line
                self._host.check_data_directory()
                if self._has_prompt:  # a trim would delay the first suggestions
                    self._heap_trimmer.schedule_trim()
                self._has_prompt = True
                self._profile, self._search_path = profile, search_path
                if engine := self._get_engine(profile):
                    context = PromptContext(cwd, screen_text, search_path, *shell_names, repl)
                    engine.set_prompt_context(context)
            case SuggestionQuery():
                self._handle_query(request)
            case CommandFinished(exit_code):
                self._store_running_line(exit_code)
            case Job(request=LineEntered() as entered):
                self._store_running_line(None)
                self._running_job = request
                is_in_history = partial(self._is_command_in_history, entered.profile)
                timeout_seconds = get_status_timeout(entered, self._search_path, is_in_history)
                if timeout_seconds is not None:
                    self._status_deadline = time.monotonic() + timeout_seconds
            case Job(request=PromptRecognized(identity)):
                self._run_job(request, partial(self._save_prompt, identity))
            case Job(request=ForgetRequest(suggested_line)):
                self._store_running_line(None)
                self._run_job(request, partial(self._forget_line, request, suggested_line))

    def _handle_query(self, query: SuggestionQuery) -> None:
        """Send exactly one response, and a refined one for each pending result that is in time."""
        suggestions, pending_future = self._run_query(query) or (SuggestionSet(query.text), None)
        self._send_message(suggestions)
        response_time = time.monotonic()
        for _ in range(_MAX_REPEAT_COUNT):
            if not pending_future or not self._wait_for_result(pending_future, response_time):
                break
            if not (result := self._run_query(query)):
                break
            self._send_message(RefinedResponse(result.suggestions))
            pending_future = result.pending_future
        if not self._channel.wait_for_message(0):
            self._heap_trimmer.record_response()

    def _run_query(self, query: SuggestionQuery) -> QueryResult | None:
        """Return None if the engine cannot be opened, or raises."""
        if completer := self._get_completer(self._profile):
            with self._error_handler:
                result = answer_query(completer, query)
                self._send_notices(completer.engine)
                self._host.record_activity(completer.engine)
                return result
        return None

    def _wait_for_result(self, future: Future[Any], response_time: float) -> bool:
        """Return whether `future` is done while its result is useful and no request waits."""
        is_always_useful = is_late_result_useful(self._profile)
        while is_always_useful or is_refinement_allowed(time.monotonic() - response_time):
            if self._channel.wait_for_message(_POLL_INTERVAL_SECONDS):
                break
            if future.done():
                return True
        return False

    def _save_prompt(self, identity: str) -> None:
        if self._options.learn:
            save_known_prompt(identity)

    def _store_running_line(self, exit_code: int | None) -> None:
        """Run the job of the line that is waiting for its exit status, if there is one."""
        job, self._running_job, self._status_deadline = self._running_job, None, None
        if not job or not isinstance(entered := job.request, LineEntered):
            return
        engine = self._get_engine(entered.profile)
        self._run_job(job, partial(self._learn_line, engine, job, entered, exit_code))

    def _learn_line(
        self, engine: Engine | None, job: Job, entered: LineEntered, exit_code: int | None
    ) -> bool:
        """Store the line of `entered` at most once. Return whether it is in the history."""
        if not engine or self._may_be_forgotten(job):
            return False
        return _is_already_stored(job, entered, self._config) or engine.learn(
            entered.line,
            cwd=entered.cwd,
            exit_code=exit_code,
            shown=entered.impressions,
            keys=entered.keys,
        )

    def _may_be_forgotten(self, job: Job) -> bool:
        """Return whether `job` is resent, and a forget that was requested after it has run."""
        epoch = job.epoch
        while epoch in self._own_epoch_changes:  # jobs run in order, so these were requested before
            epoch = self._own_epoch_changes[epoch]
        return job.is_resent and epoch != self._epoch.read_current()

    def _forget_line(self, job: Job, suggested_line: str) -> None:
        epoch = self._epoch.read_current()
        if job.first_attempt and job.first_attempt.epoch != epoch:
            # That attempt completed. Another would erase a second match for `suggested_line`.
            epoch = job.first_attempt.epoch
        elif engine := self._get_engine(job.profile):
            message = forget_suggestion(engine, suggested_line)
            self._send_message(Notice(message, is_persistent=False))
        if (new_epoch := self._epoch.read_current()) > epoch:
            self._own_epoch_changes[epoch] = new_epoch

    def _is_command_in_history(self, profile: str, name: str) -> bool:
        engine = self._get_engine(profile)
        lines = engine.history(_MAX_SEARCHED_LINE_COUNT, containing=name) if engine else []
        return any(line.split()[:1] == [name] for line in lines)

    def _run_job(self, job: Job, action: Callable[[], bool | None]) -> None:
        """Report the start and the end of `action`, which returns True if it learns a line."""
        self._send_message(JobStarted(job.id, round(time.time(), 4), self._epoch.read_current()))
        is_learned = False
        with self._error_handler:  # a job that raises is not retried
            is_learned = bool(action())
        self._send_message(JobDone(job.id, is_learned))

    def _get_completer(self, profile: str) -> TermkbCompleter | None:
        """Return the completer for `profile`, or None if its engine cannot be opened."""
        if profile not in self._completer_by_profile:
            self._completer_by_profile[profile] = None
            with self._error_handler:
                bundle_path = self._options.bundle or self._config.bundles.get(profile)
                engine = Engine.open(
                    profile,
                    bundle=open_shared_bundle(bundle_path),
                    learn=self._options.learn,
                    neural=self._options.neural,
                    config=self._config,
                )
                self._completer_by_profile[profile] = TermkbCompleter(engine)
        return self._completer_by_profile[profile]

    def _get_engine(self, profile: str) -> Engine | None:
        completer = self._get_completer(profile)
        return completer.engine if completer else None

    def _list_open_engines(self) -> list[Engine]:
        return [completer.engine for completer in self._completer_by_profile.values() if completer]

    def _release_unused_models(self) -> None:
        for engine in self._list_open_engines():
            engine.shed()

    def _send_notices(self, engine: Engine) -> None:
        """Send the notices of `engine`, preceded on the first run by the introduction."""
        if self._is_first_run:
            self._is_first_run = False
            save_known_prompt("")  # creates the file, so that later runs are not the first
            introduction = (*KeyTable(self._config).format_introduction(), consume_import_hint())
            for text in filter(None, introduction):
                self._send_message(Notice(text, is_persistent=False))
        for text in engine.notices():
            self._send_message(Notice(f"termkb: {text.removeprefix('termkb: ')}"))

    def _report_error(self, cause: str) -> None:
        self._send_message(Notice(f"termkb: no suggestions: {cause}"))


def _is_already_stored(job: Job, entered: LineEntered, config: Config) -> bool:
    """Return whether an earlier server stored the line, and died before it acknowledged `job`."""
    if not job.first_attempt:
        return False
    with closing(ProfileHistory(entered.profile, config, record=False)) as history:
        return any(
            stored.time >= job.first_attempt.time and stored.line.strip() == entered.line.strip()
            for stored in history.load_recent_lines(_MAX_SEARCHED_LINE_COUNT)
        )
