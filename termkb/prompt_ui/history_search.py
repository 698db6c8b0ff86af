"""Ctrl-R: a typo-tolerant reverse search of the history."""

from collections.abc import Iterable, Iterator

from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyPressEvent
from prompt_toolkit.keys import Keys

from termkb.prompt_ui.prompt_controller import PromptController

_MAX_QUERY_LENGTH = 60
_MAX_TYPO_COUNT = 2
#: Approximate matching examines only this many characters of each line.
_MAX_FUZZY_LINE_LENGTH = 200


def find_matching_lines(query: str, lines: Iterable[str]) -> Iterator[str]:
    """Yield the `lines` that contain `query`, in order, and then near matches, closest first."""
    query = query.lower()
    unmatched_lines = []
    for line in lines:
        if query in line.lower():
            yield line
        else:
            unmatched_lines.append(line)

    max_distance = min(len(query) // 3, _MAX_TYPO_COUNT)
    if not max_distance:
        return
    lines_by_distance: list[list[str]] = [[] for _ in range(max_distance + 1)]
    query_characters = set(query)
    for line in unmatched_lines:
        text = line[:_MAX_FUZZY_LINE_LENGTH].lower()
        if len(query_characters.difference(text)) > max_distance:
            continue
        if (distance := compute_substring_distance(query, text)) <= max_distance:
            lines_by_distance[distance].append(line)
    for group in lines_by_distance:
        yield from group


def compute_substring_distance(query: str, text: str) -> int:
    """Return the minimum optimal string alignment distance from `query` to a substring of `text`.

    This is Myers' bit-parallel search with Hyyrö's extension for transpositions. Bit `n` of each
    vector is the delta in the dynamic programming matrix for `query[n]`.
    """
    match_masks = dict.fromkeys(query, 0)
    for index, character in enumerate(query):
        match_masks[character] |= 1 << index
    all_bits, last_bit = (1 << len(query)) - 1, 1 << (len(query) - 1)
    vertical_plus, vertical_minus, diagonal_zero, previous_match = all_bits, 0, 0, 0
    min_distance = distance = len(query)
    for character in text:
        match = match_masks.get(character, 0)
        transposition = ((~diagonal_zero & match) << 1) & previous_match
        carry = ((match & vertical_plus) + vertical_plus) ^ vertical_plus
        diagonal_zero = (transposition | carry | match | vertical_minus) & all_bits
        horizontal_plus = vertical_minus | ~(diagonal_zero | vertical_plus)
        horizontal_minus = vertical_plus & diagonal_zero
        distance += bool(horizontal_plus & last_bit) - bool(horizontal_minus & last_bit)
        vertical_plus = (horizontal_minus << 1 | ~(diagonal_zero | horizontal_plus << 1)) & all_bits
        vertical_minus = diagonal_zero & horizontal_plus << 1
        previous_match = match
        min_distance = min(min_distance, distance)
    return min_distance


class HistorySearch:
    """Binds Ctrl-R. The query replaces the strip, and the current match replaces the input."""

    def __init__(self, controller: PromptController) -> None:
        self._controller = controller
        self._buffer = controller.buffer
        #: None while no search is in progress.
        self._query: str | None = None
        self._original_document = Document()
        self._lines: list[str] = []
        self._remaining_matches: Iterator[str] = iter(())
        is_active = Condition(lambda: controller.is_active)
        is_searching = Condition(lambda: self._query is not None)
        controller.bindings.add("c-r", filter=is_active)(self._start_search)
        controller.bindings.add(Keys.Any, filter=is_searching, eager=True)(self._handle_key)
        controller.app.on_reset += lambda _: self._end_search()

    def _start_search(self, _: KeyPressEvent) -> None:
        self._original_document = self._buffer.document
        self._lines = list(dict.fromkeys(reversed(self._buffer.history.get_strings())))
        self._set_query("")

    def _handle_key(self, event: KeyPressEvent) -> None:
        key_press, query = event.key_sequence[0], self._query or ""
        if key_press.key == Keys.ControlR:
            self._show_next_match()
        elif key_press.key == Keys.Backspace:
            self._set_query(query[:-1])
        elif key_press.key == Keys.ControlG:
            self._buffer.document = self._original_document
            self._end_search()
        elif not isinstance(key_press.key, Keys):
            self._set_query((query + key_press.data)[:_MAX_QUERY_LENGTH])
        else:  # as in readline, any other key keeps the match and is then handled normally
            self._end_search()
            event.app.key_processor.feed(key_press, first=True)

    def _set_query(self, query: str) -> None:
        self._query = query
        self._remaining_matches = find_matching_lines(query, self._lines)
        if query:
            self._show_next_match()
        else:
            self._buffer.document = self._original_document
            self._controller.banner = "search: "

    def _show_next_match(self) -> None:
        line = next(self._remaining_matches, None)
        if line is not None:
            self._buffer.document = Document(line)
        self._controller.banner = f"{'no more' if line is None else 'search'}: {self._query}"

    def _end_search(self) -> None:
        self._query = None
        self._controller.banner = ""
