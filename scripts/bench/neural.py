"""The transformer's latency on one core, and the effect of `--neural` on start-up and echo.

The first run downloads the default model.
"""

import os
import time
from collections import defaultdict
from functools import partial
from importlib.util import find_spec

from environments import TERMKB_EXECUTABLE, Environment, EnvironmentFactory
from process_metrics import read_pss_megabytes
from report import Row, check_installed, format_median_ms, format_percentile_ms, print_table
from timed_terminal import TimedTerminal
from workloads import PROSE_SENTENCES

from termkb import Engine
from termkb.engine.neural.model_cache import prepare_model
from termkb.evaluation.simulated_user import get_displayed_lines, simulate_typing
from termkb.system.paths import get_cache_directory

_LAUNCH_COUNT = 9


def run_benchmark(factory: EnvironmentFactory) -> None:
    if not check_installed("the neural extra", bool(find_spec("llama_cpp"))):
        return
    prepare_model(True)
    environment = factory.create_environment()
    environment.activate_in_process()
    environment.variables["XDG_CACHE_HOME"] = str(get_cache_directory().parent)
    lines = PROSE_SENTENCES[: factory.scale_size(len(PROSE_SENTENCES))]
    rows = {
        label: _measure_words(lines, neural) | _measure_wrapper(environment, neural)
        for label, neural in (("default engine", False), ("`--neural`", True))
    }
    print_table("prose", rows)


def _measure_words(lines: list[str], neural: bool) -> Row:
    """Measure each word's latency: the total of all queries that are made while typing it."""
    seconds_by_word: dict[tuple[str, int], float] = defaultdict(float)

    def query_engine(line: str, typed_text: str) -> list[str]:
        start_time = time.perf_counter()
        suggestions = get_displayed_lines(engine, typed_text)
        seconds_by_word[line, typed_text.count(" ")] += time.perf_counter() - start_time
        return suggestions

    original_affinity = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(original_affinity)})
    with Engine.open(learn=False, neural=neural) as engine:
        engine.suggest("Load ")
        for line in lines:
            simulate_typing(line, partial(query_engine, line), prose=True)
        if notices := engine.notices():
            raise SystemExit(notices[0])
    os.sched_setaffinity(0, original_affinity)
    return {
        "per word, median, ms": format_median_ms(seconds_by_word.values()),
        "95th percentile, ms": format_percentile_ms(seconds_by_word.values(), 95),
    }


def _measure_wrapper(environment: Environment, neural: bool) -> Row:
    options = ["--neural"] if neural else []
    argv = [TERMKB_EXECUTABLE, *options, "--incognito", "--profile", "prose", "bash"]
    prompt_delays = []
    for _ in range(_LAUNCH_COUNT):
        with TimedTerminal(argv, environment) as terminal:
            terminal.wait_for_text()
            prompt_delays.append(terminal.startup_seconds)
    with TimedTerminal(argv, environment) as terminal:
        terminal.wait_until_loaded()
        timings = terminal.measure_lines(PROSE_SENTENCES[:2])
        return {
            "memory (PSS), MB": str(read_pss_megabytes(terminal.pid)),
            "first prompt, ms": format_median_ms(prompt_delays),
            "echo, ms": format_median_ms(timing.echo_seconds for timing in timings),
        }
