"""The context after some words, with the shipped specs."""

import shlex
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termkb.completion.command_spec import ArgumentSpec, ArgumentType
from termkb.completion.context_parser import ContextParser
from termkb.completion.specs.repository import SpecRepository

REVISION = "git-branch git-remote-branch git-tag git-commit"
UNKNOWN = "new-path text"


@pytest.fixture
def git_aliases():
    return {"sw": "switch", "new": "sw -c", "push": "status", "loop": "loop", "sh": "!git switch"}


@pytest.fixture
def parser(git_aliases):
    with closing(SpecRepository(local=False)) as repository:
        parser = ContextParser(repository, lambda: git_aliases)
        parser.set_aliases(
            {"k": "kubectl", "g": "git", "gp": "g push", "ls": "ls -F", "please": "sudo "}
            | {"build": "cd src && CC=cc make", "ping1": "ping2", "ping2": "ping1"}
        )
        yield parser


def parse_line(parser, line):
    return parser.parse_context(tuple(shlex.split(line)))


@pytest.mark.parametrize(
    ("line", "expected_command", "expected_types"),
    [
        ("", "", "program"),
        ("A=1 B=2", "", "program"),
        ("clear", "clear", None),
        ("cd", "cd", "directory"),
        ("cd src", "cd", None),
        ("cp", "cp", "path"),
        ("cp a b", "cp", "path new-path"),
        ("cp -t", "cp", "directory"),
        ("cp -t out a", "cp", "path"),
        ("grep -rn", "grep", "text"),
        ("grep -rnA 3", "grep", "text"),
        ("grep -rnA3 x", "grep", "path"),
        ("grep -ie x", "grep", "path"),
        ("grep -- -e", "grep", "path"),
        ("grep --color x", "grep", "path"),
        ("grep --file=", "grep", "path"),
        ("grep --include=a", "grep", "text"),
        ("sed -i s/a/b/", "sed", "path"),
        ("tar czf", "tar", "new-path"),
        ("tar czf a.tgz", "tar", "path"),
        ("tar xfC a.tar", "tar", "directory"),
        ("git", "git", "git-command"),
        ("git -C src -c a=b push", "git push", "git-remote"),
        ("git push -u origin", "git push", "git-branch git-tag git-commit"),
        ("git checkout -b", "git checkout", "text"),
        ("git checkout -b topic", "git checkout", REVISION),
        ("git checkout main --", "git checkout", "git-changed-file new-path"),
        ("git branch -d", "git branch", "git-branch"),
        ("git restore --staged", "git restore", "git-staged-file"),
        ("git stash pop", "git stash pop", "git-stash"),
        ("git commit -m push", "git commit", "git-changed-file git-staged-file"),
        ("git plugin", "git plugin", UNKNOWN),
        ("git new topic", "git switch", REVISION),
        ("git loop", "git loop", UNKNOWN),
        ("git sh", "git sh", UNKNOWN),
        ("gp", "git push", "git-remote"),
        ("k -n prod logs", "kubectl logs", "name"),
        ("ls", "ls", "path"),
        ("build", "make", "make-target"),
        ("ping1", "ping1", UNKNOWN),
        ("please gp", "git push", "git-remote"),
        ("time gp", "git push", "git-remote"),
        ("sudo gp", "gp", UNKNOWN),
        ("sudo", "", "program"),
        ("sudo -Hu", "sudo", "user"),
        ("sudo --user=", "sudo", "user"),
        ("sudo -u bob env A=1", "", "program"),
        ("sudo env -u", "env", "variable"),
        ("nice timeout", "timeout", "text"),
        ("timeout 5", "", "program"),
        ("doas systemctl --user restart", "systemctl restart", "systemd-unit"),
        ("uv run", "", "program pyproject-task path name"),
        ("uv run python3.15", "python3.15", "path"),
        (".venv/bin/python -m pip install -r", "pip install", "path"),
        ("./make", "./make", UNKNOWN),
        ("find . -exec", "find", "program"),
        ("find . -exec chgrp", "chgrp", "group"),
        ("find . -exec rm {} ';' -user", "find", "user"),
        ("ssh -p 22", "ssh", "ssh-host"),
        ("ssh host", "ssh", "text"),
        ("npm run", "npm run", "npm-script"),
        ("docker compose -f a.yml up -d", "docker compose up", "compose-service"),
        ("apt-get -y remove", "apt-get remove", "apt-installed-package"),
    ],
)
def test_command_and_argument_types(parser, line, expected_command, expected_types):
    context = parse_line(parser, line)
    assert " ".join(context.command) == expected_command
    assert (context.argument and " ".join(context.argument.types)) == expected_types


@pytest.mark.parametrize("line", ["tar xzf", "tar -tvf", "tar --extract --file=", "tar -x -z -f"])
def test_tar_reads_an_archive(parser, line):
    argument = parse_line(parser, line).argument
    assert argument.types == (ArgumentType.PATH,)
    assert {".tar", ".gz", ".tgz"} <= set(argument.extensions)


def test_options_and_operands_are_recorded(parser):
    context = parse_line(parser, "git -C src commit -qm 'a b' --author=me x -- -y")
    assert context.options == (("-C", "src"), ("-q", ""), ("-m", "a b"), ("--author", "me"))
    assert context.operands == ("x", "-y")
    assert not context.accepts_option


def test_an_option_value_is_neither_an_option_nor_a_subcommand(parser):
    assert parse_line(parser, "git").accepts_subcommand
    context = parse_line(parser, "git -C")
    assert context.preceding_option == "-C"
    assert not context.accepts_option
    assert not context.accepts_subcommand


def test_a_script_does_not_get_the_options_of_its_interpreter(parser):
    assert "-m" in parse_line(parser, "python").spec.options
    context = parse_line(parser, "python a.py -m")
    assert (context.spec, context.preceding_option) == (None, "")


def test_a_subcommand_inherits_global_options_only(parser):
    assert "--user" in parse_line(parser, "systemctl start").spec.options
    assert "--git-dir" not in parse_line(parser, "git status").spec.options


def test_an_unknown_program_accepts_anything(parser):
    context = parse_line(parser, "zorbl -x a")
    assert context.spec is None
    assert context.argument == ArgumentSpec(("new-path", "text"), is_variadic=True)


def test_changed_aliases_replace_cached_contexts(parser, git_aliases):
    assert parse_line(parser, "g sw").command == ("git", "switch")
    git_aliases["sw"] = "show"
    assert parse_line(parser, "g sw").command == ("git", "show")
    assert parse_line(parser, "g").command == ("git",)
    parser.set_aliases({"g": "grep 'unclosed"})
    assert parse_line(parser, "g").command == ("grep",)


def test_any_words_have_a_context():
    words = "sudo env uv run time timeout git find tar python -m -exec ; -- - -u --a= A=1 xf g"
    with closing(SpecRepository(local=False)) as repository:
        parser = ContextParser(repository, lambda: {"g": "-C"})
        parser.set_aliases({"g": "", "env": "env "})

        @given(st.lists(st.sampled_from([*words.split(), "\udc80", "\0"]) | st.text(max_size=3)))
        def check_words(words):
            context = parser.parse_context(tuple(words))
            assert not (context.preceding_option and context.accepts_option)

        check_words()
