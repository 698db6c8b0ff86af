"""Interpolate the transformer's probabilities with those of the base prose model."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from termkb.arrays import FloatArray
from termkb.engine.neural.input_text import build_prose_input
from termkb.engine.neural.subword_vocabulary import SubwordVocabulary
from termkb.engine.neural.word_search import TokenPredictor, WordSearch
from termkb.engine.prose.score_terms import TermAnalyzer, get_typing_likelihood, scale_suggestions
from termkb.engine.weights import Weights
from termkb.suggestion import Source, Suggestion, sort_by_probability
from termkb.text.tokenizer import find_open_word, normalize_text

_APOSTROPHE_SEARCH_LENGTH = 200  # characters before the cursor
_MIN_REMAINDER = 1e-6


class RerankRequest(NamedTuple):
    """The text before the cursor, with the base model's results for it."""

    text: str
    candidates: Sequence[Suggestion]
    #: The n-gram probability of each word in the bundle.
    ngram_distribution: FloatArray
    #: At a REPL, the session up to the current prompt.
    transcript: str = ""


class ProseMixture:
    """A mixture of the transformer and the base model.

    The models are interpolated before conditioning on the typed prefix, so the one that explains it
    better gets more weight: the transformer for a new name, the base model for a typo. A candidate
    keeps the probability that comes from the user's history, which the transformer has not seen.
    """

    def __init__(self, subwords: SubwordVocabulary, weights: Weights) -> None:
        self._subwords = subwords
        self._weights = weights["neural"]
        self._term_analyzer = TermAnalyzer(weights["rank"])

    def merge_candidates(
        self, request: RerankRequest, predict: TokenPredictor
    ) -> Sequence[Suggestion]:
        """Return both models' candidates with their mixture probabilities, most probable first.

        The transformer does not see the prompt's context, and scores only the open word. So names
        from the context, and replacements that start earlier, keep their probabilities.
        """
        word_start = len(request.text) - len(find_open_word(request.text))
        fixed = [
            candidate
            for candidate in request.candidates
            if candidate.start < word_start or candidate.source in (Source.SCREEN, Source.FILES)
        ]
        if not fixed:
            return self._mix_candidates(request, predict)
        remainder = max(1 - sum(candidate.probability for candidate in fixed), _MIN_REMAINDER)
        others = [candidate for candidate in request.candidates if candidate not in fixed]
        request = request._replace(candidates=scale_suggestions(others, 1 / remainder))
        mixed = scale_suggestions(self._mix_candidates(request, predict), remainder)
        return sort_by_probability(fixed + mixed)

    def _mix_candidates(
        self, request: RerankRequest, predict: TokenPredictor
    ) -> Sequence[Suggestion]:
        text, base_candidates = request.text, request.candidates
        analyzer = self._term_analyzer
        neural_probabilities, neural_normalizer = self._score_texts(request, predict)
        neural_weight = self._weights["share"]
        base_mass = (1 - neural_weight) * analyzer.estimate_normalizer(base_candidates)
        total_mass = neural_weight * neural_normalizer + base_mass
        if not neural_probabilities or not total_mass:
            return base_candidates
        neural_weight *= 1 - analyzer.get_total_user_probability(base_candidates)

        base_by_text = _index_by_text(base_candidates)
        merged = []
        for candidate_text, neural_probability in neural_probabilities.items():
            candidate = base_by_text.get(candidate_text) or _create_candidate(text, candidate_text)
            user_probability = analyzer.get_user_probability(candidate)
            mass = neural_weight * neural_probability
            mass += base_mass * (candidate.probability - user_probability)
            probability = user_probability + mass / total_mass
            # Each extra word would otherwise cost a keystroke of its own.
            extra_word_count = candidate_text.strip().count(" ")
            is_phrase = extra_word_count and not candidate.corrects(text)
            if probability > (self._weights["phrase_floor"] if is_phrase else 0):
                terms = (*candidate.terms, ("transformer", neural_probability))
                landing = probability * self._weights["landing"] * extra_word_count
                merged.append(
                    candidate._replace(probability=probability, terms=terms, landing=landing)
                )
        return sorted(merged, key=lambda candidate: (-candidate.probability, candidate.text))

    def _score_texts(
        self, request: RerankRequest, predict: TokenPredictor
    ) -> tuple[dict[str, float], float]:
        """Return the transformer's P(text, typed prefix) for each text, and P(typed prefix).

        The texts are the transformer's own proposals and the base model's candidates.
        """
        text = request.text
        open_word = find_open_word(text)
        search = WordSearch.from_text(
            build_prose_input(text.removesuffix(open_word)),
            open_word,
            self._subwords,
            predict,
            request.ngram_distribution,
            self._weights,
        )
        if search is None:
            return {}, 0
        separator = search.prefix.removesuffix(open_word)

        def score_candidates(candidates: Iterable[Suggestion]) -> dict[str, float]:
            return {
                candidate_text: search.get_word_probability(separator + candidate_text.rstrip())
                * (get_typing_likelihood(candidate) if candidate.corrects(text) else 1)
                for candidate_text, candidate in _index_by_text(candidates).items()
            }

        corrections = score_candidates(
            candidate for candidate in request.candidates if candidate.corrects(text)
        )
        correction_mass = sum(corrections.values())
        search.expand_leaves(predict, correction_mass)
        completions = {
            proposal[len(separator) :]: probability
            for proposal, probability in search.get_top_proposals()
        }
        completions |= score_candidates(
            candidate
            for candidate in request.candidates
            if candidate.text not in completions and not candidate.corrects(text)
        )
        return completions | corrections, search.prefix_mass + correction_mass


def _index_by_text(candidates: Iterable[Suggestion]) -> dict[str, Suggestion]:
    return {normalize_text(candidate.text): candidate for candidate in candidates}


def _create_candidate(text: str, replacement: str) -> Suggestion:
    """Return a candidate that replaces the open word of `text`, in its apostrophe style."""
    start = len(text) - len(find_open_word(text))
    if "’" in text[-_APOSTROPHE_SEARCH_LENGTH:] and "'" not in text[start:]:
        replacement = replacement.replace("'", "’")
    return Suggestion(start, replacement, 0, Source.TRANSFORMER)
