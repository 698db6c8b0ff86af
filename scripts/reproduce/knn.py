"""The k-NN paper: next-word prediction on Gulliver's Travels, by context window length."""

import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from experiment_support import ExperimentContext, open_prose_model, print_table

from termkb.arrays import FloatArray, IntArray
from termkb.bundle.ngram_model import ContextIds, NgramModel
from termkb.bundle.vocabulary import Vocabulary
from termkb.engine.neighbors import NeighborIndex
from termkb.evaluation.bundle_scoring import EvaluationConfig, open_isolated_engine
from termkb.evaluation.metrics import RankMetrics, compute_savings_percentage
from termkb.evaluation.word_evaluation import predict_words, record_prediction_rank

CORPUS_WORD_COUNT = 52_500
WINDOW_LENGTHS = (1, 2, 3, 4, 6, 8, 10)
MAX_WINDOW_LENGTH = max(WINDOW_LENGTHS)
#: As in TiMBL, k counts distinct distances, and all the neighbors at each of them vote.
K_VALUES = (1, 2, 3)
MIN_BACK_OFF_EXAMPLE_COUNT = 10

#: One row per context offset, one column per neighbor: 1 if it has the query's word at that offset.
type MatchMatrix = IntArray
#: The context words and the expected word of each example.
type TestSet = Sequence[tuple[Sequence[str], str]]


class PredictionResults:
    """The paper's metrics for one model. A word costs the letters typed until it ranks first."""

    def __init__(self) -> None:
        self.ranks = RankMetrics()
        self.cpu_seconds = 0.0
        self._letter_count = self._key_count = 0

    def record_keystrokes(self, word: str, predict_top_word: Callable[[str], str]) -> None:
        """Record the cost of `word`. `predict_top_word` returns the best word for a prefix."""
        prefix_lengths = (
            length for length in range(len(word)) if predict_top_word(word[:length]) == word
        )
        self._letter_count += len(word)
        self._key_count += next(prefix_lengths, len(word))

    def record_votes(
        self, word: str, vocabulary: Vocabulary, compute_votes: Callable[[], FloatArray]
    ) -> None:
        """Time `compute_votes`, and record the rank and the cost of `word` under its result."""
        start_time = time.process_time()
        votes = compute_votes()
        self.cpu_seconds += time.process_time() - start_time
        word_id = vocabulary.find_key_id(word)
        word_votes = votes[word_id] if word_id else 0
        rank = None
        if word_votes:  # ties are broken by vocabulary order
            rank = 1 + int((votes > word_votes).sum() + (votes[:word_id] == word_votes).sum())
        self.ranks.record_word(
            rank, float(word_votes / votes.sum()), float(votes.max() / votes.sum())
        )

        def predict_top_word(prefix: str) -> str:
            if not word_votes:
                return ""
            id_range = vocabulary.find_prefix_range(prefix)
            return vocabulary.words[int(id_range.start + votes[id_range].argmax())]

        self.record_keystrokes(word, predict_top_word)

    def compute_accuracy(self) -> float:
        return self.ranks.compute_metrics()["accuracy"] or 0.0

    def format_row(self, word_count: int) -> list[object]:
        metrics = self.ranks.compute_metrics()
        return [
            *(metrics[name] for name in ("accuracy", "proximity", "average_rank", "listed")),
            compute_savings_percentage(self._key_count, self._letter_count),
            f"{word_count / self.cpu_seconds:,.0f}",
        ]


class KnnPredictor:
    """The paper's voting schemes, over a `NeighborIndex` of the training text."""

    def __init__(self, words: Sequence[str]) -> None:
        self._neighbor_index = NeighborIndex()
        self._neighbor_index.add_lines([words])
        distinct_words = ["", *sorted(set(words))]
        self.vocabulary = Vocabulary(distinct_words, distinct_words)
        self._corpus_ids = np.array(list(map(self.vocabulary.find_key_id, words)))

    def find_neighbors(self, context: Sequence[str]) -> tuple[IntArray, MatchMatrix]:
        """Return the word id and the matches of each position that matches `context` anywhere."""
        corpus_length = len(self._corpus_ids)
        matches = np.zeros((MAX_WINDOW_LENGTH, corpus_length + MAX_WINDOW_LENGTH), np.int8)
        for offset, word in enumerate(reversed(context[-MAX_WINDOW_LENGTH:])):
            successors = self._neighbor_index.find_successors([word], np.zeros(1, bool))
            matches[offset, successors.positions + offset] = 1
        positions = np.flatnonzero(matches[:, :corpus_length].any(axis=0))
        return self._corpus_ids[positions], matches.take(positions, axis=1)

    def vote_by_window(
        self, word_ids: IntArray, matches: MatchMatrix, window_length: int, k: int
    ) -> FloatArray:
        """Return the votes for one window, in which words nearer the cursor have more weight."""
        offset_weights = np.arange(window_length, 0, -1, dtype=np.float32)
        similarities = offset_weights @ matches[:window_length]
        levels = np.flatnonzero(np.bincount(similarities.astype(int))[1:]) + 1
        if len(levels) < k:
            return self._count_votes(self._corpus_ids)
        return self._count_votes(word_ids[similarities >= levels[-k]])

    def vote_by_combination(self, word_ids: IntArray, matches: MatchMatrix, k: int) -> FloatArray:
        """Return the votes by Algorithm 1: each window's neighbors add their squared overlap."""
        overlaps = np.zeros(len(word_ids), np.int8)
        weights = np.zeros(len(word_ids))
        for window_length, row in enumerate(matches, 1):
            overlaps += row
            is_nearest = overlaps >= max(int(overlaps.max(initial=0)) - k + 1, 1)
            weights[is_nearest] += (overlaps[is_nearest] / window_length) ** 2
        if not weights.any():
            return self._count_votes(self._corpus_ids)
        return self._count_votes(word_ids, weights)

    def vote_by_back_off(self, word_ids: IntArray, matches: MatchMatrix) -> FloatArray:
        """Return the votes of the longest exact context that has enough examples."""
        exact_matches = np.logical_and.accumulate(matches, axis=0)
        usable_rows = [row for row in exact_matches if row.sum() >= MIN_BACK_OFF_EXAMPLE_COUNT]
        return self._count_votes(word_ids[usable_rows[-1]] if usable_rows else self._corpus_ids)

    def _count_votes(self, word_ids: IntArray, weights: FloatArray | None = None) -> FloatArray:
        return np.bincount(word_ids, weights, len(self.vocabulary))


def run_experiment(context: ExperimentContext) -> None:
    text = " ".join(context.read_corpus("papers/gulliver.txt.xz")).lower().replace("’", "")
    words = re.findall(r"[^\W\d_]+", re.sub(r"\d+", " num ", text))[:CORPUS_WORD_COUNT]
    training_words = words[: CORPUS_WORD_COUNT * 3 // 4]
    step = max(1, round(3 / context.sample_scale))
    test_set = [
        (words[index - MAX_WINDOW_LENGTH : index], words[index])
        for index in range(len(training_words), CORPUS_WORD_COUNT, step)
    ]
    print(f"{len(set(training_words)):,} distinct words; tested on {len(test_set):,} words\n")

    bundle_path = context.ensure_bundle("gulliver", [" ".join(training_words)])
    results = _evaluate_paper_models(KnnPredictor(training_words), test_set) | {
        "termkb's n-grams, trained on the same words": _evaluate_ngrams(bundle_path, test_set),
        "termkb, trained on the same words": _evaluate_engine(bundle_path, test_set),
        "termkb, the shipped bundle": _evaluate_engine(None, test_set),
    }
    headings = ["accuracy", "proximity", "average rank", "listed", "keys saved", "words a second"]
    rows = [(name, *result.format_row(len(test_set))) for name, result in results.items()]
    print_table(["model", *headings], rows)

    accuracies = [result.compute_accuracy() for result in results.values()]
    window_count = len(WINDOW_LENGTHS)
    series = {"one window": accuracies[:window_count]}
    baseline_labels = ("combination", "back-off", "termkb's n-grams")
    for label, accuracy in zip(baseline_labels, accuracies[window_count:], strict=False):
        series[label] = [accuracy] * window_count
    context.save_plot("knn-windows", ("words in the window", "accuracy, %"), WINDOW_LENGTHS, series)


def _evaluate_paper_models(
    predictor: KnnPredictor, test_set: TestSet
) -> dict[str, PredictionResults]:
    """Return the results of each k-NN model with its best k, as in the paper, and of back-off."""
    knn_models: dict[str, Callable[..., FloatArray]] = {
        f"window {length}": partial(predictor.vote_by_window, window_length=length)
        for length in WINDOW_LENGTHS
    }
    knn_models["combination"] = predictor.vote_by_combination
    models: dict[str, Callable[..., FloatArray]] = {
        f"{name}, k = {k}": partial(model, k=k)
        for name, model in knn_models.items()
        for k in K_VALUES
    }
    models["back-off n-gram"] = predictor.vote_by_back_off
    results = {name: PredictionResults() for name in models}
    for context_words, word in test_set:
        start_time = time.process_time()
        word_ids, matches = predictor.find_neighbors(context_words)
        search_seconds = time.process_time() - start_time
        for name, model in models.items():
            results[name].cpu_seconds += search_seconds
            compute_votes = partial(model, word_ids, matches)
            results[name].record_votes(word, predictor.vocabulary, compute_votes)

    def find_best_variant(model_name: str) -> str:
        variants = (f"{model_name}, k = {k}" for k in K_VALUES)
        return max(variants, key=lambda variant: results[variant].compute_accuracy())

    names = [*map(find_best_variant, knn_models), "back-off n-gram"]
    return {name: results[name] for name in names}


def _evaluate_ngrams(bundle_path: Path, test_set: TestSet) -> PredictionResults:
    results = PredictionResults()
    with open_prose_model(bundle_path) as ngrams:
        for context_words, word in test_set:
            context_ids = ngrams.encode_context(context_words)
            compute_votes = partial(_get_word_distribution, ngrams, context_ids)
            results.record_votes(word, ngrams.vocabulary, compute_votes)
    return results


def _get_word_distribution(ngrams: NgramModel, context_ids: ContextIds) -> FloatArray:
    """Return the next-token distribution with the unknown and end-of-sentence tokens set to 0."""
    return np.concatenate([[0, 0], ngrams.get_distribution(context_ids)[2:]])


def _evaluate_engine(bundle_path: Path | None, test_set: TestSet) -> PredictionResults:
    results = PredictionResults()
    with open_isolated_engine(EvaluationConfig("prose", bundle_path)) as engine:

        def predict_top_word(before: str, prefix: str) -> str:
            return next(iter(predict_words(engine, before, prefix, 1)), "").lower()

        for context_words, word in test_set:
            before = " ".join(context_words) + " "
            start_time = time.process_time()
            record_prediction_rank(results.ranks, engine, before, word)
            results.cpu_seconds += time.process_time() - start_time
            results.record_keystrokes(word, partial(predict_top_word, before))
    return results
