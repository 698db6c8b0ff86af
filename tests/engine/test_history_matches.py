"""An old line is suggested in place of its fragments or initials."""

import pytest

CURL_LINE = "curl -s localhost:8080/api/webhooks"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("webhooks", CURL_LINE),
        ("webh 8080", CURL_LINE),
        ("curl webhooks 8080", CURL_LINE),
        ("gco", "git checkout main"),
    ],
)
def test_a_matching_line_replaces_the_text(remote_shell, text, expected):
    remote_shell.learn_lines(CURL_LINE, "git checkout main", "ls -l")
    assert expected in remote_shell.get_suggested_lines(text)


def test_a_statement_is_found_by_its_table(session):
    user = session("sql", local=False)
    user.learn_lines("select count(*) from invoices;")
    assert "select count(*) from invoices;" in user.get_suggested_lines("invoices")


def test_a_known_command_is_not_replaced(remote_shell):
    remote_shell.learn_lines("sudo apt install htop", "htop")
    assert "sudo apt install htop" not in remote_shell.get_all_lines("htop")


def test_a_failed_destructive_or_stale_line_is_not_suggested(shell, working_directory):
    (working_directory / "quarry").mkdir()
    shell.learn_lines("rm -rf quarry", "cat quarry.deleted", "ls quarry", exit_code=0)
    shell.learn_lines("du quarry", exit_code=1)
    lines = {line for line in shell.get_all_lines("quarry") if " " in line}
    assert lines == {"ls quarry"}


@pytest.mark.parametrize("is_local", [True, False])
@pytest.mark.parametrize("text", ["webhooks", "webhooks "])
def test_an_unknown_program_is_replaced_and_not_continued(
    session, working_directory, is_local, text
):
    (working_directory / "notes.txt").touch()
    lines = {"echo deploy webhooks now", "curl localhost/webhooks/retry"}
    user = session(local=is_local)
    user.learn_lines(*sorted(lines), exit_code=0)
    assert user.engine.continuation(text) == ""
    assert set(user.get_suggested_lines(text, 20)) == lines


def test_a_program_without_a_spec_is_continued_once_it_has_been_used(remote_shell):
    remote_shell.learn_lines("sudo webhooks now")
    assert "webhooks now" in remote_shell.get_all_lines("webhooks")


@pytest.mark.parametrize("text", ["invo", "invoices", "invoices "])
def test_a_table_does_not_start_a_statement(session, text):
    line = "select name from invoices where id = 7;"
    user = session("sql", local=False)
    user.learn_lines(line)
    assert user.engine.continuation(text) == ""
    assert user.get_suggested_lines(text, 20) == [line]
