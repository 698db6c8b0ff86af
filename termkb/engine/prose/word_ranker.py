"""Ranks the prose word at the cursor, by supplying `Ranker` with sources and scorers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from termkb.bundle.binary_format import END_ID, UNKNOWN_ID
from termkb.bundle.ngram_model import ContextIds, NgramModel
from termkb.bundle.reader import Bundle
from termkb.engine.prose.blocklist import Blocklist
from termkb.engine.prose.bundle_candidates import BundleCandidateSource
from termkb.engine.prose.character_model import CharacterModel
from termkb.engine.prose.pos_model import PosModel
from termkb.engine.prose.qgram_lexicon import QgramLexicon
from termkb.engine.prose.score_terms import (
    PROSE_PREDICTORS,
    PROSE_SOURCES,
    TAGS_FACTOR,
    TYPING_FACTOR,
)
from termkb.engine.prose.space_corrector import SpaceCorrector
from termkb.engine.prose.spelling_corrector import SpellingCorrector
from termkb.engine.prose.user_model import UserModel
from termkb.engine.prose.word_cursor import WordCursor
from termkb.engine.ranker import Candidate, Ranker, create_predictor, create_source
from termkb.engine.weights import Weights
from termkb.suggestion import Source
from termkb.text.edit_distance import ErrorModel
from termkb.text.tokenizer import END_TOKEN, is_word

#: By source, the probability of each proposed word.
type Proposals = dict[str, dict[str, float]]

#: Prevents division by zero.
_EPSILON = 1e-30

_MAX_GENERATED_WORD_COUNT = 3
_MIN_GENERATED_WORD_PROBABILITY = 0.08
#: The out-of-vocabulary (OOV) rate at which generated words compete equally with known words.
#: Korean's is higher. English's is far lower, so words are generated only if no known word matches.
_REFERENCE_OOV_RATE = 0.12
#: The character model is slow, so it runs only if OOV words may have this fraction of the known
#: words' mass, by a bound of their prefix's probability that decays with each letter.
_MIN_RELATIVE_OOV_MASS = 0.1
_OOV_PREFIX_FRACTION, _OOV_LETTER_FRACTION = 0.2, 0.3
_MAX_OOV_PREFIX_LENGTH = 30
_MAX_OOV_LIFT = 20

#: A user's word is a typo if that explanation is this many times as probable as an OOV word,
#: unless it has `_MIN_INTENTIONAL_COUNT` occurrences.
_MIN_TYPO_ODDS = 30
_MIN_INTENTIONAL_COUNT = 3
#: That of about one edit, or of two neighboring keys. A new word resembles some word by more.
_MIN_TYPO_LIKELIHOOD = 5e-5
#: Input with less prefix mass than this is also matched against the user's OOV words.
_USER_CORRECTION_THRESHOLD = 1e-7
_MIN_USER_CORRECTION_LENGTH = 4

_LONG_WORD_PATTERN = re.compile(r"\b[^\W\d_]{4,}\b")
_MAX_REPEAT_DISTANCE = 3000
_MAX_REPEATED_WORD_COUNT = 4
_MEAN_WORD_LENGTH = 6
_REPEAT_SMOOTHING_COUNT = 100


class WordQuery(NamedTuple):
    """The input of the prose sources and scorers for one cursor."""

    cursor: WordCursor
    #: The word ids of the sentence so far, and the suffix of them that is the n-gram context.
    sentence_ids: list[int]
    context_ids: ContextIds
    #: The id of each proposed word; `UNKNOWN_ID` if it is out of vocabulary.
    word_ids: dict[str, int]
    #: P(typed text | word). The default is 1.
    typing_likelihoods: dict[str, float]
    proposals: Proposals
    #: The probability mass of the words that match the typed text but are not proposed.
    residual_mass: float
    #: The probability of the typed text under the bundle: the mass of all its explanations.
    typed_mass: float


class WordRanker:
    """Combines the bundle's n-grams, the user's model, corrections and the character model."""

    def __init__(
        self,
        bundle: Bundle,
        ngrams: NgramModel,
        user_model: UserModel,
        error_model: ErrorModel,
        weights: Weights,
    ) -> None:
        self._ngrams = ngrams
        self._user_model = user_model
        self._weights = weights["rank"]
        self.lexicon = QgramLexicon(bundle, ngrams)
        self._corrector = SpellingCorrector(ngrams, self.lexicon, error_model, weights["slips"])
        self.space_corrector = SpaceCorrector(ngrams, error_model, weights["slips"]["unfinished"])
        tags, character_ngrams = bundle.load_tags(), bundle.get_model("letters")
        self.pos_model = PosModel(bundle, tags) if tags else None
        self._character_model = (
            CharacterModel(character_ngrams, Blocklist(ngrams)) if character_ngrams else None
        )
        self.bundle_source = BundleCandidateSource(ngrams, self._corrector, self._weights)
        self._is_probable_typo = lru_cache(1024)(self._has_high_typo_odds)
        self.get_word_id = lru_cache(512)(ngrams.vocabulary.find_spelling_id)
        self._ranker = Ranker[WordQuery](
            sources={source: create_source(source) for source in PROSE_SOURCES},
            predictors={
                **{source: create_predictor(source) for source in PROSE_PREDICTORS},
                Source.NGRAMS: self._get_ngram_probabilities,
            },
            factors={TYPING_FACTOR: _get_typing_factors, TAGS_FACTOR: self._compute_tag_factors},
            get_residual_mass=lambda query, _: query.residual_mass + _EPSILON,
            weights=self._weights,
        )

    def clear_caches(self) -> None:
        """Discard the results that depend on the error model, after it has changed."""
        self.bundle_source.clear_cache()
        self._is_probable_typo.cache_clear()

    def rank_words(self, query: WordQuery) -> list[Candidate]:
        """Return the words proposed in `query`, most probable first."""
        return self._ranker.rank_candidates(query)

    def encode_context(self, cursor: WordCursor) -> tuple[list[int], ContextIds]:
        """Return the word ids of the sentence before `cursor`, and its n-gram context."""
        if cursor.is_identifier_part or cursor.is_label:
            return [UNKNOWN_ID], ()
        tokens = cursor.sentence
        sentence_ids = [self.get_word_id(token) for token in tokens]
        if tokens:  # a sentence-initial capital does not indicate a proper noun
            sentence_ids[0] = self._ngrams.vocabulary.find_key_id(tokens[0].lower())
        return sentence_ids, self._ngrams.truncate_context((END_ID, *sentence_ids))

    def build_query(self, cursor: WordCursor, text: str, limit: int) -> WordQuery:
        """Collect every source's proposals at `cursor`, the end of `text`.

        The bundle contributes its `limit` most probable completions and corrections.
        """
        sentence_ids, context_ids = self.encode_context(cursor)
        get_probability = self._ngrams.get_distribution(context_ids).item
        key, words = cursor.key, self._ngrams.vocabulary.words
        allow_corrections = bool(self._weights[TYPING_FACTOR]) and cursor.is_correctable

        candidates = self.bundle_source.find_candidates(
            cursor, context_ids, limit, allow_corrections=allow_corrections
        )
        masses, likelihoods = {}, {}
        for word_id, likelihood in (candidates.completions | candidates.corrections).items():
            masses[word_id] = likelihood * get_probability(word_id)
            likelihoods[words[word_id]] = likelihood
        top_ids = sorted(masses, key=masses.__getitem__, reverse=True)[:limit]
        word_ids = {words[word_id]: word_id for word_id in top_ids}
        proposals: Proposals = {source: {} for source in PROSE_SOURCES}
        for word, word_id in word_ids.items():
            source = Source.CORRECTION if word_id in candidates.corrections else Source.NGRAMS
            proposals[source][word] = get_probability(word_id)

        user_corrections = {}
        if allow_corrections:
            user_corrections = self._find_user_corrections(key, candidates.prefix_mass)
            likelihoods |= user_corrections
        for name, user_words in self._propose_user_words(cursor, text, user_corrections).items():
            if user_words:
                proposals[name] = self._normalize_spellings(user_words)
                word_ids |= {word: self.get_word_id(word) for word in proposals[name]}

        known_mass = sum(masses.values()) + candidates.residual_mass
        # Input that matches no known word is a typo more often than the corpus implies.
        oov_factor = 1 if cursor.is_capitalized or cursor.is_in_code else self._weights["new_words"]
        generation_factor = (self._ngrams.unigrams.item(UNKNOWN_ID) / _REFERENCE_OOV_RATE) ** 3
        min_oov_mass = _MIN_RELATIVE_OOV_MASS * known_mass / max(oov_factor, generation_factor)
        oov_mass = self._estimate_oov_mass(
            key, self._get_oov_probability(context_ids), min_oov_mass
        )
        if allow_corrections:
            rival_mass = known_mass + oov_factor * oov_mass
            proposals[Source.WORD_PAIRS] = self.propose_word_pairs(key, context_ids, rival_mass)
        if oov_mass * generation_factor > known_mass:
            proposals[Source.CHARACTER_MODEL] = self._generate_oov_words(key, oov_mass)
        else:
            oov_mass *= oov_factor
        generated_words = proposals[Source.CHARACTER_MODEL]
        word_ids |= dict.fromkeys([*proposals[Source.WORD_PAIRS], *generated_words], UNKNOWN_ID)

        known_residual = known_mass - sum(map(masses.__getitem__, top_ids))
        residual_mass = max(known_residual + oov_mass - sum(generated_words.values()), 0.0)
        typed_mass = known_mass + oov_mass + sum(proposals[Source.WORD_PAIRS].values())
        return WordQuery(
            cursor,
            sentence_ids,
            context_ids,
            word_ids,
            likelihoods,
            proposals,
            residual_mass,
            typed_mass,
        )

    def estimate_unlisted_probability(
        self, cursor: WordCursor, text: str, context_ids: ContextIds
    ) -> float:
        """Return the probability of the complete word at `cursor` as OOV or as the user's own."""
        word, weights = cursor.typed, self._weights
        repeat_frequency = _find_repeated_words(word, text).get(word, 0)
        probability = weights[Source.CURRENT_TEXT] * repeat_frequency
        probability += weights[Source.USER_WORDS] * self._user_model.get_word_frequency(word)
        if probability and self.is_typo(word):
            probability = 0
        if self.get_word_id(word):
            return probability
        oov_weight = weights["closed_names" if cursor.is_capitalized else "closed_words"]
        word_probability = self._get_oov_prefix_probability(cursor.key + END_TOKEN)
        return probability + oov_weight * self._get_oov_probability(context_ids) * word_probability

    def is_typo(self, word: str) -> bool:
        """Return whether `word`, from the user's text, is probably an uncorrected typo."""
        if self.get_word_id(word) or not word.islower():
            return False
        is_intentional = self._user_model.get_word_count(word) >= _MIN_INTENTIONAL_COUNT
        return not is_intentional and self._is_probable_typo(word)

    def is_excluded(self, word: str) -> bool:
        """Return whether `word`, which the user has not written, is a typo or is offensive."""
        if word_id := self.get_word_id(word):
            return bool(self._ngrams.hidden_mask.item(word_id))
        return self.is_typo(word)

    def _has_high_typo_odds(self, word: str) -> bool:
        oov_rate = self._ngrams.unigrams.item(UNKNOWN_ID)
        oov_probability = oov_rate * self._get_oov_prefix_probability(word + END_TOKEN)
        unigrams, min_mass = self._ngrams.unigrams, _MIN_TYPO_ODDS * oov_probability
        corrections = self._corrector.find_corrections(word, (), [min_mass], 2, is_complete=True)
        masses = (
            likelihood * unigrams.item(word_id)
            for word_id, likelihood in corrections.items()
            if likelihood > _MIN_TYPO_LIKELIHOOD
        )
        return sum(masses) > min_mass

    def _find_user_corrections(self, key: str, prefix_mass: float) -> dict[str, float]:
        """Return P(`key` | word) for the user's OOV words that `key` may be a typo of."""
        if len(key) < _MIN_USER_CORRECTION_LENGTH or prefix_mass >= _USER_CORRECTION_THRESHOLD:
            return {}
        return self._corrector.find_corrections_among(key, self._user_model.unknown_word_index)

    def _propose_user_words(
        self, cursor: WordCursor, text: str, corrections: dict[str, float]
    ) -> Proposals:
        """Return the proposals from the user's history and from `text`, including `corrections`."""
        user_model = self._user_model
        successors = {
            word: probability
            for word, probability in user_model.predict_successors(cursor.sentence).items()
            if word.lower().startswith(cursor.key)
        }
        frequencies = user_model.find_completions(cursor)
        for word in corrections:
            frequencies[word] = user_model.unknown_words[word]
        return {
            Source.USER_PHRASES: successors,
            Source.USER_WORDS: frequencies,
            Source.CURRENT_TEXT: _find_repeated_words(cursor.typed, text),
        }

    def _normalize_spellings(self, probabilities: dict[str, float]) -> dict[str, float]:
        """Return `probabilities` without typos and non-words, merged by the bundle's spelling.

        The user's capitalization is not kept, because it may only mark a sentence start.
        """
        normalized: dict[str, float] = {}
        for word, probability in probabilities.items():
            if is_word(word) and not self.is_typo(word):
                word_id = self.get_word_id(word)
                spelling = self._ngrams.vocabulary.words[word_id] if word_id else word
                normalized[spelling] = normalized.get(spelling, 0) + probability
        return normalized

    def propose_word_pairs(
        self, key: str, context_ids: ContextIds, rival_mass: float
    ) -> dict[str, float]:
        """Return the two-word corrections of `key` that restore a space."""
        words = self._ngrams.vocabulary.words
        splits = self.space_corrector.find_splits(key, context_ids, rival_mass)
        return {
            f"{words[first_id]} {words[second_id]}": mass
            for (first_id, second_id), mass in splits.items()
        }

    def _get_oov_probability(self, context_ids: ContextIds) -> float:
        """Return the probability of an OOV word after `context_ids`.

        Where training has masked all names, as after `Mr.`, known words remain as plausible.
        """
        ngrams = self._ngrams
        backoff_probability = ngrams.get_backoff_weight(context_ids) * ngrams.unigrams.item(
            UNKNOWN_ID
        )
        probability = ngrams.get_distribution(context_ids).item(UNKNOWN_ID)
        return float(min(probability, _MAX_OOV_LIFT * backoff_probability))

    def _estimate_oov_mass(self, key: str, oov_probability: float, min_mass: float) -> float:
        """Return the mass of the OOV words that start with `key`, or 0 if below `min_mass`."""
        if (
            key
            and oov_probability * _OOV_PREFIX_FRACTION * _OOV_LETTER_FRACTION ** len(key) > min_mass
        ):
            return oov_probability * self._get_oov_prefix_probability(key)
        return 0.0

    def _get_oov_prefix_probability(self, prefix: str) -> float:
        if self._character_model is None:
            return 0.0
        return self._character_model.get_prefix_probability(prefix[:_MAX_OOV_PREFIX_LENGTH])

    def _generate_oov_words(self, key: str, oov_mass: float) -> dict[str, float]:
        """Return OOV completions of `key`, each with its part of `oov_mass`."""
        if self._character_model is None or not key.isalpha():
            return {}
        generated_words = self._character_model.generate_words(
            key, _MIN_GENERATED_WORD_PROBABILITY, _MAX_GENERATED_WORD_COUNT
        )
        return {
            word: oov_mass * probability
            for word, probability in generated_words.items()
            if word != key and not self.get_word_id(word)
        }

    def _get_ngram_probabilities(self, query: WordQuery, words: Sequence[str]) -> list[float]:
        get_probability = self._ngrams.get_distribution(query.context_ids).item
        word_ids = map(query.word_ids.__getitem__, words)
        return [get_probability(word_id) if word_id else 0.0 for word_id in word_ids]

    def _compute_tag_factors(self, query: WordQuery, words: Sequence[str]) -> list[float]:
        """Return the part-of-speech factor of each of `words`.

        An n-gram that has seen a word in this context is more informative than its tags. So the
        tag ratio scales only the fraction of the probability that comes from unigram back-off.
        """
        if self.pos_model is None:
            return [1.0] * len(words)
        ngrams, word_ids = self._ngrams, [query.word_ids[word] for word in words]
        get_probability = ngrams.get_distribution(query.context_ids).item
        get_unigram = ngrams.unigrams.item
        backoff = ngrams.get_backoff_weight(query.context_ids)
        ratios = self.pos_model.compute_tag_ratios(query.sentence_ids, word_ids)
        factors: list[float] = []
        for word_id, ratio in zip(word_ids, ratios, strict=True):
            if word_id:
                fraction = backoff * get_unigram(word_id) / (get_probability(word_id) + _EPSILON)
                factors.append(1 + min(fraction, 1) * (ratio - 1))
            else:
                factors.append(1)
        return factors


def _get_typing_factors(query: WordQuery, words: Sequence[str]) -> list[float]:
    return [query.typing_likelihoods.get(word, 1.0) for word in words]


def _find_repeated_words(prefix: str, text: str) -> dict[str, float]:
    """Return the smoothed frequencies of earlier words of `text` that start with `prefix`.

    `text` ends in `prefix`. Words, especially names, tend to recur within a document.
    """
    if not prefix.isalpha():
        return {}
    earlier_text = text[-_MAX_REPEAT_DISTANCE : -len(prefix)]
    matches = [word for word in _LONG_WORD_PATTERN.findall(earlier_text) if word.startswith(prefix)]
    total_count = _REPEAT_SMOOTHING_COUNT + len(earlier_text) / _MEAN_WORD_LENGTH
    return {word: matches.count(word) / total_count for word in matches[-_MAX_REPEATED_WORD_COUNT:]}
