"""Replay a history: type each line with the displayed suggestions, then learn it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from termkb.engine.engine import Engine
from termkb.evaluation.metrics import compute_savings_percentage
from termkb.evaluation.simulated_user import get_displayed_lines, simulate_typing


def read_history_lines(path: Path, limit: int | None = None) -> list[str]:
    """Return the first `limit` non-blank lines of the plain text file at `path`, stripped."""
    lines = path.read_text("utf-8-sig").split("\n")
    return [line.strip() for line in lines if line.strip()][:limit]


def measure_keystroke_savings(
    profile: str, lines: Sequence[str], weights: Mapping[str, float]
) -> float:
    """Return `replay_history` for a new engine that has no access to files or programs."""
    with Engine.open(profile, learn=False, weights=weights, local=False) as engine:
        return replay_history(engine, lines)


def replay_history(engine: Engine, lines: Sequence[str]) -> float:
    """Return the keystroke savings on `lines` as a percentage, counting one Enter per line."""
    suggest_lines = partial(get_displayed_lines, engine)
    key_count = 0
    for line in lines:
        impressions = simulate_typing(line, suggest_lines, prose=engine.profile == "prose")
        engine.learn(line, shown=impressions)
        key_count += len(impressions) + 1
    return compute_savings_percentage(key_count, sum(len(line) + 1 for line in lines))
