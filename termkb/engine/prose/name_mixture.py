"""Mixes the names of the prompt's context into the prose model's suggestions."""

from termkb.engine.prose.context_names import ContextNames, NameMatch
from termkb.engine.prose.name_distribution import is_plain_word
from termkb.engine.prose.score_terms import scale_suggestions
from termkb.engine.prose.word_cursor import WordCursor
from termkb.suggestion import Suggestion

#: The odds factor of a name that also matches text before the open word, such as `src/`.
_HEAD_MATCH_FACTOR = 1e4
#: The same for a name in a code span.
_CODE_SPAN_FACTOR = 10
#: The probability of any text as the start of a name that is in no source.
_MIN_TYPED_MASS = 1e-12


def add_context_names(
    names: ContextNames,
    text: str,
    cursor: WordCursor,
    suggestions: list[Suggestion],
    typed_mass: float,
) -> tuple[list[Suggestion], float]:
    """Return `suggestions` and the `names` that complete `text`, and the open word's probability.

    `typed_mass` is that probability without the names.
    """
    matches, other_probability = names.find_matches(text)
    word_start = len(text) - len(cursor.typed)
    is_in_code = bool(cursor.before.count("`") % 2)
    may_start_word = cursor.separator == "" or (text.endswith("`") and is_in_code)
    matches = [match for match in matches if match.start < word_start or may_start_word]
    if not matches:
        return suggestions, typed_mass
    masses = [
        match.probability
        * (_HEAD_MATCH_FACTOR if match.start < word_start else _CODE_SPAN_FACTOR**is_in_code)
        for match in matches
    ]
    other_mass = other_probability * max(typed_mass, _MIN_TYPED_MASS)
    total_mass = other_mass + sum(masses)
    if names.is_subject_start(text):
        suggestions = []
    merged = {
        suggestion.apply(text): suggestion
        for suggestion in scale_suggestions(suggestions, other_mass / total_mass)
    }
    for match, mass in zip(matches, masses, strict=True):
        name = _format_name(match, text, cursor, is_in_code)
        terms = ((match.source, match.probability),)
        suggestion = Suggestion(match.start, name, 0, match.source, terms)
        suggestion = merged.get(line := suggestion.apply(text), suggestion)
        merged[line] = suggestion._replace(probability=suggestion.probability + mass / total_mass)
    return list(merged.values()), total_mass


def _format_name(match: NameMatch, text: str, cursor: WordCursor, is_in_code: bool) -> str:
    """Return the name as it is inserted. Only a plain word takes the typed letter case."""
    name, typed = match.name, text[match.start :]
    if typed and is_plain_word(name):
        name = cursor.format_word(name[0].lower() + name[1:] if typed.islower() else name)
    return name if is_in_code or name.endswith("/") else f"{name} "
