"""What the shared server changes: start-up beside other shells, and several panes at once."""

import math
import random
import shutil
import statistics
import subprocess
import time
from contextlib import ExitStack

from environments import (
    TERMKB_EXECUTABLE,
    ZSH_AUTOSUGGESTIONS_PATH,
    Environment,
    EnvironmentFactory,
)
from process_metrics import read_pss_megabytes, stop_server
from report import Row, check_installed, format_ms, print_table, summarize_latencies
from shells import (
    SAMPLE_COMMANDS,
    WRAPPED_BASH_ARGV,
    measure_idle_activity,
    measure_launch,
    time_suggestions,
)
from timed_terminal import TimedTerminal
from workloads import generate_history

_LAUNCH_COUNT = 11
_PANE_COUNT = 6
_PROBE_COUNT = 60
#: A query for this line takes the engine much longer than others do.
_SLOW_LINE = "git commit -m 'the parsr dos not handel thes lins corectly"


def run_benchmark(factory: EnvironmentFactory) -> None:
    environment = factory.create_environment(
        factory.get_shell_environment(factory.scale_size(100_000)).history
    )
    environment.configure_zsh_and_fish()
    title = f"{len(environment.history):,} lines"
    print_table(title, _compare_launches(environment))
    print_table(
        f"{_PANE_COUNT} panes", {"`termkb bash`": _measure_panes(environment)}, transpose=True
    )
    print_table("key to suggestion", _compare_key_latencies(environment, factory))


def _compare_launches(environment: Environment) -> dict[str, Row]:
    """Launch the shells in turn, so that a drift in the machine's speed affects all equally."""
    cold_label, zsh_label = "`termkb bash`, server not running", "zsh-autosuggestions"
    argv_by_label = {
        "bash": ["bash"],
        cold_label: WRAPPED_BASH_ARGV,
        "`termkb bash`, server running": WRAPPED_BASH_ARGV,
    }
    if check_installed(zsh_label, ZSH_AUTOSUGGESTIONS_PATH.exists()):
        argv_by_label[zsh_label] = ["zsh"]
    samples: dict[str, list[tuple[float, float]]] = {label: [] for label in argv_by_label}
    for _ in range(_LAUNCH_COUNT):
        stop_server(environment.home)
        for label, argv in argv_by_label.items():
            samples[label].append(measure_launch(argv, environment))
    medians = {
        label: [statistics.median(column) for column in zip(*pairs, strict=True)]
        for label, pairs in samples.items()
    }
    rows = {}
    for label, (prompt_seconds, suggestion_seconds) in medians.items():
        rows[label] = row = {"first prompt, ms": format_ms(prompt_seconds)}
        if label != "bash":
            row["launch to first suggestion, ms"] = format_ms(suggestion_seconds)
            if zsh_label in medians:
                row["relative to zsh"] = f"{suggestion_seconds / medians[zsh_label][1]:.2f}"
    return rows


def _measure_panes(environment: Environment) -> Row:
    """Open panes that each type the sample commands and enter a line."""
    stop_server(environment.home)
    environment.enable_learning()
    pids, megabytes = [], []
    with ExitStack() as stack:
        for index in range(_PANE_COUNT):
            terminal = stack.enter_context(TimedTerminal(WRAPPED_BASH_ARGV, environment))
            terminal.wait_until_loaded()
            terminal.measure_lines(SAMPLE_COMMANDS)
            terminal.measure_typing(f"echo pane {index}\r")
            pids.append(terminal.pid)
            megabytes.append(read_pss_megabytes(*pids, digit_count=1))
        increment = (megabytes[-1] - megabytes[0]) / (len(pids) - 1)
        return {
            "PSS of the first, MB": str(megabytes[0]),
            "PSS of all, MB": str(megabytes[-1]),
            "PSS of each further pane, MB": f"{increment:.1f}",
        } | measure_idle_activity(*pids)


def _compare_key_latencies(environment: Environment, factory: EnvironmentFactory) -> dict[str, Row]:
    probes = environment.history[1::2]
    probes = random.Random(0).sample(probes, min(len(probes), _PROBE_COUNT))
    rows = {}
    if check_installed("fish", bool(shutil.which("fish"))):
        with TimedTerminal(["fish"], environment) as terminal:
            terminal.wait_until_loaded()
            rows["fish"] = summarize_latencies(
                list(time_suggestions(terminal, probes, terminal.send_and_wait))
            )
    with TimedTerminal(WRAPPED_BASH_ARGV, environment) as terminal:
        terminal.wait_until_loaded()

        def measure_probes() -> Row:
            # The server may never be idle, so this waits for the output to pause instead.
            delays = list(time_suggestions(terminal, probes, terminal.send_and_drain))
            return summarize_latencies(delays) | {"never suggested": str(delays.count(math.inf))}

        rows["`termkb bash`"] = measure_probes()
        with TimedTerminal(WRAPPED_BASH_ARGV, environment) as other_terminal:
            other_terminal.wait_until_loaded()
            with other_terminal.repeat_keys(f"{_SLOW_LINE}\x15"):
                rows["beside a pane that queries without pause"] = measure_probes()
        lines = generate_history("shell", factory.scale_size(200_000), seed=2)
        argv = [TERMKB_EXECUTABLE, "import", "--profile", "shell"]
        with subprocess.Popen(
            [*argv, environment.write_file("more", "\n".join(lines))],
            env=environment.variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            time.sleep(1)
            rows["during `termkb import`"] = measure_probes()
            process.terminate()
    return rows
