"""Selection of a model's vocabulary, and of each word's letter case, from its corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from termkb.arrays import FloatArray, IntArray
from termkb.bundle.binary_format import END_ID, MAX_CODE, RESERVED_ID_COUNT, UNKNOWN_ID
from termkb.bundle.vocabulary import Vocabulary
from termkb.bundle.writer import Lexicon
from termkb.text.tokenizer import END_TOKEN, UNKNOWN_TOKEN
from termkb.training.corpus import Corpus
from termkb.training.misspelling_filter import filter_misspellings
from termkb.training.recipe import CorpusSource, Dictionary, Recipe

#: A secondary spelling (`Bill` beside `bill`) becomes a separate word if it has this count, and
#: this fraction of the primary spelling's count.
_MIN_SPELLING_COUNT = 10
_MIN_SPELLING_FRACTION = 0.01
#: The capital of a sentence-initial word is weak evidence of its usual letter case.
_SENTENCE_INITIAL_VOTE = 0.01


class EncodedCorpus(NamedTuple):
    """A corpus, with the mapping from its token ids to the word ids of a lexicon."""

    lexicon: Lexicon
    token_corpus: Corpus
    #: The word id of each token id: inside a sentence, and at the start of one.
    medial_word_ids: IntArray
    initial_word_ids: IntArray

    def iterate_id_blocks(self) -> Iterator[tuple[IntArray, int]]:
        """Yield the word ids and the source index of each block."""
        for token_ids, source_index in self.token_corpus.iterate_blocks():
            word_ids = self.medial_word_ids[token_ids]
            sentence_starts = np.flatnonzero(token_ids[:-1] == END_ID) + 1
            word_ids[sentence_starts] = self.initial_word_ids[token_ids[sentence_starts]]
            yield word_ids, source_index


def select_exact_vocabulary(
    corpus: Corpus, min_count: int, sources: Sequence[CorpusSource] = ()
) -> EncodedCorpus:
    """Select the tokens that occur at least `min_count` times, without case folding.

    A token that occurs in only one of `sources`, an untrusted one, is excluded: it is usually a
    file name or user name of that tutorial.
    """
    tokens = corpus.tokens
    counts, _ = _count_tokens(corpus)
    is_selected = counts >= min_count
    if sources:
        one_hot_weights = np.eye(len(sources))
        source_counts = np.array([_count_tokens(corpus, row)[0] for row in one_hot_weights])
        source_votes = 1 + _get_trust_weights(sources)
        is_selected &= source_votes @ (source_counts > 0) >= 2
    selected_tokens = compress(tokens[RESERVED_ID_COUNT:], is_selected[RESERVED_ID_COUNT:])
    words = [UNKNOWN_TOKEN, END_TOKEN, *sorted(selected_tokens)]
    word_ids = np.array(list(map(Vocabulary(words, words).find_key_id, tokens)))
    coded_ids = _select_coded_ids(np.bincount(word_ids, counts, len(words)))
    lexicon = Lexicon(words, coded_ids, hidden_ids=np.array([], int))
    return EncodedCorpus(lexicon, corpus, word_ids, word_ids)


def select_prose_vocabulary(corpus: Corpus, recipe: Recipe) -> EncodedCorpus:
    """Select the most frequent correct words and the dictionary's, each in its usual case."""
    tokens = corpus.tokens
    counts, initial_counts = _count_tokens(corpus)
    keys = _select_keys(corpus, counts, recipe)
    votes_by_key = _count_spelling_votes(tokens, counts, initial_counts, keys, recipe.dictionary)
    words = [UNKNOWN_TOKEN, END_TOKEN]
    for key in sorted(votes_by_key):
        words += _select_spellings(key, votes_by_key[key], recipe.dictionary)

    vocabulary = Vocabulary(words, [word.lower() for word in words])
    medial_word_ids = np.array(list(map(vocabulary.find_spelling_id, tokens)))
    initial_word_ids = np.array([vocabulary.find_key_id(token.lower()) for token in tokens])
    offensive_keys = recipe.dictionary.offensive if recipe.dictionary else ()
    hidden_ids = np.flatnonzero(
        [key.removesuffix("'s") in offensive_keys for key in vocabulary.keys]
    )
    medial_word_counts = np.bincount(medial_word_ids, counts - initial_counts, len(words))
    initial_word_counts = np.bincount(initial_word_ids, initial_counts, len(words))
    coded_ids = _select_coded_ids(medial_word_counts + initial_word_counts)
    lexicon = Lexicon(words, coded_ids, hidden_ids)
    return EncodedCorpus(lexicon, corpus, medial_word_ids, initial_word_ids)


def _select_keys(corpus: Corpus, counts: FloatArray, recipe: Recipe) -> set[str]:
    """Return the most frequent lower-case tokens that are not misspellings."""
    key_counts = _sum_counts_by_key(corpus.tokens, counts)
    keys = [key for key, count in key_counts.most_common() if count >= recipe.min_word_count]
    if recipe.dictionary:
        trusted_counts, _ = _count_tokens(corpus, _get_trust_weights(recipe.prose))
        trusted_key_counts = _sum_counts_by_key(corpus.tokens, trusted_counts)
        keys = filter_misspellings(keys, key_counts, trusted_key_counts, recipe.dictionary)
    return set(keys[: recipe.vocabulary_size])


def _count_spelling_votes(
    tokens: Sequence[str],
    counts: FloatArray,
    initial_counts: FloatArray,
    keys: set[str],
    dictionary: Dictionary | None,
) -> dict[str, dict[str, float]]:
    """Return the weighted count of each spelling, for `keys` and for the dictionary's words."""
    votes_by_key: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    rows = zip(tokens, counts.tolist(), initial_counts.tolist(), strict=True)
    for token, count, initial_count in rows:
        if (key := token.lower()) in keys:
            votes_by_key[key][token] += count - initial_count
            votes_by_key[key][key] += initial_count * _SENTENCE_INITIAL_VOTE
    if dictionary:
        for word in sorted(dictionary.words):
            key = word.lower()
            votes_by_key[key][word] += 3 if word == key else 2
    return votes_by_key


def _select_spellings(
    key: str, votes: dict[str, float], dictionary: Dictionary | None
) -> list[str]:
    """Return the spellings of `key` that become words, the most frequent first."""
    primary, *secondaries = sorted(votes, key=lambda spelling: (-votes[spelling], spelling))
    min_votes = max(_MIN_SPELLING_COUNT, _MIN_SPELLING_FRACTION * votes[primary])
    if dictionary and key not in dictionary.words:
        # `i` and `london` are typos, however frequent they are.
        secondaries = [spelling for spelling in secondaries if spelling != key]
    return [primary, *(spelling for spelling in secondaries if votes[spelling] >= min_votes)]


def _get_trust_weights(sources: Sequence[CorpusSource]) -> FloatArray:
    return np.array([source.trusted for source in sources], float)


def _sum_counts_by_key(tokens: Sequence[str], counts: FloatArray) -> Counter[str]:
    key_counts: Counter[str] = Counter()
    rows = zip(tokens[RESERVED_ID_COUNT:], counts[RESERVED_ID_COUNT:].tolist(), strict=True)
    for token, count in rows:
        key_counts[token.lower()] += int(count)
    return key_counts


def _count_tokens(
    corpus: Corpus, source_weights: FloatArray | None = None
) -> tuple[FloatArray, FloatArray]:
    """Return each token's total count and sentence-initial count, weighted by `source_weights`."""
    token_count = len(corpus.tokens)
    counts, initial_counts = np.zeros(token_count), np.zeros(token_count)
    for token_ids, source_index in corpus.iterate_blocks():
        weight = 1.0 if source_weights is None else source_weights[source_index]
        np.add.at(counts, token_ids, weight)
        np.add.at(initial_counts, token_ids[1:][token_ids[:-1] == END_ID], weight)
    return counts, initial_counts


def _select_coded_ids(word_counts: IntArray | FloatArray) -> IntArray:
    """Return the ids of the words that get a code: the reserved ones, then by descending count."""
    ranked_ids = np.argsort(-word_counts[RESERVED_ID_COUNT:], kind="stable") + RESERVED_ID_COUNT
    observed_ids = ranked_ids[word_counts[ranked_ids] > 0]
    return np.concatenate([[UNKNOWN_ID, END_ID], observed_ids])[:MAX_CODE]
