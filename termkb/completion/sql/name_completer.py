"""Matches typed text against the names that may stand at its position, and corrects typos."""

import math
import re
from functools import cache
from heapq import nlargest
from operator import attrgetter

from termkb.completion.repl_facts import NameCandidate, NameCompletions
from termkb.completion.sql.dialects import MYSQL
from termkb.completion.sql.join_conditions import find_join_conditions
from termkb.completion.sql.lexer import CURSOR, quote_name
from termkb.completion.sql.name_choices import Choice, NameChoices, SessionHabits
from termkb.completion.sql.name_resolver import NameResolver
from termkb.completion.sql.statement import Reference, Role
from termkb.text.edit_distance import ErrorModel

_MAX_CANDIDATE_COUNT = 12
#: The weight of all unknown names, and the fraction of them that starts with one more letter.
_UNKNOWN_WEIGHT, _LETTER_FRACTION = 6.0, 0.15
_MIN_CORRECTED_LENGTH = 3
_INCOMPLETE_NAME_COST = 1.5
#: The cost of the least likely single edit. From `_LONG_NAME_LENGTH` on, two edits are allowed.
_MAX_EDIT_COST, _MAX_LONG_NAME_COST, _LONG_NAME_LENGTH = 10.0, 14.0, 8
#: The probability of a typo, if nothing matches: with exhaustive choices, and without.
_TYPO_PROBABILITY, _UNCERTAIN_TYPO_PROBABILITY = 0.8, 0.1
#: The right side of a comparison is mostly a literal.
_COMPARISONS, _COMPARED_COLUMN_PROBABILITY = ("=", "<", ">", "like", "between"), 0.1
#: The probability that a keyword follows a space, and not a symbol or an alias.
_KEYWORD_PROBABILITY = 0.7
_JOIN_PROBABILITY = 0.85
#: The share of the order `referencing = referenced`.
_USUAL_ORDER_FRACTION = 0.7
_CONDITION_START = r"(?is).*\b(?:on|and)\s+"


def complete_reference(
    text: str, reference: Reference, resolver: NameResolver, habits: SessionHabits
) -> NameCompletions:
    """Return the names for `reference`, which ends at the cursor at the end of `text`."""
    last = reference.parts[-1]
    typed = last.name.removesuffix(CURSOR) if last.is_quoted else text[last.start :]
    if last.start == len(text) and text[-1:] not in (" ", "(", ",", ".", "=", "<", ">", ""):
        return NameCompletions(last.start, ())  # it would be joined to a literal or a bracket
    habits = habits.apply_style(text)
    choices = NameChoices(resolver, reference, habits, lambda index: index.find_by_prefix(typed))
    is_exhaustive = choices.is_exhaustive()
    matches = [
        choice
        for choice in choices.list_choices()
        if _starts_with(choice.name, typed, reference)
        and not (choice.needs_prefix and not typed)
        and not (choice.is_keyword and last.is_quoted)
    ]
    if matches:
        unknown_weight = 0 if is_exhaustive else _UNKNOWN_WEIGHT * _LETTER_FRACTION ** len(typed)
        total_weight = sum(choice.weight for choice in matches) + unknown_weight
        if not typed and reference.role in (Role.KEYWORD, Role.OPEN):
            total_weight /= _KEYWORD_PROBABILITY
            if habits.has_uppercase_keywords:
                matches = [choice._replace(text=choice.text.upper()) for choice in matches]
        if not typed and len(reference.parts) == 1 and reference.previous_word in _COMPARISONS:
            total_weight /= _COMPARED_COLUMN_PROBABILITY
        matches = [choice._replace(weight=choice.weight / total_weight) for choice in matches]
    else:
        probability = _TYPO_PROBABILITY if is_exhaustive else _UNCERTAIN_TYPO_PROBABILITY
        matches = find_similar_choices(typed, reference, resolver, habits, probability)
    probabilities: dict[tuple[str, str], float] = {}
    for choice in nlargest(_MAX_CANDIDATE_COUNT, matches, key=attrgetter("weight")):
        key = _spell_choice(choice, typed, reference, resolver), choice.suffix
        probabilities[key] = probabilities.get(key, 0) + choice.weight
    candidates = [NameCandidate(name, p, suffix) for (name, suffix), p in probabilities.items()]
    if conditions := _complete_join(text, reference, resolver):
        scale = 1 - sum(condition.probability for condition in conditions)
        candidates = [item._replace(probability=scale * item.probability) for item in candidates]
    return NameCompletions(last.start, conditions + candidates)


def find_similar_choices(
    typed: str,
    reference: Reference,
    resolver: NameResolver,
    habits: SessionHabits,
    total_probability: float,
    *,
    is_complete: bool = False,
) -> list[Choice]:
    """Return the choices that `typed` may be a typo of. They share `total_probability`."""
    if len(typed) < _MIN_CORRECTED_LENGTH:
        return []
    choices = NameChoices(resolver, reference, habits, lambda index: index.find_similar(typed))
    if not (pool := choices.list_choices()):
        return []
    names = [choice.name.lower() for choice in pool]
    incomplete_cost = math.inf if is_complete else _INCOMPLETE_NAME_COST
    costs = _get_error_model().compute_costs(typed.lower(), names, incomplete_cost)
    max_cost = _MAX_EDIT_COST if len(typed) < _LONG_NAME_LENGTH else _MAX_LONG_NAME_COST
    matches = [
        choice._replace(weight=choice.weight * math.exp(-cost))
        for choice, cost in zip(pool, costs.tolist(), strict=True)
        if cost <= max_cost and not (is_complete and choice.suffix in ("(", "."))
    ]
    total_weight = sum(choice.weight for choice in matches)
    return [
        item._replace(weight=total_probability * item.weight / total_weight) for item in matches
    ]


def match_keyword_case(choice: Choice, typed: str) -> str:
    return choice.text.upper() if choice.is_keyword and typed.isupper() else choice.text


def _starts_with(name: str, typed: str, reference: Reference) -> bool:
    if reference.role is Role.COMMAND:  # `\dT` is not `\dt`
        return name.startswith(typed)
    return name.lower().startswith(typed.lower())


def _spell_choice(choice: Choice, typed: str, reference: Reference, resolver: NameResolver) -> str:
    """Return the text of `choice`, with the typed quotes and, where it is free, letter case."""
    dialect, text = resolver.schema.dialect, choice.text
    if reference.parts[-1].is_quoted:
        return quote_name(text, dialect, is_forced=True) if text == choice.name else text
    is_case_sensitive = reference.role is Role.TABLE and dialect is MYSQL
    if choice.is_keyword or is_case_sensitive or not text.lower().startswith(typed.lower()):
        return match_keyword_case(choice, typed)
    if text.startswith(typed) or text != choice.name:
        return text
    if typed.islower():
        return text.lower()
    return text.upper() if len(typed) > 1 and typed.isupper() else typed + text[len(typed) :]


def _complete_join(text: str, reference: Reference, resolver: NameResolver) -> list[NameCandidate]:
    """Return the rest of each join condition that starts with what is typed of the current one."""
    if reference.clause != "on" or not (match := re.match(_CONDITION_START, text)):
        return []
    typed, offset = text[match.end() :].lower(), reference.parts[-1].start - match.end()
    weight_by_sql: dict[str, float] = {}
    tables = resolver.list_own_tables(reference.scope_index)
    for condition in find_join_conditions(tables, resolver.schema):
        variants = {
            condition.format_sql(): condition.weight * _USUAL_ORDER_FRACTION,
            condition.swap_sides().format_sql(): condition.weight * (1 - _USUAL_ORDER_FRACTION),
        }
        if not any(sql in text for sql in variants):
            weight_by_sql |= {
                sql: w for sql, w in variants.items() if sql.lower().startswith(typed)
            }
    total_weight = max(sum(weight_by_sql.values()), 1 - _USUAL_ORDER_FRACTION if typed else 1)
    return [
        NameCandidate(sql[offset:], _JOIN_PROBABILITY * weight / total_weight)
        for sql, weight in weight_by_sql.items()
    ]


@cache
def _get_error_model() -> ErrorModel:
    return ErrorModel()
