"""Converts one query and its expected tokens to training examples for each stage of the model."""

import math

import numpy as np
from softmax import Choice

from termkb.engine.command.continuation_tree import STEP_FEATURES, STEP_KINDS
from termkb.engine.command.interpolation import COMPONENTS, INTERPOLATION_FEATURES
from termkb.engine.command.knn_scorer import MATCH_LEVELS
from termkb.engine.command.line_features import LINE_FEATURES
from termkb.engine.command.token_ranker import TokenQuery
from termkb.engine.neighbors import CONTEXT_FEATURES
from termkb.engine.ranker import Candidate
from termkb.suggestion import Source

#: Histories record no files, programs or screen, so the weights of those are not fitted.
FITTED_FACTORS = ("accepted", "passed_over", "related", "repeated", "finished")
#: For each stage: the weight that corresponds to each feature column of its choices.
WEIGHT_NAMES_BY_STAGE = {
    "knn": [
        *(f"match.{name}" for name in CONTEXT_FEATURES),
        *(f"{level}.{name}" for level in MATCH_LEVELS for name in ("bias", *LINE_FEATURES)),
    ],
    "interpolation": [
        f"trust_{component}.{name}" for component in COMPONENTS for name in INTERPOLATION_FEATURES
    ],
    "rank": [f"rank.{name}" for name in ("unproposed", *FITTED_FACTORS)],
    "step": [f"step_{kind}.{name}" for kind in STEP_KINDS for name in STEP_FEATURES],
}
#: About this many correct neighbors are sampled, and as many incorrect ones.
_NEIGHBOR_SAMPLE_SIZE = 12


def build_knn_choices(
    query: TokenQuery, expected_token: str, generator: np.random.Generator
) -> list[Choice]:
    """Return a choice among sampled neighbors, if some but not all have `expected_token`."""
    scorer, neighborhood = query.prompt.knn_scorer, query.neighborhood
    index, positions = scorer.index, neighborhood.neighbors.positions
    is_correct = index.position_token_ids[positions] == index.token_ids.get(expected_token, -1)
    inclusion_probabilities = np.zeros(len(positions))
    for class_mask in (is_correct, ~is_correct):
        if (mask := class_mask & (neighborhood.weights > 0)).any():
            weights = neighborhood.weights[mask]
            distribution = 0.8 * weights / weights.sum() + 0.2 / mask.sum()
            inclusion_probabilities[mask] = np.minimum(_NEIGHBOR_SAMPLE_SIZE * distribution, 1)
    sample = (generator.random(len(positions)) < inclusion_probabilities).nonzero()[0]
    if is_correct[sample].all() or not is_correct[sample].any():
        return []

    line_features = scorer.line_features[index.line_indices[positions[sample]]]
    features_by_level = _expand_to_blocks(
        np.insert(line_features, 0, 1, axis=1), neighborhood.match_levels[sample], len(MATCH_LEVELS)
    )
    features = np.hstack([neighborhood.neighbors.matches[sample], features_by_level])
    # The offsets are importance weights, which correct for the sampling.
    return [Choice(features, -np.log(inclusion_probabilities[sample]), is_correct[sample])]


def build_interpolation_choice(query: TokenQuery, expected_token: str) -> Choice:
    """Return a choice with two rows per component: its correct mass, and its remaining mass."""
    components = query.interpolation_weights.nonzero()[0]
    correct_masses = _compute_correct_masses(query, expected_token)[components].clip(1e-9, 1 - 1e-9)
    row_count = 2 * len(components)
    features = _expand_to_blocks(
        np.tile(query.interpolation_features, (row_count, 1)),
        np.tile(components, 2),
        len(COMPONENTS),
    )
    offsets = np.log([*correct_masses, *(1 - correct_masses)])
    return Choice(features, offsets, np.arange(row_count) < len(components))


def build_rank_choice(
    query: TokenQuery, candidates: list[Candidate], expected_token: str
) -> Choice:
    """Return a choice among `candidates`, with a last row for all the tokens not proposed."""
    features, masses = [], []
    for candidate in candidates:
        terms = dict(candidate.terms)
        features.append([0, *(math.log(terms.get(name, 1)) for name in FITTED_FACTORS)])
        masses.append(sum(terms.get(source, 0) for source in query.proposals))
    is_correct = [candidate.word == expected_token for candidate in candidates]
    return Choice(
        np.array([*features, [1] + [0] * len(FITTED_FACTORS)], np.float32),
        np.log([*masses, query.residual_mass]),
        np.array([*is_correct, not any(is_correct)]),
    )


def build_step_choices(query: TokenQuery, expected_tokens: list[str]) -> list[Choice]:
    """Return a binary choice for each step whose parent is on the path of `expected_tokens`."""
    index = query.prompt.knn_scorer.index
    first_tokens = {expected_tokens[0]} & index.token_ids.keys()
    tree = query.prompt.continuation_search.build_tree(
        query.neighborhood, query.interpolation_weights, first_tokens
    )
    if tree is None:
        return []
    start_positions = tree.trie.branch_positions[tree.trie.branches]
    step_features = _expand_to_blocks(tree.step_features, tree.step_kinds, len(STEP_KINDS))
    choices = []
    for start, depth, features in zip(
        start_positions, tree.trie.depths, step_features, strict=True
    ):
        token_ids = index.position_token_ids[start : start + depth + 1]
        path = [index.vocabulary[token_id] for token_id in token_ids]
        if depth and path[:-1] == expected_tokens[:depth]:
            is_correct = path == expected_tokens[: depth + 1]
            rows = np.array([features, np.zeros_like(features)])
            choices.append(Choice(rows, np.zeros(2), np.array([is_correct, not is_correct])))
    return choices


def _compute_correct_masses(query: TokenQuery, expected_token: str) -> np.ndarray:
    """Return each component's probability of `expected_token`.

    If no source proposes it, return each one's probability of all the tokens not proposed.
    """
    neighborhood, vocabulary = query.neighborhood, query.prompt.knn_scorer.index.vocabulary
    proposed_tokens = {token for proposals in query.proposals.values() for token in proposals}
    is_proposed = expected_token in proposed_tokens

    def is_correct(token: str) -> bool:
        return token == expected_token if is_proposed else token not in proposed_tokens

    indicators = [is_correct(vocabulary[token_id]) for token_id in neighborhood.token_ids]
    masses = list(neighborhood.token_distributions @ np.array(indicators, float))
    for source in (Source.BUNDLE, Source.ENGLISH):
        weight = query.interpolation_weights[COMPONENTS.index(source)]
        conditional = {token: mass / weight for token, mass in query.proposals[source].items()}
        if is_proposed:
            masses.append(conditional.get(expected_token, 0))
        else:
            masses.append(1 - sum(conditional.values()))
    return np.array([*masses, not is_proposed])


def _expand_to_blocks(rows: np.ndarray, block_indices: np.ndarray, block_count: int) -> np.ndarray:
    """Return `rows`, each in its own block of columns, so that each block has separate weights."""
    expanded = np.zeros((len(rows), block_count, rows.shape[1]), np.float32)
    expanded[np.arange(len(rows)), block_indices] = rows
    return expanded.reshape(len(rows), -1)
