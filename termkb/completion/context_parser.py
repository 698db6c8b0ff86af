"""Finds what a command expects next, through aliases, launchers, subcommands and options."""

from collections.abc import Callable, Mapping
from functools import lru_cache
lazy import shlex

from termkb.completion.command_spec import ArgumentSpec, ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.specs.argument_walker import ArgumentWalker
from termkb.completion.specs.repository import SpecRepository
from termkb.text.launchers import find_program_index, get_program_name

_MAX_CACHED_CONTEXTS = 512
#: Limits aliases that refer to each other, and commands that start commands.
_MAX_DEPTH = 8
_PROGRAM_ARGUMENT = ArgumentSpec((ArgumentType.PROGRAM,))
_COMMAND_POSITION = CompletionContext((), None, _PROGRAM_ARGUMENT, accepts_option=False)
#: The words that end the command of `find -exec`.
_COMMAND_TERMINATORS = (";", "+")

type _Words = tuple[str, ...]


class ContextParser:
    def __init__(
        self, repository: SpecRepository, get_git_aliases: Callable[[], Mapping[str, str]]
    ) -> None:
        self._repository = repository
        self._get_git_aliases = get_git_aliases
        self._aliases: Mapping[str, str] = {}
        self._contexts: dict[_Words, CompletionContext] = {}
        self._cached_revision = repository.revision
        self._has_read_git_aliases = False

    def set_aliases(self, aliases: Mapping[str, str]) -> None:
        """Set the expansion of each of the shell's aliases."""
        self._aliases = aliases
        self._contexts.clear()

    def parse_context(self, words: tuple[str, ...]) -> CompletionContext:
        """Return the context after the finished, unquoted `words` of one simple command.

        A last word of the form `--name=` means that this option's value is being typed.
        """
        revision = self._repository.revision
        if revision != self._cached_revision or len(self._contexts) >= _MAX_CACHED_CONTEXTS:
            self._contexts.clear()
            self._cached_revision = revision
        if context := self._contexts.get(words):
            return context
        self._has_read_git_aliases = False
        context = self._parse_command(self._expand_aliases(words, frozenset()), 0)
        # Git's aliases load in the background and differ by directory.
        if not self._has_read_git_aliases:
            self._contexts[words] = context
        return context

    def _expand_aliases(self, words: _Words, expanded_names: frozenset[str]) -> _Words:
        """Drop leading assignments, and expand aliases where a shell does."""
        words = _drop_assignments(words)
        if not words or len(expanded_names) >= _MAX_DEPTH:
            return words
        name, arguments = words[0], words[1:]
        expansion = self._aliases.get(name)
        if name in expanded_names or (expansion is None and name != "time"):
            return words
        expanded_names |= {name}
        if expansion is None or expansion.endswith(" "):
            arguments = self._expand_aliases(arguments, expanded_names)
        if expansion is None:
            return (name, *arguments)
        return self._expand_aliases(_split_alias(expansion) + arguments, expanded_names)

    def _parse_command(self, words: _Words, depth: int) -> CompletionContext:
        if not words:
            return _COMMAND_POSITION
        if (program_index := find_program_index(words)) < len(words):
            return self._parse_arguments(words[program_index:], depth)
        launcher_index = next(
            index
            for index in reversed(range(len(words)))
            if find_program_index(words[index:]) >= len(words) - index
            and find_program_index(words[:index]) == index
        )
        context = self._parse_arguments(words[launcher_index:], depth)
        if context.preceding_option or program_index > len(words):
            return context
        # A launcher such as `uv run` also starts scripts and tasks, which its spec adds.
        argument = context.argument
        if not argument or argument.types[:1] != _PROGRAM_ARGUMENT.types:
            argument = _PROGRAM_ARGUMENT
        accepts_option = context.accepts_option and not context.operands
        return CompletionContext((), context.spec, argument, accepts_option=accepts_option)

    def _parse_arguments(self, words: _Words, depth: int) -> CompletionContext:
        command: _Words = (_get_spec_name(words[0]),)
        walker = ArgumentWalker(command, self._repository.get_spec(command))
        remaining = list(reversed(words[1:]))
        while remaining:
            word = remaining.pop()
            if not remaining and word.startswith("--") and word.find("=") == len(word) - 1:
                walker.start_attached_value(word[:-1])
            elif _is_command_start(walker) and depth < _MAX_DEPTH:
                walker.add_word(word)
                if not any(terminator in remaining for terminator in _COMMAND_TERMINATORS):
                    return self._parse_command((word, *reversed(remaining)), depth + 1)
                while remaining.pop() not in _COMMAND_TERMINATORS:
                    pass
            elif word.startswith("-") or not walker.expects_subcommand():
                walker.add_word(word)
            elif depth < _MAX_DEPTH and (expansion := self._expand_git_alias(walker, word)):
                remaining += reversed(expansion)
                depth += 1
            elif word in walker.spec.subcommands or _takes_only_subcommands(walker):
                command = (*walker.command, word)
                walker.enter_command(command, self._repository.get_spec(command))
            else:
                walker.add_word(word)
        return walker.get_context()

    def _expand_git_alias(self, walker: ArgumentWalker, word: str) -> _Words:
        """Return the words of git's alias `word`; none if it is no alias or runs a shell."""
        if walker.command != ("git",) or word in walker.spec.subcommands:
            return ()
        self._has_read_git_aliases = True
        expansion = self._get_git_aliases().get(word, "")
        return () if expansion.startswith("!") else _split_alias(expansion)


def _drop_assignments(words: _Words) -> _Words:
    for index, word in enumerate(words):
        name, equals, _ = word.partition("=")
        if not (equals and name.removesuffix("+").isidentifier()):
            return words[index:]
    return ()


@lru_cache(maxsize=128)
def _split_alias(expansion: str) -> _Words:
    """Return the unquoted words of the last simple command in `expansion`."""
    lexer = shlex.shlex(expansion, posix=True, punctuation_chars=";&|")
    lexer.whitespace_split, lexer.commenters = True, ""
    words: list[str] = []
    try:
        for word in lexer:
            words = [] if word in (";", "&", "&&", "|", "||", "|&") else [*words, word]
    except ValueError:  # an unclosed quote
        return tuple(expansion.split())
    return tuple(words)


def _get_spec_name(program: str) -> str:
    """Return the name of an installed `program`. A script such as `./install` keeps its path."""
    directory = program.rpartition("/")[0]
    return get_program_name(program) if directory.endswith("bin") else program


def _is_command_start(walker: ArgumentWalker) -> bool:
    return bool(walker.pending_options) and walker.pending_options[0] in walker.spec.command_options


def _takes_only_subcommands(walker: ArgumentWalker) -> bool:
    """Return whether a first operand must be a subcommand, even one that the spec lacks."""
    operands = walker.spec.operands
    return not operands or operands[0].types == (ArgumentType.GIT_COMMAND,)
