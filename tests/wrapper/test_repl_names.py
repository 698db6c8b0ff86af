"""Real Python and node REPLs get the names of their own interpreter and session."""

import subprocess
import sys
from pathlib import Path

import pytest
from emulated_terminal import TERMKB
from executables import require_executable
from user_home import (
    UserHome,
    get_text_after_cursor,
    get_text_before_cursor,
    type_and_enter_line,
    type_keys,
    wait_for_empty_prompt,
)
from wrapper_support import seed_history

KILL_LINE, BACKSPACE = "\x15", "\x7f"
KEY_INTERVAL_SECONDS = 0.5
MODULE_SOURCE = "def calibrate_rotor(): pass\nopen(__file__ + '.imported', 'w')\n"


@pytest.fixture
def user(tmp_path):
    user = UserHome(tmp_path / "user")
    seed_history(user, [], "python")
    return user


def assert_suggests(terminal, prompt, text, suffix):
    """Type `text`, wait until its last word is displayed with `suffix`, and erase it."""
    type_keys(terminal, text)
    expected = text.replace(".", " ").split()[-1] + suffix

    def is_displayed():
        rows = (row for row in terminal.lines if not row.startswith(prompt))
        is_ghost = get_text_after_cursor(terminal).startswith(suffix)
        if is_ghost or any(expected in row for row in rows):
            return True
        if not terminal.read_output(KEY_INTERVAL_SECONDS):
            # A slow background load serves only a later key.
            terminal.send(BACKSPACE)
            terminal.wait_for(lambda: get_text_before_cursor(terminal) == prompt + text[:-1])
            terminal.read_output(KEY_INTERVAL_SECONDS)
            type_keys(terminal, text[-1])
            terminal.read_output(KEY_INTERVAL_SECONDS)
        return False

    terminal.wait_for(is_displayed)
    terminal.send(KILL_LINE)
    wait_for_empty_prompt(terminal, prompt)


@pytest.mark.parametrize("program", ["python3.15", "python3.11"])
def test_python_gets_its_variables_and_its_virtual_environments_packages(user, program):
    environment = user.home / "environment"
    argv = [require_executable(program), "-m", "venv", "--without-pip", environment]
    subprocess.run(argv, check=True)
    (site_directory,) = environment.glob("lib/*/site-packages")
    (site_directory / "windfarm.py").write_text(MODULE_SOURCE)
    search_path = f"{environment / 'bin'}:{user.env['PATH']}"
    with user.open_terminal(TERMKB, "python", "-q", columns=60, PATH=search_path) as terminal:
        wait_for_empty_prompt(terminal, ">>> ")
        assert_suggests(terminal, ">>> ", "from windfarm import cali", "brate_rotor")
        type_and_enter_line(terminal, "import pathlib", ">>> ")
        type_and_enter_line(terminal, 'p = pathlib.Path("a")', ">>> ")
        assert_suggests(terminal, ">>> ", "p.su", "ffix")
        assert_suggests(terminal, ">>> ", "ex", "it()")
    assert not list(site_directory.glob("*.imported"))


def test_the_ipython_extension_gets_the_packages_of_its_own_process(tmp_path):
    user = UserHome(tmp_path / "user")
    # IPython imports from its working directory, where `termkb` must not be the data directory.
    user.env["TERMKB_HOME"] = str(tmp_path / "data")
    user.write_file("packages/windfarm.py", MODULE_SOURCE)
    ipython = Path(sys.executable).with_name("ipython")
    argv = ipython, "--no-banner", "--ext", "termkb"
    with user.open_terminal(*argv, columns=60, PYTHONPATH=user.home / "packages") as terminal:
        wait_for_empty_prompt(terminal, "In [1]: ")
        type_and_enter_line(terminal, "import windfarm as w", "In [2]: ")
        assert_suggests(terminal, "In [2]: ", "w.cali", "brate_rotor()")


def test_node_gets_its_globals_and_variables(user):
    with user.open_terminal(TERMKB, require_executable("node"), columns=60) as terminal:
        wait_for_empty_prompt(terminal, "> ")
        type_and_enter_line(terminal, "const m = new Map()", "> ")
        # The REPL's own preview has no parenthesis.
        assert_suggests(terminal, "> ", "JSON.str", "ingify(")
        assert_suggests(terminal, "> ", "m.ent", "ries(")
