"""Prose completes the names on the screen and in the project, and those of a commit."""

import pytest
from provider_client import isolate_home, run_script

from termkb.engine.prompt_context import PromptContext

SUBJECTS = ["net: close idle sockets", "cli: print the version", "net: retry", "docs: fix links"]


@pytest.fixture
def repository(working_directory, monkeypatch, tmp_path):
    """A repository whose subjects have labels, with staged and unstaged changes."""
    isolate_home(tmp_path / "user", monkeypatch)
    commits = "; ".join(f"git commit -q --allow-empty -m '{line}'" for line in SUBJECTS * 3)
    run_script(
        working_directory,
        f"""
        git init -q; mkdir cli net; touch cli/argument_parser.py net/socket_pool.py; git add .
        {commits}
        echo 'def parse_timeout_option(text):' >cli/argument_parser.py
        echo '    api_key = zq_secret_value' >>cli/argument_parser.py
        echo '    connect("zq_quoted_value")' >>cli/argument_parser.py
        echo 'DATABASE=zq_dotenv_value' >.env
        git add .; echo 'drain_idle_sockets()' >net/socket_pool.py
        """,
    )
    return working_directory


def open_prose(session, local=True, **context_fields):
    prose = session("prose", local=local)
    prose.engine.set_prompt_context(PromptContext(**context_fields))
    return prose


@pytest.mark.parametrize(
    ("text", "expected_line"),
    [
        ("why does fetch_u", "why does fetch_user_rows"),
        ("look at Zorb", "look at ZorblattClient"),
        ("open src/d", "open src/db/pool.rs"),
        ("call `fet", "call `fetch_user_rows"),
    ],
)
def test_identifiers_on_screen_are_completed(session, text, expected_line):
    screen_text = "error in fetch_user_rows (src/db/pool.rs:12), called by ZorblattClient"
    assert (
        open_prose(session, screen_text=screen_text).get_suggested_lines(text)[0] == expected_line
    )


def test_secrets_and_typos_on_screen_are_not_completed(session):
    screen_text = "password: zq_open_sesame\nuse zqX9fK2mQ7 to recieve it"
    prose = open_prose(session, screen_text=screen_text)
    suggested_text = str([prose.get_all_lines(text) for text in ("it is zq", "we recie")])
    assert not [word for word in ("sesame", "X9f", "recieve") if word in suggested_text]


def test_a_name_on_screen_is_not_corrected(session):
    text = "restart the servd "
    assert "server" in str(open_prose(session).get_suggested_lines(text))
    assert "server" not in str(open_prose(session, screen_text="servd").get_suggested_lines(text))


def test_an_ignored_name_is_not_logged(session, home):
    prose = open_prose(session, screen_text="fetch_zq_rows failed")
    lines = [item.apply("see fetch_") for item in prose.engine.suggest("see fetch_")]
    assert "see fetch_zq_rows " in lines
    assert prose.engine.learn("see fetch_all", shown=[("see fetch_", lines)])
    prose.engine.close()
    assert not [path for path in home.rglob("*.jsonl") if "zq" in path.read_text()]


def test_project_files_are_completed_only_locally(session, repository):
    prose = open_prose(session, cwd=str(repository))
    assert prose.get_suggested_lines("explain socket_")[0] == "explain socket_pool.py"
    assert prose.get_suggested_lines("explain cli/")[0] == "explain cli/argument_parser.py"
    assert "/cli/" not in prose.get_all_lines("/cl")
    remote_prose = open_prose(session, local=False, cwd=str(repository))
    assert "pool.py" not in str(remote_prose.get_all_lines("explain socket_"))


def test_commit_message_has_the_style_and_the_names_of_the_repository(session, repository):
    prose = open_prose(session, cwd=str(repository), is_commit_message=True)
    assert prose.get_suggested_lines("") == ["cli:", "net:", "docs:"]
    assert prose.get_suggested_lines("cli: cl")[0] == "cli: close"
    assert prose.get_suggested_lines("cli: add pars")[0] == "cli: add parse_timeout_option"
    assert "cli: fix argument_parser.py" in prose.get_suggested_lines("cli: fix argu")
    assert "drain_idle" not in str(prose.get_all_lines("cli: add drain"))
    assert "_value" not in str(prose.get_all_lines("cli: add zq"))


def test_unstaged_changes_count_if_nothing_is_staged(shell, repository):
    run_script(repository, "git commit -qm 'cli: parse'")
    command = 'git commit -am "net: call '
    assert f"{command}drain_idle_sockets" in shell.get_suggested_lines(f"{command}drai")
    assert 'git commit -m "net:' in shell.get_suggested_lines("git commit -m ")
    assert "drain_idle" not in str(shell.get_all_lines(f"cd /; {command}drai"))


@pytest.mark.parametrize("text", ['git commit -m "', "git commit -m "])
def test_a_message_outside_a_repository_starts_with_a_verb(remote_shell, text):
    lines = remote_shell.get_suggested_lines(text)
    assert {line.partition('"')[2] for line in lines} == {"Add", "Fix", "Update"}


def test_reading_the_changes_runs_no_configured_program(session, repository, tmp_path):
    marker_path = tmp_path / "executed"
    run_script(
        repository,
        f"""
        git commit -qm 'cli: parse'; echo '* diff=x filter=x' >.git/info/attributes
        for key in diff.x.textconv diff.x.command diff.external filter.x.clean; do
            git config $key 'touch {marker_path}; cat'
        done
        """,
    )
    prose = open_prose(session, cwd=str(repository), is_commit_message=True)
    assert prose.get_suggested_lines("Call drai")[0] == "Call drain_idle_sockets"
    assert not marker_path.exists()
    run_script(repository, "git diff >/dev/null || true")
    assert marker_path.exists()
