"""Ryu and Kim: the input cost of Korean with five candidates."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from experiment_support import ExperimentContext, open_prose_model, print_table

from termkb.engine.prose.blocklist import Blocklist
from termkb.engine.prose.character_model import CharacterModel
from termkb.evaluation.bundle_scoring import EvaluationConfig, open_isolated_engine
from termkb.evaluation.metrics import InputCostMetrics, Metrics
from termkb.evaluation.word_evaluation import iter_words_with_context, record_input_cost
from termkb.text.tokenizer import END_TOKEN

HANGUL_PATTERN = re.compile("[가-힣]+")
PAPER_COST_BY_ORDER = {2: 0.75, 3: 0.66, 4: 0.66}
#: The test words have no typos.
NO_CORRECTION_WEIGHTS = {"rank.typing": 0, "rank.pairs": 0}
#: One extra, because the prefix itself is filtered out.
COMPLETION_COUNT = InputCostMetrics.CANDIDATE_COUNT + 1

#: The preceding text and the word of each example.
type TestSet = Sequence[tuple[str, str]]


def run_experiment(context: ExperimentContext) -> None:
    lines = context.read_corpus("papers/korean.txt.xz")
    lines += context.read_corpus("papers/korean_nsmc.txt.xz")
    training_lines = [line for index, line in enumerate(lines) if index % 20]
    test_set = [
        (before, word)
        for line in context.sample_lines(lines[::20], 500)
        for before, word in iter_words_with_context(line)
        if HANGUL_PATTERN.fullmatch(word)
    ]
    words = [word for line in training_lines for word in HANGUL_PATTERN.findall(line)]
    vocabulary = set(words)
    unseen_percentage = 100 * sum(word not in vocabulary for _, word in test_set) / len(test_set)
    print(
        f"{len(words):,} words, tested on {len(test_set):,},"
        f" of which {unseen_percentage:.1f}% are unseen\n"
    )

    recipe_options = {"letter_order": 1, "vocabulary_size": len(vocabulary)}
    path = context.ensure_bundle("korean-trie", words, None, order=1, **recipe_options)
    results: dict[str, tuple[float | None, Metrics]] = {
        "word trie": (0.71, _evaluate_trie(path, test_set))
    }
    for order, paper_cost in PAPER_COST_BY_ORDER.items():
        # With spaces between the characters, the trainer counts each character as a word.
        spaced_words = map(" ".join, words)
        path = context.ensure_bundle(
            f"korean-{order}", spaced_words, None, order=order, **recipe_options
        )
        results[f"character {order}-grams"] = paper_cost, _evaluate_character_model(path, test_set)

    path = context.ensure_bundle("korean-termkb", training_lines)
    results["termkb's defaults"] = None, _evaluate_engine(EvaluationConfig("prose", path), test_set)
    path = context.ensure_bundle(
        "korean-termkb-all", training_lines, vocabulary_size=len(vocabulary) * 2
    )
    config = EvaluationConfig("prose", path, NO_CORRECTION_WEIGHTS)
    results["termkb, every word, no corrections"] = None, _evaluate_engine(config, test_set)
    print_table(
        ["model", "paper", "cost", "writing", "selection", "deletion"],
        ((name, cost, *metrics.values()) for name, (cost, metrics) in results.items()),
        decimal_places=3,
    )


def _evaluate_trie(bundle_path: Path, test_set: TestSet) -> Metrics:
    with open_prose_model(bundle_path) as ngrams:

        def generate_words(prefix: str) -> list[str]:
            return [word for word, _ in ngrams.predict_tokens([], prefix, COMPLETION_COUNT)]

        return _evaluate_without_context(generate_words, test_set)


def _evaluate_character_model(bundle_path: Path, test_set: TestSet) -> Metrics:
    with open_prose_model(bundle_path) as ngrams:
        model = CharacterModel(ngrams, Blocklist(ngrams))
        return _evaluate_without_context(
            lambda prefix: model.generate_words(prefix, 0, COMPLETION_COUNT), test_set
        )


def _evaluate_without_context(
    generate_words: Callable[[str], Iterable[str]], test_set: TestSet
) -> Metrics:
    """Return the input cost for `generate_words`, which sees only the prefix of each word."""

    @cache
    def complete_prefix(prefix: str) -> list[str]:
        return [word for word in generate_words(prefix) if word not in (prefix, END_TOKEN)]

    cost = InputCostMetrics()
    for _, word in test_set:
        cost.record_word(word, complete_prefix)
    return cost.compute_metrics()


def _evaluate_engine(config: EvaluationConfig, test_set: TestSet) -> Metrics:
    cost = InputCostMetrics()
    with open_isolated_engine(config) as engine:
        for before, word in test_set:
            record_input_cost(cost, engine, before, word)
    return cost.compute_metrics()
