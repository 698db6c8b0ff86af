"""Recalls a recent line once the typed text matches no line that continues differently.

The fitted probabilities cannot do this. Their simulated user accepts a correct suggestion early,
so they treat each further typed character as evidence against the line.
"""

from collections.abc import Callable, Iterable
from itertools import zip_longest
from typing import NamedTuple

from termkb.engine.command.line_features import IndexedHistory, is_retyped_line
from termkb.engine.recent_lines import MAX_INDEXED_LINE_LENGTH
from termkb.history.profile_history import HistoryLine
from termkb.text.prefix_search import find_prefix_range, get_common_prefix_length
from termkb.text.tokenizer import tokenize_command
lazy from termkb.engine.command.sources.referenced_files import find_deleted_file_spans

#: How many of the latest entries can be recalled.
_RECENT_ENTRY_COUNT = 20


class _RecentLine(NamedTuple):
    min_prefix_length: int = 1
    #: The words that were existing paths when it ran.
    files: tuple[str, ...] = ()


class LineRecall:
    """The recallable lines at one prompt. `has_path` is None except in a local shell."""

    def __init__(
        self,
        history: IndexedHistory,
        synthetic_lines: Iterable[str],
        has_path: Callable[[str], bool | None] | None,
        *,
        is_shell: bool,
    ) -> None:
        self._sorted_lines = history.sorted_lines
        self._synthetic_lines = list(synthetic_lines)
        self._has_path = has_path
        self._recent_lines: dict[str, _RecentLine] = {}
        entries = history.entries[-_RECENT_ENTRY_COUNT:]
        for entry, next_entry in zip_longest(entries, entries[1:]):
            # A valid shell command often fails, as a test run does. A REPL's has an error.
            is_valid = is_shell or not entry.exit_code
            if is_valid and len(entry.line) <= MAX_INDEXED_LINE_LENGTH and entry.line.isprintable():
                line = entry.line.rstrip()
                earlier_files = self._recent_lines.get(line, _RecentLine()).files
                self._recent_lines[line] = _RecentLine(
                    _compute_min_prefix_length(entry, next_entry), entry.files or earlier_files
                )

    def find_common_prefix(self, text: str) -> str:
        """Return the whole words that all lines starting with `text` share, if one is recent.

        The result ends in a space, and before any deleted file. It is "" if it adds no word.
        """
        for line, recent_line in self._recent_lines.items():
            if line.startswith(text) and len(text) >= recent_line.min_prefix_length:
                break
        else:
            return ""
        matches = find_prefix_range(self._sorted_lines, text)
        lines = [self._sorted_lines[matches.start], self._sorted_lines[matches.stop - 1]]
        lines += [line for line in self._synthetic_lines if line.startswith(text)]
        first, last = f"{min(lines)} ", f"{max(lines)} "
        end = get_common_prefix_length(first, last)
        if end > len(text) and self._has_path and recent_line.files:
            spans = find_deleted_file_spans(first[:end], recent_line.files, self._has_path)
            end = next((start for start, stop in spans if stop > len(text)), end)
        prefix = first[: first.rfind(" ", 0, end) + 1]
        return prefix if prefix[len(text) :].strip() else ""


def _compute_min_prefix_length(entry: HistoryLine, next_entry: HistoryLine | None) -> int:
    """Return 1, or the end of the token that `next_entry` changes, since that may be a typo."""
    if entry.exit_code == 0 or not (next_entry and is_retyped_line(entry.line, next_entry.line)):
        return 1
    index = get_common_prefix_length(entry.line, next_entry.line)
    return max(index + len("".join(tokenize_command(entry.line[index:])[:1])), 1)
