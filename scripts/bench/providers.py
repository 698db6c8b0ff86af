"""Key latency while termkb's providers index a large repository, compared with fish."""

import random
import shutil
import subprocess
from functools import partial
from itertools import islice

from environments import Environment, EnvironmentFactory
from process_metrics import read_pss_megabytes, stop_server
from report import Row, check_installed, prefix_labels, print_table, summarize_latencies
from shells import WRAPPED_BASH_ARGV, time_suggestions
from timed_terminal import TimedTerminal
from workloads import generate_name, generate_probed_history

_FILE_COUNT_PER_DIRECTORY = 100
_LAUNCH_COUNT = 4
_PROBE_COUNT_PER_LAUNCH = 20
_QUIET_SECONDS = 0.12
#: The first suggestions also wait for the engine's imports, which `shells` measures.
_WARM_UP_PROBE_COUNT = 2


def run_benchmark(factory: EnvironmentFactory) -> None:
    environment = factory.create_environment(generate_probed_history(factory.scale_size(100_000)))
    environment.configure_zsh_and_fish()
    file_count = factory.scale_size(200_000)
    _create_repository(environment, file_count)
    rows = {"`termkb bash`": _measure_shell(WRAPPED_BASH_ARGV, environment)}
    if check_installed("fish", bool(shutil.which("fish"))):
        rows["fish"] = _measure_shell(["fish"], environment)
    print_table(f"{file_count:,} files", rows, transpose=True)


def _create_repository(environment: Environment, file_count: int) -> None:
    rng = random.Random(0)
    for index in range(file_count):
        if index % _FILE_COUNT_PER_DIRECTORY == 0:
            directory = environment.home / "src" / generate_name(rng, 7)
            directory.mkdir(parents=True)
        (directory / f"{generate_name(rng, 9)}.py").touch()
    for arguments in ["init", "--quiet"], ["add", "src"]:
        subprocess.run(["git", *arguments], cwd=environment.home, check=True)


def _measure_shell(argv: list[str], environment: Environment) -> Row:
    """Time the first keys of several launches, each of which starts the scans again."""
    rng = random.Random(0)
    delays: list[float] = []
    for _ in range(_LAUNCH_COUNT):
        stop_server(environment.home)
        with TimedTerminal(argv, environment) as terminal:
            terminal.wait_for_text()
            probes = rng.choices(environment.history[1::2], k=_PROBE_COUNT_PER_LAUNCH)
            all_delays = time_suggestions(terminal, probes, partial(_send_and_read, terminal))
            delays += islice(all_delays, _WARM_UP_PROBE_COUNT, None)
            terminal.wait_until_loaded()
            megabytes = read_pss_megabytes(terminal.pid)
    row = prefix_labels("key to suggestion, ", summarize_latencies(delays))
    return row | {"memory (PSS), MB": str(megabytes)}


def _send_and_read(terminal: TimedTerminal, keys: str) -> None:
    """Send `keys`, and wait for the output to stop, but not for the scans."""
    terminal.send_keys(keys)
    while terminal.read_output(_QUIET_SECONDS):
        pass
