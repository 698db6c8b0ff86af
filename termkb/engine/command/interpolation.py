"""Computes context-dependent interpolation weights for the predictors of the next token.

After `git checkout `, two branches with many uses each give the history a high weight. After
`git commit -m "`, sixty messages with one use each predict that the next message is new.
"""

import math
from typing import NamedTuple

import numpy as np

from termkb.arrays import Float32Array
from termkb.engine.command.knn_scorer import MATCH_LEVELS, SAME_PREFIX_LEVEL, Neighborhood
from termkb.engine.command.line_features import IndexedHistory
from termkb.engine.command.token_cursor import TokenCursor
from termkb.engine.neighbors import is_word_token

#: The mixture components, by their names in weights.json: the history's match levels, the bundle's
#: command n-grams, English words, and the residual for a token that none of them predicts.
COMPONENTS = (*MATCH_LEVELS, "bundle", "english", "nobody")
BUNDLE_COMPONENT = COMPONENTS.index("bundle")
ENGLISH_COMPONENT = COMPONENTS.index("english")
INTERPOLATION_FEATURES = (
    # Of the context
    *("bias", "line_start", "after_space", "after_slash", "after_dot", "after_quote"),
    *("after_new_word", "in_prose", "tokens_before", "history_size"),
    # Of the prefix
    *("one_letter", "two_letters", "more_letters", "dashes", "number"),
    # Of the bundle
    *("bundle_fit", "english_fit", "bundle_surest"),
    *(f"{name}_suits" for name in ("unknown", *MATCH_LEVELS[:SAME_PREFIX_LEVEL])),
    # Of the neighborhood
    *(
        f"{level}_{statistic}"
        for statistic in ("found", "weight", "tokens", "agreement")
        for level in MATCH_LEVELS
    ),
)
_MAX_LOGIT = 40


class BundleStatistics(NamedTuple):
    """What the bundle predicts at the cursor."""

    #: The probability of the cursor's prefix under the command n-grams, and under English words.
    prefix_mass: float
    english_prefix_mass: float
    #: The most probable token's fraction of `prefix_mass`.
    top_fraction: float
    #: The lift (contextual over unigram probability) of an unknown token.
    unknown_lift: float
    #: The lift of the most probable token of each match level below `SAME_PREFIX_LEVEL`.
    level_lifts: list[float]


def compute_interpolation_features(
    cursor: TokenCursor,
    history: IndexedHistory,
    neighborhood: Neighborhood,
    bundle: BundleStatistics,
    *,
    is_prose: bool,
) -> Float32Array:
    """Return the values of `INTERPOLATION_FEATURES`."""
    level_weights = neighborhood.level_weights.tolist()
    return np.array(
        [
            *_compute_context_features(cursor.context, history, is_prose),
            *_compute_prefix_features(cursor.prefix),
            *_compute_bundle_features(bundle, level_weights),
            *_compute_neighborhood_features(neighborhood, level_weights),
        ],
        np.float32,
    )


def compute_interpolation_weights(
    features: Float32Array, availability: list[float], coefficients: Float32Array
) -> Float32Array:
    """Return softmax(`coefficients` @ `features`), each component scaled by its `availability`."""
    logits = (coefficients @ features).clip(-_MAX_LOGIT, _MAX_LOGIT)
    weights: Float32Array = np.exp(logits) * availability
    weights /= weights.sum()
    return weights


def _compute_context_features(
    context: list[str], history: IndexedHistory, is_prose: bool
) -> tuple[float, ...]:
    last_token = context[-1] if context else ""
    last_words = [token for token in context[-3:] if is_word_token(token)]
    return (
        1,
        not context,
        last_token == " ",
        last_token == "/",
        last_token == ".",
        last_token in ("'", '"'),
        bool(last_words) and last_words[-1] not in history.neighbor_index.token_ids,
        is_prose,
        math.log1p(len(context)),
        math.log1p(len(history.entries)),
    )


def _compute_prefix_features(prefix: str) -> tuple[float, ...]:
    length = len(prefix)
    dash_count = length - len(prefix.lstrip("-_"))
    return (
        length >= 1,
        length >= 2,
        min(max(length - 2, 0), 6),
        min(dash_count, 2),
        prefix[-1:].isdigit(),
    )


def _compute_bundle_features(bundle: BundleStatistics, level_weights: list[float]) -> list[float]:
    features = [
        math.log(bundle.prefix_mass + 1e-7) / 4,
        math.log(bundle.english_prefix_mass + 1e-7) / 4,
        bundle.top_fraction,
        math.log(bundle.unknown_lift),
    ]
    return features + [
        math.log(bundle.level_lifts[level]) if level_weights[level] else 0
        for level in range(SAME_PREFIX_LEVEL)
    ]


def _compute_neighborhood_features(
    neighborhood: Neighborhood, level_weights: list[float]
) -> list[float]:
    distributions = neighborhood.token_distributions
    return [
        *[weight > 0 for weight in level_weights],
        *[math.log(weight or 1) for weight in level_weights],
        *np.log1p((distributions > 0).sum(axis=1)).tolist(),
        *distributions.max(axis=1, initial=0).tolist(),
    ]
