"""Follows the arguments of one program through its spec."""

from functools import lru_cache

from termkb.completion.command_spec import (
    UNKNOWN_ARGUMENT,
    ArgumentSpec,
    ArgumentType,
    CommandSpec,
    ConditionalRule,
    OptionSpec,
)
from termkb.completion.context import CompletionContext

_NO_SPEC = CommandSpec(operands=(UNKNOWN_ARGUMENT,))
_FLAG = OptionSpec()
_CLUSTER_ARGUMENT = ArgumentSpec((ArgumentType.TEXT,))
_PATH_TYPES = frozenset((ArgumentType.PATH, ArgumentType.NEW_PATH))


class ArgumentWalker:
    """The state of a command after the words that were added so far."""

    def __init__(self, command: tuple[str, ...], spec: CommandSpec | None) -> None:
        self._options: list[tuple[str, str]] = []
        #: The options that still need a value. `tar cfC` has two.
        self.pending_options: list[str] = []
        self.enter_command(command, spec)

    def enter_command(self, command: tuple[str, ...], spec: CommandSpec | None) -> None:
        """Continue with the subcommand `command`."""
        self.command = command
        self.spec = spec or _NO_SPEC
        self._operands: list[str] = []
        #: The options since the last subcommand, and `--`.
        self._triggers: set[str] = set()
        self._expects_cluster = self.spec.has_dashless_cluster

    def expects_subcommand(self) -> bool:
        is_first_operand = not (self._operands or self.pending_options or "--" in self._triggers)
        return is_first_operand and bool(self.spec.subcommands)

    def add_word(self, word: str) -> None:
        expects_cluster, self._expects_cluster = self._expects_cluster, False
        if self.pending_options:
            self._options.append((self.pending_options.pop(0), word))
        elif not self._accepts_own_option():
            self._operands.append(word)
        elif word == "--":
            self._triggers.add(word)
        elif word.startswith("-") and word != "-":
            self._add_option_word(word)
        elif expects_cluster:
            for letter in word:
                self._add_option(f"-{letter}", None)
        else:
            self._operands.append(word)

    def start_attached_value(self, name: str) -> None:
        """Note that the value of `name=` is being typed."""
        if self.pending_options or not self._accepts_own_option():
            self.spec = _NO_SPEC  # the option belongs to another program
        self.pending_options = [name]

    def get_context(self) -> CompletionContext:
        is_passing = self.spec.passes_arguments and bool(self._operands)
        option_name = self.pending_options[0] if self.pending_options else ""
        rules = [rule for rule in self.spec.rules if not self._triggers.isdisjoint(rule.triggers)]
        return CompletionContext(
            self.command,
            None if self.spec is _NO_SPEC or is_passing else self.spec,
            self._get_value(option_name, rules) if option_name else self._get_operand(rules),
            option_name,
            tuple(self._options),
            tuple(self._operands),
            accepts_option=not option_name and "--" not in self._triggers,
            accepts_subcommand=self.expects_subcommand(),
        )

    def _accepts_own_option(self) -> bool:
        return "--" not in self._triggers and not (self.spec.passes_arguments and self._operands)

    def _add_option_word(self, word: str) -> None:
        options = self.spec.options
        name, equals, value = word.partition("=")
        is_long = word.startswith("--") or (len(name) > 2 and name in options)
        if is_long or word[:2] not in options:
            self._add_option(name, value if equals else None)
            return
        for index, letter in enumerate(word[1:], 2):
            if options.get(f"-{letter}", _FLAG).argument:
                self._add_option(f"-{letter}", word[index:] or None)
                return
            self._add_option(f"-{letter}", None)

    def _add_option(self, name: str, attached_value: str | None) -> None:
        self._triggers.add(name)
        argument = self.spec.options.get(name, _FLAG).argument
        if attached_value is None and argument and not argument.is_optional:
            self.pending_options.append(name)
        else:
            self._options.append((name, attached_value or ""))

    def _get_value(self, name: str, rules: list[ConditionalRule]) -> ArgumentSpec:
        options = next((rule.options for rule in rules if name in rule.options), self.spec.options)
        return options.get(name, _FLAG).argument or UNKNOWN_ARGUMENT

    def _get_operand(self, rules: list[ConditionalRule]) -> ArgumentSpec | None:
        if self._expects_cluster:
            return _CLUSTER_ARGUMENT
        replacements = (rule.operands for rule in rules if rule.operands is not None)
        operands = next(replacements, self.spec.operands)
        return _select_operand(operands, min(len(self._operands), len(operands)))


@lru_cache(maxsize=256)
def _select_operand(operands: tuple[ArgumentSpec, ...], word_count: int) -> ArgumentSpec | None:
    """Return the union of the `operands` that can follow `word_count` words."""
    indices = {0}
    for step in range(word_count + 1):
        if step:
            indices = {i + 1 for i in indices} | {i for i in indices if operands[i].is_variadic}
        for index, operand in enumerate(operands):
            if index in indices and operand.is_optional:
                indices.add(index + 1)
        indices.discard(len(operands))
    candidates = [operands[index] for index in sorted(indices)]
    if len(candidates) <= 1:
        return candidates[0] if candidates else None
    paths = [operand for operand in candidates if not _PATH_TYPES.isdisjoint(operand.types)]
    extensions = [extension for operand in paths for extension in operand.extensions]
    return ArgumentSpec(
        tuple(dict.fromkeys(item for operand in candidates for item in operand.types)),
        tuple(dict.fromkeys(item for operand in candidates for item in operand.choices)),
        tuple(extensions) if all(operand.extensions for operand in paths) else (),
        is_optional=all(operand.is_optional for operand in candidates),
        is_variadic=any(operand.is_variadic for operand in candidates),
    )
