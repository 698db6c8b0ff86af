"""The keys of the program's line editor behave as they do without the wrapper."""

import pytest
from user_home import DOWN, RIGHT
from wrapper_support import LEFT, LINE, UP, read_lines_since_seeding

SHELLS = ["bash", "zsh", "fish"]
ESCAPE = "\x1b"


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_and_lists(start_pair, shell):
    pair = start_pair(
        shell, files={"alpha-one": "1", "alpha-two": "2"}, rc=get_completion_settings(shell)
    )
    pair.wait_for_strip()
    pair.type_text("cat alp")
    pair.send("\t", cursor="alpha-")
    if shell != "fish":  # which lists at once
        pair.send("\t\t" if shell == "bash" else "\t")
    pair.expect_screen(shows="-two")
    pair.type_text("o")
    pair.send("\t", cursor="alpha-one ")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["cat alpha-one"]


def get_completion_settings(shell):
    return ["unsetopt automenu"] if shell == "zsh" else []


@pytest.mark.parametrize("shell", SHELLS)
def test_up_and_down_browse_the_history_and_a_recalled_line_counts(start_pair, shell):
    pair = start_pair(shell)
    lines = ["echo one", "echo two", "echo three"]
    for line in lines:
        pair.enter_line(line)
    pair.wait_for_strip()
    for key, line in zip([UP, UP, UP, DOWN], [*reversed(lines), "echo two"], strict=True):
        pair.send(key, cursor=line)
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == [*lines, "echo two"]


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_reverse_search(start_pair, shell):
    pair = start_pair(shell)
    pair.enter_line("echo needle")
    pair.enter_line("echo hay")
    pair.wait_for_strip()
    pair.send("\x12", shows="search")
    pair.send("nee", shows="nee'" if shell == "bash" else "nee_")
    pair.enter_line()
    pair.type_and_accept_ghost("echo he", "llo world")
    pair.enter_line()
    pair.exit_and_compare()
    assert set(read_lines_since_seeding(pair.user)) == {"echo needle", "echo hay", LINE}


@pytest.mark.parametrize("shell", SHELLS)
def test_clearing_the_screen_keeps_the_line(start_pair, shell):
    pair = start_pair(shell)
    pair.enter_line("true")
    pair.type_text("echo h")
    pair.wait_for_ghost("ello world")
    pair.send("\x0c", cursor="echo h")
    pair.type_and_accept_ghost("e", "llo world")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["true", LINE]


@pytest.mark.parametrize("shell", SHELLS)
def test_editing_in_the_middle(start_pair, shell):
    pair = start_pair(shell)
    pair.type_text("echo hello wor")
    pair.wait_for_ghost("ld")
    pair.send(LEFT * 4, cursor="echo hello")
    pair.send(RIGHT, cursor="hello ")
    pair.type_text("big ")
    assert pair.wrapped.view == pair.bare.view
    pair.send("\x01", cursor="me$ ")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["echo hello big wor"]


def test_words_and_lines_are_killed(start_pair):
    pair = start_pair()
    pair.type_text("nonsense here")
    pair.send("\x15", cursor="me$ ")
    pair.type_text("echo wrong")
    pair.send("\x17", cursor="echo ")
    pair.type_and_accept_ghost("h", "ello world")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == [LINE]


@pytest.mark.parametrize("keys", [[ESCAPE, RIGHT], [ESCAPE, DOWN], [ESCAPE + DOWN, RIGHT]])
def test_nothing_is_injected_as_vi_commands(start_pair, keys):
    pair = start_pair("bash", "-o", "vi")
    pair.wait_for_ghost(LINE)
    for key in keys:
        pair.send(key)
        pair.wrapped.wait_for(lambda: not pair.wrapped.view.after)
    pair.send("itrue", cursor="true")
    pair.enter_line()
    pair.exit_and_compare()


def test_vi_commands_edit_the_line(start_pair):
    pair = start_pair("bash", "-o", "vi")
    pair.type_text("echo one two")
    pair.send(ESCAPE, cursor="one tw")
    pair.send("bD", cursor="echo one")
    pair.send("A", cursor="one ")
    pair.enter_line("three")
    pair.type_and_accept_ghost("echo h", "ello world")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["echo one three", LINE]


def test_a_here_document(start_pair):
    pair = start_pair()
    pair.enter_line("cat <<END", prompt="> ")
    pair.enter_line("some text", prompt="> ")
    pair.enter_line("END")
    pair.type_and_accept_ghost("echo h", "ello world")
    pair.enter_line()
    pair.exit_and_compare()
    assert "some text\nme$" in pair.wrapped.text
    assert read_lines_since_seeding(pair.user) == ["cat <<END", LINE]


@pytest.mark.parametrize("program", ["python3.11", "python3.15"])
def test_a_python_block(start_pair, program):
    pair = start_pair(program, "-q", prompt=">>> ", profile="python", knows=["print(6 * 7)"] * 3)
    indent = " " * 4 if program == "python3.15" else ""
    pair.enter_line("for n in 1, 2:", prompt="... " + indent)
    pair.enter_line(f"{'' if indent else '  '}n * 21", prompt="... " + indent)
    pair.enter_line()
    pair.type_and_accept_ghost("pri", "nt(6 * 7)")
    pair.enter_line()
    pair.exit_and_compare()
    lines = [line.strip() for line in read_lines_since_seeding(pair.user, "python")]
    assert lines == ["for n in 1, 2:", "n * 21", "print(6 * 7)"]


def test_a_line_with_an_arrow_key_in_it_is_not_learned_without_an_editor(start_pair):
    pair = start_pair("dash", env={"PS1": "me$ "})
    pair.enter_line("true")
    pair.type_text(": one")
    pair.send(UP, cursor="^[[A")
    pair.enter_line()
    pair.type_text("wrong")
    pair.send("\x15", cursor="me$ ")
    pair.enter_line(": two")
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["true", ": two"]


def test_right_is_the_programs_while_an_echo_is_outstanding(start_pair):
    pair = start_pair()
    pair.type_text("echo h")
    pair.wait_for_ghost("ello world")
    pair.send("e" + RIGHT, cursor="echo he")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["echo he"]


def test_a_line_that_is_sent_with_its_enter(start_pair):
    pair = start_pair()
    pair.send("echo at once\r", shows="\nat once", cursor="me$ ")
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["echo at once"]
