"""Truncates or drops the suggestions that add a destructive operation the user has not typed."""

import re
from collections.abc import Callable, Iterable

from termkb.engine.command.destructive.classifier import extends_operation, find_operations
from termkb.engine.command.destructive.operation import Argument, ArgumentKind, Operation
from termkb.engine.command.destructive.sql_statements import has_where_clause, is_runnable
from termkb.engine.command.destructive.usage_index import UsageIndex
from termkb.suggestion import Source, Suggestion
from termkb.text.prefix_search import get_common_prefix_length

#: The sources whose candidates need not exist in the history or on this machine.
_UNVERIFIED_SOURCES = frozenset(
    (Source.BUNDLE, Source.ENGLISH, Source.TRANSFORMER, Source.CORRECTION)
)
_OPTION_OR_PATTERN = re.compile(r"^[-+:]|^~|[*?$`]")
#: A spec completes a destructive option after this many letters, if no other option matches.
_MIN_OPTION_PREFIX_LENGTH, _CERTAINTY = 2, 0.99


class DestructivePolicy:
    """The rules for suggestions after `text`. `has_path` is None except in a local shell."""

    def __init__(
        self,
        text: str,
        profile: str,
        usage: UsageIndex,
        has_path: Callable[[str], bool | None] | None,
    ) -> None:
        self._text = text
        self._profile = profile
        self._usage = usage
        self._has_path = has_path

    def filter_suggestions(self, suggestions: Iterable[Suggestion]) -> list[Suggestion]:
        """Return the allowed `suggestions`, then the truncated ones that are no duplicates."""
        allowed: list[Suggestion] = []
        truncated: list[Suggestion] = []
        for suggestion in suggestions:
            if result := self._restrict_suggestion(suggestion):
                (allowed if result.text == suggestion.text else truncated).append(result)
        lines = {suggestion.apply(self._text) for suggestion in allowed}
        for suggestion in sorted(truncated, key=lambda suggestion: -suggestion.probability):
            if (line := suggestion.apply(self._text)) not in lines:
                lines.add(line)
                allowed.append(suggestion)
        return allowed

    def _restrict_suggestion(self, suggestion: Suggestion) -> Suggestion | None:
        """Return the longest allowed prefix of `suggestion`, or None if that adds nothing."""
        text, line = self._text, suggestion.apply(self._text)
        if not (operations := find_operations(line, self._profile)):
            return suggestion
        if suggestion.corrects(text):
            changed_index = get_common_prefix_length(text, line)
            changed = (operation for operation in operations if operation.end >= changed_index)
            return suggestion if all(operation.is_bare_verb for operation in changed) else None
        limits = (
            self._find_limit(operation, suggestion)
            for operation in operations
            if operation.end > len(text)
        )
        limit = min((limit for limit in limits if limit is not None), default=None)
        if limit is None:
            return suggestion._replace(is_destructive=extends_operation(text, line, self._profile))
        if not line[len(text) : limit].strip():
            return None
        prefix = line[suggestion.start : min(limit, len(line) - 1)]
        return self._restrict_suggestion(suggestion._replace(text=prefix, landing=0.0))

    def _find_limit(self, operation: Operation, suggestion: Suggestion) -> int | None:
        """Return the index at which `suggestion` must end because of `operation`, if any."""
        typed_length = len(self._text)
        if operation.verb_end > typed_length:
            is_verb_trigger = operation.trigger_start == operation.verb_start
            if not is_verb_trigger or operation.verb_start >= typed_length:
                return operation.trigger_start
            if operation.is_bare_verb:
                return None
            if operation.end == operation.verb_end:  # such as `reboot`
                return operation.verb_start
            return min(operation.verb_end + 1, operation.end - 1)
        if suggestion.source == Source.TRANSFORMER and not operation.is_bare_verb:
            return typed_length
        for argument in operation.arguments:
            if argument.end > typed_length and not self._is_attested(
                argument, operation, suggestion
            ):
                return argument.start
        if operation.tokens and self._is_condition_truncated(operation):
            return operation.tokens[-1].start
        return None

    def _is_attested(
        self, argument: Argument, operation: Operation, suggestion: Suggestion
    ) -> bool:
        """Return whether the history, the file system or a typed prefix confirms `argument`.

        An option or a pattern must be from the history of this command. An operand may also be a
        file, or a name from the history or the screen that the user has typed a prefix of.
        """
        known_values = self._usage.get_usage(operation.name).argument_values
        value = argument.value
        if value in known_values:
            return True
        if suggestion.source == Source.SPECS:
            return self._is_requested(argument, suggestion)
        if suggestion.source in _UNVERIFIED_SOURCES or _OPTION_OR_PATTERN.search(value):
            return False
        if suggestion.source == Source.FILES:
            return True
        has_path = None if argument.kind is ArgumentKind.OPAQUE else self._has_path
        if has_path and has_path(value) is False:
            return True  # nothing is lost at a path that does not exist
        # A prefix of a path may be its parent directory, which is a larger target.
        is_parent = value[-1:] in "/.~" or any(
            known_value.startswith(f"{value}/") for known_value in known_values
        )
        if is_parent and argument.kind is not ArgumentKind.WRITTEN_PATH:
            return False
        return has_path is not None or argument.start < len(self._text)

    def _is_requested(self, argument: Argument, suggestion: Suggestion) -> bool:
        """Return whether the typed prefix of a spec's word leaves no doubt about the intent."""
        typed_letters = self._text[argument.start :].lstrip("-")
        if len(typed_letters) >= _MIN_OPTION_PREFIX_LENGTH and suggestion.terms[0][1] > _CERTAINTY:
            return True
        operations = find_operations(self._text, self._profile)
        return any(operation.trigger_start == argument.start for operation in operations)

    def _is_condition_truncated(self, operation: Operation) -> bool:
        """Return whether an UPDATE or DELETE could run without all of its source's WHERE."""
        values = tuple(token.value for token in operation.tokens)
        body = values[:-1] if values[-1] == ";" else values
        statements = self._usage.get_usage(operation.name).statements
        if not is_runnable(body) or (values != body and values in statements):
            return False
        if any(
            statement[: len(body)] == body and statement[len(body) :] not in ((), (";",))
            for statement in statements
        ):
            return True
        return not (has_where_clause(body) or values in statements or (*body, ";") in statements)
