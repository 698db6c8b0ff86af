"""Applies the facts of a SQL, Python or node REPL to its suggestions."""

import re
from functools import partial

from termkb.completion.repl_facts import ReplFacts, Validity
from termkb.engine.command.fact_mixture import Fact, mix_facts
from termkb.engine.command.truncation import truncate_suggestions
from termkb.suggestion import GUESSING_SOURCES, Source, Suggestion

_NAME = re.compile(r"[\\.]?[\w$]*")
#: The probability that the open brackets are closed where nothing else is predicted.
_CLOSING_PROBABILITY = 0.6
_MIN_CLOSING_PROBABILITY = 0.02
#: The probability that the typed text ends at a word's end, and nothing predicts what follows.
_WORD_END_PROBABILITY = 0.2


class ReplNames:
    """Facts filter, statistics rank."""

    def __init__(self, facts: ReplFacts) -> None:
        self.facts = facts

    def filter_suggestions(self, text: str, suggestions: list[Suggestion]) -> list[Suggestion]:
        """Return `suggestions`, each cut before its first name that may not be shown."""
        return truncate_suggestions(text, suggestions, partial(self._find_limit, text))

    def add_facts(self, text: str, suggestions: list[Suggestion]) -> list[Suggestion]:
        """Return `suggestions` with the valid names for the end of `text`, and closing brackets."""
        suggestions = self._mix_names(text, suggestions)
        return suggestions + self._close_lines(text, suggestions)

    def find_corrections(self, text: str, *, has_failed: bool = False) -> list[Suggestion]:
        """Return the suggestions that replace a misspelled name in `text` with a valid one."""
        corrections = self.facts.correct_names(text, has_failed=has_failed)
        return [
            Suggestion(start, name + text[end:], probability, Source.NAMES)
            for start, end, name, probability in corrections
        ]

    def _close_lines(self, text: str, suggestions: list[Suggestion]) -> list[Suggestion]:
        """Return the extensions of `text` and of `suggestions` that close their open brackets."""
        lines = {suggestion.apply(text).rstrip() for suggestion in suggestions}
        unchanged = Suggestion(len(text), "", source=Source.NAMES, landing=_WORD_END_PROBABILITY)
        extensions = []
        for suggestion in (unchanged, *suggestions):
            probability = _CLOSING_PROBABILITY * suggestion.landing
            if probability < _MIN_CLOSING_PROBABILITY or suggestion.corrects(text):
                continue
            line = suggestion.apply(text).rstrip()
            closing_text = self.facts.get_closing_text(line) if len(line) >= len(text) else ""
            if closing_text and line + closing_text not in lines:
                lines.add(line + closing_text)
                extensions.append(
                    suggestion._replace(
                        text=line[suggestion.start :] + closing_text,
                        probability=probability,
                        landing=probability,
                    )
                )
        return extensions

    def _mix_names(self, text: str, suggestions: list[Suggestion]) -> list[Suggestion]:
        completions = self.facts.complete_name(text)
        if not completions or not completions.candidates:
            return suggestions
        start = completions.start
        facts = []
        for name, probability, suffix in completions.candidates:
            terms = ((Source.NAMES, probability),)
            suggestion = Suggestion(start, name + suffix, source=Source.NAMES, terms=terms)
            facts.append(Fact(name, probability, suggestion))
        # A guess that ends with a valid name gets the suffix of that name.
        suffix_by_line = {text[:start] + name: suffix for name, _, suffix in completions.candidates}
        suggestions = [
            item._replace(text=item.text + suffix_by_line.get(item.apply(text), ""))
            if item.source in GUESSING_SOURCES
            else item
            for item in suggestions
        ]
        words = [_get_name(suggestion.apply(text), start) for suggestion in suggestions]
        return mix_facts(text, suggestions, words, facts)

    def _find_limit(self, text: str, suggestion: Suggestion) -> int | None:
        """Return the index of the first disallowed name that `suggestion` adds to `text`."""
        is_correction = suggestion.corrects(text)
        if is_correction and self._is_valid_word_at(text, suggestion.start):
            return suggestion.start
        is_guess = suggestion.source in GUESSING_SOURCES
        min_end = suggestion.start + 1 if is_correction or is_guess else len(text) + 1
        for name in self.facts.check_names(suggestion.apply(text), min_end):
            if is_correction and name.start > suggestion.start + 1:
                break  # the user typed the names after the corrected one
            # The n-grams may continue a name that the user has typed in full.
            is_typed = name.end <= len(text) and suggestion.source == Source.BUNDLE
            is_unverified_guess = is_guess and not is_typed and name.validity != Validity.VALID
            if name.validity == Validity.INVALID or is_unverified_guess:
                return name.start
        return None

    def _is_valid_word_at(self, text: str, index: int) -> bool:
        """Return whether a valid name starts at `index` of `text`, and ends before the cursor."""
        name = next(iter(self.facts.check_names(text, index + 1)), None)
        if name is None or name.validity != Validity.VALID:
            return False
        return name.start == index and name.end < len(text)


def _get_name(line: str, start: int) -> str:
    match = _NAME.match(line, start)
    return match[0] if match else ""
