"""The latency of API and completer queries for each profile, and of `Engine.learn`."""

import random
import string
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from environments import Environment, EnvironmentFactory
from presage import PRESAGE_LIBRARY, Presage
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from report import (
    Row,
    check_installed,
    format_median_ms,
    format_ms,
    print_table,
    summarize_latencies,
    time_call,
)
from workloads import PROSE_SENTENCES, generate_history

from termkb import Engine, TermkbCompleter
from termkb.evaluation.simulated_user import get_displayed_lines, simulate_typing
from termkb.evaluation.touch_typing import DEFAULT_ERROR_RATE, TouchTypist
from termkb.evaluation.word_evaluation import iter_words_with_context
from termkb.text.key_maps import is_on_keypad, to_keypad_digits

_COMPLETER_LINE_COUNT = 30


def run_benchmark(factory: EnvironmentFactory) -> None:
    print_table("ghost and strip", _measure_profiles(factory))
    environment = factory.create_environment()
    environment.activate_in_process()
    print_table("three words of prose", _compare_with_presage(environment))
    with Engine.open() as prose_engine, Engine.open("shell") as shell_engine:
        prose_durations = time_keypad_queries(prose_engine, PROSE_SENTENCES)
        shell_durations = time_keypad_queries(shell_engine, generate_history("shell", 50))
    rows = {
        "prose": summarize_queries(prose_durations),
        "shell": summarize_queries(shell_durations),
    }
    print_table("keypad", rows)


def time_typing_queries(engine: Engine, line: str, prefix: str = "") -> list[float]:
    """Return the seconds per query while a simulated user types `line` after `prefix`."""
    durations = []

    def query_engine(typed_text: str) -> list[str]:
        start_time = time.perf_counter()
        suggestions = get_displayed_lines(engine, prefix + typed_text)
        durations.append(time.perf_counter() - start_time)
        return [suggestion.removeprefix(prefix) for suggestion in suggestions]

    simulate_typing(line, query_engine, prose=engine.profile == "prose")
    return durations


def time_keypad_queries(engine: Engine, lines: Sequence[str]) -> list[float]:
    """Return the seconds per query while the words of `lines` are typed as keypad digits."""
    durations = []
    for line in lines:
        for context, word in iter_words_with_context(line):
            if is_on_keypad(word):
                digits = to_keypad_digits(word)
                for length in range(1, len(digits) + 1):
                    durations.append(time_call(engine.keypad, context, digits[:length]))
    return durations


def summarize_queries(durations: Sequence[float]) -> Row:
    """Return the percentiles of `durations`, and their maximum, which includes loading a model."""
    return summarize_latencies(durations) | {"slowest (loading), ms": format_ms(max(durations))}


def _measure_profiles(factory: EnvironmentFactory) -> dict[str, Row]:
    test_count = factory.scale_size(200)
    rows = {}
    shell_lines = generate_history("shell", test_count, seed=1)
    for history_count in map(factory.scale_size, (0, 1000, 100_000, 1_000_000)):
        if history_count:
            environment = factory.get_shell_environment(history_count)
        else:
            environment = factory.create_environment()
        label = f"shell, {history_count:,} lines"
        rows[label] = _measure_profile(environment, "shell", shell_lines)
    history_count = factory.scale_size(100_000)
    for profile in ("python", "sql"):
        lines = generate_history(profile, history_count + test_count)
        environment = factory.create_environment(lines[:history_count], profile)
        label = f"{profile}, {history_count:,} lines"
        rows[label] = _measure_profile(environment, profile, lines[history_count:])
    rows["prose"] = _measure_profile(factory.create_environment(), "prose", PROSE_SENTENCES)
    return rows


def _measure_profile(environment: Environment, profile: str, lines: Sequence[str]) -> Row:
    """Measure the completer first, without learning, so that `lines` are new to the API too."""
    environment.activate_in_process()
    with Engine.open(profile, learn=False) as engine:
        completer = TermkbCompleter(engine)
        completer_durations = [
            time_call(_request_completions, completer, line[:length])
            for line in lines[:_COMPLETER_LINE_COUNT]
            for length in range(len(line))
        ]
    query_durations, learn_durations = [], []
    with Engine.open(profile) as engine:
        for line in lines:
            query_durations += time_typing_queries(engine, line)
            impressions = simulate_typing(line, partial(get_displayed_lines, engine))
            learn_durations.append(time_call(engine.learn, line, shown=impressions))
    return summarize_queries(query_durations) | {
        "completer, ms": format_median_ms(completer_durations),
        "`learn`, ms": format_median_ms(learn_durations),
    }


def _request_completions(completer: TermkbCompleter, text: str) -> None:
    list(completer.get_completions(Document(text), CompleteEvent()))


def _compare_with_presage(environment: Environment) -> dict[str, Row]:
    presage = Presage(environment) if check_installed("libpresage", bool(PRESAGE_LIBRARY)) else None
    rows = {}
    texts_by_label = {
        "typed correctly": list(_generate_prefixes(with_typos=False)),
        "a typo in every word": list(_generate_prefixes(with_typos=True)),
        "a whole mistyped word": list(_generate_mistyped_words()),
    }
    for label, texts in texts_by_label.items():
        with Engine.open(learn=False) as engine:  # a new engine, so that its caches are empty
            engine.suggest("Load evrythjnb")
            rows[f"{label}: termkb"] = _measure_predictor(engine.suggest, texts)
        if presage:
            rows[f"{label}: Presage"] = _measure_predictor(presage.predict_words, texts)
    return rows


def _generate_prefixes(with_typos: bool) -> Iterator[str]:
    """Yield the text before each key of every word of `PROSE_SENTENCES`."""
    rng = random.Random(1)
    for line in PROSE_SENTENCES:
        for context, word in iter_words_with_context(line):
            typo_index, typo = rng.randrange(len(word)), rng.choice(string.ascii_lowercase)
            typed_word = word[:typo_index] + typo + word[typo_index + 1 :] if with_typos else word
            yield from (context + typed_word[:length] for length in range(len(typed_word) + 1))


def _generate_mistyped_words() -> Iterator[str]:
    """Yield the text up to each word with touch errors. No earlier query has the same context."""
    typist = TouchTypist("qwerty", DEFAULT_ERROR_RATE)
    for line in PROSE_SENTENCES:
        for match, typed_word in typist.iter_mistyped_words(line):
            yield line[: match.start()] + typed_word


def _measure_predictor(predict: Callable[[str], object], texts: Sequence[str]) -> Row:
    return summarize_latencies([time_call(predict, text) for text in texts])
