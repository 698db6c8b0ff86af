"""Wu and Araki's related words: two words are related once they co-occur in two lines."""

from collections.abc import Iterable, Sequence

_NO_LINES: frozenset[int] = frozenset()


class RelatedWords:
    """An inverted index from words to lines, for co-occurrence counts."""

    def __init__(self) -> None:
        self._postings: dict[str, set[int]] = {}
        #: The `_postings` of the instance that this one is a copy of.
        self._shared_postings: dict[str, set[int]] = {}
        self._line_count = 0

    def __len__(self) -> int:
        return self._line_count

    def copy(self) -> RelatedWords:
        """Return a copy that shares each set until it changes it. `self` must not change later."""
        other = RelatedWords()
        other._postings, other._shared_postings = self._postings.copy(), self._postings
        other._line_count = self._line_count
        return other

    def add_line(self, words: Iterable[str]) -> None:
        """Index the `words` of one line."""
        for word in words:
            line_indices = self._postings.get(word)
            if line_indices is None or line_indices is self._shared_postings.get(word):
                line_indices = self._postings[word] = set(line_indices or ())
            line_indices.add(self._line_count)
        self._line_count += 1

    def count_cooccurrences(self, context: Iterable[str], words: Sequence[str]) -> list[int]:
        """Return, for each of `words`, its total co-occurrence count with the `context` words.

        The first co-occurrence of each pair is not counted.
        """
        counts = [0] * len(words)
        postings = [self._postings.get(word, _NO_LINES) for word in words]
        for context_word in context:
            if context_lines := self._postings.get(context_word):
                for index, word_lines in enumerate(postings):
                    if len(word_lines) > 1 and word_lines is not context_lines:
                        counts[index] += max(len(context_lines & word_lines) - 1, 0)
        return counts

    def compute_relatedness(self, context: Iterable[str], words: Sequence[str]) -> list[float]:
        """Return, for each of `words`, its highest co-occurrence rate with any `context` word."""
        rates = [0.0] * len(words)
        for context_word in set(context):
            if (line_count := len(self._postings.get(context_word, _NO_LINES))) > 1:
                counts = self.count_cooccurrences([context_word], words)
                rates = [
                    max(rate, count / line_count) for rate, count in zip(rates, counts, strict=True)
                ]
        return rates
