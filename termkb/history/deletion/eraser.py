"""Matches the text to forget, and removes every occurrence from the logs and the index."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from termkb.errors import TermkbError
from termkb.history.entry import LogEntry, LoggedSuggestion
from termkb.history.line_splitting import extract_suggestible_lines
from termkb.history.privacy.key_redaction import replay_logged_keys
from termkb.history.privacy.suggestion_redaction import (
    extract_alphanumeric_words,
    reconstruct_suggested_line,
)
from termkb.history.storage.log_files import (
    LogRecord,
    NewerLogError,
    overwrite_records,
    read_records,
)
from termkb.history.storage.sqlite_index import HistoryIndex, LogProgress, describe_origin

#: With more words, searching a text for each is slower than tokenizing it.
_MAX_SEARCHED_WORD_COUNT = 200


class ForgetTarget:
    """The lines to forget: those that contain `text` or, if `exact`, those that equal it."""

    def __init__(self, text: str, *, exact: bool = False) -> None:
        if not text.strip():
            raise TermkbError("the text to forget must not be blank")
        self.text = text.strip() if exact else text
        self.exact = exact
        self._text_encodings = _list_encodings(self.text)
        # A stored multi-line command may have other whitespace between the words of `text`.
        self._longest_word_encodings = _list_encodings(max(text.split(), key=len))

    def matches_text(self, text: str) -> bool:
        return text.strip() == self.text if self.exact else self.text in text

    def matches_line(self, profile: str, line: str) -> bool:
        """Return whether `line`, or a line that may be suggested from it, matches."""
        return any(map(self.matches_text, [line, *extract_suggestible_lines(profile, line)]))

    def matches_entry(self, entry: LogEntry) -> bool:
        return self.matches_line(entry.profile, entry.line)

    def matches_bytes(self, data: bytes) -> bool:
        """Return whether `data` contains the text, either literally or JSON-escaped."""
        return any(encoding in data for encoding in self._text_encodings)

    def may_match_bytes(self, data: bytes) -> bool:
        """Return whether the record `data` may match. It avoids decoding most records."""
        return any(map(data.__contains__, self._longest_word_encodings))


class _LogChange(NamedTuple):
    """An in-place modification of the log `name`."""

    name: str
    old_mtime_ns: int
    new_mtime_ns: int
    erased_records: list[LogRecord]


class Eraser:
    """Erases the entries that match `target`, and the fields of others that reveal them."""

    def __init__(self, target: ForgetTarget, matching_entries: Sequence[LogEntry]) -> None:
        #: The errors that left a log unerased. They do not stop the erasure of the other logs.
        self.errors: list[Exception] = []
        self._target = target
        #: A suggestion derived from a forgotten line may repeat any word of it, not only the text.
        self._forgotten_words = extract_alphanumeric_words(
            " ".join({entry.line for entry in matching_entries})
        )
        self._erased_entries = {entry.id: entry for entry in matching_entries}
        self._log_changes: list[_LogChange] = []
        self._updated_entries: list[LogEntry] = []

    def erase_from_logs(self, paths: Iterable[Path]) -> bool:
        """Erase the target from the logs at `paths`, and return whether any was modified."""
        is_modified = False
        for path in paths:
            try:
                is_modified |= self._erase_from_log(path)
            except NewerLogError as error:
                if self._target.matches_bytes(path.read_bytes()):
                    self.errors.append(error)
            except OSError as error:
                self.errors.append(error)
        return is_modified

    def erase_from_index(self, index: HistoryIndex) -> bool:
        """Apply the changes to `index`. Return True, since `query_index` gives None on failure."""
        with index.begin_write():
            index.update_entries(self._updated_entries)
            index.remove_entries(self._erased_entries.values())
            # The index may have entries that a corrupt log, or an older copy of a log, lacks.
            index.remove_text(self._target.text, exact=self._target.exact)
            while self._log_changes:
                _update_progress(index, self._log_changes.pop())
        return True

    def clean_entry(self, entry: LogEntry | None) -> LogEntry | None:
        """Return `entry` without the data that reveals the target, or None if its line matches."""
        target = self._target
        if entry is None or target.matches_entry(entry):
            return None
        if not target.exact:
            if target.matches_text(entry.cwd or ""):
                entry = entry._replace(cwd=None)
            if any(map(target.matches_text, entry.files)):
                entry = entry._replace(files=())
            if self._has_typed_target(entry):
                entry = entry._replace(keys=(), typos=())
        return self._clean_suggestions(entry) if entry.has_keystroke_data else entry

    def _has_typed_target(self, entry: LogEntry) -> bool:
        """Return whether the text occurs at any step of the replay of the keys of `entry`."""
        if all(len(key) == 3 or (len(key) > 3 and not any(key[3:5])) for key in entry.keys):
            # Nothing was erased or redacted, so the last step contains all others.
            return self._target.matches_text("".join([key[2] for key in entry.keys]))
        return any(
            map(self._target.matches_text, replay_logged_keys(entry.keys, max_mask_length=1))
        )

    def _erase_from_log(self, path: Path) -> bool:
        replacements = [
            (record, clean_entry)
            for record in read_records(path, record_filter=self._may_reveal_target)
            if (clean_entry := self.clean_entry(record.entry)) != record.entry
            or self._is_corrupt_match(record)
        ]
        if not replacements:
            return False
        old_mtime_ns = path.stat().st_mtime_ns
        overwrite_records(path, replacements)
        erased_records = [record for record, clean_entry in replacements if not clean_entry]
        change = _LogChange(path.name, old_mtime_ns, path.stat().st_mtime_ns, erased_records)
        self._log_changes.append(change)
        for record, clean_entry in replacements:
            if clean_entry:
                # The index has no impressions, which are most of an entry's memory.
                self._updated_entries.append(clean_entry._replace(impressions=()))
            elif record.entry:
                self._erased_entries[record.entry.id] = record.entry
        return True

    def _may_reveal_target(self, data: bytes) -> bool:
        """Return whether the record `data` must be decoded. Keystroke data splits text up."""
        has_keystroke_data = b'"keys":' in data or b'"looks":' in data or b'"passed":' in data
        return has_keystroke_data or self._target.may_match_bytes(data)

    def _is_corrupt_match(self, record: LogRecord) -> bool:
        return record.is_corrupt and self._target.matches_bytes(record.data)

    def _clean_suggestions(self, entry: LogEntry) -> LogEntry:
        """Return `entry` without the ignored tokens and suggestion texts that reveal the target."""
        suggested_lines = {
            tuple(suggestion): reconstruct_suggested_line(entry.line, suggestion) or ""
            for _, suggestions in entry.impressions
            for suggestion in suggestions
            if len(suggestion) > 2
        }
        # Most entries reveal nothing, which one search of all their texts shows.
        all_texts = "\n".join([*entry.ignored_tokens, *suggested_lines.values()])
        own_words = extract_alphanumeric_words(entry.line)
        if self._target.text not in all_texts and not self._may_have_forgotten_word(
            all_texts, own_words
        ):
            return entry
        safe_tokens = [
            token for token in entry.ignored_tokens if not self._is_revealing(token, own_words)
        ]
        if len(safe_tokens) < len(entry.ignored_tokens):
            entry = entry._replace(ignored_tokens=safe_tokens)
        revealing_suggestions = {
            suggestion
            for suggestion, suggested_line in suggested_lines.items()
            if self._is_revealing(suggested_line, own_words)
        }
        if not revealing_suggestions:
            return entry

        def redact_suggestion(suggestion: LoggedSuggestion) -> LoggedSuggestion:
            """Reduce `suggestion` to `[source]` if it is revealing."""
            return suggestion[:1] if tuple(suggestion) in revealing_suggestions else suggestion

        impressions = [
            (text_length, list(map(redact_suggestion, suggestions)))
            for text_length, suggestions in entry.impressions
        ]
        return entry._replace(impressions=impressions)

    def _may_have_forgotten_word(self, text: str, own_words: set[str]) -> bool:
        if len(self._forgotten_words) > _MAX_SEARCHED_WORD_COUNT:
            return True
        return any(map(text.lower().__contains__, self._forgotten_words - own_words))

    def _is_revealing(self, text: str, own_words: set[str]) -> bool:
        """Return whether `text` has the target, or a forgotten word that `own_words` lacks."""
        return self._target.matches_text(text) or not self._forgotten_words.isdisjoint(
            extract_alphanumeric_words(text) - own_words
        )


def _update_progress(index: HistoryIndex, change: _LogChange) -> None:
    """Record `change` in `index`, so that the log needs no reindexing if it was fully indexed."""
    progress = index.get_progress(change.name)
    if not progress.offset:
        return
    if progress.mtime_ns != change.old_mtime_ns or progress.has_corrupt_records:
        index.set_progress(change.name, LogProgress(is_open=True))  # reindex from offset 0
        return
    entry_counts = Counter(progress.entry_counts) - Counter(
        describe_origin(record.entry)
        for record in change.erased_records
        if record.entry and record.offset < progress.offset
    )
    progress = progress._replace(
        mtime_ns=change.new_mtime_ns,
        min_entry_count=entry_counts.total(),
        entry_counts=entry_counts,
    )
    index.set_progress(change.name, progress)


def _list_encodings(text: str) -> set[bytes]:
    """Return `text` in UTF-8: literally, JSON-escaped, and JSON-escaped to ASCII."""
    variants = text, json.dumps(text, ensure_ascii=False)[1:-1], json.dumps(text)[1:-1]
    return {variant.encode(errors="replace") for variant in variants}
