"""Indexes the user's recent lines, and computes the features that predict each one's reuse."""

import copy
from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np

from termkb.arrays import BoolArray, Float32Array, IndexArray
from termkb.engine.command.inferred_directory import InferredDirectory
from termkb.engine.neighbors import NeighborIndex, is_word_token
from termkb.engine.recent_lines import MAX_INDEXED_LINE_LENGTH
from termkb.history.privacy.privacy_filter import COMMAND_NOT_FOUND_STATUS
from termkb.history.profile_history import HistoryLine
from termkb.text.prefix_search import get_common_prefix_length
from termkb.text.tokenizer import END_TOKEN, tokenize_command

#: The columns of `IndexedHistory.compute_line_features`, by their names in weights.json.
LINE_FEATURES = (
    "recency",
    "uses",
    "age",
    "is_last",
    "is_second_last",
    "after_same_line",
    "lately_after_same_line",
    "after_same_two_lines",
    "after_same_command",
    "lately_after_same_command",
    "after_same_two_words",
    "two_after_same_line",
    "two_after_last_line",
    "shares_words_with_last",
    "retyped",
    "guessed",
    "same_directory",
    "lately_in_same_directory",
    "near_recent_lines",
    "shares_words_with_recent",
    "failed",
)
#: An entry that differs from the previous one in at most this many characters retypes it.
_MAX_RETYPED_SPAN_LENGTH = 3
#: How many of the latest entries describe the current task, and how far around their earlier uses
#: an entry belongs to the same task.
_TASK_ENTRY_COUNT = 6
#: One row of the entry table. The command, its first two words and the directory are string ids.
_ENTRY_DTYPE = np.dtype(
    [
        ("line_index", np.intp),
        ("command", np.intp),
        ("first_two_words", np.intp),
        ("directory", np.intp),
        ("has_failed", np.intp),
        ("retypes_previous", np.intp),
    ]
)


def tokenize_line(line: str) -> list[str]:
    """Return the tokens of `line`, a space and `END_TOKEN`. So `ls` shares a path with `ls -l`."""
    return [*tokenize_command(line[:MAX_INDEXED_LINE_LENGTH].rstrip()), " ", END_TOKEN]


class IndexedHistory:
    """The recent history. An entry is one execution; a line index identifies a distinct line."""

    def __init__(self) -> None:
        self.neighbor_index = NeighborIndex()
        #: Oldest first.
        self.entries: list[HistoryLine] = []
        #: The distinct lines of `entries`, without trailing whitespace.
        self.sorted_lines: list[str] = []
        #: By line index: the words that were existing paths when the line last ran.
        self.files_by_line: dict[int, tuple[str, ...]] = {}
        self._string_ids: dict[str | None, int] = {}
        self._inferred_directory = InferredDirectory()
        self._entry_table = np.empty(0, _ENTRY_DTYPE)
        self._token_classes: Float32Array = np.empty((4, 0), np.float32)

    def copy(self) -> IndexedHistory:
        """Return an independent history. It shares the arrays, which are only ever replaced."""
        other = copy.copy(self)
        other.neighbor_index, other.entries = self.neighbor_index.copy(), self.entries[:]
        other.files_by_line, other._string_ids = self.files_by_line.copy(), self._string_ids.copy()
        other._inferred_directory = copy.copy(self._inferred_directory)
        return other

    def add_entries(self, entries: Sequence[HistoryLine]) -> None:
        """Append `entries`, except those whose command was not found."""
        entries = [entry for entry in entries if entry.exit_code != COMMAND_NOT_FOUND_STATUS]
        tokens_by_line = {entry.line: tokenize_line(entry.line) for entry in entries}
        line_indices = self.neighbor_index.add_lines(tokens_by_line.values())
        index_by_line = dict(zip(tokens_by_line, line_indices, strict=True))
        self._insert_sorted_lines({line.rstrip() for line in tokens_by_line})
        rows = []
        for entry in entries:
            line_index, words = index_by_line[entry.line], entry.line.split(maxsplit=2)
            rows.append(
                (
                    line_index,
                    self._get_string_id(" ".join(words[:1])),
                    self._get_string_id(" ".join(words[:2])),
                    self._get_string_id(entry.cwd or self._inferred_directory.name),
                    bool(entry.exit_code),
                    bool(self.entries) and is_retyped_line(self.entries[-1].line, entry.line),
                )
            )
            if not entry.cwd and not entry.exit_code:
                self._inferred_directory.follow_line(entry.line)
            if entry.files:
                self.files_by_line[line_index] = entry.files
            self.entries.append(entry)
        self._entry_table = np.concatenate([self._entry_table, np.array(rows, _ENTRY_DTYPE)])

    def find_successor_indices(self, limit: int) -> list[int]:
        """Return the indices of the latest `limit` entries that followed the last one's command."""
        commands = self._entry_table["command"]
        predecessor_indices = (commands[:-1] == commands[-1:]).nonzero()[0][-limit:]
        return [int(index) + 1 for index in predecessor_indices]

    def classify_tokens(self) -> Float32Array:
        """Return four indicator rows, by token id: word, number, space and `END_TOKEN`."""
        if new_tokens := self.neighbor_index.vocabulary[self._token_classes.shape[1] :]:
            classes = [
                (is_word_token(token), token[-1].isdigit(), token == " ", token == END_TOKEN)
                for token in new_tokens
            ]
            self._token_classes = np.hstack([self._token_classes, np.array(classes, np.float32).T])
        return self._token_classes

    def compute_line_usage(self) -> tuple[Float32Array, Float32Array]:
        """Return each line's use count, and its age in entries (1 for the last entry)."""
        line_indices, line_count = self._entry_table["line_index"], len(self.neighbor_index.lines)
        ages = np.full(line_count, len(line_indices) + 1, np.float32)
        ages[line_indices] = np.arange(len(line_indices), 0, -1)
        return np.bincount(line_indices, minlength=line_count).astype(np.float32), ages

    def compute_line_features(
        self, cwd: str | None, synthetic_weights: Mapping[int, float]
    ) -> Float32Array:
        """Return a row of `LINE_FEATURES` for each line.

        `synthetic_weights` has, by line index, the lines predicted by analogy or by correction.
        """
        table, line_count = self._entry_table, len(self.neighbor_index.lines)
        line_indices = np.ascontiguousarray(table["line_index"])
        use_counts, ages = self.compute_line_usage()
        nonzero_use_counts = np.maximum(use_counts, 1)
        recency = 1 / np.arange(len(table), 0, -1)
        synthetic = np.zeros(line_count)
        synthetic[list(synthetic_weights)] = list(synthetic_weights.values())

        def sum_by_line(entry_values: np.ndarray) -> np.ndarray:
            return np.bincount(line_indices, entry_values, line_count)

        def score_count(mask: BoolArray) -> np.ndarray:
            return np.asarray(np.log1p(sum_by_line(mask)))

        def score_recency(mask: BoolArray) -> np.ndarray:
            return np.asarray(np.log1p(30 * sum_by_line(mask * recency)))

        after_same_line = _match_predecessors(line_indices)
        after_same_command = _match_predecessors(table["command"])
        two_after_same_line = _match_predecessors(line_indices, distance=2, age=2)
        is_retyped = np.append(table["retypes_previous"], 0)[1:]
        directory = cwd or self._inferred_directory.name
        in_same_directory = (table["directory"] == self._get_string_id(directory)) & bool(directory)
        columns = {
            "recency": np.log(sum_by_line(recency) + synthetic + 1e-4),
            "uses": np.log(nonzero_use_counts),
            "age": np.log(np.where(use_counts, ages, 1)),
            "is_last": ages == 1,
            "is_second_last": ages == 2,
            "after_same_line": score_count(after_same_line),
            "lately_after_same_line": score_recency(after_same_line),
            "after_same_two_lines": score_count(after_same_line & two_after_same_line),
            "after_same_command": score_count(after_same_command),
            "lately_after_same_command": score_recency(after_same_command),
            "after_same_two_words": score_recency(_match_predecessors(table["first_two_words"])),
            "two_after_same_line": score_recency(two_after_same_line),
            "two_after_last_line": score_recency(_match_predecessors(line_indices, distance=2)),
            "shares_words_with_last": np.log1p(self._compute_overlap(1)) * (ages > 1),
            "retyped": sum_by_line(is_retyped) / nonzero_use_counts,
            "guessed": np.log1p(10 * synthetic),
            "same_directory": sum_by_line(in_same_directory) / nonzero_use_counts,
            "lately_in_same_directory": np.log1p(
                30 * sum_by_line(_rank_recency(in_same_directory))
            ),
            "near_recent_lines": np.log1p(
                sum_by_line(_score_task_similarity(line_indices, use_counts)) / nonzero_use_counts
            ),
            "shares_words_with_recent": np.log1p(self._compute_overlap(_TASK_ENTRY_COUNT)),
            "failed": sum_by_line(table["has_failed"]) / nonzero_use_counts,
        }
        return np.array([columns[name] for name in LINE_FEATURES], np.float32).T

    def _insert_sorted_lines(self, lines: set[str]) -> None:
        sorted_lines = self.sorted_lines[:]  # a copy of this history may share the list
        for line in lines:
            index = bisect_left(sorted_lines, line)
            if sorted_lines[index : index + 1] != [line]:
                sorted_lines.insert(index, line)
        self.sorted_lines = sorted_lines

    def _compute_overlap(self, entry_count: int) -> np.ndarray:
        """Return for each line the summed inverse frequencies of its words in the last entries."""
        index = self.neighbor_index
        token_weights = np.zeros(len(index.vocabulary))
        word_ids = [
            index.token_ids[token]
            for line_index in self._entry_table["line_index"][-entry_count:]
            for token in index.lines[line_index]
            if is_word_token(token)
        ]
        token_weights[word_ids] = 10 / np.bincount(index.position_token_ids)[word_ids]
        position_weights = token_weights[index.position_token_ids]
        return np.bincount(index.line_indices, position_weights, len(index.lines))

    def _get_string_id(self, text: str | None) -> int:
        return self._string_ids.setdefault(text, len(self._string_ids))


def _match_predecessors(values: IndexArray, distance: int = 1, age: int = 1) -> BoolArray:
    """Return for each entry whether the value `distance` entries before it is `values[-age]`."""
    mask = np.zeros(len(values), bool)
    if len(values) >= 2:
        mask[distance:] = values[:-distance] == values[-age]
    return mask


def _rank_recency(mask: BoolArray) -> np.ndarray:
    """Return for each entry in `mask` the inverse of its age among those entries, else 0."""
    return np.asarray(mask / np.maximum(mask[::-1].cumsum()[::-1], 1))


def _score_task_similarity(line_indices: IndexArray, use_counts: Float32Array) -> np.ndarray:
    """Return for each entry how many earlier uses of the latest lines are near it.

    A rare line counts for more than a frequent one.
    """
    if len(line_indices) <= 2 * _TASK_ENTRY_COUNT:
        return np.zeros(len(line_indices))
    latest = line_indices[-_TASK_ENTRY_COUNT:]
    line_weights = np.zeros(len(use_counts))
    line_weights[latest] = 10 / use_counts[latest]
    entry_weights = line_weights[line_indices]
    entry_weights[-_TASK_ENTRY_COUNT:] = 0
    window = np.ones(2 * _TASK_ENTRY_COUNT + 1)
    return np.convolve(entry_weights, window, "same") - entry_weights


def is_retyped_line(line: str, next_line: str) -> bool:
    """Return whether `next_line` differs from `line`, but only in one short span."""
    prefix_length = get_common_prefix_length(line, next_line)
    suffix_length = get_common_prefix_length(
        line[prefix_length:][::-1], next_line[prefix_length:][::-1]
    )
    span_length = max(len(line), len(next_line)) - prefix_length - suffix_length
    return 0 < span_length <= min(_MAX_RETYPED_SPAN_LENGTH, len(next_line) // 2)
