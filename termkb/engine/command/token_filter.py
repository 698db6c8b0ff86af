"""Finds the candidate tokens that are invalid at the cursor, whatever their probability."""

from collections.abc import Iterable, Mapping

from termkb.engine.command.knn_scorer import SAME_TWO_TOKENS_LEVEL, Neighborhood
from termkb.engine.command.prompt_state import PromptState
from termkb.engine.command.token_cursor import TokenCursor
from termkb.engine.neighbors import is_word_token
from termkb.suggestion import Source


def find_invalid_tokens(
    cursor: TokenCursor,
    prompt: PromptState,
    neighborhood: Neighborhood,
    proposals: Mapping[str, Mapping[str, float]],
) -> set[str]:
    """Return the invalid `proposals`. A token that the history has in this context is valid."""
    history_tokens = proposals[Source.HISTORY]

    def find_unmatched(tokens: Iterable[str], match_level: int) -> set[str]:
        return prompt.knn_scorer.find_words_below_level(neighborhood, tokens, match_level)

    if cursor.is_after_closing_delimiter:
        unverified_words = {
            token
            for token in (*proposals[Source.BUNDLE], *proposals[Source.ENGLISH])
            if token not in history_tokens and is_word_token(token)
        }
        return unverified_words | find_unmatched(history_tokens, SAME_TWO_TOKENS_LEVEL)
    implausible = _find_implausible_tokens(cursor, history_tokens)
    return find_unmatched(implausible, SAME_TWO_TOKENS_LEVEL) if implausible else set()


def _find_implausible_tokens(cursor: TokenCursor, tokens: Iterable[str]) -> list[str]:
    """Return the `tokens` that rarely transfer to this context. A typed letter overrides this."""
    if not cursor.context or cursor.prefix not in ("", "-"):
        return []
    *earlier_tokens, last_token = cursor.context
    if cursor.prefix:
        is_inside_word = is_word_token(last_token)
        return [token for token in tokens if token.startswith("--")] if is_inside_word else []
    if last_token in "$*+\\":
        return list(tokens)
    if last_token != " ":
        return [token for token in tokens if token.startswith("-")]
    is_operand = bool(earlier_tokens) and earlier_tokens[-1] in "=<>+-*/"
    return [] if is_operand else [token for token in tokens if token in earlier_tokens]
