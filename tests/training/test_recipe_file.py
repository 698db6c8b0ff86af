"""Validation of model/recipe.toml by scripts/build_model.py."""

import runpy
import shutil
import sys
from pathlib import Path

import pytest

REPOSITORY_ROOT = Path(__file__).parents[2]
SCRIPT_PATH = REPOSITORY_ROOT / "scripts" / "build_model.py"


def test_shipped_recipe_is_valid():
    sources = runpy.run_path(str(SCRIPT_PATH))["read_sources"](Path("corpora"), "shell")
    assert sources["tldr"].path == Path("corpora/commands/train/shell-tldr.txt.xz")
    assert sources["tldr"].trusted and not sources["docker"].trusted


@pytest.mark.parametrize(
    ("original", "replacement", "expected_message"),
    [
        (b"megabytes = 40", b"megabytes = ", "Invalid value (at line 2"),
        (b"termkb English", b"\xff", "can't decode byte 0xff"),
        (b"megabytes = 40", b"", "megabytes is missing"),
        (b"megabytes = 40", b'megabytes = "40"', "megabytes: expected a positive number, got '40'"),
        (b"scowl_size", b"size", "dictionary.scowl_size is missing"),
        (b"tatoeba = 1", b"tatoeba = -1", "weights.prose.tatoeba: expected a positive number"),
        (b"[weights.sql]", b"[weights.ruby]", "got 'ruby'"),
        (b'["postgresql-docs"]', b"1", "trusted.sql: expected an array of strings, got 1"),
    ],
)
def test_malformed_recipe_gives_one_line_error(
    tmp_path, monkeypatch, original, replacement, expected_message
):
    for name in ("scripts", "model"):
        (tmp_path / name).mkdir()
    script_copy = shutil.copy(SCRIPT_PATH, tmp_path / "scripts")
    recipe_path = tmp_path / "model" / "recipe.toml"
    recipe_bytes = (REPOSITORY_ROOT / "model" / "recipe.toml").read_bytes()
    recipe_path.write_bytes(recipe_bytes.replace(original, replacement))
    monkeypatch.setattr(sys, "argv", [script_copy, "corpora"])
    with pytest.raises(SystemExit) as exit_info:
        runpy.run_path(script_copy, run_name="__main__")
    [message] = exit_info.value.code.splitlines()
    assert message.startswith(f"{recipe_path}: ") and expected_message in message
