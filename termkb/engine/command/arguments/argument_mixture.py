"""Converts the valid values of a shell word to suggestions, and mixes them with the others."""

from collections.abc import Sequence

from termkb.completion.command_spec import CommandSpec
from termkb.completion.word_position import WordPosition, iter_word_positions
from termkb.engine.command.arguments.fact_candidates import FactCandidate
from termkb.engine.command.fact_mixture import MIN_FACT_WEIGHT, Fact, mix_facts
from termkb.engine.command.token_cursor import TokenCursor
from termkb.suggestion import Source, Suggestion
from termkb.text.quoting import quote_literal
from termkb.text.shell_lexer import parse_line

#: The path model also uses the history, and knows what has changed since.
_MIN_PATH_WEIGHT = 0.6
#: The probability that a spec which no installed man page confirms has the intended word.
_INCOMPLETE_SPEC_COVERAGE = 0.5


def mix_candidates(
    text: str,
    position: WordPosition,
    suggestions: Sequence[Suggestion],
    candidates: Sequence[FactCandidate],
    spec: CommandSpec | None,
) -> list[Suggestion]:
    """Return `suggestions` and `candidates` for the word at `position`, in one distribution."""
    descriptions = spec.descriptions if spec else {}

    def add_description(suggestion: Suggestion, word: str) -> Suggestion:
        description = descriptions.get(word.removesuffix("="))
        return suggestion._replace(description=description) if description else suggestion

    words = [_get_first_word(text, position, suggestion) for suggestion in suggestions]
    facts = [
        Fact(
            candidate.value,
            candidate.probability * _get_coverage(candidate, spec),
            add_description(created, candidate.value),
            candidate.is_partial,
        )
        for candidate in candidates
        if (created := _create_suggestion(text, position, candidate))
    ]
    path_mass = sum(item.probability for item in candidates if item.source == Source.FILES)
    min_weight = max(MIN_FACT_WEIGHT, _MIN_PATH_WEIGHT * path_mass)
    described = list(map(add_description, suggestions, words, strict=True))
    return mix_facts(text, described, words, facts, min_weight)


def _get_coverage(candidate: FactCandidate, spec: CommandSpec | None) -> float:
    """Return the probability that the intended word is in the list that `candidate` is from."""
    if candidate.source != Source.SPECS or spec is None:
        return 1
    is_complete = spec.has_all_options if candidate.value[0] == "-" else spec.has_all_subcommands
    return 1 if is_complete else _INCOMPLETE_SPEC_COVERAGE


def _get_first_word(text: str, position: WordPosition, suggestion: Suggestion) -> str:
    """Return the value that `suggestion` gives the word at `position`; "" if it changes another."""
    for other in iter_word_positions(suggestion.apply(text), position.end):
        if other.start == position.start:
            return other.value
    return ""


def _create_suggestion(
    text: str, position: WordPosition, candidate: FactCandidate
) -> Suggestion | None:
    """Return the suggestion that makes the word `candidate`, or None if it cannot be quoted."""
    # The `=` of an option is not quoted.
    is_option = candidate.source == Source.SPECS and candidate.is_partial
    value = candidate.value.removesuffix("=") if is_option else candidate.value
    if value.startswith(position.value) and not (value[:1] == "~" and not position.value):
        cursor = TokenCursor.from_text(text)
        start, kept, literal = cursor.start, cursor.prefix, value[len(position.value) :]
    else:
        # The shell expands a home directory only if its tilde is unquoted.
        kept = "~" if value.startswith("~/") else ""
        start, literal = position.start, value.removeprefix(kept)
    before = text[:start] + kept
    if (quoted := quote_literal(before, literal)) is None:
        return None
    ending = f"{parse_line(before).open_quote[-1:]} "
    if candidate.is_partial:
        ending = candidate.value.removeprefix(value)
    terms = ((candidate.source, candidate.probability),)
    return Suggestion(start, kept + quoted + ending, source=candidate.source, terms=terms)
