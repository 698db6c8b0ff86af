"""Corrects typos on a command line with a noisy channel: `git comit`, `gti status`, `cd..`."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from termkb.engine.command.bundle_priors import BundlePriors
from termkb.engine.command.knn_scorer import KnnScorer
from termkb.engine.command.profile_state import ProfileState
from termkb.engine.command.prompt_state import PromptState
from termkb.engine.command.sources.name_candidates import is_existing_name
from termkb.engine.command.token_cursor import TokenCursor
from termkb.engine.command.token_ranker import TokenRanker
from termkb.engine.command.typo_index import INCOMPLETE_TOKEN_COST, get_max_typo_cost
from termkb.engine.ranker import Candidate, Ranker, create_predictor, create_source
from termkb.suggestion import Source, Suggestion
from termkb.text.quoting import is_inside_quotes
from termkb.text.tokenizer import tokenize_command

#: The name of the predictor for a token's prior probability, as `--explain` prints it.
_CONTEXT_TERM = "context"
_MAX_CHECKED_TOKEN_COUNT = 12
_MIN_CORRECTION_PROBABILITY = 0.12
#: A shorter token is corrected only at a command position.
_MIN_ARGUMENT_LENGTH = 3
#: As a negative log probability. Names are abbreviated on purpose, so no omission is cheaper.
_MIN_EDIT_COST = 4
#: The prior probability of a token that the history has only in other contexts.
_HISTORY_TOKEN_PRIOR = 2e-4
_OMITTED_SPACE_PROBABILITY = 0.01
_UNSEEN_LINE_PREFIX_PROBABILITY = 1e-7
_MAX_COMMAND_LENGTH = 10
#: This excludes numbers, hashes and short options: nearly all are one edit from another one.
_CORRECTABLE_TOKEN = re.compile(r"(?<![^\W_])(?:--)?[^\W\d_]{2,}(?!\d)|(?<=\w)[-_][^\W\d_]{3,}")


class CorrectionQuery(NamedTuple):
    """The hypotheses for one typed token."""

    #: Under `_CONTEXT_TERM`: each candidate's prior probability in the token's context.
    proposals: dict[str, dict[str, float]]
    #: The probability of the typed token, given each candidate.
    likelihoods: dict[str, float]
    #: The joint probability that the token is typed and is no typo.
    no_typo_mass: float


class CommandCorrector:
    """The corrector for one prompt. It caches its result for each token."""

    def __init__(
        self, token_ranker: TokenRanker, profile_state: ProfileState, prompt: PromptState
    ) -> None:
        self._token_ranker = token_ranker
        self._state = profile_state
        self._prompt = prompt
        self._correction_cache: dict[tuple[str, bool], list[Candidate]] = {}
        self._prediction_cache: dict[str, tuple[dict[str, float], float]] = {}
        # Caching bound methods would create a reference cycle.
        self._estimate_omitted_space = cache(
            partial(_estimate_omitted_space, prompt, profile_state.priors)
        )
        self._is_known_token = cache(partial(_is_known_token, prompt.knn_scorer))
        self._ranker = Ranker[CorrectionQuery](
            sources={Source.CORRECTION: create_source(_CONTEXT_TERM)},
            predictors={_CONTEXT_TERM: create_predictor(_CONTEXT_TERM)},
            factors={Source.CORRECTION: _get_likelihoods},
            get_residual_mass=lambda query, _: query.no_typo_mass,
            weights=token_ranker.weights | {_CONTEXT_TERM: 1},
        )

    def find_corrections(self, text: str, *, is_submitted: bool = False) -> Iterator[Suggestion]:
        """Yield corrections of `text`. Unless `is_submitted`, its last token may be a prefix."""
        if not self._token_ranker.weights[Source.CORRECTION] or not text.isprintable():
            return
        yield from self._find_omitted_spaces(text)
        end = len(text)
        for token in reversed(tokenize_command(text)[-_MAX_CHECKED_TOKEN_COUNT:]):
            start, is_complete = end - len(token), is_submitted or end < len(text)
            if (
                _CORRECTABLE_TOKEN.match(text, start)
                and not self._is_known_token(token, is_complete)
                and not is_inside_quotes(text[:start], is_shell=self._state.priors.is_shell)
            ):
                for candidate in self._correct_last_token(text[:end], is_complete):
                    yield Suggestion(
                        start,
                        candidate.word + text[end:],
                        candidate.probability,
                        candidate.source,
                        candidate.terms,
                    )
            end = start

    def _correct_last_token(self, text: str, is_complete: bool) -> list[Candidate]:
        key = text, is_complete
        if key not in self._correction_cache:
            cursor = TokenCursor.from_text(text)
            self._correction_cache[key] = self._rank_corrections(cursor, is_complete)
        return self._correction_cache[key]

    def _rank_corrections(self, cursor: TokenCursor, is_complete: bool) -> list[Candidate]:
        """Return the probable corrections of the cursor's prefix, most probable first."""
        if len(cursor.prefix) < _MIN_ARGUMENT_LENGTH and not cursor.is_at_command_position:
            return []
        if is_existing_name(cursor, self._prompt, self._state, is_complete=is_complete):
            return []
        if not (tokens := self._find_candidate_tokens(cursor, is_complete)):
            return []
        priors, novelty = self._compute_priors(cursor, tokens)
        query = CorrectionQuery(
            {_CONTEXT_TERM: priors},
            self._compute_likelihoods(cursor.prefix, tokens, is_complete),
            novelty * self._state.estimate_new_token_probability(cursor, is_complete=is_complete),
        )
        return [
            candidate
            for candidate in self._ranker.rank_candidates(query)
            if candidate.probability >= _MIN_CORRECTION_PROBABILITY
        ]

    def _find_candidate_tokens(self, cursor: TokenCursor, is_complete: bool) -> list[str]:
        """Return the tokens of the history and the bundle that resemble the cursor's prefix."""
        typed = cursor.prefix
        similar_tokens = [
            *self._prompt.typo_index.find_candidates(
                cursor.prefix, is_complete=is_complete, error_model=self._state.error_model
            ),
            *self._state.priors.find_typo_candidates(
                cursor, is_complete=is_complete, error_model=self._state.error_model
            ),
        ]
        tokens = _filter_letter_variants(dict.fromkeys(similar_tokens), typed, is_complete)
        # A singular is no typo for its plural, or the reverse, as in `for price in prices`.
        if is_complete and self._state.get_english_probability(typed):
            return [token for token in tokens if token != f"{typed}s" and f"{token}s" != typed]
        return tokens

    def _compute_priors(
        self, cursor: TokenCursor, tokens: Sequence[str]
    ) -> tuple[dict[str, float], float]:
        """Return the probabilities of `tokens` given only the context, and its novelty."""
        context_text = cursor.context_text
        if context_text not in self._prediction_cache:
            self._prediction_cache[context_text] = self._token_ranker.predict_history_tokens(
                TokenCursor(context_text, cursor.context, ""), self._prompt
            )
        history_probabilities, novelty = self._prediction_cache[context_text]
        bundle_probabilities = self._state.priors.get_probabilities(cursor, tokens)
        history_tokens = self._prompt.knn_scorer.index.token_ids
        priors = {}
        for token, bundle_probability in zip(tokens, bundle_probabilities, strict=True):
            backoff = bundle_probability / 2 + _HISTORY_TOKEN_PRIOR * (token in history_tokens)
            priors[token] = history_probabilities.get(token, 0) + novelty * backoff
        return priors, novelty

    def _compute_likelihoods(
        self, typed: str, tokens: Sequence[str], is_complete: bool
    ) -> dict[str, float]:
        """Return the probability of `typed` given each of `tokens`, or 0 above the cost limit."""
        costs = self._state.error_model.compute_costs(
            typed.lower(),
            [token.lower() for token in tokens],
            math.inf if is_complete else INCOMPLETE_TOKEN_COST,
        )
        max_cost = get_max_typo_cost(typed)
        return {
            token: math.exp(-max(cost, _MIN_EDIT_COST)) * (cost <= max_cost)
            for token, cost in zip(tokens, costs.tolist(), strict=True)
        }

    def _find_omitted_spaces(self, text: str) -> Iterator[Suggestion]:
        """Yield the corrections that insert a space into or after the first word of `text`."""
        if not (first_word := re.match(r"[a-z]\w+(?:-\w+)*", text)):
            return
        for index in range(2, min(first_word.end(), _MAX_COMMAND_LENGTH, len(text) - 1) + 1):
            command, rest = text[:index], text[index:]
            if rest[0] == " ":
                continue
            probability = self._estimate_omitted_space(command, tokenize_command(rest[:20])[0])
            if probability >= _MIN_CORRECTION_PROBABILITY:
                yield Suggestion(index, f" {rest}", probability, Source.CORRECTION)


def _get_likelihoods(query: CorrectionQuery, tokens: Sequence[str]) -> list[float]:
    return [query.likelihoods[token] for token in tokens]


def _is_known_token(scorer: KnnScorer, typed: str, is_complete: bool) -> bool:
    """Return whether a successful line has `typed`: as a token if `is_complete`, else a prefix."""
    index = scorer.index
    tokens = [typed] if is_complete else index.find_tokens_with_prefix(typed)[:3]
    token_ids = [index.token_ids[token] for token in tokens if token in index.token_ids]
    return any(scorer.successful_token_mask[token_id] for token_id in token_ids)


def _estimate_omitted_space(
    prompt: PromptState, priors: BundlePriors, command: str, next_token: str
) -> float:
    """Return the posterior probability that a space is missing between the two tokens."""
    if command not in prompt.knn_scorer.index.token_ids and not priors.is_known_command(command):
        return 0.0
    if next_token[0].isalnum() and len(next_token) < _MIN_ARGUMENT_LENGTH:
        return 0.0

    def compute_prior(line_prefix: str) -> float:
        history_probability = prompt.compute_line_prefix_probability(line_prefix)
        return history_probability + priors.compute_line_prefix_probability(line_prefix)

    typo_mass = _OMITTED_SPACE_PROBABILITY * compute_prior(f"{command} {next_token}")
    joined_mass = compute_prior(command + next_token)
    return typo_mass / (typo_mass + joined_mass + _UNSEEN_LINE_PREFIX_PROBABILITY)


def _filter_letter_variants(tokens: Iterable[str], typed: str, is_complete: bool) -> list[str]:
    """Return the `tokens` that differ from `typed` in letters, and not only in case or dashes."""
    dashes, lowercase = typed.removesuffix(typed.lstrip("-_")), typed.lower()
    compared_length = None if is_complete else len(lowercase)
    return [
        token
        for token in tokens
        if token.startswith(dashes)
        and token.removeprefix(dashes).isalpha()
        and token.lower()[:compared_length] != lowercase
    ]
