"""termkb's keys, modes and appearance."""

import re

import pytest
from data_directory import find_files_containing
from emulated_terminal import TERMKB
from user_home import (
    RIGHT,
    UserHome,
    get_text_after_cursor,
    get_text_before_cursor,
    type_and_enter_line,
    type_keys,
    wait_for_empty_prompt,
)
from wrapper_support import (
    DEFAULT_HISTORY,
    FORGET,
    LINE,
    PAUSE,
    SLOT_KEYS,
    STUB_ENGINE_ARGV,
    UNDO,
    read_lines_since_seeding,
    seed_history,
)


def get_strip_row(terminal):
    return terminal.lines[terminal.screen.cursor.y + 1]


def test_each_slot_has_its_key(start_pair):
    names = ["apple", "banana", "cherry"]
    pair = start_pair(
        knows=[f"echo {name}" for name in names * 5], options=["--strip-only"], termkb=[TERMKB]
    )
    keys = set()
    for name in names:
        pair.type_text("echo ")
        keys.add(key := pair.wait_for_slot_key(name))
        assert not pair.wrapped.view.after
        pair.accept_suggestion(key, equivalent_text=name)
        pair.send("\x15", cursor="me$ ")
    pair.exit_and_compare()
    assert len(keys) > 1 and keys <= set(SLOT_KEYS.values())


def test_one_word_of_the_ghost(start_pair):
    pair = start_pair(options=["--ghost-only"])
    pair.wait_for_ghost(LINE)
    assert not pair.wrapped.view.below
    pair.accept_suggestion("\x1bf", equivalent_text="echo ")
    pair.wait_for_ghost("hello world")
    pair.accept_suggestion("\x1b[1;5C", equivalent_text="hello ")
    pair.enter_line("you")
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["echo hello you"]


def test_a_suggestion_keeps_its_slot_while_it_is_valid(start_pair):
    lines = [f"echo {name}" for name in ["apple"] * 6 + ["banana"] * 3 + ["bilberry"] * 2]
    pair = start_pair(knows=lines * 2, options=["--strip-only"], termkb=[TERMKB])
    pair.type_text("echo ")
    key = pair.wait_for_slot_key("banana")
    for letter in "ban":
        pair.type_text(letter)
        pair.wrapped.wait_for(lambda: "apple" not in pair.wrapped.text)
        assert pair.wait_for_slot_key("banana") == key


@pytest.mark.parametrize("shell", ["bash", "zsh", "dash"])
def test_undo_reverts_an_accepted_suggestion(start_pair, shell):
    pair = start_pair(shell, env={"PS1": "me$ "})
    pair.type_text("echo h")
    pair.wait_for_ghost("ello world")
    pair.wrapped.send(RIGHT)
    pair.wrapped.wait_for_cursor(LINE)
    pair.wrapped.send(UNDO)
    pair.expect_screen(cursor="echo h")
    pair.enter_line("i")
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["echo hi"]


def test_undo_reverts_a_correction(start_pair):
    pair = start_pair(knows=["git status"] * 3, termkb=[TERMKB])
    pair.type_text("git stauts")
    pair.wrapped.send(pair.wait_for_slot_key("status"))
    pair.wrapped.wait_for(lambda: "status" in pair.wrapped.view.before)
    pair.wrapped.send(UNDO)
    pair.expect_screen(cursor="git stauts")


def test_pause_stops_suggesting_and_learning(start_pair):
    pair = start_pair()
    pair.wait_for_ghost(LINE)
    pair.wrapped.send(PAUSE)
    for text in ("echo hidden", "echo h"):
        pair.type_text(text)
        pair.wrapped.wait_for(lambda: "paused" in "".join(pair.wrapped.view.below))
        assert not pair.wrapped.view.after
        pair.enter_line()
    pair.wrapped.send(PAUSE)
    pair.type_and_accept_ghost("echo h", "ello world")
    assert "paused" not in pair.wrapped.text
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == [LINE]
    assert not find_files_containing(pair.user.data, "hidden")


def test_pause_shows_at_a_prompt_that_is_not_verified_yet(start_pair):
    pair = start_pair("python3.11", "-q", prompt=">>> ")
    pair.wrapped.send(PAUSE)
    pair.wrapped.wait_for("paused")
    pair.enter_line("6 * 7")
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user, "python") == []


def test_the_forget_key_deletes_the_source_line_of_the_suggestion(start_pair):
    pair = start_pair(knows=["echo zq9word", *DEFAULT_HISTORY], termkb=[TERMKB])
    pair.enter_line("echo zq9word")
    pair.type_text("echo zq")
    pair.wait_for_ghost("9word")
    pair.wrapped.send(FORGET)
    pair.wrapped.wait_for("y/n")
    pair.wrapped.send("y")
    pair.wrapped.wait_for("forgot: echo zq9word")
    assert not pair.wrapped.view.after  # although the screen still shows the word
    pair.enter_line()
    pair.exit_and_compare()
    assert not find_files_containing(pair.user.data, "zq9word")


def test_the_forget_key_keeps_longer_lines(start_pair):
    pair = start_pair(knows=["ls -l /tmp", "ls -l"])
    pair.wait_for_ghost("ls -l")
    pair.wrapped.send(FORGET)
    pair.wrapped.wait_for("y/n")
    pair.wrapped.send("y")
    pair.wait_for_ghost("ls -l /tmp")
    assert pair.user.read_history() == ["ls -l /tmp"]


def test_incognito_suggests_and_writes_nothing(start_pair):
    pair = start_pair(options=["--incognito"])
    pair.type_and_accept_ghost("echo h", "ello world")
    pair.enter_line(" again")
    pair.exit_and_compare()
    assert not find_files_containing(pair.user.data, "again")
    assert not (pair.user.home / "termkb/prompts-v1").read_text().strip()


def test_a_tap_accepts_a_suggestion_and_scrolling_releases_the_mouse(seeded_user):
    def is_mouse_enabled():
        return 1000 << 5 in terminal.screen.mode

    with seeded_user.open_terminal(*STUB_ENGINE_ARGV, "--tap", "bash") as terminal:
        terminal.wait_for(lambda: "second" in get_strip_row(terminal) and is_mouse_enabled())
        column, row = get_strip_row(terminal).index("second") + 2, terminal.screen.cursor.y + 2
        terminal.send(f"\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m")
        wait_for_empty_prompt(terminal, "me$ second ")
        terminal.send("\x15")
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE and is_mouse_enabled())
        terminal.send("\x1b[<64;5;5M" * 3)
        terminal.wait_for(lambda: not is_mouse_enabled())
        terminal.send("x\x7f")
        terminal.wait_for(is_mouse_enabled)
        terminal.send("exit\r")
        terminal.wait_for_exit()
        assert terminal.text == "me$ exit\nexit" and not is_mouse_enabled()


def test_a_tap_reaches_the_strips_second_row(seeded_user):
    with seeded_user.open_terminal(*STUB_ENGINE_ARGV, "--tap", "bash", columns=24) as terminal:
        terminal.wait_for(lambda: terminal.lines[2] == "⇞ third-and-last")
        terminal.send("\x1b[<0;5;3M\x1b[<0;5;3m")
        wait_for_empty_prompt(terminal, "me$ third-and-last ")


def test_without_tap_mode_no_mouse_or_cursor_report_is_requested(seeded_user):
    """So a reply to a cursor query can be neither late nor missing."""
    with seeded_user.open_terminal(*STUB_ENGINE_ARGV, "bash") as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE)
        type_and_enter_line(terminal, "true")
        assert not re.search(rb"\x1b\[(6n|\?100\dh)", terminal.output)


def test_a_programs_own_cursor_query_is_answered_however_late(seeded_user):
    with seeded_user.open_terminal(*STUB_ENGINE_ARGV, "bash") as terminal:
        terminal.screen.write_process_input = lambda reply: None
        wait_for_empty_prompt(terminal)
        terminal.send(r"printf '\e[6n'; read -sdR x; echo ${x:2}" + "\r")
        terminal.wait_for(lambda: b"\x1b[6n" in terminal.output)
        terminal.send("\x1b[12;34R")
        terminal.wait_for("12;34 ")
        wait_for_empty_prompt(terminal)
        terminal.send("echo h")
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == "ello world")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_the_ghost_differs_from_typed_text_without_the_faint_attribute(seeded_user, no_color):
    with seeded_user.open_terminal(*STUB_ENGINE_ARGV, "bash", NO_COLOR=no_color) as terminal:
        terminal.wait_for(
            lambda: get_text_after_cursor(terminal) == LINE and get_strip_row(terminal)
        )
        cells = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
        typed, ghost = (terminal.screen.buffer[0][x]._replace(data="") for x in (0, 4))
        assert typed != ghost
        assert all(cell.fg == "default" for cell in cells) == bool(no_color)


def test_a_dumb_terminal_gets_the_plain_program(seeded_user):
    with seeded_user.open_terminal(TERMKB, "bash", TERM="dumb") as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "echo $$")
        assert terminal.lines[1] == str(terminal.child.pid)
        assert b"\x1b" not in terminal.output


def test_a_locale_that_is_not_utf8_gets_ascii(tmp_path):
    user = UserHome(tmp_path / "user")
    seed_history(user, [*["echo crème"] * 3, *DEFAULT_HISTORY])
    with user.open_terminal(*STUB_ENGINE_ARGV, "bash", LC_ALL="C") as terminal:
        terminal.wait_for(
            lambda: get_text_after_cursor(terminal) == LINE and "Dn" in get_strip_row(terminal)
        )
        type_and_enter_line(terminal, "echo cr")
        terminal.send("exit\r")
        terminal.wait_for_exit()
        assert terminal.output.isascii()
    assert read_lines_since_seeding(user)[0] == "echo cr"


@pytest.mark.parametrize("variables", [{}, {"LC_CTYPE": "C"}, {"LC_CTYPE": "C.UTF-8"}])
def test_the_program_gets_the_users_own_locale(seeded_user, variables):
    argv = TERMKB, "sh", "-c", "echo ${LC_CTYPE-unset}"
    with seeded_user.open_terminal(*argv, LANG="C", **variables) as terminal:
        terminal.wait_for_exit()
        assert terminal.text == variables.get("LC_CTYPE", "unset")


@pytest.mark.parametrize("setting", ["iutf8", "-iutf8"])
def test_a_correction_never_splits_a_character(tmp_path, setting):
    user = UserHome(tmp_path / "user")
    seed_history(user, ["echo smörgåsbord"] * 3)
    with user.open_terminal(
        "sh", "-c", f"stty {setting}; exec {TERMKB} dash", PS1="me$ "
    ) as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "true")
        type_keys(terminal, "echo smörgås")
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == "bord")
        terminal.send("\r")
        wait_for_empty_prompt(terminal)
        type_keys(terminal, "echo smrögåsb")
        if setting == "iutf8":
            terminal.wait_for(lambda: "*smörgåsbord" in get_strip_row(terminal))
            terminal.wait_until_idle()
            terminal.send(SLOT_KEYS[get_strip_row(terminal).partition("*smörgåsbord")[0][-1]])
            terminal.wait_for(
                lambda: get_text_before_cursor(terminal).rstrip() == "me$ echo smörgåsbord"
            )
        else:
            terminal.wait_until_idle()
            assert "*" not in get_strip_row(terminal)


def test_the_first_run_shows_the_keys_and_suggests_an_import(tmp_path):
    user = UserHome(tmp_path / "user")
    user.write_file(".bash_history", "ls")
    for is_first_run in (True, False):
        with user.open_terminal(TERMKB, "bash") as terminal:
            wait_for_empty_prompt(terminal)
            terminal.send("git sta")
            terminal.wait_for(lambda: "status" in terminal.text)
            if is_first_run:
                terminal.wait_for("termkb import")
            assert ("PgDn" in terminal.text, "import" in terminal.text) == (
                is_first_run,
                is_first_run,
            )
            terminal.send("\x15exit\r")
            terminal.wait_for_exit()
            assert terminal.text == "me$ exit\nexit"
