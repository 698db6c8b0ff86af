"""The wall-clock time of each `termkb` command, from process start to exit."""

import random
import re
import subprocess
import time
from contextlib import closing
from functools import partial
from itertools import batched
from pathlib import Path

from environments import TERMKB_EXECUTABLE, Environment, EnvironmentFactory
from report import (
    Row,
    format_median_ms,
    format_ms,
    print_table,
    summarize_latencies,
    time_call,
)
from usage_logs import write_usage_logs
from workloads import PROSE_SENTENCES, generate_probed_history

from termkb.bundle.binary_format import RESERVED_ID_COUNT
from termkb.bundle.reader import Bundle
from termkb.history.search import search_index
from termkb.history.storage.data_store import DataStore

#: Their time must not depend on the size of the history.
_CONSTANT_TIME_COMMANDS = [
    ("--help",),
    ("suggest", "do you need somthing"),
    ("suggest", "--profile", "shell", "git sta"),
    ("init", "bash"),
    ("log",),
    ("stats",),
    ("history", "-n", "20"),
]
#: These may scan the whole history.
_SCANNING_COMMANDS = [
    ("doctor", "--no-keys"),
    ("history",),
    ("history", "-n", "20", "no such line"),
    ("forget", "-y", "no such line"),
    ("forget", "-y", "main"),
]
_REPETITION_COUNT = 5
_SEARCHED_LINE_COUNT = 30
_MEMORY_POLL_SECONDS = 0.1


def run_benchmark(factory: EnvironmentFactory) -> None:
    rows = {}
    for line_count in map(factory.scale_size, (1000, 100_000, 1_000_000)):
        environment = factory.get_shell_environment(line_count)
        print_table(f"search in {line_count:,} lines, per key", _time_searches(environment))
        import_row = {"`import`": format_ms(environment.import_seconds)}
        rows[f"{line_count:,} lines"] = import_row | _time_history_commands(environment)
    log_count = factory.scale_size(5000)
    environment = factory.create_environment()
    write_usage_logs(environment.home / "data" / "logs", log_count)
    rebuild_row = {"rebuilding the index": format_ms(environment.time_command("stats"))}
    rows[f"{log_count:,} logs"] = rebuild_row | _time_history_commands(environment)
    print_table("ms", rows, transpose=True)

    rows = {
        f"{line_count:,} lines": {"peak RSS, MB": _measure_import_memory(factory, line_count)}
        for line_count in map(factory.scale_size, (100_000, 500_000))
    }
    print_table("`import`", rows, transpose=True)

    environment = factory.create_environment()
    rows = {
        f"{word_count:,} words": _time_corpus_commands(environment, word_count)
        for word_count in map(factory.scale_size, (200_000, 2_000_000))
    }
    print_table("ms", rows, transpose=True)


def _time_history_commands(environment: Environment) -> Row:
    row = {}
    for args in _CONSTANT_TIME_COMMANDS:
        durations = [environment.time_command(*args) for _ in range(_REPETITION_COUNT)]
        row[_format_command(args)] = format_median_ms(durations)
    for args in _SCANNING_COMMANDS:
        row[_format_command(args)] = format_ms(environment.time_command(*args))
    return row


def _time_searches(environment: Environment) -> dict[str, Row]:
    """Time every prefix of queries that are derived from random lines of the history."""
    lines = random.Random(0).choices(environment.history, k=_SEARCHED_LINE_COUNT)
    word_lists = [line.split() for line in lines]
    queries_by_kind = {
        "a word": [words[-1] for words in word_lists],
        "two fragments": [f"{words[-1][:5]} {words[0]}" for words in word_lists],
        "initials": ["".join(re.findall(r"\b[a-z]", line)) for line in lines],
        "a whole line with a typo": [line[0] + line[2:0:-1] + line[3:] for line in lines],
    }
    rows = {}
    with closing(DataStore(environment.home / "data", print, writable=False)) as store:
        for kind, queries in queries_by_kind.items():
            searches = [
                partial(search_index, profile="shell", query=query[:end], limit=20)
                for query in queries
                for end in range(1, len(query) + 1)
            ]
            durations = [time_call(store.query_index, search) for search in searches]
            rows[kind] = summarize_latencies(durations)
    return rows


def _measure_import_memory(factory: EnvironmentFactory, line_count: int) -> str:
    """Poll /proc, because `ru_maxrss` of a child includes the memory of this process."""
    environment = factory.create_environment()
    path = environment.write_file(".bash_history", "\n".join(generate_probed_history(line_count)))
    argv = [TERMKB_EXECUTABLE, "import", str(path)]
    peak_kb = 0
    with subprocess.Popen(argv, env=environment.variables, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if match := re.search(
                r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()
            ):
                peak_kb = int(match[1])
            time.sleep(_MEMORY_POLL_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, argv)
    return f"{peak_kb / 1024:.0f}"


def _time_corpus_commands(environment: Environment, word_count: int) -> Row:
    corpus_path = environment.write_file("corpus", _generate_prose(word_count))
    bundle_path, pruned_path = environment.home / "bundle", environment.home / "pruned"
    eval_line_count = max(word_count // 2000, 1)
    args_by_label: dict[str, tuple[object, ...]] = {
        "`train --no-tags`": ("train", corpus_path, "--no-tags", "-o", bundle_path),
        "`bundle info`": ("bundle", "info", bundle_path),
        "`bundle check`": ("bundle", "check", bundle_path),
        "`bundle prune`": ("bundle", "prune", bundle_path, "--size", 2, "-o", pruned_path),
        "`eval`, on 0.5% of the corpus": ("eval", corpus_path, "--lines", eval_line_count),
    }
    return {
        label: format_ms(environment.time_command(*args)) for label, args in args_by_label.items()
    }


def _format_command(args: tuple[str, ...]) -> str:
    return "`" + " ".join(f'"{arg}"' if " " in arg else arg for arg in args) + "`"


def _generate_prose(word_count: int) -> str:
    """Return sentences of ten words, sampled from the English unigram distribution."""
    with Bundle.open() as bundle:
        model = bundle.load_frequent_words(5000)
    assert model is not None
    vocabulary = list(model.vocabulary.keys)[RESERVED_ID_COUNT:]
    weights = model.unigrams[RESERVED_ID_COUNT:].tolist()
    words = random.Random(0).choices(vocabulary, weights, k=word_count)
    return "\n".join([*PROSE_SENTENCES, *map(" ".join, batched(words, 10, strict=False))])
