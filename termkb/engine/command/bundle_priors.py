"""The bundle's n-gram model of a profile's commands, which predicts without any history."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

from termkb.bundle.binary_format import UNKNOWN_ID
from termkb.bundle.reader import Bundle
from termkb.engine.command.continuation_tree import Continuation
from termkb.engine.command.token_cursor import TokenCursor
from termkb.engine.command.typo_index import TypoIndex
from termkb.text.edit_distance import ErrorModel
from termkb.text.tokenizer import END_TOKEN, UNKNOWN_TOKEN, tokenize_command

#: An unseen context backs off to the unigram distribution.
UNIGRAM_CONTEXT = (UNKNOWN_TOKEN,)
_MAX_CONTEXT_TOKEN_COUNT = 4
_TYPO_INDEX_WORD_COUNT = 3000
_KNOWN_COMMAND_COUNT = 200
_MAX_EXTENSION_TOKEN_COUNT = 8
_MIN_EXTENSION_PROBABILITY = 0.03
#: The training text is documentation, which is more predictable than real command lines.
_SUCCESSOR_DISCOUNT = 0.85
#: A continuation is no candidate of its own if this fraction of it extends to the next token.
_CERTAIN_SUCCESSOR_FRACTION = 0.9
_MIN_TRAILING_SPACE_PROBABILITY = 0.6
_MIN_LIFT, _MAX_LIFT = 0.01, 30


class BundlePriors:
    """Token probabilities from the bundle. They are neutral if it has no model for `profile`."""

    def __init__(self, bundle: Bundle, profile: str) -> None:
        self._model = bundle.get_model(profile) if profile != "prose" else None
        self.is_shell = profile == "shell"
        self._is_case_insensitive = profile == "sql"
        #: Whether the user writes case-insensitive keywords in uppercase.
        self.prefers_uppercase = True

    def predict_tokens(self, cursor: TokenCursor, limit: int) -> dict[str, float]:
        """Return up to `limit` tokens that start with the prefix, with their probabilities."""
        if self._model is None:
            return {}
        predictions = self._model.predict_tokens(
            self._fold_context(cursor.context), self._fold_case(cursor.prefix), limit
        )
        return {
            cased_token: probability
            for token, probability in predictions
            if (cased_token := self._apply_case(token, cursor)).startswith(cursor.prefix)
        }

    def get_probabilities(self, cursor: TokenCursor, tokens: Sequence[str]) -> Sequence[float]:
        """Return the probability of each of `tokens` in the cursor's context."""
        if self._model is None:
            return [0.0] * len(tokens)
        if not self._is_case_insensitive:
            return self._model.get_probabilities(cursor.context, tokens)
        probabilities = self._model.get_probabilities(
            self._fold_context(cursor.context), [token.lower() for token in tokens]
        )
        return [
            probability * (token == self._apply_case(token, cursor))
            for token, probability in zip(tokens, probabilities, strict=True)
        ]

    def compute_lifts(self, cursor: TokenCursor, tokens: Sequence[str]) -> list[float]:
        """Return each token's contextual over unigram probability. Unknown tokens share one id."""
        if (model := self._model) is None:
            return [1.0] * len(tokens)
        contextual = model.get_distribution(
            model.encode_context(self._fold_context(cursor.context))
        )
        lifts = []
        for token in tokens:
            token_id = model.vocabulary.find_key_id(self._fold_case(token))
            lift = contextual.item(token_id) / (model.unigrams.item(token_id) + 1e-9)
            lifts.append(min(max(lift, _MIN_LIFT), _MAX_LIFT))
        return lifts

    def get_prefix_mass(self, cursor: TokenCursor) -> float:
        """Return the probability that the next token starts with the cursor's prefix."""
        if self._model is None:
            return 0.0
        return self._model.get_prefix_mass(
            self._fold_context(cursor.context), self._fold_case(cursor.prefix)
        )

    def extend_token(
        self, cursor: TokenCursor, first_token: str, probability: float
    ) -> Iterator[Continuation]:
        """Yield `first_token`, which has `probability`, extended greedily by its successors."""
        model, text = self._model, first_token
        context = self._fold_context([*cursor.context, first_token])
        context_ids = model.encode_context(context) if model else ()
        for _ in range(_MAX_EXTENSION_TOKEN_COUNT):
            if model is None or not (successors := model.get_top_successors(context_ids)):
                break
            step_probability, token_id = successors[0]
            token = model.vocabulary.words[token_id]
            discount = 1 if token == " " else _SUCCESSOR_DISCOUNT
            next_probability = probability * step_probability * discount
            if next_probability < _MIN_EXTENSION_PROBABILITY or token in (END_TOKEN, UNKNOWN_TOKEN):
                break
            # Paths in documentation are mostly absolute, but paths that users type are not.
            if token == "/" and text.endswith(" "):
                break
            if token[-1].isdigit() and cursor.is_in_number:
                break
            if next_probability < _CERTAIN_SUCCESSOR_FRACTION * probability:
                yield Continuation(text, probability, probability - next_probability, first_token)
            text, probability = text + self._apply_case(token, cursor), next_probability
            context_ids = model.truncate_context((*context_ids, token_id))
        yield Continuation(text, probability, probability, first_token)

    def estimate_name_probability(self, context: Sequence[str]) -> float:
        """Return the probability that a user-defined name follows `context`.

        The training text has placeholders at such positions, which count as unknown tokens.
        """
        if self._model is None:
            return 1.0
        context_ids = self._model.encode_context(self._fold_context(context))
        return min(4 * self._model.get_distribution(context_ids).item(UNKNOWN_ID) + 0.01, 1)

    def is_followed_by_space(self, cursor: TokenCursor) -> bool:
        """Return whether a space usually follows the cursor's prefix as a complete token."""
        next_cursor = TokenCursor("", [*cursor.context, cursor.prefix], "")
        return self.get_probabilities(next_cursor, [" "])[0] > _MIN_TRAILING_SPACE_PROBABILITY

    def is_known_command(self, token: str) -> bool:
        return token in self._frequent_commands

    def compute_line_prefix_probability(self, line_prefix: str) -> float:
        """Return the probability that a line starts with `line_prefix`."""
        if self._model is None:
            return 0.0
        *context, last_token = tokenize_command(self._fold_case(line_prefix))
        context_probability = math.prod(
            self._model.get_probabilities(context[:index], [token])[0]
            for index, token in enumerate(context)
        )
        return context_probability * self._model.get_prefix_mass(context, last_token)

    def find_typo_candidates(
        self, cursor: TokenCursor, *, is_complete: bool, error_model: ErrorModel
    ) -> list[str]:
        """Return the frequent tokens for which the cursor's prefix may be a typo."""
        prefix = self._fold_case(cursor.prefix)
        tokens = self._typo_index.find_candidates(
            prefix, is_complete=is_complete, error_model=error_model
        )
        return [self._apply_case(token, cursor) for token in tokens]

    @cached_property
    def _frequent_commands(self) -> set[str]:
        return set(self._list_top_tokens([], _KNOWN_COMMAND_COUNT))

    @cached_property
    def _typo_index(self) -> TypoIndex:
        return TypoIndex(self._list_top_tokens(UNIGRAM_CONTEXT, _TYPO_INDEX_WORD_COUNT))

    def _list_top_tokens(self, context: Sequence[str], limit: int) -> list[str]:
        predictions = self._model.predict_tokens(context, "", limit) if self._model else []
        return [token for token, _ in predictions]

    def _fold_case(self, text: str) -> str:
        return text.lower() if self._is_case_insensitive else text

    def _fold_context(self, context: Sequence[str]) -> Sequence[str]:
        if not self._is_case_insensitive:
            return context
        return [token.lower() for token in context[-_MAX_CONTEXT_TOKEN_COUNT:]]

    def _apply_case(self, token: str, cursor: TokenCursor) -> str:
        """Return `token` in the case of the prefix, or else of the line, or else of the history."""
        if not self._is_case_insensitive:
            return token
        sample = cursor.prefix or cursor.text.lstrip("( ")[:2]
        has_letters = sample.lower() != sample.upper()
        is_uppercase = sample.isupper() if has_letters else self.prefers_uppercase
        is_meta_command = cursor.text.startswith(("\\", "."))
        return token.upper() if is_uppercase and not is_meta_command else token.lower()
