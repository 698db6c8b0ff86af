"""Python suggestions name only what exists: variables, members, modules and parameters."""

import os
import re
import subprocess
import sys
import time
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termkb.completion.background_cache import wait_for_loads
from termkb.completion.python.facts import PythonFacts
from termkb.completion.repl_prompt import ReplPrompt
from termkb.engine.prompt_context import PromptContext

PACKAGE_FILES = {
    "__init__.py": """
import os
from typing import TYPE_CHECKING
from ._engine import Turbine, start_turbine
from .gauges import *
if TYPE_CHECKING:
    from ._engine import Blueprint
open(os.path.join(os.path.dirname(__file__), "imported"), "w")
""",
    "_engine.py": '''
import pathlib
class Blueprint: pass
class Machine:
    def lubricate(self): pass
class Turbine(Machine):
    """def documented(self): pass"""
    def __init__(self, blade_count=3):
        self.blade_count = blade_count
    @property
    def manual(self) -> pathlib.Path | None: return None
def start_turbine(name, *, rotor_speed=0) -> "Turbine":
    local_variable = 1
''',
    "gauges.py": "raise SystemExit",
    "gauges.pyi": "def read_pressure() -> str: ...",
}


@pytest.fixture
def python(session):
    return session("python")


@pytest.fixture
def package(tmp_path, monkeypatch):
    """The directory of the package `windfarm`, which is on this interpreter's path."""
    directory = tmp_path / "site-packages" / "windfarm"
    directory.mkdir(parents=True)
    for name, source in PACKAGE_FILES.items():
        (directory / name).write_text(source)
    monkeypatch.syspath_prepend(directory.parent)
    return directory


def get_names(repl, text):
    """Return the name at the cursor in each suggestion, after all modules have been read."""
    repl.engine.suggest(text)
    while wait_for_loads(time.monotonic() + 60):
        repl.engine.suggest(text)
    start = re.search(r"\w*$", text).start()
    lines = [line for line in repl.get_all_lines(text) if line != text]
    return {re.match(r"\w*", line[start:])[0] for line in lines if line[:start] == text[:start]}


@pytest.mark.parametrize(
    ("lines", "text", "expected"),
    [
        (['p = pathlib.Path("a")'], "p.su", "p.suffix"),
        ([], "ex", "exit()"),
        (["import os.path as op"], "op.expandu", "op.expanduser("),
        (["from datetime import datetime as dt"], "dt.now().isof", "dt.now().isoformat("),
        (['s = "a b"', "s = s.split()"], "s[0].casef", "s[0].casefold()"),
        (["a, b = [], {}"], "b.setd", "b.setdefault("),
        (["for q in pathlib.Path().iterdir():", "    pass"], "q.is_sy", "q.is_symlink()"),
        (['with open("a") as f: pass'], "f.reconf", "f.reconfigure("),
        (["from math import *"], "hyp", "hypot("),
        (["def frobnicate(x):", "    return x"], "y = frob", "y = frobnicate"),
        (["class A(list):", "    def grow(self): pass", "a = A()"], "a.gr", "a.grow()"),
        (["class A(list):\n    def grow(self): pass", "a = A()"], "a.appe", "a.append("),
        (["totals = {"], "totals.setd", "totals.setdefault("),
        ([], "import json as j; j.JSOND", "import json as j; j.JSONDecoder"),
        ([], "json.dumps(x, sort", "json.dumps(x, sort_keys="),
        ([], "import zonei", "import zoneinfo"),
        ([], "from xml.etree import ElementT", "from xml.etree import ElementTree"),
        ([], "os.getcdw", "os.getcwd()"),
        ([], "os.lsitdir(x", "os.listdir(x"),
        ([], "help(os.getloa", "help(os.getloadavg"),
        ([], "for x in sorted(zqxv(1", "for x in sorted(zqxv(1)):"),
    ],
)
def test_suggests_a_name_that_follows_from_earlier_lines(python, lines, text, expected):
    python.learn_lines(*lines)
    assert expected in python.get_all_lines(text)


@pytest.mark.parametrize("prefix", ["", "n", "e", "get"])
def test_every_suggested_module_attribute_exists(python, prefix):
    python.learn_lines("import os", "os.now()", "os.enough", "x.getter")
    names = get_names(python, f"os.{prefix}")
    assert names and names <= set(dir(os))


def test_a_member_of_a_variables_former_type_is_not_suggested(python):
    python.learn_lines('p = re.compile("a")', *['p.sub("b", "c")'] * 3, 'p = pathlib.Path("a")')
    assert get_names(python, "p.su") == {"suffix", "suffixes"}


def test_an_assigned_attribute_becomes_valid(python):
    python.learn_lines("import sys", "sys.frobnicated = 1")
    assert "frobnicated" in get_names(python, "sys.frob")


def test_a_failed_line_binds_nothing(python):
    python.learn_lines("x = []")
    python.learn_lines('x = "a".nope or ""', 'x = "a" + nope', exit_code=1)
    assert get_names(python, "x.ext") == {"extend"}


def test_a_failed_line_is_suggested_with_its_member_corrected(python):
    python.learn_lines("import shutil")
    python.learn_lines("shutil.dsik_usage('/')", exit_code=1)
    lines = python.get_all_lines("shutil.d")
    assert "shutil.disk_usage('/')" in lines
    assert "dsik" not in "".join(lines)


def test_a_parameter_shadows_a_variable(python):
    python.learn_lines("x = []")
    assert not get_names(python, "f = lambda x: x.ext")


def test_an_unknown_receiver_gets_only_its_own_members_and_the_screens(python):
    python.learn_lines("a = make()", "a.frobnicate()", "b = build()", "b.quux", "c = make()")
    assert get_names(python, "a.fr") == get_names(python, "c.fr") == {"frobnicate"}
    assert not get_names(python, "b.fr") | get_names(python, "b.app") | get_names(python, "b.eno")
    python.engine.set_prompt_context(PromptContext(screen_text="['zygote_count', 'quux']\n"))
    assert get_names(python, "b.zyg") == {"zygote_count"}


def test_a_clause_is_suggested_only_at_a_continuation_prompt(python):
    python.learn_lines(*["except ValueError:"] * 3)
    for prompt, is_expected in ((">>> ", False), ("... ", True)):
        python.engine.set_prompt_context(PromptContext(repl=ReplPrompt(prompt)))
        assert ("except" in get_names(python, "ex")) == is_expected


def test_bindings_end_with_their_process(python):
    python.engine.set_prompt_context(PromptContext(repl=ReplPrompt(">>> ", ["ssh"], 101)))
    python.learn_lines("x = []")
    assert get_names(python, "x.ext") == {"extend"}
    python.engine.set_prompt_context(PromptContext(repl=ReplPrompt(">>> ", ["ssh"], 102)))
    assert not get_names(python, "x.ext")


def test_forgetting_a_line_unbinds_only_its_names(python):
    python.learn_lines("zqsecret = 1", "x = []")
    assert "zqsecret" in get_names(python, "y = zq")
    python.engine.forget("zqsecret")
    assert not get_names(python, "y = zq")
    assert get_names(python, "x.ext") == {"extend"}


def test_an_entered_line_prints_no_syntax_warning(python):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        python.learn_lines(r'p = re.compile("\d")')
    assert not caught
    assert "findall" in get_names(python, "p.finda")


def test_reads_an_installed_package_without_importing_it(python, package):
    assert get_names(python, "import windf") == {"windfarm"}
    python.learn_lines("import windfarm as w", 't = w.start_turbine("a")')
    assert get_names(python, "w.") == {"Turbine", "start_turbine", "read_pressure"}
    assert get_names(python, "t.") == {"blade_count", "manual", "lubricate"}
    assert get_names(python, "t.manual.with_su") == {"with_suffix"}
    assert get_names(python, "w.read_pressure().casef") == {"casefold"}
    assert "rotor_speed" in get_names(python, 'w.start_turbine("a", rot')
    assert get_names(python, "import windfarm.") == {"gauges"}
    assert not (package / "imported").exists()


def test_a_remote_repl_gets_no_local_package(session, package):
    remote = session("python", local=False)
    remote.learn_lines("import windfarm as w")
    assert not get_names(remote, "w.Tur")
    assert get_names(remote, "os.getlog") == {"getlogin"}


def test_an_edited_module_is_read_again(python, working_directory, monkeypatch):
    monkeypatch.syspath_prepend(working_directory)
    path = working_directory / "zqtools.py"
    path.write_text("def first_helper(): pass\ndef broken(:\ndef last_helper(): pass\n")
    python.learn_lines("import zqtools")
    assert get_names(python, "zqtools.") == {"first_helper", "last_helper"}
    path.write_text("def second_helper(): pass\n")
    python.learn_lines("1")
    assert get_names(python, "zqtools.") == {"second_helper"}


def test_the_table_proposes_only_what_this_interpreter_has():
    """A new process, since here other tests have imported submodules."""
    facts = PythonFacts()
    modules = ["os", "sys", "json", "collections", "urllib", "importlib", "datetime.datetime"]
    expressions = [
        f"{module}.{candidate.name}"
        for module in modules
        for letter in "abcdefghijlmnprstuw"
        for candidate in facts.complete_name(f"{module}.{letter}").candidates
    ]
    facts.close()
    assert len(expressions) > 200
    imports = f"import {', '.join(module.partition('.')[0] for module in modules)}"
    subprocess.run([sys.executable, "-ISc", "\n".join([imports, *expressions])], check=True)


def test_any_input_is_accepted():
    facts = PythonFacts()
    tokens = [*"()[]{}.,:;='\"\\# \n\0é1*", "os", "x", "import ", "from ", "class ", "for ", " in "]

    @given(st.lists(st.sampled_from(tokens), max_size=12).map("".join))
    def check_line(line):
        facts.record_line(line, has_failed=False)
        facts.start_prompt(ReplPrompt(), None, "")
        assert all(0 <= name.start <= name.end <= len(line) for name in facts.check_names(line, 0))
        if completions := facts.complete_name(line):
            assert sum(candidate.probability for candidate in completions.candidates) < 1.001

    check_line()
    for line in ("x = " + "(" * 900, "x = os" + ".path" * 700, "class x(x): pass", "x = x"):
        facts.record_line(line, has_failed=False)
        assert facts.complete_name("x.").start == 2
    facts.close()
