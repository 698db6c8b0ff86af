"""Fit `FITTED_WEIGHTS` of termkb/completion/providers/paths/weights.py, and print it.

Each argument is a JSON file with a project's `files`, and `commits`: for each commit, oldest
first, the files that it changed. Simulated users open those files in a temporary repository.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from termkb.arrays import FloatArray
from termkb.completion.command_spec import ArgumentSpec, ArgumentType
from termkb.completion.context import CompletionContext
from termkb.completion.environment import ShellEnvironment
from termkb.completion.providers.paths import candidates, throttle
from termkb.completion.providers.paths.path_keys import compute_path_key
from termkb.completion.providers.paths.path_provider import PathProvider
from termkb.completion.providers.paths.path_table import MAX_ROW_COUNT, Column
from termkb.completion.providers.paths.ranking import FEATURE_NAMES, build_weight_vector
from termkb.completion.providers.paths.weights import FIXED_WEIGHTS
from termkb.completion.providers.provider import Request
from termkb.history.profile_history import HistoryLine

GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org")
#: For each simulated user: the probability of opening a file again before the commit, and that
#: of staging files by name.
USERS = ((0.0, 0.8), (0.3, 0.2))
L2_PENALTY = 20.0
ITERATION_COUNT = 12


class Example(NamedTuple):
    features: FloatArray
    target_index: int


def iter_examples(provider: PathProvider, path: str) -> Iterator[Example]:
    """Yield an example for no typed text, and for prefixes of `path` and of its base name."""
    argument = ArgumentSpec((ArgumentType.PATH,))
    context = CompletionContext(("edit",), None, argument)
    name = os.path.basename(path)
    for text in ("", name[:1], name[:2], path[:1]):
        request = Request(ArgumentType.PATH, text, argument, context)
        while (matches := provider.find_matches(request)) is None or not matches.is_current:
            time.sleep(0.002)
        keys = matches.candidates.columns[Column.PATH_KEY]
        for index in np.flatnonzero(keys == compute_path_key(os.path.abspath(path))):
            yield Example(matches.features, int(index))


def simulate_user(
    project_file: Path, reopen_probability: float, stage_probability: float
) -> list[Example]:
    project, rng = json.loads(project_file.read_text()), random.Random(0)
    provider, history, examples = PathProvider(), [], []
    with tempfile.TemporaryDirectory() as tree:
        os.chdir(tree)
        for file in map(Path, project["files"]):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
            os.utime(file, (0, 0))
        for arguments in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", "Start"]):
            subprocess.run([*GIT, *arguments], check=True)
        for paths in project["commits"]:
            opened_paths = []
            for path in paths:
                opened_paths.append(path)
                while rng.random() < reopen_probability:
                    opened_paths.append(rng.choice(opened_paths))
            for path in opened_paths:
                provider.start_prompt(ShellEnvironment(tree), history)
                examples += iter_examples(provider, path)
                history.append(HistoryLine(f"edit {path}", cwd=tree, files=(path,)))
                with open(path, "a") as output:
                    output.write("edit\n")
            if rng.random() < stage_probability:
                history += [HistoryLine(f"git add {p}", cwd=tree, files=(p,)) for p in paths]
            subprocess.run([*GIT, "commit", "-qam", "Edit"], check=True)
            for path in paths:  # as if each commit took a day
                os.utime(path, (time.time() - 86_400,) * 2)
    return examples


def fit_weights(examples: list[Example]) -> dict[str, float]:
    """Maximize the L2-regularized conditional log-likelihood with projected Newton steps.

    No weight is negative: a negative one would offset a correlated feature in these examples, and
    penalize used paths where that feature is absent, as for a new command.
    """
    weights = build_weight_vector(FIXED_WEIGHTS).astype(float)
    is_fitted = np.array([name not in FIXED_WEIGHTS for name in FEATURE_NAMES])
    for iteration in range(ITERATION_COUNT):
        gradient, hessian = -L2_PENALTY * weights, L2_PENALTY * np.eye(len(weights))
        for features, target_index in examples:
            scores = features @ weights
            probabilities = np.exp(scores - np.logaddexp.reduce(scores))
            centered = features - probabilities @ features
            gradient += centered[target_index]
            hessian += (centered.T * probabilities) @ centered
        is_free = is_fitted & ((weights > 0) | (gradient > 0))
        step = np.linalg.solve(hessian[is_free][:, is_free], gradient[is_free])
        weights[is_free] = np.maximum(weights[is_free] + step * min(1, 0.15 * (iteration + 1)), 0)
    return {
        name: round(weight, 2)
        for name, weight in zip(FEATURE_NAMES, weights.tolist(), strict=True)
        if name not in FIXED_WEIGHTS and round(weight, 2)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project_files", nargs="+", type=lambda name: Path(name).resolve())
    candidates.MAX_SAMPLE_SIZE = MAX_ROW_COUNT  # every target must be a candidate
    throttle.BACKOFF_FACTOR = 0  # and every table must be current
    examples = [
        example
        for project_file in parser.parse_args().project_files
        for user in USERS
        for example in simulate_user(project_file, *user)
    ]
    print("FITTED_WEIGHTS =", json.dumps(fit_weights(examples), indent=4))


if __name__ == "__main__":
    main()
