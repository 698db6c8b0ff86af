"""Expands ranked first tokens into suggestions of several lengths, and merges duplicates."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from termkb.engine.command.bundle_priors import BundlePriors
from termkb.engine.command.continuation_tree import MIN_CANDIDATE_PROBABILITY, Continuation
from termkb.engine.command.sources.name_candidates import NAME_SOURCES
from termkb.engine.command.token_ranker import TokenQuery
from termkb.engine.ranker import Candidate
from termkb.suggestion import Source, Suggestion
from termkb.text.prefix_search import get_common_prefix_length
from termkb.text.quoting import cut_changed_syntax, cut_operators
from termkb.text.shell_lexer import parse_line
from termkb.text.tokenizer import END_TOKEN, tokenize_command

#: A less probable token is not extended with the bundle's n-grams.
_MIN_EXTENDED_TOKEN_PROBABILITY = 0.06


def expand_candidates(
    query: TokenQuery, candidates: Sequence[Candidate], priors: BundlePriors
) -> list[Suggestion]:
    """Return the suggestions that start with one of `candidates`, cut before unsafe syntax."""
    start, before = query.cursor.start, query.cursor.context_text
    intact: list[Suggestion] = []
    truncated: list[Suggestion] = []
    for continuation, candidate in _generate_continuations(query, candidates, priors):
        text = _cut_unsafe_syntax(before, continuation, candidate.source, is_shell=priors.is_shell)
        if text.strip():
            suggestion = Suggestion(
                start,
                text,
                continuation.probability,
                candidate.source,
                candidate.terms,
                continuation.stop_probability,
            )
            (intact if text == continuation.text else truncated).append(suggestion)
    # Several continuations may be cut to one text, which is at least as probable as each.
    truncated.sort(key=attrgetter("probability"))
    truncated_by_text = {suggestion.text: suggestion for suggestion in truncated}
    for suggestion in intact:
        truncated_by_text.pop(suggestion.text, None)
    return [*intact, *truncated_by_text.values()]


def merge_duplicates(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    """Merge the `suggestions` of different sources that have equal text, adding probabilities."""
    merged: dict[tuple[int, str], Suggestion] = {}
    for suggestion in suggestions:
        key = suggestion.start, suggestion.text.rstrip()
        duplicate = merged.get(key)
        if duplicate and duplicate.source == suggestion.source:
            # One source's text with and without a trailing space remains two suggestions.
            key = suggestion.start, suggestion.text + END_TOKEN
        elif duplicate:
            suggestion = max(duplicate, suggestion, key=attrgetter("probability"))._replace(
                probability=min(duplicate.probability + suggestion.probability, 1),
                landing=duplicate.landing + suggestion.landing,
            )
        merged[key] = suggestion
    return list(merged.values())


def _cut_unsafe_syntax(
    before: str, continuation: Continuation, source: str, *, is_shell: bool
) -> str:
    """Return the prefix of `continuation` that adds no unintended syntax after `before`."""
    text = continuation.text
    if continuation.source_line:
        text = cut_changed_syntax(
            before, text, continuation.source_line, continuation.source_index, is_shell=is_shell
        )
    elif is_shell and source not in NAME_SOURCES:  # n-grams do not track open quotes
        text = cut_operators(before, text)
    if is_shell and text.endswith("\\") and parse_line(before + text).has_open_escape:
        return text[:-1]
    return text


def _generate_continuations(
    query: TokenQuery, candidates: Sequence[Candidate], priors: BundlePriors
) -> Iterator[tuple[Continuation, Candidate]]:
    """Yield each continuation with the candidate that it extends."""
    candidate_by_token = {
        candidate.word: candidate
        for candidate in candidates
        if candidate.probability >= MIN_CANDIDATE_PROBABILITY and candidate.word != END_TOKEN
    }
    history_tokens = {
        token: candidate.probability
        for token, candidate in candidate_by_token.items()
        if candidate.source == Source.HISTORY
    }
    if history_tokens:
        for continuation in query.prompt.continuation_search.find_continuations(
            query.neighborhood, query.interpolation_weights, history_tokens
        ):
            yield continuation, candidate_by_token[continuation.first_token]
    for token, candidate in candidate_by_token.items():
        if token in history_tokens:
            continue
        probability = candidate.probability
        if candidate.source in NAME_SOURCES or probability < _MIN_EXTENDED_TOKEN_PROBABILITY:
            yield Continuation(token, probability, probability, token), candidate
        else:
            for continuation in priors.extend_token(query.cursor, token, probability):
                yield continuation, candidate
    names = [candidate for candidate in candidates if candidate.source in NAME_SOURCES]
    if len(names) > 1 and (prefix := _find_common_token_prefix(names)):
        total_probability = sum(candidate.probability for candidate in names)
        yield Continuation(prefix, total_probability, 0, prefix), names[0]


def _find_common_token_prefix(candidates: Sequence[Candidate]) -> str:
    """Return the longest common prefix of `candidates` that ends at a token boundary."""
    token_lists = [tokenize_command(candidate.word) for candidate in candidates]
    first, last = min(token_lists), max(token_lists)
    return "".join(first[: get_common_prefix_length(first, last)])
