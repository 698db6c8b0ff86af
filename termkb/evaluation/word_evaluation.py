"""Query an engine for each word of a text, and record the results for the papers' metrics."""

import re
from collections.abc import Iterator

from termkb.engine.engine import Engine
from termkb.evaluation.metrics import InputCostMetrics, KeypadMetrics, RankMetrics, find_rank
from termkb.text.key_maps import is_on_keypad, to_keypad_digits
from termkb.text.tokenizer import is_unspaced

_LETTERS_PATTERN = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f]|['’](?=[^\W\d_]))*")
_KEYPAD_CANDIDATE_COUNT = 50
_PREDICTION_COUNT = 20


def iter_words_with_context(line: str) -> Iterator[tuple[str, str]]:
    """Yield the text before each word, and the word. An unspaced character is one word."""
    position = 0
    while match := _LETTERS_PATTERN.search(line, position):
        word = _extract_first_word(match[0])
        yield line[: match.start()], word
        position = match.start() + len(word)


def predict_words(engine: Engine, before: str, prefix: str, limit: int) -> dict[str, float]:
    """Return the candidates for the word typed as `prefix` after `before`, most probable first.

    Candidates that the strip would not display are included.
    """
    text = before + prefix
    probabilities: dict[str, float] = {}
    for candidate in engine.list_candidates(text, limit):
        line = candidate.apply(text)
        if line.startswith(before) and (match := _LETTERS_PATTERN.match(line, len(before))):
            probabilities.setdefault(_extract_first_word(match[0]), candidate.probability)
    return probabilities


def record_prediction_rank(metrics: RankMetrics, engine: Engine, before: str, word: str) -> None:
    """Record the rank of `word` among the predictions after `before`, ignoring case."""
    predictions = predict_words(engine, before, "", _PREDICTION_COUNT)
    probabilities = list(predictions.values())
    rank = find_rank(word.lower(), [prediction.lower() for prediction in predictions])
    expected_probability = probabilities[rank - 1] if rank else 0.0
    metrics.record_word(rank, expected_probability, max(probabilities, default=0.0))


def record_input_cost(metrics: InputCostMetrics, engine: Engine, before: str, word: str) -> None:
    """Record the cost of entering `word` after `before` with the engine's completions."""

    def complete_prefix(prefix: str) -> list[str]:
        completions = predict_words(engine, before, prefix, InputCostMetrics.CANDIDATE_COUNT)
        return [completion for completion in completions if completion != prefix]

    metrics.record_word(word, complete_prefix)


def record_keypad_rank(metrics: KeypadMetrics, engine: Engine, before: str, word: str) -> None:
    """Record the keypad rank of `word` after `before`, if a keypad can type it."""
    if is_on_keypad(word):
        metrics.record_word(len(word), find_keypad_rank(engine, before, word))


def find_keypad_rank(engine: Engine, before: str, word: str) -> int | None:
    """Return the rank of `word` after all its digits are typed, ignoring case."""
    suggestions = engine.keypad(before, to_keypad_digits(word), _KEYPAD_CANDIDATE_COUNT)
    lines = [_normalize_line(suggestion.apply(before).rstrip()) for suggestion in suggestions]
    return find_rank(_normalize_line(before + word), lines)


def _normalize_line(line: str) -> str:
    return line.lower().replace("’", "'")


def _extract_first_word(letters: str) -> str:
    """Return `letters` up to the first character of an unspaced script, or that character alone."""
    end = next((index for index, char in enumerate(letters) if is_unspaced(char)), len(letters))
    return letters[: end or 1]
