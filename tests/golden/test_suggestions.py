"""The ghost text and the strip for every prefix of the queries in `inputs/`.

A golden file has a `> LINE` row for each query, then one row for each prefix, with tab-separated
fields: the prefix length, the ghost text, and `START SOURCE PROBABILITY TEXT` for each slot. The
first three of these are written without spaces, and SOURCE is abbreviated: `4h.25 status`.
"""

import json
import math
import re
import sys
from pathlib import Path

import pytest
from golden.harness import run_program

RECORDER = Path(__file__).with_name("record_suggestions.py")
#: Rounding to 3 significant digits can amplify a floating-point difference to 1%.
RELATIVE_TOLERANCE = 0.011
PROBABILITY = re.compile(r"(\t\d+[A-Za-z_]+)(\d*\.?\d+(?:e-\d+)?)(?= )")
#: Any other source is written in full.
SOURCE_ABBREVIATIONS = {"history": "h", "bundle": "b", "ngrams": "n"}


def format_suggestion(start, source, probability, text):
    rounded = f"{probability:.3g}".replace("e-0", "e-")
    rounded = re.sub(r"^0\.", ".", rounded)
    return f"{start}{SOURCE_ABBREVIATIONS.get(source, source or '_')}{rounded} {text}"


def format_results(results):
    for line, prefixes in results:
        yield f"> {line}\n"
        for length, ghost, strip in prefixes:
            slots = [format_suggestion(*suggestion) for suggestion in strip]
            yield "\t".join([str(length), ghost, *slots]) + "\n"


def are_rows_equivalent(actual, expected):
    """Whether the rows are equal, with probabilities compared within `RELATIVE_TOLERANCE`."""
    return PROBABILITY.sub(r"\1", actual) == PROBABILITY.sub(r"\1", expected) and all(
        math.isclose(float(first[2]), float(second[2]), rel_tol=RELATIVE_TOLERANCE)
        for first, second in zip(*map(PROBABILITY.finditer, (actual, expected)), strict=True)
    )


@pytest.mark.parametrize(
    "name", ["shell", "python", "sql", "prose", "gdb", "prose-keypad", "shell-keypad"]
)
def test_suggestions_match_the_golden_file(name, tmp_path, load_golden):
    output = run_program(tmp_path / "data", sys.executable, RECORDER, *name.split("-"))
    actual = "".join(format_results(json.loads(output)))
    expected = load_golden(f"suggestions-{name}.txt", actual)
    differences = []
    for actual_row, expected_row in zip(actual.splitlines(), expected.splitlines(), strict=True):
        if actual_row.startswith("> "):
            query = actual_row
        if not are_rows_equivalent(actual_row, expected_row):
            differences.append(f"{query}\n  expected {expected_row!r}\n  actual   {actual_row!r}")
    assert not differences, "\n".join([f"{len(differences)} rows differ:", *differences[:20]])
