"""Query latency for each `--corpus`, with a bundle trained on that corpus.

The end of the corpus is held out: the engine first learns some of those lines, then types others.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from environments import EnvironmentFactory
from pypinyin import lazy_pinyin
from queries import summarize_queries, time_keypad_queries, time_typing_queries
from report import Row, print_table, time_call

from termkb import Engine
from termkb.evaluation.input_files import read_evaluation_text
from termkb.evaluation.simulated_user import get_displayed_lines

_HAN_PATTERN = "[一-鿿]"


def run_benchmark(factory: EnvironmentFactory, corpus_paths: Sequence[Path]) -> None:
    rows: dict[str, Row] = {}
    for corpus_path in corpus_paths:
        rows |= _measure_corpus(factory, corpus_path)
    if rows:
        print_table("ghost and strip", rows)


def _measure_corpus(factory: EnvironmentFactory, corpus_path: Path) -> dict[str, Row]:
    language = corpus_path.name.partition(".")[0]
    lines = read_evaluation_text(corpus_path, "prose", None).lines
    test_count = factory.scale_size(100)
    held_out_count = test_count + factory.scale_size(2000)
    training_lines = lines[:-held_out_count][: factory.scale_size(len(lines))]
    history_lines, test_lines = lines[-held_out_count:-test_count], lines[-test_count:]

    environment = factory.create_environment(history_lines, "prose")
    environment.activate_in_process()
    training_path = environment.write_file("corpus", "\n".join(training_lines))
    environment.time_command("train", training_path, "--no-tags", "-o", "bundle")
    rows = {}
    with Engine.open(bundle="bundle") as engine:
        if _is_mostly_han("".join(test_lines)):
            for length in (2, 4):
                durations = list(_time_pinyin_queries(engine, test_lines, length))
                rows[f"{language}, pinyin for {length} characters"] = summarize_queries(durations)
        else:
            durations = [
                seconds for line in test_lines for seconds in time_typing_queries(engine, line)
            ]
            rows[language] = summarize_queries(durations)
            if durations := time_keypad_queries(engine, test_lines):
                rows[f"{language}, keypad"] = summarize_queries(durations)
    return rows


def _is_mostly_han(text: str) -> bool:
    return len(re.findall(_HAN_PATTERN, text)) > len(text) / 2


def _time_pinyin_queries(
    engine: Engine, lines: Sequence[str], phrase_length: int
) -> Iterator[float]:
    """Yield the seconds per query while typing `lines` in phrases of `phrase_length` characters."""
    for line in lines:
        for phrase in re.finditer(f"{_HAN_PATTERN}{{1,{phrase_length}}}", line):
            context, pinyin = line[: phrase.start()], "".join(lazy_pinyin(phrase[0]))
            for length in range(len(pinyin) + 1):
                yield time_call(get_displayed_lines, engine, context + pinyin[:length])
