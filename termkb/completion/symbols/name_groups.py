"""Combines the tables that have names for one position into one distribution."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from termkb.completion.providers.name_table import NameTable
from termkb.completion.repl_facts import NameCandidate
from termkb.suggestion import sort_by_probability

_MAX_CANDIDATE_COUNT = 8


class NameGroup(NamedTuple):
    table: NameTable
    #: Its weight among the groups that have a match.
    weight: float = 1.0
    #: Returns the text that follows a name.
    get_suffix: Callable[[str], str] = lambda _: ""


def complete_prefix(
    prefix: str, groups: Sequence[NameGroup], other_weight: float = 0.0
) -> list[NameCandidate]:
    """Return the most probable names of `groups` for `prefix`.

    `other_weight` is that of the names in no group. If it is 0 and no name starts with `prefix`,
    the result has corrections.
    """
    matches = [
        (group, completions)
        for group in groups
        if (completions := group.table.find_completions(prefix, _MAX_CANDIDATE_COUNT, {}, True))
    ]
    prefix_matches = [match for match in matches if match[1][0][0].startswith(prefix)]
    if prefix_matches or other_weight:
        matches = prefix_matches
    total_weight = other_weight + sum(group.weight for group, _ in matches)
    candidates: dict[str, NameCandidate] = {}
    for group, completions in matches:
        for name, probability, *_ in completions:
            candidate = candidates.get(name) or NameCandidate(name, 0, group.get_suffix(name))
            probability = candidate.probability + probability * group.weight / total_weight
            candidates[name] = candidate._replace(probability=probability)
    return sort_by_probability(candidates.values())[:_MAX_CANDIDATE_COUNT]
