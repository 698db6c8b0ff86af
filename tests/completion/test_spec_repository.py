"""The shipped database, installed man pages and the user's file, merged."""

import gzip
import re
import subprocess
import threading
import time
from contextlib import closing

import pytest

from termkb.completion.command_spec import ArgumentType
from termkb.completion.context_parser import ContextParser
from termkb.completion.environment import ShellEnvironment
from termkb.completion.specs import man_files
from termkb.completion.specs.database import get_database_path
from termkb.completion.specs.repository import SpecRepository
from termkb.completion.specs.spec_file import read_spec_file
from termkb.completion.specs.spec_table import apply_table

SYSTEM_PATH = "/usr/bin:/bin"


@pytest.fixture
def repository(monkeypatch):
    monkeypatch.delenv("MANPATH", raising=False)
    with closing(SpecRepository(local=True)) as repository:
        repository.start_prompt(ShellEnvironment("/", SYSTEM_PATH))
        yield repository


@pytest.fixture
def man_directory(repository, tmp_path, monkeypatch):
    monkeypatch.setenv("MANPATH", str(tmp_path / "man"))
    (directory := tmp_path / "man/man1").mkdir(parents=True)
    return directory


def wait_for_spec(repository, command):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        revision, spec = repository.revision, repository.get_spec(tuple(command.split()))
        if revision == repository.revision:
            return spec
        time.sleep(0.005)
    raise TimeoutError(command)


def write_page(path, options):
    path.write_text(".SH OPTIONS\n" + "".join(f".TP\n{name}\nText.\n" for name in options))


def load_user_file(home, content):
    home.mkdir(exist_ok=True)
    (home / "specs.toml").write_bytes(content.encode())
    repository = SpecRepository(local=False)
    repository.start_prompt(None)
    return closing(repository)


def test_the_database_has_every_setting_of_its_source_file():
    tables_by_command, error_message = read_spec_file(get_database_path().with_suffix(".toml"))
    assert not error_message
    used_types = set()
    with closing(SpecRepository(local=False)) as repository:
        for command, tables in tables_by_command.items():
            spec = expected = repository.get_spec(command)
            assert not spec.has_all_options and not spec.has_all_subcommands
            assert not spec.descriptions
            for table in tables:
                expected = apply_table(expected, table)
            assert (spec.operands, spec.options) == (expected.operands, expected.options), command
            assert all(rule in spec.rules for rule in expected.rules), command
            operands = [*spec.operands, *(o for rule in spec.rules for o in rule.operands or ())]
            values = [option.argument for option in spec.options.values() if option.argument]
            used_types.update(*(argument.types for argument in operands + values))
    assert used_types == set(ArgumentType)


@pytest.mark.parametrize(
    ("command", "help_arguments", "max_missing_count"),
    [
        *((name, "--help", 0) for name in ("grep", "ls", "cp", "du", "sort", "sed")),
        ("tar", "--help", 2),
        ("rsync", "--help", 2),
        ("git push", "--git-completion-helper-all", 1),
    ],
)
def test_installed_pages_agree_with_help(
    repository, tmp_path, command, help_arguments, max_missing_count
):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    argv = [*command.split(), help_arguments]
    output = subprocess.check_output(argv, text=True, cwd=tmp_path, env={"PATH": SYSTEM_PATH})
    listed = set(re.findall(r"--(?!no-)[a-z0-9][a-z0-9-]*[a-z0-9]", output))
    spec = wait_for_spec(repository, command)
    options = {name for name in spec.options if re.match("--(?!no-)", name)}
    assert spec.has_all_options
    assert len(listed - options) <= max_missing_count
    assert len(options - listed - {"--help"}) <= 0.05 * len(options)


def test_installed_pages_give_values_and_descriptions(repository):
    assert wait_for_spec(repository, "grep").options["--include"].uses_equals
    assert not wait_for_spec(repository, "git push").options["--force-with-lease"].uses_equals
    assert wait_for_spec(repository, "ssh").descriptions["-4"].startswith("Forces ssh to use IPv4")
    git = wait_for_spec(repository, "git")
    assert git.descriptions["commit"] == "Record changes to the repository"
    assert git.has_all_subcommands


def test_a_system_page_does_not_decide_for_another_installation(repository, tmp_path):
    (tmp_path / "grep").touch(0o755)
    repository.start_prompt(ShellEnvironment("/", f"{tmp_path}:{SYSTEM_PATH}"))
    spec = wait_for_spec(repository, "grep")
    assert spec.descriptions
    assert not spec.has_all_options


def test_a_complete_page_removes_options_that_it_does_not_mention(repository, man_directory):
    shipped = set(wait_for_spec(repository, "cp").options)
    write_page(man_directory / "cp.1", shipped - {"--reflink"} | {"--novel"})
    repository.start_prompt(None)
    spec = wait_for_spec(repository, "cp")
    assert spec.has_all_options
    assert set(spec.options) == shipped - {"--reflink"} | {"--novel"}
    assert spec.options["--target-directory"].argument.types == ("directory",)


def test_a_partial_page_only_adds_options(repository, man_directory):
    write_page(man_directory / "cp.1", ["-a", "-b", "--novel"])
    spec = wait_for_spec(repository, "cp")
    assert {"--novel", "--reflink"} <= set(spec.options)
    assert not spec.has_all_options


def test_a_subcommand_is_described_by_its_own_page(repository, man_directory):
    write_page(man_directory / "npm.1", [])
    (man_directory / "npm-ci.1").write_text(".SH NAME\nnpm-ci \\- Clean install\n")
    assert wait_for_spec(repository, "npm").descriptions == {"ci": "Clean install"}


def test_a_builtin_ignores_the_page_of_the_program(repository, man_directory):
    write_page(man_directory / "pwd.1", ["-L", "-P", "--logical"])
    assert "--logical" not in wait_for_spec(repository, "pwd").options


def test_a_corrupt_page_leaves_the_shipped_spec(repository, man_directory):
    (man_directory / "cp.1.gz").write_bytes(gzip.compress(b".SH OPTIONS\n" * 99)[:-12])
    assert "--reflink" in wait_for_spec(repository, "cp").options


def test_a_slow_page_neither_blocks_nor_stays_cached(repository, man_directory, monkeypatch):
    write_page(man_directory / "zorbl.1", ["-a", "-b", "-c"])
    may_read, read_page_source = threading.Event(), man_files.read_page_source
    monkeypatch.setattr(
        man_files, "read_page_source", lambda path: may_read.wait(30) and read_page_source(path)
    )
    parser = ContextParser(repository, dict)
    assert parser.parse_context(("zorbl",)).spec is None
    may_read.set()
    deadline = time.monotonic() + 30
    while not (spec := parser.parse_context(("zorbl",)).spec) and time.monotonic() < deadline:
        time.sleep(0.005)
    assert set(spec.options) == {"-a", "-b", "-c"}


USER_FILE = """\
[deploy]
options = ["-v --verbose", "--env=<{test,live}>"]
has_all_options = true

[deploy.push]
operands = "<ssh-host>"

[make]
operands = "<user>"
"""


@pytest.mark.parametrize("content", [USER_FILE, "\ufeff" + USER_FILE.replace("\n", "\r\n")])
def test_the_user_file_adds_and_overrides(home, content):
    with load_user_file(home, content) as repository:
        deploy, make = repository.get_spec(("deploy",)), repository.get_spec(("make",))
        assert repository.take_errors() == []
        assert (list(deploy.subcommands), deploy.operands) == (["push"], ())
        assert deploy.has_all_options
        assert deploy.options["--env"].argument.choices == ("test", "live")
        assert make.operands[0].types == ("user",)
        assert "--jobs" in make.options


@pytest.mark.parametrize(
    ("old", "new", "expected_message"),
    [
        ("<ssh-host>", "<host>", "line 6: deploy.push.operands: unknown argument type 'host'"),
        ('"<ssh-host>"', '"<ssh-host>', "line 6: "),
        ('"<ssh-host>"', "3", "line 6: deploy.push.operands: expected a string, got 3"),
        ("has_all_options", "complete", "line 3: deploy.complete: unknown key"),
        (' "--env', '\n"env', "line 3: deploy.options: expected an option"),
        ("--env", "--\\u001b", "line 2: deploy.options: expected printable text"),
        ("[deploy.push]", '[deploy."a b"]', "line 5: deploy.a b: expected a table"),
    ],
)
def test_an_error_is_reported_once_and_loses_only_its_part(home, old, new, expected_message):
    with load_user_file(home, USER_FILE.replace(old, new)) as repository:
        [message] = repository.take_errors()
        assert message.startswith(f"{home / 'specs.toml'}, {expected_message}")
        assert "-v" in repository.get_spec(("deploy",)).options
        assert repository.get_spec(("make",)).operands[0].types == ("user",)
        repository.start_prompt(None)
        assert repository.take_errors() == []


def test_an_edited_user_file_applies_at_the_next_prompt(home):
    with load_user_file(home, USER_FILE) as repository:
        parser = ContextParser(repository, dict)
        assert parser.parse_context(("make",)).argument.types == ("user",)
        (home / "specs.toml").unlink()
        repository.start_prompt(None)
        assert parser.parse_context(("make",)).argument.types == ("make-target",)
