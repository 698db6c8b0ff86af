"""Rank the words that match a sequence of phone keypad digits, after Ånestad and Geier."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from termkb.arrays import FloatArray, IntArray, get_top_indices
from termkb.bundle.ngram_model import NgramModel
from termkb.bundle.reader import Bundle
from termkb.engine.ime.key_index import KeyIndex
from termkb.engine.prose.word_cursor import WordCursor
from termkb.engine.ranker import Ranker, create_predictor, create_source
from termkb.suggestion import Source, Suggestion
from termkb.text.key_maps import is_on_keypad, to_keypad_digits
from termkb.text.tokenizer import END_TOKEN, tokenize_command, tokenize_prose

#: The sources that match on digits only, so their words are checked against typed letters later.
_USER_SOURCES = (Source.PREDICTION, Source.USER_BIGRAMS, Source.USER_WORDS)
#: In attribution order. Each source's value is also the name of its weight.
_SOURCES = (*_USER_SOURCES, Source.NGRAMS, Source.UNIGRAM, Source.BIGRAM, Source.PLAIN_WORDS)
_EXACT_MATCH_COUNT, _COMPLETION_COUNT = 30, 6  # words from each source
_MAX_CONTEXT_LENGTH = 200  # characters
_MIN_HISTORY_WORD_COUNT = 1000  # keeps one occurrence in a short history from dominating
#: A dash has no digit, so nearly every word has a variant with the same digits, such as `-git`.
_MIN_DASHED_PROBABILITY = 0.05
_OPEN_TOKEN_PATTERN = re.compile(r"[-_]*[^\W\d_]*\Z")

#: By source, then word: the probability that the source assigns.
type _Proposals = dict[str, dict[str, float]]


class UserWordCounts:
    """Unigram and bigram counts of the user's words, indexed by keypad digits."""

    def __init__(self, profile: str) -> None:
        self._is_prose = profile == "prose"
        self._tokenize = tokenize_prose if self._is_prose else tokenize_command
        self.unigram_counts: Counter[str] = Counter()
        self.total_count = 0
        #: By the lowercase previous token.
        self.bigram_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.words_by_digit_prefix: defaultdict[str, list[str]] = defaultdict(list)

    def add_line(self, line: str) -> None:
        for previous, word in pairwise([END_TOKEN, *filter(str.strip, self._tokenize(line))]):
            if not is_on_keypad(word):
                continue
            if self._is_prose and previous in "\n.!?":
                word = word.lower()  # a sentence-initial capital does not indicate a proper noun
            if word not in self.unigram_counts:
                digits = to_keypad_digits(word)
                for length in range(1, len(digits) + 1):
                    self.words_by_digit_prefix[digits[:length]].append(word)
            self.unigram_counts[word] += 1
            self.bigram_counts[previous.lower()][word] += 1
            self.total_count += 1


class _KeypadQuery(NamedTuple):
    digits: str
    proposals: _Proposals


class _KeypadVocabulary:
    """The vocabulary of one n-gram model, indexed by keypad digits."""

    def __init__(self, ngrams: NgramModel) -> None:
        self.ngrams = ngrams
        self._key_index = KeyIndex(ngrams.vocabulary.keys, to_keypad_digits)

    def find_top_words(
        self, prefix: str, digits: str, distribution: FloatArray
    ) -> dict[str, float]:
        """Return the most probable words that start with both the letters `prefix` and `digits`."""
        vocabulary = self.ngrams.vocabulary
        prefix_range = vocabulary.find_prefix_range(prefix)

        def select_top_ids(ids: IntArray, limit: int) -> list[int]:
            if prefix:
                ids = ids[(ids >= prefix_range.start) & (ids < prefix_range.stop)]
            ids = ids[get_top_indices(distribution.take(ids), limit)]
            return [word_id for word_id in ids.tolist() if not self.ngrams.hidden_mask[word_id]]

        exact_ids, completion_ids = self._key_index.find_matches(digits)
        top_ids = select_top_ids(exact_ids, _EXACT_MATCH_COUNT)
        top_ids += select_top_ids(completion_ids, _COMPLETION_COUNT)
        return {vocabulary.words[word_id]: distribution.item(word_id) for word_id in top_ids}


class KeypadRanker:
    """Ranks keypad words for one profile.

    `generate_candidates` returns the profile's regular candidates, which for commands include file
    names and words on the screen.
    """

    def __init__(
        self,
        bundle: Bundle,
        profile: str,
        generate_candidates: Callable[[str], Sequence[Suggestion]],
        weights: Mapping[str, float],
    ) -> None:
        self._is_prose = profile == "prose"
        self._weights = weights
        self._get_regular_candidates = lru_cache(1)(generate_candidates)
        profile_ngrams, prose_ngrams = bundle.get_model(profile), bundle.get_model("prose")
        self._profile_vocabulary = _KeypadVocabulary(profile_ngrams) if profile_ngrams else None
        self._fallback_vocabulary = (
            _KeypadVocabulary(prose_ngrams) if prose_ngrams and not self._is_prose else None
        )
        self._ranker = Ranker[_KeypadQuery](
            sources={source: create_source(source) for source in _SOURCES},
            predictors={source: create_predictor(source) for source in _SOURCES},
            factors={"length": self._compute_length_factors},
            get_residual_mass=lambda query, words: 1e-30,
            weights={**weights, "length": 1},
        )

    def invalidate_cache(self) -> None:
        self._get_regular_candidates.cache_clear()

    def rank_words(self, before: str, digits: str, user_counts: UserWordCounts) -> list[Suggestion]:
        """Return the words for `digits`, which may continue letters at the end of `before`."""
        cursor = WordCursor.from_text(before)
        if self._is_prose:
            prefix, context = cursor.key, [token.lower() for token in cursor.sentence]
            start = len(before) - len(cursor.typed)
        else:
            line = before.rpartition("\n")[2][-_MAX_CONTEXT_LENGTH:]
            prefix = _OPEN_TOKEN_PATTERN.findall(line)[0]
            context = tokenize_command(line.removesuffix(prefix))
            start = len(before) - len(prefix)
        word_digits = to_keypad_digits(prefix) + digits

        proposals = self._propose_from_bundle(context, prefix, word_digits)
        proposals |= _propose_from_history(user_counts, context, word_digits)
        proposals[Source.PREDICTION] = self._propose_from_candidates(before, start, word_digits)
        for source in _USER_SOURCES:
            proposals[source] = self._filter_by_prefix(proposals[source], prefix)

        suggestions: dict[str, Suggestion] = {}
        for candidate in self._ranker.rank_candidates(_KeypadQuery(word_digits, proposals)):
            word, probability = candidate.word, candidate.probability
            if word[0] in "-_" and not prefix and probability < _MIN_DASHED_PROBABILITY:
                continue
            if self._is_prose:
                word = cursor.format_word(word)
            if duplicate := suggestions.get(word):  # such as `bill` and `Bill` at a sentence start
                probability += duplicate.probability
                suggestions[word] = duplicate._replace(probability=probability)
            else:
                suggestions[word] = Suggestion(
                    start, f"{word} ", probability, candidate.source, candidate.terms
                )
        ranked = sorted(suggestions.values(), key=lambda suggestion: -suggestion.probability)
        return _promote_exact_match(_demote_case_variants(ranked), word_digits)

    def _filter_by_prefix(self, probabilities: dict[str, float], prefix: str) -> dict[str, float]:
        return {
            word: probability
            for word, probability in probabilities.items()
            if (word.lower() if self._is_prose else word).startswith(prefix)
        }

    def _propose_from_bundle(self, context: list[str], prefix: str, digits: str) -> _Proposals:
        proposals: _Proposals = defaultdict(dict)
        if vocabulary := self._profile_vocabulary:
            ngrams = vocabulary.ngrams
            context_ids = ngrams.encode_context([token.lower() for token in context])
            distribution_getters: dict[Source, Callable[[], FloatArray]] = {
                Source.NGRAMS: lambda: ngrams.get_distribution(context_ids),
                Source.UNIGRAM: lambda: ngrams.unigrams,
                Source.BIGRAM: lambda: ngrams.interpolate_orders(context_ids, [0, 1]),
            }
            for source, get_distribution in distribution_getters.items():
                if self._weights[source]:
                    distribution = get_distribution()
                    proposals[source] = vocabulary.find_top_words(prefix, digits, distribution)
        if fallback := self._fallback_vocabulary:
            unigrams = fallback.ngrams.unigrams
            proposals[Source.PLAIN_WORDS] = fallback.find_top_words(prefix, digits, unigrams)
        return proposals

    def _propose_from_candidates(self, before: str, start: int, digits: str) -> dict[str, float]:
        """Return the matching first tokens of the regular command candidates at index `start`."""
        if self._is_prose or not self._weights[Source.PREDICTION]:
            return {}
        probabilities: dict[str, float] = {}
        for candidate in self._get_regular_candidates(before):
            if candidate.start != start:
                continue
            for word in tokenize_command(candidate.text)[:1]:
                if to_keypad_digits(word).startswith(digits):
                    probabilities[word] = max(probabilities.get(word, 0), candidate.probability)
        return probabilities

    def _compute_length_factors(self, query: _KeypadQuery, words: Sequence[str]) -> list[float]:
        """Return 1 for each exact match, and the `longer` weight for each completion."""
        penalty = self._weights["longer"]
        return [1.0 if to_keypad_digits(word) == query.digits else penalty for word in words]


def _propose_from_history(counts: UserWordCounts, context: list[str], digits: str) -> _Proposals:
    """Return the unigram and bigram probabilities of the user's words that match `digits`."""
    matches = counts.words_by_digit_prefix.get(digits, [])
    matches = sorted(matches, key=counts.unigram_counts.__getitem__, reverse=True)
    short_matches = [word for word in matches if len(word) <= len(digits) + 2]
    shortlist = (matches[:_COMPLETION_COUNT] + short_matches)[:_EXACT_MATCH_COUNT]
    unigram_total = max(counts.total_count, _MIN_HISTORY_WORD_COUNT)
    previous = next(filter(str.strip, reversed(context)), END_TOKEN)
    bigrams = counts.bigram_counts.get(previous.lower(), Counter())
    bigram_total = bigrams.total() + 2
    return {
        Source.USER_WORDS: {
            word: counts.unigram_counts[word] / unigram_total for word in shortlist
        },
        Source.USER_BIGRAMS: {
            word: bigrams[word] / bigram_total for word in matches if word in bigrams
        },
    }


def _demote_case_variants(ranked: Sequence[Suggestion]) -> list[Suggestion]:
    """Move all but the best case variant of each word to the end.

    `Home` must not displace `gone`, but stays selectable because a keypad has no shift key.
    """
    best_variants = {suggestion.text.lower(): suggestion for suggestion in reversed(ranked)}
    return sorted(ranked, key=lambda variant: best_variants[variant.text.lower()] is not variant)


def _promote_exact_match(ranked: Sequence[Suggestion], digits: str) -> list[Suggestion]:
    """Move the best exact match of `digits` to the front, where the space key accepts it."""
    exact_matches = (
        suggestion for suggestion in ranked if to_keypad_digits(suggestion.text[:-1]) == digits
    )
    best_match = next(exact_matches, None)
    return sorted(ranked, key=lambda suggestion: suggestion is not best_match)
