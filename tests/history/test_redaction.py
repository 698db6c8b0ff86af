"""What the log stores of keys and suggestions, and what it must omit."""

import socket
import stat
import time

import pytest
from data_directory import (
    find_files_containing,
    load_history_lines,
    open_history,
    read_logged_entries,
    record_lines,
    simulate_typing,
    snapshot_directory,
)
from hypothesis import given
from hypothesis import strategies as st

from termkb import Engine
from termkb.engine.prompt_context import PromptContext
from termkb.history.privacy.key_redaction import redact_keys, replay_logged_keys
from termkb.keystrokes import Key
from termkb.text.tokenizer import tokenize_command


def record_single_line(line, profile="shell", **record_arguments):
    with open_history(profile) as history:
        return history.record_line(line, **record_arguments)[0]


def collect_impressions(engine, line):
    """Return the impressions of typing all of `line`, including a prefix of each ghost text."""
    impressions = []
    for text in (line[:end] for end in range(len(line))):
        ghost = engine.continuation(text)
        suggestions = [suggestion.apply(text) for suggestion in engine.suggest(text, beside=ghost)]
        impressions.append((text, [*suggestions, text + ghost, text + ghost.partition(".")[0]]))
    return impressions


def test_corrected_typo_is_logged_with_its_timing(home):
    line, keys = simulate_typing("gti<<it log")
    assert record_single_line(line, keys=keys, cwd="/src", exit_code=0).typos == (("ti", "it"),)
    (entry,) = read_logged_entries(home)
    assert entry["keys"][1:4] == [[100, "type", "t"], [200, "type", "i"], [300, "erase", "", 1]]
    assert (entry["profile"], entry["cwd"], entry["exit_code"]) == ("shell", "/src", 0)


@pytest.mark.parametrize("script", ["QWXZ<<<<ls -l", "QW<XZJ<<<<ls -l", "ls QWXZJ<<<<<-l"])
def test_more_than_three_erased_characters_are_logged_as_a_count(home, script):
    line, keys = simulate_typing(script)
    assert record_single_line(line, keys=keys).typos == ()
    assert not set("QWXZJ") & set(str(read_logged_entries(home)))


def test_text_that_the_program_erased_is_not_logged(home):
    keys = [*simulate_typing("QWXZJ")[1], Key(900, "other"), *simulate_typing("ls -l")[1]]
    record_single_line("ls -l", keys=keys)
    assert not set("QWXZJ") & set(str(read_logged_entries(home)))


@given(st.text("ab <", max_size=30))
def test_logged_keys_replay_to_the_line(script):
    line, keys = simulate_typing(script)
    logged_keys, typos = redact_keys(line, keys)
    assert ["", *replay_logged_keys(logged_keys, 100)][-1] == line
    assert all(len(typed) <= 3 for typed, _ in typos)


def test_accepted_and_ignored_tokens_match_the_ranker_tokens():
    impressions = [
        ("git ", ["git push ", "git log "]),
        ("git log -", ["git log --oneline", "git log -p"]),
        ("git log -p my_f", ["git log -p my_folder/x", "git log -p my_file2"]),
        ("git log -p my_file", ["git log -p my_file3"]),
    ]
    sources = {
        suggestion: "history" for _, suggestions in impressions for suggestion in suggestions
    }
    history_line = record_single_line(
        "git log -p my_file2", impressions=impressions, sources=sources
    )
    assert history_line.accepted_tokens == ("log", "-p", "_file")
    assert history_line.ignored_tokens == ("push", "--oneline", "_folder")
    assert all(
        tokenize_command(token) == [token]
        for token in history_line.accepted_tokens + history_line.ignored_tokens
    )


def test_suggestions_for_erased_text_are_not_logged(home):
    impressions = [("swordfi", ["swordfish "])]
    record_single_line("ls -l", impressions=impressions, sources={"swordfish ": "english"})
    assert not find_files_containing(home, "swordf")


def test_suggestion_without_a_source_is_logged_only_if_its_words_are_stored(home):
    record_lines("git stash")
    history_line = record_single_line(
        "git status", impressions=[("git ", ["git stash", "git zqword"])]
    )
    assert history_line.ignored_tokens == ("stash",)
    assert read_logged_entries(home)[-1]["looks"] == [[4, [["", 4, "stash"], [""]]]]


@pytest.mark.parametrize("source", ["files", "screen"])
def test_ignored_screen_word_or_file_name_is_logged_as_its_source_only(
    home, tmp_path, source, monkeypatch
):
    monkeypatch.setattr("termkb.completion.background_cache.LOAD_WAIT_SECONDS", 30)
    (directory := tmp_path / "work").mkdir()
    if source == "files":
        (directory / "zqxmerger.txt").touch()
    with Engine.open("shell") as engine:
        engine.set_prompt_context(
            PromptContext(str(directory), "zqxmerger.txt\n" * (source == "screen"))
        )
        impressions = collect_impressions(engine, "echo zqy")
        assert "zqxmerger" in str(impressions)
        assert engine.learn("echo zqy", cwd=directory, shown=impressions)
    assert not find_files_containing(home, "merger")
    logged_impressions = read_logged_entries(home)[0]["looks"]
    assert any([source] in suggestions for _, suggestions in logged_impressions)


def test_ignored_word_from_earlier_in_the_text_is_not_logged(home):
    preceding_text = "The door code: zqxbarnacle\n"
    with Engine.open("prose") as engine:
        text = f"{preceding_text}Say zq"
        suggested_lines = [
            suggestion.apply(text).removeprefix(preceding_text)
            for suggestion in engine.suggest(text)
        ]
        assert "zqxbarnacle" in suggested_lines[0]
        engine.learn("Say zqy", shown=[("Say zq", suggested_lines)])
    assert not find_files_containing(home, "barnacle")


def test_correction_to_a_file_name_is_not_logged_despite_its_history_source(home):
    with open_history() as history:
        history.record_line("cat mreger", exit_code=1)
        impressions = [("", ["cat merger"])]
        history.record_line("ls -l", impressions=impressions, sources={"cat merger": "history"})
    assert not find_files_containing(home, "merger")


def test_expired_keys_are_removed_and_lines_and_counts_remain(home, monkeypatch):
    line, keys = simulate_typing("gti<<it log")
    now = time.time()
    for days in (91, 89):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda days=days: now - days * 86_400)
            record_lines(line, keys=keys)
    assert load_history_lines() == [line, line]
    old, recent = read_logged_entries(home)
    assert ("keys" in old, "slips" in old, "keys" in recent) == (False, False, True)
    assert old["tally"] == recent["tally"]

    (home / "config.toml").write_text("[privacy]\nkey_days = 7\n")
    assert load_history_lines() == [line, line]
    assert not find_files_containing(home, '"ti"')


def test_incognito_writes_nothing(home):
    def run_incognito_session():
        with Engine.open("shell", learn=False) as engine:
            engine.learn("echo zqword")
            return engine.history(10)

    run_incognito_session()
    assert not home.exists()
    record_lines("ls -l")
    initial_snapshot = snapshot_directory(home)
    assert run_incognito_session() == ["ls -l"]
    assert snapshot_directory(home) == initial_snapshot


def test_files_are_owner_only_and_no_socket_is_opened(home, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    home.mkdir(0o755)
    with Engine.open("shell") as engine:
        engine.learn("ls -l", shown=collect_impressions(engine, "ls -l"))
        engine.forget("zq9word")
    for path in [home, *home.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path
