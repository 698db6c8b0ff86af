"""The command line of `termkb run`. Without options it needs no parser, which is slow to import."""

lazy import argparse
lazy from typing import Literal

lazy from termkb.cli.arguments import CommandParser
lazy from termkb.cli.neural_options import add_neural_options


class RunArguments:
    """The parser's namespace, with the default of each option."""

    program: list[str]
    profile: str | None = None
    bundle: str | None = None
    incognito = tap = keypad = edit = neural = False
    mode: Literal["strip-only", "ghost-only"] | None = None
    neural_model: str | None = None


def parse_run_arguments(argv: list[str]) -> RunArguments:
    arguments = RunArguments()
    arguments.program = argv
    if argv and argv[0].startswith("-") and argv[0] != "--":
        _create_parser().parse_args(argv, arguments)
    if arguments.program[:1] == ["--"]:
        arguments.program = arguments.program[1:]
    return arguments


def _create_parser() -> CommandParser:
    parser = CommandParser(prog="termkb run", description="Run a program with suggestions.")
    parser.add_argument("--profile", help="use this profile at every prompt")
    parser.add_argument("--bundle", metavar="FILE", help="use this model")
    parser.add_argument("--incognito", action="store_true", help="write nothing to disk")
    mode_group = parser.add_mutually_exclusive_group()
    for mode, help_text in (("strip-only", "no ghost text"), ("ghost-only", "no strip")):
        mode_group.add_argument(
            f"--{mode}", dest="mode", action="store_const", const=mode, help=help_text
        )
    parser.add_argument("--tap", action="store_true", help="accept a suggestion by tapping it")
    parser.add_argument("--keypad", action="store_true", help="spell words with the digits 2-9")
    parser.add_argument("--edit", action="store_true", help="give the program a line editor")
    add_neural_options(parser)
    parser.add_argument("program", nargs=argparse.REMAINDER, help="default: $SHELL")
    return parser
