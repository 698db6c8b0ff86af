"""Git's refs, remotes, stashes and commands, in real repositories."""

import pytest
from provider_client import ProviderClient, isolate_home, run_script, use_latest_git

POPULATE_SCRIPT = """
    git commit -q --allow-empty -m Start; git tag v1.0; git branch alpha; git branch feature/login
    git init -q --bare ~/remote.git; git remote add team/main ~/remote.git
    git push -q team/main trunk trunk:hotfix; git remote set-head team/main trunk
    git pack-refs --all; git branch zeta
"""
#: Each script leaves its shell in the work tree.
LAYOUT_SCRIPTS = {
    "files": "git init -q project; cd project",
    "reftable": "git init -q --ref-format=reftable project; cd project",
    "worktree": """git init -q -b base main; cd main; git commit -q --allow-empty -m Base
        git worktree add -q -b trunk ../project; git switch -q --detach; git branch -qD base
        cd ../project""",
    "submodule": """git init -q library; git -C library commit -q --allow-empty -m Base
        git init -q main; cd main; git -c protocol.file.allow=always submodule -q add ../library
        cd library; git remote remove origin""",
}


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    isolate_home(tmp_path / "home", monkeypatch)


@pytest.fixture
def repository(tmp_path):
    run_script(tmp_path, LAYOUT_SCRIPTS["files"] + POPULATE_SCRIPT)
    return tmp_path / "project"


@pytest.mark.parametrize("layout", LAYOUT_SCRIPTS)
def test_refs_are_listed_in_every_layout(tmp_path, monkeypatch, layout):
    if layout == "reftable":
        use_latest_git(monkeypatch)
    script = f"{LAYOUT_SCRIPTS[layout]}{POPULATE_SCRIPT} mkdir source; cd source; pwd"
    client = ProviderClient(run_script(tmp_path, script).strip())
    expected = {
        "git-branch": {"trunk", "alpha", "feature/login", "zeta"},
        "git-remote-branch": {"team/main/trunk", "team/main/hotfix"},
        "git-upstream-branch": {"trunk", "hotfix"},
        "git-tag": {"v1.0"},
        "git-remote": {"team/main"},
        "git-stash": set(),
    }
    assert {kind: set(client.get_values(kind)) for kind in expected} == expected
    for kind in expected:
        client.assert_validity(kind, {"0": False})


def test_branches_are_ranked_by_checkout_and_command(repository):
    client = ProviderClient(repository)
    assert client.get_values("git-branch", "", "git switch")[0] != "zeta"
    run_script(repository, "git switch -q zeta; git switch -q trunk")
    client.start_prompt(repository)
    for command in "git switch", "git checkout", "git merge", "git rebase":
        assert client.get_values("git-branch", "", command) == ["zeta", "alpha", "feature/login"]
    assert client.get_values("git-branch", "", "git push")[0] == "trunk"
    operands = ("team/main",)
    assert client.get_values("git-upstream-branch", "", "git pull", operands=operands)[0] == "trunk"


def test_revisions_and_refspecs(repository):
    client = ProviderClient(repository)
    valid = ["HEAD", "HEAD~2", "@^", "v1.0^{}", "alpha..zeta", "alpha...", "^zeta", "trunk:a/b"]
    expected = dict.fromkeys([*valid, "team/main", "zeta@{1}"], True)
    expected |= dict.fromkeys(["1a2b3c4", "1a2b3c4~1", "@{u}", "ORIG_HEAD", "beef..zeta"], None)
    expected |= dict.fromkeys(["master", "master~1", "alpha..master", "master..alpha"], False)
    client.assert_validity("git-commit", expected, "git show")
    assert client.get_values("git-commit", "trunk..ze", "git log") == ["trunk..zeta"]
    expected = {"HEAD": True, "+zeta": True, "zeta:new": None, ":old": None, "master": False}
    client.assert_validity("git-branch", expected, "git push")
    client.assert_validity("git-upstream-branch", {"new": None}, "git pull")
    client.assert_validity("git-remote", {"origin": False, "../other": None, "host:a": None})


def test_repository_follows_the_directory(repository, tmp_path):
    client = ProviderClient(tmp_path)
    client.assert_validity("git-branch", {"zeta": False}, "git log")
    client.assert_validity("git-branch", {"zeta": True}, "git log", options=(("-C", "project"),))
    client.assert_validity("git-branch", {"zeta": None}, "git log", options=(("--git-dir", "a"),))
    (repository / ".git/config").write_text("[broken")
    client.start_prompt(repository)
    client.assert_validity("git-branch", {"zeta": None})


def test_stashes(repository):
    run_script(repository, "for name in a b; do touch $name; git stash -qu; done")
    client = ProviderClient(repository)
    assert client.get_values("git-stash") == ["stash@{0}", "stash@{1}"]
    assert client.get_values("git-stash", "stash@{2") == []
    client.assert_validity("git-stash", {"1": True, "stash@{2}": False, "stash@{1.day}": None})


def test_commands_and_aliases(repository, tmp_path):
    script = """git config --global alias.co checkout; git config alias.lg 'log --oneline'
        git config alias.status log; mkdir ../bin; touch ../bin/git-extra; chmod +x ../bin/*"""
    run_script(repository, script)
    client = ProviderClient(repository, search_path=str(tmp_path / "bin"))
    expected = {"co": True, "LG": True, "extra": True, "status": True, "stauts": False}
    client.assert_validity("git-command", expected, "git")
    assert client.registry.get_git_aliases() == {"co": "checkout", "lg": "log --oneline"}
