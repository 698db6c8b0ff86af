"""A repository's config cannot make termkb's git commands run a program or open a connection."""

import os
import select
import socket
import subprocess
import time

import pytest
from provider_client import ProviderClient, isolate_home, run_script, use_latest_git

from termkb.completion.command_spec import ArgumentType
from termkb.completion.providers import git_runner
from termkb.completion.providers.git_runner import find_work_tree, run_git

GIT_TYPES = [kind for kind in ArgumentType if kind.startswith("git-")]
SIGN_HEAD = r"""
    commit=$(git cat-file commit HEAD |
        sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----' |
        git hash-object -t commit -w --stdin)
    git update-ref -m signed HEAD $commit
"""
ADD_SUBMODULE = """
    git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library
    git commit -qm Add; git config submodule.recurse true; git config submodule.library.ignore none
    cd library; touch -d 2001-01-01 file
"""
REMOVE_TREE = """
    git config extensions.partialClone origin; git config remote.origin.promisor true
    git config core.repositoryFormatVersion 1; git config protocol.allow always
    echo more >>file; git add file
    rm -f .git/objects/$(git rev-parse HEAD^{tree} | sed 's|..|&/|')
"""
#: A script that configures `$PROGRAM`, and an ordinary git command that then runs it.
SCENARIOS = {
    "fsmonitor": ("git config core.fsmonitor $PROGRAM", "git status"),
    "clean filter": ("git config filter.Name.clean $PROGRAM", "git status"),
    "process filter": ("git config filter.Name.process $PROGRAM", "git status"),
    "included filter": (
        "git config -f .git/extra filter.Name.clean $PROGRAM; git config include.path extra",
        "git status",
    ),
    "filter name with =": (
        "echo '* filter=a=b' >.git/info/attributes; git config filter.a=b.clean $PROGRAM",
        "git status",
    ),
    "hook": ("cp $PROGRAM .git/hooks/post-index-change", "git status"),
    "textconv": ("git config diff.Name.textconv $PROGRAM", "git log -p"),
    "pager": (
        "git config core.pager $PROGRAM; git config pager.status true",
        "script -qc 'env -u PAGER git status' /dev/null",
    ),
    "alias": ("for a in x status log; do git config alias.$a !$PROGRAM; done", "git x"),
    "gpg": (
        f"{SIGN_HEAD} git config log.showSignature true; git config gpg.program $PROGRAM",
        "git log -g",
    ),
    "submodule filter": (f"{ADD_SUBMODULE} git config filter.Name.clean $PROGRAM", "git status"),
    "submodule fsmonitor": (f"{ADD_SUBMODULE} git config core.fsmonitor $PROGRAM", "git status"),
    "lazy fetch": (
        f"{REMOVE_TREE} git config remote.origin.url .;"
        " git config remote.origin.uploadpack $PROGRAM",
        "git status",
    ),
}


@pytest.fixture(params=["system", "latest"])
def repository(request, tmp_path, monkeypatch):
    isolate_home(tmp_path / "home", monkeypatch)
    if request.param == "latest":
        use_latest_git(monkeypatch)
    run_script(
        tmp_path,
        """git init -q project; cd project; echo '* filter=Name diff=Name' >.gitattributes
        echo text >file; git add -A; git commit -qm Start; echo edit >file; git stash -q
        touch -d 2001-01-01 file""",
    )
    return tmp_path / "project"


@pytest.fixture
def marker(tmp_path, monkeypatch):
    """The file that `$PROGRAM` creates."""
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/marker\n")
    program.chmod(0o755)
    monkeypatch.setenv("PROGRAM", str(program))
    return tmp_path / "marker"


def query_every_git_type(repository):
    client = ProviderClient(repository)
    for argument_type in [*GIT_TYPES, "path"]:
        client.get_values(argument_type)
    run_git(str(repository), "ls-files", "--modified")
    run_git(str(repository), "ls-files", "--recurse-submodules")


@pytest.mark.parametrize("name", SCENARIOS)
def test_config_runs_no_program(repository, marker, name):
    setup_script, ordinary_command = SCENARIOS[name]
    run_script(repository, setup_script)
    marker.unlink(missing_ok=True)
    query_every_git_type(repository)
    assert not marker.exists()
    run_script(repository, f"{ordinary_command} </dev/null || true")
    assert marker.exists(), "the scenario has no effect on an ordinary command"


def test_partial_clone_opens_no_connection(repository):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"git://127.0.0.1:{server.getsockname()[1]}/project"
        run_script(repository, f"{REMOVE_TREE} git config remote.origin.url {url}")
        query_every_git_type(repository)
        assert not select.select([server], [], [], 0)[0]
        with subprocess.Popen(["git", "status"], cwd=repository), server:
            server.settimeout(30)
            server.accept()[0].close()  # an ordinary command does connect


def test_status_leaves_the_index_unchanged(repository):
    index_content = (repository / ".git/index").read_bytes()
    (repository / "new").touch()
    assert run_git(str(repository), "status", "-z") == b"?? new\0"
    assert (repository / ".git/index").read_bytes() == index_content


def test_relative_path_entries_are_ignored(repository, marker, monkeypatch):
    run_script(repository, "cp $PROGRAM git")
    monkeypatch.chdir(repository)
    monkeypatch.setenv("PATH", f".::{os.environ['PATH']}")
    assert b"file" in run_git(str(repository), "ls-files")
    assert not marker.exists()


def test_blocked_git_is_killed_at_the_timeout(repository):
    run_script(repository, "mkfifo .git/fifo; git config include.path fifo")
    start_time = time.monotonic()
    assert run_git(str(repository), "for-each-ref", timeout_seconds=0.2) is None
    assert time.monotonic() - start_time < 5
    with pytest.raises(OSError, match="No such device"):  # the FIFO has no reader
        os.open(repository / ".git/fifo", os.O_WRONLY | os.O_NONBLOCK)


def test_failure_and_excess_output_give_none(repository, monkeypatch):
    assert run_git(str(repository / "missing"), "ls-files") is None
    assert run_git(str(repository.parent), "ls-files") is None
    monkeypatch.setattr(git_runner, "_MAX_OUTPUT_BYTES", 4)
    assert run_git(str(repository), "ls-files") is None


def test_work_tree_is_found_from_a_subdirectory(repository):
    (repository / "a/b").mkdir(parents=True)
    assert find_work_tree(str(repository / "a/b")) == str(repository)
    assert find_work_tree(str(repository.parent)) is None
