"""A smoke test of the benchmark script. Its timings are not asserted."""

import re
import subprocess
import sys
from pathlib import Path

from bundle_builder import CHINESE_SENTENCES

BENCHMARK_PATH = Path(__file__).parents[1] / "scripts" / "bench"


def test_benchmark_prints_each_metric_for_small_inputs(tmp_path):
    corpus = tmp_path / "chinese.txt"
    corpus.write_text("\n".join(CHINESE_SENTENCES * 1000), "utf-8")
    options = ["endurance", "languages", "--shrink", "1000", "--corpus", corpus]
    result = subprocess.run(
        [sys.executable, BENCHMARK_PATH, *options], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert re.search(
        r"^\| anonymous memory, MB( \| [1-9]\d+\.\d){6} \|$", result.stdout, re.MULTILINE
    )
    assert re.search(
        r"^\| chinese, pinyin for 2 characters( \| [\d.]+){3} \|$", result.stdout, re.MULTILINE
    )
