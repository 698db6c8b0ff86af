"""Ranks the candidates for the token at the cursor: the sources and scorers for command lines."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from termkb.arrays import Float32Array
from termkb.engine.command.interpolation import (
    BUNDLE_COMPONENT,
    COMPONENTS,
    ENGLISH_COMPONENT,
    INTERPOLATION_FEATURES,
    BundleStatistics,
    compute_interpolation_features,
    compute_interpolation_weights,
)
from termkb.engine.command.knn_scorer import ANYWHERE_LEVEL, MATCH_LEVELS, Neighborhood
from termkb.engine.command.profile_state import ProfileState
from termkb.engine.command.prompt_state import PromptState
from termkb.engine.command.sources.name_candidates import NAME_SOURCES, collect_name_candidates
from termkb.engine.command.token_cursor import TokenCursor
from termkb.engine.command.token_filter import find_invalid_tokens
from termkb.engine.neighbors import is_word_token
from termkb.engine.ranker import Candidate, Ranker, create_predictor, create_source
from termkb.engine.weights import Weights
from termkb.suggestion import Source
from termkb.text.tokenizer import UNKNOWN_TOKEN

#: The sources whose proposals divide the interpolation weights among them.
_INTERPOLATED_SOURCES = (Source.HISTORY, Source.BUNDLE, Source.ENGLISH)
_SOURCES = (*_INTERPOLATED_SOURCES, *NAME_SOURCES)
_MAX_HISTORY_PROPOSAL_COUNT = 10
_MAX_BUNDLE_PROPOSAL_COUNT = 4
_MAX_PRIOR_TOKEN_COUNT = 100
_MIN_PROPOSAL_PROBABILITY = 0.005
#: The lowest match level is scaled down if its top token has a lower lift in this context.
_MIN_UNPENALIZED_LIFT = 0.5
#: The probability that is left for `NAME_SOURCES`, however confident the history is.
_MIN_NOVELTY = 0.05


class TokenQuery(NamedTuple):
    """All that the scorers need for one cursor position."""

    cursor: TokenCursor
    prompt: PromptState
    neighborhood: Neighborhood
    interpolation_features: Float32Array
    #: One for each of `COMPONENTS`.
    interpolation_weights: Float32Array
    #: The probability of the cursor's prefix under the bundle.
    bundle_prefix_mass: float
    #: By source: texts with their probabilities. Those of `NAME_SOURCES` may be several tokens.
    proposals: dict[str, dict[str, float]]

    @property
    def novelty(self) -> float:
        """The probability that the recent history does not predict the token."""
        return _compute_novelty(self.interpolation_weights)

    @property
    def residual_mass(self) -> float:
        """The interpolated probability of the tokens that no source proposes."""
        masses = (sum(self.proposals[source].values()) for source in _INTERPOLATED_SOURCES)
        return max(1 - sum(masses), 1e-6)


class TokenRanker:
    """Collects the proposals of all sources, and scores them with the fitted weights."""

    def __init__(self, profile_state: ProfileState, weights: Weights) -> None:
        self._state = profile_state
        self.weights = weights["rank"]
        groups = tuple(f"trust_{component}" for component in COMPONENTS)
        self._interpolation_coefficients = weights.get_matrix(groups, INTERPOLATION_FEATURES)
        self._ranker = Ranker[TokenQuery](
            sources={source: create_source(source) for source in _SOURCES},
            predictors={
                **{source: create_predictor(source) for source in _SOURCES},
                Source.BUNDLE: self._predict_with_bundle,
            },
            factors={
                "accepted": self._score_accepted,
                "passed_over": self._score_ignored,
                "related": self._score_relatedness,
                "repeated": _score_repetition,
                "finished": _score_exact_match,
                "not_here": _score_invalid_tokens,
            },
            get_residual_mass=lambda query, _: self.weights["unproposed"] * query.residual_mass,
            weights=self.weights,
        )

    def rank_tokens(self, query: TokenQuery) -> list[Candidate]:
        """Return the proposals of `query`, most probable first."""
        return self._ranker.rank_candidates(query)

    def build_query(
        self,
        cursor: TokenCursor,
        prompt: PromptState,
        prose_words: dict[str, float] | None = None,
    ) -> TokenQuery:
        """Interpolate the predictors at `cursor`, and collect each source's proposals.

        Inside a message, `prose_words` has the prose model's words, which replace the bundle's.
        """
        priors, is_prose = self._state.priors, prose_words is not None
        neighborhood = prompt.knn_scorer.find_neighborhood(cursor.context, cursor.prefix)
        if prose_words is None:
            prefix_mass = priors.get_prefix_mass(cursor)
            english_words, english_prefix_mass = self._state.predict_english_words(cursor)
        else:
            prefix_mass, english_words, english_prefix_mass = 0.0, prose_words, 0.0
        bundle_tokens = (
            priors.predict_tokens(cursor, _MAX_BUNDLE_PROPOSAL_COUNT) if prefix_mass else {}
        )

        top_tokens = prompt.knn_scorer.find_top_partial_matches(neighborhood)
        unknown_lift, *level_lifts = priors.compute_lifts(cursor, [UNKNOWN_TOKEN, *top_tokens])
        top_fraction = max(bundle_tokens.values(), default=0) / (prefix_mass or 1)
        statistics = BundleStatistics(
            prefix_mass, english_prefix_mass, top_fraction, unknown_lift, level_lifts
        )
        features = compute_interpolation_features(
            cursor, prompt.history, neighborhood, statistics, is_prose=is_prose
        )
        availability = _compute_availability(cursor, neighborhood, statistics, english_words)
        weights = compute_interpolation_weights(
            features, availability, self._interpolation_coefficients
        )

        if cursor.is_in_number:  # the numbers of the training text say nothing about this one
            bundle_tokens = {
                token: probability
                for token, probability in bundle_tokens.items()
                if token == cursor.prefix or not token[-1:].isdigit()
            }
        bundle_scale = weights.item(BUNDLE_COMPONENT) / (prefix_mass or 1)
        proposals = {
            Source.HISTORY: prompt.knn_scorer.predict_tokens(
                neighborhood, weights, _MAX_HISTORY_PROPOSAL_COUNT, _MIN_PROPOSAL_PROBABILITY
            ),
            Source.BUNDLE: _scale_proposals(bundle_tokens, bundle_scale),
            Source.ENGLISH: _scale_proposals(english_words, weights.item(ENGLISH_COMPONENT)),
            **collect_name_candidates(
                cursor,
                prompt,
                self._state,
                _compute_novelty(weights) + _MIN_NOVELTY,
                is_prose=is_prose,
                is_recent_line_prefix=neighborhood.has_same_prefix,
            ),
        }
        return TokenQuery(cursor, prompt, neighborhood, features, weights, prefix_mass, proposals)

    def predict_history_tokens(
        self, cursor: TokenCursor, prompt: PromptState
    ) -> tuple[dict[str, float], float]:
        """Return the history's token probabilities for an empty prefix, and the novelty."""
        query = self.build_query(cursor, prompt)
        probabilities = prompt.knn_scorer.predict_tokens(
            query.neighborhood, query.interpolation_weights, _MAX_PRIOR_TOKEN_COUNT, 0
        )
        return probabilities, query.novelty

    def _predict_with_bundle(self, query: TokenQuery, tokens: Sequence[str]) -> Sequence[float]:
        if not query.bundle_prefix_mass:
            return [0.0] * len(tokens)
        scale = query.interpolation_weights.item(BUNDLE_COMPONENT) / query.bundle_prefix_mass
        probabilities = self._state.priors.get_probabilities(query.cursor, tokens)
        return [scale * probability for probability in probabilities]

    def _score_accepted(self, _: TokenQuery, tokens: Sequence[str]) -> Sequence[float]:
        return self._state.credibility.get_acceptance_factors(tokens)

    def _score_ignored(self, _: TokenQuery, tokens: Sequence[str]) -> Sequence[float]:
        return self._state.credibility.get_ignore_factors(tokens)

    def _score_relatedness(self, query: TokenQuery, tokens: Sequence[str]) -> list[float]:
        context_words = [token for token in query.cursor.context[-24:] if is_word_token(token)]
        # The last word is left out, because the k-NN weights already include it.
        scores = self._state.related_words.compute_relatedness(context_words[-7:-1], tokens)
        return [1 + 10 * score for score in scores]


def _compute_availability(
    cursor: TokenCursor,
    neighborhood: Neighborhood,
    bundle: BundleStatistics,
    english_words: Mapping[str, float],
) -> list[float]:
    """Return a factor for each of `COMPONENTS`, which is 0 if it has nothing to propose."""
    availability: list[float] = (neighborhood.level_weights > 0).tolist()
    if availability[ANYWHERE_LEVEL] and cursor.is_after_space:
        # This keeps a file name from an unrelated line out of a subcommand's position.
        lift = bundle.level_lifts[ANYWHERE_LEVEL]
        availability[ANYWHERE_LEVEL] = min(lift / _MIN_UNPENALIZED_LIFT, 1)
    return [*availability, bundle.prefix_mass > 0, bool(english_words), True]


def _compute_novelty(interpolation_weights: Float32Array) -> float:
    return float(sum(interpolation_weights[len(MATCH_LEVELS) :].tolist()))


def _scale_proposals(probabilities: Mapping[str, float], scale: float) -> dict[str, float]:
    """Return `probabilities` times `scale`, without the negligible ones."""
    return {
        token: scale * probability
        for token, probability in probabilities.items()
        if scale * probability > _MIN_PROPOSAL_PROBABILITY
    }


# The ranker raises a factor to its weight, so an indicator of `math.e` adds that weight to the log.


def _score_repetition(query: TokenQuery, tokens: Sequence[str]) -> list[float]:
    context_tokens = set(query.cursor.context)
    return [math.e if token in context_tokens and is_word_token(token) else 1.0 for token in tokens]


def _score_exact_match(query: TokenQuery, tokens: Sequence[str]) -> list[float]:
    return [math.e if token == query.cursor.prefix else 1.0 for token in tokens]


def _score_invalid_tokens(query: TokenQuery, tokens: Sequence[str]) -> list[float]:
    invalid = find_invalid_tokens(query.cursor, query.prompt, query.neighborhood, query.proposals)
    return [math.e if token in invalid else 1.0 for token in tokens]
