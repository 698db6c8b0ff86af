"""Wu and Araki's inductive learning: phrases are the substrings that two sentences share.

It needs neither a dictionary nor spaces between words. Each split of a phrase into a prefix and a
suffix is a rule: after the prefix (the reference), predict the suffix.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from termkb.engine.related_words import RelatedWords
from termkb.text.tokenizer import is_unspaced

_MAX_PHRASE_LENGTH = 8
_MAX_REFERENCE_LENGTH = 4


class PhraseRule(NamedTuple):
    """A rule that predicts `prediction` after `reference`, with its statistics."""

    reference: str
    prediction: str
    #: Occurrences of the whole phrase, and of the reference alone.
    phrase_count: int
    reference_count: int
    #: Correct and incorrect predictions since the rule was learned.
    correct_count: int
    incorrect_count: int

    @property
    def phrase(self) -> str:
        return self.reference + self.prediction


class PhraseInducer:
    """Substring counts and phrase rules, learned incrementally from unspaced text."""

    def __init__(self) -> None:
        #: Occurrences of each substring. The empty string holds the total character count.
        self.substring_counts: Counter[str] = Counter()
        #: For each character seen, the characters that have followed it.
        self.successors: dict[str, set[str]] = {}
        self._related_phrases = RelatedWords()
        self._phrases: set[str] = set()
        #: By reference, then prediction: the phrase and reference counts when it was learned.
        self._initial_counts: defaultdict[str, dict[str, tuple[int, int]]] = defaultdict(dict)

    def add_sentence(self, sentence: str) -> None:
        """Count the substrings of `sentence`, and learn those that an earlier sentence has too."""
        runs = _split_unspaced_runs(sentence)
        common_substrings = [phrase for run in runs for phrase in self._find_common_substrings(run)]
        for run in runs:
            self.substring_counts.update(_list_substrings(run, min_length=1))
            self.substring_counts[""] += len(run)
            for index, char in enumerate(run):
                self.successors.setdefault(char, set()).update(run[index + 1 : index + 2])
        for phrase in common_substrings:
            if phrase not in self._phrases:
                self._add_phrase(phrase)
        if runs:
            self._related_phrases.add_line(self._find_phrases(sentence))

    def find_rules(self, text: str) -> list[PhraseRule]:
        """Return the rules whose reference is a suffix of `text`, longest reference first."""
        rules = []
        for length in range(min(_MAX_REFERENCE_LENGTH, len(text)), 0, -1):
            reference = text[-length:]
            reference_count = self.substring_counts[reference]
            for prediction, initial_counts in self._initial_counts.get(reference, {}).items():
                initial_phrase_count, initial_reference_count = initial_counts
                phrase_count = self.substring_counts[reference + prediction]
                correct = phrase_count - initial_phrase_count
                incorrect = reference_count - initial_reference_count - correct
                rules.append(
                    PhraseRule(
                        reference, prediction, phrase_count, reference_count, correct, incorrect
                    )
                )
        return rules

    def count_cooccurrences(self, text: str, rules: Sequence[PhraseRule]) -> list[int]:
        """Return how often each rule's phrase has co-occurred with the phrases in `text`."""
        earlier_phrases = self._find_phrases(text[:-1])
        phrases = [rule.phrase for rule in rules]
        return self._related_phrases.count_cooccurrences(earlier_phrases, phrases)

    def _find_phrases(self, text: str) -> set[str]:
        return {
            substring
            for run in _split_unspaced_runs(text)
            for substring in _list_substrings(run, min_length=2)
            if substring in self._phrases
        }

    def _find_common_substrings(self, run: str) -> Iterator[str]:
        """Yield, from each index of `run`, the longest substring that was counted before."""
        end = 0
        for start in range(len(run)):
            end = max(end, start + 1)
            max_end = min(len(run), start + _MAX_PHRASE_LENGTH)
            while end < max_end and run[start : end + 1] in self.substring_counts:
                end += 1
            if end > start + 1:
                yield run[start:end]

    def _add_phrase(self, phrase: str) -> None:
        self._phrases.add(phrase)
        counts = self.substring_counts
        for split_index in range(1, min(len(phrase), _MAX_REFERENCE_LENGTH + 1)):
            reference, prediction = phrase[:split_index], phrase[split_index:]
            self._initial_counts[reference][prediction] = counts[phrase], counts[reference]


def _split_unspaced_runs(text: str) -> list[str]:
    """Return the maximal substrings of `text` in scripts that are written without spaces."""
    groups = () if text.isascii() else groupby(text, is_unspaced)
    return ["".join(chars) for is_run, chars in groups if is_run]


def _list_substrings(run: str, min_length: int) -> list[str]:
    return [
        run[start : start + length]
        for length in range(min_length, min(len(run), _MAX_PHRASE_LENGTH) + 1)
        for start in range(len(run) - length + 1)
    ]
