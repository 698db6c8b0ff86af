"""`termkb eval`: score a bundle on a text or a history."""

import argparse
import json
import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from termkb.cli.arguments import CommandParser, parse_weight_override
from termkb.cli.train import parse_positive_integer
from termkb.config.settings import load_config
from termkb.engine.ime.input_methods import INPUT_METHOD_WEIGHTS
from termkb.engine.weights import Weights
from termkb.errors import TermkbError
from termkb.evaluation.bundle_scoring import MEASURE_NAMES, EvaluationConfig, evaluate_bundle
from termkb.evaluation.input_files import EvaluationText, read_evaluation_text
from termkb.evaluation.metrics import Metrics
from termkb.evaluation.touch_typing import DEFAULT_ERROR_RATE
from termkb.text.keyboard_layouts import ROWS_BY_LAYOUT


class _RowFormat(NamedTuple):
    label: str
    decimal_places: int


_LABEL_WIDTH, _VALUE_WIDTH = 21, 9  # including the space between columns
#: By metric name. `_get_row_format` derives those of the rank bands.
_ROW_FORMATS = {
    "saved": _RowFormat("keystrokes saved, %", 2),
    "saved_with_typos": _RowFormat("saved with typos, %", 2),
    "touch_top1": _RowFormat("touch top-1, %", 2),
    "touch_top3": _RowFormat("touch top-3, %", 2),
    "kspc": _RowFormat("keypad KSPC", 4),
    "da1": _RowFormat("keypad DA1", 4),
    "da5": _RowFormat("keypad DA5", 4),
    "unknown": _RowFormat("keypad unknown, %", 2),
    "cost": _RowFormat("cost of input", 3),
    "writing": _RowFormat("  writing", 3),
    "selection": _RowFormat("  selection", 3),
    "deletion": _RowFormat("  deletion", 3),
    "accuracy": _RowFormat("accuracy, %", 2),
    "proximity": _RowFormat("prediction proximity", 2),
    "average_rank": _RowFormat("average rank", 2),
    "listed": _RowFormat("listed, %", 2),
}


def run_command(argv: list[str]) -> int:
    parser = _build_parser()
    args = parser.parse_args(argv)
    if args.weights:
        for name, value in _get_default_weights(args.profile or "prose").items():
            print(f"{name}={value:g}")
        return 0
    if not args.files:
        parser.error("expected a text or history FILE")

    texts = [read_evaluation_text(path, args.profile, args.lines) for path in args.files]
    weight_overrides = dict.fromkeys(args.off, 0.0) | dict(args.set)
    sweep_name, sweep_values = args.sweep or ("", [])
    run_overrides = [weight_overrides]
    if sweep_name:
        run_overrides = [weight_overrides | {sweep_name: value} for value in sweep_values]
    with Console(stderr=True).status("Evaluating"):
        results = [_evaluate_texts(texts, args, overrides) for overrides in run_overrides]

    if not args.json:
        headings = [f"{value:g}" for value in sweep_values] if sweep_name else [""]
        _print_tables(sweep_name, headings, results)
    elif sweep_name:
        points = [
            {"value": value} | metrics for value, metrics in zip(sweep_values, results, strict=True)
        ]
        print(json.dumps({"setting": sweep_name, "sweep": points}))
    else:
        print(json.dumps(results[0]))
    return 0


def _build_parser() -> CommandParser:
    parser = CommandParser(prog="termkb eval", description="Score a bundle on texts or histories.")
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="metrics are averaged over the files")
    add("--bundle", type=Path, metavar="FILE", help="default: the profile's bundle")
    add("--profile", help="default: detected from the file's name and format")
    add("--learn", action=argparse.BooleanOptionalAction, help="default: histories, not prose")
    add("--lines", type=parse_positive_integer, metavar="N", help="only the first N of each file")
    add(
        "--measures",
        type=_parse_measure_names,
        default=[name for name in MEASURE_NAMES if name not in ("typos", "touch")],
        metavar="NAME,...",
        help=f"any of {', '.join(MEASURE_NAMES)} (default: all but typos and touch)",
    )
    add("--layout", choices=ROWS_BY_LAYOUT, default="qwerty", help="the keyboard (default: qwerty)")
    add(
        "--touch-rate",
        type=_parse_rate,
        default=DEFAULT_ERROR_RATE,
        metavar="FRACTION",
        help=f"of the letters that `touch` mistypes (default: {DEFAULT_ERROR_RATE})",
    )
    add("--off", action="append", default=[], metavar="NAME", help="set a weight to 0")
    add("--set", type=parse_weight_override, action="append", default=[], metavar="NAME=NUMBER")
    add("--sweep", type=_parse_sweep, metavar="NAME=NUMBER,...", help="score once for each value")
    add("--weights", action="store_true", help="list the profile's weights and exit")
    add("--json", action="store_true", help="print one JSON object")
    return parser


def _parse_measure_names(argument: str) -> list[str]:
    names = argument.lower().split(",")
    for name in names:
        if name not in MEASURE_NAMES:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(MEASURE_NAMES)}")
    return names


def _parse_rate(argument: str) -> float:
    with suppress(ValueError):
        if 0 < (rate := float(argument)) <= 1:
            return rate
    raise argparse.ArgumentTypeError(f"expected a number above 0 and at most 1, got {argument!r}")


def _parse_sweep(argument: str) -> tuple[str, list[float]]:
    """Return the weight name and the values in `NAME=NUMBER,...`."""
    name, _, numbers = argument.partition("=")
    return name, [parse_weight_override(f"{name}={number}")[1] for number in numbers.split(",")]


def _get_default_weights(profile: str) -> dict[str, float]:
    """Return all weights of `profile`, by `group.name`."""
    fitted_weights = {
        f"{group}.{name}": value
        for group, weights in Weights.from_profile(profile, {}).items()
        for name, value in weights.items()
    }
    return fitted_weights | INPUT_METHOD_WEIGHTS


def _qualify_weight_names(profile: str, weight_overrides: Mapping[str, float]) -> dict[str, float]:
    """Return `weight_overrides` by `group.name`. A name without a group applies to every group."""
    known_names = _get_default_weights(profile)
    qualified_overrides: dict[str, float] = {}
    for name, value in weight_overrides.items():
        matches = [known for known in known_names if name in (known, known.partition(".")[2])]
        if not matches:
            list_command = f"termkb eval --weights --profile {profile}"
            raise TermkbError(f"no weight is named {name!r}; `{list_command}` lists them")
        qualified_overrides |= dict.fromkeys(matches, value)
    return qualified_overrides


def _evaluate_texts(
    texts: Sequence[EvaluationText], args: argparse.Namespace, weight_overrides: dict[str, float]
) -> Metrics:
    """Return each metric's rounded mean over those of `texts` for which it is defined."""
    results = []
    for profile, lines in texts:
        bundle_path = args.bundle or load_config().bundles.get(profile)
        config = EvaluationConfig(
            profile=profile,
            bundle_path=bundle_path and bundle_path.expanduser().absolute(),
            weight_overrides=_qualify_weight_names(profile, weight_overrides),
            should_learn=profile != "prose" if args.learn is None else args.learn,
            layout=args.layout,
            touch_error_rate=args.touch_rate,
        )
        results.append(evaluate_bundle(config, lines, args.measures))
    means: Metrics = {}
    for name in results[0]:
        values = [value for metrics in results if (value := metrics[name]) is not None]
        decimal_places = _get_row_format(name).decimal_places
        means[name] = round(statistics.mean(values), decimal_places) if values else None
    return means


def _get_row_format(metric_name: str) -> _RowFormat:
    if metric_name in _ROW_FORMATS:
        return _ROW_FORMATS[metric_name]
    band = metric_name.removeprefix("rank_").replace("over_", "over ").replace("_", "-")
    return _RowFormat(f"  at rank {band}, %", 2)


def _print_tables(title: str, headings: Sequence[str], results: Sequence[Metrics]) -> None:
    """Print one column for each of `results`, in as many tables as the terminal width requires."""
    console = Console()
    column_count = max(1, (console.width - _LABEL_WIDTH) // _VALUE_WIDTH)
    for start in range(0, len(results), column_count):
        columns = slice(start, start + column_count)
        console.print(_build_table(title, headings[columns], results[columns]), end="")


def _build_table(title: str, headings: Sequence[str], results: Sequence[Metrics]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=bool(title))
    table.add_column(Text(title), overflow="fold")
    for heading in headings:
        table.add_column(heading, justify="right", overflow="fold")
    for name in results[0]:
        label, decimal_places = _get_row_format(name)
        values = (metrics[name] for metrics in results)
        cells = ("-" if value is None else f"{value:.{decimal_places}f}" for value in values)
        table.add_row(label, *cells)
    return table
