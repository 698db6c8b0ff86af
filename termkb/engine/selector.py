"""Selects the ghost text and the strip's suggestions that maximize expected keystroke savings.

One candidate may be a prefix of another, and the user accepts the longest correct one. So each
candidate is scored by its marginal gain over those already selected.
"""

from bisect import insort
from collections.abc import Sequence
from typing import NamedTuple

from termkb.suggestion import GHOST_WORD_PATTERN, Suggestion, sort_by_probability
from termkb.text.prefix_search import get_common_prefix_length

#: A suggestion that adds only one of these to a visible one does not get a slot.
_TRAILING_DELIMITERS = " ./:=("


class SelectionParameters(NamedTuple):
    """The utility function and thresholds. Field names are those of the `taste` weight group."""

    #: A candidate's utility is its saved keystrokes raised to this exponent. It is below 1, since
    #: the remainder after a short suggestion can usually be suggested at the next key.
    reach: float
    #: The minimum probability of a suggestion in the strip.
    strip_floor: float
    #: The minimum probability of the first word of the ghost text.
    ghost_floor: float
    #: The weight of `Suggestion.landing`. Ending before the predictable text ends costs a key.
    landing: float = 0.0
    #: The minimum probability of ghost text that is longer than one word.
    phrase_floor: float = 0.0


class _ScoredLine(NamedTuple):
    #: The text before the cursor after the candidate is accepted.
    line: str
    probability: float
    utility: float
    landing_bonus: float


class SuggestionSelector:
    """Selects among the `candidates` for one `text`."""

    def __init__(
        self, text: str, candidates: Sequence[Suggestion], parameters: SelectionParameters
    ) -> None:
        self.text = text
        self._parameters = parameters
        self._candidates = {self._score_candidate(candidate): candidate for candidate in candidates}

    def select_ghost(self, recalled_line: str = "") -> str:
        """Return the ghost text, or "" if no candidate qualifies.

        It starts with the longest candidate that is a prefix of `recalled_line`, however
        improbable, unless that is destructive.
        """
        ghost = self._select_probable_ghost()
        if not recalled_line or f"{self.text}{ghost} ".startswith(recalled_line):
            return ghost
        prefixes = (scored for scored in self._candidates if recalled_line.startswith(scored.line))
        longest = max(prefixes, default=None)
        if longest is None or self._candidates[longest].is_destructive:
            return ghost
        recalled_text = longest.line[len(self.text) :]
        # If a filter has cut the recalled line, the ghost text may continue it differently.
        is_cut = len(longest.line) < len(recalled_line) - 1
        if is_cut and (ghost.startswith(recalled_text) or not longest.utility):
            return ghost
        return recalled_text

    def _select_probable_ghost(self) -> str:
        """Return the ghost text with the highest expected utility, or "" if none qualifies.

        The expectation covers accepting either the whole text or only its first word.
        """
        text, parameters = self.text, self._parameters
        scored_words: dict[str, _ScoredLine] = {}
        best_line, best_gain = text, 0.0
        for line, probability, utility, landing_bonus in self._candidates:
            if not utility or not line.startswith(text):
                continue
            word_line = self._truncate_after_first_word(line)
            if (word := scored_words.get(word_line)) is None:
                word = scored_words[word_line] = self._score_prefix(word_line)
            is_phrase = word_line != line
            if word.probability < parameters.ghost_floor:
                continue
            if is_phrase and probability < parameters.phrase_floor:
                continue
            gain = word.probability * word.utility + probability * (utility - word.utility)
            gain = gain + landing_bonus + word.landing_bonus * is_phrase
            if gain > best_gain:
                best_line, best_gain = line, gain
        return best_line[len(text) :]

    def select_strip(self, limit: int, ghost: str = "") -> list[Suggestion]:
        """Return up to `limit` candidates that best complement `ghost`, most probable first."""
        ghost_line = self.text + ghost
        ghost_lines = {ghost_line, self._truncate_after_first_word(ghost_line)} if ghost else ()
        visible = [self._score_prefix(line) for line in ghost_lines]
        min_probability = self._parameters.strip_floor
        # Lazy greedy selection: gains never increase, so only the top entry needs recomputing.
        queue = sorted(
            (scored.probability * scored.utility + scored.landing_bonus, scored)
            for scored in self._candidates
            if scored.probability >= min_probability and scored.utility
        )
        selected: list[Suggestion] = []
        while queue and len(selected) < limit:
            _, best = queue.pop()
            gain = _compute_marginal_gain(best, visible)
            if gain > 0 and queue and gain < queue[-1][0]:
                insort(queue, (gain, best))
            elif gain > 0:
                visible.append(best)
                selected.append(self._candidates[best])
        return sort_by_probability(selected)

    def find_ghost_suggestions(self, ghost: str) -> list[Suggestion]:
        """Return the candidates that append exactly `ghost` to the text."""
        line = self.text + ghost
        return [candidate for scored, candidate in self._candidates.items() if scored.line == line]

    def _score_candidate(self, candidate: Suggestion) -> _ScoredLine:
        old_text, new_text = self.text[candidate.start :], candidate.text
        common_length = get_common_prefix_length(old_text, new_text)
        utility = self._compute_utility(len(old_text) + len(new_text) - 2 * common_length)
        landing_bonus = self._parameters.landing * candidate.landing if utility else 0.0
        line = self.text[: candidate.start] + new_text
        return _ScoredLine(line, candidate.probability, utility, landing_bonus)

    def _score_prefix(self, line: str) -> _ScoredLine:
        """Score `line` with the highest probability among the candidates that start with it."""
        equivalent_lines = (line, line.removesuffix(" "))
        probability = landing_bonus = 0.0
        for scored in self._candidates:
            if scored.line in equivalent_lines:
                probability = max(probability, scored.probability)
                landing_bonus += scored.landing_bonus
            elif scored.probability > probability and scored.line.startswith(line):
                probability = scored.probability
        utility = self._compute_utility(len(line) - len(self.text))
        return _ScoredLine(line, probability, utility, landing_bonus)

    def _compute_utility(self, keystroke_count: int) -> float:
        """Return the utility of replacing `keystroke_count` keystrokes with one accept key."""
        saved_count = keystroke_count - 1
        return float(saved_count**self._parameters.reach) if saved_count > 0 else 0.0

    def _truncate_after_first_word(self, line: str) -> str:
        match = GHOST_WORD_PATTERN.match(line, len(self.text))
        return line[: match.end()] if match else line


def _compute_marginal_gain(scored: _ScoredLine, visible: Sequence[_ScoredLine]) -> float:
    """Return the expected utility that `scored` adds to the `visible` suggestions."""
    line, probability, prefix_utility = scored.line, scored.probability, 0.0
    stripped_line = _strip_delimiter(line)
    last_extension = None
    for other in sorted(visible):
        if stripped_line == other.line or line.rstrip() == other.line.rstrip():
            return 0.0
        if line.startswith(other.line):
            prefix_utility = max(prefix_utility, other.utility)
        elif last_extension and other.line.startswith(last_extension):
            continue  # its probability is included in that of `last_extension`
        elif other.line.startswith(line):  # if it is correct, the user accepts it instead
            probability -= other.probability
            last_extension = other.line
    return max(probability, 0.0) * (scored.utility - prefix_utility) + scored.landing_bonus


def _strip_delimiter(line: str) -> str:
    return line[:-1] if line[-1:] in _TRAILING_DELIMITERS else line
