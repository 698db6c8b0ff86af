"""Cuts suggestions before their first invalid part, and merges those that become equal."""

from collections.abc import Callable, Iterable

from termkb.suggestion import Suggestion, sort_by_probability


def truncate_suggestions(
    text: str, suggestions: Iterable[Suggestion], find_limit: Callable[[Suggestion], int | None]
) -> list[Suggestion]:
    """Return `suggestions`, each cut at the line index that `find_limit` returns for it, if any.

    One that then adds nothing to `text` is dropped. A user who intends a cut suggestion has to
    stop at its limit, so its `landing` moves to the suggestion that ends there.
    """
    kept: list[Suggestion] = []
    truncated: list[Suggestion] = []
    for suggestion in suggestions:
        if (limit := find_limit(suggestion)) is None:
            kept.append(suggestion)
        elif limit > len(text) and not suggestion.corrects(text):
            truncated.append(suggestion._replace(text=suggestion.text[: limit - suggestion.start]))
    if not truncated:
        return kept
    index_by_line = {suggestion.apply(text): index for index, suggestion in enumerate(kept)}
    for suggestion in sort_by_probability(truncated):
        line = suggestion.apply(text)
        if (index := index_by_line.get(line)) is not None:
            landing = min(kept[index].landing + suggestion.landing, kept[index].probability)
            kept[index] = kept[index]._replace(landing=landing)
        elif line[len(text) :].strip():
            index_by_line[line] = len(kept)
            kept.append(suggestion)
    return kept
