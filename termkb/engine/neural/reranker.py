"""Rerank candidates with the transformer on a worker thread. Any failure disables it for good."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import cached_property
from queue import SimpleQueue
from typing import NamedTuple

from termkb.arrays import FloatArray
from termkb.bundle.ngram_model import NgramModel
from termkb.bundle.reader import Bundle
from termkb.engine.neural.inference_client import InferenceClient, TokenIds
from termkb.engine.neural.model_cache import (
    TOKENIZER_FILENAME,
    WEIGHTS_FILENAME,
    ModelSpec,
    format_disabled_notice,
    prepare_model,
)
from termkb.engine.neural.prose_mixture import ProseMixture, RerankRequest
from termkb.engine.neural.repl_proposer import (
    TRANSCRIPT_LINE_COUNT,
    ReplProposer,
    format_transcript,
)
from termkb.engine.neural.subword_vocabulary import SubwordVocabulary
from termkb.engine.prose.word_cursor import WordCursor
from termkb.engine.weights import Weights
from termkb.errors import TermkbError
from termkb.history.profile_history import ProfileHistory
from termkb.suggestion import Suggestion

RerankFuture = Future[Sequence[Suggestion]]


class _Job(NamedTuple):
    request: RerankRequest
    future: RerankFuture
    #: Whether a download shows a progress bar. Otherwise it adds a notice.
    show_progress: bool


class NeuralReranker:
    """Loads the model at the first request, so a session that makes none has no overhead."""

    def __init__(
        self,
        model_spec: ModelSpec,
        bundle: Bundle,
        history: ProfileHistory,
        weight_overrides: Mapping[str, float],
    ) -> None:
        self._notices: list[str] = []
        self._model_spec = model_spec
        self._bundle = bundle
        self._history = history
        self._is_prose = history.profile == "prose"
        self._weights = Weights.from_profile("prose", weight_overrides if self._is_prose else {})
        #: None stops the worker thread.
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._client: InferenceClient | None = None
        self._merger: ProseMixture | ReplProposer | None = None
        self._is_disabled = False
        self._is_blocking = True
        self._pending_future: RerankFuture | None = None
        self._worker = threading.Thread(target=self._run_jobs, name="termkb-neural", daemon=True)
        self._worker.start()

    def rerank_candidates(
        self, text: str, candidates: Sequence[Suggestion]
    ) -> Sequence[Suggestion]:
        """Return the base model's `candidates` merged with the transformer's. Not thread-safe."""
        if self._is_disabled:
            return candidates
        try:
            request = self._build_request(text, candidates)
        except TermkbError as error:
            self._disable_model(error)
            return candidates
        if self._is_blocking:
            return self._submit_request(request, show_progress=True).result()
        candidates, self._pending_future = self._rerank_from_cache(request)
        return candidates

    def run_nonblocking[T](self, query: Callable[[], T]) -> tuple[T, RerankFuture | None]:
        """Call `query` without waiting for inference.

        Return its result, and the future of its last rerank request if that needs inference.
        """
        self._is_blocking, self._pending_future = False, None
        try:
            return query(), self._pending_future
        finally:
            self._is_blocking = True

    def pop_notices(self) -> list[str]:
        # Popped one at a time, because the worker thread may append concurrently.
        return [self._notices.pop(0) for _ in range(len(self._notices))]

    def close(self) -> None:
        self._is_disabled = True
        self._jobs.put(None)
        if self._client:
            self._client.close()
        if self._merger:  # the worker may be reading the bundle, which the engine closes next
            self._worker.join()

    @cached_property
    def _ngrams(self) -> NgramModel:
        if (ngrams := self._bundle.get_model("prose")) is None:
            raise TermkbError(f"{self._bundle.path}: the bundle has no prose model")
        return ngrams

    def _build_request(self, text: str, candidates: Sequence[Suggestion]) -> RerankRequest:
        ngrams = self._ngrams
        if not self._is_prose:
            history_lines = self._history.load_recent_lines(TRANSCRIPT_LINE_COUNT)
            transcript = format_transcript(self._history.profile, history_lines)
            return RerankRequest(text, candidates, ngrams.unigrams, transcript)
        sentence = [token.lower() for token in WordCursor.from_text(text).sentence]
        distribution = ngrams.get_distribution(ngrams.encode_context(sentence))
        return RerankRequest(text, candidates, distribution)

    def _rerank_from_cache(
        self, request: RerankRequest
    ) -> tuple[Sequence[Suggestion], RerankFuture | None]:
        """Rerank with cached distributions only. After a cache miss, also submit `request`."""
        client, merger = self._client, self._merger
        if not client or not merger:
            return request.candidates, self._submit_request(request, show_progress=False)
        has_cache_miss = False

        def predict_from_cache(tokens: TokenIds) -> FloatArray | None:
            nonlocal has_cache_miss
            if (distribution := client.get_cached_distribution(tokens)) is None:
                has_cache_miss = True
            return distribution

        candidates = merger.merge_candidates(request, predict_from_cache)
        future = self._submit_request(request, show_progress=False) if has_cache_miss else None
        return candidates, future

    def _submit_request(self, request: RerankRequest, *, show_progress: bool) -> RerankFuture:
        future: RerankFuture = Future()
        self._jobs.put(_Job(request, future, show_progress))
        return future

    def _run_jobs(self) -> None:
        while job := self._jobs.get():
            candidates = job.request.candidates
            try:
                if not self._is_disabled:
                    merger = self._merger or self._load_model(job.show_progress)
                    candidates = merger.merge_candidates(job.request, self._predict_next_token)
            except Exception as error:  # no failure here may stop the base model
                self._disable_model(error)
            if self._is_disabled and self._client:
                self._client.close()
            job.future.set_result(candidates)

    def _disable_model(self, error: Exception) -> None:
        if not self._is_disabled:
            self._is_disabled = True
            self._notices.append(format_disabled_notice(error))

    def _load_model(self, show_progress: bool) -> ProseMixture | ReplProposer:
        directory = prepare_model(self._model_spec, None if show_progress else self._notices.append)
        self._client = InferenceClient(directory / WEIGHTS_FILENAME)
        vocabulary_size = self._client.wait_until_loaded()
        subwords = SubwordVocabulary(directory / TOKENIZER_FILENAME, vocabulary_size, self._ngrams)
        if self._is_prose:
            self._merger = ProseMixture(subwords, self._weights)
        else:
            self._merger = ReplProposer(subwords, self._weights["neural"])
        return self._merger

    def _predict_next_token(self, tokens: TokenIds) -> FloatArray | None:
        """Run a forward pass, or use only the cache if a newer request is already queued."""
        assert self._client
        if self._jobs.empty():
            return self._client.compute_distribution(tokens)
        return self._client.get_cached_distribution(tokens)
