"""Reproduce the five papers' experiments with termkb's code, and print docs/papers.md's tables.

DATA contains papers/ (the corpora listed in docs/papers.md), prose/train/ and prose/dev/enron.txt.
"""

import argparse
import tempfile
import time
from pathlib import Path

import anestad_geier
import knn
import lu
import ryu_kim
import wu_araki
from experiment_support import ExperimentContext

EXPERIMENTS = {
    "lu": lu.run_experiment,
    "anestad-geier": anestad_geier.run_experiment,
    "ryu-kim": ryu_kim.run_experiment,
    "wu-araki": wu_araki.run_experiment,
    "knn": knn.run_experiment,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/reproduce", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", choices=EXPERIMENTS, action="append", help="default: all five")
    parser.add_argument("--plots", type=Path, default=Path(__file__).parents[2] / "docs/plots")
    parser.add_argument("--bundles", type=Path, help="directory that caches bundles between runs")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each test sample's size")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary_directory:
        context = ExperimentContext(
            data_directory=args.data.resolve(),
            bundle_directory=Path(args.bundles or temporary_directory).resolve(),
            plot_directory=args.plots.resolve(),
            sample_scale=args.scale,
        )
        context.bundle_directory.mkdir(parents=True, exist_ok=True)
        context.plot_directory.mkdir(parents=True, exist_ok=True)
        for name in args.only or EXPERIMENTS:
            start_time = time.process_time()
            print(f"## {name}\n", flush=True)
            EXPERIMENTS[name](context)
            print(f"{time.process_time() - start_time:.0f} s of CPU time\n", flush=True)


if __name__ == "__main__":
    main()
