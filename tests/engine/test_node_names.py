"""node gets its globals, modules and variables. A program without a model gets no English."""

import re

import pytest

from termkb.engine.prompt_context import PromptContext


@pytest.fixture
def node(session):
    return session("node")


@pytest.mark.parametrize(
    ("lines", "text", "expected"),
    [
        ([], "process.en", "process.env."),
        ([], "JSON.str", "JSON.stringify("),
        ([], "structuredC", "structuredClone("),
        ([], "fs.readFileS", "fs.readFileSync("),
        ([], "process.stdout.cursorT", "process.stdout.cursorTo("),
        ([], "require('node:child", "require('node:child_process')"),
        ([], "'a'.split('').flatM", "'a'.split('').flatMap("),
        ([], ".ed", ".editor"),
        (['const f = await import("fs/promises")'], "f.mkdt", "f.mkdtemp("),
        (["let a = [1], m = new Map();"], "m?.entr", "m?.entries("),
        (["const { sep: s, basename } = require('path')"], "s.padS", "s.padStart("),
        (["function frobnicate() {}"], "1 + frob", "1 + frobnicate"),
        (["process.frobnicated = 1"], "process.frob", "process.frobnicated"),
    ],
)
def test_suggests_a_name_that_exists(node, lines, text, expected):
    node.learn_lines(*lines)
    assert expected in node.get_all_lines(text)


def test_a_missing_member_is_not_suggested_from_the_history(node):
    node.learn_lines(*["process.enough", "JSON.strategy"] * 3)
    lines = node.get_all_lines("process.en") + node.get_all_lines("JSON.str")
    assert not re.search("enough|strategy", " ".join(lines))


def test_an_operation_or_a_parameter_has_no_known_type(node):
    node.learn_lines("const n = [1].length + [2]")
    assert node.get_all_lines("n.flatM") == ["n.flatM"]
    assert node.get_all_lines("path => path.basen") == ["path => path.basen"]


def test_the_table_has_no_environment_variable(node):
    assert node.get_all_lines("process.env.PA") == ["process.env.PA"]


@pytest.mark.parametrize("profile", ["node", "gdb"])
def test_a_program_without_a_model_gets_its_history_and_the_screen(session, profile):
    repl = session(profile)
    assert repl.get_all_lines("print enou") == ["print enou"]
    repl.learn_lines("print frobnicate")
    repl.engine.set_prompt_context(PromptContext(screen_text="zygote_count = 3\n"))
    assert "print frobnicate" in repl.get_all_lines("print fro")
    assert "print zygote_count" in repl.get_all_lines("print zyg")
