"""Completes and checks paths."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from termkb.arrays import Float32Array, get_top_indices
from termkb.completion.command_spec import ArgumentType
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.paths.candidates import Candidates, PathQuery, find_candidates
from termkb.completion.providers.paths.ignored_paths import IgnoredPaths
from termkb.completion.providers.paths.path_keys import compute_path_key
from termkb.completion.providers.paths.path_resolver import PathResolver, split_typed_path
from termkb.completion.providers.paths.path_sources import PathSources
from termkb.completion.providers.paths.path_table import Column, PathTable
from termkb.completion.providers.paths.ranking import compute_features, compute_probabilities
from termkb.completion.providers.provider import Completion, Provider, Request
from termkb.history.profile_history import HistoryLine

_GIT_TYPES = (ArgumentType.GIT_CHANGED_FILE, ArgumentType.GIT_STAGED_FILE)
#: The probability that a directory which does not exist is a mistyped one.
_DIRECTORY_TYPO_PROBABILITY = 0.6


class PathMatches(NamedTuple):
    query: PathQuery
    #: The typed directory, after correction.
    typed_directory: str
    candidates: Candidates
    features: Float32Array
    #: Whether every table was loaded at this prompt.
    is_current: bool


class PathProvider(Provider):
    argument_types = (ArgumentType.PATH, ArgumentType.DIRECTORY, ArgumentType.NEW_PATH, *_GIT_TYPES)

    def __init__(self) -> None:
        self._sources = PathSources()
        self._resolver = PathResolver(self._sources)
        self._ignored_paths = IgnoredPaths()

    def start_prompt(self, environment: ShellEnvironment, history: Sequence[HistoryLine]) -> None:
        self._sources.start_prompt(environment, history)
        self._resolver = PathResolver(self._sources)
        self._ignored_paths = IgnoredPaths()

    def get_completions(self, request: Request, limit: int) -> list[Completion]:
        typed_directory, name = split_typed_path(request.text)
        if name == ".." or request.text == "~":
            return [Completion(f"{request.text}/", 1.0, is_partial=True)][:limit]
        if limit <= 0 or (matches := self.find_matches(request)) is None:
            return []
        path_keys = matches.candidates.columns[Column.PATH_KEY]
        likelihoods = self._ignored_paths.compute_likelihoods(request, path_keys)
        probabilities = compute_probabilities(
            matches.candidates, matches.query, matches.features, likelihoods
        )
        self._ignored_paths.record_top_paths(request, path_keys, probabilities)
        if matches.typed_directory != typed_directory:
            probabilities *= _DIRECTORY_TYPO_PROBABILITY
        completions = []
        for index in get_top_indices(probabilities, 2 * limit):
            path = matches.candidates.get_path(index)
            if not _has_extension(path, request.argument.extensions):
                continue
            if not matches.is_current and self._resolver.find_listed_path(path) == "":
                continue
            value = self._resolver.format_path(path, matches.typed_directory, matches.query)
            if value.isprintable():
                completions.append(Completion(value, probabilities.item(index), path[-1] == "/"))
            if len(completions) == limit:
                break
        return completions

    def find_matches(self, request: Request) -> PathMatches | None:
        """Return the paths that match `request`, with the features that rank them."""
        typed_directory, name = split_typed_path(request.text)
        is_git_status = request.argument_type in _GIT_TYPES
        is_logical = _is_logical(request)
        if not is_git_status:  # the directory of a deleted file need not exist
            typed_directory = self._resolver.correct_directory(typed_directory, is_logical)
        listing, is_listing_current = self._resolver.get_listing(typed_directory, is_logical)
        if listing is None:
            return None
        status, is_status_current = self._sources.get_git_status(is_required=is_git_status)
        changed = status.changed if status else None
        if is_git_status:
            preferred_table = project_table = self._get_git_table(request)[0]
            tables, is_current = [preferred_table], True
        else:
            index, is_index_current = self._sources.get_index()
            preferred_table, is_working_set_current = self._sources.get_working_set()
            project_table = index.table if index else None
            tables = [listing.table, changed, preferred_table, project_table]
            is_current = all(
                (is_listing_current, is_status_current, is_working_set_current, is_index_current)
            )
        is_directory_type = request.argument_type == ArgumentType.DIRECTORY
        operands = filter(None, map(self._resolver.normalize_path, request.context.operands))
        query = PathQuery(
            listing.directory,
            name,
            is_bare_name=not typed_directory,
            extensions=() if is_directory_type else request.argument.extensions or None,
            is_git_status=is_git_status,
            excluded_keys=list(map(compute_path_key, [listing.directory, *operands])),
            preferred_table=preferred_table,
        )
        if (candidates := find_candidates(query, [table for table in tables if table])) is None:
            return None
        usage = self._sources.get_usage()
        features = compute_features(
            candidates, query, request.context.command, usage, changed, project_table
        )
        return PathMatches(query, typed_directory, candidates, features, is_current)

    def check_value(self, request: Request) -> bool | None:
        if request.argument_type in _GIT_TYPES:
            return self._check_git_path(request)
        path = self._resolver.find_path(request.text, _is_logical(request))
        if path is None:
            return None
        if request.argument_type == ArgumentType.NEW_PATH:
            if path:
                return True
            directory = split_typed_path(request.text.rstrip("/"))[0]
            return False if not request.text or self.has_path(directory or ".") is False else None
        if request.argument_type == ArgumentType.DIRECTORY:
            return path.endswith("/")
        return bool(path) and _has_extension(path, request.argument.extensions)

    def has_path(self, path: str) -> bool | None:
        """Return whether `path`, relative to the prompt's cwd, exists; None if it is unknown."""
        existing_path = self._resolver.find_path(path)
        return None if existing_path is None else bool(existing_path)

    def _get_git_table(self, request: Request) -> tuple[PathTable | None, bool]:
        """Return the files of the request's git type, and whether they are all of them."""
        status, is_current = self._sources.get_git_status(is_required=True)
        if status is None:
            return None, False
        is_staged = request.argument_type == ArgumentType.GIT_STAGED_FILE
        return status.staged if is_staged else status.changed, is_current and status.is_complete

    def _check_git_path(self, request: Request) -> bool | None:
        table, is_complete = self._get_git_table(request)
        if table is None or (path := self._resolver.normalize_path(request.text)) is None:
            return None
        if not request.text:
            return False
        if os.path.normpath(request.text) == ".":
            return True
        if table.find_path(path) or len(table.find_children(f"{path}/")):
            return True
        is_pattern = request.text.startswith(":") or not set("*?[").isdisjoint(request.text)
        return False if is_complete and not is_pattern else None


def _is_logical(request: Request) -> bool:
    """Return whether the command removes `..` textually, before it follows symbolic links."""
    return request.context.command[:1] in (("cd",), ("pushd",))


def _has_extension(path: str, extensions: tuple[str, ...]) -> bool:
    return not extensions or path.lower().endswith(("/", *map(str.lower, extensions)))
