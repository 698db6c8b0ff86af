"""Next-character and phrase probabilities for Chinese, from the bundle and the user's history."""

import heapq
from collections.abc import Iterator, Mapping
from functools import lru_cache

from termkb.arrays import FloatArray, get_top_indices
from termkb.bundle.ngram_model import NgramModel
from termkb.engine.ime.phrase_induction import PhraseInducer, PhraseRule
from termkb.text.tokenizer import END_TOKEN, is_unspaced, tokenize_prose

CONTEXT_LENGTH = 4  # characters
UNSEEN_PROBABILITY = 1e-8  # of a character in neither the bundle nor the history
_PSEUDOCOUNT = 3.0  # reserved for continuations that a context has not had yet
_MIN_HISTORY_LENGTH = 2000  # characters; keeps one occurrence in a short history from dominating
_MAX_SCORED_RULE_COUNT = 12
_MAX_SEQUENCE_LENGTH = 4  # characters generated from the bundle
_FIRST_BRANCH_COUNT, _LATER_BRANCH_COUNT = 5, 2


class ChineseLanguageModel:
    """A character-level model that interpolates the bundle's n-grams with the user's counts.

    Each `context` is the sentence so far, or at least its last `CONTEXT_LENGTH` characters.
    """

    def __init__(
        self, ngrams: NgramModel, inducer: PhraseInducer, weights: Mapping[str, float]
    ) -> None:
        self.inducer = inducer
        self.vocabulary = ngrams.vocabulary
        self._ngrams = ngrams
        self._weights = weights
        self.get_bundle_distribution = lru_cache(128)(self._compute_bundle_distribution)

    def get_probability(self, context: str, char: str) -> float:
        """Return P(`char` | `context`).

        The bundle's probability is the prior for the user's counts, shortest context first.
        """
        probability = UNSEEN_PROBABILITY
        if char_id := self.vocabulary.find_key_id(char):
            probability = self.get_bundle_distribution(context[-CONTEXT_LENGTH:]).item(char_id)
        counts, user_weight = self.inducer.substring_counts, self._weights["own"]
        user_frequency = counts[char] / max(counts[""], _MIN_HISTORY_LENGTH)
        probability += user_weight * (user_frequency - probability)
        for length in range(1, min(len(context), CONTEXT_LENGTH) + 1):
            suffix = context[-length:]
            if not (suffix_count := user_weight * counts[suffix]):
                break
            # One character of context is weak evidence, and each further one is much stronger.
            prior_count = _PSEUDOCOUNT / length**2
            smoothed_count = user_weight * counts[suffix + char] + prior_count * probability
            probability = smoothed_count / (suffix_count + prior_count)
        return probability

    def get_user_unigram_terms(self) -> dict[str, float]:
        """Return the context-independent probability that the history adds to each character."""
        counts = self.inducer.substring_counts
        scale = self._weights["own"] / max(counts[""], _MIN_HISTORY_LENGTH)
        return {char: scale * counts[char] for char in self.inducer.successors}

    def predict_phrases(self, context: str, min_probability: float) -> dict[str, float]:
        """Return the induced phrases and n-gram sequences that reach `min_probability`."""
        phrases = dict(self._generate_sequences(context, min_probability))
        frequent_rules = (
            rule
            for rule in self.inducer.find_rules(context)
            if 2 * rule.phrase_count > min_probability * rule.reference_count
        )
        rules = heapq.nlargest(_MAX_SCORED_RULE_COUNT, frequent_rules, key=_estimate_frequency)
        for rule, probability in zip(rules, self.score_rules(context, rules), strict=True):
            if probability >= max(min_probability, phrases.get(rule.prediction, 0)):
                phrases[rule.prediction] = probability
        return phrases

    def score_rules(self, context: str, rules: list[PhraseRule]) -> list[float]:
        """Return each rule's probability, from its accuracy and related phrases in `context`."""
        weights = self._weights
        cooccurrence_counts = [0] * len(rules)
        if weights["related"] and rules:
            cooccurrence_counts = self.inducer.count_cooccurrences(context, rules)
        probabilities = []
        for rule, cooccurrence_count in zip(rules, cooccurrence_counts, strict=True):
            frequency = _estimate_frequency(rule)
            trial_count = rule.correct_count + rule.incorrect_count
            accuracy = (rule.correct_count + _PSEUDOCOUNT * frequency) / (
                trial_count + _PSEUDOCOUNT
            )
            probability = frequency + weights["credibility"] * (accuracy - frequency)
            odds = weights["phrases"] * probability / (1 - probability)
            odds *= (1 + cooccurrence_count) ** weights["related"]
            probabilities.append(odds / (1 + odds))
        return probabilities

    def _generate_sequences(
        self, context: str, min_probability: float
    ) -> Iterator[tuple[str, float]]:
        """Yield the bundle's character sequences that reach `min_probability`, depth first."""
        stack = [("", 1.0)]
        while stack:
            prefix, prefix_probability = stack.pop()
            distribution = self.get_bundle_distribution((context + prefix)[-CONTEXT_LENGTH:])
            char_ids = (distribution >= min_probability / prefix_probability).nonzero()[0]
            branch_count = _LATER_BRANCH_COUNT if prefix else _FIRST_BRANCH_COUNT
            for char_id in char_ids[get_top_indices(distribution[char_ids], branch_count)].tolist():
                char = self.vocabulary.words[char_id]
                if not is_unspaced(char):
                    continue
                probability = prefix_probability * self.get_probability(context + prefix, char)
                if probability >= min_probability:
                    yield prefix + char, probability
                    if len(prefix) + 1 < _MAX_SEQUENCE_LENGTH:
                        stack.append((prefix + char, probability))

    def _compute_bundle_distribution(self, context: str) -> FloatArray:
        tokens = tokenize_prose(context.lower())
        if END_TOKEN in tokens:
            tokens = tokens[tokens.index(END_TOKEN) + 1 :]
        return self._ngrams.get_distribution(self._ngrams.encode_context(tokens))


def _estimate_frequency(rule: PhraseRule) -> float:
    """Return the discounted relative frequency of the rule's prediction after its reference."""
    return (rule.phrase_count - 0.5) / (rule.reference_count + _PSEUDOCOUNT / len(rule.reference))
