"""Decides which words of a statistical suggestion may be shown.

A word is shown if the facts confirm it, and never if they refute it. Where they cannot tell, its
source decides: the user's own earlier arguments and the screen count. A guess counts only where
the user has started a word that no list constrains.
"""

import os
import re
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.shell_facts import PATH_TYPES, ShellFacts, is_option
from termkb.completion.word_position import WordPosition, iter_word_positions
from termkb.engine.command.arguments.argument_history import ArgumentHistory, Evidence
from termkb.history.profile_history import HistoryLine
from termkb.suggestion import GUESSING_SOURCES, Source, Suggestion

#: The sources of whole lines, which may be too old for `ArgumentHistory`.
_STORED_LINE_SOURCES = frozenset((Source.OLDER_HISTORY, Source.SEARCH))
#: The sources whose words the user can see.
_VISIBLE_SOURCES = frozenset((Source.SCREEN, Source.CURRENT_TEXT))
#: An argument that may have one of these types is equally valid on any machine.
_MACHINE_INDEPENDENT_TYPES = frozenset((ArgumentType.TEXT, ArgumentType.SSH_HOST))
#: Users coin the values of these types, so a new one may be made of parts of others.
_NAME_TYPES = PATH_TYPES | {ArgumentType.NAME, ArgumentType.GIT_BRANCH}
#: Values such as `/usr/local` or `make` recur on all machines, unlike refs or hosts.
_PORTABLE_TYPES = PATH_TYPES | {
    ArgumentType.PROGRAM,
    ArgumentType.APT_PACKAGE,
    ArgumentType.NAME,
    ArgumentType.TEXT,
}
#: From this many typed characters, a name that has never worked on this machine is completed.
_MIN_RECALL_PREFIX_LENGTH = 3
#: Two tokens without a separator, as in `2` and `ndiswrapper`.
_JOINED_TOKENS = re.compile(r"\w\w")
_NAME = re.compile(r"[\w-]+")
_PLAIN_NAME = re.compile(r"\w+")
#: A word that ends like this has been cut in the middle of a name. `.` and `..` are whole.
_CUT_NAME = re.compile(r"(?!(?:.*/)?\.\.$|\.$)(?P<stem>.*?)[._-]+")


class _Origin(NamedTuple):
    """How a suggestion has arrived at a word."""

    source: str
    #: How many characters of the word the user has typed.
    typed_length: int
    #: Whether the word ends the suggestion, and so may be incomplete.
    is_open: bool

    @property
    def has_prefix(self) -> bool:
        return self.typed_length > 0

    @property
    def is_guess(self) -> bool:
        return self.source in GUESSING_SOURCES


class ArgumentFilter:
    """The filter for one prompt."""

    def __init__(
        self, facts: ShellFacts, history: ArgumentHistory, entries: Sequence[HistoryLine]
    ) -> None:
        self._facts = facts
        # Caching a bound method would create a reference cycle.
        self._search_history = cache(partial(history.find_evidence, facts))
        self._has_history_word = cache(partial(_has_word, entries))

    def find_limit(self, text: str, suggestion: Suggestion) -> int | None:
        """Return the index of the first disallowed word that `suggestion` adds to `text`."""
        line = suggestion.apply(text)
        is_correction = suggestion.corrects(text)
        min_end = suggestion.start + 1 if is_correction else len(text) + 1
        # The n-grams do not know where a name ends, so a guess must not attach a token to one.
        is_attached = suggestion.source in GUESSING_SOURCES and bool(
            suggestion.start and _JOINED_TOKENS.match(line, suggestion.start - 1)
        )
        limit = None
        for position in iter_word_positions(line, min_end):
            if is_correction and position.start > suggestion.start + 1:
                continue  # the user typed the words after the corrected one
            if limit is not None and position.start >= limit:
                continue
            typed_length = 0 if is_attached else max(len(text) - position.start, 0)
            origin = _Origin(suggestion.source, typed_length, is_open=position.end == len(line))
            if not self._is_allowed(position, origin):
                stem = _strip_joining_characters(position, line)
                limit = stem.end if stem and self._is_allowed(stem, origin) else position.start
        return limit

    def follows_unknown_program(self, position: WordPosition, context: CompletionContext) -> bool:
        """Return whether `position` directly follows a word that is not known to be a program.

        A known program has a spec, exists, has been used as a program, or is given by its path.
        Behind ssh any other word may be one too, unless the history has it as an argument.
        """
        if context.spec or not context.command or context.operands or context.options:
            return False
        if position.redirection or "/" in (name := position.preceding_words[-1]):
            return False
        if not self._facts.is_local and not self._has_history_word(name):
            return False
        program = WordPosition(position.preceding_words[:-1], 0, 0, name)
        verdict = self._facts.check_word(program, self._facts.get_context(program))
        return not verdict and self._find_evidence(program) < Evidence.USED

    def _is_allowed(self, position: WordPosition, origin: _Origin) -> bool:
        """Return whether the word at `position` may be shown."""
        if position.value in ("", "-", "--"):
            return not origin.is_guess
        context = self._facts.get_context(position)
        if (
            not origin.has_prefix
            and origin.source not in _STORED_LINE_SOURCES
            and self.follows_unknown_program(position, context)
        ):
            return False
        verdict = None if position.is_expanded else self._facts.check_word(position, context)
        if verdict is False:
            # A man page may omit an option or a subcommand. A file or a ref may have been deleted.
            is_spec_verdict = is_option(position.value, context) or context.accepts_subcommand
            return is_spec_verdict and self._find_evidence(position) == Evidence.SUCCEEDED
        if verdict:
            return True
        if self._needs_local_value(position, context):
            return self._is_local_value(position, context, origin)
        if position.is_expanded:
            return not origin.is_guess
        return self._is_plausible(position, context, origin)

    def _needs_local_value(self, position: WordPosition, context: CompletionContext) -> bool:
        """Return whether the valid words at `position` depend on this machine, as paths do."""
        if not self._facts.is_local or position.follows_command or not context.command:
            return False
        types = context.argument.types if context.argument else ()
        is_listed = bool(types) and types[0] != ArgumentType.NAME
        is_operand = not is_option(position.value, context) and not context.accepts_subcommand
        return is_listed and is_operand and _MACHINE_INDEPENDENT_TYPES.isdisjoint(types)

    def _is_local_value(
        self, position: WordPosition, context: CompletionContext, origin: _Origin
    ) -> bool:
        """Return whether an unconfirmed word has worked here, is visible, or is asked for."""
        if origin.is_guess:
            return False
        evidence = self._find_evidence(position)
        if evidence >= Evidence.USED_LOCALLY:
            return True
        assert context.argument
        is_check_pending = set(context.argument.types) <= PATH_TYPES - {ArgumentType.NEW_PATH}
        if is_check_pending or (origin.is_open and _CUT_NAME.fullmatch(position.value)):
            return False
        is_stored = evidence == Evidence.USED or origin.source in _STORED_LINE_SOURCES
        if is_stored and origin.typed_length >= _MIN_RECALL_PREFIX_LENGTH:
            return True
        return origin.source in _VISIBLE_SOURCES or _shares_stem_with_argument(position)

    def _is_plausible(
        self, position: WordPosition, context: CompletionContext, origin: _Origin
    ) -> bool:
        """Return whether a word that the facts cannot check may be shown, given its `origin`."""
        value, source = position.value, origin.source
        evidence = Evidence.NONE if origin.is_guess else self._find_evidence(position)
        if source in _STORED_LINE_SOURCES or evidence >= Evidence.USED:
            return True
        if origin.is_open and _CUT_NAME.fullmatch(value):
            return False
        if not context.command and evidence == Evidence.NONE and _extends_name(value, origin):
            return self._facts.has_spec(value)
        if origin.has_prefix and self._is_unconstrained(value, context, source):
            return True
        is_remote = not self._facts.is_local
        if origin.is_guess:
            return is_remote and not context.command and self._facts.has_spec(value)
        if is_option(value, context) or context.argument is None:
            return False
        types = context.argument.types
        if source in _VISIBLE_SOURCES or (is_remote and ArgumentType.TEXT in types):
            return not context.accepts_subcommand
        is_part = origin.is_open and (evidence == Evidence.PREFIX or value.endswith("/"))
        return (origin.has_prefix or is_part) and not _NAME_TYPES.isdisjoint(types)

    def _is_unconstrained(self, value: str, context: CompletionContext, source: str) -> bool:
        """Return whether `value` is free text, or has a kind of name that machines share."""
        may_be_portable = not self._facts.is_local and source != Source.ENGLISH
        if is_option(value, context):
            return may_be_portable and context.spec is None
        if context.accepts_subcommand or context.argument is None:
            return False
        types = context.argument.types
        if may_be_portable:
            return not _PORTABLE_TYPES.isdisjoint(types)
        return ArgumentType.TEXT in types[:1]

    def _find_evidence(self, position: WordPosition) -> Evidence:
        return self._search_history(position.preceding_words, position.redirection, position.value)


def _has_word(entries: Sequence[HistoryLine], word: str) -> bool:
    """Return whether an entry has `word` in any position, also as a part of a path or a URL."""
    return any(word in entry.line and word in _NAME.findall(entry.line) for entry in entries)


def _extends_name(value: str, origin: _Origin) -> bool:
    """Return whether the history appends punctuation to a plain name, as in `api` and `/users`."""
    name = _PLAIN_NAME.match(value)
    return (
        origin.source == Source.HISTORY
        and name is not None
        and origin.typed_length <= name.end() < len(value)
    )


def _shares_stem_with_argument(position: WordPosition) -> bool:
    """Return whether the word is named after an earlier one, as in `cc main.c -o main`."""
    stem, *earlier_stems = (
        os.path.splitext(word)[0] for word in (position.value, *position.preceding_words[1:])
    )
    return stem in earlier_stems


def _strip_joining_characters(position: WordPosition, line: str) -> WordPosition | None:
    """Return `position` without the joining characters in which it ends `line`, if it has any."""
    match = _CUT_NAME.fullmatch(position.value)
    stem = match["stem"] if match else ""
    suffix = position.value.removeprefix(stem)
    if not (stem and position.end == len(line) and line.endswith(suffix)):
        return None
    return position._replace(end=position.end - len(suffix), value=stem)
