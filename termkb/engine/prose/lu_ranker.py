"""Lu's scoring formula, as a baseline: n-gram score times tag probability, minus edit distance."""

from collections.abc import Mapping

import numpy as np

from termkb.arrays import IntArray, get_top_indices
from termkb.bundle.ngram_model import NgramModel
from termkb.engine.prose.qgram_lexicon import QgramLexicon
from termkb.engine.prose.score_terms import TAGS_FACTOR
from termkb.engine.prose.word_cursor import WordCursor
from termkb.engine.prose.word_ranker import WordRanker
from termkb.engine.ranker import Candidate
from termkb.suggestion import ScoreTerms, Source
from termkb.text.tokenizer import is_word

_ORDER_WEIGHT_NAMES = ("unigram", "bigram", "trigram", "four_gram", "five_gram")
_MAX_EDIT_DISTANCE = 2
_CANDIDATES_PER_DISTANCE = 30
_MAX_RESULT_COUNT = 8


def rank_by_lu_formula(
    cursor: WordCursor, ngrams: NgramModel, word_ranker: WordRanker, weights: Mapping[str, float]
) -> list[Candidate]:
    """Return the best words at `cursor` by Lu's score, given the `lu` group of `weights`.

    The scores are not probabilities, so each candidate gets a geometric probability by rank.
    """
    sentence_ids, context_ids = word_ranker.encode_context(cursor)
    order_weights = [weights[name] for name in _ORDER_WEIGHT_NAMES]
    ngram_scores = ngrams.interpolate_orders(context_ids, order_weights)
    ngram_scores[ngrams.hidden_mask] = 0
    word_ids, distances = _find_matches(word_ranker.lexicon, cursor.key, len(ngram_scores))
    pos_model = word_ranker.pos_model if weights["tags"] else None

    scored_words: list[tuple[float, str, ScoreTerms]] = []
    for distance in range(_MAX_EDIT_DISTANCE + 1):
        ids = word_ids[distances == distance]
        top_ids = ids[get_top_indices(ngram_scores[ids], _CANDIDATES_PER_DISTANCE)].tolist()
        ratios = (
            pos_model.compute_tag_ratios(sentence_ids, top_ids) if pos_model else [1] * len(top_ids)
        )
        for word_id, ratio in zip(top_ids, ratios, strict=True):
            word, ngram_score = ngrams.vocabulary.words[word_id], ngram_scores.item(word_id)
            # Lu's tag probability is at most 1, so a distance of 1 outweighs any n-gram score.
            score = ngram_score * ratio / (1 + ratio) - weights["penalty"] * distance
            terms = ((Source.NGRAMS, ngram_score), (TAGS_FACTOR, ratio), ("distance", distance))
            if is_word(word):
                scored_words.append((score, word, terms))
    scored_words.sort(reverse=True)
    return [
        Candidate(word, 0.6**rank / 2.5, Source.LU_FORMULA, terms)
        for rank, (_, word, terms) in enumerate(scored_words[:_MAX_RESULT_COUNT])
    ]


def _find_matches(lexicon: QgramLexicon, key: str, word_count: int) -> tuple[IntArray, IntArray]:
    """Return the ids and prefix edit distances of the words near `key`; all, if it is empty."""
    if not key:
        return np.arange(word_count), np.zeros(word_count, int)
    distance_by_id = lexicon.find_within_distance(key, min(_MAX_EDIT_DISTANCE, (len(key) + 2) // 3))
    return np.array(list(distance_by_id), int), np.array(list(distance_by_id.values()), int)
