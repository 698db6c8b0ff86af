"""The names of a prose suggestion's score terms, and the quantities derivable from the terms."""

from collections.abc import Mapping, Sequence

from termkb.suggestion import Source, Suggestion

#: In order of precedence: a word is attributed to the first source that proposes it.
PROSE_SOURCES = (
    Source.USER_PHRASES,
    Source.USER_WORDS,
    Source.CURRENT_TEXT,
    Source.NGRAMS,
    Source.CORRECTION,
    Source.WORD_PAIRS,
    Source.CHARACTER_MODEL,
)
PROSE_PREDICTORS = tuple(source for source in PROSE_SOURCES if source != Source.CORRECTION)
#: P(typed text | word). It shares its name, and so its weight, with the source of corrections.
TYPING_FACTOR = Source.CORRECTION
#: The part-of-speech model's factor.
TAGS_FACTOR = "tags"
_USER_PREDICTORS = (Source.USER_PHRASES, Source.USER_WORDS)


def get_typing_likelihood(suggestion: Suggestion) -> float:
    """Return P(typed text | `suggestion`)."""
    return dict(suggestion.terms).get(TYPING_FACTOR, 1.0)


def scale_suggestions(suggestions: Sequence[Suggestion], factor: float) -> list[Suggestion]:
    """Return `suggestions` with their probabilities multiplied by `factor`."""
    return [
        suggestion._replace(
            probability=factor * suggestion.probability, landing=factor * suggestion.landing
        )
        for suggestion in suggestions
    ]


class TermAnalyzer:
    """Decomposes the probabilities of suggestions that were ranked with `weights`."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self._weights = weights

    def get_user_probability(self, suggestion: Suggestion) -> float:
        """Return the part of the probability of `suggestion` that comes from the user's history."""
        if not (user_mass := self._compute_mass(suggestion, _USER_PREDICTORS)):
            return 0.0
        return suggestion.probability * user_mass / self._compute_mass(suggestion, PROSE_PREDICTORS)

    def get_total_user_probability(self, suggestions: Sequence[Suggestion]) -> float:
        """Return the sum of `get_user_probability` over the `suggestions` for one text."""
        return min(sum(map(self.get_user_probability, _drop_phrase_extensions(suggestions))), 1)

    def estimate_normalizer(self, suggestions: Sequence[Suggestion]) -> float:
        """Return P(typed text), the total mass by which the ranker normalized `suggestions`."""
        estimates = sorted(
            self._compute_mass(word, PROSE_PREDICTORS)
            * get_typing_likelihood(word)
            / word.probability
            for word in _drop_phrase_extensions(suggestions)
        )
        return estimates[len(estimates) // 2] if estimates else 0.0

    def _compute_mass(self, suggestion: Suggestion, predictors: Sequence[str]) -> float:
        """Return the weighted sum of the terms of `suggestion` that belong to `predictors`."""
        weights = self._weights
        return sum(weights[name] * score for name, score in suggestion.terms if name in predictors)


def _drop_phrase_extensions(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    """Keep the most probable suggestion per `terms`. A phrase has the terms of its first word."""
    ascending = sorted(suggestions, key=lambda suggestion: suggestion.probability)
    best_by_terms = {
        suggestion.terms: suggestion for suggestion in ascending if suggestion.probability
    }
    return list(best_by_terms.values())
