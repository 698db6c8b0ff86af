"""The model of the user's prose: a unigram cache, and k nearest neighbors for the next token."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, islice

import numpy as np

from termkb.bundle.vocabulary import Vocabulary
from termkb.engine.command.typo_index import TypoIndex
from termkb.engine.context_keys import CONTEXT_FEATURES
from termkb.engine.neighbors import NeighborIndex
from termkb.engine.prose.word_cursor import WordCursor
from termkb.engine.recent_lines import RecentLines
from termkb.engine.user_errors import learn_typos
from termkb.history.profile_history import HistoryLine, ProfileHistory
from termkb.text.edit_distance import ErrorModel
from termkb.text.tokenizer import END_TOKEN, is_word, tokenize_prose

#: Log weights. Longer matches, and matches closer to the cursor, make a neighbor more similar.
_FEATURE_WEIGHTS = {
    "last_2_tokens": 2.0,
    "last_3_tokens": 1.0,
    "last_4_tokens": 0.5,
    "token_3_back": 0.3,
    "token_4_back": 0.2,
}
#: The neighbor weight reserved for unseen successors.
_UNSEEN_SUCCESSOR_WEIGHT = 6.0
_MIN_SUCCESSOR_PROBABILITY = 1e-3
#: The minimum denominator of word frequencies, so that one occurrence cannot dominate.
_MIN_TOTAL_WORD_COUNT = 1000
_MAX_UNKNOWN_WORD_COUNT = 300
_MAX_COMPLETION_COUNT = 6
#: For lookups in the history's index, which also covers lines outside the in-memory window.
_MIN_LOOKUP_PREFIX_LENGTH = 3
_MAX_LOOKUP_WORD_COUNT = 3


class UserModel:
    """Word frequencies and successors from the recent lines of `history`.

    It also keeps `error_model` up to date with the typos of those lines.
    """

    def __init__(
        self, history: ProfileHistory | None, vocabulary: Vocabulary, error_model: ErrorModel
    ) -> None:
        self._history = history
        self._error_model = error_model
        self._vocabulary = vocabulary
        self._feature_weights = np.array(
            [_FEATURE_WEIGHTS.get(feature, 0) for feature in CONTEXT_FEATURES], np.float32
        )
        self.reload_history()

    def reload_history(self) -> None:
        """Rebuild the model from the history."""
        self._recent_lines = RecentLines(self._history)
        self._index = NeighborIndex()
        self._word_counts: Counter[str] = Counter()
        self._sentence_counts = np.zeros(0)
        if self._history:
            self._error_model.clear_statistics()
        self._index_lines(self._recent_lines.initial_lines)

    def add_lines(self, lines: Sequence[HistoryLine]) -> None:
        """Add `lines`, or rebuild the model if they exceed the in-memory window."""
        if self._recent_lines.add_lines(lines):
            self._index_lines(lines)
        else:
            self.reload_history()

    @cached_property
    def unknown_words(self) -> dict[str, float]:
        """The relative frequencies of the user's most frequent out-of-vocabulary words."""
        total_count = self._get_total_count()
        frequencies = (
            (word, count / total_count)
            for word, count in self._word_counts.most_common()
            if not self._vocabulary.find_key_id(word.lower())
        )
        return dict(islice(frequencies, _MAX_UNKNOWN_WORD_COUNT))

    @cached_property
    def unknown_word_index(self) -> TypoIndex:
        return TypoIndex(list(self.unknown_words))

    def get_word_count(self, word: str) -> int:
        """Return the number of occurrences of `word` in the recent lines."""
        return self._word_counts[word]

    def get_word_frequency(self, word: str) -> float:
        """Return the relative frequency of `word` in the recent lines."""
        return count / self._get_total_count() if (count := self._word_counts[word]) else 0.0

    def find_completions(self, cursor: WordCursor) -> dict[str, float]:
        """Return the relative frequencies of the user's most frequent completions at `cursor`."""
        typed = cursor.typed
        if not typed or not self._word_counts:
            return {}
        counts = {
            word: self._word_counts[word]
            for prefix in {typed, cursor.key, typed.capitalize()}
            for word in self._index.find_tokens_with_prefix(prefix)
        }
        has_older_lines = not self._recent_lines.is_complete
        if self._history and has_older_lines and len(typed) >= _MIN_LOOKUP_PREFIX_LENGTH:
            older_counts = self._history.find_words_by_prefix(typed, _MAX_LOOKUP_WORD_COUNT)
            counts = dict(older_counts) | counts
        top_words = sorted(counts, key=lambda word: (-counts[word], word))[:_MAX_COMPLETION_COUNT]
        total_count = self._get_total_count()
        return {word: counts[word] / total_count for word in top_words}

    def predict_successors(self, sentence: Sequence[str]) -> dict[str, float]:
        """Return the probabilities of the tokens that followed contexts similar to `sentence`."""
        index = self._index
        if not index.lines:
            return {}
        positions, matches = index.find_successors(sentence, np.zeros(len(index.lines), bool))
        similarities = np.exp(matches @ self._feature_weights)
        weights = similarities * self._sentence_counts[index.line_indices[positions]]
        if not sentence:
            # A sentence start matches on every feature, but is only as informative as one token.
            weights /= np.exp(self._feature_weights.sum())
        token_weights = np.bincount(index.position_token_ids[positions], weights)
        probabilities = token_weights / (weights.sum() + _UNSEEN_SUCCESSOR_WEIGHT)
        token_ids = np.flatnonzero(probabilities > _MIN_SUCCESSOR_PROBABILITY).tolist()
        return {index.vocabulary[token_id]: probabilities.item(token_id) for token_id in token_ids}

    def _get_total_count(self) -> int:
        return max(self._word_counts.total(), _MIN_TOTAL_WORD_COUNT)

    def _index_lines(self, lines: Sequence[HistoryLine]) -> None:
        """Split `lines` into sentences, and add them to the index and the counts."""
        vars(self).pop("unknown_words", None)
        vars(self).pop("unknown_word_index", None)
        learn_typos(self._error_model, lines)
        tokens = tokenize_prose(END_TOKEN.join(entry.line for entry in lines) + END_TOKEN)
        runs = groupby(tokens, END_TOKEN.__eq__)
        sentences = [[*run, END_TOKEN] for is_end, run in runs if not is_end]
        self._word_counts.update(filter(is_word, tokens))
        sentence_indices = np.array(self._index.add_lines(sentences), int)
        counts = np.bincount(sentence_indices, minlength=len(self._index.lines)).astype(float)
        counts[: len(self._sentence_counts)] += self._sentence_counts
        self._sentence_counts = counts
