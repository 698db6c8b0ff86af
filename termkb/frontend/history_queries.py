"""The engine's side of the dialogs. These functions run where the engine does."""

from termkb.frontend.dialogs import DialogRequest
from termkb.frontend.key_recorder import TextEdit
from termkb.frontend.suggestion_set import SuggestionSet
from termkb.suggestion import Source, Suggestion
lazy from termkb.engine.command.destructive.classifier import extends_operation
lazy from termkb.engine.engine import Engine

_MAX_MATCH_COUNT = 30
_MAX_SEARCHED_LINE_COUNT = 100_000


def answer_dialog_request(engine: Engine, text: str, request: DialogRequest) -> SuggestionSet:
    """Return the response that the dialog of `request` expects, for the input line `text`."""
    if request.kind == "search":
        return SuggestionSet(text, slots=_search_history(engine, text))
    source_lines = tuple(find_source_line(engine, line) for line in request.suggested_lines)
    return SuggestionSet(text, source_lines=source_lines)


def find_source_line(engine: Engine, suggested_line: str) -> str:
    """Return the history line that `suggested_line` came from, or "" if there is none.

    That is an equal line, or else the latest one that starts with it or has its last word.
    """
    if not (prefix := suggested_line.strip()):
        return ""
    last_word = prefix.split()[-1]
    lines = engine.history(_MAX_SEARCHED_LINE_COUNT, containing=last_word)
    if prefix in lines:
        return prefix
    prefix_matches = [line for line in lines if line.strip().startswith(prefix)]
    # The last word may have been learned as an argument of another command.
    matches = prefix_matches or [line for line in lines if last_word in line.split()]
    return matches[-1] if matches else ""


def _search_history(engine: Engine, text: str) -> tuple[Suggestion, ...]:
    """Return the matches for `text`, each as a replacement of the whole line, best first."""
    has_query = bool(text.strip())
    matches = (
        Suggestion(
            0,
            match.line,
            source=Source.HISTORY,
            is_destructive=extends_operation("", match.line, engine.profile),
        )
        for match in engine.search_history(text, _MAX_MATCH_COUNT)
        if TextEdit.from_texts(text, match.line).is_typeable
    )
    # As with suggestions, a destructive line never appears before anything is typed.
    return tuple(match for match in matches if has_query or not match.is_destructive)
