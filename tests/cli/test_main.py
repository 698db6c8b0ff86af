"""The `termkb` command: its version, `suggest`, errors and start-up imports."""

import json
import subprocess
import sys
from importlib.metadata import version

import pytest
from emulated_terminal import TERMKB


def run_termkb(*args):
    return subprocess.run([TERMKB, *args], capture_output=True, text=True)


def test_the_version_is_the_installed_one():
    assert run_termkb("--version").stdout == f"termkb {version('termkb')}\n"


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ([], "do you need somthing", "do you need something"),
        (["--profile", "shell"], "git sta", "git status"),
    ],
)
def test_suggest_works_with_no_history_and_writes_nothing(home, options, text, expected):
    first = json.loads(run_termkb("suggest", "--json", *options, text).stdout)[0]
    assert (text[: first["start"]] + first["text"]).strip() == expected
    assert not home.exists()


def test_explain_names_the_source_and_its_term():
    output = run_termkb("suggest", "--profile", "shell", "--explain", "git sta").stdout
    assert "from specs" in output
    assert "\n  specs " in output


@pytest.mark.parametrize("args", [["--bogus"], ["suggest"], ["suggest", "--bundle", "none", "a"]])
def test_a_usage_error_gets_a_one_line_message(args):
    result = run_termkb(*args)
    assert result.returncode
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("args", "unneeded_modules"),
    [
        (["-m", "termkb", "--help"], {"argparse", "numpy", "platformdirs", "rich"}),
        (
            ["-m", "termkb", "suggest", "somthing"],
            {"nltk", "numpy.ma", "prompt_toolkit", "rich", "ssl"},
        ),
        (["-c", "import termkb.wrapper.overlay_factory"], {"numpy", "prompt_toolkit", "rich"}),
        (["-c", "import termkb.server.server"], {"asyncio", "prompt_toolkit", "rich"}),
    ],
)
def test_startup_imports_no_unneeded_library(args, unneeded_modules):
    command = [sys.executable, "-X", "importtime", *args]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded_modules = {row.rpartition("|")[2].strip() for row in report.splitlines()}
    assert "termkb" in loaded_modules
    assert not loaded_modules & unneeded_modules
