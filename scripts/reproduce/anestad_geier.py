"""Ånestad and Geier: Swedish keypad disambiguation, by unigram weight and bigram cut-off."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from experiment_support import ExperimentContext, open_prose_model, print_table

from termkb.evaluation.bundle_scoring import EvaluationConfig, open_isolated_engine
from termkb.evaluation.metrics import KeypadMetrics, Metrics
from termkb.evaluation.word_evaluation import find_keypad_rank, iter_words_with_context
from termkb.text.key_maps import is_on_keypad

#: Exact matches only, and only the two unsmoothed models.
PAPER_WEIGHTS = {"keypad.ngrams": 0.0, "keypad.longer": 0.0}
PAPER_MIN_COUNT = 5
UNIGRAM_WEIGHTS = (0, 0.02, 0.1, 0.3, 0.6, 0.9, 1)
MIN_COUNTS = (1, 2, 3, 5, 10, 20)
#: A unigram weight so small that every bigram ranks above every unigram.
BACK_OFF_WEIGHT = 1e-7

#: The rank of each test word, or None if it is not listed.
type WordRanks = Sequence[int | None]


class KeypadExperiment:
    """The training and test data, and the ranks of the test words under each model."""

    def __init__(self, context: ExperimentContext) -> None:
        self._context = context
        lines = context.read_corpus("papers/swedish.txt.xz")
        self.training_lines = lines[::2]
        self.test_words = [
            (before, word)
            for line in context.sample_lines(lines[1::2], 2000)
            for before, word in iter_words_with_context(line)
            if is_on_keypad(word)
        ]
        self._cached_ranks: dict[tuple[float, int], WordRanks] = {}

    def ensure_bigram_bundle(self, min_count: int) -> Path:
        return self._context.ensure_bundle(
            f"swedish-{min_count}",
            self.training_lines,
            order=2,
            letter_order=1,
            min_counts=(min_count,),
            smoothing="none",
        )

    def rank_words(self, bundle_path: Path, weight_overrides: Mapping[str, float]) -> WordRanks:
        config = EvaluationConfig("prose", bundle_path, weight_overrides)
        with open_isolated_engine(config) as engine:
            return [find_keypad_rank(engine, before, word) for before, word in self.test_words]

    def rank_interpolated(
        self, unigram_weight: float, min_count: int = PAPER_MIN_COUNT
    ) -> WordRanks:
        """Return the ranks under the paper's model, without bigrams rarer than `min_count`."""
        key = unigram_weight, min_count
        if key not in self._cached_ranks:
            weights = {"keypad.unigram": unigram_weight, "keypad.bigram": 1 - unigram_weight}
            bundle_path = self.ensure_bigram_bundle(min_count)
            self._cached_ranks[key] = self.rank_words(bundle_path, PAPER_WEIGHTS | weights)
        return self._cached_ranks[key]

    def compute_metrics(self, ranks: WordRanks) -> Metrics:
        """Return the metrics of `ranks`. An unlisted word that has a unigram counts as rank 6."""
        keypad = KeypadMetrics()
        unigram_ranks = self.rank_interpolated(1)
        for (_, word), rank, unigram_rank in zip(
            self.test_words, ranks, unigram_ranks, strict=True
        ):
            keypad.record_word(len(word), (rank or 6) if unigram_rank else None)
        return keypad.compute_metrics()

    def compute_accuracy(self, ranks: WordRanks) -> float | None:
        return self.compute_metrics(ranks)["da1"]

    def compute_oracle_ranks(self) -> WordRanks:
        """Return the better of each word's unigram and back-off ranks."""
        pairs = zip(self.rank_interpolated(1), self.rank_interpolated(BACK_OFF_WEIGHT), strict=True)
        return [min(filter(None, pair), default=None) for pair in pairs]


def run_experiment(context: ExperimentContext) -> None:
    experiment = KeypadExperiment(context)
    training_word_count = sum(len(line.split()) for line in experiment.training_lines)
    print(f"{training_word_count:,} words, tested on {len(experiment.test_words):,}\n")
    _compare_modes(context, experiment)
    _sweep_unigram_weight(context, experiment)
    _sweep_min_count(context, experiment)


def _compare_modes(context: ExperimentContext, experiment: KeypadExperiment) -> None:
    rank_interpolated, rank_words = experiment.rank_interpolated, experiment.rank_words
    best_weight = max(
        UNIGRAM_WEIGHTS,
        key=lambda weight: experiment.compute_accuracy(rank_interpolated(weight)) or 0,
    )
    termkb_bundle = context.ensure_bundle("swedish-termkb", experiment.training_lines)
    modes = [
        ("unigram", 0.938, 1.0182, rank_interpolated(1)),
        ("back-off", 0.936, 1.0215, rank_interpolated(BACK_OFF_WEIGHT)),
        (f"interpolated ({best_weight})", 0.944, 1.0167, rank_interpolated(best_weight)),
        ("oracle", 0.945, 1.0164, experiment.compute_oracle_ranks()),
        ("interpolated, all bigrams", None, None, rank_interpolated(best_weight, min_count=1)),
        ("termkb, whole words only", None, None, rank_words(termkb_bundle, {"keypad.longer": 0})),
        ("termkb's defaults", None, None, rank_words(termkb_bundle, {})),
    ]
    rows = [
        (name, paper_da1, paper_kspc, *experiment.compute_metrics(ranks).values())
        for name, paper_da1, paper_kspc, ranks in modes
    ]
    headings = ["mode", "paper DA1", "paper KSPC", "KSPC", "DA1", "DA5", "unknown, %"]
    print_table(headings, rows, decimal_places=4)


def _sweep_unigram_weight(context: ExperimentContext, experiment: KeypadExperiment) -> None:
    compute_accuracy, rank_interpolated = experiment.compute_accuracy, experiment.rank_interpolated
    accuracies = [compute_accuracy(rank_interpolated(weight)) for weight in UNIGRAM_WEIGHTS]
    headings = ["unigram weight", *map(str, UNIGRAM_WEIGHTS)]
    print_table(headings, [("DA1", *accuracies)], decimal_places=4)
    positive_weights = UNIGRAM_WEIGHTS[1:]
    series = {
        "interpolated": accuracies[1:],
        "oracle": [compute_accuracy(experiment.compute_oracle_ranks())] * len(positive_weights),
        "back-off": [compute_accuracy(rank_interpolated(BACK_OFF_WEIGHT))] * len(positive_weights),
    }
    context.save_plot("keypad-weight", ("unigram weight", "DA1"), positive_weights, series)


def _sweep_min_count(context: ExperimentContext, experiment: KeypadExperiment) -> None:
    rows, tick_labels, accuracies = [], [], []
    for min_count in MIN_COUNTS:
        bigram_count = _count_bigrams(experiment.ensure_bigram_bundle(min_count))
        metrics = experiment.compute_metrics(experiment.rank_interpolated(0.02, min_count))
        rows.append((min_count, f"{bigram_count:,}", metrics["da1"], metrics["kspc"]))
        tick_labels.append(f"{min_count}\n{bigram_count:,}")
        accuracies.append(metrics["da1"])
    print_table(["least count", "bigrams", "DA1", "KSPC"], rows, decimal_places=4)
    unigram_accuracy = experiment.compute_accuracy(experiment.rank_interpolated(1))
    series = {"interpolated": accuracies, "unigram": [unigram_accuracy] * len(MIN_COUNTS)}
    axis_labels = ("least count, and bigrams kept", "DA1")
    context.save_plot("keypad-cut-off", axis_labels, tick_labels, series)


def _count_bigrams(bundle_path: Path) -> int:
    with open_prose_model(bundle_path) as ngrams:
        return sum(
            len(successors.ids)
            for word_id in range(1, len(ngrams.vocabulary))
            for successors in ngrams.get_successors((word_id,))
        )
