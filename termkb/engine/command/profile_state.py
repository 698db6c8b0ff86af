"""The state that persists across prompts: the user's history and the bundle's priors."""

import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache

from termkb.bundle.ngram_model import NgramModel
from termkb.bundle.reader import Bundle
from termkb.engine.command.bundle_priors import UNIGRAM_CONTEXT, BundlePriors
from termkb.engine.command.history_snapshot import HistorySnapshot, HistoryWindow
from termkb.engine.command.token_cursor import TokenCursor, compute_prefix_odds
from termkb.engine.credibility import Credibility
from termkb.engine.recent_lines import MAX_INDEXED_LINE_LENGTH
from termkb.engine.shared_bundle import SharedBundle
from termkb.engine.user_errors import create_error_model, learn_typos
from termkb.history.profile_history import HistoryLine, ProfileHistory

#: More lines than another writer can add without causing a reload.
_MAX_PENDING_COUNT = 256
_MAX_OLDER_CANDIDATE_COUNT = 4
_MIN_OLDER_PREFIX_LENGTH = 3
#: The prior probability of all matches in the older history is the inverse of this.
_OLDER_PRIOR_DIVISOR = 1e4
_ENGLISH_VOCABULARY_SIZE = 15_000
_MAX_ENGLISH_CANDIDATE_COUNT = 3
#: The probability of each letter of a name that is in no vocabulary.
_RANDOM_LETTER_PROBABILITY = 0.06
_shared_state_lock = threading.Lock()


class ProfileState:
    """The models of one profile, kept up to date with its history."""

    def __init__(self, bundle: Bundle, profile_history: ProfileHistory, profile: str) -> None:
        self._snapshot: HistorySnapshot | None = None
        # Each pane has a shell. Other profiles are rare, and SQL's priors vary with the history.
        if isinstance(bundle, SharedBundle) and profile == "shell":
            with _shared_state_lock:
                self.priors, self._snapshot = _get_shared_shell_state(bundle)
        else:
            self.priors = BundlePriors(bundle, profile)
        self._bundle = bundle
        self._has_bundle_model = bundle.get_model(profile) is not None
        self._profile_history = profile_history
        # The ranker and the corrector look up the same prefix. `_update_models` clears the caches.
        self._find_older_lines = lru_cache(1)(profile_history.find_lines_by_prefix)
        self._find_older_words = lru_cache(1)(profile_history.find_words_by_prefix)
        #: One object for this state's lifetime, since the prose model of messages shares it.
        self.error_model = create_error_model(bundle, profile_history)
        self.reload_history()

    def reload_history(self) -> None:
        """Rebuild all that is learned from the stored history."""
        if self._snapshot:
            window, new_lines = self._snapshot.load_window(self._profile_history)
        else:
            window, new_lines = HistoryWindow.load(self._profile_history), []
        self._set_window(window)
        self._is_released = False
        # A line may be stored before a reload, and be passed to `add_entries` after it.
        loaded_lines = [*window.recent_lines.initial_lines[-_MAX_PENDING_COUNT:], *new_lines]
        self._loaded_keys = {(entry.time, entry.line) for entry in loaded_lines}
        self.credibility = Credibility()
        self.error_model.clear_statistics()
        self._count_outcomes(self._recent_lines.initial_lines)
        self._update_models(new_lines)

    def add_entries(self, entries: Sequence[HistoryLine]) -> None:
        """Learn `entries`, which are already stored. Reload if the recent window overflows."""
        if self._is_released:
            self.reload_history()
        entries = [entry for entry in entries if (entry.time, entry.line) not in self._loaded_keys]
        if not entries or self._recent_lines.add_lines(entries):
            self._update_models(entries)
        else:
            self.reload_history()

    def release_history(self) -> bool:
        """Drop the history until `add_entries`, if a snapshot can restore it. Return True if so."""
        if self._snapshot and not self._profile_history.has_unstored_lines:
            self._set_window(HistoryWindow.load(None))
            self._is_released = True
        return self._is_released

    def find_older_candidates(
        self, cursor: TokenCursor, *, include_words: bool = True
    ) -> dict[str, float]:
        """Return line suffixes, from the token's start, with their odds, from the stored history.

        This finds the lines outside the recent window. With `include_words`, it falls back to
        single words if no line starts with the cursor's text.
        """
        if self._recent_lines.is_complete or len(cursor.text) < _MIN_OLDER_PREFIX_LENGTH:
            return {}
        limit = _MAX_OLDER_CANDIDATE_COUNT
        use_counts = {
            line[cursor.start : MAX_INDEXED_LINE_LENGTH].rstrip(): use_count
            for line, use_count in self._find_older_lines(cursor.text, limit)
        }
        if not use_counts and include_words and len(cursor.prefix) >= _MIN_OLDER_PREFIX_LENGTH:
            use_counts = dict(self._find_older_words(cursor.prefix, limit))
        total_count = sum(use_counts.values()) + 1
        return {
            text: compute_prefix_odds(use_count / total_count / _OLDER_PRIOR_DIVISOR, cursor.text)
            for text, use_count in use_counts.items()
            if text
        }

    def predict_english_words(self, cursor: TokenCursor) -> tuple[dict[str, float], float]:
        """Return English completions, which are common as names, and the prefix's probability.

        The completions' probabilities are conditional on the prefix. A program that the bundle has
        no model for gets none.
        """
        letters = cursor.prefix.lstrip("-_")
        is_short_option = cursor.text.endswith(f" -{letters}")
        is_meta_command = cursor.context in (["."], ["\\"])  # as in sqlite3 and psql
        if not letters.isalpha() or is_short_option or is_meta_command:
            return {}, 0.0
        if (model := self._english_model) is None:
            return {}, 0.0
        prefix_mass = model.get_prefix_mass(UNIGRAM_CONTEXT, letters.lower())
        if len(letters) == 1 or not self._has_bundle_model:
            return {}, prefix_mass
        completions = {}
        for word, probability in model.predict_tokens(
            UNIGRAM_CONTEXT, letters.lower(), _MAX_ENGLISH_CANDIDATE_COUNT
        ):
            if word.isalpha():
                suffix = word[len(letters) :]
                completion = cursor.prefix + (suffix.upper() if letters.isupper() else suffix)
                completions[completion] = probability / prefix_mass
        return completions, prefix_mass

    def estimate_new_token_probability(self, cursor: TokenCursor, *, is_complete: bool) -> float:
        """Return the probability that a token outside the history starts with the prefix.

        If `is_complete`, return the probability that it equals the prefix.
        """
        letters = cursor.prefix.lstrip("-_").lower()
        random_probability = _RANDOM_LETTER_PROBABILITY ** (len(letters) + is_complete)
        if is_complete:
            bundle_probability = self.priors.get_probabilities(cursor, [cursor.prefix])[0]
            english_probability = self.get_english_probability(letters)
        else:
            bundle_probability = self.priors.get_prefix_mass(cursor)
            _, english_probability = self.predict_english_words(cursor)
        return random_probability + (bundle_probability + english_probability) / 3

    def get_english_probability(self, word: str) -> float:
        model = self._english_model
        return model.get_probabilities(UNIGRAM_CONTEXT, [word])[0] if model else 0

    @cached_property
    def _english_model(self) -> NgramModel | None:
        return self._bundle.load_frequent_words(_ENGLISH_VOCABULARY_SIZE)

    def _set_window(self, window: HistoryWindow) -> None:
        self._window = window
        self._recent_lines, self.history, self.related_words = window

    def _update_models(self, entries: Sequence[HistoryLine]) -> None:
        self._find_older_lines.cache_clear()
        self._find_older_words.cache_clear()
        if entries:
            self._window.index_lines(entries)
            self._count_outcomes(entries)

    def _count_outcomes(self, entries: Sequence[HistoryLine]) -> None:
        for entry in entries:
            if entry.accepted_tokens or entry.ignored_tokens:
                self.credibility.record_outcomes(entry.accepted_tokens, entry.ignored_tokens)
        learn_typos(self.error_model, entries)
        if entries and (first_letters := entries[-1].line[:2]).isalpha():
            self.priors.prefers_uppercase = first_letters.isupper()


@lru_cache(4)
def _get_shared_shell_state(bundle: SharedBundle) -> tuple[BundlePriors, HistorySnapshot]:
    return BundlePriors(bundle, "shell"), HistorySnapshot()
