"""The relay's copy of each request that changes stored data, until the server acknowledges it."""

from collections import Counter, deque
from itertools import count

from termkb.history.storage.epoch import ForgetEpoch
from termkb.server.protocol import (
    CommandFinished,
    ForgetRequest,
    Job,
    JobDone,
    JobStarted,
    LineEntered,
    PromptRecognized,
    PromptStarted,
    Request,
)
from termkb.system.paths import get_data_directory

#: A job during which this many servers have died is dropped, so that later jobs can run.
MAX_ATTEMPT_COUNT = 3
#: Bounds the memory used while no server can run. The oldest job is dropped.
_MAX_JOB_COUNT = 10_000
_MAX_EXCLUDED_LINE_COUNT = 200


class Journal:
    def __init__(self, profile: str) -> None:
        self._profile = profile
        self._epoch = ForgetEpoch(get_data_directory() / "forgotten")
        self._job_ids = count()
        self._jobs: dict[int, Job] = {}
        self._attempt_counts: Counter[int] = Counter()
        #: The last line's job, until its command ends.
        self._running_id: int | None = None
        self._results: dict[int, CommandFinished] = {}
        #: Whether the current server has started a `ForgetRequest` job and not acknowledged it.
        self.is_forgetting = False
        #: Lines that were rejected, dropped or forgotten. A new server does not know of them.
        self.excluded_lines: deque[str] = deque(maxlen=_MAX_EXCLUDED_LINE_COUNT)

    @property
    def has_jobs(self) -> bool:
        return bool(self._jobs)

    def record_request(self, request: Request) -> Request | Job:
        """Return the message to send for `request`: a `Job` if it must be acknowledged."""
        if isinstance(request, CommandFinished | PromptStarted | LineEntered | ForgetRequest):
            if self._running_id is not None and self._running_id in self._jobs:
                result = request if isinstance(request, CommandFinished) else CommandFinished(None)
                self._results[self._running_id] = result
            self._running_id = None
        if isinstance(request, PromptStarted | LineEntered):
            self._profile = request.profile
        if not isinstance(request, LineEntered | ForgetRequest | PromptRecognized):
            return request
        job = Job(next(self._job_ids), request, self._profile, self._epoch.read_current())
        self._jobs[job.id] = job
        if isinstance(request, LineEntered):
            self._running_id = job.id
        if len(self._jobs) > _MAX_JOB_COUNT:
            self._remove_job(next(iter(self._jobs)))
        return job

    def record_progress(self, message: JobStarted | JobDone) -> None:
        self.is_forgetting = False
        if isinstance(message, JobDone):
            self._remove_job(message.id, is_learned=message.is_learned)
        elif job := self._jobs.get(message.id):
            self._jobs[job.id] = job._replace(first_attempt=job.first_attempt or message)
            self._attempt_counts[job.id] += 1
            self.is_forgetting = isinstance(job.request, ForgetRequest)

    def prepare_resend(self) -> list[Job | CommandFinished]:
        """Drop the jobs that have no attempt left, and return the messages for a new server."""
        self.is_forgetting = False
        messages: list[Job | CommandFinished] = []
        for job in list(self._jobs.values()):
            if self._attempt_counts[job.id] >= MAX_ATTEMPT_COUNT:
                self._remove_job(job.id)
                continue
            messages.append(job._replace(is_resent=True))
            if job.id in self._results:
                messages.append(self._results[job.id])
        return messages

    def _remove_job(self, job_id: int, *, is_learned: bool = False) -> None:
        match self._jobs.get(job_id):
            case Job(request=LineEntered(line) | ForgetRequest(line)) if not is_learned:
                self.excluded_lines.append(line)
        for table in (self._jobs, self._results, self._attempt_counts):
            table.pop(job_id, None)
