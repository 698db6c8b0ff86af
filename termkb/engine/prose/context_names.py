"""Completes the names in front of the writer: on the screen, in the project, and in a commit."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from termkb.completion.background_cache import BackgroundCache
from termkb.engine.prompt_context import PromptContext
from termkb.engine.prose.name_distribution import (
    NameDistribution,
    is_plain_word,
    iter_weighted_names,
)
from termkb.history.privacy.screen_rows import filter_rows
from termkb.suggestion import Source
lazy from termkb.completion.providers.paths.project_index import ProjectIndex, load_project_index
lazy from termkb.engine.prose.commit_model import CommitModel

_MAX_CHUNK_LENGTH = 80
_MAX_SCREEN_ROW_COUNT = 100
#: A name's weight is inversely proportional to its distance from the last row plus this.
_ROW_DISTANCE_OFFSET = 10
#: The probability that the next word is a name on the screen, or the name of a project's file.
_SCREEN_PROBABILITY, _FILE_PROBABILITY = 0.06, 0.02
#: A name is no more probable than this on a screen, or in a project, that has few names.
_MAX_SCREEN_NAME_PROBABILITY = 0.01
_MIN_FILE_COUNT, _MAX_FILE_COUNT = 100, 2000
_RECENT_FILE_FACTOR = 4
_MIN_FILE_PREFIX_LENGTH = 2
_MAX_FILE_MATCH_COUNT = 6


class NameMatch(NamedTuple):
    """A name that may replace the text from `start`, with its prior probability."""

    start: int
    name: str
    probability: float
    source: Source


class ContextNames:
    """The names of the current prompt. Files and git's output are loaded in the background."""

    def __init__(self, is_excluded_word: Callable[[str], bool]) -> None:
        """`is_excluded_word` tells whether a plain word is a typo or offensive."""
        self._is_excluded_word = is_excluded_word
        self._context = PromptContext()

    def set_prompt_context(self, context: PromptContext) -> None:
        self._context = context
        vars(self).pop("_screen_names", None)
        if context.cwd is not None:
            cache = self._commit_cache if context.is_commit_message else self._project_cache
            cache.invalidate()
            if context.is_commit_message:
                cache.prefetch(context.cwd)

    @property
    def has_sources(self) -> bool:
        context = self._context
        return bool(context.screen_text or context.is_commit_message or context.cwd is not None)

    def is_subject_start(self, text: str) -> bool:
        """Return whether `text` is an empty commit message."""
        return self._context.is_commit_message and not text.strip()

    def find_matches(self, text: str) -> tuple[list[NameMatch], float]:
        """Return the names that complete `text`, and the probability left for other words."""
        chunk = _get_last_chunk(text)
        start = len(text) - len(chunk)
        matches = [
            NameMatch(start, name, probability, source)
            for source, probabilities in self._iter_completions(chunk)
            for name, probability in probabilities.items()
            if self._is_allowed(name)
        ]
        if not self._context.is_commit_message or "\n" in text.lstrip():
            return matches, 1.0
        *_, previous_word, word = ["", *re.split(r"\s+", text.lstrip())]
        successors, total_probability = self._get_commit_model().predict_successors(previous_word)
        remainder = 1 - total_probability
        matches = [match._replace(probability=remainder * match.probability) for match in matches]
        return matches + [
            NameMatch(len(text) - len(word), name, probability, Source.FILES)
            for name, probability in successors.find_completions(word).items()
            if self._is_allowed(name)
        ], remainder

    def get_probability(self, word: str) -> float:
        """Return the prior probability of the complete `word` as a name."""
        return sum(
            probability
            for _, probabilities in self._iter_completions(word)
            for name, probability in probabilities.items()
            if name.lower().partition(".")[0] == word.lower()
        )

    def _is_allowed(self, name: str) -> bool:
        return not (is_plain_word(name) and self._is_excluded_word(name))

    def _iter_completions(self, chunk: str) -> Iterator[tuple[Source, dict[str, float]]]:
        context = self._context
        if context.screen_text and chunk:
            yield Source.SCREEN, self._screen_names.find_completions(chunk)
        if context.is_commit_message:
            model = self._get_commit_model()
            yield Source.FILES, model.paths.find_completions(chunk)
            yield Source.FILES, model.diff_names.find_completions(chunk)
            if chunk:
                yield Source.FILES, model.subject_words.find_completions(chunk)
        elif context.cwd is not None and len(chunk) >= _MIN_FILE_PREFIX_LENGTH:
            index = self._project_cache.get_value(context.cwd)
            yield Source.FILES, _find_files(index, chunk) if index else {}

    def _get_commit_model(self) -> CommitModel:
        cwd = self._context.cwd
        model = None if cwd is None else self._commit_cache.get_value(cwd)
        return model or self._default_commit_model

    @cached_property
    def _default_commit_model(self) -> CommitModel:
        return CommitModel()

    @cached_property
    def _commit_cache(self) -> BackgroundCache[str, CommitModel]:
        return BackgroundCache(CommitModel.load, max_size=2)

    @cached_property
    def _project_cache(self) -> BackgroundCache[str, ProjectIndex]:
        return BackgroundCache(load_project_index, max_size=2)

    @cached_property
    def _screen_names(self) -> NameDistribution:
        weights: dict[str, float] = {}
        rows = filter_rows(self._context.screen_text.splitlines()[-_MAX_SCREEN_ROW_COUNT:])
        for distance, row in enumerate(reversed(rows), _ROW_DISTANCE_OFFSET):
            for name, weight in iter_weighted_names(row):
                weights.setdefault(name, weight * _ROW_DISTANCE_OFFSET / distance)
        total_weight = sum(weights.values())
        probability = min(_SCREEN_PROBABILITY, _MAX_SCREEN_NAME_PROBABILITY * total_weight)
        return NameDistribution(weights, probability)


def _get_last_chunk(text: str) -> str:
    """Return the name or path at the end of `text`."""
    match = re.match(r"[\w./-]*", text[: -_MAX_CHUNK_LENGTH - 1 : -1])
    return match[0][::-1] if match else ""


def _find_files(index: ProjectIndex, chunk: str) -> dict[str, float]:
    """Return the base names that start with `chunk`, or if it has a slash, the paths that do."""
    if chunk.startswith("/"):  # an absolute path, or a chat program's command
        return {}
    head, slash, prefix = chunk.rpartition("/")
    table = index.table
    directory = os.path.normpath(index.root + head) + slash if slash else None
    rows = (
        table.find_children(directory)
        if directory and not prefix
        else table.find_names([prefix], directory)
    )
    rows = rows[(~table.is_recent[rows]).argsort(kind="stable")[:_MAX_FILE_MATCH_COUNT]]
    probability = _FILE_PROBABILITY / min(max(len(table), _MIN_FILE_COUNT), _MAX_FILE_COUNT)
    return {
        head + slash + name: probability * (_RECENT_FILE_FACTOR if table.is_recent[row] else 1)
        for row in rows.tolist()
        if re.fullmatch(r"[\w.@+-]+/?", name := table.get_name(row))
        and (prefix or not name.startswith("."))
    }
