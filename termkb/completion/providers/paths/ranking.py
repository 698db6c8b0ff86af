"""A log-linear model of which matching path the user means."""

import time
from collections.abc import Mapping

import numpy as np

from termkb.arrays import Float32Array, FloatArray, get_top_indices
from termkb.completion.providers.paths.candidates import (
    DIRECTORY_EXTENSION_KEY,
    Candidates,
    MatchKind,
    PathQuery,
)
from termkb.completion.providers.paths.path_keys import KEY_NAMES
from termkb.completion.providers.paths.path_table import Column, PathTable
from termkb.completion.providers.paths.path_usage import STATISTIC_NAMES, PathUsage
from termkb.completion.providers.paths.weights import FITTED_WEIGHTS, FIXED_WEIGHTS

#: The commands whose operand is more often a directory than a file.
_DIRECTORY_COMMANDS = frozenset({"ls", "ll", "tree", "du", "find", "mkdir", "rmdir", "eza", "ncdu"})
_AGE_SCALE_SECONDS = {"modified_minutes": 600, "modified_today": 86_400, "modified_weeks": 1.2e6}
FEATURE_NAMES = (
    *(f"{key}_{statistic}" for key in KEY_NAMES for statistic in STATISTIC_NAMES),
    *_AGE_SCALE_SECONDS,
    *("is_changed", "is_directory", "is_expected_directory", "is_git_directory"),
    *("is_hidden", "depth", "directory_depth"),
    *("is_entry", "is_descendant", "is_typed_descendant", "has_case_error", "is_outside_project"),
)
#: The probability that a name which matches nothing has a typo, and is not a new name. A name of
#: three characters is one edit away from many, so its probability is lower.
_TYPO_PROBABILITY, _SHORT_TYPO_PROBABILITY = 0.6, 0.25
#: The probability that the user enters a deep path one directory at a time.
_STEPWISE_PROBABILITY = 0.1
_MAX_PARENT_COUNT = 16


def build_weight_vector(weights: Mapping[str, float]) -> Float32Array:
    return np.array([weights.get(name, 0) for name in FEATURE_NAMES], np.float32)


_WEIGHTS = build_weight_vector(FITTED_WEIGHTS | FIXED_WEIGHTS)


def compute_features(
    candidates: Candidates,
    query: PathQuery,
    command: tuple[str, ...],
    usage: PathUsage,
    changed: PathTable | None,
    project: PathTable | None,
) -> Float32Array:
    """Return a row for each candidate, with a column for each of `FEATURE_NAMES`."""
    columns, kinds = candidates.columns, candidates.match_kinds
    statistics = usage.get_statistics(command, columns[: len(KEY_NAMES)].T)
    ages = np.abs(time.time() - columns[Column.MODIFICATION_TIME])
    ages[columns[Column.IS_MISSING] != 0] = 0  # the time of a deletion is unknown
    is_directory = columns[Column.EXTENSION_KEY] == DIRECTORY_EXTENSION_KEY
    is_changed = np.zeros(len(kinds), bool)
    if changed:
        is_changed = changed.contains_keys(columns[Column.PATH_KEY]) & ~is_directory
    is_outside_project = (kinds == MatchKind.BASE_NAME) & ~is_changed
    if project:
        is_outside_project &= ~project.contains_keys(columns[Column.PATH_KEY])
    # A modification time adds little where the history already shows a recent use.
    novelty = np.exp(-statistics[:, 0, STATISTIC_NAMES.index("recency")])
    typed_depth = query.directory.count("/")
    depths = np.log1p(np.abs(columns[Column.DEPTH].astype(np.int32) - typed_depth))
    is_descendant = kinds == MatchKind.DESCENDANT
    path_features = (
        *(novelty / (1 + (ages / scale) ** 2) for scale in _AGE_SCALE_SECONDS.values()),
        is_changed,
        is_directory,
        is_directory & (not _DIRECTORY_COMMANDS.isdisjoint(command[:1])),
        is_directory & query.is_git_status,
        columns[Column.HIDDEN_DEPTH] >= typed_depth,
        depths,
        depths * is_directory,
        kinds == MatchKind.ENTRY,
        is_descendant,
        is_descendant & bool(query.name),
        candidates.has_case_error,
        is_outside_project,
    )
    return np.hstack([statistics.reshape(len(kinds), -1), np.array(path_features, np.float32).T])


def compute_probabilities(
    candidates: Candidates, query: PathQuery, features: Float32Array, likelihoods: FloatArray
) -> FloatArray:
    """Return exp(score) times `likelihoods`, normalized over all matches, sampled or not."""
    scores = np.einsum("ij,j->i", features, _WEIGHTS).astype(np.float64)
    odds = likelihoods * np.exp(scores - scores.max())
    typo_probability = _TYPO_PROBABILITY if len(query.name) > 3 else _SHORT_TYPO_PROBABILITY
    total_probability = typo_probability if candidates.has_typo else 1
    probabilities = odds * (total_probability / (odds * candidates.multiplicities).sum())
    _move_mass_to_directories(candidates, probabilities)
    return np.asarray(probabilities)


def _move_mass_to_directories(candidates: Candidates, probabilities: FloatArray) -> None:
    """Give each entry that is a directory a fraction of the probability of its descendants."""
    is_descendant = candidates.match_kinds == MatchKind.DESCENDANT
    if not is_descendant.any():
        return
    is_directory = candidates.columns[Column.EXTENSION_KEY] == DIRECTORY_EXTENSION_KEY
    is_parent = is_directory & (candidates.match_kinds == MatchKind.ENTRY)
    indices = get_top_indices(probabilities * is_parent, _MAX_PARENT_COUNT)
    directories = list(map(candidates.get_path, indices.tolist()))
    masses = _STEPWISE_PROBABILITY * probabilities * candidates.multiplicities
    probabilities[is_descendant] *= 1 - _STEPWISE_PROBABILITY
    for table_index, table in enumerate(candidates.tables):
        members = np.flatnonzero(is_descendant & (candidates.table_indices == table_index))
        if len(members) and directories:
            members = members[candidates.rows[members].argsort()]
            cumulative_masses = np.concatenate([[0], masses[members].cumsum()])
            bounds = list(map(table.get_subtree_bounds, directories))
            start, end = cumulative_masses[candidates.rows[members].searchsorted(bounds)].T
            probabilities[indices] += end - start
