"""The shared ranker: sources propose words, every scorer scores every word, weights combine them.

A word's mass is a weighted sum of the predictors' probabilities (linear interpolation, as in
Ånestad and Geier), times each factor raised to its weight. Its probability is its fraction of the
total mass, including that of the words that no source proposed. A zero weight disables a method.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from termkb.suggestion import ScoreTerms, sort_by_probability

type Scorer[Query] = Callable[[Query, Sequence[str]], Sequence[float]]


class Candidate(NamedTuple):
    """A ranked hypothesis for the word at the cursor."""

    word: str
    probability: float
    source: str
    #: Omits the scorers that are neutral for all candidates.
    terms: ScoreTerms


@dataclass(frozen=True)
class Ranker[Query]:
    """Combines named sources and scorers, each a function of a `Query`."""

    #: Each proposes words. A word is attributed to the first source that proposes it.
    sources: Mapping[str, Callable[[Query], Iterable[str]]]
    #: Each returns every word's probability in the context, regardless of the typed prefix.
    predictors: Mapping[str, Scorer[Query]]
    #: Each returns a multiplier for every word, such as P(typed text | word).
    factors: Mapping[str, Scorer[Query]]
    #: Returns the mass of the words that match the typed text but are not among the given words.
    get_residual_mass: Callable[[Query, Sequence[str]], float]
    #: A weight for each predictor and factor. A zero also disables the source of the same name.
    weights: Mapping[str, float]

    def rank_candidates(self, query: Query) -> list[Candidate]:
        """Return the words proposed for `query` that have positive mass, most probable first."""
        source_by_word = self._collect_proposals(query)
        if not (words := list(source_by_word)):
            return []

        masses = [0.0] * len(words)
        scores_by_name: dict[str, Sequence[float]] = {}
        for name, predict in self.predictors.items():
            if (weight := self.weights[name]) and any(scores := predict(query, words)):
                scores_by_name[name] = scores
                masses = [mass + weight * score for mass, score in zip(masses, scores, strict=True)]
        for name, compute_factors in self.factors.items():
            if not (weight := self.weights[name]):
                continue
            scores = compute_factors(query, words)
            if scores.count(1) < len(words):
                scores_by_name[name] = scores
                masses = [mass * score**weight for mass, score in zip(masses, scores, strict=True)]

        total_mass = sum(masses) + self.get_residual_mass(query, words)
        score_rows = zip(*scores_by_name.values(), strict=True)
        candidates = []
        # `score_rows` is empty if all scorers are neutral, and then all masses are zero.
        for word, mass, score_row in zip(words, masses, score_rows, strict=False):
            if mass > 0:
                terms = tuple(zip(scores_by_name, score_row, strict=True))
                candidates.append(Candidate(word, mass / total_mass, source_by_word[word], terms))
        return sort_by_probability(candidates)

    def _collect_proposals(self, query: Query) -> dict[str, str]:
        """Return the name of the first enabled source of each proposed word."""
        source_by_word: dict[str, str] = {}
        for name, propose in self.sources.items():
            if self.weights.get(name, 1):
                for word in propose(query):
                    source_by_word.setdefault(word, name)
        return source_by_word


class ProposalQuery(Protocol):
    """A query that holds each source's proposed words and their probabilities."""

    @property
    def proposals(self) -> Mapping[str, Mapping[str, float]]: ...


def create_source(source_name: str) -> Callable[[ProposalQuery], Iterable[str]]:
    """Return a source that proposes the words of `query.proposals[source_name]`."""
    return lambda query: query.proposals[source_name]


def create_predictor(source_name: str) -> Scorer[ProposalQuery]:
    """Return a predictor that reads `query.proposals[source_name]`, with 0 for any other word."""

    def get_probabilities(query: ProposalQuery, words: Sequence[str]) -> list[float]:
        proposed = query.proposals[source_name]
        return [proposed.get(word, 0.0) for word in words] if proposed else [0.0] * len(words)

    return get_probabilities
