"""The history search, the key presets, extended key encodings and hints, in real programs."""

import pytest
from emulated_terminal import TERMKB
from executables import require_executable
from user_home import (
    get_text_after_cursor,
    get_text_before_cursor,
    type_and_enter_line,
    type_keys,
    wait_for_empty_prompt,
)
from wrapper_support import LINE, STUB_ENGINE_ARGV, read_lines_since_seeding

SEARCH = "\x1br"


@pytest.mark.parametrize(
    ("program", "prompt", "profile", "line"),
    [
        ("bash", "me$ ", "shell", "echo retry webhooks"),
        ("fish", "me$ ", "shell", "echo retry webhooks"),
        ("sqlite3", "sqlite> ", "sql", "select 'webhooks';"),
    ],
)
def test_the_search_key_finds_a_line_despite_a_typo(seeded_user, program, prompt, profile, line):
    seeded_user.import_lines(line, profile=profile)
    with seeded_user.open_terminal(*STUB_ENGINE_ARGV, require_executable(program)) as terminal:
        wait_for_empty_prompt(terminal, prompt)
        type_keys(terminal, "wbehooks")
        terminal.wait_for("wbehookssecond")
        terminal.send(SEARCH)
        terminal.wait_for(f"↓ {line}")
        terminal.send("\r")
        wait_for_empty_prompt(terminal, prompt + line)
        terminal.wait_for(lambda: "search" not in terminal.text)
        assert terminal.text.count(prompt) == 1


def test_a_search_leaves_no_trace_and_ctrl_r_stays_the_shells(start_pair):
    pair = start_pair()
    pair.wait_for_ghost(LINE)
    pair.wrapped.send(SEARCH)
    pair.wrapped.wait_for("search 1/3")
    pair.wrapped.send("worl")
    pair.wrapped.wait_for("search 1/1")
    pair.accept_suggestion("\r", equivalent_text=LINE)
    pair.enter_line()
    pair.send("\x12hel", shows="reverse-i-search")
    pair.send("\x07", cursor="me$ ")
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == [LINE]


def test_fish_with_the_kitty_protocol_and_num_lock(seeded_user):
    argv = *STUB_ENGINE_ARGV, "--strip-only", require_executable("fish4")
    with seeded_user.open_terminal(*argv) as terminal:
        wait_for_empty_prompt(terminal)
        type_keys(terminal, "echo ")
        terminal.wait_for("⇟ second")
        terminal.send("\x1b[6;129~")
        wait_for_empty_prompt(terminal, "me$ echo second ")
        terminal.send("\x1b[57414;129u")
        wait_for_empty_prompt(terminal)
        terminal.wait_for("third")
        terminal.send("\x1b[S")
        terminal.wait_for("paused")
        terminal.send("\x04")
        terminal.wait_for_exit()
    assert read_lines_since_seeding(seeded_user) == ["echo second"]


def test_the_arrows_preset(seeded_user):
    seeded_user.write_file("termkb/config.toml", "[keys]", 'preset = "arrows"')
    with seeded_user.open_terminal(*STUB_ENGINE_ARGV, "bash") as terminal:
        terminal.wait_for("⇥ second")
        terminal.send("\t")
        wait_for_empty_prompt(terminal, "me$ second ")
        terminal.wait_for("↑ third")
        terminal.send("\x1b[A")
        wait_for_empty_prompt(terminal, "me$ second third-and-last ")
        terminal.send("\x15")
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "true")
        terminal.wait_for("⇥ second")
        terminal.send("\x1b[A")
        wait_for_empty_prompt(terminal, "me$ true")


def test_a_tap_beside_the_suggestions_releases_the_mouse_until_the_next_key(seeded_user):
    """Termux raises its keyboard only while mouse reporting is off."""

    def is_mouse_enabled():
        return 1000 << 5 in terminal.screen.mode

    with seeded_user.open_terminal(*STUB_ENGINE_ARGV, "--tap", "bash") as terminal:
        terminal.wait_for(lambda: get_text_after_cursor(terminal) == LINE and is_mouse_enabled())
        terminal.send("\x1b[<0;5;9M\x1b[<0;5;9m")
        terminal.wait_for(lambda: not is_mouse_enabled())
        terminal.send("e")
        terminal.wait_for(lambda: get_text_before_cursor(terminal) == "me$ e")
        terminal.wait_for(is_mouse_enabled)


@pytest.mark.parametrize(
    ("arguments", "prompt"), [(["--profile", "prose", "bash"], "me$ "), (["write", "a.txt"], "")]
)
def test_autocorrect_and_backspace(seeded_user, arguments, prompt):
    seeded_user.write_file("termkb/config.toml", "autocorrect = true")
    with seeded_user.open_terminal(TERMKB, *arguments) as terminal:
        terminal.wait_for("↓")
        terminal.send("is becuase")  # in one read, so the only response is for the whole word
        terminal.wait_for("*because")
        terminal.send(" ")
        wait_for_empty_prompt(terminal, f"{prompt}is because ")
        terminal.send("\x7f")
        wait_for_empty_prompt(terminal, f"{prompt}is becuase")


def test_the_search_in_the_editor(seeded_user):
    seeded_user.import_lines("Kind regards from the harbor office", profile="prose")
    with seeded_user.open_terminal(TERMKB, "write", "letter.txt") as terminal:
        terminal.wait_for("letter.txt")
        terminal.send(SEARCH)
        terminal.wait_for("search 1/1")
        terminal.send("\x1b")
        terminal.wait_for(lambda: "search" not in terminal.text)
        terminal.send(SEARCH)
        terminal.wait_for("search 1/1")
        terminal.send("harbro")
        terminal.wait_for(lambda: terminal.lines[0] == "harbro" and "1/1" in terminal.text)
        terminal.send("\r")
        terminal.wait_for(lambda: terminal.lines[0].startswith("Kind"))
        terminal.send("\x13")
        assert terminal.wait_for_exit() == 0
    assert (seeded_user.home / "letter.txt").read_text() == "Kind regards from the harbor office\n"


@pytest.mark.parametrize("is_in_shell", [True, False])
def test_an_unrecognized_prompt_is_reported_once(seeded_user, is_in_shell):
    seeded_user.write_file("ask", 'for n in 1 2 3; do read -p "Order: " x; echo "got $n"; done')
    hint = "termkb was silent at 'Order: '"
    for is_first_run in (True, False):
        argv = ["bash"] if is_in_shell else ["bash", "ask"]
        with seeded_user.open_terminal(*STUB_ENGINE_ARGV, *argv, rows=20) as terminal:
            if is_in_shell:
                wait_for_empty_prompt(terminal)
                type_and_enter_line(terminal, "bash ask", "Order: ")
            for number in (1, 2, 3):
                wait_for_empty_prompt(terminal, "Order: ")
                type_keys(terminal, "tea")
                terminal.send("\r")
                terminal.wait_for(f"got {number}")
            if is_in_shell:
                terminal.wait_for(hint if is_first_run else "second")
                terminal.send("\x04")
            terminal.wait_for_exit()
        assert (hint.encode() in terminal.output) == is_first_run
