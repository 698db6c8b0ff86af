"""The `termkb eval` command."""

import json
import os

import pytest
from bundle_builder import train_from_lines

from termkb import Engine
from termkb.cli import main

COMMANDS = ["make deploy-staging", "ls", "make deploy-staging", "make deploy-staging"]


@pytest.fixture
def eval_runner(capsys):
    """A function that runs `termkb eval --json` and returns the parsed output."""

    def run_eval(*args):
        assert main(["eval", "--json", *map(str, args)]) == 0
        return json.loads(capsys.readouterr().out)

    return run_eval


@pytest.fixture
def text_path(tmp_path):
    path = tmp_path / "letter.txt"
    path.write_text("Thank you for your message.\nI am going home now.\n")
    return path


def test_metrics_match_values_computed_by_hand(eval_runner, tmp_path):
    bundle = train_from_lines(tmp_path, ["Elephants"] * 3)
    (tmp_path / "text.txt").write_text("Elephants\n")
    metrics = eval_runner(tmp_path / "text.txt", "--bundle", bundle)
    assert metrics["saved"] == round(100 * 8 / 9, 2)
    assert (metrics["kspc"], metrics["da1"], metrics["accuracy"]) == (1, 1, 100)
    assert metrics["cost"] == round(0.1 / 9, 3)


def test_bom_crlf_and_blank_lines_do_not_change_the_metrics(eval_runner, text_path, tmp_path):
    windows_path = tmp_path / "WINDOWS.TXT"
    windows_path.write_bytes(b"\xef\xbb\xbf" + text_path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert eval_runner(windows_path) == eval_runner(text_path)


def test_history_is_learned_incrementally_in_any_format(eval_runner, tmp_path):
    plain_path, zsh_path = tmp_path / "shell-01.txt", tmp_path / ".zsh_history"
    plain_path.write_text("\n".join(COMMANDS))
    zsh_path.write_text("".join(f": 1700000000:0;{line}\n" for line in COMMANDS))
    saved = eval_runner(plain_path, "--measures", "saved")
    assert eval_runner(zsh_path, "--measures", "saved") == saved
    assert saved["saved"] > eval_runner(plain_path, "--no-learn")["saved"] + 10


def test_user_history_is_neither_read_nor_modified(eval_runner, text_path, home):
    initial_metrics, search_path = eval_runner(text_path), os.environ["PATH"]
    with Engine.open() as engine:
        engine.learn("I am going home now.")
    eval_runner(text_path, "--learn")
    assert eval_runner(text_path) == initial_metrics
    assert (os.environ["TERMKB_HOME"], os.environ["PATH"]) == (str(home), search_path)
    with Engine.open() as engine:
        assert engine.history(10) == ["I am going home now."]


def test_off_and_sweep_override_weights(eval_runner, text_path):
    typo_arguments = (text_path, "--measures", "typos")
    disabled_savings = eval_runner(*typo_arguments, "--off", "typing")["saved_with_typos"]
    sweep_points = eval_runner(*typo_arguments, "--sweep", "rank.typing=0,1")["sweep"]
    assert [point["value"] for point in sweep_points] == [0, 1]
    assert (
        disabled_savings
        == sweep_points[0]["saved_with_typos"]
        < sweep_points[1]["saved_with_typos"]
    )


def test_touch_measure_counts_the_corrected_words(eval_runner, tmp_path):
    bundle = train_from_lines(tmp_path, ["we like elephants"] * 3)
    path = tmp_path / "text.txt"
    path.write_text("We like elephants\n" * 10)
    arguments = (path, "--bundle", bundle, "--measures", "touch", "--layout", "dvorak")
    assert eval_runner(*arguments, "--touch-rate", "0.1") == {"touch_top1": 100, "touch_top3": 100}
    assert eval_runner(*arguments, "--off", "typing")["touch_top3"] < 30
    assert eval_runner(*arguments, "--touch-rate", "1e-9")["touch_top1"] is None


@pytest.mark.parametrize("rate", ["0", "8", "nan", "8%"])
def test_touch_rate_must_be_a_fraction(text_path, capsys, rate):
    with pytest.raises(SystemExit):
        main(["eval", str(text_path), "--touch-rate", rate])
    assert "at most 1" in capsys.readouterr().err


def test_table_fits_in_40_columns(text_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    assert main(["eval", str(text_path)]) == 0
    rows = capsys.readouterr().out.splitlines()
    assert max(map(len, rows)) <= 40
    assert rows[0].startswith("keystrokes saved")


@pytest.mark.parametrize(
    ("content", "options", "expected_message"),
    [
        (b"\n \n", [], "no text"),
        (b"\xff\xfe\x00", [], "not UTF-8"),
        (b"a" * 30_000, [], "limit"),
        (b"hello", ["--off", "nonsense"], "no weight is named"),
        (b"hello", ["--bundle", "missing.sqlite"], "no such bundle"),
    ],
    ids=["blank", "binary", "long", "weight", "bundle"],
)
def test_invalid_input_prints_one_error_line(text_path, capsys, content, options, expected_message):
    text_path.write_bytes(content)
    assert main(["eval", str(text_path), *options]) == 1
    [line] = capsys.readouterr().err.strip().splitlines()
    assert expected_message in line


def test_long_sweep_does_not_wrap_values_in_40_columns(text_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    assert main(["eval", str(text_path), "--measures", "saved", "--sweep", "tags=0,0.5,1"]) == 0
    rows = capsys.readouterr().out.splitlines()
    metrics = [
        cell for row in rows if row.startswith("keystrokes saved, %") for cell in row.split()[3:]
    ]
    assert len(metrics) == 3 and all(cell[-3] == "." for cell in metrics)


def test_decomposed_accents_and_no_break_spaces_are_normalized(eval_runner, text_path):
    metrics = []
    for content in "Thank you for the café.", "Thank\xa0you for the cafe\u0301.":
        text_path.write_text(content, "utf-8")
        metrics.append(eval_runner(text_path, "--measures", "saved"))
    assert metrics[0] == metrics[1]
