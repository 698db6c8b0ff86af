"""Lists the valid values for the word at the cursor, with their probabilities."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.shell_facts import PATH_TYPES, ShellFacts
from termkb.completion.word_position import WordPosition
from termkb.engine.command.bundle_priors import BundlePriors
from termkb.engine.command.token_cursor import TokenCursor
from termkb.suggestion import Source, sort_by_probability
from termkb.text.tokenizer import tokenize_command

_MAX_CANDIDATE_COUNT = 8
#: The part of a spec's probability that is spread evenly, and not by the bundle's n-grams.
_UNIFORM_FRACTION = 0.3
#: Each further type of an argument is this much less probable than the one before.
_TYPE_DECAY = 0.6
#: The probability that an argument which may be any text is one of the listed values.
_OPEN_SET_FRACTION = 0.5
#: The probability that the next word is an operand, and no option, before any of it is typed.
_OPERAND_FRACTION = 0.85


class FactCandidate(NamedTuple):
    value: str
    probability: float
    source: Source
    #: Whether the word goes on after it, as after `src/` or `--include=`.
    is_partial: bool = False


class FactSource:
    """Generates candidates from the specs and the providers. `weights` has one for each source."""

    def __init__(self, priors: BundlePriors, weights: Mapping[str, float]) -> None:
        self._priors = priors
        self._weights = weights

    def list_candidates(
        self, facts: ShellFacts, position: WordPosition, context: CompletionContext
    ) -> list[FactCandidate]:
        """Return the most probable values for `position`. Their probabilities sum to at most 1."""
        if position.is_expanded:
            return []
        if context.accepts_option and position.value.startswith("-"):
            return self._list_options(position.value, context)
        groups = [group for group in self._iter_operand_groups(facts, position, context) if group]
        if any(group[0].value.startswith(position.value) for group in groups):
            # A typo is not assumed while the typed text is the prefix of a value of another type.
            groups = [
                group
                for group in groups
                if group[0].source == Source.FILES or group[0].value.startswith(position.value)
            ]
        group_weights = [_TYPE_DECAY**index for index in range(len(groups))]
        scale = 1 if position.value else _OPERAND_FRACTION
        if context.argument and ArgumentType.TEXT in context.argument.types:
            scale *= _OPEN_SET_FRACTION
        by_value: dict[str, FactCandidate] = {}
        for group, group_weight in zip(groups, group_weights, strict=True):
            for candidate in group:
                probability = candidate.probability * scale * group_weight / sum(group_weights)
                if duplicate := by_value.get(candidate.value):
                    probability += duplicate.probability
                by_value[candidate.value] = (duplicate or candidate)._replace(
                    probability=probability
                )
        return sort_by_probability(by_value.values())[:_MAX_CANDIDATE_COUNT]

    def _list_options(self, prefix: str, context: CompletionContext) -> list[FactCandidate]:
        if context.spec is None:
            return []
        options = context.spec.options
        given_names = {name for name, _ in context.options}
        names = [name for name in options if name.startswith(prefix) and name not in given_names]
        return [
            candidate._replace(value=f"{candidate.value}=", is_partial=True)
            if options[candidate.value].uses_equals
            else candidate
            for candidate in self._rank_names(names, context)
        ]

    def _iter_operand_groups(
        self, facts: ShellFacts, position: WordPosition, context: CompletionContext
    ) -> Iterator[list[FactCandidate]]:
        """Yield the candidates of each type that the operand may have, most usual type first."""
        prefix = position.value
        is_program_name = not context.command and "/" not in prefix
        if is_program_name and (not prefix or facts.check_word(position, context)):
            return  # a program needs a prefix, and a complete name is not extended
        if context.spec and context.accepts_subcommand:
            yield self._rank_names(_filter_by_prefix(context.spec.subcommands, prefix), context)
        for argument_type, completions in facts.iter_completions(position, context):
            source = _get_source(argument_type)
            if weight := self._weights[source]:
                yield [
                    FactCandidate(value, weight * probability, source, is_partial)
                    for value, probability, is_partial in completions
                ]
        if context.argument:
            yield self._rank_names(_filter_by_prefix(context.argument.choices, prefix), context)

    def _rank_names(
        self, names: Collection[str], context: CompletionContext
    ) -> list[FactCandidate]:
        """Return the most probable of a spec's `names`, by the n-grams for their first tokens."""
        if not names or not (weight := self._weights[Source.SPECS]):
            return []
        cursor = TokenCursor.from_text(" ".join([*context.command, ""]))
        token_lists = [tokenize_command(name) for name in names]
        first_probabilities = self._priors.get_probabilities(
            cursor, [tokens[0] for tokens in token_lists]
        )
        # Many long names share a first token, and the short one is the usual one.
        scores = [
            probability / len(tokens) ** 2
            for probability, tokens in zip(first_probabilities, token_lists, strict=True)
        ]
        score_scale = (1 - _UNIFORM_FRACTION) / (sum(scores) or 1)
        uniform_probability = _UNIFORM_FRACTION / len(names)
        best = sorted(zip(scores, names, strict=True), reverse=True)[:_MAX_CANDIDATE_COUNT]
        return [
            FactCandidate(name, weight * (score_scale * score + uniform_probability), Source.SPECS)
            for score, name in best
        ]


def _filter_by_prefix(names: Iterable[str], prefix: str) -> list[str]:
    return [name for name in names if name.startswith(prefix)]


def _get_source(argument_type: ArgumentType) -> Source:
    if argument_type in PATH_TYPES:
        return Source.FILES
    return Source.PROGRAMS if argument_type == ArgumentType.PROGRAM else Source.ARGUMENTS
