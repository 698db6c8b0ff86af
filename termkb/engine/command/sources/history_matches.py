"""Suggests an old line in place of a word from it, several of its fragments, or its initials."""

import re
from collections.abc import Sequence

from termkb.engine.command.prompt_state import PromptState
from termkb.history.profile_history import ProfileHistory
from termkb.suggestion import SLOT_COUNT, Source, Suggestion

#: Up to four fragments, without quotes, brackets or operators. The last has three characters.
_QUERY = re.compile(r"(?:[\w./@:-]{1,40} ){0,3}[\w./@:-]{3,40}")
#: That of the best match. It is below that of a plausible completion, so a match gets a free slot.
_BEST_MATCH_PROBABILITY = 0.06
_RANK_DECAY = 0.6


class HistoryMatcher:
    """The searches at one prompt."""

    def __init__(self, history: ProfileHistory) -> None:
        self._history = history
        #: The last query without a match. No extension of it has one.
        self._unmatched_query: str | None = None

    def suggest_matches(
        self, text: str, prompt: PromptState, completions: Sequence[Suggestion]
    ) -> list[Suggestion]:
        """Return the successful lines that match `text`, unless it is the start of a known line."""
        if text.count(" ") == 1:  # a match of the first word remains after its space
            text = text.removesuffix(" ")
        if not self._may_be_query(text, prompt, completions):
            return []
        matches = self._history.search_lines(text, 2 * SLOT_COUNT, allow_typos=False)
        if not matches:
            self._unmatched_query = text
        # A match inside a word is too often a coincidence to be shown without a request.
        lines = [
            match.line
            for match in matches
            if match.kind != "substring" and not match.has_only_failed
        ]
        probabilities = [_BEST_MATCH_PROBABILITY * _RANK_DECAY**rank for rank in range(len(lines))]
        return [
            Suggestion(0, line, probability, Source.SEARCH, ((Source.SEARCH, probability),))
            for line, probability in zip(lines, probabilities, strict=True)
            if not line.startswith(text)
        ]

    def _may_be_query(
        self, text: str, prompt: PromptState, completions: Sequence[Suggestion]
    ) -> bool:
        if self._unmatched_query and text.startswith(self._unmatched_query):
            return False
        if not _QUERY.fullmatch(text) or prompt.compute_line_prefix_probability(text):
            return False
        if any(completion.source == Source.OLDER_HISTORY for completion in completions):
            return False
        arguments = prompt.arguments
        is_program = arguments and " " not in text and arguments.is_valid_word(text, True)
        return not is_program
