"""Fit the command model's weights on real histories, and cross-validate them by user.

    python scripts/fit_commands DIRECTORY [--passes N] [--folds N]

DIRECTORY has one history per user, oldest line first, named like `shell-01.txt`. Each pass
simulates typing them with the current weights, and fits new weights to the recorded queries.
Only weights are written.
"""

import argparse
import json
import math
import os
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from choices import (
    WEIGHT_NAMES_BY_STAGE,
    build_interpolation_choice,
    build_knn_choices,
    build_rank_choice,
    build_step_choices,
)
from softmax import Choice, fit_weights

from termkb import Engine
from termkb.engine.command.line_features import tokenize_line
from termkb.engine.command.token_cursor import TokenCursor
from termkb.engine.weights import COMMAND_WEIGHTS_PATH
from termkb.evaluation.history_replay import measure_keystroke_savings, read_history_lines
from termkb.evaluation.simulated_user import get_displayed_lines, simulate_typing

#: The probability that the simulated user reads the suggestions before a key. At 1, the model would
#: learn that any suggestion shown one key earlier is wrong.
READ_PROBABILITY = 0.7
#: The fraction of the queries that become training examples.
QUERY_SAMPLE_FRACTION = 0.6
#: A history has only one cold start, so short segments of it are also typed with an empty history.
COLD_START_COUNT = 6
COLD_START_LINE_COUNT = 20
#: Histories record no exit statuses, and only a shell's has directories, which are inferred.
#: Without data, these weights keep the values that are set here by judgment.
UNOBSERVED_WEIGHTS = {"same_directory": 0.7, "failed": -0.7}
#: The data barely determines these weights, so they are constrained to the sign that users expect.
REQUIRED_SIGNS = {"rank.accepted": 1, "rank.passed_over": -1, "rank.related": 1}
MIN_CONSTRAINED_MAGNITUDE = 0.02

type ChoicesByStage = dict[str, list[Choice]]
type WeightsByProfile = dict[str, dict[str, float]]


def get_profile(history_path: Path) -> str:
    return history_path.stem.split("-")[0]


def collect_choices(
    history_path: Path, line_limit: int, typed_fraction: float, seed: int
) -> ChoicesByStage:
    """Simulate typing `typed_fraction` of a history's lines, while learning all of them."""
    generator = np.random.default_rng(seed)
    choices: ChoicesByStage = defaultdict(list)

    def read_suggestions(engine: Engine, line: str, text: str) -> list[str]:
        """Return the lines shown after `text`, and record the query as an example for `line`."""
        if generator.random() > READ_PROBABILITY:
            return []
        cursor = TokenCursor.from_text(text)
        expected_tokens = tokenize_line(line)[len(cursor.context) :]
        is_aligned = expected_tokens and expected_tokens[0].startswith(cursor.prefix)
        if is_aligned and generator.random() < QUERY_SAMPLE_FRACTION:
            query, _ = engine.model.build_query(text)
            candidates = engine.model.token_ranker.rank_tokens(query)
            choices["knn"] += build_knn_choices(query, expected_tokens[0], generator)
            choices["interpolation"].append(build_interpolation_choice(query, expected_tokens[0]))
            choices["rank"].append(build_rank_choice(query, candidates, expected_tokens[0]))
            choices["step"] += build_step_choices(query, expected_tokens)
        return get_displayed_lines(engine, text)

    lines = read_history_lines(history_path, line_limit)
    start_indices = generator.integers(0, len(lines), COLD_START_COUNT)
    cold_starts = [lines[start : start + COLD_START_LINE_COUNT] for start in start_indices]
    for segment in (lines, *cold_starts):
        with Engine.open(get_profile(history_path), learn=False, local=False) as engine:
            for line in segment:
                impressions = ()
                if generator.random() < typed_fraction:
                    impressions = simulate_typing(line, partial(read_suggestions, engine, line))
                engine.learn(line, shown=impressions)
    return choices


def fit_profiles(choices_by_history: Mapping[Path, ChoicesByStage]) -> WeightsByProfile:
    """Fit pooled weights on all histories, then each profile's, regularized toward those."""
    fitted: WeightsByProfile = defaultdict(dict)
    for stage, names in WEIGHT_NAMES_BY_STAGE.items():
        print(stage)
        prior = {name: UNOBSERVED_WEIGHTS.get(name.partition(".")[2], 0.0) for name in names}
        stage_choices = {path: choices[stage] for path, choices in choices_by_history.items()}
        pooled_weights = fit_weights(list(stage_choices.values()), prior, 1e-4)
        for profile in sorted(set(map(get_profile, stage_choices))):
            profile_choices = [
                choices for path, choices in stage_choices.items() if get_profile(path) == profile
            ]
            weights = fit_weights(profile_choices, pooled_weights, 0.01 / len(profile_choices))
            for name, weight in weights.items():
                fitted[profile][name] = _convert_weight(name, weight)
    return fitted


def _convert_weight(name: str, weight: float) -> float:
    """Return the value that weights.json stores for the fitted `weight`."""
    if name == "rank.unproposed":
        return math.exp(weight)
    if sign := REQUIRED_SIGNS.get(name):
        return sign * max(sign * weight, MIN_CONSTRAINED_MAGNITUDE)
    return weight


def cross_validate(
    choices_by_history: Mapping[Path, ChoicesByStage], fold_count: int, line_limit: int
) -> None:
    """Print each profile's mean keystroke savings on held-out users."""
    savings_by_profile = defaultdict(list)
    for fold in range(fold_count):
        held_out_paths = list(choices_by_history)[fold::fold_count]
        training_set = {
            path: choices
            for path, choices in choices_by_history.items()
            if path not in held_out_paths
        }
        fitted = fit_profiles(training_set)
        for path in held_out_paths:
            profile, lines = get_profile(path), read_history_lines(path, line_limit)
            savings = measure_keystroke_savings(profile, lines, fitted[profile])
            savings_by_profile[profile].append(savings)
    for profile, savings in savings_by_profile.items():
        print(f"{profile}: {statistics.mean(savings):.1f}% keystroke savings on held-out users")


def save_weights(fitted: WeightsByProfile) -> None:
    """Write `fitted` to weights.json, with three significant digits. Keep the other weights."""
    document = json.loads(COMMAND_WEIGHTS_PATH.read_bytes())
    for profile, weights in fitted.items():
        for qualified_name, weight in weights.items():
            group, _, name = qualified_name.partition(".")
            document[profile][group][name] = float(f"{weight:.3g}")
    COMMAND_WEIGHTS_PATH.write_text(json.dumps(document, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--lines", type=int, default=1000, help="number of lines per history")
    parser.add_argument("--fraction", type=float, default=1, help="fraction of the lines to type")
    parser.add_argument("--passes", type=int, default=2, help="number of fitting iterations")
    parser.add_argument("--folds", type=int, default=3, help="0 skips the cross-validation")
    args = parser.parse_args()

    history_paths = sorted(args.directory.glob("*-[0-9]*.txt"))
    with tempfile.TemporaryDirectory() as data_directory:
        os.environ["TERMKB_HOME"] = data_directory
        for seed in range(args.passes):
            choices_by_history = {
                path: collect_choices(path, args.lines, args.fraction, seed)
                for path in history_paths
            }
            save_weights(fit_profiles(choices_by_history))
        cross_validate(choices_by_history, args.folds, args.lines)


if __name__ == "__main__":
    main()
