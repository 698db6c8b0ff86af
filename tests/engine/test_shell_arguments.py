"""Shell suggestions agree with the command specs and with what exists on this machine."""

import json
import os
import subprocess
import threading
import time

import pytest
from executables import require_executable

from termkb.completion.background_cache import wait_for_loads
from termkb.engine.prompt_context import PromptContext


def get_next_words(user, text):
    """Return the word that each suggestion, and the ghost text, puts at the end of `text`."""
    user.get_all_lines(text)
    wait_for_loads(time.monotonic() + 30)
    before = text[: text.rfind(" ") + 1]
    lines = [line for line in user.get_all_lines(text) if line.rstrip() != text.rstrip()]
    return {line.removeprefix(before).split(" ")[0] for line in lines if line.startswith(before)}


@pytest.fixture
def project(working_directory):
    """A repository with one remote branch, one tag and one modified file."""
    require_executable("git")
    (working_directory / "package.json").write_text(json.dumps({"scripts": {"lintall": "true"}}))
    script = """
        git() { command git -c user.name=T -c user.email=t@example.org "$@"; }
        mkdir -p docs src/api "My Reports"
        touch docs/guide.md src/api/handlers.py "My Reports/a.txt" backup.tar.gz
        printf 'migrate:\n\ttrue\n' >Makefile
        git init -qb trunk; git add -A; git commit -qm Start; git tag v1.2
        git init -q --bare ../remote.git; git remote add upstream ../remote.git
        git push -q upstream trunk:hotfix-login; git fetch -q upstream
        echo edit >docs/guide.md
    """
    subprocess.run(["sh", "-ec", script], cwd=working_directory, check=True)


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("git switch hot", {"hotfix-login"}),
        ("git checkout v", {"v1.2"}),
        ("git push u", {"upstream"}),
        ("git push upstrem", {"upstream"}),
        ("npm run l", {"lintall"}),
        ("make mi", {"migrate"}),
        ("tar xzf b", {"backup.tar.gz"}),
        ("ls docs/", {"docs/guide.md"}),
        ("cat src/api/hnad", {"src/api/handlers.py"}),
        ("vim handl", {"src/api/handlers.py"}),
        ("cat hand", {"src/api/handlers.py"}),
        ("sudo -u root make mi", {"migrate"}),
    ],
)
def test_only_existing_names_are_suggested(shell, text, expected):
    shell.learn_lines(
        *("git switch hotel", "git checkout view", "git push uplink", "npm run launch"),
        *("make missing", "tar xzf big.tar.gz", "git status -s", "cat hanger"),
    )
    assert get_next_words(shell, text) == expected


@pytest.mark.usefixtures("project")
def test_the_first_suggestion_of_an_empty_argument_exists(shell):
    shell.learn_lines("git status -s", "git push origin main", "cd /nonexistent/elsewhere")
    assert shell.get_suggested_lines("git add ")[0] == "git add docs/guide.md"
    assert shell.get_suggested_lines("git push ")[0] == "git push upstream"
    assert not get_next_words(shell, "git add ") & {"-s", "status"}
    assert not [word for word in get_next_words(shell, "cd ") if "nonexistent" in word]
    assert "cd My\\ Reports/" in shell.get_suggested_lines("cd my")


@pytest.mark.parametrize("local", [True, False])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("grep --incl", "--include="),
        ("curl --max-t", "--max-time"),
        ("git push --force-w", "--force-with-lease"),
        ("git cherry-", "cherry-pick"),
    ],
)
def test_options_and_subcommands_come_from_the_spec(session, local, text, expected):
    user = session(local=local)
    user.learn_lines("echo --including --max-tries --force-write cherry-pie")
    words = get_next_words(user, text)
    assert {word.removesuffix("=") for word in words} == {expected.removesuffix("=")}


def test_an_option_that_succeeded_is_suggested_although_its_spec_omits_it(shell):
    shell.learn_lines("ls --quarry-worked", exit_code=0)
    shell.learn_lines("ls --quarry-failed", exit_code=2)
    assert get_next_words(shell, "ls --quarry") == {"--quarry-worked"}


@pytest.mark.parametrize("exit_code", [None, 1])
def test_a_mistyped_subcommand_is_not_suggested_again(shell, exit_code):
    shell.learn_lines("git stauts", exit_code=exit_code)
    shell.learn_lines("git status")
    words = get_next_words(shell, "git st")
    assert "status" in words and "stauts" not in words


@pytest.mark.parametrize("local", [True, False])
def test_no_guess_ends_inside_a_name_or_extends_a_complete_one(session, local):
    user = session(local=local)
    for text in "pip install -r ", "pip install -r req":
        assert not [word for word in get_next_words(user, text) if word.endswith("s.")]
    assert "clear_console" not in get_next_words(user, "clear")
    assert not get_next_words(user, "echo 2nd")


def test_a_remote_ref_or_host_is_never_guessed(remote_shell):
    for text in "git switch hot", "ssh pr", "make mi":
        assert not get_next_words(remote_shell, text)
    remote_shell.learn_lines("git switch hotfix")
    assert get_next_words(remote_shell, "git merge hot") == {"hotfix"}


def test_an_alias_gets_the_suggestions_of_its_command(remote_shell):
    remote_shell.learn_lines("alias k=kubectl", "kubectl get quarries")
    assert "quarries" in get_next_words(remote_shell, "k get ")
    assert "describe" in get_next_words(remote_shell, "k desc")


@pytest.mark.parametrize("launcher", ["", "doas ", "env ", "sudo -u bob "])
def test_a_program_is_completed_after_a_launcher(shell, working_directory, launcher):
    (working_directory / "zorblax").touch(0o755)
    shell.engine.set_prompt_context(
        PromptContext(str(working_directory), search_path=str(working_directory))
    )
    assert get_next_words(shell, f"{launcher}zorbl") == {"zorblax"}


def test_a_typo_after_a_quoted_apostrophe_is_corrected(shell):
    assert 'echo "it\'s" && git status' in shell.get_suggested_lines('echo "it\'s" && gti status')


def test_an_engine_that_is_not_local_ignores_the_working_directory(session, working_directory):
    (working_directory / "quarry.txt").touch()
    assert get_next_words(session(), "cat quarr") == {"quarry.txt"}
    remote_user = session(local=False)
    remote_user.engine.set_prompt_context(PromptContext(str(working_directory)))
    assert "quarry.txt" not in get_next_words(remote_user, "cat quarr")


def test_a_query_that_precedes_its_load_can_be_repeated(shell, working_directory, monkeypatch):
    def scan_after_release(path):
        release_event.wait()
        return scandir(path)

    (working_directory / "quarry.txt").touch()
    release_event, scandir = threading.Event(), os.scandir
    monkeypatch.setattr(os, "scandir", scan_after_release)
    monkeypatch.setattr("termkb.completion.background_cache.LOAD_WAIT_SECONDS", 0)
    lines, pending = shell.engine.at_once(lambda: shell.get_all_lines("cat quarr"))
    release_event.set()
    assert "cat quarry.txt" not in lines and pending
    deadline = time.monotonic() + 30
    while pending:
        assert time.monotonic() < deadline
        pending.result()
        lines, pending = shell.engine.at_once(lambda: shell.get_all_lines("cat quarr"))
    assert "cat quarry.txt" in lines


@pytest.mark.parametrize(
    ("text", "word"), [("git reset --ha", "--hard"), ("rm --rec", "--recursive")]
)
def test_a_destructive_option_is_completed_once_it_is_started(shell, text, word):
    assert word in get_next_words(shell, text)
    assert word not in get_next_words(shell, text[: text.rindex(" ") + 1])


def test_a_closing_quote_is_not_suggested_as_an_opening_one(remote_shell):
    remote_shell.learn_lines(*['echo "run as root"', "chown root a"] * 3)
    assert not [line for line in remote_shell.get_all_lines("echo as ro") if '"' in line]


def test_a_script_is_suggested_after_its_directory(shell, working_directory):
    (working_directory / "build.sh").touch(0o755)
    assert "./build.sh" in get_next_words(shell, "./")


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(
    "command", ["vim", "touch", "cp Makefile", "man", "git fetch upstream", "git show HEAD"]
)
def test_an_unconfirmed_name_that_has_never_worked_here_needs_three_characters(shell, command):
    shell.learn_lines(f"{command} quarry-imported", f"{command} quarry*")
    shell.learn_lines(f"{command} quarry-failed", exit_code=1)
    assert not get_next_words(shell, f"{command} qu")
    assert "quarry-imported" in get_next_words(shell, f"{command} qua")


def test_a_new_path_that_has_worked_here_is_suggested_again(shell, working_directory):
    shell.learn_lines("mkdir quarry-succeeded", exit_code=0)
    shell.learn_lines("mkdir quarry-unreported", cwd=working_directory)
    words = get_next_words(shell, "mkdir qu")
    assert words >= {"quarry-succeeded", "quarry-unreported"}
