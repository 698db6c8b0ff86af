"""`termkb write`: edit prose, and save it to a file or to standard output."""

import argparse
import locale
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from prompt_toolkit.input import Input
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.output import Output, create_output
from prompt_toolkit.utils import is_dumb_terminal

from termkb.cli.arguments import CommandParser
from termkb.cli.neural_options import add_neural_options, resolve_neural_model
from termkb.config.settings import load_config_and_warn
from termkb.editor.application import Editor
from termkb.editor.drafts import DraftStore
from termkb.editor.file_io import StandardStreams, TextFile
from termkb.errors import TermkbError
from termkb.history.process_state import ProcessState
from termkb.prompt_ui.engine_thread import EngineThread
from termkb.system.paths import get_data_directory


def run_command(argv: list[str]) -> int:
    options = _create_parser().parse_args(argv)
    config = load_config_and_warn()
    target = StandardStreams() if options.file in (None, "-") else TextFile(options.file)
    should_learn = not (options.incognito or target.is_private)
    with ExitStack() as cleanup:
        terminal_input, terminal_output = cleanup.enter_context(_open_terminal())
        config = config._replace(
            editing_mode=options.editing_mode or config.editing_mode,
            keypad=options.keypad or config.keypad,
            neural=resolve_neural_model(options, config.neural),
        )
        process_state = ProcessState.acquire(get_data_directory())
        cleanup.callback(process_state.release)
        engine_thread = EngineThread("prose", config, bundle=options.bundle, learn=should_learn)
        cleanup.callback(engine_thread.close)
        exclusions = process_state.exclusions
        drafts = DraftStore(target, exclusions, is_enabled=not options.incognito)

        editor = Editor(target, drafts, engine_thread, config, terminal_input, terminal_output)
        exit_reason = editor.run_until_exit()
        if exit_reason == "saved":
            exclusions.poll()
            # After a `forget` whose text was not received, any line may contain that text.
            if should_learn and not exclusions.missed_count:
                editor.controller.learn_typed_lines()
            target.flush_output()
        if exit_reason != "interrupted":
            drafts.delete_draft()
    return 0 if exit_reason == "saved" else 1


def _create_parser() -> argparse.ArgumentParser:
    parser = CommandParser(prog="termkb write", description="Compose prose with suggestions.")
    parser.add_argument("file", nargs="?", metavar="FILE", help="default: standard output")
    mode_group = parser.add_mutually_exclusive_group()
    for mode in ("emacs", "vi"):
        mode_group.add_argument(
            f"--{mode}", dest="editing_mode", action="store_const", const=mode, help=f"{mode} keys"
        )
    parser.add_argument("--bundle", metavar="FILE", help="use this model")
    parser.add_argument("--keypad", action="store_true", help="spell words with the digits 2-9")
    parser.add_argument("--incognito", action="store_true", help="learn nothing, save no draft")
    add_neural_options(parser)
    return parser


@contextmanager
def _open_terminal() -> Iterator[tuple[Input, Output]]:
    """Yield the controlling terminal's input and output, as the standard streams may be pipes."""
    if is_dumb_terminal():
        raise TermkbError("write requires a terminal with cursor movement, not TERM=dumb")
    try:
        input_file = open("/dev/tty", encoding=locale.getencoding())  # noqa: SIM115
        output_file = open("/dev/tty", "w", encoding=locale.getencoding())  # noqa: SIM115
    except OSError as error:
        raise TermkbError(f"write requires a terminal: /dev/tty: {error.strerror}") from None
    try:
        yield Vt100Input(input_file), create_output(output_file)
    finally:
        for file in (output_file, input_file):
            with suppress(OSError):  # the terminal may have hung up
                file.close()
