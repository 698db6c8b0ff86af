"""Prompts, long lines, background output and resizing give the same screen as without termkb."""

import pytest
from polling import wait_until
from wrapper_support import LINE, read_lines_since_seeding

LONG = "echo alfa bravo charlie delta foxtrot golf hotel india juliett kilo lima"
LONG_PROMPT = "a-rather-long-prompt-that-does-not-fit-in-one-row-here$ "
PROMPTS = {
    "colored": ("bash", r"PS1='\[\e[1;32m\]me\[\e[m\]$ '", "me$ "),
    "two lines": ("bash", r"PS1='first row\nme$ '", "me$ "),
    "emoji": ("bash", "PS1='🚀 me ❯ '", "me ❯ "),
    "longer than a row": ("bash", f"PS1='{LONG_PROMPT}'", "here$ "),
    "saves the cursor": ("bash", r"PS1='\[\e7\e[30Gnote\e8\]me$ '", "me$ "),
    "switches paste mode": ("bash", r"PS1='\[\e[?2004h\]db> '", "db> "),
    "names a secret": ("bash", "PS1='(token)$ '", "(token)$ "),
    "zsh, right": ("zsh", "RPROMPT='[right]'", "me$ "),
    "fish, right": ("fish", "function fish_right_prompt; printf '[right]'; end", "me$ "),
}


@pytest.mark.parametrize("name", PROMPTS)
def test_prompts(start_pair, name):
    shell, setting, prompt = PROMPTS[name]
    pair = start_pair(shell, rc=[setting], prompt=prompt)
    pair.enter_line("ls -d .")
    pair.type_and_accept_ghost("echo h", "ello world")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["ls -d .", LINE]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_on_the_bottom_row(start_pair, shell):
    pair = start_pair(shell, rows=6)
    pair.enter_line("seq 20")
    pair.wait_for_strip()
    pair.type_and_accept_ghost("echo h", "ello world")
    pair.enter_line()
    pair.exit_and_compare()


@pytest.mark.parametrize(
    ("argv", "prompt", "profile"),
    [
        (["bash"], "me$ ", "shell"),
        (["zsh"], "me$ ", "shell"),
        (["fish"], "me$ ", "shell"),
        (["dash"], "me$ ", "shell"),
        (["python3.15", "-q"], ">>> ", "python"),
        (["ipython", "--no-banner", "--no-confirm-exit"], "]: ", "python"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_line_that_wraps(start_pair, argv, prompt, profile):
    line = LONG if profile == "shell" else f"len('{LONG[5:]}')"
    pair = start_pair(*argv, prompt=prompt, profile=profile, knows=[line] * 3, env={"PS1": "me$ "})
    cut = line.index("juliett")
    for word in line[:cut].split():
        pair.send(word + " ", cursor=" ")
    pair.wait_for_ghost("juli")
    pair.accept_suggestion("\x1b[C", equivalent_text=line[cut:])
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user, profile) == [line]


def test_a_ghost_that_wraps_is_accepted_whole(start_pair):
    pair = start_pair(knows=[LONG] * 3, rows=6)
    pair.enter_line("seq 20")
    pair.type_text("echo a")
    pair.wrapped.wait_for("lima")
    pair.accept_suggestion("\x1b[C", equivalent_text=LONG[6:])
    pair.enter_line()
    pair.exit_and_compare()


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_wide_characters_across_the_edge(start_pair, shell):
    line = "echo " + "日本語のテキスト" * 3 + " 終わり"
    pair = start_pair(shell, knows=[line] * 3)
    for char in line[:-3]:
        pair.send(char, cursor=char)
    pair.wait_for_ghost("終わり")
    pair.accept_suggestion("\x1b[C", equivalent_text="終わり")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == [line]


@pytest.mark.parametrize("padding", range(18, 23))
def test_an_emoji_prompt_and_a_combining_mark_at_the_edge(start_pair, padding):
    pair = start_pair(rc=["PS1='\u2601\ufe0f $ '"], prompt="$ ")
    pair.wait_for_strip()
    pair.send("echo >out " + "x" * padding, shows="x" * padding)
    for key in ["日", "本", "e", "\u0301", "\x7f", "z"]:
        pair.send(key)
    pair.send("\r")
    pair.send("cat out\r", shows="$ cat out\nxxx")
    pair.exit_and_compare()
    assert (pair.user.home / "out").read_text() == "x" * padding + "日本z\n"


def test_background_output_in_the_middle_of_a_line(start_pair, tmp_path):
    pair = start_pair(rc=[f"(until [ -e {tmp_path}/go ]; do sleep 0.05; done; echo news) & disown"])
    pair.type_text("echo he")
    pair.wait_for_ghost("llo world")
    (tmp_path / "go").touch()
    pair.expect_screen(shows="echo henews")
    pair.enter_line("lp")
    pair.type_and_accept_ghost("echo hell", "o world")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == [LINE]


@pytest.mark.parametrize(
    "sizes",
    [[(40, 5), (40, 10)], [(80, 10), (40, 10)], [(20, 10)]],
    ids=["keyboard", "rotation", "narrowing"],
)
@pytest.mark.parametrize("bottom", [False, True], ids=["top", "bottom"])
def test_resizing_with_the_strip_up(start_pair, sizes, bottom):
    pair = start_pair()
    pair.enter_line("seq 20" if bottom else "seq 2")
    pair.type_text("echo h")
    for size in sizes:
        pair.wait_for_strip()
        pair.resize_window(*size)
    pair.wait_for_strip()
    pair.type_and_accept_ghost("e", "llo world")
    pair.enter_line()
    pair.exit_and_compare()


def test_a_long_line_through_three_widths(start_pair):
    pair = start_pair(knows=[LONG], columns=100)
    pair.enter_line("seq 5")
    pair.type_text(LONG[:60])
    for columns in (40, 100):
        pair.wait_for_strip()
        pair.resize_window(columns, 10)
    wrapped = pair.wrapped
    wait_until(lambda: wrapped.view.after.startswith(LONG[60:]), lambda: wrapped.text)
    assert wrapped.text.count("↓") == 1
    pair.expect_screen()
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["seq 5", LONG[:60]]
