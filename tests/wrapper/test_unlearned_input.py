"""Hidden input, answers to scripts and continuation lines reach neither the engine nor the log.

The tests that are parametrized by `is_guarded` must leak when the guard is patched out.
"""

import random
import shlex
import sys
import time

import pytest
from data_directory import find_files_containing
from executables import require_executable
from servers import SLOW_LINK_ARGV
from user_home import get_text_before_cursor, type_and_enter_line, type_keys, wait_for_empty_prompt
from wrapper_support import PAUSE, UP, build_faulty_argv, read_lines_since_seeding

with_and_without_guard = pytest.mark.parametrize("is_guarded", [True, False])
PASSWORD = "Ahead7Passw0rd"


def start_termkb(user, *argv, is_guarded=True, fault="disable_input_taint"):
    faults = ["log_screen_text"] if is_guarded else ["log_screen_text", fault]
    return user.open_terminal(*build_faulty_argv(*faults), *argv, columns=80, rows=40, PS1="me$ ")


def wait_for_prompt(terminal, output):
    """Wait for `output`, and for an empty prompt below it."""
    terminal.wait_for(
        lambda: output in terminal.text and get_text_before_cursor(terminal) == "me$ "
    )


def enter_line(terminal, line, prompt="me$ "):
    """Type `line` in one write, press Enter after its echo, and wait for the next `prompt`."""
    start = get_text_before_cursor(terminal)
    terminal.send(line)
    wait_for_empty_prompt(terminal, start + line)
    row_index = terminal.screen.cursor.y
    terminal.send("\r")
    terminal.wait_for(lambda: terminal.screen.cursor.y > row_index)
    wait_for_empty_prompt(terminal, prompt)


def read_screen_text(user, terminal):
    """Print a marker, wait until the engine has it, and return all the screen text it received."""
    enter_line(terminal, "echo $((6 * 7))marker; cat saved")
    path = user.home / "screen-text"
    terminal.wait_for(lambda: path.exists() and "42marker" in path.read_text())
    return path.read_text()


def exit_shell(terminal):
    terminal.send("\x04")
    terminal.wait_for_exit()


@with_and_without_guard
@pytest.mark.parametrize("seed", range(3))
def test_a_password_typed_ahead_over_a_link_with_random_delays(seeded_user, seed, is_guarded):
    generator = random.Random(seed)
    seeded_user.write_file(
        "ask", f"sleep {generator.uniform(0.3, 1):.2f}", "read -sp 'Password: ' x"
    )
    seeded_user.configure_shell("bash", 'ask() { . ./ask; echo "$x" >saved; echo "wrong: $x."; }')
    argv = "--profile", "shell", *SLOW_LINK_ARGV, "--seed", seed, "bash"
    with start_termkb(seeded_user, *argv, is_guarded=is_guarded) as terminal:
        wait_for_empty_prompt(terminal)
        terminal.send("ask")
        wait_for_empty_prompt(terminal, "me$ ask")
        terminal.send("\r")
        for key in PASSWORD[:4] + "x\x7f" + PASSWORD[4:] + "\r":
            time.sleep(generator.uniform(0, 0.12))
            terminal.send(key)
        wait_for_prompt(terminal, "wrong")
        screen_text = read_screen_text(seeded_user, terminal)
    assert any(part in screen_text for part in ("Ahe", "ad7", "w0rd")) != is_guarded


@with_and_without_guard
@pytest.mark.parametrize("argv", [["bash"], ["--edit", "dash"]], ids=" ".join)
@pytest.mark.parametrize("method", ["hidden", "pasted", "paused"])
def test_input_that_a_later_command_prints(seeded_user, argv, method, is_guarded):
    require_executable(argv[-1])
    seeded_user.write_file(
        "ask", "stty -echo; printf 'Key? '; read x; stty echo; echo $x >saved; echo"
    )
    with start_termkb(seeded_user, *argv, is_guarded=is_guarded) as terminal:
        wait_for_empty_prompt(terminal)
        terminal.wait_for("↓")
        line = "echo quokka7 >saved"
        if method == "hidden":
            enter_line(terminal, "sh ask", "Key? ")
            terminal.send("quokka7\r")
        elif method == "pasted":
            terminal.send(f"\x1b[200~{line}\x1b[201~")
            wait_for_empty_prompt(terminal, f"me$ {line}")
            terminal.send("\r")
        else:
            terminal.send(PAUSE)
            terminal.wait_for("paused")
            enter_line(terminal, line)
            terminal.send(PAUSE)
        terminal.wait_for((seeded_user.home / "saved").exists)
        wait_for_empty_prompt(terminal)
        terminal.wait_until_idle()
        assert ("quokka" in read_screen_text(seeded_user, terminal)) != is_guarded


@pytest.mark.parametrize(
    ("argv", "is_guarded"), [(["bash"], True), (["bash"], False), (["--edit", "dash"], True)]
)
def test_a_pasted_line_that_is_recalled_from_history(seeded_user, argv, is_guarded):
    with start_termkb(seeded_user, *argv, is_guarded=is_guarded) as terminal:
        terminal.wait_for("↓")
        terminal.send("\x1b[200~echo quokka\x1b[201~")
        wait_for_empty_prompt(terminal, "me$ echo quokka")
        terminal.send("\r")
        wait_for_prompt(terminal, "\nquokka")
        terminal.wait_until_idle()
        terminal.send(UP)
        wait_for_empty_prompt(terminal, "me$ echo quokka")
        enter_line(terminal, " again")
        exit_shell(terminal)
    assert bool(find_files_containing(seeded_user.data, "quokka")) != is_guarded


def test_screen_text_survives_a_pager_and_a_typed_ahead_command(seeded_user):
    seeded_user.write_file("saved", "deployment-notes")
    with start_termkb(seeded_user, "bash") as terminal:
        wait_for_empty_prompt(terminal)
        terminal.send(f"{require_executable('less')} saved; clear")
        terminal.wait_for("saved; clear")
        terminal.send("\r")
        terminal.wait_for("(END)")
        terminal.send("/deploy\r")
        terminal.send("q")
        wait_for_empty_prompt(terminal)
        terminal.send("sleep 0.2\recho $((1 + 1))done\r")
        wait_for_prompt(terminal, "2done")
        assert "deployment-notes" in read_screen_text(seeded_user, terminal)


#: The command that starts a shell, and that shell's continuation prompt.
NESTED_SHELLS = {
    "bash": ("bash", "> "),
    "dash": ("PS1='me$ ' dash", "> "),
    "zsh": ("zsh", "heredoc> "),
    "custom PS2": ("PS1='me$ ' PS2='more$ ' dash", "more$ "),
    "PS2 equal to PS1": ("PS1='me$ ' PS2='me$ ' dash", "me$ "),
}


def enter_here_document(terminal, prompt):
    enter_line(terminal, "cat >notes <<EOF", prompt)
    for line in ("it's a quokka", "and a quokka", "EOF"):
        enter_line(terminal, line, "me$ " if line == "EOF" else prompt)


@pytest.mark.parametrize(
    ("name", "is_guarded"), [*((name, True) for name in NESTED_SHELLS), ("bash", False)]
)
def test_a_here_document_in_a_nested_shell(seeded_user, name, is_guarded):
    command, prompt = NESTED_SHELLS[name]
    require_executable(command.split()[-1])
    fault = "disable_continuation_detection"
    with start_termkb(seeded_user, "bash", is_guarded=is_guarded, fault=fault) as terminal:
        wait_for_empty_prompt(terminal)
        enter_line(terminal, command)
        enter_here_document(terminal, prompt)
        enter_line(terminal, "echo after")
        enter_line(terminal, "exit")
        exit_shell(terminal)
    assert bool(find_files_containing(seeded_user.data, "quokka")) != is_guarded
    assert "echo after" in read_lines_since_seeding(seeded_user)


@pytest.mark.parametrize("transport", ["ssh", "edit"])
def test_continuation_lines_without_prompt_markers(seeded_user, request, transport):
    argv = ["--edit", require_executable("dash")]
    if transport == "ssh":
        argv = request.getfixturevalue("sshd").build_ssh_argv("env", "PS1=me$ ", "bash", "--norc")
    with start_termkb(seeded_user, *argv) as terminal:
        wait_for_empty_prompt(terminal)
        enter_line(terminal, "cd")
        enter_here_document(terminal, "> ")
        enter_line(terminal, "for x in 1; do", "> ")
        enter_line(terminal, "echo quokka", "> ")
        enter_line(terminal, "done")
        enter_line(terminal, " cat <<END", "> ")
        enter_line(terminal, "one more quokka", "> ")
        terminal.send("\x03")
        wait_for_empty_prompt(terminal)
        enter_line(terminal, "echo after")
        exit_shell(terminal)
    assert not find_files_containing(seeded_user.data, "quokka")
    assert "echo after" in read_lines_since_seeding(seeded_user)


def test_a_here_document_whose_first_line_was_pasted(seeded_user):
    with start_termkb(seeded_user, "bash") as terminal:
        wait_for_empty_prompt(terminal)
        enter_line(terminal, "bash")
        enter_line(terminal, "cd")
        terminal.send("\x1b[200~cat <<EOF\x1b[201~")
        wait_for_empty_prompt(terminal, "me$ cat <<EOF")
        terminal.send("\r")
        wait_for_empty_prompt(terminal, "> ")
        enter_line(terminal, "a quokka", "> ")
        enter_line(terminal, "b quokka", "> ")
        enter_line(terminal, "EOF")
        enter_line(terminal, "exit")
        exit_shell(terminal)
    assert not find_files_containing(seeded_user.data, "quokka")


QUESTIONS = [
    "Enter the 6-digit code > ",
    "Seed phrase> ",
    "Enter your password:\n> ",
    "Name of your first pet> ",
    "Where were you born?\n> ",
    "answer> ",
]


@pytest.mark.parametrize(
    ("transport", "is_guarded"), [("local", True), ("local", False), ("ssh", True), ("edit", True)]
)
def test_a_scripts_questions(seeded_user, request, transport, is_guarded):
    seeded_user.write_file(
        "ask.sh", *(f"read -p {shlex.quote(question)} x" for question in QUESTIONS)
    )
    argv = ["--edit", require_executable("dash")] if transport == "edit" else ["bash"]
    if transport == "ssh":
        argv = request.getfixturevalue("sshd").build_ssh_argv("env", "PS1=me$ ", "bash", "--norc")
    fault = "disable_question_detection"
    with start_termkb(seeded_user, *argv, is_guarded=is_guarded, fault=fault) as terminal:
        wait_for_empty_prompt(terminal)
        prompts = [question.rpartition("\n")[2] for question in QUESTIONS]
        for _ in range(2):
            terminal.send(f"cd {seeded_user.home}; bash ask.sh")
            terminal.wait_for(lambda: get_text_before_cursor(terminal).endswith("sh"))
            terminal.send("\r")
            wait_for_empty_prompt(terminal, prompts[0])
            for index, prompt in enumerate([*prompts[1:], "me$ "]):
                enter_line(terminal, f"my quokka {index}", prompt)
        exit_shell(terminal)
    stored = [
        bool(find_files_containing(seeded_user.data, f"quokka {index}"))
        for index in range(len(prompts))
    ]
    assert stored == [not is_guarded] * len(prompts)


def test_a_script_that_is_a_repl_is_learned(seeded_user):
    seeded_user.write_file("calc.py", "while input('calc> ') != 'quit': print('ok')")
    with start_termkb(seeded_user, sys.executable, "calc.py") as terminal:
        wait_for_empty_prompt(terminal, "calc> ")
        type_and_enter_line(terminal, "add one two", "calc> ")
        type_and_enter_line(terminal, "add one three", "calc> ")
        type_keys(terminal, "quit")
        terminal.send("\r")
        terminal.wait_for_exit()
    assert read_lines_since_seeding(seeded_user, "calc")[:2] == ["add one two", "add one three"]
