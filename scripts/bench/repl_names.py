"""Validity and keystroke savings of Python names, typed into `termkb python` and read on screen.

A second interpreter imports the modules, supplies the targets, and checks each displayed name.
"""

import importlib.util
import json
import math
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from environments import TERMKB_EXECUTABLE, Environment, EnvironmentFactory
from process_metrics import is_busy, read_pss_megabytes
from report import Row, check_installed, format_ms, format_percentile_ms, print_table
from timed_terminal import KILL_LINE_KEY, TimedTerminal

_STANDARD_MODULE_NAMES = """argparse ast asyncio base64 collections contextlib csv dataclasses
    datetime decimal functools gzip hashlib heapq inspect io itertools json logging math operator
    os os.path pathlib pickle random re shutil socket sqlite3 statistics string subprocess sys
    tempfile threading time urllib.parse"""
_INSTALLED_MODULES = ("numpy", "prompt_toolkit")
#: For each module there is also a case for its own name, and one for a `from` import.
_ATTRIBUTE_CASE_COUNT = 3
_DIMENSIONS = 12, 140
_PROMPT = ">>> "
_GHOST_KEY = "\x1b[C"
_KEY_BY_SLOT_SYMBOL = {"↓": "\x1b[B", "⇟": "\x1b[6~", "⇞": "\x1b[5~"}
_PROBE_COUNT = 20
_READ_TIMEOUT_SECONDS = 60
#: After a burst of keys, the strip may keep its earlier labels for up to this long.
_BURST_DELAY_SECONDS = 0.15

_LIST_PUBLIC_NAMES = """
import importlib, inspect, json, sys
names = {}
for module_name in json.load(sys.stdin):
    module = importlib.import_module(module_name)
    default = [name for name in dir(module) if not inspect.ismodule(getattr(module, name))]
    names[module_name] = sorted(
        name for name in getattr(module, "__all__", default) if name[0] != "_"
    )
print(json.dumps(names))
"""
_CHECK_NAMES = """
import importlib, importlib.util, json, sys
def is_valid(kind, module_name, name):
    module = importlib.import_module(module_name) if module_name else None
    if kind != "import" and hasattr(module, name):
        return True
    if kind == "attribute":
        return False
    try:
        qualified_name = f"{module_name}.{name}".lstrip(".")
        return qualified_name in sys.modules or bool(importlib.util.find_spec(qualified_name))
    except ImportError:
        return False
print(json.dumps([is_valid(*item) for item in json.load(sys.stdin)]))
"""


class Case(NamedTuple):
    #: "import", "from" or "attribute".
    kind: str
    #: The module that has `name`. Empty for a top-level module.
    module: str
    prefix: str
    name: str


class CaseResult(NamedTuple):
    case: Case
    key_count: int
    displayed_names: list[str]


class ScreenText(NamedTuple):
    #: The cursor's row, split at the cursor.
    before_cursor: str
    after_cursor: str
    text: str


class ReplTerminal(TimedTerminal):
    def read_screen(self) -> ScreenText:
        self.is_displayed("")  # emulates the pending output
        rows, cursor = self._screen.display, self._screen.cursor
        return ScreenText(rows[cursor.y][: cursor.x], rows[cursor.y][cursor.x :], "\n".join(rows))


def run_benchmark(factory: EnvironmentFactory) -> None:
    standard_modules = _STANDARD_MODULE_NAMES.split()
    modules = [*standard_modules[: factory.scale_size(len(standard_modules))], *_INSTALLED_MODULES]
    environment = _create_environment(factory)
    cases = list(_generate_cases(_run_oracle(_LIST_PUBLIC_NAMES, modules, environment)))
    with _start_repl(environment) as terminal:
        results = [_type_case(terminal, case) for case in cases if case.kind != "attribute"]
        for module in modules:
            _enter_line(terminal, f"import {module}")
            results += [
                _type_case(terminal, case)
                for case in cases
                if case.kind == "attribute" and case.module == module
            ]
    groups = {
        "`import` and `from`": [item for item in results if item.case.kind != "attribute"],
        "attributes": [item for item in results if item.case.kind == "attribute"],
        "of installed packages": [i for i in results if i.case.module in _INSTALLED_MODULES],
        "all": results,
    }
    rows = {label: _summarize_results(group, environment) for label, group in groups.items()}
    print_table(f"{len(modules)} modules, no history", rows)
    if check_installed("pandas", bool(importlib.util.find_spec("pandas"))):
        print_table("`import pandas`", _measure_pandas(_create_environment(factory)))


def _create_environment(factory: EnvironmentFactory) -> Environment:
    environment = factory.create_environment(profile="python")
    environment.write_file("data/prompts-v1", "")  # the introduction would cover the strip
    if search_path := os.environ.get("PYTHONPATH"):
        environment.variables["PYTHONPATH"] = search_path
    return environment


def _run_oracle(program: str, items: object, environment: Environment) -> Any:
    argv = [sys.executable, "-W", "ignore", "-c", program]
    options = {"env": environment.variables, "cwd": environment.home, "stdout": subprocess.PIPE}
    result = subprocess.run(argv, input=json.dumps(items).encode(), check=True, **options)
    return json.loads(result.stdout)


def _generate_cases(names_by_module: dict[str, list[str]]) -> Iterator[Case]:
    """Yield the cases of each module. Every public name is equally probable."""
    rng = random.Random(0)
    for module, names in names_by_module.items():
        parent, dot, last_name = module.rpartition(".")
        yield Case("import", parent, f"import {parent}{dot}", last_name)
        imported_name, *attributes = rng.sample(names, 1 + _ATTRIBUTE_CASE_COUNT)
        yield Case("from", module, f"from {module} import ", imported_name)
        yield from (Case("attribute", module, f"{module}.", name) for name in attributes)


def _start_repl(environment: Environment) -> ReplTerminal:
    terminal = ReplTerminal([TERMKB_EXECUTABLE, sys.executable, "-q"], environment, _DIMENSIONS)
    terminal.wait_for_text(_PROMPT.rstrip())
    terminal.wait_until_loaded()
    return terminal


def _enter_line(terminal: ReplTerminal, line: str) -> None:
    terminal.send_and_wait(line)
    terminal.send_and_wait("\r")
    _wait_for_input(terminal, "")


def _wait_for_input(terminal: ReplTerminal, text: str) -> None:
    """Wait until the input starts with `text`, or is empty for "", and the screen is stable."""
    while True:
        terminal.wait_until_idle()
        before_cursor = terminal.read_screen().before_cursor
        if before_cursor.startswith(_PROMPT + text) if text else before_cursor == _PROMPT:
            return
        if not terminal.read_output(timeout_seconds=20):
            raise SystemExit(f"expected the input {text!r}, got {before_cursor!r}")


def _type_case(terminal: ReplTerminal, case: Case) -> CaseResult:
    """Type `case.name`, and accept it with one key as soon as it is displayed."""
    terminal.send_keys(case.prefix)
    _wait_for_input(terminal, case.prefix)
    while terminal.read_output(_BURST_DELAY_SECONDS):
        terminal.wait_until_idle()
    displayed_names: list[str] = []
    key_count = 0
    for character in case.name:
        suggestions = list(_read_suggestions(terminal, case.prefix, case.name[:key_count]))
        displayed_names += (name for name, _ in suggestions)
        accept_key = dict(suggestions).get(case.name)
        key_count += 1
        terminal.send_keys(accept_key or character)
        _wait_for_input(terminal, case.prefix + case.name[: None if accept_key else key_count])
        if accept_key:
            break
    terminal.send_keys(KILL_LINE_KEY)
    _wait_for_input(terminal, "")
    return CaseResult(case, key_count, displayed_names)


def _read_suggestions(
    terminal: ReplTerminal, prefix: str, typed_text: str
) -> Iterator[tuple[str, str]]:
    """Yield the name after `prefix` in the ghost text and in each slot, with its key."""
    screen = terminal.read_screen()
    if (ghost := screen.after_cursor.rstrip()) and (match := re.match(r"\w+", typed_text + ghost)):
        yield match[0], _GHOST_KEY
    # A label repeats the current word, or after an ellipsis only its last component.
    receiver = prefix.rpartition(" ")[2]
    last_component = "".join(re.findall(r"\w+\.$", receiver))
    label_start = f"…?(?:{re.escape(receiver)}|{re.escape(last_component)}|)"
    for symbol, name in re.findall(rf"([↓⇟⇞])[ *]{label_start}(\w+)", screen.text):
        yield name, _KEY_BY_SLOT_SYMBOL[symbol]


def _summarize_results(results: list[CaseResult], environment: Environment) -> Row:
    items = [(*result.case[:2], name) for result in results for name in result.displayed_names]
    invalid_count = _run_oracle(_CHECK_NAMES, items, environment).count(False)
    key_count = sum(result.key_count for result in results)
    character_count = sum(len(result.case.name) for result in results)
    return {
        "cases": str(len(results)),
        "displayed": f"{len(items):,}",
        "invalid, %": f"{100 * invalid_count / max(len(items), 1):.1f}",
        "keystrokes saved, %": f"{100 - 100 * key_count / character_count:.1f}",
    }


def _measure_pandas(environment: Environment) -> dict[str, Row]:
    """Time keys before and while pandas is read. A lazy import keeps the REPL's memory constant."""
    with _start_repl(environment) as terminal:
        _enter_line(terminal, "import os")
        _time_probes(terminal)
        rows = {"before": _time_probes(terminal)}
        terminal.send_and_wait("lazy import pandas as pd")
        terminal.send_keys("\r")
        rows["while it is read"] = _time_probes(terminal)
        rows["while it is read"]["PSS, MB"] = f"{_measure_peak_megabytes(terminal):.1f} at most"
        rows["after"] = _time_probes(terminal)
    return rows


def _measure_peak_megabytes(terminal: ReplTerminal) -> float:
    """Sample the memory until the members of `DataFrame` have been read and are suggested."""
    peak_megabytes = 0.0
    deadline = time.monotonic() + _READ_TIMEOUT_SECONDS
    while not terminal.is_displayed("select_dtypes"):
        if time.monotonic() > deadline:
            raise SystemExit("expected `select_dtypes` among the members of pandas.DataFrame")
        terminal.send_keys(f"{KILL_LINE_KEY}pd.DataFrame().select_d")
        while is_busy(terminal.pid) or terminal.read_output(_BURST_DELAY_SECONDS):
            terminal.read_output(timeout_seconds=0.02)
            peak_megabytes = max(peak_megabytes, _read_megabytes(terminal))
        terminal.send_and_wait("t")
    return peak_megabytes


def _time_probes(terminal: ReplTerminal) -> Row:
    """Time the suggestion for a standard module's name, without waiting for background work."""
    delays = []
    for _ in range(_PROBE_COUNT):
        terminal.send_keys(KILL_LINE_KEY)
        while terminal.read_output(timeout_seconds=0.02):
            pass
        terminal.read_screen()  # emulates the output, so that the probe's timing excludes it
        terminal.send_keys("os.get_terminal_")
        is_displayed = terminal.wait_for_text("size(", timeout_seconds=2)
        delays.append(terminal.response_seconds if is_displayed else math.inf)
    terminal.send_and_wait(KILL_LINE_KEY)
    return {
        "16 keys to suggestion, median, ms": format_percentile_ms(delays, 50),
        "slowest, ms": format_ms(max(delays)),
        "PSS, MB": f"{_read_megabytes(terminal):.1f}",
    }


def _read_megabytes(terminal: ReplTerminal) -> float:
    try:
        return read_pss_megabytes(terminal.pid, digit_count=1)
    except OSError:  # a process has just exited
        return 0.0
