"""The engine's interface to keypad and pinyin input. Each model is loaded at its first use."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter

from termkb.bundle.pinyin_readings import PinyinReading, load_readings
from termkb.bundle.reader import Bundle
from termkb.engine.ime.key_index import MAX_KEY_COUNT
from termkb.engine.recent_lines import MAX_INDEXED_LINE_LENGTH, RecentLines
from termkb.errors import TermkbError
from termkb.history.privacy.privacy_filter import COMMAND_NOT_FOUND_STATUS
from termkb.history.profile_history import HistoryLine, ProfileHistory
from termkb.suggestion import Suggestion
from termkb.text.key_maps import KEYPAD_DIGITS
from termkb.text.tokenizer import is_unspaced
lazy from termkb.engine.ime.chinese_suggestions import ChineseSuggester
lazy from termkb.engine.ime.keypad_ranker import KeypadRanker, UserWordCounts
lazy from termkb.engine.ime.phrase_induction import PhraseInducer

#: The defaults. `keypad.unigram` and `keypad.bigram` are Ånestad and Geier's unsmoothed models.
INPUT_METHOD_WEIGHTS = {
    "keypad.ngrams": 1.0,
    "keypad.unigram": 0.0,
    "keypad.bigram": 0.0,
    "keypad.expected": 0.5,
    "keypad.own_words": 0.2,
    "keypad.own_pairs": 0.3,
    "keypad.plain_words": 0.02,
    "keypad.longer": 0.02,
    "chinese.own": 0.2,
    "chinese.phrases": 1.0,
    "chinese.credibility": 0.1,
    "chinese.related": 0.3,
}


def get_group_weights(group: str, weight_overrides: Mapping[str, float]) -> dict[str, float]:
    """Return the weights of `group` after `weight_overrides`, without the group prefix."""
    prefix = f"{group}."
    return {
        name.removeprefix(prefix): weight_overrides.get(name, default)
        for name, default in INPUT_METHOD_WEIGHTS.items()
        if name.startswith(prefix)
    }


class _UserStatistics:
    """The counts over the user's recent lines that the keypad and Chinese models use."""

    def __init__(self, history: ProfileHistory) -> None:
        self.recent_lines = RecentLines(history)
        self.word_counts = UserWordCounts(history.profile)
        self.inducer = PhraseInducer()
        self.count_lines(self.recent_lines.initial_lines)

    def count_lines(self, history_lines: Sequence[HistoryLine]) -> None:
        for entry in history_lines:
            if entry.exit_code != COMMAND_NOT_FOUND_STATUS:
                line = entry.line[:MAX_INDEXED_LINE_LENGTH]
                self.word_counts.add_line(line)
                self.inducer.add_sentence(line)


class InputMethods:
    """Keypad decoding, pinyin decoding and Chinese phrase prediction for one profile.

    `generate_candidates` returns the profile's regular candidates for a text. Names in
    `weight_overrides` that are not in `INPUT_METHOD_WEIGHTS` are ignored.
    """

    def __init__(
        self,
        bundle: Bundle,
        history: ProfileHistory,
        generate_candidates: Callable[[str], Sequence[Suggestion]],
        weight_overrides: Mapping[str, float],
    ) -> None:
        self._bundle = bundle
        self._history = history
        self._generate_candidates = generate_candidates
        self._weight_overrides = weight_overrides
        self._is_prose = history.profile == "prose"
        self._statistics: _UserStatistics | None = None
        self._keypad_ranker: KeypadRanker | None = None
        self._chinese_suggester: ChineseSuggester | None = None

    @property
    def supports_pinyin(self) -> bool:
        return bool(self._readings)

    def decode_keypad(self, before: str, digits: str, limit: int) -> list[Suggestion]:
        """Return up to `limit` words for `digits` after `before`; none for invalid `digits`."""
        if not re.fullmatch(f"[{KEYPAD_DIGITS}]{{1,{MAX_KEY_COUNT}}}", digits):
            return []
        if self._readings:
            return self._get_chinese_suggester().decode_digits(before, digits, limit)[:limit]
        ranker = self._get_keypad_ranker()
        return ranker.rank_words(before, digits, self._get_statistics().word_counts)[:limit]

    def decode_pinyin(self, text: str, limit: int) -> list[Suggestion]:
        """Return up to `limit` conversions of the Latin letters at the end of `text`."""
        return list(self._get_chinese_suggester().decode_letters(text, limit))

    def merge_phrase_predictions(self, text: str, candidates: list[Suggestion]) -> list[Suggestion]:
        """If `text` ends in an unspaced script, replace other scripts' candidates with phrases."""
        if not (self._is_prose and is_unspaced(text[-1:])):
            return candidates
        merged = [candidate for candidate in candidates if is_unspaced(candidate.text)]
        merged += self._get_chinese_suggester().predict_phrases(text)
        merged.sort(key=attrgetter("probability"))  # the most probable duplicate is kept
        return list({candidate.text: candidate for candidate in merged}.values())

    def learn_lines(self, history_lines: Sequence[HistoryLine]) -> None:
        """Count `history_lines` incrementally if possible, and otherwise schedule a reload."""
        if self._statistics and self._statistics.recent_lines.add_lines(history_lines):
            self._statistics.count_lines(history_lines)
            self.invalidate_cache()
        else:
            self.reload_history()

    def reload_history(self) -> None:
        """Discard everything derived from the history, to be rebuilt at its next use."""
        self._statistics = self._chinese_suggester = None
        self.invalidate_cache()

    def invalidate_cache(self) -> None:
        for model in (self._keypad_ranker, self._chinese_suggester):
            if model:
                model.invalidate_cache()

    @cached_property
    def _readings(self) -> list[PinyinReading]:
        return load_readings(self._bundle) if self._is_prose else []

    def _get_statistics(self) -> _UserStatistics:
        if self._statistics is None:
            self._statistics = _UserStatistics(self._history)
        return self._statistics

    def _get_keypad_ranker(self) -> KeypadRanker:
        if self._keypad_ranker is None:
            weights = get_group_weights("keypad", self._weight_overrides)
            self._keypad_ranker = KeypadRanker(
                self._bundle, self._history.profile, self._generate_candidates, weights
            )
        return self._keypad_ranker

    def _get_chinese_suggester(self) -> ChineseSuggester:
        if self._chinese_suggester is None:
            if (ngrams := self._bundle.get_model("prose")) is None:
                raise TermkbError(f"{self._bundle.path}: the bundle has no prose model")
            inducer = self._get_statistics().inducer
            weights = get_group_weights("chinese", self._weight_overrides)
            self._chinese_suggester = ChineseSuggester(ngrams, self._readings, inducer, weights)
        return self._chinese_suggester
