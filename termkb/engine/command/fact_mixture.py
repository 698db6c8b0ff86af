"""Interpolates the valid values of the word at the cursor with the statistical suggestions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from termkb.suggestion import GUESSING_SOURCES, Suggestion

#: The facts have at least this weight, however confident the history is.
MIN_FACT_WEIGHT = 0.05


class Fact(NamedTuple):
    """A valid value of the word at the cursor."""

    value: str
    #: Its probability among the facts.
    probability: float
    #: The suggestion that inserts it, with no probability yet.
    suggestion: Suggestion
    #: Whether the word goes on after it, as after `src/` or `--include=`.
    is_partial: bool = False


def mix_facts(
    text: str,
    suggestions: Sequence[Suggestion],
    words: Sequence[str],
    facts: Sequence[Fact],
    min_weight: float = MIN_FACT_WEIGHT,
) -> list[Suggestion]:
    """Return `suggestions`, in order, and then those of the other `facts`, as one distribution.

    `words` has the value that each suggestion gives the word at the cursor. The facts share the
    probability that the suggestions leave, or `min_weight` if that is more. A suggestion that
    starts with a fact is scaled by as much as that word's probability changes.
    """
    old_probabilities: dict[str, float] = {}
    for word, suggestion in zip(words, suggestions, strict=True):
        old_probabilities[word] = max(old_probabilities.get(word, 0), suggestion.probability)
    covered_mass = _sum_disjoint_words(old_probabilities)
    fact_weight = max(1 - covered_mass, min_weight)
    added_masses = {fact.value: fact_weight * fact.probability for fact in facts}
    history_scale = min((1 - sum(added_masses.values())) / (covered_mass or 1), 1)

    mixed: list[Suggestion] = []
    for word, suggestion in zip(words, suggestions, strict=True):
        scale = history_scale + added_masses.get(word, 0) / (old_probabilities[word] or 1)
        mixed.append(
            suggestion._replace(
                probability=min(scale * suggestion.probability, 1),
                landing=min(scale * suggestion.landing, 1),
            )
        )
    index_by_line = {item.apply(text).rstrip(): index for index, item in enumerate(mixed)}
    for value, _, created, is_partial in facts:
        if (index := index_by_line.get(created.apply(text).rstrip())) is None:
            probability = added_masses[value] + history_scale * old_probabilities.get(value, 0)
            landing = 0 if is_partial else added_masses[value]
            mixed.append(created._replace(probability=min(probability, 1), landing=landing))
        elif mixed[index].source in GUESSING_SOURCES:  # it is no longer a guess
            mixed[index] = mixed[index]._replace(source=created.source, terms=created.terms)
    return mixed


def _sum_disjoint_words(probabilities: Mapping[str, float]) -> float:
    """Return the total of `probabilities`, in which a word includes the words that extend it."""
    total, prefix = 0.0, None
    for word in sorted(probabilities):
        if prefix is None or not word.startswith(prefix):
            total += probabilities[word]
            prefix = word or None
    return min(total, 1)
