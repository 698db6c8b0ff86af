"""Benchmark each feature and interface against comparable programs, and print Markdown tables.

Run it on an idle Linux machine: `python scripts/bench`. All its files are in a temporary
directory. A program that is not installed is skipped, and reported on standard error.
"""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from environments import EnvironmentFactory

#: The module that defines each topic's `run_benchmark`. The topics that measure memory come
#: first, before any other loads libraries that termkb's processes would share with this one.
MODULE_BY_TOPIC = {
    "shells": "shells",
    "panes": "panes",
    "endurance": "endurance",
    "providers": "providers",
    "sql": "sql_schemas",
    "names": "repl_names",
    "hard": "large_inputs",
    "editors": "editors",
    "queries": "queries",
    "languages": "languages",
    "commands": "commands",
    "neural": "neural",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(MODULE_BY_TOPIC)}"
    )
    parser.add_argument(
        "--corpus",
        type=lambda name: Path(name).resolve(),
        action="append",
        default=[],
        metavar="FILE",
        help="a corpus with one sentence per line, for the topic `languages`",
    )
    parser.add_argument(
        "--shrink", type=int, default=1, metavar="N", help="divide each input's size by N"
    )
    args = parser.parse_args()
    if unknown_topics := set(args.topics) - set(MODULE_BY_TOPIC):
        parser.error(f"unknown topic {min(unknown_topics)!r}")
    with tempfile.TemporaryDirectory(prefix="termkb-bench") as directory:
        factory = EnvironmentFactory(Path(directory), args.shrink)
        for topic, module_name in MODULE_BY_TOPIC.items():
            if args.topics and topic not in args.topics:
                continue
            print(f"## {topic}\n", flush=True)
            extra_arguments = [args.corpus] if topic == "languages" else []
            import_module(module_name).run_benchmark(factory, *extra_arguments)


main()
