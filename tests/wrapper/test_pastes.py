"""Pastes reach the program intact, and are not learned."""

import pytest
from wrapper_support import LINE, build_faulty_argv, read_lines_since_seeding

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_several_lines(start_pair, shell):
    pair = start_pair(shell)
    pair.wait_for_strip()
    pair.send(f"{PASTE_START}echo one\recho two{PASTE_END}", cursor="echo two")
    pair.enter_line()
    pair.type_and_accept_ghost("echo h", "ello world")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == [LINE]


def test_several_lines_without_brackets(start_pair):
    pair = start_pair()
    pair.wait_for_strip()
    pair.paste_text("echo one\recho two\r")
    pair.expect_screen(shows="\ntwo", cursor="me$ ")
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == []


@pytest.mark.parametrize(
    "brackets", [(PASTE_START, PASTE_END), ("", "")], ids=["bracketed", "plain"]
)
def test_5000_characters(start_pair, brackets):
    text = "".join(f"w{number:03} " for number in range(1000)).strip()
    pair = start_pair(termkb=build_faulty_argv("stub_engine", "log_queries"))
    pair.type_text("echo >out ")
    questions = pair.user.home / "questions"
    pair.wrapped.wait_for(lambda: questions.exists() and "out \n" in questions.read_text())
    earlier_queries = questions.read_text()
    pair.paste_text(text.join(brackets))
    pair.expect_screen(cursor="99")
    assert questions.read_text() == earlier_queries
    pair.enter_line()
    pair.exit_and_compare()
    assert (pair.user.home / "out").read_text() == text + "\n"
    assert read_lines_since_seeding(pair.user) == []


def test_a_quoted_paste(start_pair):
    pair = start_pair()
    pair.wait_for_strip()
    pair.send("\x16")
    pair.send(f"{PASTE_START}a\rb{PASTE_END}", shows="not found")
    pair.send("\x15", cursor="me$ ")
    pair.exit_and_compare()
