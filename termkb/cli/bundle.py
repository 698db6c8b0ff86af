"""`termkb bundle`: describe, verify or prune a bundle."""

import json
from pathlib import Path

from termkb.bundle.binary_format import FORMAT_VERSION
from termkb.bundle.inspection import BundleInfo, describe_bundle, verify_bundle
from termkb.bundle.reader import Bundle
from termkb.cli.arguments import CommandParser
from termkb.cli.train import parse_megabytes, print_output_size
from termkb.errors import TermkbError
from termkb.training.pruning import prune_bundle
from termkb.training.recipe import MEGABYTE


def run_command(argv: list[str]) -> int:
    """Run `termkb bundle` with the arguments `argv`, and return the exit status."""
    args = _build_parser().parse_args(argv)
    with Bundle.open(args.file or args.bundle) as bundle:
        if args.action == "info":
            print_info = _print_json if args.json else _print_text
            print_info(describe_bundle(bundle))
        elif args.action == "check":
            verify_bundle(bundle)
            print(f"{bundle.path}: ok")
        elif args.output.exists() and args.output.samefile(bundle.path):
            raise TermkbError(f"{args.output}: --output must differ from the input bundle")
        else:
            prune_bundle(bundle, args.size, args.output)
            print_output_size(args.output)
    return 0


def _build_parser() -> CommandParser:
    parser = CommandParser(prog="termkb bundle", description="Describe, check or prune a bundle.")
    actions = parser.add_subparsers(dest="action", required=True)
    info_parser = actions.add_parser("info", help="print its metadata and models")
    check_parser = actions.add_parser("check", help="verify its integrity")
    prune_parser = actions.add_parser("prune", help="write a smaller copy")
    for subparser in (info_parser, check_parser, prune_parser):
        subparser.add_argument(
            "file", nargs="?", help="a bundle or .apk (default: the shipped bundle)"
        )
        subparser.add_argument("--bundle", metavar="FILE", help="same as `file`")
    info_parser.add_argument("--json", action="store_true", help="print one JSON object")
    prune_parser.add_argument(
        "--size", required=True, type=parse_megabytes, metavar="MB", help="maximum size"
    )
    prune_parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE")
    return parser


def _print_json(info: BundleInfo) -> None:
    """Print `info` as one JSON object. Its keys are part of the public interface."""
    models = [
        {
            "name": model.name,
            "order": model.order,
            "words": model.word_count,
            "ngrams": model.ngram_count,
        }
        for model in info.models
    ]
    document = {
        "format": FORMAT_VERSION,
        "size": info.size_bytes,
        "about": info.metadata,
        "models": models,
        "tags": info.tag_count,
        "qgrams": info.qgram_count,
    }
    print(json.dumps(document))


def _print_text(info: BundleInfo) -> None:
    """Print `info` in 40 columns, unless the bundle's metadata is wider."""
    fields = {
        "format": FORMAT_VERSION,
        "size": f"{info.size_bytes / MEGABYTE:.1f} MB",
        **info.metadata,
        "tags": info.tag_count,
        "q-grams": f"{info.qgram_count:,}",
    }
    for name, value in fields.items():
        print(f"{name:9} {value}")
    print(f"\n{'model':8}{'order':>6}{'words':>10}{'n-grams':>12}")
    for model in info.models:
        print(f"{model.name:8}{model.order:6}{model.word_count:10,}{model.ngram_count:12,}")
