"""Combines the sources that look up names: the older history, the screen, this line."""

from collections.abc import Sequence

from termkb.engine.command.profile_state import ProfileState
from termkb.engine.command.prompt_state import PromptState
from termkb.engine.command.sources.line_names import find_line_name_candidates
from termkb.engine.command.token_cursor import TokenCursor
from termkb.suggestion import Source
from termkb.text.tokenizer import tokenize_command

#: The candidates of these sources may be several tokens long.
NAME_SOURCES = (Source.OLDER_HISTORY, Source.SCREEN, Source.CURRENT_TEXT)
#: Below this novelty, no older line would be probable enough to be shown.
_MIN_LOOKUP_NOVELTY = 0.25


def collect_name_candidates(
    cursor: TokenCursor,
    prompt: PromptState,
    state: ProfileState,
    novelty: float,
    *,
    is_prose: bool,
    is_recent_line_prefix: bool,
) -> dict[str, dict[str, float]]:
    """Return the candidates of each of `NAME_SOURCES`, with their probability masses.

    `novelty` is the probability that the recent history does not predict the token.
    """
    is_novel = novelty > _MIN_LOOKUP_NOVELTY
    older = {}
    # An older line with the same prefix outweighs a token from an unrelated recent line.
    if is_novel or not is_recent_line_prefix:
        older = state.find_older_candidates(cursor, include_words=is_novel)
    screen = prompt.screen_words.get_candidates(cursor) if cursor.prefix or not is_prose else {}
    line_names = find_line_name_candidates(cursor) if cursor.prefix and not is_prose else {}

    name_weight = novelty
    typed_words: Sequence[str] = ()
    if screen and cursor.is_after_space:
        name_weight = novelty * state.priors.estimate_name_probability(cursor.context)
        typed_words = cursor.context_text.split()
    return {
        Source.OLDER_HISTORY: _scale_odds(older, max(novelty, _MIN_LOOKUP_NOVELTY), typed_words),
        Source.SCREEN: _scale_odds(screen, name_weight, typed_words),
        Source.CURRENT_TEXT: _scale_odds(line_names, novelty, ()),
    }


def is_existing_name(
    cursor: TokenCursor, prompt: PromptState, state: ProfileState, *, is_complete: bool
) -> bool:
    """Return whether the prefix starts a valid argument, a screen word or an older line.

    If `is_complete`, the prefix must be the whole first token of that name.
    """
    lookups = [prompt.screen_words.get_candidates, state.find_older_candidates]
    names = (name for find_candidates in lookups for name in find_candidates(cursor))
    if any(not is_complete or tokenize_command(name)[0] == cursor.prefix for name in names):
        return True
    return bool(prompt.arguments and prompt.arguments.is_valid_word(cursor.text, is_complete))


def _scale_odds(
    odds_by_name: dict[str, float], weight: float, excluded_names: Sequence[str]
) -> dict[str, float]:
    return {
        name: weight * odds
        for name, odds in odds_by_name.items()
        if name.strip() not in excluded_names
    }
