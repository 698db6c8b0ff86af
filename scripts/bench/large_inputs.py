"""Latency with long lines, large directories and full screens, in the wrapper and in the API."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from environments import Environment, EnvironmentFactory
from queries import time_typing_queries
from report import Row, prefix_labels, print_table, summarize_latencies
from shells import SAMPLE_COMMANDS, WRAPPED_BASH_ARGV
from timed_terminal import PHONE_DIMENSIONS, TimedTerminal, summarize_repaints
from workloads import generate_name

from termkb import Engine
from termkb.engine.prompt_context import PromptContext

#: Longer input would be detected as a paste, for which termkb shows no suggestions.
_PREFIX_CHUNK_LENGTH = 200


class Scenario(NamedTuple):
    """The lines to type, and the state in which they are typed."""

    label: str
    lines: list[str]
    #: The text that is on the input line before typing starts.
    prefix: str = ""
    screen_text: str = ""
    #: Rows and columns.
    dimensions: tuple[int, int] = PHONE_DIMENSIONS
    #: Relative to the home directory.
    working_directory: str = "."


def run_benchmark(factory: EnvironmentFactory) -> None:
    environment = factory.get_shell_environment(factory.scale_size(100_000))
    rows = {}
    for scenario in _generate_scenarios(factory, environment):
        wrapper_row = prefix_labels("wrapper: ", _measure_wrapper(scenario, environment))
        api_row = prefix_labels("API: ", _measure_api(scenario, environment))
        rows[scenario.label] = wrapper_row | api_row
    print_table("per key", rows)


def _generate_scenarios(
    factory: EnvironmentFactory, environment: Environment
) -> Iterator[Scenario]:
    rng = random.Random(0)

    def generate_names(count: int) -> list[str]:
        return [generate_name(rng, 9) for _ in range(count)]

    def generate_commands(names: list[str]) -> list[str]:
        return [f"cat {name}" for name in rng.choices(names, k=10)]

    yield Scenario("a short line", generate_commands(generate_names(10)))
    for line_length in map(factory.scale_size, (1000, 10_000)):
        suffix = f"&& {' && '.join(SAMPLE_COMMANDS)}"
        prefix_length = max(line_length - len(suffix), 5)
        prefix = f"echo {' '.join(generate_names(line_length // 10))}"[: prefix_length - 1] + " "
        yield Scenario(f"ending a line of {line_length:,} characters", [suffix], prefix)
    for file_count in map(factory.scale_size, (10_000, 100_000)):
        directory = environment.home / f"files{file_count}"
        directory.mkdir(exist_ok=True)
        filenames = generate_names(file_count)
        for filename in filenames:
            (directory / filename).touch()
        yield Scenario(
            f"among {file_count:,} files",
            generate_commands(filenames),
            working_directory=directory.name,
        )
    for row_count, column_count in (PHONE_DIMENSIONS, (60, 200)):
        words = generate_names((row_count - 3) * column_count // 10)
        yield Scenario(
            f"under {len(words):,} words, {column_count}x{row_count}",
            generate_commands(words),
            screen_text=" ".join(words),
            dimensions=(row_count, column_count),
        )


def _measure_wrapper(scenario: Scenario, environment: Environment) -> Row:
    output_path = environment.write_file("output", scenario.screen_text)
    with TimedTerminal(WRAPPED_BASH_ARGV, environment, scenario.dimensions) as terminal:
        terminal.wait_until_loaded()
        terminal.measure_lines(["ls"])  # a prompt is trusted once it has echoed input
        terminal.send_and_wait(f" cat {output_path}; cd {scenario.working_directory}\r")
        for start in range(0, len(scenario.prefix), _PREFIX_CHUNK_LENGTH):
            terminal.send_and_wait(scenario.prefix[start : start + _PREFIX_CHUNK_LENGTH])
        return summarize_repaints(terminal.measure_lines(scenario.lines))


def _measure_api(scenario: Scenario, environment: Environment) -> Row:
    environment.activate_in_process()
    working_directory = str(environment.home / scenario.working_directory)
    durations = []
    with Engine.open("shell", learn=False) as engine:
        engine.set_prompt_context(PromptContext(working_directory, scenario.screen_text))
        engine.suggest("ls")
        for line in scenario.lines:
            durations += time_typing_queries(engine, line, scenario.prefix)
    return summarize_latencies(durations)
