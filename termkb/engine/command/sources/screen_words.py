"""Candidates from the screen, such as a branch, a container id or a column. None is stored."""

import re
from heapq import nlargest

from termkb.engine.command.token_cursor import TokenCursor, compute_prefix_odds
from termkb.history.privacy.screen_rows import filter_rows
from termkb.history.privacy.secrets.randomness import is_hash, is_password_like
from termkb.text.prefix_search import find_prefix_range

_MAX_ROW_COUNT = 100
_MAX_CANDIDATE_COUNT = 8
#: A word's weight is inversely proportional to its distance from the last row plus this.
_ROW_DISTANCE_OFFSET = 5
#: A table cell is suggested for an empty prefix only above this probability.
_MIN_CELL_PROBABILITY = 0.08
_MIN_PASSWORD_PREFIX_LENGTH = 2
#: It has no shell metacharacter, so an accepted word remains one literal word.
_WORD = re.compile(r"[\w./][\w@./:+-]{2,}(?<![.:+-])")
_WORD_CHARACTERS = re.compile(r"[\w@./:+-]+")
_PROMPT = re.compile(r"^(?:\S{0,60} ){0,2}\S{0,100}[$#❯>] ")
_CELL_SEPARATOR = re.compile(r"^[\s*]+|\s+\|\s+|\s\s+|\s+$")
#: Commands whose arguments are hashes or numeric ids.
_ID_COMMAND = r"\b(?:git|hg|jj|tig|gh|docker|podman|nerdctl|crictl|kubectl|kill|scancel)\s"


class ScreenWords:
    """A probability distribution over the words of the screen's last rows."""

    def __init__(self, screen_text: str) -> None:
        weights: dict[str, float] = {}
        cells: set[str] = set()
        rows = filter_rows(screen_text.splitlines()[-_MAX_ROW_COUNT:])
        for distance, row in enumerate(reversed(rows), _ROW_DISTANCE_OFFSET):
            if not row:
                continue
            output = _PROMPT.sub("", row)
            cells.update(_CELL_SEPARATOR.split(output))
            for word in _WORD.findall(output):
                weights[word] = max(weights.get(word, 0), _get_word_weight(word) / distance)
        total_weight = sum(weights.values())
        self._probabilities = {word: weight / total_weight for word, weight in weights.items()}
        self._sorted_words = sorted(weights)
        # A whole cell of a list or a table is often an argument. A word of a sentence rarely is.
        self._cell_probabilities = {
            word: probability
            for word, probability in self._probabilities.items()
            if probability > _MIN_CELL_PROBABILITY and word in cells and not is_password_like(word)
        }

    def get_candidates(self, cursor: TokenCursor) -> dict[str, float]:
        """Return the words that match the prefix, from the token's start, with their odds."""
        if not self._sorted_words or not cursor.context or cursor.is_after_closing_delimiter:
            return {}
        if not (reversed_match := _WORD_CHARACTERS.match(cursor.text[::-1])):
            return self._suggest_without_prefix(cursor.text)
        word_prefix, candidates = reversed_match[0][::-1], {}
        for prefix in {word_prefix, cursor.prefix or word_prefix}:
            matches = self._sorted_words[find_prefix_range(self._sorted_words, prefix)]
            for word in nlargest(_MAX_CANDIDATE_COUNT, matches, self._probabilities.__getitem__):
                if len(prefix) < _MIN_PASSWORD_PREFIX_LENGTH and is_password_like(word):
                    continue
                text = cursor.prefix + word.removeprefix(prefix)
                candidates[text] = compute_prefix_odds(self._probabilities[word], prefix)
        return candidates

    def _suggest_without_prefix(self, text: str) -> dict[str, float]:
        """Return the probable cells. Hashes and long numbers need an `_ID_COMMAND` in `text`."""
        if text[-1] not in " =('\"":
            return {}
        if re.search(_ID_COMMAND, text):
            return self._cell_probabilities
        return {
            word: probability
            for word, probability in self._cell_probabilities.items()
            if not (is_hash(word) or re.fullmatch(r"\d{6,}", word))
        }


def _get_word_weight(word: str) -> float:
    """Return a high weight for letters mixed with digits or punctuation, a low one for none."""
    if word.isalpha():
        return 1
    return 3 if re.search(r"[^\W\d]", word) else 0.2  # versions and times have no letter
