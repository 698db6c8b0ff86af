"""The entry point: applies the facts of the current prompt to a shell line's suggestions."""

from collections.abc import Mapping, Sequence
from functools import partial

from termkb.completion.environment import ShellEnvironment
from termkb.completion.shell_facts import ShellFacts
from termkb.completion.word_position import WordPosition, find_cursor_position
from termkb.engine.command.arguments.argument_filter import ArgumentFilter
from termkb.engine.command.arguments.argument_history import ArgumentHistory
from termkb.engine.command.arguments.argument_mixture import mix_candidates
from termkb.engine.command.arguments.fact_candidates import FactCandidate, FactSource
from termkb.engine.command.bundle_priors import BundlePriors
from termkb.engine.command.token_cursor import TokenCursor
from termkb.engine.command.truncation import truncate_suggestions
from termkb.engine.prompt_context import PromptContext
from termkb.history.profile_history import HistoryLine
from termkb.suggestion import Suggestion


class ShellArguments:
    """Facts filter, statistics rank. Call `start_prompt` before any query."""

    def __init__(self, priors: BundlePriors, weights: Mapping[str, float]) -> None:
        self._source = FactSource(priors, weights)
        self._history = ArgumentHistory()
        self._facts_by_locality: dict[bool, ShellFacts] = {}
        self._aliases: Mapping[str, str] = {}
        #: Kept only until `add_facts` ends the query, since a load may change the next result.
        self._candidates_by_position: dict[WordPosition, list[FactCandidate]] = {}

    def start_prompt(self, context: PromptContext, entries: Sequence[HistoryLine]) -> None:
        """Note a new prompt, and the recent history `entries`. Without a `cwd` it is remote."""
        self._history.update_entries(entries)
        self._candidates_by_position = {}
        environment = None
        if context.cwd is not None:
            environment = ShellEnvironment(
                context.cwd,
                context.search_path,
                context.aliases,
                context.function_names,
                context.variable_names,
            )
        is_local = environment is not None
        if is_local not in self._facts_by_locality:
            self._facts_by_locality[is_local] = ShellFacts(is_local=is_local)
        self.facts = self._facts_by_locality[is_local]
        self._aliases = self._history.aliases if context.aliases is None else context.aliases
        self.facts.start_prompt(environment, self._aliases, entries)
        self._filter = ArgumentFilter(self.facts, self._history, entries)

    def filter_suggestions(self, text: str, suggestions: list[Suggestion]) -> list[Suggestion]:
        """Return `suggestions`, each cut before its first word that may not be shown."""
        return truncate_suggestions(text, suggestions, partial(self._filter.find_limit, text))

    def add_facts(self, text: str, suggestions: list[Suggestion]) -> list[Suggestion]:
        """Return `suggestions` mixed with the valid values of the word that `text` ends in."""
        listed, self._candidates_by_position = self._candidates_by_position, {}
        position = find_cursor_position(text)
        if position is None or TokenCursor.from_text(text).is_after_closing_delimiter:
            return suggestions
        context = self.facts.get_context(position)
        if not position.value and self._filter.follows_unknown_program(position, context):
            return suggestions
        if (candidates := listed.get(position)) is None:
            candidates = self._source.list_candidates(self.facts, position, context)
        if not candidates:
            return suggestions
        return mix_candidates(text, position, suggestions, candidates, context.spec)

    def is_valid_word(self, text: str, is_complete: bool) -> bool:
        """Return whether `text` ends in a valid word or, unless `is_complete`, a prefix of one."""
        if (position := find_cursor_position(text)) is None:
            return False
        context = self.facts.get_context(position)
        if self.facts.check_word(position, context):
            return True
        candidates = self._source.list_candidates(self.facts, position, context)
        self._candidates_by_position[position] = candidates
        for candidate in candidates:
            suffix = candidate.value.removeprefix(position.value)
            # A complete token may be the first part of a name, as in `notes.txt`.
            if suffix != candidate.value and not (is_complete and suffix[:1].isalpha()):
                return True
        return False

    def expand_alias(self, text: str) -> str | None:
        """Return `text` with its first word expanded, if that is a finished alias for another."""
        name, space, arguments = text.partition(" ")
        expansion = self._aliases.get(name) if space else None
        if not expansion or expansion.split()[:1] == [name]:
            return None
        return f"{expansion} {arguments}"

    def pop_notices(self) -> list[str]:
        """Return and clear the messages about the user's spec file."""
        errors = (facts.pop_errors() for facts in self._facts_by_locality.values())
        return list(dict.fromkeys(error for messages in errors for error in messages))

    def close(self) -> None:
        for facts in self._facts_by_locality.values():
            facts.close()
