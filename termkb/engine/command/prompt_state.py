"""The state that is computed once per prompt and reused for each key."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from termkb.engine.command.continuation_tree import ContinuationSearch
from termkb.engine.command.knn_scorer import KnnScorer
from termkb.engine.command.line_features import IndexedHistory, tokenize_line
from termkb.engine.command.sources.line_recall import LineRecall
from termkb.engine.command.sources.screen_words import ScreenWords
from termkb.engine.command.typo_index import TypoIndex
from termkb.engine.weights import Weights
from termkb.text.prefix_search import find_prefix_range
lazy from termkb.engine.command.arguments.shell_arguments import ShellArguments
lazy from termkb.engine.command.sources.referenced_files import find_deleted_file_spans


class PromptState:
    """The scorers and sources of one prompt.

    It has no reference cycle, so its arrays are freed without the garbage collector.
    """

    def __init__(
        self,
        history: IndexedHistory,
        synthetic_lines: Mapping[str, float],
        cwd: str | None,
        arguments: ShellArguments | None,
        screen_text: str,
        weights: Weights,
    ) -> None:
        """`synthetic_lines` are weighted lines that are predicted by analogy or by correction.

        `arguments` is None unless the prompt is a shell's, and `cwd` unless that shell is local.
        """
        line_indices = history.neighbor_index.add_lines(map(tokenize_line, synthetic_lines))
        synthetic_weights = dict(zip(line_indices, synthetic_lines.values(), strict=True))
        self.history = history
        self.cwd = cwd
        self.arguments = arguments
        #: Returns whether a path exists, or None if that is unknown.
        self.has_path = arguments.facts.has_path if arguments and cwd else None
        self.line_recall = LineRecall(
            history, synthetic_lines, self.has_path, is_shell=arguments is not None
        )
        self.screen_words = ScreenWords(screen_text)
        self.knn_scorer = KnnScorer(history, self.cwd, synthetic_weights, weights)
        find_stale_tokens = None
        if self.has_path and history.files_by_line:
            find_stale_tokens = partial(_find_deleted_file_tokens, history, self.has_path)
        self.continuation_search = ContinuationSearch(self.knn_scorer, weights, find_stale_tokens)

    @cached_property
    def typo_index(self) -> TypoIndex:
        """The history's tokens, most recent first."""
        vocabulary = self.history.neighbor_index.vocabulary
        token_ids = np.argsort(self.knn_scorer.token_ages).tolist()
        return TypoIndex([vocabulary[token_id] for token_id in token_ids])

    def compute_line_prefix_probability(self, line_prefix: str) -> float:
        """Return the smoothed fraction of the successful lines that start with `line_prefix`."""
        matches = find_prefix_range(self._sorted_successful_lines, line_prefix)
        return int(matches.stop - matches.start) / (len(self._sorted_successful_lines) + 1)

    @cached_property
    def _sorted_successful_lines(self) -> list[str]:
        lines = self.history.neighbor_index.lines
        line_indices = np.flatnonzero(self.knn_scorer.successful_line_mask).tolist()
        return sorted("".join(lines[line_index]) for line_index in line_indices)


def _find_deleted_file_tokens(
    history: IndexedHistory, has_path: Callable[[str], bool | None], line_index: int
) -> list[int]:
    """Return the offsets, from the line's end, of the tokens of paths that no longer exist."""
    if not (paths := history.files_by_line.get(line_index)):
        return []
    tokens = history.neighbor_index.lines[line_index]
    if not (spans := find_deleted_file_spans("".join(tokens), paths, has_path)):
        return []
    return [
        len(tokens) - token_index
        for token_index, token_end in enumerate(accumulate(map(len, tokens)))
        if any(start < token_end <= end for start, end in spans)
    ]
