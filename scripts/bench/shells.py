"""`termkb bash` compared with plain bash, fish and zsh-autosuggestions, on a 40x15 terminal."""

import math
import os
import random
import shutil
import time
from collections.abc import Callable, Iterator, Sequence

from environments import (
    TERMKB_EXECUTABLE,
    ZSH_AUTOSUGGESTIONS_PATH,
    Environment,
    EnvironmentFactory,
)
from process_metrics import count_wakeups, get_cpu_seconds, read_pss_megabytes
from report import (
    Row,
    check_installed,
    format_median_ms,
    format_ms,
    prefix_labels,
    print_table,
    summarize_latencies,
)
from timed_terminal import KILL_LINE_KEY, TimedTerminal, summarize_output_size
from workloads import PROBE_SUFFIX_LENGTH

WRAPPED_BASH_ARGV = [TERMKB_EXECUTABLE, "bash"]
SAMPLE_COMMANDS = [
    "git status",
    "git commit -m 'Fix the parser'",
    "ls -la /var/log",
    "docker compose up -d",
    "grep -rn TODO src",
    "python3 -m pytest tests",
]
_LAUNCH_COUNT = 9
_MAX_PROBE_COUNT = 500
_PROBING_TIMEOUT_SECONDS = 30


def run_benchmark(factory: EnvironmentFactory) -> None:
    environment = factory.get_shell_environment(factory.scale_size(100_000))
    environment.configure_zsh_and_fish()
    argv_by_label = {"bash": ["bash"], "`termkb bash`": WRAPPED_BASH_ARGV}
    if check_installed("fish", bool(shutil.which("fish"))):
        argv_by_label["fish"] = ["fish"]
    if check_installed("zsh-autosuggestions", ZSH_AUTOSUGGESTIONS_PATH.exists()):
        argv_by_label["zsh-autosuggestions"] = ["zsh"]
    rows = {label: _measure_shell(argv, environment) for label, argv in argv_by_label.items()}
    environment.write_file("big", "\n".join(["x" * 79] * factory.scale_size(625_000)))
    for label in ("bash", "`termkb bash`"):
        durations = [_time_bulk_output(argv_by_label[label], environment) for _ in range(3)]
        rows[label]["`cat` of 50 MB, ms"] = format_median_ms(durations)
    print_table(f"{len(environment.history):,} lines", rows, transpose=True)

    rows = {}
    for line_count in map(factory.scale_size, (0, 1000, 1_000_000)):
        environment = factory.get_shell_environment(line_count)
        rows[f"{line_count:,} lines"] = _measure_shell(WRAPPED_BASH_ARGV, environment)
    print_table("`termkb bash`", rows, transpose=True)


def _measure_shell(argv: Sequence[str], environment: Environment) -> Row:
    has_suggestions = argv != ["bash"]
    row = _measure_startup(argv, environment, has_suggestions)
    with TimedTerminal(argv, environment) as terminal:
        terminal.wait_until_loaded()
        timings = terminal.measure_lines(SAMPLE_COMMANDS)
        row["key to echo, median, ms"] = format_median_ms(timing.echo_seconds for timing in timings)
        row |= summarize_output_size(timings)
        probes = environment.history[1::2] if has_suggestions else []
        sampled_probes = random.Random(0).sample(probes, min(len(probes), _MAX_PROBE_COUNT))
        if delays := list(time_suggestions(terminal, sampled_probes, terminal.send_and_wait)):
            row |= prefix_labels("key to suggestion, ", summarize_latencies(delays))
            row["never suggested"] = f"{delays.count(math.inf)} of {len(delays)}"
        row["memory (PSS), MB"] = str(read_pss_megabytes(terminal.pid))
        return row | measure_idle_activity(terminal.pid)


def _measure_startup(argv: Sequence[str], environment: Environment, has_suggestions: bool) -> Row:
    samples = [measure_launch(argv, environment) for _ in range(_LAUNCH_COUNT)]
    prompt_delays, suggestion_delays = zip(*samples, strict=True)
    row = {"first prompt, ms": format_median_ms(prompt_delays)}
    if has_suggestions:
        row["launch to first suggestion, ms"] = format_median_ms(suggestion_delays)
    return row


def measure_launch(argv: Sequence[str], environment: Environment) -> tuple[float, float]:
    """Return the seconds to the prompt, and to the suggestion for a prefix typed right after it."""
    if environment.history:
        line = environment.history[-1]
        prefix = line[: -PROBE_SUFFIX_LENGTH - 1]
    else:
        line, prefix = "git status", "git sta"
    with TimedTerminal(argv, environment) as terminal:
        terminal.wait_for_text()
        prompt_seconds = terminal.startup_seconds
        if argv == ["bash"]:
            return prompt_seconds, math.inf
        terminal.send_keys(prefix)
        is_displayed = terminal.wait_for_text(line[len(prefix) :], timeout_seconds=5)
        return prompt_seconds, terminal.startup_seconds if is_displayed else math.inf


def measure_idle_activity(*pids: int) -> Row:
    time.sleep(2)  # lets any timer that the last key started expire
    start_wakeup_count, start_cpu_seconds = count_wakeups(*pids), get_cpu_seconds(*pids)
    time.sleep(2)
    return {
        "idle for 2 s: wake-ups": str(count_wakeups(*pids) - start_wakeup_count),
        "idle for 2 s: CPU, ms": format_ms(get_cpu_seconds(*pids) - start_cpu_seconds),
    }


def time_suggestions(
    terminal: TimedTerminal, probes: Sequence[str], send_and_wait: Callable[[str], None]
) -> Iterator[float]:
    """Yield the seconds from each probe's disambiguating key to its suffix; infinity on timeout."""
    deadline = time.monotonic() + _PROBING_TIMEOUT_SECONDS
    key_index = -PROBE_SUFFIX_LENGTH - 2
    for line in probes:
        suffix = line[-PROBE_SUFFIX_LENGTH:]
        send_and_wait(line[:key_index])
        if not terminal.is_displayed(suffix):
            terminal.send_keys(line[key_index])
            is_displayed = terminal.wait_for_text(suffix, timeout_seconds=1)
            yield terminal.response_seconds if is_displayed else math.inf
        send_and_wait(KILL_LINE_KEY)
        if time.monotonic() > deadline:
            return


def _time_bulk_output(argv: Sequence[str], environment: Environment) -> float:
    """Return the seconds that `cat big` takes to pass through the terminal."""
    end_marker = environment.home.name.encode()
    with TimedTerminal(argv, environment) as terminal:
        terminal.wait_until_loaded()
        terminal.send_and_wait(" cat big; echo $HOME")
        terminal.send_keys("\r")
        tail = b""
        while end_marker not in tail:
            tail = tail[-20:] + os.read(terminal.fd, 1 << 20)
        return time.perf_counter() - terminal.last_input_time
