"""Best-first search for the transformer's most probable words, in few forward passes.

One pass gives the distribution of the word's first token. Each token's probability is divided among
the bundle's words that start with it, in proportion to their n-gram probabilities. A further pass
is run only for a token that is probable given the typed prefix: it completes an out-of-vocabulary
word, or looks ahead to the next word. When that word is typed or accepted, its pass is cached.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import numpy as np

from termkb.arrays import FloatArray, get_top_indices
from termkb.bundle.binary_format import UNKNOWN_ID
from termkb.engine.neural.inference_client import TokenIds
from termkb.engine.neural.subword_vocabulary import SubwordVocabulary
from termkb.suggestion import CLOSING_PUNCTUATION
from termkb.text.tokenizer import is_unspaced, normalize_text

#: Returns the distribution of the token after a sequence, or None if it is not available now.
type TokenPredictor = Callable[[TokenIds], FloatArray | None]

_MAX_CONTEXT_TOKEN_COUNT = 600
_MAX_WORD_LENGTH = 40
_BRANCH_COUNT = 10
_PROPOSAL_COUNT = 8
_COMPLETIONS_PER_LEAF = 3
_BOUNDARY_PROBABILITY = 0.95  # prior that a space or closing punctuation follows a word
_UNKNOWN_WORD_FRACTION = 1e-4  # of out-of-vocabulary words, those that start with a given token
_UNKNOWN_LETTER_PROBABILITY = 0.05  # that such a word continues with a given letter


class _TokenPath(NamedTuple):
    """A token sequence that may follow the context."""

    tokens: TokenIds = ()
    text: str = ""
    probability: float = 1.0
    #: The trailing tokens from the start of the last word, and their text. Empty after a non-word.
    word_tokens: TokenIds = ()
    word: str = ""


class _Leaf(NamedTuple):
    """A path whose next-token distribution has not been computed."""

    path: _TokenPath
    #: The joint probability of the path and the typed prefix.
    mass: float
    #: The estimated probability of each text that completes the path.
    completions: dict[str, float]


class WordSearch:
    """The search tree for one cursor position.

    `prefix` is the typed text after `context`, including the space before the word.
    `root_distribution` is the distribution of the token after `context`.
    """

    def __init__(
        self,
        subwords: SubwordVocabulary,
        context: TokenIds,
        root_distribution: FloatArray,
        prefix: str,
        ngram_distribution: FloatArray,
        weights: Mapping[str, float],
    ) -> None:
        self._subwords = subwords
        self._context = context
        self.prefix = prefix
        self._ngram_distribution = ngram_distribution
        self._weights = weights
        self._unknown_mass = ngram_distribution.item(UNKNOWN_ID) * _UNKNOWN_WORD_FRACTION + 1e-12
        self._leaves: list[_Leaf] = []
        self._expanded_distributions: dict[TokenIds, FloatArray] = {}
        #: The probabilities of the texts whose final word boundary the transformer has scored.
        self._finished_texts: dict[str, float] = defaultdict(float)
        #: The probability of `prefix`.
        self.prefix_mass = 0.0
        #: By token: 1 if it ends the preceding word.
        self.boundary_mask = subwords.boundary_mask
        self._expand_path(_TokenPath(), root_distribution)

    @classmethod
    def from_text(
        cls,
        before: str,
        open_word: str,
        subwords: SubwordVocabulary,
        predict: TokenPredictor,
        ngram_distribution: FloatArray,
        weights: Mapping[str, float],
    ) -> Self | None:
        """Start a search for `open_word` after the text `before`.

        Return None if the word is unsupported, or if `predict` has no distribution for `before`.
        """
        if (
            len(open_word) > _MAX_WORD_LENGTH
            or is_unspaced((before + open_word)[-1])
            or open_word != normalize_text(open_word)
        ):
            return None
        separator = " " if before.endswith(" ") else ""
        context = subwords.encode_text(before.removesuffix(separator))
        # The first token is kept, because it identifies the server's KV cache.
        context = context[:1] + context[1:][-_MAX_CONTEXT_TOKEN_COUNT:]
        if (root_distribution := predict(context)) is None:
            return None
        prefix = separator + open_word
        return cls(subwords, context, root_distribution, prefix, ngram_distribution, weights)

    def expand_leaves(self, predict: TokenPredictor, competing_mass: float) -> None:
        """Run forward passes for the leaves of highest priority, up to the `passes` weight.

        `competing_mass` is the probability of the other explanations of the prefix, such as typos.
        """
        visited: set[TokenIds] = set()
        while len(visited) < self._weights["passes"]:
            unvisited = [leaf for leaf in self._leaves if leaf.path.tokens not in visited]
            leaf = max(unvisited, key=self._compute_priority, default=None)
            if not leaf or self._compute_priority(leaf) <= self.prefix_mass + competing_mass:
                break
            visited.add(leaf.path.tokens)
            if (distribution := predict(self._context + leaf.path.tokens)) is not None:
                self._leaves.remove(leaf)
                if len(leaf.path.text) < len(self.prefix):
                    self.prefix_mass -= leaf.mass  # the expansion replaces this estimate
                self._expand_path(leaf.path, distribution)

    def get_top_proposals(self) -> list[tuple[str, float]]:
        """Return the most probable unblocked texts that start with `prefix`, with probabilities."""
        probabilities = defaultdict(float, self._finished_texts)
        for leaf in self._leaves:
            for text, probability in leaf.completions.items():
                probabilities[text] += probability
        ranked = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
        return [
            (text, probabilities[text])
            for text in ranked[:_PROPOSAL_COUNT]
            if not self._subwords.contains_blocked_word(text)
        ]

    def get_word_probability(self, word: str) -> float:
        """Return the probability of `word` after the context, whether or not it has the prefix."""
        path = _TokenPath()
        for token in self._subwords.encode_text(word):
            if (distribution := self._expanded_distributions.get(path.tokens)) is None:
                break
            path = self._extend_path(path, token, distribution)
        probability = path.probability * _BOUNDARY_PROBABILITY
        if not path.word:
            return probability if path.text == word else 0.0
        last_word = path.word.lstrip() + word[len(path.text) :]
        variant_ids = self._subwords.find_case_variants(last_word)
        word_mass = float(self._ngram_distribution[variant_ids].sum())
        completion_ids = self._subwords.find_completions(path.word_tokens, path.word).word_ids
        completion_mass = float(self._ngram_distribution[completion_ids].sum())
        return probability * word_mass / (max(completion_mass, word_mass) + self._unknown_mass)

    def _compute_priority(self, leaf: _Leaf) -> float:
        """Return the utility of a pass for `leaf`. It pays off above the mass of the prefix."""
        uncertain_mass = 0.0
        if leaf.path.word:
            best_probability = max(leaf.completions.values(), default=0)
            uncertain_mass = leaf.mass * _BOUNDARY_PROBABILITY - best_probability
        word_count = 1 + leaf.path.text.strip().count(" ")
        lookahead_threshold = self._weights["look_on"] ** word_count
        return leaf.mass / lookahead_threshold + uncertain_mass / self._weights["look_into"]

    def _expand_path(self, path: _TokenPath, distribution: FloatArray) -> None:
        """Add a leaf for each probable next token that is consistent with the prefix."""
        self._expanded_distributions[path.tokens] = distribution
        unmatched_prefix = self.prefix[len(path.text) :]
        tokens = self._subwords.find_tokens_with_prefix(unmatched_prefix)
        probabilities = distribution[tokens]
        if unmatched_prefix or not path.tokens:
            self.prefix_mass += path.probability * float(probabilities.sum())
        elif not path.text.endswith(" "):
            boundary_probability = float(distribution @ self.boundary_mask)
            self._finished_texts[f"{path.text} "] += path.probability * boundary_probability

        min_probability = self.prefix_mass * self._weights["floor"] / path.probability
        for index in get_top_indices(probabilities, _BRANCH_COUNT):
            if probabilities.item(index) > min_probability:
                child_path = self._extend_path(path, tokens.item(index), distribution)
                self._leaves.append(self._create_leaf(child_path))
        for token in self._subwords.find_prefix_tokens(unmatched_prefix):
            if distribution.item(token) > min_probability:
                leaf = self._create_leaf(self._extend_path(path, token, distribution))
                self._leaves.append(leaf)
                self.prefix_mass += leaf.mass

    def _extend_path(self, path: _TokenPath, token: int, distribution: FloatArray) -> _TokenPath:
        token_text = self._subwords.token_texts[token]
        tokens, text = (*path.tokens, token), path.text + token_text
        probability = path.probability * distribution.item(token)
        if path.word and self._subwords.continuation_mask[token]:
            word_tokens = (*path.word_tokens, token)
            return _TokenPath(tokens, text, probability, word_tokens, path.word + token_text)
        if token_text.lstrip().isalpha():
            return _TokenPath(tokens, text, probability, (token,), token_text)
        return _TokenPath(tokens, text, probability)

    def _create_leaf(self, path: _TokenPath) -> _Leaf:
        """Estimate the mass and the completions of `path` from the n-gram distribution."""
        unmatched_prefix = self.prefix[len(path.text) :]
        unknown_likelihood = _UNKNOWN_LETTER_PROBABILITY ** len(unmatched_prefix)
        completions: dict[str, float] = defaultdict(float)
        if not path.word:
            if not unmatched_prefix:
                text = f"{path.text} " if path.text[-1] in CLOSING_PUNCTUATION else path.text
                completions[text] = path.probability * _BOUNDARY_PROBABILITY
            return _Leaf(path, path.probability * unknown_likelihood, completions)

        word_ids, suffixes = self._subwords.find_completions(path.word_tokens, path.word)
        word_masses = self._ngram_distribution[word_ids]
        scale = path.probability / (float(word_masses.sum()) + self._unknown_mass)
        if unmatched_prefix:
            match_mask = np.array([suffix.startswith(unmatched_prefix) for suffix in suffixes])
            word_masses = word_masses * match_mask
        for index in get_top_indices(word_masses, _COMPLETIONS_PER_LEAF).tolist():
            probability = scale * word_masses.item(index) * _BOUNDARY_PROBABILITY
            completions[f"{path.text}{suffixes[index]} "] += probability
        mass = scale * (float(word_masses.sum()) + self._unknown_mass * unknown_likelihood)
        return _Leaf(path, mass, completions)
