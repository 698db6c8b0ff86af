"""The latency of prose input on a 40x15 terminal, from a key to the last byte of its repaint.

The stock prompt_toolkit programs use termkb's completer and auto-suggest with their own menu.
"""

import shutil
import sys
from collections.abc import Sequence

from environments import TERMKB_EXECUTABLE, Environment, EnvironmentFactory
from presage import write_presage_config
from report import Row, check_installed, print_table
from timed_terminal import TimedTerminal, summarize_repaints
from workloads import PROSE_SENTENCES

_SESSION_PROGRAM = "from termkb import TermkbSession; TermkbSession('> ').prompt()"
_STOCK_PROGRAM = """
import sys
from prompt_toolkit import PromptSession
from termkb import Engine, TermkbAutoSuggest, TermkbCompleter
engine = Engine.open("prose")
text = open(sys.argv[1]).read() if sys.argv[1:] else ""
session = PromptSession(completer=TermkbCompleter(engine), auto_suggest=TermkbAutoSuggest(engine))
session.prompt("> ", default=text, multiline=bool(text))
"""


def run_benchmark(factory: EnvironmentFactory) -> None:
    environment = factory.create_environment()
    paragraph = " ".join(PROSE_SENTENCES)
    typed_text = paragraph[: factory.scale_size(300)]
    sentences = PROSE_SENTENCES * (factory.scale_size(2**20) // len(paragraph) + 1)
    multiline_path = environment.write_file("multiline", "\n".join(sentences))
    single_line_path = environment.write_file("single-line", " ".join(sentences))
    termkb, python = TERMKB_EXECUTABLE, sys.executable
    argv_by_label: dict[str, list[object]] = {
        "`termkb --profile prose bash`": [termkb, "--profile", "prose", "bash"],
        "`termkb --edit cat`": [termkb, "--edit", "--profile", "prose", "cat"],
        "`termkb write`, a new file": [termkb, "write", "new"],
        "`termkb write`, after 1 MB": [termkb, "write", multiline_path],
        "`termkb write`, after 1 MB in one line": [termkb, "write", single_line_path],
        "`TermkbSession`": [python, "-c", _SESSION_PROGRAM],
        "stock `PromptSession`": [python, "-c", _STOCK_PROGRAM],
        "stock `PromptSession`, after 1 MB": [python, "-c", _STOCK_PROGRAM, multiline_path],
    }
    if check_installed("presage_demo", bool(shutil.which("presage_demo"))):
        config_path = write_presage_config(environment)
        argv_by_label["Presage's `presage_demo`"] = ["presage_demo", "--config", config_path]
    rows = {
        label: _measure_typing(argv, environment, typed_text)
        for label, argv in argv_by_label.items()
    }
    print_table("per key", rows)


def _measure_typing(argv: Sequence[object], environment: Environment, text: str) -> Row:
    with TimedTerminal(argv, environment) as terminal:
        terminal.wait_until_loaded()
        terminal.send_keys("Hello there. ")  # also dismisses presage_demo's start screen
        terminal.wait_until_loaded()
        return summarize_repaints(terminal.measure_typing(text))
