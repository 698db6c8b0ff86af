"""Recording, querying and polling through `ProfileHistory`."""

from contextlib import closing

from data_directory import extract_lines, open_history

from termkb.config.settings import load_config
from termkb.history.profile_history import ProfileHistory


def test_next_run_reads_the_lines_of_a_run_that_is_still_open():
    first_run = ProfileHistory("shell", load_config())
    first_run.record_line("git status", cwd="/src", exit_code=0, files=["status"])
    first_run.record_line("git stash")
    with open_history() as second_run, closing(first_run):
        status, stash = second_run.load_recent_lines(10)
    assert (status.line, status.cwd, status.exit_code) == ("git status", "/src", 0)
    assert status.files == ("status",)
    assert (stash.line, stash.cwd, stash.exit_code) == ("git stash", None, None)


def test_prefix_queries_count_uses_and_omit_unknown_commands():
    with open_history() as history:
        for line in ["git stash", "git status", "git status"]:
            history.record_line(line)
        history.record_line("git-x start", exit_code=127)
        assert history.find_lines_by_prefix("git", 5) == [("git status", 2), ("git stash", 1)]
        assert history.find_words_by_prefix("sta", 5) == [("status", 2), ("stash", 1)]


def test_poll_returns_lines_of_other_writers_and_none_after_forget():
    with open_history() as history, open_history() as other_history:
        history.record_line("echo mine")
        other_history.record_line("echo other")
        assert extract_lines(history.poll_new_lines()) == ["echo other"]
        assert history.poll_new_lines() == []
        assert other_history.forget_text("mine") == 1
        assert history.poll_new_lines() is None
        assert extract_lines(history.load_recent_lines(10)) == ["echo other"]
        assert history.poll_new_lines() == []
