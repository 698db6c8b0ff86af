"""Config format 1: the observable effect of each key, and the location of each error."""

import json
import re
import shutil
import sys
from itertools import groupby
from pathlib import Path

import pytest
from golden.harness import TERMKB, open_terminal, run_commands, run_program

CONFIG_FILE = Path(__file__).with_name("inputs") / "config.toml"
RELEASED_BUNDLE = Path(__file__).parents[1] / "released" / "data" / "bundle.sqlite"
HISTORY_LINES = [
    "zebras gallop",
    "zebras gather",
    "zebras grunt",
    *["zebras graze quietly"] * 3,
] * 3
F1, F2, F5, F6, F7, SHIFT_TAB = "\x1bOP", "\x1bOQ", "\x1b[15~", "\x1b[17~", "\x1b[18~", "\x1b[Z"
CTRL_G, CTRL_O, CTRL_T, CTRL_X, CTRL_Y = "\x07", "\x0f", "\x14", "\x18", "\x19"
ENABLE_MOUSE = b"\x1b[?1000h"
INVALID_CONFIGS = [
    "version = 2",
    '\nmode = "neither"',
    '# comment\n\ntap = "yes"',
    "neural = 3",
    "keypad = 1",
    'editing = "nano"',
    "unknown = true",
    '[keys]\nghost = [\n  "right",\n  "hyper-x",\n]',
    '[keys]\nfirst = "f5"\nsecond = "f5"',
    '[keys]\nfourth = "f5"',
    '[colours]\nghost = "mauve"',
    "[colors]\nkey = 7\noffer = 256",
    '[prompts]\n"Order" = 1',
    "[bundles]\nprose = false",
    '[privacy]\npatterns = [\n  "a",\n  "(",\n]',
    "[privacy]\nkey_days = -1",
    'tap = true\nmode = "both\n',
    'mode = "Ghost-Only"\r\n[colors]\r\nghost = "grey"\r\n',
]
# `write` reports the config's first error, then exits because TERM is "dumb".
ERROR_RECORDER = """
import contextlib, io, json, os, pathlib, runpy, sys
script, configs = sys.argv[1:]
for config in json.loads(configs):
    pathlib.Path(os.environ["TERMKB_HOME"], "config.toml").write_text(config)
    sys.argv = [script, "write"]
    with contextlib.redirect_stderr(io.StringIO()) as errors, contextlib.suppress(SystemExit):
        runpy.run_path(script, run_name="__main__")
    print(json.dumps(errors.getvalue()))
"""


@pytest.fixture
def data_directory(tmp_path):
    """A data directory with `CONFIG_FILE`, and `HISTORY_LINES` as the prose history."""
    directory = tmp_path / "data"
    (directory / "logs").mkdir(parents=True)
    shutil.copy(CONFIG_FILE, directory)
    shutil.copy(RELEASED_BUNDLE, directory)
    records = [
        json.dumps({"id": str(index), "time": index, "profile": "prose", "line": line}) + "\n"
        for index, line in enumerate(HISTORY_LINES)
    ]
    (directory / "logs" / "log.jsonl").write_text("".join(records))
    return directory


def get_styled_runs(terminal):
    """Return (text, style) for each run of equally styled cells on the screen."""
    runs = []
    for row in range(terminal.screen.lines):
        cells = [terminal.screen.buffer[row][column] for column in range(terminal.screen.columns)]
        for _, group in groupby(cells, lambda cell: cell[1:]):
            run = list(group)
            flags = [name for name, value in run[0]._asdict().items() if value is True]
            style = " ".join([*flags, run[0].fg, "on", run[0].bg])
            runs.append(("".join(cell.data for cell in run).strip(), style))
    return runs


def wait_for_style(terminal, pattern):
    """Wait for a run whose whole text matches `pattern`, and return its style."""

    def find_styles():
        return [style for text, style in get_styled_runs(terminal) if re.fullmatch(pattern, text)]

    terminal.wait_for(find_styles)
    return find_styles()[0]


def wait_for_input(terminal, text):
    """Wait until the first row has `text` before the cursor."""
    screen = terminal.screen
    terminal.wait_for(lambda: screen.display[0][: screen.cursor.x] == text)


def test_editor_settings_take_effect(data_directory, assert_golden):
    styles = {}
    with open_terminal(data_directory, TERMKB, "write", "letter.txt") as terminal:
        terminal.wait_for("(insert) (keypad")
        terminal.wait_for(lambda: ENABLE_MOUSE in terminal.output)
        terminal.send(F7)
        terminal.wait_for(lambda: "(keypad" not in terminal.text)
        terminal.send("zebras g")
        styles["ghost"] = wait_for_style(terminal, "raze.*")
        styles["key"] = wait_for_style(terminal, "F5")
        styles["offer"] = wait_for_style(terminal, "g[a-z ]+")
        for accept_key in (CTRL_T, CTRL_O, F5, SHIFT_TAB, F1):
            wait_for_style(terminal, "raze.*")
            wait_for_style(terminal, "F1")
            terminal.send(accept_key)
            terminal.wait_for(lambda: terminal.screen.cursor.x > len("zebras g"))
            terminal.send(CTRL_Y)
            wait_for_input(terminal, "zebras g")
        terminal.send("raze becuase")
        styles["correction"] = wait_for_style(terminal, r"\*?because")
        terminal.send(F6)
        styles["notice"] = wait_for_style(terminal, "(?i).*paused.*")
        terminal.send(CTRL_X)
        assert terminal.wait_for_exit() == 0
    assert (data_directory.parent / "letter.txt").read_text() == "zebras graze becuase\n"
    assert_golden("config-colors.txt", "".join(f"{key}: {styles[key]}\n" for key in styles))


def test_the_forget_and_cancel_keys_take_effect(data_directory):
    log_file = data_directory / "logs" / "log.jsonl"
    with open_terminal(data_directory, TERMKB, "write", "letter.txt") as terminal:
        terminal.wait_for("letter.txt")
        terminal.send(F7 + "zebras gra")
        terminal.wait_for("zebras graze")
        terminal.send(F2)
        terminal.wait_for("y/n")
        terminal.send("y")
        terminal.wait_for(lambda: "graze" not in log_file.read_text())
        terminal.send(CTRL_G)
        assert terminal.wait_for_exit() == 1
    assert not (data_directory.parent / "letter.txt").exists()


def test_wrapper_and_privacy_settings_take_effect(data_directory):
    config = CONFIG_FILE.read_text().replace("keypad = true", "keypad = false")
    (data_directory / "config.toml").write_text(config.replace('third = "f1"', "third = []"))
    program = "for number in range(3): input('Order: '); print('received', number)"
    with open_terminal(data_directory, TERMKB, sys.executable, "-c", program) as terminal:
        for number, line in enumerate(["two baskets", "ticket-42 is open", "one basket"]):
            terminal.wait_for(lambda count=number + 1: terminal.text.count("Order:") == count)
            terminal.send(line[:2])
            terminal.wait_for(f"Order: {line[:2]}")
            if number == 0:
                terminal.wait_for("F5")
            terminal.send(line[2:])
            terminal.wait_for(f"Order: {line}")
            terminal.send("\r")
        assert terminal.wait_for_exit() == 0
    logs = "".join(path.read_text() for path in (data_directory / "logs").iterdir())
    entries = [json.loads(record) for record in logs.splitlines() if '"orders"' in record]
    assert [entry["line"] for entry in entries] == ["two baskets", "one basket"]
    assert all("tally" in entry and "keys" not in entry for entry in entries)


@pytest.mark.parametrize("mode", ["strip-only", "ghost-only"])
def test_the_mode_takes_effect(data_directory, mode):
    (data_directory / "config.toml").write_text(f'mode = "{mode}"\n[keys]\nfirst = "f5"\n')
    with open_terminal(data_directory, TERMKB, "write", "letter.txt") as terminal:
        terminal.wait_for("letter.txt")
        terminal.send("zebras g")
        wait_for_input(terminal, "zebras g")
        terminal.wait_for("F5" if mode == "strip-only" else "zebras graze")
        assert ("F5" in terminal.text) != ("zebras graze" in terminal.screen.display[0])


def test_doctor_reports_the_mode_and_the_bundle(data_directory):
    config = 'mode = "ghost-only"\nneural = true\n[bundles]\norders = "bundle.sqlite"\n'
    (data_directory / "config.toml").write_text(config)
    (output,) = run_commands(data_directory, ["doctor", "--no-keys"], COLUMNS="500")
    assert re.search("ghost-only.*neural", output)
    assert re.search(f"orders.*{re.escape(str(data_directory))}/bundle.sqlite", output)


def test_errors_name_the_line_and_the_key(data_directory, assert_golden):
    argv = sys.executable, "-c", ERROR_RECORDER, TERMKB, json.dumps(INVALID_CONFIGS)
    messages = map(json.loads, run_program(data_directory, *argv, TERM="dumb").splitlines())
    rows = []
    for config, message in zip(INVALID_CONFIGS, messages, strict=True):
        location = re.search(r"config\.toml\W+(line \d+)(?:: ([\w.]+):)?", message)
        summary = " ".join(filter(None, location.groups())) if location else "valid"
        rows.append(f"{json.dumps(config)} -> {summary}\n")
    assert_golden("config-errors.txt", "".join(rows))
