"""The memory use and CPU time per key of `termkb bash` over a session of 500,000 keys."""

import time
from itertools import batched

from environments import EnvironmentFactory
from process_metrics import get_cpu_seconds, is_busy, read_anonymous_megabytes
from report import format_ms, print_table
from shells import WRAPPED_BASH_ARGV
from timed_terminal import TimedTerminal
from workloads import COMMAND_TEMPLATES, PROSE_SENTENCES, generate_history

_STAGE_COUNT = 5
#: Keys arrive in groups, as over a slow link. One at a time, the run would take over an hour.
_KEYS_PER_WRITE = 6
#: One line in this many is a commit message, which loads the prose model.
_COMMIT_INTERVAL = 20


def run_benchmark(factory: EnvironmentFactory) -> None:
    history = factory.get_shell_environment(factory.scale_size(100_000)).history
    environment = factory.create_environment(history)
    environment.enable_learning()
    # Each line is submitted and learned, so every program is replaced by a no-op function.
    programs = {template.split()[0] for template in COMMAND_TEMPLATES["shell"]}
    with (environment.home / ".bashrc").open("a") as bashrc:
        bashrc.writelines(f"{program}() {{ :; }}\n" for program in programs)

    total_key_count = factory.scale_size(500_000)
    stage_length = total_key_count // _STAGE_COUNT
    checkpoints = [total_key_count // 100, *range(stage_length, total_key_count + 1, stage_length)]
    pending_lines = iter(_generate_session_lines(total_key_count))
    key_count, rows = 0, {}
    with TimedTerminal(WRAPPED_BASH_ARGV, environment) as terminal:
        terminal.wait_until_loaded()
        for checkpoint in checkpoints:
            start_key_count, start_cpu_seconds = key_count, get_cpu_seconds(terminal.pid)
            while key_count < checkpoint:
                line = next(pending_lines)
                _enter_line(terminal, line)
                key_count += len(line) + 1
            cpu_seconds = get_cpu_seconds(terminal.pid) - start_cpu_seconds
            _enter_line(terminal, "ls")
            terminal.wait_until_idle()
            idle_megabytes = read_anonymous_megabytes(terminal.pid)
            _type_without_delay(terminal, f'git commit -m "{PROSE_SENTENCES[0]}"')
            rows[f"{checkpoint:,}"] = {
                "anonymous memory, MB": str(idle_megabytes),
                "in a commit message": str(read_anonymous_megabytes(terminal.pid)),
                "CPU per key, ms": format_ms(cpu_seconds / max(key_count - start_key_count, 1)),
            }
            _type_without_delay(terminal, "\r")
    print_table("keys typed", rows, transpose=True)


def _generate_session_lines(line_count: int) -> list[str]:
    lines = generate_history("shell", line_count, seed=1)
    for commit_index, line_index in enumerate(range(0, line_count, _COMMIT_INTERVAL)):
        sentence = PROSE_SENTENCES[commit_index % len(PROSE_SENTENCES)]
        lines[line_index] = f'git commit -m "{sentence}"'
    return lines


def _enter_line(terminal: TimedTerminal, line: str) -> None:
    _type_without_delay(terminal, line)
    _type_without_delay(terminal, "\r")


def _type_without_delay(terminal: TimedTerminal, keys: str) -> None:
    """Send each group of `keys` as soon as the previous one has been processed."""
    for group in batched(keys, _KEYS_PER_WRITE, strict=False):
        terminal.send_keys("".join(group))
        terminal.read_output(timeout_seconds=5)
        while terminal.read_output(timeout_seconds=0) or is_busy(terminal.pid):
            time.sleep(0.001)
    terminal.discard_output()
