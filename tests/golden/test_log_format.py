"""The bytes of log format 1."""

import re
import sys
from pathlib import Path

from golden.harness import TERMKB, run_program

RECORDER = Path(__file__).with_name("record_session.py")


def read_normalized_log(data_directory):
    """Return the only log, with placeholders for ids, current times and the temporary directory."""
    (path,) = (data_directory / "logs").iterdir()
    assert re.fullmatch(r"\d{8}-\d{6}-[0-9a-f]{8}\.jsonl", path.name)
    text = path.read_bytes().decode().replace(str(data_directory.parent), "/DIRECTORY")
    text = re.sub(r'(?m)^\{"id":"[0-9a-f]{20}"', '{"id":"ID"', text)
    return re.sub(r'"(time|started)":(?!1600000\d{3}\b)\d{10}\.\d{1,4}', r'"\1":0', text)


def test_a_scripted_session_writes_the_golden_log(tmp_path, assert_golden):
    run_program(tmp_path / "data", sys.executable, RECORDER, tmp_path)
    assert_golden("session.jsonl", read_normalized_log(tmp_path / "data"))


def test_an_import_writes_the_golden_log(tmp_path, assert_golden):
    history_file = tmp_path / ".zsh_history"
    history_file.write_text(": 1600000000:0;make test\n: 1600000060:0;echo a\\\nb\n")
    run_program(tmp_path / "data", TERMKB, "import", history_file)
    assert_golden("import.jsonl", read_normalized_log(tmp_path / "data"))
