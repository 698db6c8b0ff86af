"""`Engine`: the facade through which every front end queries suggestions and learns lines."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import TracebackType
from typing import Any, Self
lazy from concurrent.futures import Future

from termkb.bundle.reader import Bundle
from termkb.completion.background_cache import run_with_load_future
from termkb.config.settings import Config, load_config
from termkb.engine.ime.input_methods import INPUT_METHOD_WEIGHTS, InputMethods
from termkb.engine.profile_model import ProfileModel
from termkb.engine.prompt_context import PromptContext
from termkb.engine.selector import SuggestionSelector
from termkb.errors import TermkbError
from termkb.history.profile_history import HistoryLine, ProfileHistory
from termkb.keystrokes import Impression, Key
from termkb.suggestion import SLOT_COUNT, Suggestion, sort_by_probability
lazy from termkb.engine.command.command_model import CommandModel
lazy from termkb.engine.neural.repl_proposer import REPL_PROMPTS
lazy from termkb.engine.neural.reranker import NeuralReranker
lazy from termkb.engine.prose.prose_model import ProseModel
lazy from termkb.history.search import SearchMatch

#: Bounds memory use for a caller that queries but never calls `learn`.
_MAX_RECORDED_SOURCE_COUNT = 10_000


class Engine:
    """Completes, corrects and predicts text for one profile. All methods are thread-safe."""

    def __init__(
        self,
        profile: str,
        bundle: Bundle,
        history: ProfileHistory,
        weights: Mapping[str, float],
        *,
        local: bool = True,
    ) -> None:
        self.profile = profile
        self._is_local = local
        self._bundle = bundle
        self._history = history
        self._weight_overrides = {
            name: value for name, value in weights.items() if name not in INPUT_METHOD_WEIGHTS
        }
        self._input_methods = InputMethods(
            bundle, history, lambda text: self.model.generate_candidates(text), weights
        )
        self._reranker: NeuralReranker | None = None
        self._lock = threading.RLock()
        self._is_closed = False
        #: Built by `continuation`, and reused by the `suggest` call that follows it.
        self._cached_selector: SuggestionSelector | None = None
        #: The source of each line suggested since the last `learn`, for the keystroke log.
        self._source_by_line: dict[str, str] = {}
        #: Unredacted. The model receives a redacted copy.
        self._prompt_context: PromptContext | None = None if local else PromptContext()
        #: The version of the history's exclusions with which that copy was redacted.
        self._exclusions_version: int | None = None

    @classmethod
    def open(
        cls,
        profile: str = "prose",
        *,
        bundle: str | os.PathLike[str] | Bundle | None = None,
        learn: bool = True,
        local: bool = True,
        neural: bool | str | os.PathLike[str] = False,
        weights: Mapping[str, float] | None = None,
        config: Config | None = None,
    ) -> Self:
        """Return an engine for `profile`: "shell", "python", "sql", "prose" or a program name.

        `bundle` defaults to the one configured for `profile`, or else the shipped one. With
        `learn=False` the history is read but not written. `local=False` says that the lines are
        typed on another machine, so no local file or program is consulted. `neural` adds a
        transformer for prose, Python and SQL: True for the default model, or a model's directory
        or name. `weights` overrides fitted weights by name, for ablations and parameter sweeps.
        `config` defaults to the user's config file.
        """
        config = config or load_config()
        weights = weights or {}
        if neural is True and config.neural:
            neural = config.neural
        if not isinstance(bundle, Bundle):
            bundle = Bundle.open(bundle or config.bundles.get(profile))
        history = ProfileHistory(profile, config, record=learn)
        engine = cls(profile, bundle, history, weights, local=local)
        if neural and (profile == "prose" or profile in REPL_PROMPTS):
            engine._reranker = NeuralReranker(neural, bundle, history, weights)
        return engine

    def suggest(self, text: str, limit: int = 3, *, beside: str | None = None) -> list[Suggestion]:
        """Return up to `limit` suggestions for the `text` before the cursor, most probable first.

        If `beside` is the ghost text on screen, the suggestions are selected to complement it.
        """
        with self._lock:
            self._sync_prompt_context()
            selector, self._cached_selector = self._cached_selector, None
            if not (suggestions := self._decode_pinyin(text, limit)):
                is_reusable = beside is not None and limit <= SLOT_COUNT
                if selector is None or selector.text != text or not is_reusable:
                    selector = self._build_selector(text, limit)
                suggestions = selector.select_strip(limit, beside or "")
            self._record_sources(text, suggestions)
            return suggestions

    def continuation(self, text: str) -> str:
        """Return the ghost text to show after `text`, or "" if no candidate is probable enough."""
        with self._lock:
            if self._decode_pinyin(text, SLOT_COUNT):
                return ""
            self._cached_selector = selector = self._build_selector(text, SLOT_COUNT)
            ghost = selector.select_ghost(self.model.recall_line(text))
            self._record_sources(text, selector.find_ghost_suggestions(ghost))
            return ghost

    def get_ghost_description(self, text: str, ghost: str) -> str:
        """Return the description of the `ghost` that `continuation(text)` has just returned."""
        selector = self._cached_selector
        matches = (
            selector.find_ghost_suggestions(ghost) if selector and selector.text == text else []
        )
        return next((match.description for match in matches if match.description), "")

    def list_candidates(self, text: str, limit: int) -> list[Suggestion]:
        """Return all candidates for `limit` slots, most probable first. Used for evaluation."""
        with self._lock:
            return sort_by_probability(self._generate_candidates(text, limit))

    def keypad(self, before: str, digits: str, limit: int = 3) -> list[Suggestion]:
        """Return up to `limit` words that the keypad `digits` may spell after the text `before`.

        Each suggestion replaces the digits.
        """
        with self._lock:
            self._sync_history()
            candidates = self._input_methods.decode_keypad(before, digits, limit)
            suggestions = self.model.filter_unsafe_keypad(before, digits, candidates)
            self._record_sources(before, suggestions)
            return suggestions

    def at_once[T](self, ask: Callable[[], T]) -> tuple[T, Future[Any] | None]:
        """Call `ask` without letting its queries block on the transformer.

        Return its result, and a future if inference or a background load is still pending. When
        the future is done, repeat the call to get the refined result.
        """
        with self._lock:
            if self._reranker:
                return self._reranker.run_nonblocking(ask)
            return run_with_load_future(ask)

    def learn(
        self,
        line: str,
        *,
        cwd: str | os.PathLike[str] | None = None,
        exit_code: int | None = None,
        shown: Sequence[Impression] = (),
        keys: Sequence[Key] = (),
    ) -> bool:
        """Add the entered `line` to the history. Return False if the privacy filter rejected it.

        `shown` holds each impression while it was typed: the text so far and the suggested lines.
        `keys` holds its key presses.
        """
        with self._lock:
            model = self.model
            directory = None if cwd is None else os.fspath(cwd)
            source_by_line, self._source_by_line = self._source_by_line, {}
            self._cached_selector = None
            new_lines = self._history.record_line(
                line,
                cwd=directory,
                exit_code=exit_code,
                impressions=shown,
                keys=keys,
                files=model.find_referenced_files(line, directory) if self._is_local else (),
                sources=source_by_line,
            )
            self._sync_prompt_context()
            is_recorded = new_lines is not None
            # A rejected line may contain a secret, but a single word is corrected to a known word.
            is_safe_to_correct = is_recorded or line.isalpha()
            model.record_outcome(line, failed=bool(exit_code) and is_safe_to_correct)
            if is_recorded:
                model.record_entered_line(line, has_failed=bool(exit_code))
            if new_lines:
                self._learn_lines(new_lines)
            return is_recorded

    def set_prompt_context(self, context: PromptContext) -> None:
        """Set the `context` of the next line. The default is this process's working directory."""
        with self._lock:
            self._history.record_screen(context.screen_text)
            if not self._is_local:
                context = PromptContext(screen_text=context.screen_text, repl=context.repl)
            self._prompt_context, self._exclusions_version = context, None
            self._sync_prompt_context()

    def shed(self) -> None:
        """Release the parts of the model that the last query did not use. They reload on demand."""
        with self._lock:
            if "model" in vars(self):
                self.model.release_unused()
                self._history.release_page_cache()

    def release_history(self) -> None:
        """Call `shed`, and release the indexed history too. Do nothing if the engine is busy."""
        if self._lock.acquire(blocking=False):
            try:
                if "model" in vars(self):
                    self.model.release_history()
                    self.shed()
            finally:
                self._lock.release()

    def history(self, limit: int, *, containing: str = "") -> list[str]:
        """Return the latest `limit` lines that have the word `containing`, oldest first."""
        with self._lock:
            self._sync_history()
            return [entry.line for entry in self._history.load_recent_lines(limit, containing)]

    def search_history(
        self, query: str, limit: int = 20, *, allow_typos: bool = True
    ) -> list[SearchMatch]:
        """Return the lines that match `query` by fragments, initials or typos, best first."""
        with self._lock:
            return self._history.search_lines(query, limit, allow_typos=allow_typos)

    def forget(self, text: str, *, exact: bool = False) -> int:
        """Delete all data about the lines that contain `text`, and return their count.

        With `exact`, delete only the lines that equal `text`.
        """
        with self._lock:
            deleted_count = self._history.forget_text(text, exact=exact)
            self._cached_selector, self._source_by_line = None, {}
            self._sync_history()
            return deleted_count

    def notices(self) -> list[str]:
        """Return and clear the pending one-line messages for the user, such as a full disk."""
        with self._lock:
            notices = self._history.pop_notices()
            notices += self.model.pop_notices() if "model" in vars(self) else []
            return notices + (self._reranker.pop_notices() if self._reranker else [])

    def close(self) -> None:
        """Close the transformer, the history and the bundle. Repeated calls do nothing."""
        with self._lock:
            if not self._is_closed:
                self._is_closed = True
                if self._reranker:
                    self._reranker.close()
                if "model" in vars(self):
                    self.model.close()
                self._history.close()
                self._bundle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        exception_type: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    @cached_property
    def model(self) -> ProfileModel:
        """The profile's model, imported and constructed on first use."""
        if self.profile == "prose":
            return ProseModel(self._bundle, self._history, self._weight_overrides)
        return CommandModel(self._bundle, self._history, self.profile, self._weight_overrides)

    def _decode_pinyin(self, text: str, limit: int) -> list[Suggestion]:
        if self._is_closed or not self._input_methods.supports_pinyin:
            return []
        self._sync_history()
        return self._input_methods.decode_pinyin(text, limit)

    def _build_selector(self, text: str, limit: int) -> SuggestionSelector:
        candidates = self._generate_candidates(text, limit)
        return SuggestionSelector(text, candidates, self.model.selection_parameters)

    def _generate_candidates(self, text: str, limit: int) -> list[Suggestion]:
        """Return the model's candidates after reranking, phrase prediction and safety filtering."""
        self._sync_history()
        candidates = self.model.generate_candidates(text, limit)
        if self._reranker:
            candidates = list(self._reranker.rerank_candidates(text, candidates))
        candidates = self._input_methods.merge_phrase_predictions(text, candidates)
        return self.model.filter_unsafe(text, candidates)

    def _sync_history(self) -> None:
        """Apply the history's changes to the models. Raise `TermkbError` after `close`."""
        if self._is_closed:
            raise TermkbError("this engine is closed")
        model = self.model  # loads the history on first use, so it must precede the poll
        self._sync_prompt_context()
        new_lines = self._history.poll_new_lines()
        if new_lines is None:
            model.reload_history()
            self._input_methods.reload_history()
        elif new_lines:
            self._learn_lines(new_lines)

    def _learn_lines(self, lines: Sequence[HistoryLine]) -> None:
        self.model.learn_lines(lines)
        self._input_methods.learn_lines(lines)

    def _sync_prompt_context(self) -> None:
        """Pass the redacted prompt context to the model, if it or the exclusions have changed."""
        version = self._history.poll_exclusions()
        if self._prompt_context and version != self._exclusions_version:
            self._exclusions_version, self._cached_selector = version, None
            context, redact = self._prompt_context, self._history.redact_screen
            repl = context.repl._replace(last_output=redact(context.repl.last_output))
            context = context._replace(screen_text=redact(context.screen_text), repl=repl)
            self._input_methods.invalidate_cache()
            self.model.set_prompt_context(context)

    def _record_sources(self, text: str, suggestions: Sequence[Suggestion]) -> None:
        if len(self._source_by_line) > _MAX_RECORDED_SOURCE_COUNT:
            self._source_by_line = {}
        for suggestion in suggestions:
            self._source_by_line[suggestion.apply(text)] = suggestion.source
