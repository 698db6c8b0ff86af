"""Extends a first token along the history lines in which it occurs.

The suffixes of those lines (the branches) form a trie of tokens. Each edge (a step) has a
conditional probability, and a continuation's probability is the product along its path.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from termkb.arrays import Float32Array, IndexArray, get_unsorted_top_indices
from termkb.engine.command.knn_scorer import (
    MATCH_LEVELS,
    SAME_PREFIX_LEVEL,
    KnnScorer,
    Neighborhood,
)
from termkb.engine.context_keys import HASH_MULTIPLIERS
from termkb.engine.weights import Weights

type Float64Array = NDArray[np.float64]

#: A step's probability is a logistic function of `STEP_FEATURES`, with coefficients by step kind.
STEP_KINDS = ("punctuation", "space", "end", "word_after_space", "word_inside")
STEP_FEATURES = (
    # Of the branches through the step: logarithms, then linear features.
    *("share", "share_elsewhere", "mass", "uses", "lines", "depth", "left", "pair_spread"),
    *("bias", "same_beginning", "age", "one_line_before", "first_step", "second_step"),
    # Of the step's token and the preceding ones.
    *("number", "spread", "token_age", "word_before_spread", "word_before_age"),
    *("after_word", "after_number", "pair_alone"),
)
#: A less probable continuation is not a candidate.
MIN_CANDIDATE_PROBABILITY = 0.01

_SPACE_KIND = STEP_KINDS.index("space")
_END_KIND = STEP_KINDS.index("end")
_INNER_WORD_KIND = STEP_KINDS.index("word_inside")
#: A continuation loses its trailing space if this fraction of its successors is the line's end.
_MIN_LINE_END_FRACTION = 0.85
_STOP_UTILITY = 6
_MAX_CONTINUATION_COUNT = 14
_MAX_BRANCH_COUNT = 24
_MAX_DEPTH = 64
_DEPTHS = np.arange(_MAX_DEPTH)


class Continuation(NamedTuple):
    """A sequence of tokens that may follow the cursor's context."""

    text: str
    probability: float
    #: The part of `probability` in which no longer continuation is correct (`Suggestion.landing`).
    stop_probability: float
    first_token: str
    #: For a continuation from the history: its line, and its character index in that line.
    source_line: str = ""
    source_index: int = 0


class TokenTrie(NamedTuple):
    """A trie of branches, as arrays."""

    #: For each branch: the position of its first token in the neighbor index.
    branch_positions: IndexArray
    #: By branch and depth: the node, or the node count past the branch's end.
    node_grid: IndexArray
    #: For each node: one branch through it, its depth, and its parent. A root is its own parent.
    branches: IndexArray
    depths: IndexArray
    parents: IndexArray
    #: For each node: its token's position in that branch.
    positions: IndexArray


class ContinuationTree(NamedTuple):
    trie: TokenTrie
    #: For each node: the index in `STEP_KINDS` and the `STEP_FEATURES` of the step into it.
    step_kinds: IndexArray
    step_features: Float32Array


class ContinuationSearch:
    """Finds multi-token continuations in the history, at one prompt."""

    def __init__(
        self,
        scorer: KnnScorer,
        weights: Weights,
        find_stale_tokens: Callable[[int], list[int]] | None,
    ) -> None:
        """`find_stale_tokens` maps a line index to the tokens to stop at, counted from its end."""
        self._find_stale_tokens = find_stale_tokens
        self._scorer = scorer
        self._index = scorer.index
        groups = tuple(f"step_{kind}" for kind in STEP_KINDS)
        self._step_coefficients = weights.get_matrix(groups, STEP_FEATURES)
        self._pair_counts = np.bincount(scorer.index.pair_hashes)
        self._token_log_statistics = np.log([scorer.token_counts, scorer.token_ages])

    def find_continuations(
        self,
        neighborhood: Neighborhood,
        interpolation_weights: Float32Array,
        first_tokens: Mapping[str, float],
    ) -> Iterator[Continuation]:
        """Yield the most useful continuations of `first_tokens`, a map to their probabilities."""
        tree = self.build_tree(neighborhood, interpolation_weights, first_tokens)
        if tree is None:
            return
        trie, is_line_end = tree.trie, tree.step_kinds == _END_KIND
        probabilities = self._compute_path_probabilities(tree, first_tokens)

        child_masses, node_count = probabilities * (trie.depths > 0), len(probabilities)
        end_masses = np.bincount(trie.parents, child_masses * is_line_end, node_count)
        successor_masses = np.bincount(trie.parents, child_masses, node_count) - end_masses
        stop_probabilities = np.maximum(probabilities - successor_masses, 0)
        ends_line = end_masses > _MIN_LINE_END_FRACTION * (end_masses + successor_masses)
        token_counts = trie.depths + 1 - ends_line

        # This estimate only prunes the candidates that `SuggestionSelector` would never select.
        utilities = probabilities * (1 + (tree.step_kinds == _SPACE_KIND))
        utilities += _STOP_UTILITY * stop_probabilities
        is_candidate = (probabilities >= MIN_CANDIDATE_PROBABILITY) & ~is_line_end
        nodes = get_unsorted_top_indices(utilities * is_candidate, _MAX_CONTINUATION_COUNT)
        start_positions = trie.branch_positions.take(trie.branches.take(nodes))
        yield from map(
            self._create_continuation,
            self._index.line_indices[start_positions].tolist(),
            self._index.remaining_counts[start_positions].tolist(),
            token_counts[nodes].tolist(),
            probabilities[nodes].tolist(),
            stop_probabilities[nodes].tolist(),
            strict=True,
        )

    def build_tree(
        self,
        neighborhood: Neighborhood,
        interpolation_weights: Float32Array,
        first_tokens: Iterable[str],
    ) -> ContinuationTree | None:
        """Return the tree of the most probable branches that start with one of `first_tokens`."""
        neighbor_indices = self._find_neighbors(neighborhood, first_tokens)
        if not len(neighbor_indices):
            return None
        branch_positions, branch_totals = self._select_branches(
            neighborhood, interpolation_weights, neighbor_indices
        )
        trie, node_totals = self._build_trie(branch_positions, branch_totals)
        return self._describe_steps(trie, node_totals)

    def _find_neighbors(self, neighborhood: Neighborhood, tokens: Iterable[str]) -> IndexArray:
        """Return the indices of the neighbors that have one of `tokens` and a positive weight."""
        index = self._index
        token_mask = np.zeros(len(index.vocabulary), bool)
        token_mask[[index.token_ids[token] for token in tokens]] = True
        token_ids = index.position_token_ids.take(neighborhood.neighbors.positions)
        return (token_mask.take(token_ids) & (neighborhood.weights > 0)).nonzero()[0]

    def _select_branches(
        self,
        neighborhood: Neighborhood,
        interpolation_weights: Float32Array,
        neighbor_indices: IndexArray,
    ) -> tuple[IndexArray, Float64Array]:
        """Merge neighbors with equal line suffixes into branches, and keep the most probable.

        Return their start positions, and their totals with one row for each summed statistic.
        """
        all_positions = neighborhood.neighbors.positions
        suffix_hashes = self._index.suffix_hashes.take(all_positions.take(neighbor_indices))
        neighbor_indices, group_starts = _group_by_key(neighbor_indices, suffix_hashes)
        positions = all_positions.take(neighbor_indices)
        levels = neighborhood.match_levels.take(neighbor_indices)
        weights = neighborhood.weights.take(neighbor_indices)
        line_indices = self._index.line_indices.take(positions)
        level_scales = interpolation_weights[: len(MATCH_LEVELS)] / (
            neighborhood.level_weights + 1e-30
        )
        probabilities = weights * level_scales.take(levels)
        statistics: list[NDArray[np.floating]] = [
            probabilities,
            weights,
            self._scorer.line_use_counts.take(line_indices),
            np.ones(len(line_indices)),
            probabilities * (levels >= SAME_PREFIX_LEVEL),
            probabilities * np.log(self._scorer.line_ages.take(line_indices)),
        ]
        totals = np.add.reduceat(statistics, group_starts, axis=1)
        branches = get_unsorted_top_indices(totals[0], _MAX_BRANCH_COUNT)
        return positions.take(group_starts.take(branches)), totals.take(branches, 1)

    def _build_trie(
        self, branch_positions: IndexArray, branch_totals: Float64Array
    ) -> tuple[TokenTrie, Float64Array]:
        """Merge the branches' common prefixes. Return the trie, and the totals by node."""
        branch_lengths = self._index.remaining_counts.take(branch_positions)
        grid_depths = _DEPTHS[: branch_lengths.max()]
        width = len(grid_depths)
        position_grid = branch_positions[:, None] + grid_depths
        token_grid = self._index.position_token_ids.take(position_grid, mode="clip")
        # Cells with equal paths have equal rolling hashes, and become one node.
        path_hashes = ((token_grid + 1) * HASH_MULTIPLIERS[:width]).cumsum(axis=1)
        cells = (grid_depths < branch_lengths[:, None]).ravel().nonzero()[0]
        cells, group_starts = _group_by_key(cells, path_hashes.take(cells))
        cell_branches = cells // width

        starts_next_node = np.zeros(len(cells), np.intp)
        starts_next_node[group_starts[1:]] = 1
        node_grid = np.full(position_grid.shape, len(group_starts))
        node_grid.put(cells, starts_next_node.cumsum())
        node_cells = cells.take(group_starts)
        depths = node_cells % width
        trie = TokenTrie(
            branch_positions,
            node_grid,
            branches=cell_branches.take(group_starts),
            depths=depths,
            parents=node_grid.take(node_cells - (depths > 0)),
            positions=position_grid.take(node_cells),
        )
        return trie, np.add.reduceat(branch_totals.take(cell_branches, 1), group_starts, axis=1)

    def _describe_steps(self, trie: TokenTrie, node_totals: Float64Array) -> ContinuationTree:
        """Return `trie` with the kind and the features of the step into each node."""
        index, positions, parents = self._index, trie.positions, trie.parents
        masses, weights, use_counts, line_counts, same_prefix_masses, log_age_sums = node_totals
        token_ids = index.position_token_ids.take(positions)
        token_classes = self._scorer.token_classes.take(token_ids, 1)
        is_word, is_number, is_space, is_end = token_classes
        is_after_word, is_after_number, is_after_space, _ = token_classes.take(parents, 1)

        parent_fractions = masses / masses.take(parents)
        log_features = np.log(
            [
                parent_fractions,
                1.02 - parent_fractions,
                weights,
                use_counts,
                line_counts,
                trie.depths + 1,
                index.remaining_counts.take(positions),
                self._pair_counts.take(index.pair_hashes.take(positions)),
            ]
        )
        log_pair_counts = log_features[-1]
        log_token_counts, log_token_ages = self._token_log_statistics.take(token_ids, 1)
        log_previous_counts, log_previous_ages = self._token_log_statistics.take(
            index.previous_word_ids.take(positions), 1
        )
        features = [  # in the order of `STEP_FEATURES`
            *log_features,
            np.ones(len(positions)),
            same_prefix_masses / masses,
            log_age_sums / masses,
            line_counts.take(parents) == 1,
            trie.depths == 1,
            trie.depths == 2,
            is_number,
            log_token_counts,
            log_token_ages,
            log_previous_counts,
            log_previous_ages,
            is_after_word,
            is_after_number,
            log_pair_counts > log_previous_counts - 0.1,  # the previous word's only successor
        ]
        # Punctuation is kind 0, and "word_after_space" directly precedes "word_inside".
        kinds = is_space * _SPACE_KIND + is_end * _END_KIND
        kinds += is_word * (_INNER_WORD_KIND - is_after_space)
        return ContinuationTree(trie, kinds.astype(np.intp), np.array(features, np.float32).T)

    def _compute_path_probabilities(
        self, tree: ContinuationTree, first_tokens: Mapping[str, float]
    ) -> Float64Array:
        """Return for each node the product of the step probabilities on its path."""
        index, trie = self._index, tree.trie
        logits_by_kind = self._step_coefficients @ tree.step_features.T
        logits = logits_by_kind[tree.step_kinds, np.arange(len(tree.step_kinds))]
        # The appended zero is for the cells past a branch's end.
        step_grid = np.concatenate([1 / (1 + np.exp(-logits)), [0.0]]).take(trie.node_grid)
        first_ids = index.position_token_ids.take(trie.branch_positions).tolist()
        step_grid[:, 0] = [first_tokens[index.vocabulary[token_id]] for token_id in first_ids]
        self._mask_stale_tokens(trie.branch_positions, step_grid)
        probabilities: Float64Array = step_grid.cumprod(axis=1)[trie.branches, trie.depths]
        return probabilities

    def _mask_stale_tokens(self, branch_positions: IndexArray, step_grid: Float64Array) -> None:
        """Set to zero the probabilities in `step_grid` of the tokens that name deleted files."""
        if self._find_stale_tokens is None:
            return
        line_indices = self._index.line_indices[branch_positions].tolist()
        lengths = self._index.remaining_counts[branch_positions].tolist()
        for branch, (line_index, length) in enumerate(zip(line_indices, lengths, strict=True)):
            if offsets := self._find_stale_tokens(line_index):
                step_grid[branch, [length - offset for offset in offsets if offset <= length]] = 0

    def _create_continuation(
        self,
        line_index: int,
        branch_length: int,
        token_count: int,
        probability: float,
        stop_probability: float,
    ) -> Continuation:
        """Return the first `token_count` of the last `branch_length` tokens of a line."""
        line_tokens = self._index.lines[line_index]
        branch_tokens = line_tokens[-branch_length:]
        source_line = "".join(line_tokens)
        source_index = len(source_line) - sum(map(len, branch_tokens))
        text = "".join(branch_tokens[:token_count])
        return Continuation(
            text, probability, stop_probability, branch_tokens[0], source_line, source_index
        )


def _group_by_key(items: IndexArray, keys: IndexArray) -> tuple[IndexArray, IndexArray]:
    """Return `items` sorted by `keys`, and the start index of each run of equal keys."""
    order = keys.argsort(kind="stable")
    sorted_keys = keys.take(order)
    is_group_start = np.ones(len(keys), bool)
    np.not_equal(sorted_keys[1:], sorted_keys[:-1], out=is_group_start[1:])
    return items.take(order), is_group_start.nonzero()[0]
