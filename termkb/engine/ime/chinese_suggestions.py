"""Suggestions for unspaced text: phrase predictions, and conversions of typed pinyin."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from termkb.bundle.ngram_model import NgramModel
from termkb.bundle.pinyin_readings import PinyinReading
from termkb.engine.ime.chinese_characters import ChineseLanguageModel
from termkb.engine.ime.key_index import MAX_KEY_COUNT
from termkb.engine.ime.phrase_induction import PhraseInducer
from termkb.engine.ime.pinyin_decoder import PinyinDecoder
from termkb.suggestion import Source, Suggestion
from termkb.text.key_maps import KeyMap, to_keypad_digits, to_pinyin_keys

_PINYIN_PATTERN = re.compile(
    rf"(?<![A-Za-z'])(?P<pinyin>[a-z][a-zü']{{0,{MAX_KEY_COUNT - 1}}})(?P<page_keys>=*)\Z"
)
_PINYIN_SEARCH_LENGTH = 200  # characters before the cursor
_SENTENCE_PATTERN = re.compile(r"[^\n。！？]*\Z")
_MAX_SENTENCE_LENGTH = 40
_PAGE_SIZE = 3  # candidates that each `=` skips
_SHORT_LIST_SIZE, _FULL_LIST_SIZE = 5, 500  # candidates
_MIN_PREDICTION_PROBABILITY = 0.01  # of a phrase after the text
_MIN_EXTENSION_PROBABILITY = 0.25  # of a phrase that extends a conversion past the typed pinyin


class ChineseSuggester:
    """Predicts phrases, and converts pinyin typed as letters or as keypad digits."""

    def __init__(
        self,
        ngrams: NgramModel,
        readings: Sequence[PinyinReading],
        inducer: PhraseInducer,
        weights: Mapping[str, float],
    ) -> None:
        self._model = ChineseLanguageModel(ngrams, inducer, weights)
        self._readings = readings
        self._decoders: dict[KeyMap, PinyinDecoder] = {}
        self.decode_letters = lru_cache(1)(self._decode_letters)

    def invalidate_cache(self) -> None:
        self.decode_letters.cache_clear()
        for decoder in self._decoders.values():
            decoder.invalidate_cache()

    def predict_phrases(self, text: str) -> list[Suggestion]:
        """Return the phrases that may follow `text`."""
        sentence = _find_last_sentence(text)
        phrases = self._model.predict_phrases(sentence, _MIN_PREDICTION_PROBABILITY)
        return [
            Suggestion(len(text), phrase, probability, Source.PHRASES, landing=probability)
            for phrase, probability in phrases.items()
        ]

    def decode_digits(self, before: str, digits: str, limit: int) -> list[Suggestion]:
        """Return the conversions of the keypad `digits` typed after the text `before`."""
        return self._decode_keys(before, digits, _to_syllable_digits, limit)

    def _decode_letters(self, text: str, limit: int) -> list[Suggestion]:
        """Return the conversions of the pinyin that ends `text`. Each trailing `=` skips a page."""
        match = _PINYIN_PATTERN.search(text, max(0, len(text) - _PINYIN_SEARCH_LENGTH))
        if not match:
            return []
        before, keys = text[: match.start()], to_pinyin_keys(match["pinyin"])
        candidates = self._decode_keys(before, keys, to_pinyin_keys, limit)
        if page_index := len(match["page_keys"]):
            candidates = candidates[:_PAGE_SIZE]
            first_page = {candidate.text for candidate in candidates}
            full_list = self._decode_keys(before, keys, to_pinyin_keys, _FULL_LIST_SIZE)
            candidates += [candidate for candidate in full_list if candidate.text not in first_page]
        start = _PAGE_SIZE * page_index % max(len(candidates), 1)
        return candidates[start:][:limit]

    def _decode_keys(self, before: str, keys: str, key_map: KeyMap, limit: int) -> list[Suggestion]:
        sentence = _find_last_sentence(before)
        if key_map not in self._decoders:
            self._decoders[key_map] = PinyinDecoder(self._readings, key_map, self._model)
        # Only two list sizes, so that equally rare characters keep their order across pages.
        list_size = _SHORT_LIST_SIZE if limit <= _SHORT_LIST_SIZE else _FULL_LIST_SIZE
        hypotheses = self._decoders[key_map].decode_keys(sentence, keys, list_size)
        total = sum(probability for _, probability in hypotheses)
        posteriors = {text: probability / total for text, probability in hypotheses}
        for text, probability in list(posteriors.items()):
            if probability >= _MIN_EXTENSION_PROBABILITY:
                extension, extension_probability = self._predict_extension(sentence + text)
                if extension:
                    posteriors.setdefault(text + extension, probability * extension_probability)
        return [
            Suggestion(len(before), text, probability, Source.PINYIN, (("pinyin", probability),))
            for text, probability in sorted(posteriors.items(), key=lambda item: -item[1])
        ]

    def _predict_extension(self, context: str) -> tuple[str, float]:
        """Return the phrase with the greatest expected length, or "", and its probability."""
        phrases = self._model.predict_phrases(context, _MIN_EXTENSION_PROBABILITY)
        return max(phrases.items(), key=lambda item: item[1] * len(item[0]), default=("", 0.0))


def _find_last_sentence(text: str) -> str:
    return str(_SENTENCE_PATTERN.findall(text[-_MAX_SENTENCE_LENGTH:])[0])


def _to_syllable_digits(syllable: str) -> str:
    return to_keypad_digits(to_pinyin_keys(syllable))
