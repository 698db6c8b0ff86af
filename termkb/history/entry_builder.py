"""Builds the log entry for an entered line: applies the privacy filter, and redacts the rest."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial

from termkb.history.entered_line import EnteredLine
from termkb.history.entry import LogEntry
from termkb.history.privacy.key_redaction import count_keystrokes, redact_keys
from termkb.history.privacy.privacy_filter import PrivacyFilter
from termkb.history.privacy.suggestion_redaction import (
    IMPRESSION_TARGETS,
    attribute_sources,
    redact_impressions,
)
from termkb.history.privacy.unknown_lines import HistoryLookup
from termkb.history.storage.data_store import DataStore
from termkb.history.storage.sqlite_index import tokenize_for_index
from termkb.suggestion import Source

#: Sources whose text is public or has passed the privacy filter.
_TRUSTED_COMMAND_SOURCES = (
    Source.HISTORY,
    Source.OLDER_HISTORY,
    Source.BUNDLE,
    Source.ENGLISH,
    Source.SPECS,
)
#: The same for prose, where a typo correction is always a word of the bundle.
_TRUSTED_PROSE_SOURCES = (
    Source.USER_PHRASES,
    Source.USER_WORDS,
    Source.NGRAMS,
    Source.CORRECTION,
    Source.WORD_PAIRS,
    Source.CHARACTER_MODEL,
)
#: Sources whose text may never have passed the privacy filter. It is logged only if accepted.
_UNFILTERED_SOURCES = (
    Source.SCREEN,
    Source.FILES,
    Source.PROGRAMS,
    Source.ARGUMENTS,
    Source.CURRENT_TEXT,
    Source.TRANSFORMER,
)
_UNKNOWN_SOURCE = ""


class EntryBuilder:
    """Turns the entered lines of one profile, in order, into entries that are safe to log."""

    def __init__(self, store: DataStore, privacy_filter: PrivacyFilter, profile: str) -> None:
        self._store = store
        self._privacy_filter = privacy_filter
        self._profile = profile
        #: Single-word lines that were entered before, including rejected ones.
        self._lone_words: set[str] = set()
        self._previous_line_failed = False

    def build_entry(self, entered: EnteredLine, *, is_after_forget: bool) -> LogEntry | None:
        """Return the entry for `entered`, or None if the privacy filter rejects its line.

        `is_after_forget` is true if any text was forgotten since this run started.
        """
        line, cwd, exit_code = entered.line, entered.cwd, entered.exit_code
        is_after_failure, self._previous_line_failed = self._previous_line_failed, bool(exit_code)
        history = HistoryLookup(self._find_words, self._find_commands)
        if self._privacy_filter.find_rejection_reason(
            line, self._profile, exit_code, self._register_lone_word, history
        ):
            return None
        sources = attribute_sources(entered.impressions, entered.sources)
        select_loggable = partial(
            self._select_loggable_suggestions,
            line=line,
            sources=sources,
            is_after_forget=is_after_forget,
            is_after_failure=is_after_failure,
        )
        logged_keys, typos = redact_keys(line, entered.keys)
        redacted = redact_impressions(line, entered.impressions, sources, select_loggable)
        return LogEntry(
            id=f"{time.time_ns() // 10**9:x}{os.urandom(6).hex()}",
            time=round(time.time(), 4),
            profile=self._profile,
            line=line,
            cwd=cwd if cwd and not self._privacy_filter.is_private(cwd) else None,
            exit_code=exit_code,
            files=[name for name in entered.files if name],
            counts=_compute_counts(entered) if entered.keys else None,
            accepted_tokens=redacted.accepted_tokens,
            ignored_tokens=redacted.ignored_tokens,
            typos=typos,
            keys=logged_keys,
            impressions=redacted.impressions,
        )

    def clear_lone_words(self) -> None:
        self._lone_words.clear()

    def _select_loggable_suggestions(
        self,
        suggestions: set[str],
        *,
        line: str,
        sources: Mapping[str, str],
        is_after_forget: bool,
        is_after_failure: bool,
    ) -> set[str]:
        """Return those of the ignored `suggestions` whose text may be logged with `line`.

        The correction of a failed line may contain a file name, yet its source is the history. So
        after a failure, or from an untrusted source, a suggestion needs all its tokens stored.
        """
        blocked_sources: tuple[str, ...] = _UNFILTERED_SOURCES
        if is_after_forget:
            # A suggestion without a source predates the previous line, as in a text that is
            # learned when it is saved. So it may also predate the forget operation.
            blocked_sources += (_UNKNOWN_SOURCE,)
        is_prose = self._profile == "prose"
        trusted_sources = _TRUSTED_PROSE_SOURCES if is_prose else _TRUSTED_COMMAND_SOURCES
        candidates = {text for text in suggestions if sources.get(text) not in blocked_sources}
        loggable = set()
        if not is_after_failure:
            loggable = {text for text in candidates if sources.get(text) in trusted_sources}
        if untrusted := candidates - loggable:
            loggable |= self._select_without_new_tokens(untrusted, line)
        return self._privacy_filter.filter_safe_texts(loggable)

    def _select_without_new_tokens(self, texts: set[str], line: str) -> set[str]:
        """Return the `texts` whose tokens all occur in `line` or in stored lines."""
        tokens_by_text = {text: set(tokenize_for_index(text)) for text in texts}
        tokens = set().union(*tokens_by_text.values()).difference(tokenize_for_index(line))
        new_tokens = tokens - self._store.find_stored_words(self._profile, tokens)
        return {text for text in texts if new_tokens.isdisjoint(tokens_by_text[text])}

    def _find_words(self, words: Iterable[str]) -> set[str]:
        """Return the `words` whose tokens occur in stored lines. The index omits short tokens."""
        tokens_by_word = {word: set(tokenize_for_index(word)) for word in words}
        all_tokens = set().union(*tokens_by_word.values())
        stored_tokens = self._store.find_stored_words(self._profile, all_tokens)
        return {
            word for word, tokens in tokens_by_word.items() if tokens and tokens <= stored_tokens
        }

    def _find_commands(self, words: Iterable[str]) -> set[str]:
        """Return the `words` that start a stored line."""
        return set(filter(self._is_stored_command, self._find_words(words)))

    def _is_stored_command(self, word: str) -> bool:
        return bool(
            self._store.query_index(
                lambda index: (
                    index.has_line(self._profile, word)
                    or index.find_by_prefix("lines", self._profile, f"{word} ", limit=1)
                )
            )
        )

    def _register_lone_word(self, word: str) -> bool:
        """Record that `word` was entered as a whole line, and return whether it was before."""
        is_repeated = word in self._lone_words or self._store.query_index(
            lambda index: index.has_line(self._profile, word)
        )
        self._lone_words.add(word)
        return bool(is_repeated)


def _compute_counts(entered: EnteredLine) -> Counter[str]:
    """Return the keystroke counters of `entered`, and the impression count of each target."""
    counts = count_keystrokes(entered.line, entered.keys)
    for _, suggestions in entered.impressions:
        counts.update(
            f"shown {target}"
            for target, suggestion in zip(IMPRESSION_TARGETS, suggestions, strict=False)
            if suggestion
        )
    return counts
