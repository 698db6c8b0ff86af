"""Redacts, for the log, the suggestions that were shown while a line was typed."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from termkb.history.entry import LoggedImpression, LoggedSuggestion
from termkb.keystrokes import Impression
from termkb.text.prefix_search import get_common_prefix_length
from termkb.text.tokenizer import tokenize_command

#: The accept target of each suggestion in an impression, in order.
IMPRESSION_TARGETS = ("1", "2", "3", "ghost")
_MAX_SUGGESTION_LENGTH = 200


class RedactedImpressions(NamedTuple):
    """The fields of a `LogEntry` that are derived from its impressions."""

    impressions: list[LoggedImpression]
    #: The token at the cursor in each suggestion that matched the line, and in each that did not.
    accepted_tokens: tuple[str, ...]
    ignored_tokens: tuple[str, ...]


def attribute_sources(
    impressions: Sequence[Impression], sources: Mapping[str, str]
) -> dict[str, str]:
    """Return `sources`, extended to all suggestions in `impressions`.

    A prefix of another suggestion, such as the ghost text's next word, gets the source of that
    suggestion. An unknown source is the empty string.
    """
    all_sources = dict(sources)
    for _, suggestions in impressions:
        for suggestion in suggestions:
            if suggestion and suggestion not in all_sources:
                extensions = (
                    text for text in suggestions if text in sources and text.startswith(suggestion)
                )
                all_sources[suggestion] = sources.get(next(extensions, ""), "")
    return all_sources


def redact_impressions(
    line: str,
    impressions: Sequence[Impression],
    sources: Mapping[str, str],
    select_loggable: Callable[[set[str]], set[str]],
) -> RedactedImpressions:
    """Return the `impressions` of `line` in their logged form.

    A suggestion that is a prefix of `line` is logged as its length, which reveals nothing more.
    Of the others, only those that `select_loggable` returns keep their text.
    """
    padded_line = line + " "
    # A suggestion for text that was later erased repeats or predicts that text.
    ignored_suggestions = {
        suggestion
        for typed_text, suggestions in impressions
        if padded_line.startswith(typed_text)
        for suggestion in suggestions
        if not padded_line.startswith(suggestion)
    }
    loggable_suggestions = select_loggable(ignored_suggestions)

    logged_impressions: list[LoggedImpression] = []
    accepted_tokens: dict[str, None] = {}  # dictionaries serve as ordered sets
    ignored_tokens: dict[str, None] = {}
    for typed_text, suggestions in impressions:
        is_line_prefix = padded_line.startswith(typed_text)
        logged_suggestions: list[LoggedSuggestion] = []
        for suggestion in suggestions:
            source = sources.get(suggestion, "")
            if not suggestion:
                logged_suggestions.append(())
            elif padded_line.startswith(suggestion):
                start = get_common_prefix_length(typed_text, suggestion)
                logged_suggestions.append((source, min(len(suggestion), len(line))))
                accepted_tokens[_get_token_at_cursor(padded_line, start)] = None
            elif is_line_prefix and suggestion in loggable_suggestions:
                start = get_common_prefix_length(typed_text, suggestion)
                suffix = suggestion[start : start + _MAX_SUGGESTION_LENGTH]
                logged_suggestions.append((source, start, suffix))
                ignored_tokens[_get_token_at_cursor(suggestion, start)] = None
            else:
                logged_suggestions.append((source,))
        # Without a position in the line, an impression needs more than sources to be of use.
        min_item_count = 1 if is_line_prefix else 2
        if any(len(logged) >= min_item_count for logged in logged_suggestions):
            text_length = len(typed_text) if is_line_prefix else None
            logged_impressions.append((text_length, logged_suggestions))
    return RedactedImpressions(
        logged_impressions,
        tuple(token for token in accepted_tokens if token),
        tuple(token for token in ignored_tokens if token and token not in accepted_tokens),
    )


def extract_alphanumeric_words(text: str) -> set[str]:
    """Return the runs of letters and of digits in `text`, in lower case."""
    tokens = (token.lstrip("-_") for token in tokenize_command(text.lower()))
    return {token for token in tokens if token.isalnum()}


def reconstruct_suggested_line(line: str, suggestion: LoggedSuggestion) -> str | None:
    """Return the text that accepting `suggestion` would have left, or None if it was redacted."""
    match suggestion:
        case [_, offset, *suffix]:
            return line[:offset] + "".join(suffix)
    return None


def _get_token_at_cursor(line: str, cursor: int) -> str:
    """Return the token of `line` that the engine ranks at `cursor`: the open one, or the next."""
    word_start = max(line.rfind(" ", 0, cursor) + 1, cursor - _MAX_SUGGESTION_LENGTH)
    word = line[word_start : cursor + _MAX_SUGGESTION_LENGTH].split(" ", 1)[0]
    token_end = word_start
    for token in tokenize_command(word):
        token_end += len(token)
        is_extensible = token[-1].isalnum() or token[-1] in "-_"
        if token_end > cursor or (token_end == cursor and is_extensible):
            return token
    return line[cursor : cursor + 1]
