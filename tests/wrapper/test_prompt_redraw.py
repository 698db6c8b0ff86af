"""A line is found by its typed text, however the shell redraws the prompts around it."""

import pytest
from executables import require_executable
from user_home import RIGHT
from wrapper_support import LEFT, LINE, UP, read_lines_since_seeding


def test_a_window_name_sequence_prints_nothing(start_pair):
    line = "echo " + "wraps " * 7 + "end"
    pair = start_pair(rc=[r"PROMPT_COMMAND='printf \\033ka-long-title\\033\\\\'"], knows=[line])
    pair.type_and_accept_ghost(line[:-5], line[-5:])
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == [line]


@pytest.mark.parametrize("new_prompt", ["(main) me$ ", "me$ main> "])
def test_the_left_prompt_changes_in_the_middle_of_a_line(start_pair, tmp_path, new_prompt):
    pair = start_pair(
        "zsh",
        rc=[
            # The subshell stays, so that no SIGCHLD interrupts zsh while it writes the prompt.
            f"exec 7< <(until [ -e {tmp_path}/go ]; do sleep 0.05; done; echo; exec sleep 60)",
            f"redraw() {{ zle -F 7; PS1='{new_prompt}'; zle reset-prompt; }}",
            "zle -N redraw; zle -F -w 7 redraw",
        ],
    )
    pair.type_text("echo ")
    pair.wait_for_ghost("hello world")
    (tmp_path / "go").touch()
    pair.expect_screen(cursor=f"{new_prompt}echo ")
    pair.type_and_accept_ghost("h", "ello world")
    pair.enter_line(prompt=new_prompt)
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == [LINE]


def test_a_changed_right_prompt_is_no_input(start_pair):
    widget = "mark() { RPROMPT='(topic *)'; zle reset-prompt; zle up-history; }; zle -N mark"
    rc = ["precmd() { RPROMPT='(topic)'; }", widget, r"bindkey '\e[A' mark"]
    pair = start_pair("zsh", rc=rc)
    pair.enter_line("echo abcd")
    pair.send(UP, cursor="abcd", shows="(topic *)")
    pair.send(LEFT, cursor="abc")
    pair.enter_line()
    pair.exit_and_compare()
    assert read_lines_since_seeding(pair.user) == ["echo abcd"] * 2


@pytest.mark.parametrize("size", [(60, 10), (30, 10), (40, 6)])
def test_a_resize_keeps_the_right_prompt(start_pair, size):
    pair = start_pair("zsh", rc=["RPROMPT='[right]'"])
    pair.enter_line("seq 3")
    pair.type_text("echo h")
    pair.wait_for_strip()
    pair.resize_window(*size)
    pair.type_and_accept_ghost("e", "llo world")
    pair.enter_line()
    pair.exit_and_compare()


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_line_that_is_picked_with_fzf_and_edited(start_pair, shell):
    pick = f"$(printf 'echo other\\necho hello\\n' | {require_executable('fzf')} --height 5)"
    bindings = {
        "bash": [
            f"pick() {{ READLINE_LINE={pick}; READLINE_POINT=99; }}",
            r"""bind -x '"\C-r":pick'""",
        ],
        "zsh": [f"pick() {{ LBUFFER={pick}; zle reset-prompt; }}", "zle -N pick; bindkey ^R pick"],
    }
    pair = start_pair(shell, rc=bindings[shell])
    pane = pair.wrapped
    pair.wait_for_strip()
    for keys, expected in (("\x12", "2/2"), ("hello", "1/2")):
        pane.send(keys)
        pane.wait_for(expected)
    pane.send("\r")
    pane.wait_for_cursor("me$ echo hello")
    pane.send(" w")
    pair.wait_for_ghost("orld")
    pane.send(RIGHT)
    pane.wait_for_cursor("world")
    pane.send("\r")
    pane.wait_for(lambda: read_lines_since_seeding(pair.user) == [LINE])
