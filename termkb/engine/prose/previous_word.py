"""Corrects the word before the last space: a typo in it, or a space that was meant as a letter."""

from collections.abc import Callable, Mapping
from functools import lru_cache

from termkb.bundle.ngram_model import ContextIds, NgramModel
from termkb.engine.prose.score_terms import TYPING_FACTOR
from termkb.engine.prose.word_cursor import WordCursor
from termkb.engine.prose.word_ranker import WordRanker
from termkb.suggestion import CLOSING_PUNCTUATION, Source, Suggestion

#: A word with more probability in its context than this is not checked for typos.
_MAX_CHECKED_PROBABILITY = 1e-3
_MIN_CHECKED_LENGTH = 2
_CORRECTION_COUNT = 4
_MIN_JOIN_PROBABILITY = 0.02
_MAX_TEXT_LENGTH = 300


def _parse_closed_word(text: str) -> WordCursor | None:
    """Return the cursor at the end of `text`, if a word of running text ends there."""
    cursor = WordCursor.from_text(text)
    return cursor if cursor.is_plain_word else None


class PreviousWordCorrector:
    """Suggests replacements that start before the last space, given the `slips` `weights`.

    `get_name_probability` returns the probability of a word as a name in the prompt's context.
    """

    def __init__(
        self,
        ngrams: NgramModel,
        word_ranker: WordRanker,
        get_name_probability: Callable[[str], float],
        weights: Mapping[str, float],
    ) -> None:
        self._ngrams = ngrams
        self._word_ranker = word_ranker
        self._get_name_probability = get_name_probability
        self._weights = weights
        self._parse_closed_word = lru_cache(1)(_parse_closed_word)

    def find_corrections(
        self, text: str, cursor: WordCursor, typed_mass: float
    ) -> list[Suggestion]:
        """Return the corrections for `text`. `typed_mass` is the probability of its open word."""
        head = text[: len(text) - len(cursor.typed)]
        if not head.endswith(" "):
            return []
        end = len(head) - 1 - (not cursor.typed and head[-2:-1] in CLOSING_PUNCTUATION)
        previous = self._parse_closed_word(head[:end][-_MAX_TEXT_LENGTH:])
        if previous is None:
            return []
        if not cursor.typed:
            return self._correct_closed_word(previous, head[:end], head[end:])
        if cursor.is_correctable and not cursor.is_capitalized:
            return self._join_words(previous, head[:end], cursor.key, typed_mass)
        return []

    def _correct_closed_word(self, cursor: WordCursor, text: str, suffix: str) -> list[Suggestion]:
        """Return the corrections of the complete word at `cursor`, each followed by `suffix`."""
        ranker, vocabulary = self._word_ranker, self._ngrams.vocabulary
        _, context_ids = ranker.encode_context(cursor)
        distribution = self._ngrams.get_distribution(context_ids)
        known_mass = float(distribution[vocabulary.find_key_range(cursor.key)].sum())
        if known_mass > _MAX_CHECKED_PROBABILITY or len(cursor.key) < _MIN_CHECKED_LENGTH:
            return []
        min_mass = known_mass / self._weights["real_word"]
        likelihoods = ranker.bundle_source.find_corrections(
            cursor, context_ids, [min_mass], _CORRECTION_COUNT, is_complete=True
        )
        terms = {
            vocabulary.words[word_id]: (distribution.item(word_id), likelihood)
            for word_id, likelihood in likelihoods.items()
        }
        rival_mass = min_mass + sum(prior * likelihood for prior, likelihood in terms.values())
        pairs = ranker.propose_word_pairs(cursor.key, context_ids, rival_mass)
        terms |= {pair: (mass, 1.0) for pair, mass in pairs.items()}
        masses = {word: prior * likelihood for word, (prior, likelihood) in terms.items()}
        min_probability, total_mass = self._weights["closed_floor"], sum(masses.values()) + min_mass
        if not masses or max(masses.values()) < min_probability * total_mass:
            return []
        total_mass += self._estimate_unlisted_mass(cursor, text, context_ids)
        return [
            Suggestion(
                len(text) - len(cursor.typed),
                cursor.format_word(word) + suffix,
                mass / total_mass,
                Source.CORRECTION,
                tuple(zip((Source.NGRAMS, TYPING_FACTOR), terms[word], strict=True)),
            )
            for word, mass in masses.items()
            if mass >= min_probability * total_mass
        ]

    def _join_words(
        self, cursor: WordCursor, text: str, next_key: str, next_mass: float
    ) -> list[Suggestion]:
        """Return the words that may be typed as the word at `cursor`, a space and `next_key`."""
        if not (joins := self._word_ranker.space_corrector.find_joins(cursor.key, next_key)):
            return []
        ngrams = self._ngrams
        _, context_ids = self._word_ranker.encode_context(cursor)
        distribution = ngrams.get_distribution(context_ids)
        likelihoods = {}
        for id_range, first_likelihood, prefix_likelihood in joins:
            likelihoods[id_range.start + int(distribution[id_range].argmax())] = prefix_likelihood
            likelihoods[id_range.start] = first_likelihood
        masses = {
            word_id: likelihood * distribution.item(word_id)
            for word_id, likelihood in likelihoods.items()
            if not ngrams.hidden_mask.item(word_id)
        }
        known_mass = float(distribution[ngrams.vocabulary.find_key_range(cursor.key)].sum())
        total_mass = sum(masses.values()) + next_mass * known_mass
        if max(masses.values(), default=0) <= _MIN_JOIN_PROBABILITY * total_mass:
            return []
        total_mass += next_mass * self._estimate_unlisted_mass(cursor, text, context_ids)
        return [
            Suggestion(
                len(text) - len(cursor.typed),
                f"{cursor.format_word(ngrams.vocabulary.words[word_id])} ",
                mass / total_mass,
                Source.CORRECTION,
                (
                    (Source.NGRAMS, distribution.item(word_id)),
                    (TYPING_FACTOR, likelihoods[word_id]),
                ),
            )
            for word_id, mass in masses.items()
            if mass > _MIN_JOIN_PROBABILITY * total_mass
        ]

    def _estimate_unlisted_mass(
        self, cursor: WordCursor, text: str, context_ids: ContextIds
    ) -> float:
        """Return the probability of the word at `cursor` apart from that in the n-grams."""
        mass = self._word_ranker.estimate_unlisted_probability(cursor, text, context_ids)
        return mass + self._get_name_probability(cursor.typed)
