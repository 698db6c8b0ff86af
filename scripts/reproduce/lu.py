"""Lu: keystroke savings on Enron mail, by n-gram order, POS tags and the edit penalty."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from experiment_support import ExperimentContext, print_table

from termkb.bundle.reader import Bundle
from termkb.engine.engine import Engine
from termkb.engine.prose.pos_model import PosModel
from termkb.engine.prose.qgram_lexicon import QgramLexicon
from termkb.evaluation.bundle_scoring import EvaluationConfig, evaluate_bundle
from termkb.training.pos_tagging import TAGGER_INSTALL_COMMAND, load_nltk_tagger


class Stage(NamedTuple):
    """A method whose CPU time is measured, and the time per key that the paper reports."""

    owner: type
    method_name: str
    paper_milliseconds: float | None


CORPUS_NAMES = ("oanc_slate", "oanc_other", "dolly", "stackexchange_questions")
#: Lu's formula, and always the three best single words.
PAPER_WEIGHTS = {"lu.formula": 1.0, "taste.reach": 0.0, "taste.strip_floor": 0.0}
#: The weights of orders 3, 4 and 5.
HIGHER_ORDER_WEIGHT_NAMES = ("lu.trigram", "lu.four_gram", "lu.five_gram")
PAPER_SAVINGS_BY_ORDER = {2: 39.29, 3: 39.97, 4: 39.98, 5: 39.98}
PAPER_SAVINGS_BY_PENALTY = {
    0: 25.37,
    0.0005: 33.64,
    0.005: 37.83,
    0.05: 39.75,
    0.5: 39.97,
    1: 39.98,
}
TOTAL_STAGE_NAME = "key to candidates"
STAGES = {
    TOTAL_STAGE_NAME: Stage(Engine, "suggest", 69.47),
    "prefix edit distance": Stage(QgramLexicon, "find_within_distance", 5.80),
    "queries": Stage(Bundle, "fetch_rows", 20.47),
    "tags": Stage(PosModel, "compute_tag_ratios", None),
}


def run_experiment(context: ExperimentContext) -> None:
    paper_bundle, termkb_bundle = _train_bundles(context)
    test_lines = context.sample_lines(context.read_corpus("prose/dev/enron.txt"), 100)
    print(f"{len(test_lines)} sentences, {sum(map(len, test_lines)):,} characters\n")
    measure_savings = _create_savings_function(paper_bundle, test_lines)

    rows: list[Sequence[object]] = []
    for order, paper_savings in PAPER_SAVINGS_BY_ORDER.items():
        overrides = [(name, 0) for name in HIGHER_ORDER_WEIGHT_NAMES[order - 2 :]]
        rows.append((f"order {order}", paper_savings, measure_savings(*overrides)))
    rows.append(("without tags", 39.31, measure_savings(("lu.tags", 0))))
    print_table(["setting", "paper", "ours"], rows)

    penalties = list(PAPER_SAVINGS_BY_PENALTY)
    series: dict[str, Sequence[float | None]] = {
        "paper": list(PAPER_SAVINGS_BY_PENALTY.values()),
        "ours": [
            # 1 is the default, whose result is already cached.
            measure_savings() if penalty == 1 else measure_savings(("lu.penalty", penalty))
            for penalty in penalties
        ],
    }
    rows = [(name, *savings) for name, savings in series.items()]
    print_table(["penalty", *map(str, penalties)], rows)
    context.save_plot("lu-penalty", ("penalty", "keystrokes saved, %"), penalties, series)

    rows = [
        ("paper", 40.98, 20.79),
        ("Lu's method", measure_savings(), measure_savings(measure_name="typos")),
    ]
    for name, config in (
        ("termkb, trained on the same text", EvaluationConfig("prose", termkb_bundle)),
        ("termkb's defaults", EvaluationConfig()),
    ):
        rows.append((name, *evaluate_bundle(config, test_lines, ["saved", "typos"]).values()))
    print_table(["", "clean", "mistyped"], rows)

    paper_config = EvaluationConfig("prose", paper_bundle, PAPER_WEIGHTS)
    paper_method_times = _measure_stage_times(paper_config, test_lines[::10])
    default_times = _measure_stage_times(EvaluationConfig(), test_lines[::10])
    rows = [
        (name, stage.paper_milliseconds, paper_method_times[name], default_times[name])
        for name, stage in STAGES.items()
    ]
    print_table(["ms a key", "paper", "Lu's method", "termkb's defaults"], rows, decimal_places=3)


def _train_bundles(context: ExperimentContext) -> tuple[Path, Path]:
    """Return the paths of a bundle with the paper's settings, and of one with termkb's."""
    if not (tagger := load_nltk_tagger()):
        raise SystemExit(f"Lu's experiments need nltk's tagger: {TAGGER_INSTALL_COMMAND}")

    def read_training_lines() -> Iterator[str]:
        for name in CORPUS_NAMES:
            yield from context.read_corpus(f"prose/train/{name}.txt.xz")

    paper_bundle = context.ensure_bundle(
        "lu",
        read_training_lines(),
        tagger,
        tagged_tokens=300_000,
        vocabulary_size=10_000,
        min_counts=(31, 31, 21, 16),
        smoothing="none",
    )
    termkb_bundle = context.ensure_bundle(
        "lu-termkb", read_training_lines(), tagger, tagged_tokens=300_000
    )
    return paper_bundle, termkb_bundle


def _create_savings_function(
    bundle_path: Path, lines: Sequence[str]
) -> Callable[..., float | None]:
    """Return a memoized function from weight overrides to the savings of Lu's method on `lines`."""
    find_uncached = QgramLexicon.find_within_distance
    matches_by_query: dict[tuple[Any, ...], dict[int, int]] = {}

    # This search dominates the run time, and no weight changes its result.
    def find_cached(lexicon: QgramLexicon, *query: Any) -> dict[int, int]:
        if query not in matches_by_query:
            matches_by_query[query] = find_uncached(lexicon, *query)
        return matches_by_query[query]

    @cache
    def measure_savings(*overrides: tuple[str, float], measure_name: str = "saved") -> float | None:
        config = EvaluationConfig("prose", bundle_path, PAPER_WEIGHTS | dict(overrides))
        with patch.object(QgramLexicon, "find_within_distance", find_cached):
            [savings] = evaluate_bundle(config, lines, [measure_name]).values()
        return savings

    return measure_savings


def _measure_stage_times(config: EvaluationConfig, lines: Sequence[str]) -> dict[str, float]:
    """Return each stage's CPU milliseconds per key, including the queries that it makes."""
    stage_seconds = dict.fromkeys(STAGES, 0.0)
    call_counts: Counter[str] = Counter()

    def add_timer(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def call_with_timer(*args: Any, **kwargs: Any) -> Any:
            start_time = time.process_time()
            result = method(*args, **kwargs)
            if call_counts[TOTAL_STAGE_NAME]:  # the first key loads the model
                stage_seconds[name] += time.process_time() - start_time
            call_counts[name] += 1
            return result

        return call_with_timer

    with ExitStack() as patches:
        for name, stage in STAGES.items():
            timed_method = add_timer(name, getattr(stage.owner, stage.method_name))
            patches.enter_context(patch.object(stage.owner, stage.method_name, timed_method))
        evaluate_bundle(config, lines, ["saved"])
    key_count = call_counts[TOTAL_STAGE_NAME]
    return {name: 1000 * seconds / key_count for name, seconds in stage_seconds.items()}
