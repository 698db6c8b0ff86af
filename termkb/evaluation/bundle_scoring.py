"""Evaluate a bundle on a list of lines, for a user with an empty history."""

import os
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from termkb.config.settings import Config
from termkb.engine.engine import Engine
from termkb.evaluation.history_replay import replay_history
from termkb.evaluation.metrics import (
    InputCostMetrics,
    KeypadMetrics,
    Metrics,
    RankMetrics,
    compute_savings_percentage,
)
from termkb.evaluation.simulated_user import count_keys_with_typos, get_strip_lines, simulate_typing
from termkb.evaluation.touch_typing import DEFAULT_ERROR_RATE, TouchTypist, measure_touch_correction
from termkb.evaluation.word_evaluation import (
    iter_words_with_context,
    record_input_cost,
    record_keypad_rank,
    record_prediction_rank,
)
from termkb.text.keyboard_layouts import LayoutName

MEASURE_NAMES = ("saved", "typos", "touch", "keypad", "cost", "ranks")


class EvaluationConfig(NamedTuple):
    """The engine settings for one evaluation run."""

    profile: str = "prose"
    #: An absolute path, or None for the shipped bundle.
    bundle_path: Path | None = None
    weight_overrides: Mapping[str, float] = {}
    #: Whether each line is learned after it is typed.
    should_learn: bool = False
    #: The keyboard of the engine and of the `touch` measure, and that measure's rate per letter.
    layout: LayoutName = "qwerty"
    touch_error_rate: float = DEFAULT_ERROR_RATE


@contextmanager
def open_isolated_engine(config: EvaluationConfig) -> Iterator[Engine]:
    """Open an engine with a temporary `TERMKB_HOME`, which consults no local file or program."""
    with (
        tempfile.TemporaryDirectory() as data_directory,
        # The privacy filter looks a line of one word up on PATH.
        _override_environment(TERMKB_HOME=data_directory, PATH=data_directory),
        Engine.open(
            config.profile,
            bundle=config.bundle_path,
            local=False,
            weights=config.weight_overrides,
            config=Config(keyboard_layout=config.layout),
        ) as engine,
    ):
        yield engine


def evaluate_bundle(
    config: EvaluationConfig, lines: Sequence[str], measure_names: Collection[str]
) -> Metrics:
    """Return the metrics on `lines` for `measure_names`, a subset of `MEASURE_NAMES`."""
    metrics: Metrics = {}
    if "saved" in measure_names:
        metrics["saved"] = _measure_savings(config, lines)
    if "typos" in measure_names:
        metrics["saved_with_typos"] = _measure_savings_with_typos(config, lines)
    if "touch" in measure_names:
        typist = TouchTypist(config.layout, config.touch_error_rate)
        with open_isolated_engine(config) as engine:
            metrics |= measure_touch_correction(
                engine, lines, typist, should_learn=config.should_learn
            )
    if not {"keypad", "cost", "ranks"}.isdisjoint(measure_names):
        metrics |= _measure_word_metrics(config, lines, measure_names)
    return metrics


@contextmanager
def _override_environment(**variables: str) -> Iterator[None]:
    """Set the environment `variables`, and restore their previous values on exit."""
    previous_values = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(previous_values)


def _measure_savings(config: EvaluationConfig, lines: Sequence[str]) -> float:
    with open_isolated_engine(config) as engine:
        if config.should_learn:
            return replay_history(engine, lines)
        suggest_lines, is_prose = partial(get_strip_lines, engine), config.profile == "prose"
        key_count = sum(len(simulate_typing(line, suggest_lines, prose=is_prose)) for line in lines)
    return compute_savings_percentage(key_count, sum(map(len, lines)))


def _measure_savings_with_typos(config: EvaluationConfig, lines: Sequence[str]) -> float:
    with open_isolated_engine(config) as engine:
        suggest_lines = partial(get_strip_lines, engine)
        key_count = sum(
            count_keys_with_typos(line, suggest_lines)
            for line in _iter_and_learn_lines(engine, config, lines)
        )
    return compute_savings_percentage(key_count, sum(map(len, lines)))


def _measure_word_metrics(
    config: EvaluationConfig, lines: Sequence[str], measure_names: Collection[str]
) -> Metrics:
    """Compute the selected per-word measures in a single pass over `lines`."""
    keypad, cost, ranks = KeypadMetrics(), InputCostMetrics(), RankMetrics()
    measures = {
        "keypad": (partial(record_keypad_rank, keypad), keypad.compute_metrics),
        "cost": (partial(record_input_cost, cost), cost.compute_metrics),
        "ranks": (partial(record_prediction_rank, ranks), ranks.compute_metrics),
    }
    selected_measures = [measure for name, measure in measures.items() if name in measure_names]
    with open_isolated_engine(config) as engine:
        for line in _iter_and_learn_lines(engine, config, lines):
            for before, word in iter_words_with_context(line):
                for record_word, _ in selected_measures:
                    record_word(engine, before, word)
    metrics: Metrics = {}
    for _, compute_metrics in selected_measures:
        metrics |= compute_metrics()
    return metrics


def _iter_and_learn_lines(
    engine: Engine, config: EvaluationConfig, lines: Sequence[str]
) -> Iterator[str]:
    """Yield each line. If `config.should_learn`, learn it after the caller has processed it."""
    for line in lines:
        yield line
        if config.should_learn:
            engine.learn(line)
