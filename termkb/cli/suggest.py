"""`termkb suggest`: print the suggestions for one text."""

import argparse
import json
import sys
import time

from termkb.cli.arguments import CommandParser, parse_weight_override
from termkb.cli.neural_options import add_neural_options, resolve_neural_model
from termkb.completion.background_cache import wait_for_loads
from termkb.config.settings import load_config
from termkb.frontend.key_recorder import CONTROL_CHARACTER
from termkb.suggestion import Suggestion
from termkb.system.runtime_tuning import freeze_allocations
from termkb.text.key_maps import KEYPAD_DIGITS
lazy from termkb.engine.engine import Engine

#: How long the query waits for the project's files and the man page.
_LOAD_TIMEOUT_SECONDS = 1.0


def run_command(argv: list[str]) -> int:
    options = _create_parser().parse_args(argv)
    with freeze_allocations():
        suggestions = _query_engine(options)
    if options.json:
        objects = [_to_json_object(suggestion, options.explain) for suggestion in suggestions]
        print(json.dumps(objects))
        return 0
    for suggestion in suggestions:
        print(suggestion.text.rstrip())
        if options.explain:
            _print_explanation(suggestion)
    return 0


def _create_parser() -> CommandParser:
    parser = CommandParser(prog="termkb suggest", description="Print the suggestions for a text.")
    parser.add_argument("text", help="the text before the cursor")
    parser.add_argument("--profile", default="prose", help="shell, python, sql or a program's name")
    parser.add_argument("--bundle", metavar="FILE", help="a bundle, or an .apk that contains one")
    parser.add_argument(
        "--limit", type=int, default=3, metavar="N", help="at most N suggestions (default: 3)"
    )
    parser.add_argument("--keypad", action="store_true", help="trailing digits spell a word")
    parser.add_argument("--explain", action="store_true", help="show each scorer's term")
    parser.add_argument("--json", action="store_true", help="print a JSON array")
    parser.add_argument(
        "--set",
        dest="weight_overrides",
        type=parse_weight_override,
        action="append",
        default=[],
        metavar="GROUP.NAME=NUMBER",
        help="override a weight, such as lu.formula=1",
    )
    add_neural_options(parser)
    return parser


def _query_engine(options: argparse.Namespace) -> list[Suggestion]:
    """Return the suggestions for `options.text`. Print the engine's notices to standard error."""
    config = load_config()
    with Engine.open(
        options.profile,
        bundle=options.bundle,
        learn=False,
        neural=resolve_neural_model(options, config.neural),
        weights=dict(options.weight_overrides),
        config=config,
    ) as engine:
        before_digits = options.text.rstrip(KEYPAD_DIGITS) if options.keypad else options.text
        if digits := options.text.removeprefix(before_digits):
            suggestions = engine.keypad(before_digits, digits, options.limit)
        else:
            suggestions = _suggest_after_loads(engine, options.text, options.limit)
        for notice in engine.notices():
            print(f"termkb: {notice}", file=sys.stderr)
    return suggestions


def _suggest_after_loads(engine: Engine, text: str, limit: int) -> list[Suggestion]:
    """Repeat the query until the background loads that it starts have ended."""
    deadline = time.monotonic() + _LOAD_TIMEOUT_SECONDS
    suggestions = engine.suggest(text, limit)
    while wait_for_loads(deadline):
        suggestions = engine.suggest(text, limit)
    return suggestions


def _print_explanation(suggestion: Suggestion) -> None:
    print(f"  {suggestion.probability:.1%}, from {suggestion.source}")
    if suggestion.description:
        print(f"  {CONTROL_CHARACTER.sub(' ', suggestion.description)}")
    for scorer_name, score in suggestion.terms:
        print(f"  {scorer_name:16}{score:.3g}")


def _to_json_object(suggestion: Suggestion, should_explain: bool) -> dict[str, object]:
    if not should_explain:
        return {"start": suggestion.start, "text": suggestion.text}
    fields = suggestion._asdict() | {"terms": dict(suggestion.terms)}
    del fields["is_destructive"], fields["description"]
    return fields
