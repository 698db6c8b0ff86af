"""The model for command lines: combines history, priors, prompt context and corrections."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from termkb.bundle.reader import Bundle
from termkb.completion.statement_syntax import find_syntax_error
from termkb.engine.command.continuation_tree import MIN_CANDIDATE_PROBABILITY
from termkb.engine.command.corrector import CommandCorrector
from termkb.engine.command.destructive.policy import DestructivePolicy
from termkb.engine.command.destructive.usage_index import UsageIndex
from termkb.engine.command.expansion import expand_candidates, merge_duplicates
from termkb.engine.command.profile_state import ProfileState
from termkb.engine.command.prompt_state import PromptState
from termkb.engine.command.repl_languages import create_repl_facts
from termkb.engine.command.repl_names import ReplNames
from termkb.engine.command.sources.analogy import predict_lines_by_analogy
from termkb.engine.command.sources.history_matches import HistoryMatcher
from termkb.engine.command.sources.message_text import MessageSuggester
from termkb.engine.command.token_cursor import TokenCursor
from termkb.engine.command.token_ranker import TokenQuery, TokenRanker
from termkb.engine.command.truncation import truncate_suggestions
from termkb.engine.profile_model import ProfileModel
from termkb.engine.prompt_context import PromptContext
from termkb.engine.recent_lines import MAX_INDEXED_LINE_LENGTH
from termkb.engine.selector import SelectionParameters
from termkb.engine.weights import Weights
from termkb.history.profile_history import HistoryLine, ProfileHistory
from termkb.suggestion import SLOT_COUNT, Source, Suggestion
from termkb.text.quoting import cut_changed_syntax
lazy from termkb.engine.command.arguments.shell_arguments import ShellArguments
lazy from termkb.engine.command.sources.referenced_files import find_referenced_files

#: The correction of a failed line has the recency weight of this many immediately preceding uses.
_CORRECTED_LINE_WEIGHT = 30
#: The weight of what the history has under the expansion of an alias, and not under its name.
_EXPANDED_ALIAS_WEIGHT = 0.8
#: The window over a long line advances in steps of this many characters.
_WINDOW_STRIDE = 100


class CommandModel(ProfileModel):
    """Predicts the lines of a shell or another REPL."""

    def __init__(
        self,
        bundle: Bundle,
        history: ProfileHistory,
        profile: str,
        weight_overrides: Mapping[str, float],
    ) -> None:
        self._profile = profile
        self._history = history
        self._weights = Weights.from_profile(profile, weight_overrides)
        self.selection_parameters = SelectionParameters(**self._weights["taste"])
        self._state = ProfileState(bundle, history, profile)
        self._messages = MessageSuggester(bundle, profile, self._state.error_model)
        self.token_ranker = TokenRanker(self._state, self._weights)
        self._usage_index = UsageIndex(self._state.history.entries, profile)
        self._arguments: ShellArguments | None = None
        if profile == "shell":
            self._arguments = ShellArguments(self._state.priors, self._weights["rank"])
        repl_facts = create_repl_facts(history)
        self._names = ReplNames(repl_facts) if repl_facts else None
        #: Until a front end sets it, the prompt is assumed to be in this process's directory.
        self._prompt_context: PromptContext | None = None
        #: These are indexed at the next query, so learning many lines in a row is cheap.
        self._pending_entries: list[HistoryLine] = []
        #: The corrections of the last line, if it failed, with their weights.
        self._corrected_lines: dict[str, float] = {}
        self._is_in_message = False
        self._prompt_cache: tuple[PromptState, CommandCorrector] | None = None

    def generate_candidates(self, text: str, limit: int = SLOT_COUNT) -> list[Suggestion]:
        window = _get_line_window(text[text.rfind("\n") + 1 :])
        offset = len(text) - len(window)
        suggestions = self._generate_suggestions(window)
        if not offset:
            return suggestions

        def has_same_syntax(suggestion: Suggestion) -> bool:
            # The text before the window may leave a quote open, or the window may start in one.
            return suggestion.text == cut_changed_syntax(
                text[: suggestion.start + offset],
                suggestion.text,
                suggestion.apply(window),
                suggestion.start,
                is_shell=self._profile == "shell",
            )

        return [
            suggestion._replace(start=suggestion.start + offset)
            for suggestion in filter(has_same_syntax, suggestions)
        ]

    def recall_line(self, text: str) -> str:
        if not self._weights["rank"]["history"]:
            return ""
        prompt, _ = self.prepare_prompt()
        return prompt.line_recall.find_common_prefix(text)

    def filter_unsafe(self, text: str, suggestions: list[Suggestion]) -> list[Suggestion]:
        prompt, _ = self.prepare_prompt()
        if self._usage_index.entries is not prompt.history.entries:  # the history was reloaded
            self._usage_index = UsageIndex(prompt.history.entries, self._profile)
        policy = DestructivePolicy(text, self._profile, self._usage_index, prompt.has_path)
        return policy.filter_suggestions(suggestions)

    def set_prompt_context(self, context: PromptContext) -> None:
        self._prompt_context = context
        self._prompt_cache = None
        if self._names:  # no query may follow, yet the facts learn from the last line's output
            self._names.facts.start_prompt(context.repl, context.cwd, context.screen_text)

    def learn_lines(self, lines: Sequence[HistoryLine]) -> None:
        self._pending_entries += lines
        self._prompt_cache = None

    def reload_history(self) -> None:
        self._state.reload_history()
        self._usage_index = UsageIndex(self._state.history.entries, self._profile)
        self._pending_entries = []
        self._corrected_lines = {}
        self._prompt_cache = None
        if self._names:
            self._names.facts.reload()

    def release_unused(self) -> None:
        if not self._is_in_message:
            self._messages.release_model()

    def release_history(self) -> None:
        if self._state.release_history():
            self._prompt_cache = None

    def pop_notices(self) -> list[str]:
        return self._arguments.pop_notices() if self._arguments else []

    def close(self) -> None:
        if self._arguments:
            self._arguments.close()
        if self._names:
            self._names.facts.close()

    def find_referenced_files(self, line: str, cwd: str | None) -> list[str]:
        if cwd is None or self._profile != "shell":
            return []
        return find_referenced_files(line, cwd)

    def record_outcome(self, line: str, *, failed: bool) -> None:
        """If `line` has `failed`, make its corrections candidates at the next prompt."""
        self._corrected_lines = {}
        if failed:
            line = line[:MAX_INDEXED_LINE_LENGTH]
            _, corrector = self.prepare_prompt()
            corrections = list(corrector.find_corrections(line, is_submitted=True))
            if self._names:
                corrections += self._names.find_corrections(line, has_failed=True)
            self._corrected_lines = {
                correction.apply(line): _CORRECTED_LINE_WEIGHT * correction.probability
                for correction in corrections
            }
        self._prompt_cache = None

    def record_entered_line(self, line: str, *, has_failed: bool) -> None:
        if self._names:
            self._names.facts.record_line(line, has_failed=has_failed)

    def prepare_prompt(self) -> tuple[PromptState, CommandCorrector]:
        """Return the current prompt's state and corrector, and rebuild them if they are stale."""
        context = self._prompt_context or PromptContext(_get_process_cwd())
        cwd = context.cwd if self._profile == "shell" else None
        if self._prompt_cache is None or self._prompt_cache[0].cwd != cwd:
            prompt = self._build_prompt_state(context, cwd)
            self._matcher = HistoryMatcher(self._history)
            self._prompt_cache = prompt, CommandCorrector(self.token_ranker, self._state, prompt)
        return self._prompt_cache

    def build_query(self, text: str) -> tuple[TokenQuery, list[Suggestion] | None]:
        """Return the query for `text`, and inside a message the prose model's suggestions."""
        cursor = TokenCursor.from_text(text)
        prompt, _ = self.prepare_prompt()
        is_prose_enabled = self._weights["rank"]["prose"]
        prose_suggestions = self._messages.suggest_text(text) if is_prose_enabled else None
        if prose_suggestions is None:
            return self.token_ranker.build_query(cursor, prompt), None
        prose_words = {
            word: suggestion.probability
            for suggestion in prose_suggestions
            if (word := suggestion.text.strip()).isalpha() and suggestion.start == cursor.start
        }
        return self.token_ranker.build_query(cursor, prompt, prose_words), prose_suggestions

    def _build_prompt_state(self, context: PromptContext, cwd: str | None) -> PromptState:
        self._state.add_entries(self._pending_entries)
        self._pending_entries = []
        history = self._state.history
        self._messages.start_prompt(context)
        if self._arguments:
            self._arguments.start_prompt(context, history.entries)
        if self._names:
            self._names.facts.set_history(history.entries)
            self._names.facts.start_prompt(context.repl, context.cwd, context.screen_text)
        analogy_weight = self._weights["rank"]["carry"]
        analogies = predict_lines_by_analogy(history) if analogy_weight else {}
        synthetic_lines = {line: analogy_weight * fraction for line, fraction in analogies.items()}
        synthetic_lines |= self._corrected_lines
        return PromptState(
            history, synthetic_lines, cwd, self._arguments, context.screen_text, self._weights
        )

    def _generate_suggestions(self, text: str) -> list[Suggestion]:
        """Return the valid statistical suggestions, the corrections and the facts for `text`."""
        query, prose_suggestions = self.build_query(text)
        self._is_in_message = prose_suggestions is not None
        suggestions = self._expand_query(query)
        suggestions += self._suggest_recalled_line(query.cursor, suggestions)
        arguments = None if self._is_in_message else self._arguments
        if arguments:
            suggestions += self._suggest_through_alias(text, arguments)
            suggestions = arguments.filter_suggestions(text, suggestions)
        elif not query.neighborhood.has_same_prefix:
            suggestions = truncate_suggestions(text, suggestions, partial(self._find_error, text))
        if self._names and not self._is_in_message:
            suggestions = self._names.filter_suggestions(text, suggestions)
        if message_suggestions := prose_suggestions or self._messages.suggest_opening(text):
            suggestions += _scale_probabilities(message_suggestions, query.novelty)
        suggestions = merge_duplicates(suggestions)
        if self._is_in_message:
            return suggestions
        suggestions = self._add_corrections(text, suggestions)
        facts = arguments or self._names
        matches = self._matcher.suggest_matches(text, query.prompt, suggestions)
        if not facts:
            return suggestions + matches
        # The user has typed no word of a match, so each is checked.
        matches = [match for match in matches if facts.filter_suggestions("", [match]) == [match]]
        return facts.add_facts(text, suggestions) + matches

    def _expand_query(self, query: TokenQuery) -> list[Suggestion]:
        candidates = self.token_ranker.rank_tokens(query)
        if self._is_in_message:
            # The prose model adds the English words. Another command's option is no word.
            allows_option = query.cursor.prefix or query.neighborhood.has_same_prefix
            candidates = [
                candidate
                for candidate in candidates
                if candidate.source != Source.ENGLISH
                and (allows_option or not candidate.word.startswith("-"))
            ]
        return expand_candidates(query, candidates, self._state.priors)

    def _suggest_recalled_line(
        self, cursor: TokenCursor, suggestions: list[Suggestion]
    ) -> list[Suggestion]:
        """Return the recalled line as a candidate, unless `suggestions` has it."""
        text = self.recall_line(cursor.text)[cursor.start : -1]
        if not text or any(other.text in (text, f"{text} ") for other in suggestions):
            return []
        terms = ((Source.HISTORY, MIN_CANDIDATE_PROBABILITY),)
        return [Suggestion(cursor.start, text, MIN_CANDIDATE_PROBABILITY, Source.HISTORY, terms)]

    def _suggest_through_alias(self, text: str, arguments: ShellArguments) -> list[Suggestion]:
        """Return the suggestions for `text` with its alias expanded, if it starts with one."""
        if (expanded_text := arguments.expand_alias(text)) is None:
            return []
        offset = len(text) - len(expanded_text)
        suggestions = self._expand_query(self.build_query(expanded_text)[0])
        return [
            suggestion._replace(start=suggestion.start + offset)
            for suggestion in _scale_probabilities(suggestions, _EXPANDED_ALIAS_WEIGHT)
        ]

    def _find_error(self, text: str, suggestion: Suggestion) -> int | None:
        if suggestion.source not in (Source.HISTORY, Source.BUNDLE):
            return None
        return find_syntax_error(suggestion.apply(text), suggestion.start, self._profile)

    def _add_corrections(self, text: str, suggestions: list[Suggestion]) -> list[Suggestion]:
        """Return the corrections of `text`, and `suggestions` discounted for a possible typo."""
        _, corrector = self.prepare_prompt()
        corrections = [
            self._add_trailing_space(text, correction)
            for correction in corrector.find_corrections(text)
        ]
        if facts := self._arguments or self._names:
            corrections = facts.filter_suggestions(text, corrections)
        if self._names:
            corrections = merge_duplicates([*corrections, *self._names.find_corrections(text)])
        if not corrections:
            return suggestions
        typo_probability = max(correction.probability for correction in corrections)
        return corrections + _scale_probabilities(suggestions, max(1 - typo_probability, 0))

    def _add_trailing_space(self, text: str, correction: Suggestion) -> Suggestion:
        """Append a space to a `correction` of the last token, if one usually follows it."""
        cursor = TokenCursor.from_text(correction.apply(text))
        if correction.text == cursor.prefix and self._state.priors.is_followed_by_space(cursor):
            return correction._replace(text=f"{correction.text} ")
        return correction


def _get_line_window(line: str) -> str:
    """Return the suffix of `line` that the model reads.

    Its start changes only once per stride, because the corrector's cache keys include it.
    """
    if len(line) <= MAX_INDEXED_LINE_LENGTH:
        return line
    window = line[(len(line) // _WINDOW_STRIDE - 1) * _WINDOW_STRIDE :]
    return window[max(window.find(" ", 0, _WINDOW_STRIDE // 2), 0) :]


def _scale_probabilities(suggestions: list[Suggestion], scale: float) -> list[Suggestion]:
    return [
        suggestion._replace(
            probability=scale * suggestion.probability, landing=scale * suggestion.landing
        )
        for suggestion in suggestions
    ]


def _get_process_cwd() -> str | None:
    """Return this process's working directory, or None if it has been deleted."""
    with suppress(OSError):
        return os.getcwd()
    return None
