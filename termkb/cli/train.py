"""`termkb train`: build a bundle from text."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from termkb.bundle.binary_format import MAX_ORDER
from termkb.cli.arguments import CommandParser
from termkb.errors import TermkbError
from termkb.training.corpus import collect_corpus_files
from termkb.training.pos_tagging import TAGGER_INSTALL_COMMAND, load_nltk_tagger
from termkb.training.recipe import MEGABYTE, CorpusSource, Recipe
from termkb.training.trainer import ProgressReporter, train_bundle

_MAX_SIZE_MEGABYTES = 1000


def run_command(argv: list[str]) -> int:
    """Run `termkb train` with the arguments `argv`, and return the exit status."""
    args = _build_parser().parse_args(argv)
    corpus_paths = collect_corpus_files(args.corpus)
    if args.output.exists() and any(map(args.output.samefile, corpus_paths)):
        raise TermkbError(f"{args.output}: the output is part of the corpus")
    recipe = Recipe(
        [CorpusSource(path) for path in corpus_paths],
        max_size_bytes=args.size,
        order=args.order,
        vocabulary_size=args.words,
        min_counts=args.min_counts,
        smoothing=args.smoothing,
        locale=args.locale,
    )
    is_tagging_enabled = not args.no_tags and args.locale.startswith("en")
    tagger = load_nltk_tagger() if is_tagging_enabled else None
    with show_progress_bars() as start_step:
        train_bundle(recipe, args.output, tagger, start_step)
    if is_tagging_enabled and not tagger:
        notice = f"Built without parts of speech. For nltk's tagger, run:\n{TAGGER_INSTALL_COMMAND}"
        Console(stderr=True).print(notice, markup=False, soft_wrap=True)
    print_output_size(args.output)
    return 0


def parse_megabytes(text: str) -> int:
    """Return the number of bytes for an option value `text` that is given in megabytes."""
    with suppress(ValueError):
        if 0 < (megabytes := float(text)) <= _MAX_SIZE_MEGABYTES:
            return int(megabytes * MEGABYTE)
    raise argparse.ArgumentTypeError(
        f"expected a number above 0 and at most {_MAX_SIZE_MEGABYTES}, got {text!r}"
    )


def parse_positive_integer(text: str) -> int:
    with suppress(ValueError):
        if (value := int(text)) >= 1:
            return value
    raise argparse.ArgumentTypeError(f"expected an integer of at least 1, got {text!r}")


@contextmanager
def show_progress_bars() -> Iterator[ProgressReporter]:
    """Yield a reporter that draws one progress bar per step on standard error."""
    with Progress(console=Console(stderr=True)) as progress:
        yield lambda step_name: partial(progress.advance, progress.add_task(step_name, total=1))


def print_output_size(bundle_path: Path) -> None:
    print(f"Wrote {bundle_path} ({bundle_path.stat().st_size / MEGABYTE:.1f} MB)")


def _parse_min_counts(text: str) -> list[int]:
    return [parse_positive_integer(item) for item in text.split(",")]


def _parse_locale(text: str) -> str:
    # Bytes that are invalid UTF-8 arrive as lone surrogates, which are not printable.
    if not text.isprintable():
        raise argparse.ArgumentTypeError(f"expected printable UTF-8, got {text!r}")
    return text


def _build_parser() -> CommandParser:
    parser = CommandParser(
        prog="termkb train", description="Build a bundle from text in any language."
    )
    parser.add_argument(
        "corpus", nargs="+", type=Path, help="UTF-8 files (also .gz, .bz2, .xz) and directories"
    )
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE")
    parser.add_argument(
        "--size",
        type=parse_megabytes,
        default=Recipe.max_size_bytes,
        metavar="MB",
        help=f"maximum size (default {Recipe.max_size_bytes // MEGABYTE})",
    )
    parser.add_argument("--order", type=int, choices=range(1, MAX_ORDER + 1), default=Recipe.order)
    parser.add_argument(
        "--words",
        type=parse_positive_integer,
        default=Recipe.vocabulary_size,
        metavar="N",
        help="maximum vocabulary size",
    )
    parser.add_argument(
        "--min-counts",
        type=_parse_min_counts,
        default=Recipe.min_counts,
        metavar="N,N...",
        help="minimum count of a bigram, a trigram...",
    )
    parser.add_argument("--smoothing", choices=["kneser-ney", "none"], default=Recipe.smoothing)
    parser.add_argument(
        "--locale",
        type=_parse_locale,
        default=Recipe.locale,
        help="the corpus's locale; only English is tagged",
    )
    parser.add_argument("--no-tags", action="store_true", help="omit the part-of-speech model")
    return parser
