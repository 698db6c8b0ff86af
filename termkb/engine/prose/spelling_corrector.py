"""Noisy-channel correction: finds the words for which the typed text may be a typo."""

import math
import sys
from collections.abc import Mapping, Sequence
from operator import mul
from typing import NamedTuple

from termkb.bundle.ngram_model import ContextIds, NgramModel
from termkb.engine.command.typo_index import TypoIndex
from termkb.engine.prose.qgram_lexicon import QgramLexicon
from termkb.engine.prose.word_block import BlockQuery, WordBlock
from termkb.text.edit_distance import ErrorModel
from termkb.text.letter_matrix import build_cost_tables

MAX_KEY_LENGTH = 30
#: Each block's ranks, the mass of the best match so far above which it is skipped in a context that
#: backs off fully, and the number of its words that get an exact cost.
_BLOCKS = (
    (slice(0, 4000), math.inf, 40),
    (slice(4000, 24_000), 7e-6, 32),
    (slice(24_000, sys.maxsize), 3e-6, 32),
)
#: A correction is ignored below these fractions of the masses in the first and the last slot.
_MIN_RELATIVE_MASS, _MIN_RIVAL_FRACTION = 0.001, 0.5
#: The maximum edit cost is linear in the key's length. It applies even if no word is within it.
_MAX_COST_BASE, _MAX_COST_PER_LETTER = 4.5, 2.1
#: The weights that depend on a key's length apply as they are up to this length.
_SHORT_KEY_LENGTH = 3
_MAX_SCALE, _MIN_TOUCH_WEIGHT = 30.0, 0.3
#: The `sharpness` weight raises the likelihood of lower costs, and reduces that of higher costs.
_PIVOT_COST = 5.0
#: A long key is also looked up by q-grams, which tolerate a long gap, if no word is this likely.
_MIN_QGRAM_KEY_LENGTH, _MAX_QGRAM_LIKELIHOOD = 8, 1e-4
_QGRAM_WORD_COUNT = 24
#: Above this ratio to the best word's mass, only a fraction of the bonus counts.
_MAX_BONUS_MASS_RATIO, _EXCESS_BONUS_FRACTION = 0.4, 0.3


class _Channel(NamedTuple):
    """How edit costs become likelihoods for one typed key."""

    scale: float = 1.0
    sharpness: float = 1.0
    touch_weight: float = 1.0
    incomplete_cost: float = math.inf
    #: Added for a word whose first letter alone differs: if it is longer than the key, and if not.
    prefix_bonus: float = 0.0
    word_bonus: float = 0.0

    def get_bonus(self, key: str, word: str) -> float:
        return self.word_bonus if len(word) == len(key) else self.prefix_bonus


class SpellingCorrector:
    """Proposes and scores corrections, given the `slips` group of `weights`.

    In all methods, `key` is the typed word in lowercase. It may be a prefix unless `is_complete`.
    """

    def __init__(
        self,
        ngrams: NgramModel,
        lexicon: QgramLexicon,
        error_model: ErrorModel,
        weights: Mapping[str, float],
    ) -> None:
        self._ngrams = ngrams
        self._lexicon = lexicon
        self._weights = weights
        self._error_model = error_model
        self._blocks = [
            (WordBlock(ngrams, ranks), max_mass, limit) for ranks, max_mass, limit in _BLOCKS
        ]

    def find_corrections(
        self,
        key: str,
        context_ids: ContextIds,
        literal_masses: Sequence[float],
        limit: int,
        *,
        is_complete: bool = False,
    ) -> dict[int, float]:
        """Return P(`key` | word), by word id, for the words that `key` may be a typo of.

        They compete for `limit` slots with the `literal_masses` of the words that need no
        correction after `context_ids`.
        """
        if not 0 < len(key) <= MAX_KEY_LENGTH:
            return {}
        ngrams, vocabulary = self._ngrams, self._ngrams.vocabulary
        if is_complete:
            channel, excluded_ids = _Channel(), vocabulary.find_key_range(key)
        else:
            channel, excluded_ids = self._get_open_channel(key), vocabulary.find_prefix_range(key)
        distribution = ngrams.get_distribution(context_ids)
        query = BlockQuery(self._build_cost_tables(key, channel), distribution, excluded_ids)
        mass_factor = math.sqrt(channel.scale) * ngrams.get_backoff_weight(context_ids)
        matches: dict[int, tuple[str, float]] = {}
        top_masses = sorted([*literal_masses, *[0.0] * limit], reverse=True)[:limit]

        def score_words(word_ids: list[int]) -> None:
            words = list(map(vocabulary.keys.__getitem__, word_ids))
            likelihoods = self._compute_likelihoods(key, words, channel)
            matches.update(zip(word_ids, zip(words, likelihoods, strict=True), strict=True))
            masses = map(mul, likelihoods, map(distribution.item, word_ids), strict=True)
            top_masses[:] = sorted([*top_masses, *masses], reverse=True)[:limit]

        def get_min_mass() -> float:
            return max(_MIN_RELATIVE_MASS * top_masses[0], _MIN_RIVAL_FRACTION * top_masses[-1])

        for block, max_mass, word_count in self._blocks:
            if top_masses[0] <= mass_factor * max_mass:
                min_estimate = get_min_mass() / channel.scale
                score_words(block.find_candidates(query, min_estimate, word_count).tolist())
        if len(key) >= _MIN_QGRAM_KEY_LENGTH and not any(literal_masses):
            max_likelihood = max((likelihood for _, likelihood in matches.values()), default=0)
            if max_likelihood < _MAX_QGRAM_LIKELIHOOD * channel.scale:
                score_words(self._lexicon.find_similar_words(key, distribution, _QGRAM_WORD_COUNT))

        corrections, min_mass, suffix = {}, get_min_mass(), key[1:]
        for word_id, (word, likelihood) in matches.items():
            if (probability := distribution.item(word_id)) and word.startswith(suffix, 1):
                likelihood += _limit_bonus(
                    channel.get_bonus(key, word), top_masses[0] / probability
                )
            if likelihood * probability > min_mass:
                corrections[word_id] = likelihood
        return corrections

    def find_corrections_among(self, key: str, index: TypoIndex) -> dict[str, float]:
        """Return P(`key` | word) for the words of `index` that `key` may be a typo of."""
        if len(key) > MAX_KEY_LENGTH:
            return {}
        words = index.find_candidates(key, is_complete=False, error_model=self._error_model)
        words = [word for word in words if not word.lower().startswith(key)]
        keys = [word.lower() for word in words]
        likelihoods = self._compute_likelihoods(key, keys, self._get_open_channel(key))
        return {word: value for word, value in zip(words, likelihoods, strict=True) if value}

    def get_first_letter_bonuses(self, key: str, words: Sequence[str]) -> list[float]:
        """Return the bonus of each of `words`, whose first letter alone differs from `key`."""
        channel = self._get_open_channel(key)
        return [channel.get_bonus(key, word) for word in words]

    def _get_open_channel(self, key: str) -> _Channel:
        """Return the channel for an open word, which weighs corrections by their usefulness too.

        A completion can wait for the next key, but a correction of a whole word cannot, and the
        longer the key, the more probably it is whole. Long words are misspelled, but short ones
        are mistyped. A wrong first letter excludes a word from completion, so any such letter gets
        a bonus, unless the user has proved to be accurate.
        """
        weights, excess_length = self._weights, max(len(key) - _SHORT_KEY_LENGTH, 0)
        statistics = self._error_model.statistics
        bonus = weights["first_letter"] * weights["fading"] ** excess_length
        bonus *= min(max(statistics.touch_factor, statistics.spelling_factor), 1) ** 2
        return _Channel(
            scale=min(weights["scale"] * weights["growth"] ** excess_length, _MAX_SCALE),
            sharpness=weights["sharpness"],
            touch_weight=max(
                weights["touch"] * weights["touch_fading"] ** excess_length, _MIN_TOUCH_WEIGHT
            ),
            incomplete_cost=weights["unfinished"],
            prefix_bonus=bonus,
            word_bonus=bonus * (1 + weights["finished"] / len(key) ** 2),
        )

    def _build_cost_tables(self, key: str, channel: _Channel) -> list[bytes]:
        """Return the tables of an estimate that also finds the words that get a bonus."""
        if not channel.prefix_bonus:
            return build_cost_tables(self._error_model, key, channel.incomplete_cost)
        incomplete_cost = min(channel.incomplete_cost, 1 + len(key) / 2)
        first_letter_cost = -math.log(channel.word_bonus / channel.scale)
        return build_cost_tables(self._error_model, key, incomplete_cost, first_letter_cost)

    def _compute_likelihoods(
        self, key: str, words: Sequence[str], channel: _Channel
    ) -> list[float]:
        """Return P(`key` | word) for each of the lowercase `words`; 0 if it is too dissimilar."""
        if not words or len(key) == 1:  # one letter resembles every word, so only a bonus applies
            return [0.0] * len(words)
        costs = self._error_model.compute_costs(
            key, words, channel.incomplete_cost, channel.touch_weight
        )
        max_cost = _MAX_COST_BASE + _MAX_COST_PER_LETTER * len(key)
        scale, sharpness = channel.scale * math.exp(-_PIVOT_COST), channel.sharpness
        return [
            scale * math.exp(sharpness * (_PIVOT_COST - cost)) if cost < max_cost else 0.0
            for cost in costs.tolist()
        ]


def _limit_bonus(bonus: float, top_likelihood: float) -> float:
    """Return `bonus`, reduced so that it earns a slot, but seldom the first.

    With `top_likelihood`, its word would be as probable as the best one that has no bonus.
    """
    limit = _MAX_BONUS_MASS_RATIO * top_likelihood
    return bonus if bonus <= limit else limit + (bonus - limit) * _EXCESS_BONUS_FRACTION
