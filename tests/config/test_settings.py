"""config.toml: parsing, error locations, and the defaults."""

import subprocess
import sys
from pathlib import Path

import pytest
from prompt_toolkit.input.vt100_parser import Vt100Parser

from termkb.config.settings import DEFAULT_KEYS, Config, load_config
from termkb.terminal.key_sequences import KEYS

FULL_CONFIG = """\
mode = "strip-only"
tap = true

[keys]
first = ["Tab", "Ctrl+E"]

[colours]
ghost = "italic #102030"

[prompts]
"You: " = "prose"

[bundles]
prose = "mine.sqlite"

[privacy]
patterns = ['^vault ']
key_days = 7
"""


@pytest.fixture
def load_text(tmp_path):
    """A function that writes a config file, given as str or bytes, and loads it."""

    def write_and_load(text):
        path = tmp_path / "config.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(path)

    return write_and_load


def is_blocked(config, line):
    return any(pattern.search(line) for pattern in config.privacy_patterns)


def test_missing_file_gives_the_defaults():
    assert load_config() == Config()


@pytest.mark.parametrize(
    "text",
    [FULL_CONFIG, "\ufeff" + FULL_CONFIG.replace("\n", "\r\n"), FULL_CONFIG.replace("\n", "\r")],
)
def test_every_setting_type_is_parsed_with_any_line_ending(load_text, tmp_path, text):
    config = load_text(text)
    assert (config.error_message, config.mode, config.tap, config.keystroke_retention_days) == (
        "",
        "strip-only",
        True,
        7,
    )
    assert config.keys["first"] == ("tab", "ctrl-e")
    assert config.keys["ghost"] == ("right", "end", "ctrl-f")
    assert config.colors["ghost"] == "italic #102030"
    assert config.prompts == {"You: ": "prose"}
    assert config.bundles == {"prose": tmp_path / "mine.sqlite"}
    assert is_blocked(config, "vault read x") and not is_blocked(config, "ls")


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "line_number"),
    [
        ('"strip-only"', '"strip"', 1),
        ("true", '"yes"', 2),
        ("true", "", 2),
        ("tap", "tapp", 2),
        ("[keys]", "[keys", 4),
        ("first", "fourth", 5),
        ('"Ctrl+E"', '\n  "Hyper-Q"', 6),
        ('"Ctrl+E"]', '"Ctrl+E"]\nsecond = "tab"', 6),
        ("#102030", "mauve", 8),
        ('"prose"', "3", 11),
    ],
)
def test_error_names_its_line_and_other_settings_still_apply(
    load_text, valid_text, invalid_text, line_number
):
    config = load_text(FULL_CONFIG.replace(valid_text, invalid_text, 1))
    assert f"line {line_number}:" in config.error_message and "\n" not in config.error_message
    assert config.keystroke_retention_days == 7
    assert is_blocked(config, "vault read x") and not is_blocked(config, "ls")


@pytest.mark.parametrize(
    ("valid_text", "invalid_text"),
    [
        ("^vault ", "^(vault "),
        ("']", "'"),
        ("[privacy]", "[privacy"),
        ("[privacy]", "[privcy]"),
        ("[privacy]\n", ""),
        ("patterns", "pattern"),
        ("= 7", "= -7"),
    ],
)
def test_invalid_privacy_settings_disable_learning(load_text, valid_text, invalid_text):
    config = load_text(FULL_CONFIG.replace(valid_text, invalid_text))
    assert "line " in config.error_message and "nothing is learned" in config.error_message
    assert is_blocked(config, "ls") and config.keystroke_retention_days > 10_000


@pytest.mark.parametrize(
    ("text", "expected_suffix"),
    [
        ("tap = true\nmode = \n", "line 2: Invalid value"),
        ("[keys]\nfirst = [\n'f5',\n\n\n", "line 3: Invalid value"),
        ("[prompts]\nOrder = 3", "line 2: prompts.Order: expected a non-empty string, got 3"),
    ],
)
def test_error_message_names_the_cause(load_text, text, expected_suffix):
    assert load_text(text).error_message.endswith(expected_suffix)


def test_non_utf8_file_disables_learning(load_text):
    config = load_text(b"tap = true\n\xff\n")
    assert "line 2: not UTF-8" in config.error_message and is_blocked(config, "ls")


@pytest.mark.parametrize("name", KEYS)
def test_prompt_toolkit_parses_each_key_as_the_wrapper_does(name):
    presses = []
    Vt100Parser(presses.append).feed_and_flush(KEYS[name].sequences[0].decode())
    assert tuple(press.key for press in presses) == KEYS[name].toolkit_keys


def test_no_two_keys_or_default_actions_share_a_sequence():
    sequences = [sequence for key in KEYS.values() for sequence in key.sequences]
    defaults = [name for names in DEFAULT_KEYS.values() for name in names]
    assert len(set(sequences)) == len(sequences) and len(set(defaults)) == len(defaults)


def test_relay_dependencies_import_no_slow_library():
    code = (
        "import sys, termkb.frontend.strip, termkb.config.settings as s; s.load_config();"
        "print({'prompt_toolkit', 'numpy', 'tomllib', 'wcwidth'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_documented_defaults_equal_the_actual_defaults(load_text):
    usage_page = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()
    assert load_text(usage_page.partition("```toml\n")[2].partition("```")[0]) == Config()
