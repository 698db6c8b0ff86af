"""Answers two questions about a shell argument: is it valid, and which values may complete it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from termkb.completion.command_spec import ArgumentSpec, ArgumentType, CommandSpec
from termkb.completion.context import CompletionContext
from termkb.completion.context_parser import ContextParser
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.provider import Completion, Request
from termkb.completion.specs.repository import SpecRepository
from termkb.completion.word_position import WordPosition
from termkb.history.profile_history import HistoryLine
lazy from termkb.completion.providers.registry import ProviderRegistry

PATH_TYPES = frozenset(
    (
        ArgumentType.PATH,
        ArgumentType.DIRECTORY,
        ArgumentType.NEW_PATH,
        ArgumentType.GIT_CHANGED_FILE,
        ArgumentType.GIT_STAGED_FILE,
    )
)
_MAX_COMPLETION_COUNT = 8
_EXISTING_PATH = ArgumentSpec((ArgumentType.PATH,))
_NEW_PATH = ArgumentSpec((ArgumentType.NEW_PATH,))
_TEXT = ArgumentSpec((ArgumentType.TEXT,))
_FILE_REDIRECTION = re.compile(r"[\d&]*(?:(?P<input><)|>[>|]?|<>)")


class TypedCompletions(NamedTuple):
    argument_type: ArgumentType
    completions: list[Completion]


class ShellFacts:
    """Combines the command specs with, if `is_local`, the providers of this machine."""

    def __init__(self, *, is_local: bool) -> None:
        self.is_local = is_local
        self._repository = SpecRepository(local=is_local)
        self._parser = ContextParser(self._repository, self._get_git_aliases)

    def start_prompt(
        self,
        environment: ShellEnvironment | None,
        aliases: Mapping[str, str],
        history: Sequence[HistoryLine],
    ) -> None:
        """Note a new prompt. `environment` is None unless the shell is local."""
        self._repository.start_prompt(environment)
        self._parser.set_aliases(aliases)
        if environment:
            self._registry.start_prompt(environment, history)

    def get_context(self, position: WordPosition) -> CompletionContext:
        """Return what the command expects at `position`."""
        if position.redirection:
            match = _FILE_REDIRECTION.fullmatch(position.redirection)
            argument = _TEXT if not match else _EXISTING_PATH if match["input"] else _NEW_PATH
            return CompletionContext((position.redirection,), None, argument, accepts_option=False)
        context = self._parser.parse_context(position.preceding_words)
        if not context.command and "/" in position.value:
            return context._replace(argument=_EXISTING_PATH)
        return context

    def check_word(self, position: WordPosition, context: CompletionContext) -> bool | None:
        """Return whether the word at `position` is valid, or None if that is unknown."""
        value, spec, argument = position.value, context.spec, context.argument
        if is_option(value, context):
            return _check_option(value, spec) if spec else None
        if spec and context.accepts_subcommand and value in spec.subcommands:
            return True
        if argument is None:
            is_closed = spec and context.accepts_subcommand and spec.has_all_subcommands
            return False if is_closed else None
        if value in argument.choices:
            return True
        verdict: bool | None = False if argument.types else None
        for argument_type in argument.types:
            type_verdict = self._check_value(position, context, argument, argument_type)
            if type_verdict:
                return True
            if type_verdict is None:
                verdict = None
        return verdict

    def iter_completions(
        self, position: WordPosition, context: CompletionContext
    ) -> Iterator[TypedCompletions]:
        """Yield the providers' values for the operand at `position`, the most usual type first."""
        if not self.is_local or context.argument is None or position.is_expanded:
            return
        for argument_type in context.argument.types:
            if argument_type == ArgumentType.TEXT and not position.value:
                return  # the later types are less usual than free text, so they need a prefix
            if position.follows_directory_change and argument_type in PATH_TYPES:
                continue
            if provider := self._registry.get_provider(argument_type):
                request = Request(argument_type, position.value, context.argument, context)
                completions = provider.get_completions(request, _MAX_COMPLETION_COUNT)
                if context.argument.extensions and not position.value:
                    # Few directories contain such a file, and those files are listed themselves.
                    completions = [item for item in completions if not item.value.endswith("/")]
                if completions:
                    yield TypedCompletions(argument_type, completions)

    def has_path(self, path: str) -> bool | None:
        """Return whether `path` exists relative to the prompt's directory; None if unknown."""
        position = WordPosition((), 0, len(path), path)
        context = CompletionContext((), None, _EXISTING_PATH)
        return self._check_value(position, context, _EXISTING_PATH, ArgumentType.PATH)

    def has_spec(self, program: str) -> bool:
        return self._repository.get_spec((program,)) is not None

    def pop_errors(self) -> list[str]:
        """Return and clear the messages about the user's spec file."""
        return self._repository.take_errors()

    def close(self) -> None:
        self._repository.close()

    @cached_property
    def _registry(self) -> ProviderRegistry:
        return ProviderRegistry()

    def _get_git_aliases(self) -> Mapping[str, str]:
        return self._registry.get_git_aliases() if self.is_local else {}

    def _check_value(
        self,
        position: WordPosition,
        context: CompletionContext,
        argument: ArgumentSpec,
        argument_type: ArgumentType,
    ) -> bool | None:
        if not self.is_local or (position.follows_directory_change and argument_type in PATH_TYPES):
            return None
        if not (provider := self._registry.get_provider(argument_type)):
            return None
        verdict = provider.check_value(Request(argument_type, position.value, argument, context))
        return verdict or None if position.follows_command else verdict


def is_option(value: str, context: CompletionContext) -> bool:
    """Return whether the word `value` is an option in `context`. `-` and `--` are not."""
    return context.accepts_option and value.startswith("-") and value not in ("-", "--")


def _check_option(value: str, spec: CommandSpec) -> bool | None:
    """Return whether `spec` has the option `value`. A cluster or `-n5` is unknown."""
    name = value.removesuffix("=")
    if name in spec.options:
        return True
    if not spec.has_all_options or not name.startswith("--"):
        return None
    # Many programs accept a negated form of each option without listing it.
    return None if f"--{name.removeprefix('--no-')}" in spec.options else False
