"""Greedily extends a probable word with the words and punctuation that usually follow it."""

from collections.abc import Mapping, Sequence

from termkb.bundle.ngram_model import ContextIds, NgramModel
from termkb.engine.prose.user_model import UserModel
from termkb.engine.prose.word_ranker import WordQuery, WordRanker
from termkb.suggestion import Suggestion
from termkb.text.tokenizer import is_unspaced, is_word

_PUNCTUATION = frozenset(",.?!:")
#: Below 1, so that a word always ranks above the phrases that start with it.
_MAX_SUCCESSOR_PROBABILITY = 0.95
_MIN_USER_SUCCESSOR_PROBABILITY = 0.05
_MAX_SUCCESSOR_COUNT = 8


class PhraseExtender:
    """Predicts phrases from the user's lines and the bundle, given the `phrases` `weights`."""

    def __init__(
        self,
        ngrams: NgramModel,
        user_model: UserModel,
        word_ranker: WordRanker,
        weights: Mapping[str, float],
    ) -> None:
        self._ngrams = ngrams
        self._user_model = user_model
        self._word_ranker = word_ranker
        self._weights = weights

    def extend_word(self, query: WordQuery, word: str, suggestion: Suggestion) -> list[Suggestion]:
        """Return the phrases that extend `suggestion`, the formatted form of `word`.

        They are the two best one-token extensions and the longest probable phrase. Intermediate
        lengths are omitted, because they would only occupy slots.
        """
        weights, cursor = self._weights, query.cursor
        if suggestion.probability < weights["start"]:
            return []
        # A long incomplete prefix often has a typo, so the slots are left for other words.
        is_reliable = len(cursor.key) <= weights["letters"] or word == cursor.typed
        use_bundle = is_reliable and bool(query.word_ids[word])
        is_all_caps = suggestion.text.isupper() and not word.isupper() and len(word) > 1
        sentence, context_ids = cursor.sentence, query.context_ids
        phrases: list[Suggestion] = []
        for depth in range(_MAX_SUCCESSOR_COUNT):
            sentence = (*sentence, word)
            word_id = self._word_ranker.get_word_id(word)
            context_ids = self._ngrams.truncate_context((*context_ids, word_id))
            successors = self._predict_successors(sentence, context_ids if use_bundle else None)
            extensions = []
            for successor_probability, token in successors[:2]:
                step_probability = min(successor_probability, _MAX_SUCCESSOR_PROBABILITY)
                probability = suggestion.probability * step_probability
                if probability >= weights["floor"] and (depth != 1 or is_word(token)):
                    token_text = cursor.format_successor(token, is_all_caps)
                    extensions.append(_append_token(suggestion, token_text, probability))
            if not extensions:
                break
            suggestion, word = extensions[0], successors[0][1]
            if depth == 0:
                phrases += extensions
            elif depth == 1:
                phrases.append(suggestion)
            else:
                phrases[-1] = suggestion
            if not is_word(word) or suggestion.probability < weights["start"]:
                break
        return phrases

    def _predict_successors(
        self, sentence: Sequence[str], context_ids: ContextIds | None
    ) -> list[tuple[float, str]]:
        """Return (probability, token) for the top successors of `sentence`, most probable first.

        The bundle gets the mass that the user's lines leave, unless `context_ids` is None.
        """
        user_successors = self._user_model.predict_successors(sentence)
        probabilities = {
            token: probability
            for token, probability in user_successors.items()
            if probability > _MIN_USER_SUCCESSOR_PROBABILITY
            and not self._word_ranker.is_typo(token)
        }
        if context_ids is not None:
            words, hidden_mask = self._ngrams.vocabulary.words, self._ngrams.hidden_mask
            bundle_mass = 1 - sum(user_successors.values())
            for probability, word_id in self._ngrams.get_top_successors(context_ids):
                if not hidden_mask.item(word_id):
                    token = words[word_id]
                    probabilities[token] = probabilities.get(token, 0.0) + bundle_mass * probability
        successors = [
            (probability, token)
            for token, probability in probabilities.items()
            if is_word(token) or token in _PUNCTUATION
        ]
        return sorted(successors, reverse=True)


def append_space(token: str) -> str:
    """Return `token` with a trailing space, unless its script has no spaces between words."""
    return token if is_unspaced(token[-1]) else f"{token} "


def _append_token(suggestion: Suggestion, token: str, probability: float) -> Suggestion:
    """Return `suggestion` followed by `token`. Punctuation replaces the trailing space."""
    prefix = suggestion.text if is_word(token) else suggestion.text.rstrip()
    text = prefix + append_space(token)
    return suggestion._replace(text=text, probability=probability, landing=probability)
