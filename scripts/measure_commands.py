"""Measure keystroke savings with each method ablated, and the correction rate on real typos.

    python scripts/measure_commands.py DIRECTORY [--lines N]

DIRECTORY has `shell-NN.txt` histories, and `typos-shell.tsv` with `typed<TAB>intended` rows.
"""

import argparse
import os
import statistics
import tempfile
from itertools import pairwise
from pathlib import Path

from termkb import Engine
from termkb.evaluation.history_replay import measure_keystroke_savings, read_history_lines

#: By ablated method: the weights of the `rank` group that are set to zero.
ABLATIONS = {
    "nothing": [],
    "k-NN over the history": ["history"],
    "the bundle's priors and English words": ["bundle", "english"],
    "prose in messages": ["prose"],
    "argument analogy": ["carry"],
    "names from the current line": ["this_text"],
    "credibility": ["accepted", "passed_over"],
    "related words": ["related"],
    "corrections": ["typing"],
}


def measure_correction_rate(history_paths: list[Path], typos_path: Path) -> tuple[int, float]:
    """Return the number of typos in the histories, and the percentage that the strip corrects.

    Each typo is queried at its position in its history, with only the earlier lines learned.
    """
    intended_by_typo = dict(row.split("\t")[:2] for row in read_history_lines(typos_path))
    outcomes = []
    for path in history_paths:
        with Engine.open("shell", learn=False, local=False) as engine:
            for line, next_line in pairwise(read_history_lines(path)):
                if intended_by_typo.get(line) == next_line:
                    lines = [suggestion.apply(line).strip() for suggestion in engine.suggest(line)]
                    outcomes.append(next_line in lines)
                engine.learn(line)
    return len(outcomes), 100 * statistics.mean(outcomes)


def print_ablations(history_paths: list[Path], line_limit: int) -> None:
    """Print a Markdown row with the mean keystroke savings for each of `ABLATIONS`."""
    histories = [read_history_lines(path, line_limit) for path in history_paths]
    for method, weight_names in ABLATIONS.items():
        overrides = {f"rank.{name}": 0 for name in weight_names}
        savings = [measure_keystroke_savings("shell", lines, overrides) for lines in histories]
        print(f"| without {method} | {statistics.mean(savings):.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument(
        "--lines", type=int, default=1000, help="number of lines per history; 0 skips the ablations"
    )
    args = parser.parse_args()
    history_paths = sorted(args.directory.glob("shell-*.txt"))
    with tempfile.TemporaryDirectory() as data_directory:
        os.environ["TERMKB_HOME"] = data_directory
        count, rate = measure_correction_rate(history_paths, args.directory / "typos-shell.tsv")
        print(f"{rate:.1f}% of {count} typos are corrected within three suggestions.\n", flush=True)
        if args.lines:
            print_ablations(history_paths, args.lines)


if __name__ == "__main__":
    main()
