"""Measure the keystroke savings on each history's last lines, without and with the transformer.

A history's profile is its file name up to the first `-`. Shell histories are measured too, although
termkb does not use the transformer for them.
"""

import argparse
import os
import tempfile
from pathlib import Path

from termkb.engine.engine import Engine
from termkb.engine.neural.repl_proposer import REPL_PROMPTS
from termkb.evaluation.history_replay import read_history_lines, replay_history


def measure_savings(path: Path, known_count: int, typed_count: int, neural: bool) -> float:
    """Learn up to `known_count` lines of `path`, and return the savings on `typed_count` more."""
    profile = path.stem.partition("-")[0]
    lines = read_history_lines(path, known_count + typed_count)
    REPL_PROMPTS.setdefault(profile, "$ ")  # enables the transformer for this profile
    with tempfile.TemporaryDirectory() as data_directory:
        os.environ["TERMKB_HOME"] = data_directory
        with Engine.open(profile, neural=neural, local=False) as engine:
            for line in lines[:-typed_count]:
                engine.learn(line)
            savings = replay_history(engine, lines[-typed_count:])
            if notices := engine.notices():
                raise SystemExit(notices[0])
            return savings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", nargs="+", type=Path)
    parser.add_argument("--known", type=int, default=400, help="maximum lines to learn first")
    parser.add_argument("--typed", type=int, default=30, help="lines to type after those")
    args = parser.parse_args()
    for path in args.histories:
        row = [measure_savings(path, args.known, args.typed, neural) for neural in (False, True)]
        print(path.name, *(f"{savings:.1f}" for savings in row), flush=True)


if __name__ == "__main__":
    main()
